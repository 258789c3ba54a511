"""Makes the worktree that an agent starts in."""
