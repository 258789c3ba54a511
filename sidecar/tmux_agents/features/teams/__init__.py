"""Starts the agents of a team together, in a session of their own."""
