"""Looks through the result of a merge for what must not reach the base."""

from __future__ import annotations

import tempfile

from tmux_agents.core.errors import Failure
from tmux_agents.host.git_program import Git

_SUBMODULE = "160000"


def new_conflict_markers(git: Git, base: str, tree: str) -> list[str]:
    """List the files that gain a marker. One with a `conflict-marker-size` may quote them."""
    changing = git.fields(
        *("diff-tree", "-r", "-z", "--name-only", "--find-renames", "--diff-filter=d"),
        *("--pickaxe-regex", "-S^<{7}( |$)", base, tree),
    )
    sizes = _attribute(git, "conflict-marker-size", changing)
    usual = (path for path in changing if sizes[path] in ("unspecified", "7"))
    return [path for path in usual if _conflicts(git, tree, path) > _conflicts(git, base, path)]


def new_nested_repositories(git: Git, base: str, tree: str) -> list[str]:
    """List the new repositories that are no submodules. git commits none of their files."""
    added = git.fields("diff-tree", "-r", "-z", "--diff-filter=AT", base, tree)
    pairs = zip(added[::2], added[1::2], strict=True)
    links = [path for modes, path in pairs if modes.split()[1] == _SUBMODULE]
    if not links:
        return []
    listed = git.run("config", "-z", "--blob", f"{tree}:.gitmodules", "--get-regexp", r"\.path$")
    known = {entry.partition("\n")[2] for entry in listed.output.split("\0")}
    return [path for path in links if path not in known]


def try_filters(git: Git, base: str, tree: str) -> None:
    """Run the filters that a checkout of the tree needs, such as that of LFS.

    One that failed in the base's checkout would leave it half merged.
    """
    paths = git.fields("diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", base, tree)
    filters = _attribute(git, "filter", paths)
    filtered = [path for path in paths if filters[path] not in ("unspecified", "unset")]
    if not filtered:
        return
    with git.with_scratch_index() as scratch, tempfile.TemporaryDirectory() as folder:
        scratch.text("read-tree", tree)
        words = ("checkout-index", f"--prefix={folder}/", "-z", "--stdin")
        ran = scratch.run(*words, stdin=_terminated(filtered))
    if not ran.ok:
        raise Failure("git_failed", f"a filter fails, so nothing was merged:\n{ran.last_words}")


def _conflicts(git: Git, tree: str, path: str) -> int:
    lines = git.run("cat-file", "blob", f"{tree}:{path}").output.split("\n")
    starts = [line[:8].rstrip() for line in lines]
    return min(starts.count("<" * 7), starts.count(">" * 7))


def _attribute(git: Git, name: str, paths: list[str]) -> dict[str, str]:
    if not paths:
        return {}
    fields = git.text("check-attr", "-z", "--stdin", name, stdin=_terminated(paths)).split("\0")
    return dict(zip(paths, fields[2::3], strict=True))


def _terminated(paths: list[str]) -> str:
    return "".join(f"{path}\0" for path in paths)
