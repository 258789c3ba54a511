"""Sending a message to an agent, and waiting for its reply."""
