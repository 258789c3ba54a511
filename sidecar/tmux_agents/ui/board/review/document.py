"""A diff as the page's rows: the list of files, and then each file's lines and comments."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from tmux_agents.core.text import spelled_out
from tmux_agents.features.worktrees.changes import ChangedFile, Changes
from tmux_agents.ui.board.frame import wrapped
from tmux_agents.ui.board.review.anchor import Anchor, anchor_at, find
from tmux_agents.ui.board.review.comments import Comment
from tmux_agents.ui.diff.patch_lines import Kind, PatchLine, patch_lines
from tmux_agents.ui.diff.wording import counts_of, name_of, shown_path

# A file's own row says what these lines of its header do.
_REPEATED = ("diff --git ", "index ", "--- ", "+++ ", "rename ", "similarity ", "Binary files ")
_PLAINER = {"new file mode 100644": "new file", "deleted file mode 100644": "deleted file"}
COMMENT_MARGIN = "  ┃ "


class Role(Enum):
    # A file in the list at the top, and the heading of its lines.
    LISTED = auto()
    FILE = auto()
    LINE = auto()
    # A comment's first row, the old lines of one that is outdated, and its text.
    COMMENT = auto()
    QUOTE = auto()
    TEXT = auto()


@dataclass(eq=False, slots=True)
class Row:
    role: Role
    file: FileRows
    text: str
    line: PatchLine | None = None
    comment: Comment | None = None

    @property
    def number(self) -> int:
        """Its line number, or 0 if it is no line of the file."""
        return self.line.number if self.line else 0

    @property
    def starts_hunk(self) -> bool:
        return self.line is not None and self.line.kind is Kind.HUNK


@dataclass(eq=False)
class FileRows:
    path: str
    name: str
    counts: str
    lines: list[PatchLine] = field(default_factory=list)
    # Its heading and its lines, without comments.
    rows: list[Row] = field(default_factory=list)
    # How many digits its highest line number has.
    digits: int = 0


class Placed(NamedTuple):
    comment: Comment
    # The file's present path, and the first line's present number. That is None if it is outdated.
    path: str
    start: int | None


class Document:
    def __init__(self, changes: Changes) -> None:
        self.changes = changes
        self._files = {each.path: _file_rows(each) for each in changes.files}
        self._renamed = {each.renamed_from: each.path for each in changes.files}
        # For each anchor, its first line's number and the index of the row that it goes under.
        self._found: dict[Anchor, tuple[int | None, int]] = {}

    def placed(self, comments: Sequence[Comment]) -> list[Placed]:
        """Say where each comment is now, in the order of the page."""
        found = [Placed(e, self._path_of(e.anchor), self._find(e.anchor)[0]) for e in comments]
        return sorted(found, key=lambda each: (each.path, self._find(each.comment.anchor)[1]))

    def rows(self, comments: Sequence[Comment], width: int) -> list[Row]:
        by_path: defaultdict[str, list[Placed]] = defaultdict(list)
        for each in self.placed(comments):
            by_path[each.path].append(each)
        files = [*self._files.values()]
        files += [_unchanged(path) for path in by_path if path not in self._files]
        rows = [Row(Role.LISTED, file, file.name) for file in files] if len(files) > 1 else []
        for file in files:
            done = 0
            for each in by_path[file.path]:
                end = self._find(each.comment.anchor)[1] + 1
                rows += file.rows[done:end] + _comment_rows(file, each, width)
                done = end
            rows += file.rows[done:]
        return rows

    def _path_of(self, anchor: Anchor) -> str:
        return (
            anchor.path
            if anchor.path in self._files
            else self._renamed.get(anchor.path, anchor.path)
        )

    def _find(self, anchor: Anchor) -> tuple[int | None, int]:
        if anchor not in self._found:
            file = self._files.get(self._path_of(anchor))
            self._found[anchor] = _locate(anchor, file) if file else (None, 0)
        return self._found[anchor]


def anchor_of(rows: Sequence[Row]) -> Anchor:
    """Rows that have no line of the file stand for the whole file."""
    file, chosen = rows[0].file, [row.line for row in rows if row.line and row.number]
    return anchor_at(file.path, chosen, file.lines) if chosen else Anchor(file.path)


def lines_of(placed: Placed) -> str:
    anchor = placed.comment.anchor
    lines = f"line{'s' * (len(anchor.texts) > 1)} {anchor.span(placed.start or anchor.start)}"
    return f"{'removed ' * anchor.is_removed}{lines}" if anchor.quote else "all"


def _locate(anchor: Anchor, file: FileRows) -> tuple[int | None, int]:
    start = find(anchor, file.lines) if anchor.quote else 0
    if not start:
        return start, 0
    last = start + len(anchor.texts) - 1
    numbers = (anchor.number_of(row.line) if row.line else 0 for row in file.rows)
    return start, next(index for index, number in enumerate(numbers) if number == last)


def _file_rows(changed: ChangedFile) -> FileRows:
    lines = patch_lines(changed.patch)
    if changed.left_out:
        lines = [
            PatchLine(Kind.HEADER, "untracked, and " * (changed.added is None) + changed.left_out)
        ]
    file = FileRows(changed.path, name_of(changed), counts_of(changed), lines)
    file.digits = len(str(max((max(line.old, line.new) for line in lines), default=0)))
    file.rows.append(Row(Role.FILE, file, file.name))
    for line in lines:
        if line.kind is not Kind.HEADER:
            file.rows.append(Row(Role.LINE, file, line.text, line))
        elif not line.text.startswith(_REPEATED):
            file.rows.append(Row(Role.LINE, file, _PLAINER.get(line.text, line.text), line))
    return file


def _unchanged(path: str) -> FileRows:
    """Make a place for the comments on a file that has left the diff."""
    file = FileRows(path, shown_path(path), "no changes")
    file.rows.append(Row(Role.FILE, file, file.name))
    return file


def _comment_rows(file: FileRows, placed: Placed, width: int) -> list[Row]:
    comment, anchor, room = placed.comment, placed.comment.anchor, width - len(COMMENT_MARGIN)
    is_outdated = placed.start is None
    title = "unfinished, " * (comment.draft is not None) + "outdated, was " * is_outdated
    title += lines_of(placed) if anchor.quote else "the whole file"
    parts = [(Role.COMMENT, title), *((Role.QUOTE, line) for line in anchor.quote * is_outdated)]
    for line in spelled_out(comment.latest).split("\n"):
        parts += [(Role.TEXT, part) for part in wrapped(line.expandtabs(4), room)]
    return [Row(role, file, text, comment=comment) for role, text in parts]
