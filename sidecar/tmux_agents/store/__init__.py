"""What outlives the sidecar, in SQLite."""
