"""Lays out the keys that work now, at the foot of the board."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from rich.text import Text

from tmux_agents.ui.board.binding import Binding
from tmux_agents.ui.board.frame import Line, Target, filled
from tmux_agents.ui.board.key_guard import Care

_GAP = "  "


def footer_lines(
    bindings: Sequence[Binding], width: int, height: int, *, met: Collection[Care], typing: bool
) -> list[Line]:
    """Where there is too little room, leave out the last keys that are not essential.

    The keys that would be ignored are dim: those whose care is not `met`, and most others while the
    user is `typing` at the board.
    """
    shown = [each for each in bindings if each.label and not each.obstacle]
    spare = [each for each in shown if not each.essential]
    while len(lines := _flowed(shown, width, met=met, typing=typing)) > height and spare:
        shown.remove(spare.pop())
    return filled(lines, height)


def _flowed(
    bindings: Sequence[Binding], width: int, *, met: Collection[Care], typing: bool
) -> list[Line]:
    rows: list[tuple[Text, list[Target]]] = []
    for binding in bindings:
        is_early = binding.care not in met
        waits = typing and any(map(binding.waits_for_pause, binding.keys))
        style = "dim" if is_early or waits else "bold"
        hint = Text.assemble((binding.name, style), " ", (binding.label, "dim"))
        if rows and rows[-1][0].cell_len + len(_GAP) + hint.cell_len <= width:
            rows[-1][0].append(_GAP)
        else:
            rows.append((Text(), []))
        text, targets = rows[-1]
        start = text.cell_len
        if binding.keys and binding.clickable:
            targets.append(Target(binding.keys[0], start=start, end=start + hint.cell_len))
        text.append_text(hint)
    return [Line(*row) for row in rows]
