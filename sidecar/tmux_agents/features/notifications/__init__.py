"""Telling the user what happened to agents that they are not looking at."""
