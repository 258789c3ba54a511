"""Names and counts changed files in words that are safe to show."""

from __future__ import annotations

from collections.abc import Sequence

from tmux_agents.core.text import counted, spelled_out
from tmux_agents.core.worktree_info import ChangeTotals
from tmux_agents.features.worktrees.changes import ChangedFile, Changes, totals


def shown_path(path: str) -> str:
    return spelled_out(path).replace("\n", r"\n").replace("\t", r"\t")


def name_of(file: ChangedFile) -> str:
    return shown_path(f"{file.renamed_from} → {file.path}" if file.renamed_from else file.path)


def counts_of(file: ChangedFile) -> str:
    if file.added is None or file.removed is None:
        return "not shown" if file.left_out else "binary"
    return str(ChangeTotals(1, file.added, file.removed))


def summary(changes: Changes) -> str:
    since = f"since {shown_path(changes.base or 'HEAD')}"
    if not changes.files:
        return f"No changes {since}"
    return f"{counted(len(changes.files), 'file')}, {totals(changes.files)} {since}"


def stat_text(changes: Changes) -> str:
    """Return one line for each file, and then the totals."""
    room = max((len(counts_of(each)) for each in changes.files), default=0)
    rows = [f"{counts_of(each):<{room}}  {name_of(each)}" for each in changes.files]
    return "\n".join([*rows, summary(changes)])


def left_out_notes(files: Sequence[ChangedFile]) -> list[str]:
    return [
        f"the diff leaves out {shown_path(each.path)}, which is "
        f"{'untracked and ' * (each.added is None)}{each.left_out}"
        for each in files
        if each.left_out
    ]
