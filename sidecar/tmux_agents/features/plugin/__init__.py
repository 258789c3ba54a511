"""Putting the plugin's formats and keys into tmux, and taking them out again."""
