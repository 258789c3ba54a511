"""The sidecar's socket, and its answers: one module for each family of commands."""
