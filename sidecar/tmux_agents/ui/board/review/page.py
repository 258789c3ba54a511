"""The page that `d` opens: an agent's diff, with keys that move in it and comment on it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from rich.text import Text

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.text import counted, one_line, shorten
from tmux_agents.ui.board.binding import Binding, key_name
from tmux_agents.ui.board.board import Board
from tmux_agents.ui.board.frame import Line, Target, plain, wrapped
from tmux_agents.ui.board.help_page import HelpPage
from tmux_agents.ui.board.key_guard import Care, Press, Subject
from tmux_agents.ui.board.mode import Mode
from tmux_agents.ui.board.question import Choice, Question
from tmux_agents.ui.board.review.comment_prompt import CommentPrompt
from tmux_agents.ui.board.review.comments import Comment
from tmux_agents.ui.board.review.document import Document, Role, anchor_of, lines_of
from tmux_agents.ui.board.review.drawing import draw_row, file_heading
from tmux_agents.ui.board.review.moving import Moves
from tmux_agents.ui.board.review.review import Review, finished
from tmux_agents.ui.board.review.viewport import Viewport
from tmux_agents.ui.diff.wording import summary
from tmux_agents.ui.monitor.feed import Focus
from tmux_agents.ui.terminal.input_decoder import Key, Paste

_WHEEL_ROWS = 3


class DiffPage(Mode):
    ignores_sentences = True

    def __init__(
        self, board: Board, agent: AgentInfo, board_keys: Callable[[], Sequence[Binding]]
    ) -> None:
        """`board_keys` are those of the board's own that also work here."""
        self._board_keys = board_keys
        self._board, self._review, self._view = board, Review(board, agent), Viewport()
        self._moves = Moves(board, self._view)
        self._comments: list[Comment] = []
        # What the rows were made from.
        self._made_from: tuple[Document, list[Comment], int] | None = None
        self._review.load()

    def bindings(self) -> Sequence[Binding]:
        row, count = self._view.row, len(finished(self._comments))
        comment, is_listed = row and row.comment, row is not None and row.role is Role.LISTED
        is_range = self._view.mark is not None
        no_comments = None if count else "No comment is ready. Press c to write one."
        return (
            Binding(
                ["c", "e", "Enter"],
                "edit" if comment and not is_range else "comment",
                "Comment on the line, the range or the file, or edit the comment; also Enter",
                lambda key: (
                    self._moves.open_file() if is_listed and key == "Enter" else self._write()
                ),
                obstacle=None if row else "There is nothing to comment on.",
                essential=True,
                takes_text=True,
            ),
            # No letter sends, since a sentence that is typed in the wrong place may start with it.
            Binding(
                ["C-s"],
                f"send {count}",
                "Send all the comments to the agent, as one message",
                lambda _: self._review.send(),
                Care.DRAWN,
                "They are being sent." if self._review.is_sending else no_comments,
                essential=True,
            ),
            Binding(
                ["x", "DC"],
                "delete",
                "Delete the comment, after asking",
                lambda _: self._ask_to_delete(comment) if comment else None,
                Care.DRAWN,
                None if comment else "Choose a comment first.",
            ),
            Binding(
                ["v"],
                "end range" if is_range else "range",
                "Start a range of lines, and then move to its other end",
                self._toggle_range,
                obstacle=None if is_range or (row and row.number) else "Choose a line first.",
            ),
            *self._moves.bindings(has_comments=bool(self._comments)),
            *self._board_keys(),
            Binding(["r"], "reload", "Read the diff again", lambda _: self._review.load()),
            Binding(["?"], "help", "Show these keys", self._help, essential=True),
            Binding(
                ["Escape", "q", "C-c"],
                "back",
                "Go back. The comments are kept",
                self._toggle_range if is_range else lambda _: self._board.close(self),
                essential=True,
            ),
        )

    def on_update(self) -> None:
        if self._review.is_removed:
            self._board.close(self)

    def on_other_input(self, event: Key | Paste, press: Press) -> None:
        self._board.guard.note_ignored(press)
        what = "the paste" if isinstance(event, Paste) else key_name(event.name)
        self._board.warn(f"Ignored {what}. Press c to comment, or ? for the keys.")

    def page(self, width: int, height: int) -> list[Line]:
        view, title = self._view, self._title
        view.fit(width, height - 1)
        self._refresh()
        if not view.rows:
            return plain([title(width), *map(Text, wrapped(f" {self._instead()}", width))])
        view.fit(width, height - 1)
        # A file's heading stays in sight, in a line that the rows then do without.
        if height > 3 and self._starts_inside_file:
            view.fit(width, height - 2)
        has_heading = view.height < height - 1 and self._starts_inside_file
        heading = [file_heading(view.rows[view.top].file, width)] if has_heading else []
        return [*plain([title(width), *heading]), *map(self._line, view.in_sight)]

    def focus(self) -> Focus:
        return Focus()

    def subject(self, chosen: Subject) -> Subject:
        return Subject(self._review.agent.id, context=(self, tuple(self._comments)))

    def choose(self, item: str) -> None:
        self._view.go_to(int(item))
        self._moves.open_file()

    def scroll(self, down: int) -> None:
        self._view.scroll(down * _WHEEL_ROWS)

    @property
    def _starts_inside_file(self) -> bool:
        return self._view.rows[self._view.top].role not in (Role.LISTED, Role.FILE)

    def _refresh(self) -> None:
        """Read the comments before each drawing, since another board may have changed them."""
        document, store, is_first = self._review.document, self._review.store, not self._made_from
        if document is None or store is None:
            return
        self._comments = store.all()
        if self._made_from != (made_from := (document, self._comments, self._view.width)):
            self._made_from = made_from
            self._view.show(document.rows(self._comments, self._view.width))
        if is_first and self._view.jump(lambda r: bool(r.comment and r.comment.draft), around=True):
            self._board.say("This comment is unfinished. Press c to go on with it.")

    def _title(self, width: int) -> Text:
        review, count = self._review, len(self._comments)
        about = [summary(review.document.changes) if review.document else "diff"]
        about += [counted(count, "comment")] * bool(count)
        about += ["r reloads"] * review.may_be_stale
        title = shorten(one_line(f"{review.agent.name}: {', '.join(about)}"), width - 3)
        return Text.assemble(("─ ", "dim"), (f"{title} ", "bold"), ("─" * width, "dim"))

    def _instead(self) -> str:
        if self._review.document:
            return f"{summary(self._review.document.changes)}."
        return one_line(self._review.failure) or "Reading the diff…"

    def _line(self, index: int) -> Line:
        view, sought = self._view, self._moves.sought
        row, chosen = view.rows[index], index in view.chosen
        text = draw_row(row, view.width, view.left, chosen=chosen, sought=sought)
        return Line(text, [Target(item=str(index))])

    def _write(self) -> None:
        view, document, store = self._view, self._review.document, self._review.store
        if not (document and store):
            return
        rows = [view.rows[index] for index in view.chosen]
        comment = (view.mark is None and rows[0].comment) or Comment(anchor_of(rows))
        view.mark = None
        heading = f"Comment on {lines_of(document.placed([comment])[0])} of {rows[0].file.name}"
        self._board.open(CommentPrompt(self._board, heading, store, comment, self.scroll))

    def _ask_to_delete(self, comment: Comment) -> None:
        def carefully(change: Callable[[], object]) -> None:
            try:
                change()
            except Failure as failure:
                self._board.warn(str(failure))

        if not (store := self._review.store):
            return
        choices = [Choice("y", "delete it", lambda: carefully(lambda: store.drop(comment)))]
        if comment.text and comment.draft is not None:
            saved = replace(comment, draft=None)
            choices.append(
                Choice("u", "undo the edit", lambda: carefully(lambda: store.keep(saved, comment)))
            )
        question = f"Delete “{shorten(one_line(comment.latest), 40)}”?"
        self._board.open(Question(self._board, question, *choices))

    def _toggle_range(self, _key: str) -> None:
        self._view.mark = self._view.index if self._view.mark is None else None

    def _help(self, _key: str) -> None:
        self._board.open(HelpPage(self._board, self.bindings))
