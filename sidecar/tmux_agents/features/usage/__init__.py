"""Adds up tokens and their cost from the agents' records. Front ends do this, not the sidecar."""
