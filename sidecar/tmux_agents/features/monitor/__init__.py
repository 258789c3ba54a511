"""The sidecar's answers to the monitor."""
