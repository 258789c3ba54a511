"""`doctor`: checks that change nothing, and work with no sidecar and no tmux server."""
