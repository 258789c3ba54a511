"""`tmux-agents demo`, and its stand-in for an agent."""
