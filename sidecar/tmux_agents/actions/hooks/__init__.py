"""`hooks install`, `uninstall` and `status`. They need no tmux server and no sidecar."""
