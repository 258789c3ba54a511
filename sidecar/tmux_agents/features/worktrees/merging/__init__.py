"""Merges a worktree's branch into its base."""
