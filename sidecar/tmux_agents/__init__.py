"""Badges, messages and a safe stop for the coding agents in your tmux."""

__version__ = "0.1.0"
