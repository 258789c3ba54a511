"""Draws one row of a diff."""

from __future__ import annotations

from rich.text import Text

from tmux_agents.core.text import shorten, spelled_out
from tmux_agents.ui.board.review.document import COMMENT_MARGIN, FileRows, Role, Row
from tmux_agents.ui.diff.patch_lines import Kind

_LINE_STYLES = {
    Kind.ADDED: "green",
    Kind.REMOVED: "red",
    Kind.CONTEXT: "",
    Kind.HUNK: "cyan",
    Kind.NO_NEWLINE: "dim",
    Kind.HEADER: "dim",
}
_COMMENT_STYLES = {Role.COMMENT: "bold yellow", Role.QUOTE: "dim", Role.TEXT: "yellow"}
# A narrower page shows one line number, and not both the old and the new.
_WIDE = 70


def shown_text(row: Row) -> str:
    return spelled_out(row.text).expandtabs(4)


def draw_row(row: Row, width: int, left: int, *, chosen: bool, sought: str) -> Text:
    if row.role is Role.FILE:
        text = file_heading(row.file, width)
    elif row.role is Role.LISTED:
        name = shorten(row.file.name, max(2, width - 12 - len(row.file.counts[10:])), keep_end=True)
        text = Text.assemble(" ", (f"{row.file.counts:<10}", "dim"), " ", name)
    else:
        # A comment's own text is wrapped, so it does not scroll sideways.
        left = left if row.number or row.role is Role.QUOTE else 0
        style = _LINE_STYLES[row.line.kind] if row.line else _COMMENT_STYLES[row.role]
        whole = shown_text(row)
        body = Text(whole[left : left + 2 * width], style)
        text = Text.assemble(_margin(row, width), ("…" * bool(left and whole), "dim"), body)
    if sought:
        text.highlight_words([sought], "bold underline", case_sensitive=False)
    text.truncate(width, overflow="ellipsis", pad=chosen)
    if chosen:
        text.stylize("reverse")
    return text


def file_heading(file: FileRows, width: int) -> Text:
    name = shorten(file.name, max(2, width - len(file.counts) - 4), keep_end=True)
    text = Text.assemble(("━ ", "dim"), (name, "bold"), f" {file.counts} ")
    return text.append("━" * (width - text.cell_len), "dim")


def _margin(row: Row, width: int) -> Text:
    line = row.line
    if line is None:
        return Text(COMMENT_MARGIN, "yellow")
    if not line.number:
        return Text(" ")
    numbers = (line.old, line.new) if width >= _WIDE else (line.number,)
    column = "".join(f"{number or '':>{row.file.digits}} " for number in numbers)
    return Text.assemble((column, "dim"), (line.kind.value, _LINE_STYLES[line.kind]))
