"""Moves worktrees to the trash, and brings them back."""
