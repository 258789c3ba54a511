"""Agents on other machines: one link to each host's sidecar, for its events and our requests."""
