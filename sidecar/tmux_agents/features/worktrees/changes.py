"""Finds all that a checkout has changed since its base: commits, edits and untracked files."""

from __future__ import annotations

import os
import re
import stat
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tmux_agents.core.errors import Failure
from tmux_agents.core.text import first_few
from tmux_agents.core.worktree_info import ChangeTotals
from tmux_agents.host.git import Checkout, first_line
from tmux_agents.host.git_program import Git

HOME_LEFT_OUT = "untracked files are left out, since this checkout holds the home folder"
_LARGEST_MIB = 16
_MOST_NAMED = 20
# The user's settings must not change the form of what is printed, hide a change or run a hook.
_SETTINGS = (
    f"core.bigFileThreshold={_LARGEST_MIB}m",
    f"core.hooksPath={os.devnull}",
    "core.ignoreStat=false",
    "core.quotePath=false",
    "diff.autoRefreshIndex=true",
    "diff.interHunkContext=0",
    "diff.context=3",
    "diff.suppressBlankEmpty=false",
    "status.showUntrackedFiles=normal",
)
_PLAIN = (
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--find-renames",
    "--src-prefix=a/",
    "--dst-prefix=b/",
    "--submodule=short",
    "--ignore-submodules=none",
    f"-O{os.devnull}",
)
_SECTION = re.compile(r"^(?=diff --git )", re.MULTILINE)
_NEW_NAME = re.compile(r"^rename to (.*)", re.MULTILINE)


@dataclass(frozen=True)
class ChangedFile:
    path: str
    # Both are None for a binary file, and for one that is left out.
    added: int | None
    removed: int | None
    renamed_from: str | None = None
    # Why the patch does not have this file. One that is untracked then has no counts.
    left_out: str | None = None
    # Its part of the patch, if that was asked for.
    patch: str = ""


@dataclass(frozen=True)
class Changes:
    files: Sequence[ChangedFile]
    # None if they are the changes since HEAD.
    base: str | None
    warnings: Sequence[str] = ()


def changed_files(git: Git, checkout: Checkout, base: str | None) -> list[ChangedFile]:
    """List the changed files. With no base, the changes are those since HEAD."""
    return list(_compare(git.at(checkout.root), checkout, base, ()).files)


def totals(files: Sequence[ChangedFile]) -> ChangeTotals:
    added, removed = sum(f.added or 0 for f in files), sum(f.removed or 0 for f in files)
    return ChangeTotals(len(files), added, removed)


def touched_paths(files: Sequence[ChangedFile]) -> frozenset[str]:
    """List the paths that these changes touch. A rename touches both of its names."""
    return frozenset(path for each in files for path in (each.path, each.renamed_from) if path)


def read_changes(
    git: Git, checkout: Checkout, base: str | None, *, patch: bool = False, binary: bool = False
) -> Changes:
    """With `binary`, the patch holds the content of binary files, as `git apply` needs."""
    git = git.at(checkout.root)
    changes = _compare(git, checkout, base, ("--patch", *["--binary"] * binary) if patch else ())
    if hidden := hidden_edits(git, checkout):
        names = first_few(hidden, _MOST_NAMED)
        note = f"the diff and a merge leave out the edits to {names}"
        why = "which git has marked assume-unchanged or skip-worktree"
        return replace(changes, warnings=[*changes.warnings, f"{note}, {why}"])
    return changes


def _compare(git: Git, checkout: Checkout, base: str | None, form: Sequence[str]) -> Changes:
    shared = _shared_commit(git, checkout, base) if base else None
    start = shared or git.commit("HEAD") or _empty_tree(git)
    has_home = holds_home(git, checkout)
    warnings = [HOME_LEFT_OUT] * has_home
    with git.with_scratch_index(checkout.git_dir) as scratch:
        left_out = [] if has_home else _add_untracked(scratch, start)
        # One run gives both, so the counts fit the patch even while the agent writes.
        output = _run(scratch, "diff", *_PLAIN, "--numstat", "-z", *form, start, "--")
    counts, _, text = output.partition("\0\0")
    patches = _by_path(text)
    files = [replace(each, patch=patches[each.path]) for each in _parse_counts(counts)]
    files = sorted([*files, *left_out], key=lambda each: os.fsencode(each.path))
    if base and not shared:
        cause = f"its base, {base}, is gone or shares no commit with it"
        warnings.append(f"{cause}, so these are only the changes since HEAD")
    return Changes(files, base if shared else None, warnings or ())


def holds_home(git: Git, checkout: Checkout) -> bool:
    """In a repository of dotfiles, all else in the home is untracked, such as ~/.ssh."""
    home = Path(git.environment.get("HOME") or Path.home()).resolve()
    return home.is_relative_to(os.path.realpath(checkout.root))


