"""Interprets a captured screen, using a profile's rules."""
