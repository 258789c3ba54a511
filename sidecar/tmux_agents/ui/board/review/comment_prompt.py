"""Asks for a comment's text, and stores it after every key."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from tmux_agents.core.errors import Failure
from tmux_agents.ui.board.binding import Binding
from tmux_agents.ui.board.board import Board
from tmux_agents.ui.board.key_guard import Press
from tmux_agents.ui.board.review.comments import Comment, Comments
from tmux_agents.ui.board.text_prompt import TextPrompt
from tmux_agents.ui.terminal.input_decoder import Key, Paste


class CommentPrompt(TextPrompt):
    def __init__(
        self,
        board: Board,
        heading: str,
        comments: Comments,
        comment: Comment,
        scroll_page: Callable[[int], None],
    ) -> None:
        super().__init__(board, heading, lambda _: self._save(), text=comment.latest, verb="save")
        self._comments, self._comment, self._scroll_page = comments, comment, scroll_page

    def bindings(self) -> Sequence[Binding]:
        save, _, leave = super().bindings()
        # The new line goes through `on_other_input`, like all that is typed.
        return (
            save,
            Binding([], "new line", "", str, shown_as="Ctrl-J"),
            replace(leave, label="later"),
        )

    def on_other_input(self, event: Key | Paste, press: Press) -> None:
        super().on_other_input(event, press)
        has_news = self.text.strip() not in ("", self._comment.text)
        self._store(replace(self._comment, draft=self.text if has_news else None))

    def scroll(self, down: int) -> None:
        self._scroll_page(down)

    def _save(self) -> None:
        if self._store(replace(self._comment, text=self.text.strip("\n").rstrip(), draft=None)):
            self.close()

    def _store(self, comment: Comment) -> bool:
        try:
            if comment.latest:
                comment = self._comments.keep(comment, self._comment)
            else:
                self._comments.drop(self._comment)
        except Failure as failure:
            self.fail(failure)
            return False
        self._comment = comment
        return True
