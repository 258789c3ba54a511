"""The `tmux-agents` command."""
