"""Makes, reviews, merges and removes git worktrees, and brings them back."""
