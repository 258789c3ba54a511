"""Works out what a merge would give, and whether it would give anything, with no checkout."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.host.git_program import Git

# `git merge-tree --write-tree` came with this version.
GIT_FOR_MERGING = (2, 38)
_MOST_TRIES = 20


@dataclass(frozen=True)
class MergedTree:
    tree: str
    is_clean: bool
    conflicts: tuple[str, ...]


def merge_trees(git: Git, ours: str, theirs: str) -> MergedTree:
    ran = git.run("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
    tree, *conflicts = ran.output.split("\0")
    if ran.status not in (0, 1) or not tree:
        raise Failure("git_failed", f"git cannot merge these: {ran.last_words}")
    return MergedTree(tree, ran.ok, tuple(filter(None, conflicts)))


def tree_of(git: Git, commit: str) -> str:
    return git.text("rev-parse", f"{commit}^{{tree}}")


def has_content(git: Git, commit: str, tip: str) -> bool:
    """Whether merging `tip` into `commit` would change nothing."""
    merged = merge_trees(git, commit, tip)
    return merged.is_clean and merged.tree == tree_of(git, commit)


def is_merged(git: Git, base_commit: str, tip: str) -> bool:
    """Whether the base has taken all of the branch, also by a squash or a rebase.

    When git cannot tell, as an old one cannot of a squash, the answer is no.
    """
    if git.is_ancestor(tip, base_commit):
        return True
    try:
        candidates = _since_parting(git, base_commit, tip)
        return any(has_content(git, commit, tip) for commit in candidates)
    except Failure:
        return False


def _since_parting(git: Git, base_commit: str, tip: str) -> list[str]:
    """List the base's commits that may have taken the branch. Later ones may have changed it."""
    parted = git.text("merge-base", base_commit, tip)
    changed = git.fields("diff-tree", "-r", "-z", "--name-only", parted, tip)
    one_file = [f":(top,literal){path}" for path in changed[:1]]
    touching = git.text("rev-list", "--first-parent", f"{parted}..{base_commit}", "--", *one_file)
    return list(dict.fromkeys([base_commit, *touching.split()[-_MOST_TRIES:]]))
