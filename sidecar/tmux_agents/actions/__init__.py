"""Everything that changes tmux or an agent."""
