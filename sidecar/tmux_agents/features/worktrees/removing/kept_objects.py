"""Makes one commit that keeps everything of a worktree's out of the reach of `git gc`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from tmux_agents.features.worktrees.repository import Worktree
from tmux_agents.host.git_program import Git

# The files in which git notes a worktree's past heads, and a merge or rebase that is under way.
_NAMING_COMMITS = ("*HEAD", "logs/HEAD", "*AUTOSTASH", "refs/**/*", "rebase-*/*", "sequencer/*")
_ID = re.compile(rb"\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b")
_MOST_PARENTS = 500


def keeping_commit(git: Git, worktree: Worktree, tip: str | None) -> str:
    """Its tree is the worktree's index. Its ancestors are all commits that the worktree was at."""
    own = git.with_variables(GIT_DIR=worktree.checkout.git_dir)
    tree, past = _index_as_tree(own), _past_commits(own, worktree, tip)
    kept = own.scratch_commit(tree, *past[:_MOST_PARENTS])
    for start in range(_MOST_PARENTS, len(past), _MOST_PARENTS):
        kept = own.scratch_commit(tree, kept, *past[start : start + _MOST_PARENTS])
    return kept


def _index_as_tree(git: Git) -> str:
    """A staged version may exist nowhere else. Each side of a conflict gets a name of its own."""
    lines = []
    # A damaged index lists nothing, and must not prevent a discard. Its file is kept all the same.
    for entry in git.run("ls-files", "--stage", "-z").output.split("\0")[:-1]:
        mode, blob, stage, path = re.split(r"[ \t]", entry, maxsplit=3)
        lines.append(f"{mode} {blob}\t{path}{'' if stage == '0' else f'~{stage}'}\0")
    with git.with_scratch_index() as scratch:
        scratch.text("update-index", "-z", "--index-info", stdin="".join(lines))
        # A partial clone need not have the files outside its sparse checkout.
        return scratch.text("write-tree", "--missing-ok")


def _past_commits(git: Git, worktree: Worktree, tip: str | None) -> list[str]:
    logs = ["HEAD", *([f"refs/heads/{worktree.branch}"] if worktree.branch else [])]
    logged = git.run("rev-list", "--walk-reflogs", *logs, "--").output.split()
    ids = dict.fromkeys([*([tip] if tip else []), *logged, *_noted_ids(worktree.checkout.git_dir)])
    found = git.text("cat-file", "--batch-check", stdin="".join(f"{each}\n" for each in ids))
    rows = (line.split() for line in found.splitlines())
    return [row[0] for row in rows if row[1] == "commit"]


def _noted_ids(git_dir: str) -> Iterator[str]:
    for pattern in _NAMING_COMMITS:
        for file in filter(Path.is_file, Path(git_dir).glob(pattern)):
            yield from (each.decode() for each in _ID.findall(file.read_bytes()))
