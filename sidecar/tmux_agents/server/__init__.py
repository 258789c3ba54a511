"""The sidecar process: its wiring, its socket and its periodic jobs."""