def hidden_edits(git: Git, checkout: Checkout) -> list[str]:
    """List the edited files that git has been told to overlook. They may hold local secrets."""
    tagged = [(each[0], each[2:]) for each in _paths(git, "ls-files", "-v")]
    marked = {
        path
        for tag, path in tagged
        # A sparse checkout marks all the files that it lacks.
        if tag == "h" or (tag in "Ss" and os.path.lexists(os.path.join(checkout.root, path)))
    }
    if not marked:
        return []
    with git.with_scratch_index(checkout.git_dir) as scratch:
        for flag in ("--no-assume-unchanged", "--no-skip-worktree"):
            _run(scratch, "update-index", flag, "-z", "--stdin", stdin="\0".join([*marked, ""]))
        return [path for path in _paths(scratch, "diff", *_PLAIN, "--name-only") if path in marked]


def _shared_commit(git: Git, checkout: Checkout, base: str) -> str | None:
    """Return the last commit that the checkout shares with its base."""
    # During a merge, the files already hold what is being merged in.
    merging = first_line(os.path.join(checkout.git_dir, "MERGE_HEAD")).split()
    tip, record = git.commit(base), checkout.record
    shared = git.run("merge-base", tip, "HEAD", *merging).output.strip() if tip else None
    return shared or (git.commit(record.start) if record and record.start else None)


def _empty_tree(git: Git) -> str:
    # An older git finds no commit by the options that we use, and would show every file as new.
    git.require((2, 30), "a diff")
    return git.text("hash-object", "-t", "tree", "--stdin")


def _add_untracked(scratch: Git, any_id: str) -> list[ChangedFile]:
    """Name the untracked files in the scratch index, and return those that are left out.

    `git add` would write to the repository, and would refuse files outside a sparse checkout. An
    entry has no time or size, so git takes the content and the mode from the file, and not the id.
    """
    paths = _paths(scratch, "ls-files", "--others", "--exclude-standard")
    reasons = {path: _why_left_out(os.path.join(scratch.directory, path)) for path in paths}
    if entries := [f"100644 {any_id}\t{path}\0" for path in paths if not reasons[path]]:
        _run(scratch, "update-index", "-z", "--index-info", stdin="".join(entries))
        # git passes over a name that some file system could take for `.git`, and does not fail.
        for path in set(paths).difference(_paths(scratch, "ls-files")):
            reasons[path] = reasons[path] or "named in a way that git refuses"
    return [ChangedFile(path, None, None, left_out=why) for path, why in reasons.items() if why]


def _why_left_out(path: str) -> str | None:
    try:
        found = os.lstat(path)
    except FileNotFoundError:
        return None
    except OSError:
        return "unreadable"
    if stat.S_ISDIR(found.st_mode):
        return "a repository of its own"
    if found.st_size > _LARGEST_MIB << 20:
        return f"larger than {_LARGEST_MIB} MiB"
    return None if stat.S_ISLNK(found.st_mode) or os.access(path, os.R_OK) else "unreadable"


def _paths(git: Git, command: str, *arguments: str) -> list[str]:
    return _run(git, command, "-z", *arguments).split("\0")[:-1]


def _run(git: Git, command: str, *arguments: str, stdin: str = "") -> str:
    settings = (word for each in _SETTINGS for word in ("-c", each))
    ran = git.run(*settings, command, *arguments, stdin=stdin)
    if not ran.ok:
        raise Failure("git_failed", f"git {command} failed: {replace(ran, output='').last_words}")
    return ran.output


def _parse_counts(counts: str) -> list[ChangedFile]:
    files, rest = [], filter(None, counts.split("\0"))
    for entry in rest:
        added, removed, path = entry.split("\t", 2)
        renamed_from, path = (None, path) if path else (next(rest), next(rest))
        more, fewer = (None, None) if added == "-" else (int(added), int(removed))
        files.append(ChangedFile(path, more, fewer, renamed_from))
    return files


def _by_path(patch: str) -> defaultdict[str, str]:
    """Split a patch. A file that has become a link has two sections."""
    patches: defaultdict[str, str] = defaultdict(str)
    for section in _SECTION.split(patch)[1:]:
        renamed = _NEW_NAME.search(section)
        # Unless the file was renamed, this is the same name twice.
        names = section[len("diff --git ") : section.index("\n")]
        path = _unquoted(renamed[1]) if renamed else _unquoted(names[: len(names) // 2])[2:]
        patches[path] += section
    return patches


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name
    return os.fsdecode(os.fsencode(name[1:-1]).decode("unicode_escape").encode("latin-1"))
