"""Words the comments as one message to the agent."""

from __future__ import annotations

from collections.abc import Sequence

from tmux_agents.core.text import spelled_out
from tmux_agents.features.worktrees.task_title import REVIEW_OPENING
from tmux_agents.ui.board.review.document import Placed
from tmux_agents.ui.diff.wording import shown_path

# A quote only has to identify the lines, since the agent has the file.
_MOST_LINES, _LONGEST_LINE = 40, 400


def review_message(comments: Sequence[Placed], root: str, cwd: str | None) -> str:
    opening = REVIEW_OPENING
    if cwd != root:
        opening += f" Paths are relative to {shown_path(root)}."
    return "\n\n".join([opening, *map(_paragraph, comments)])


def _paragraph(placed: Placed) -> str:
    quote = placed.comment.anchor.quote
    lines = [
        spelled_out(line[:_LONGEST_LINE]) + "…" * (len(line) > _LONGEST_LINE) for line in quote
    ]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 2 : -1] = [f"… {len(lines) - _MOST_LINES + 1} more lines …"]
    return "\n".join([_place(placed), *(f"> {line}" for line in lines), placed.comment.text])


def _place(placed: Placed) -> str:
    anchor, path = placed.comment.anchor, shown_path(placed.path)
    if not anchor.quote:
        return f"{path} (the whole file)"
    if placed.start is None:
        was = anchor.span(anchor.start)
        return f"{path} (outdated: the quote was at line {was}, and the diff has changed since)"
    removed = " (removed; numbered as in the old file)" * anchor.is_removed
    return f"{path}:{anchor.span(placed.start)}{removed}"
