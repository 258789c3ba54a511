"""The keys that move in a diff, and that search it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from tmux_agents.ui.board.binding import Binding
from tmux_agents.ui.board.board import Board
from tmux_agents.ui.board.review.document import Role, Row
from tmux_agents.ui.board.review.viewport import Viewport
from tmux_agents.ui.board.text_prompt import TextPrompt

_STEPS = {"Down": 1, "j": 1, "Up": -1, "k": -1, "Home": -(1 << 30), "End": 1 << 30}
_STEPS |= {"g": _STEPS["Home"], "G": _STEPS["End"]}
_PAGES = {"NPage": 1, "Space": 1, "PPage": -1}
_SIDEWAYS = {"Right": 1, "l": 1, "Left": -1, "h": -1}
_BACKWARDS = ("BTab", "[", "<", "N")


class Moves:
    def __init__(self, board: Board, view: Viewport) -> None:
        self._board, self._view = board, view
        self.sought = ""

    def bindings(self, *, has_comments: bool) -> list[Binding]:
        view, move = self._view, partial(Binding, only_moves=True)
        has_list = bool(view.rows) and view.rows[0].role is Role.LISTED
        return [
            move(
                ["Tab", "BTab"],
                "file" * has_list,
                "Go to the next file; Shift-Tab goes back",
                partial(self._jump, "file", lambda row: row.role is Role.FILE),
            ),
            move(
                ["]", "["],
                "hunk" * bool(view.rows),
                "Go to the next hunk; [ goes back",
                partial(self._jump, "hunk", lambda row: row.starts_hunk),
            ),
            move(
                [">", "<"],
                "next comment" * has_comments,
                "Go to the next comment; < goes back",
                partial(self._jump, "comment", lambda row: row.role is Role.COMMENT),
            ),
            move(
                ["f"],
                "list" * has_list,
                "Go to the list of files, where Enter opens one",
                self._list,
            ),
            Binding(["/"], "search", "Search the diff", self._ask, takes_text=True),
            move(
                ["n", "N"],
                "next" * bool(self.sought),
                "Go to the next match; N goes back",
                self._next,
            ),
            move(
                list(_STEPS),
                "",
                "Choose a line; also j, k, Home and End",
                lambda key: view.go_to(view.index + _STEPS[key]),
                shown_as="↑ ↓",
            ),
            move(
                list(_PAGES),
                "",
                "Turn the page; also Space and PgUp",
                lambda key: view.turn_page(_PAGES[key]),
            ),
            move(
                list(_SIDEWAYS),
                "",
                "Scroll long lines; also h and l",
                lambda key: view.shift(_SIDEWAYS[key]),
                shown_as="← →",
            ),
        ]

    def open_file(self) -> None:
        """If a file in the list is chosen, go to its lines."""
        if (chosen := self._view.row) and chosen.role is Role.LISTED:
            self._view.jump(lambda row: row.file is chosen.file)

    def _list(self, _key: str) -> None:
        if chosen := self._view.row:
            self._view.jump(lambda row: row.role is Role.LISTED and row.file is chosen.file, -1)

    def _jump(self, what: str, wanted: Callable[[Row], bool], key: str) -> None:
        if not self._view.jump(wanted, -1 if key in _BACKWARDS else 1, around=what == "comment"):
            self._board.say(f"No {what} {'before' if key in _BACKWARDS else 'after'} this.")

    def _ask(self, key: str) -> None:
        def search(prompt: TextPrompt) -> None:
            prompt.close()
            self.sought = prompt.text.strip()
            self._next(key)

        self._board.open(TextPrompt(self._board, "Search for:", search, verb="search"))

    def _next(self, key: str) -> None:
        if not self.sought:
            self._board.refuse("Press / to search first.")
        elif not self._view.search(self.sought, -1 if key in _BACKWARDS else 1):
            self._board.say(f"The diff does not have “{self.sought}”.")
