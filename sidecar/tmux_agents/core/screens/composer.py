"""Finds an agent's input box, and tells a draft from a placeholder."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from tmux_agents.core.screens.excerpt import TIMEOUT_SECONDS, Excerpt
from tmux_agents.core.screens.rules import ComposerRules
from tmux_agents.core.screens.screen import Screen, Style
from tmux_agents.core.states import Composer


@dataclass(frozen=True)
class Box:
    """A composer, and the screen on either side of it."""

    above: Excerpt
    frame: Excerpt
    below: Excerpt
    row: int
    holds: Composer
    draft: str


def find_box(rules: ComposerRules, screen: Screen, cursor: tuple[int, int] | None) -> Box | None:
    found = Excerpt.whole(screen).first_of(rules.match)
    if found is None:
        return None
    if rules.shows_cursor and cursor and cursor[0] == 0 and cursor[1] > screen.text.count("\n"):
        # When a line is submitted, a line editor leaves it as it was and moves only the cursor.
        return None
    row, column = screen.place(found.content.start)
    size = len(screen.text)
    below = Excerpt(screen, size - len(screen.text[found.end :].lstrip("\n")), size)
    typed = _typed(found.content, rules.placeholder)
    if typed and _has_cursor_at_start(found.content, cursor) and below.first_of(rules.empty):
        # Without colours, a placeholder looks just like a draft.
        typed = None
    draft = _without_margins(typed or "", rules)
    for hint in rules.hint:
        draft = hint.expression.sub("", draft, timeout=TIMEOUT_SECONDS)
    # Typed spaces show only in the cursor's position. An empty line has lost the gap after its
    # marker.
    start = column + rules.gap
    spaces = typed == "" and cursor is not None and cursor[1] == row and cursor[0] > start
    in_use = bool(draft) or spaces or found.group("mode") is not None
    return Box(
        above=_above(rules, screen, found.start),
        frame=Excerpt(screen, found.start, found.end),
        below=below,
        row=row,
        holds=Composer.DRAFT if in_use else Composer.EMPTY,
        draft=draft,
    )


def _above(rules: ComposerRules, screen: Screen, end: int) -> Excerpt:
    """Return the conversation, without any notice that stands between it and the composer."""
    above = Excerpt(screen, 0, len(screen.text[:end].rstrip("\n")))
    if notice := above.first_of(rules.notice):
        return Excerpt(screen, 0, len(screen.text[: notice.start].rstrip("\n")))
    return above


def _has_cursor_at_start(content: Excerpt, cursor: tuple[int, int] | None) -> bool:
    row, column = content.screen.place(content.start)
    is_drawn = content.screen.styles(content.start, content.start + 1)[0] & Style.REVERSE
    return bool(is_drawn) or cursor == (column, row)


def _typed(content: Excerpt, placeholder: int) -> str | None:
    """Return the typed text without any suggestion after it, or None for a placeholder."""
    text = content.text
    visible = [index for index, character in enumerate(text) if not character.isspace()]
    if not visible:
        return text
    styles = content.screen.styles(content.start, content.end)
    if not styles[visible[-1]] & placeholder:
        return _before_hint(text, styles, visible)
    while visible and styles[visible[-1]] & placeholder:
        suggestion = visible.pop()
    # An agent that draws its own cursor puts it on the suggestion's first letter.
    if visible and styles[visible[-1]] & Style.REVERSE:
        suggestion = visible.pop()
    return text[:suggestion].rstrip(" ") if visible else None


def _before_hint(text: str, styles: Sequence[int], visible: list[int]) -> str:
    """Remove the grey hint of a command's arguments, which follows the agent's own cursor."""
    cursor = next((index for index, style in enumerate(styles) if style & Style.REVERSE), 0)
    hint = [index for index in visible if index > cursor]
    if visible[0] < cursor and hint and all(styles[index] & Style.GREY for index in hint):
        return text[:cursor].rstrip(" ")
    return text


def _without_margins(typed: str, rules: ComposerRules) -> str:
    first, *rest = typed.split("\n")
    for margin in rules.margin:
        rest = [margin.expression.sub("", line, timeout=TIMEOUT_SECONDS) for line in rest]
    return "\n".join([first, *rest])
