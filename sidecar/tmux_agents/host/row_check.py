"""Builds the tmux formats which tell whether one row of a pane still has the text that was seen."""

from __future__ import annotations

import re
from dataclasses import dataclass

_STYLING = re.compile(r"\x1b\[[0-9;:]*m|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x0e\x0f]")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~\t]")
_COMPARED = 40
# What a format or a bracket expression gives a meaning to.
_SPECIAL = "#{},:;\\^[]\t"


@dataclass(frozen=True)
class RowCheck:
    """`format` expands to `expected` only if the row is the same."""

    format: str
    expected: str
    # The commands to run before the check, straight after it, and last of all.
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    last: tuple[str, ...] = ()


def row_checks(pane: str, screen: str, row: int) -> list[RowCheck]:
    """Return the checks to try in turn. Any one of them is proof.

    The first has tmux search for the start of the row. Punctuation in it becomes a wildcard.
    """
    lines = _lines(screen)
    start = lines[row][:_COMPARED]
    pattern = "^" + _PUNCTUATION.sub(".", start) + (" *$" if start == lines[row] else "")
    first = _first_match(pattern, lines)
    checks = [RowCheck(f"#{{C/r:{pattern}}}", str(first + 1))]
    if _is_unsearchable(lines[first]) or _is_unsearchable(lines[row]):
        checks.append(_by_copy(pane, lines[row], row))
    return checks


def whole_rows_check(screen: str, rows: range) -> RowCheck:
    """Have tmux search for each of these rows in full, with nearly all of its punctuation."""
    lines = _lines(screen)
    formats, expected = [], []
    for line in dict.fromkeys(lines[rows.start : rows.stop]):
        if line and not _is_unsearchable(line):
            exact = _PUNCTUATION.sub(lambda m: "." if m[0] in _SPECIAL else f"[{m[0]}]", line)
            pattern = f"^{exact} *$"
            formats.append(f"#{{C/r:{pattern}}}")
            expected.append(str(_first_match(pattern, lines) + 1))
    return RowCheck(" ".join(formats), " ".join(expected))


def _lines(screen: str) -> list[str]:
    return [line.rstrip(" ") for line in _STYLING.sub("", screen).split("\n")]


def _first_match(pattern: str, lines: list[str]) -> int:
    expression = re.compile(pattern)
    return next(n for n, line in enumerate(lines) if expression.match(line))


def _is_unsearchable(line: str) -> bool:
    """Return whether a search on macOS would miss this line, as it does Claude Code's composer.

    tmux first trims the line byte by byte. macOS takes 0x85 and 0xA0 for white space, so a last
    character such as a no-break space is cut in half, and its `regexec` refuses what is left.
    """
    return line.encode().endswith((b"\x85", b"\xa0"))


def _by_copy(pane: str, line: str, row: int) -> RowCheck:
    """Have tmux copy the row, and compare its length and its start.

    A format sees only the newest paste buffer. The limit on buffers is raised meanwhile, so that
    none of the user's is dropped.
    """
    pattern = _PUNCTUATION.sub("*", line[:_COMPARED]) + "*"
    was_copied = f"#{{==:#{{pane_id}},{pane}}}"
    return RowCheck(
        f"#{{buffer_size}} #{{m:{pattern},#{{buffer_sample}}}}",
        f"{len(line.encode()) + 1} 1",
        before=(_change_limit("+"), f"capture-pane -t {pane} -S {row} -E {row}"),
        after=(f"if-shell -F -t {pane} '{was_copied}' delete-buffer",),
        last=(_change_limit("-"),),
    )


def _change_limit(sign: str) -> str:
    return f"set-option -sF buffer-limit '#{{e|{sign}:#{{buffer-limit}},1}}'"
