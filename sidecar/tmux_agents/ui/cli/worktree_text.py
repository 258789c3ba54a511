"""Words the answers of `worktree` for a person."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from typing import Any

from tmux_agents.core.host_names import on_host
from tmux_agents.core.text import counted, one_line
from tmux_agents.core.worktree_info import ChangeTotals
from tmux_agents.features.worktrees.merging.merge_failures import listed
from tmux_agents.ui.tables import directory, table

Json = Mapping[str, Any]
_DID = {
    "merge": "Merged {} into {}",
    "squash": "Squashed {} into {}",
    "rebase": "Rebased {} onto {}",
}


def listing(answer: Json) -> str:
    worktrees = answer["worktrees"]
    head = ("BRANCH", "BASE", "CHANGES", "STATE", "AGENTS", "DIRECTORY")
    none = "This repository has no worktrees. `tmux-agents spawn KIND --new-worktree` makes one."
    shown = table(head, [_row(each) for each in worktrees], ("DIRECTORY", "AGENTS"))
    overlaps = [
        f"{_name(each)} and {other['branch']} both change {listed(other['files'])}"
        for each in worktrees
        for other in each["overlaps"]
        if _name(each) < other["branch"] or not each["branch"]
    ]
    problems = [f"{_name(each)}: {each['problem']}" for each in worktrees if each["problem"]]
    notes = _lines(*overlaps, *problems, _trash(answer["trash"]))
    return f"{shown if worktrees else none}\n\n{notes}"


def merged(answer: Json) -> str:
    done = answer["merged"]
    did = _DID[done["how"]].format(done["branch"], done["into"])
    return "\n".join(
        filter(None, (_lines(f"{did}, which is at {done['commit'][:7]}"), removed(answer)))
    )


def removed(answer: Json) -> str:
    lines = [f"Stopped {agent['name']}" for agent in answer["stopped"]]
    if entry := answer["removed"]:
        lines.append(f"Moved {entry['branch']} to the trash; {_undo(entry['branch'], answer)}")
    return _lines(*lines)


def cleaned(answer: Json, *, dry_run: bool) -> str:
    remove, keep = ("Would remove", "Would keep") if dry_run else ("Removed", "Kept")
    lines = [f"{remove} {_name(each)}" for each in answer["removed"]]
    lines += [f"{keep} {_name(each)}: {each['reason']}" for each in answer["kept"]]
    if answer["removed"] and not dry_run:
        lines.append("`tmux-agents worktree undo BRANCH` brings one back")
    if (erased := answer["erased"])["count"]:
        lines.append(f"{'Would delete' if dry_run else 'Deleted'} from the trash: {_held(erased)}")
    return _lines(*lines) or "There is nothing to clean up."


def brought_back(answer: Json) -> str:
    worktree = answer["worktree"]
    lines = [f"Brought back {_name(worktree)}, in {directory(worktree['path'])}"]
    for agent in answer["agents"][:1]:
        lines.append(f"`tmux-agents resume {agent['id']}` resumes {agent['name']} there")
    return _lines(*lines)


def _row(worktree: Json) -> list[str | None]:
    changes = ChangeTotals(**worktree["changes"])
    states = [
        worktree["problem"] and "unreadable",
        worktree["merged"] and ("merged" if changes.files else "nothing to merge"),
        worktree["uncommitted"] and "uncommitted",
        worktree["overlaps"] and "overlaps",
        "" if worktree["ours"] else "not ours",
    ]
    return [
        worktree["branch"] or "(detached)",
        worktree["base"],
        f"{counted(changes.files, 'file')} {changes}" if changes.files else None,
        ", ".join(filter(None, states)) or "committed",
        ", ".join(worktree["agents"]),
        directory(worktree["path"]),
    ]


def _name(worktree: Json) -> str:
    return str(worktree["branch"] or directory(worktree["path"]))


def _undo(branch: str, answer: Json) -> str:
    host = answer.get("host")
    command = f"`tmux-agents worktree undo {shlex.quote(on_host(host, branch))}`"
    where = "" if host else f" in {directory(answer['repository'])}"
    return f"for 14 days, {command}{where} brings it back"


def _trash(trash: Json) -> str:
    return f"The trash holds {_held(trash)}" if trash["count"] else "The trash is empty."


def _held(trash: Json) -> str:
    # A branch's name means its last removal, so an earlier one goes by its id.
    latest = {entry["branch"]: entry for entry in reversed(trash["entries"])}
    names = listed([e["branch"] if latest[e["branch"]] is e else e["id"] for e in trash["entries"]])
    return f"{counted(trash['count'], 'worktree')}, {_size(trash['bytes'])} ({names})"


def _size(size: int) -> str:
    for power, unit in ((30, "GiB"), (20, "MiB"), (10, "KiB")):
        if size >= 1 << power:
            return f"{size / (1 << power):.1f} {unit}"
    return counted(size, "byte")


def _lines(*lines: str) -> str:
    return "\n".join(map(one_line, lines))
