"""Which of a diff's rows are in sight, which one is chosen, and how the choice moves."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import chain

from tmux_agents.ui.board.review.document import Role, Row
from tmux_agents.ui.board.review.drawing import shown_text
from tmux_agents.ui.diff.patch_lines import Kind


class Viewport:
    def __init__(self) -> None:
        self.rows: Sequence[Row] = ()
        self.index = self.top = 0
        # How many characters of each line are scrolled out of sight.
        self.left = 0
        self.width, self.height = 80, 20
        # Where the range began that is being chosen.
        self.mark: int | None = None

    @property
    def row(self) -> Row | None:
        return self.rows[self.index] if self.rows else None

    @property
    def chosen(self) -> range:
        ends = (self.index, self.index if self.mark is None else self.mark)
        return range(min(ends), max(ends) + 1)

    @property
    def in_sight(self) -> range:
        return range(self.top, min(len(self.rows), self.top + self.height))

    def show(self, rows: Sequence[Row]) -> None:
        """Take new rows, and stay on the same thing or near it, at the same height."""
        before, offset = self.row, self.index - self.top
        self.rows, self.mark = rows, None
        if before is None:
            first = next((n for n, row in enumerate(rows) if row.role is Role.FILE), 0)
            self.index, self.top = first, first if first > self.height // 2 else 0
            return
        self.index = self._successor(before)
        self.top = max(0, self.index - offset)

    def _successor(self, before: Row) -> int:
        """Find the row that is most like the one that was chosen."""
        rows, path, comment = self.rows, before.file.path, before.comment
        if before in rows:
            return rows.index(before)
        likenesses: list[Callable[[Row], object]] = [
            lambda row: comment and row.comment and row.comment.id == comment.id,
            lambda row: row.text == before.text and row.role is before.role and not comment,
            lambda row: row.role is not Role.LISTED,
        ]
        for is_like in likenesses:
            if found := [n for n, row in enumerate(rows) if row.file.path == path and is_like(row)]:
                if before.number:
                    return min(found, key=lambda n: abs(rows[n].number - before.number))
                return min(found, key=lambda n: abs(n - self.index))
        return 0

    def fit(self, width: int, height: int) -> None:
        self.width, self.height = width, max(1, height)
        # One line to spare lets the last row show under a file's heading too.
        lowest = len(self.rows) - self.height + 1 if len(self.rows) > self.height else 0
        top = min(self.top, self.index, lowest)
        self.top = max(0, top, self.index - self.height + 1)

    def go_to(self, index: int) -> None:
        """A range stays inside its hunk."""
        index = max(0, min(index, len(self.rows) - 1))
        if self.mark is not None:
            step = 1 if index > self.mark else -1
            ends = (n for n in range(self.mark, index + step, step) if _ends_hunk(self.rows[n]))
            index = next(ends, index + step) - step
        self.index = index

    def scroll(self, down: int) -> None:
        """Move the text, and the choice only as far as it must to stay in sight."""
        last = max(self.top, len(self.rows) - self.height)
        self.top = max(0, min(self.top + down, last))
        self.go_to(max(self.top, min(self.index, self.top + self.height - 1)))

    def turn_page(self, pages: int) -> None:
        wanted = self.index + pages * max(1, self.height - 1)
        self.scroll(wanted - self.index)
        self.go_to(wanted)

    def shift(self, right: int) -> None:
        longest = max((len(shown_text(self.rows[n])) for n in self.in_sight), default=0)
        # The step is small enough for characters that take two cells.
        step = max(2, self.width // 4)
        self.left = max(0, min(self.left + right * step, longest - step))

    def jump(self, wanted: Callable[[Row], bool], step: int = 1, *, around: bool = False) -> bool:
        """Choose the next or the previous such row. Return False if there is none."""
        after, before = range(self.index + 1, len(self.rows)), range(self.index)
        ahead, behind = (after, before) if step > 0 else (before[::-1], after[::-1])
        order = chain(ahead, behind, [self.index]) if around and self.rows else ahead
        found = next((n for n in order if wanted(self.rows[n])), None)
        if found is None:
            return False
        self.index, self.mark, self.left = found, None, 0
        if self.rows[found].role is Role.FILE or self.rows[found].starts_hunk:
            self.top = found
        elif found not in self.in_sight[:-1]:
            self.top = max(0, found - self.height // 2)
        return True

    def search(self, text: str, step: int) -> bool:
        wanted = text.lower()
        if not self.jump(lambda row: wanted in row.text.lower(), step, around=True):
            return False
        column = shown_text(self.rows[self.index]).lower().find(wanted)
        self.left = column - self.width // 8 if column > self.width // 2 else 0
        return True


def _ends_hunk(row: Row) -> bool:
    is_header = row.line is not None and row.line.kind is Kind.HEADER
    return is_header or row.starts_hunk or row.role is Role.FILE
