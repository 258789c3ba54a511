"""Listing the agents, following their changes, explaining their states and renaming them."""
