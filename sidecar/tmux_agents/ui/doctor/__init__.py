"""The `doctor` command. Its checks change nothing, and need no sidecar or tmux server."""
