"""Words the reasons for not merging that the agent can mend, each with the message that asks it.

That message is `ask` in the failure's detail.
"""

from __future__ import annotations

from collections.abc import Sequence

from tmux_agents.core.errors import Failure
from tmux_agents.core.text import first_few, one_line, printable
from tmux_agents.features.worktrees.task_title import MENDING_OPENING

_MOST_FILES, _MOST_LINES, _MOST_CHARACTERS = 20, 60, 8000


def listed(files: Sequence[str]) -> str:
    return first_few(files, _MOST_FILES)


def conflict(branch: str, into: str, files: Sequence[str], *, rebase: bool = False) -> Failure:
    cause = f"{branch} conflicts with {into}" + (f" in {listed(files)}" if files else "")
    how = f"Rebase your branch onto {into}" if rebase else f"Merge {into} into your branch"
    ask = f"{cause}. {how}, resolve the conflicts, and commit. Do not change {into}."
    return Failure(
        "conflict", f"{cause}, so nothing was merged", {"files": [*files], "ask": _asking(ask)}
    )


def conflict_markers(branch: str, files: Sequence[str]) -> Failure:
    cause = f"{branch} has conflict markers in {listed(files)}"
    ask = f"{cause}. Resolve those conflicts, and commit."
    return Failure(
        "conflict", f"{cause}, so nothing was merged", {"files": [*files], "ask": _asking(ask)}
    )


def unfinished(branch: str, operation: str, files: Sequence[str]) -> Failure:
    cause = f"has an unfinished {operation}" + (f", in {listed(files)}" if files else "")
    ask = f"Your worktree {cause}. Finish it, so that {branch} can be merged."
    code = "conflict" if files else "uncommitted"
    return Failure(
        code, f"the worktree of {branch} {cause}", {"files": [*files], "ask": _asking(ask)}
    )


def uncommitted(branch: str, files: Sequence[str], message: str | None) -> Failure:
    """`message` is what `--commit` would commit them with, if it can."""
    cause = f"has uncommitted changes in {listed(files)}"
    hint = "pass --commit to commit them" if message else "commit them there first"
    ask = f"Your worktree {cause}. Commit what belongs to your task, and remove the rest."
    detail = {"files": [*files], "ask": _asking(ask), **_committing(message)}
    return Failure("uncommitted", f"{branch} {cause}; {hint}", detail)


def nested_repositories(branch: str, folders: Sequence[str]) -> Failure:
    cause = f"has a git repository of its own in {listed(folders)}, whose files git leaves out"
    ask = f"Your worktree {cause}. Make them ordinary files or a submodule, or ignore them."
    hint = "make them ordinary files or a submodule, or ignore them"
    return Failure(
        "uncommitted", f"{branch} {cause}; {hint}", {"files": [*folders], "ask": _asking(ask)}
    )


def edited_during_check(branch: str, command: str, files: Sequence[str], message: str) -> Failure:
    cause = f"{listed(files)} changed while `{one_line(command)}` ran"
    ask = f"In your worktree, {cause}. Commit that if it is right, and undo it otherwise."
    detail = {"files": [*files], "ask": _asking(ask), **_committing(message)}
    hint = f"so the commit of {branch} is untested; pass --commit to commit that and try again"
    return Failure("uncommitted", f"{cause}, {hint}", detail)


def _committing(message: str | None) -> dict[str, object]:
    return {"can_commit": bool(message), "commit_message": message}


def commit_refused(branch: str, words: str) -> Failure:
    cause = f"git did not commit the changes of {branch}, so nothing was merged"
    ask = f"Committing failed:\n\n{_end_of(words)}\n\nPlease commit them."
    return Failure("git_failed", f"{cause}:\n{words}".removesuffix(":\n"), {"ask": _asking(ask)})


def check_failed(branch: str, command: str, printed: str) -> Failure:
    output = _end_of(printed)
    ended = f"Its output ends with:\n\n{output}" if output else "It printed nothing."
    ask = f"`{command}` fails. {ended}\n\nFix it and commit."
    cause = f"`{one_line(command)}` failed on {branch}, so nothing was merged"
    last = "\n".join(output.split("\n")[-12:])
    return Failure(
        "check_failed",
        f"{cause}:\n{last}" if last else cause,
        {"output": output, "ask": _asking(ask)},
    )


def _asking(request: str) -> str:
    return f"{MENDING_OPENING} {request}"


def _end_of(printed: str) -> str:
    lines = printable(printed[-_MOST_CHARACTERS:]).strip().split("\n")
    return "\n".join(lines[-_MOST_LINES:])
