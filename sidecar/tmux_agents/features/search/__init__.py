"""Finds past conversations by what was said in them. It runs in the front ends."""
