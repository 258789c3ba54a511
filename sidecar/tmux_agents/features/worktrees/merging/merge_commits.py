"""Makes the commits of a merge, a squash or a rebase. No branch and no checkout changes here.

git makes them from trees, which runs no hook and signs nothing by itself. So this does both.
"""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from tmux_agents.core.errors import Failure
from tmux_agents.features.worktrees.merged import merge_trees, tree_of
from tmux_agents.features.worktrees.merging.merge_failures import conflict
from tmux_agents.host.git_program import Git


def merge_commit(git: Git, tree: str, parents: list[str], message: str) -> str:
    """Commit a merged tree, with the hooks that git would run. With one parent it is a squash."""
    run_hook(git, "pre-merge-commit" if len(parents) > 1 else "pre-commit")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "COMMIT_EDITMSG")
        file.write_bytes(os.fsencode(git.text("stripspace", stdin=message) + "\n"))
        run_hook(git, "prepare-commit-msg", str(file), "merge" if len(parents) > 1 else "message")
        run_hook(git, "commit-msg", str(file))
        return _commit(git, tree, parents, os.fsdecode(file.read_bytes()))


def rebased(git: Git, onto: str, tip: str, branch: str, into: str) -> str:
    """Repeat the branch's commits on top of `onto`, and return the last."""
    commits = git.text("rev-list", "--reverse", "--topo-order", "--no-merges", f"{onto}..{tip}")
    head = onto
    for commit in commits.split():
        parent = git.run("rev-parse", "-q", "--verify", f"{commit}^").output.split()
        before = tree_of(git, head)
        # With the commit's parent as its own, this merge takes only what the commit changed.
        merged = merge_trees(git, git.scratch_commit(before, *parent), commit)
        if not merged.is_clean:
            failure = conflict(branch, into, merged.conflicts, rebase=True)
            hint = "That is only in an earlier commit, so a plain merge or a squash would work."
            raise Failure(failure.code, f"{failure}\n{hint}", failure.detail)
        was_empty = [tree_of(git, each) for each in parent] == [tree_of(git, commit)]
        if merged.tree != before or was_empty:
            head = _repeat(git, commit, merged.tree, head)
    return head


def run_hook(git: Git, name: str, *arguments: str) -> None:
    ran = git.run("hook", "run", "--ignore-missing", name, "--", *arguments)
    if not ran.ok:
        said = f":\n{ran.last_words}" if ran.last_words else ""
        raise Failure("git_failed", f"the {name} hook refused, so nothing was merged{said}")


def _repeat(git: Git, commit: str, tree: str, parent: str) -> str:
    form = "--format=format:%an%x00%ae%x00%ad%x00%B"
    shown = git.text("show", "-s", "--no-show-signature", "--date=raw", form, commit)
    name, email, date, message = shown.split("\0", 3)
    author = git.with_variables(GIT_AUTHOR_NAME=name, GIT_AUTHOR_EMAIL=email, GIT_AUTHOR_DATE=date)
    return _commit(author, tree, [parent], message + "\n")


def _commit(git: Git, tree: str, parents: list[str], message: str) -> str:
    signs = git.run("config", "--bool", "commit.gpgSign").output.strip() == "true"
    flags = [word for parent in parents for word in ("-p", parent)] + (["-S"] if signs else [])
    made = git.run("commit-tree", *flags, tree, stdin=message)
    if not made.ok:
        cannot = f"git cannot make the {'signed ' if signs else ''}commit, so nothing was merged"
        raise Failure("git_failed", f"{cannot}:\n{made.last_words}")
    return made.output.strip()
