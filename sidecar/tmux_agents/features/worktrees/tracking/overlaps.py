"""Finds the files that two worktrees of a repository have both changed."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Overlap:
    """The files that the worktree of `branch` has changed too."""

    branch: str
    files: tuple[str, ...]


def overlaps_of(own: Collection[str], others: Mapping[str, Collection[str]]) -> list[Overlap]:
    """Compare one worktree's changed paths with those of the others, which go by their names."""
    paths = frozenset(own)
    shared = ((name, paths.intersection(others[name])) for name in sorted(others))
    return [Overlap(name, tuple(sorted(files))) for name, files in shared if files]
