"""Finds the repository that a directory belongs to, even if it was a worktree that has gone."""

from __future__ import annotations

import os
from pathlib import Path

from tmux_agents.agents.config import Config
from tmux_agents.core.text import as_path
from tmux_agents.features.worktrees.folders import worktrees_folder
from tmux_agents.host.git import checkout_of


def repository_for(config: Config, cwd: str | None) -> str | None:
    """Return the main checkout, or the directory itself if it is in no repository."""
    directory = as_path(cwd)
    if not directory or not os.path.isabs(directory):
        return None
    if not os.path.isdir(directory) and (owner := _owner_of_worktree(directory, config)):
        return owner
    checkout = checkout_of(os.path.realpath(directory))
    return checkout.repository if checkout else directory


def _owner_of_worktree(directory: str, config: Config) -> str | None:
    """Return the repository whose worktrees go into a folder above this directory."""
    for folder in map(str, Path(directory).parents):
        named = folder.removesuffix(".worktrees")
        candidates = [named, f"{named}.git", *config.repositories]
        owners = {
            checkout.repository
            for checkout in map(checkout_of, candidates)
            if checkout
            and worktrees_folder(checkout.root, config.at(checkout.root).folder) == folder
        }
        if len(owners) == 1:
            return owners.pop()
        if not owners and named != folder:
            return named
    return None
