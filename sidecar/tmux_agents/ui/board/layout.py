"""Puts the board's screen together: the agents or a page, then a notice, then the keys."""

from __future__ import annotations

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from tmux_agents.core.text import one_line, shorten
from tmux_agents.ui.board.binding import Binding
from tmux_agents.ui.board.board import Board
from tmux_agents.ui.board.footer import footer_lines
from tmux_agents.ui.board.frame import Line, filled, plain, wrapped
from tmux_agents.ui.board.key_table import board_keys
from tmux_agents.ui.monitor.view import Page

# A lower board has one line of keys, and a narrower one that is tall enough has three.
_LOW, _NARROW, _TALL = 14, 50, 22


def current_keys(board: Board) -> Sequence[Binding]:
    return board.mode.bindings() if board.mode else board_keys(board)


def lay_out_board(
    board: Board, console: Console, width: int, height: int, now: float
) -> list[Line]:
    view, mode = board.view, board.mode
    footer = 1 if height < _LOW else 3 if width < _NARROW and height >= _TALL else 2
    prompt = mode.prompt(width, max(2, height // 3)) if mode else []
    middle = [*prompt, *_notice(board, width, max(1, height // 5))] or [Line(Text())]
    room = max(0, height - footer - len(middle))
    view.fit(width, height - footer - 1, room)
    page = next(filter(None, (each.page(width, room) for each in reversed(board.modes))), None)
    if page is None and view.page is not Page.TABLE:
        page = plain(view.open_page(console))
    if page is None:
        page = view.list_lines()
        page += view.body_lines(room - len(page), console)
    # The keys come last, because a dialog can be answered only if there was room for it.
    met = board.guard.cares_met(board.subject, now)
    typing = board.has_own_keys and board.guard.is_typing(now)
    keys = footer_lines(current_keys(board), width, footer, met=met, typing=typing)
    return filled([*filled(page, room), *middle, *keys], height)


def _notice(board: Board, width: int, height: int) -> list[Line]:
    text = one_line(" ".join((board.notice, board.view.trouble)))
    lines = wrapped(text, width) if text else []
    if len(lines) > height:
        lines[height - 1 :] = [shorten("".join(lines[height - 1 :]), width)]
    style = "bold" if not (board.is_warning or board.view.trouble) else "bold yellow"
    return plain(Text(line, style) for line in lines)
