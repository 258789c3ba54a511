"""Finds all that a checkout has changed since its base: commits, edits and untracked files."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tmux_agents.core.worktree_info import ChangeTotals
from tmux_agents.host.git import Checkout
from tmux_agents.host.git_program import Git

# The user's settings must not change the form of what is printed.
_PLAIN = ("--no-ext-diff", "--no-textconv", "--no-color", "--find-renames")


@dataclass(frozen=True)
class ChangedFile:
    path: str
    # Both are None for a binary file.
    added: int | None
    removed: int | None
    renamed_from: str | None = None


def changed_files(git: Git, checkout: Checkout, base: str | None) -> list[ChangedFile]:
    """List the changed files. With no base, the changes are those since HEAD."""
    with _comparison(git, checkout, base) as (scratch, start):
        return _parse_counts(scratch.fields("diff", *_PLAIN, "--numstat", "-z", start, "--"))


def totals(files: Sequence[ChangedFile]) -> ChangeTotals:
    added, removed = sum(f.added or 0 for f in files), sum(f.removed or 0 for f in files)
    return ChangeTotals(len(files), added, removed)


def touched_paths(files: Sequence[ChangedFile]) -> frozenset[str]:
    """List the paths that these changes touch. A rename touches both of its names."""
    return frozenset(path for each in files for path in (each.path, each.renamed_from) if path)


@contextlib.contextmanager
def _comparison(git: Git, checkout: Checkout, base: str | None) -> Iterator[tuple[Git, str]]:
    """Yield a Git whose index also names the untracked files, and what to compare them with."""
    git = git.at(checkout.root)
    start = _start(git, checkout, base)
    with git.with_scratch_index(checkout.git_dir) as scratch:
        # This fails for a nested repository that has no commit, but still adds the other files.
        scratch.run("add", "--intent-to-add", "--ignore-errors", "--", ".")
        yield scratch, start


def _start(git: Git, checkout: Checkout, base: str | None) -> str:
    """Return the last commit that the checkout shares with its base."""
    tip = git.commit(base) if base else None
    shared = git.run("merge-base", tip, "HEAD").output.strip() if tip else None
    record = checkout.record if base else None
    known = shared or (record and record.start and git.commit(record.start)) or git.commit("HEAD")
    return known or git.text("hash-object", "-t", "tree", "--stdin")


def _parse_counts(fields: Sequence[str]) -> list[ChangedFile]:
    files, rest = [], iter(fields)
    for entry in rest:
        added, removed, path = entry.split("\t", 2)
        renamed_from, path = (None, path) if path else (next(rest), next(rest))
        more, fewer = (None, None) if added == "-" else (int(added), int(removed))
        files.append(ChangedFile(path, more, fewer, renamed_from))
    return files
