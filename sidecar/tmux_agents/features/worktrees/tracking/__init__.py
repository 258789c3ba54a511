"""Follows what the agents change, for the board and for the news of overlaps."""
