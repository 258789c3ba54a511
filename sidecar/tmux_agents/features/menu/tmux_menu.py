"""Native tmux menus that fit their client. tmux shows nothing of one that does not."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from tmux_agents.core.quoting import command, drawn, expanded_once
from tmux_agents.core.text import one_line, shorten

# The frame, a key in brackets, and room for tmux 3.3, which measures a label in bytes.
_MARGIN = 12
_WIDEST = 100


@dataclass(frozen=True)
class Row:
    """A row with no command only informs, and a row with no label is a separator."""

    label: str = ""
    key: str = ""
    # Holds ids, never anyone's text.
    command: str = ""
    # It gets the next digit that is free on its page.
    numbered: bool = False


RULE = Row()


@dataclass(frozen=True)
class MenuClient:
    """The client that a menu goes to."""

    client: str
    pane: str
    width: int
    height: int

    @property
    def columns(self) -> int:
        return max(1, min(_WIDEST, self.width - _MARGIN))

    @property
    def rows(self) -> int:
        return max(1, self.height - 2)


def display(menu_client: MenuClient, title: str, rows: Sequence[Row]) -> str:
    """Make the tmux command that shows the menu. It runs until the menu closes."""
    words = [
        "-c",
        menu_client.client,
        "-t",
        menu_client.pane,
        "-T",
        f" {_text(title, menu_client)} ",
        "--",
    ]
    for row in rows[-menu_client.rows :]:
        label = _text(row.label, menu_client)
        if not label:
            words.append("")
        elif row.command:
            # A leading dash would disable it.
            words += [
                f"#[default]{label}" if label.startswith("-") else label,
                row.key,
                row.command,
            ]
        else:
            words += [f"-#[nodim]{label}", "", ""]
    return command("display-menu", *words)


def paged(
    menu_client: MenuClient, rows: Sequence[Row], page: int, turn: Callable[[int], str]
) -> list[Row]:
    """Cut out one page of the rows. `turn` gives the command that shows another page."""
    rows = _tidied(rows)
    if len(rows) <= menu_client.rows:
        return _numbered(rows)
    pages: list[list[Row]] = []
    rest = rows
    while rest:
        room = max(1, menu_client.rows - (2 if pages and menu_client.rows > 2 else 1))
        pages.append(_tidied(rest[:room]))
        rest = _tidied(rest[room:])
    page %= len(pages)
    back = [Row("Back", "<", turn(page - 1))] if page and menu_client.rows > 2 else []
    more = Row(f"More ({page + 1}/{len(pages)})", ">", turn(page + 1))
    return [*_numbered(pages[page]), *back, more]


def notice(menu_client: MenuClient, text: str) -> list[Row]:
    """Make rows of text. A long text loses its middle, since a cause is at either end."""
    lines = [
        part
        for line in text.split("\n")
        # Wide characters take two cells.
        for part in textwrap.wrap(one_line(line), max(1, menu_client.columns // _cells_each(line)))
    ]
    room = max(3, menu_client.rows - 2)
    if len(lines) > room:
        head = room // 3
        lines = [*lines[:head], "…", *lines[head + 1 - room :]]
    return [*map(Row, lines), RULE, dismissal("Close", "q")]


def dismissal(label: str, key: str) -> Row:
    return Row(label, key, "if-shell -F 0 ''")


def _cells_each(line: str) -> int:
    return 1 if shorten(line, len(line)) == line else 2


def _text(text: str, menu_client: MenuClient) -> str:
    return expanded_once(drawn(shorten(one_line(text), menu_client.columns)))


def _tidied(rows: Sequence[Row]) -> list[Row]:
    """Drop the separators that do not stand between two other rows."""
    kept = [row for n, row in enumerate(rows) if row != RULE or (n and rows[n - 1] != RULE)]
    return kept[:-1] if kept[-1:] == [RULE] else kept


def _numbered(rows: Sequence[Row]) -> list[Row]:
    digits = (digit for digit in "123456789" if all(row.key != digit for row in rows))
    return [replace(row, key=next(digits, "")) if row.numbered else row for row in rows]
