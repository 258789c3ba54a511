"""Merges and removes worktrees with no sidecar, and notes all that a checkout holds."""

import os
from dataclasses import dataclass
from pathlib import Path

from tmux_agents.features.worktrees.merging.merge import Merge, MergeOptions
from tmux_agents.features.worktrees.removing import cleaning, removal
from tmux_agents.features.worktrees.removing.trash import Trash
from tmux_agents.features.worktrees.repository import repository_of


class Worktrees:
    """What `tmux-agents worktree` does to a repository in which no agent runs."""

    def __init__(self, repo):
        self.repository = repository_of(str(repo.path), repo.env)
        self.trash = Trash(self.repository)

    def get(self, branch):
        return next(each for each in self.repository.worktrees() if each.name == branch)

    def merge(self, branch, *, keep=False, **options):
        """Return why the worktree stays, or None if it was removed."""
        self.trash.settle()
        merge = Merge(self.repository, self.get(branch), MergeOptions(**options))
        tip = merge.prepare()
        reason = merge.why_to_keep(tip, merge.finish(tip)) or (keep and "--keep") or None
        if reason is None:
            self.discard(branch)
        return reason

    def discard(self, branch):
        self.trash.settle()
        return removal.remove(self.repository, self.get(branch))

    def clean(self, *, dry_run=False):
        """Return each worktree's folder name, with the reason why it was kept."""
        self.trash.settle()
        reasons = cleaning.clean(self.repository, lambda _: None, dry_run=dry_run)
        return {os.path.basename(path): reason for path, reason in reasons.items()}

    def undo(self, name=None):
        return removal.bring_back(self.repository, name)


@dataclass(frozen=True)
class Contents:
    files: dict
    # Each staged version's mode, stage and name, with its text.
    index: dict
    status: str
    head: str
    branch: str


def files_in(folder):
    """Each file's content and mode, or each link's target. Empty folders count too."""
    found = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(parent, name) for name in (*folders, *names) if name != ".git"):
            if path.is_symlink():
                content = path.readlink()
            else:
                content = None if path.is_dir() else (path.read_bytes(), path.stat().st_mode)
            found[str(path.relative_to(folder))] = content
    return found


def contents(repo):
    entries = [each.partition("\t") for each in repo("ls-files", "--stage").splitlines()]
    blobs = [head.split()[1] for head, _, _ in entries if not head.startswith("160000")]
    texts = repo("show", *blobs) if blobs else ""
    return Contents(
        files_in(repo.path),
        {"entries": entries, "texts": texts},
        repo("--no-optional-locks", "status", "--porcelain", "--untracked-files=all", "--ignored"),
        repo("rev-parse", "HEAD"),
        repo("branch", "--show-current"),
    )


def collect_garbage(repo):
    """Make git drop everything that it is allowed to."""
    repo("worktree", "prune")
    repo("reflog", "expire", "--expire=now", "--all")
    repo("gc", "-q", "--prune=now")


def hook(repo, name, script):
    file = repo.path / ".git/hooks" / name
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)
