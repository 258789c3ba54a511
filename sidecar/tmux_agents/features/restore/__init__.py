"""Bringing back the agents that were lost with their tmux server."""
