"""Other people's text, made fit to show: one line, no control codes, no likely credentials."""

from __future__ import annotations

import re

_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)?")
# Also the marks that reverse the direction of what follows.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")
_UNDECODED = re.compile(r"[\ud800-\udfff]")
# The other surrogates stand for bytes that are not UTF-8.
_NO_PATH = re.compile(r"[\x00\ud800-\udc7f\udd00-\udfff]")
_CREDENTIAL = re.compile(
    r"""
      \b(?:sk|pk|rk)[-_][\w-]{16,}
    | \b(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|AIza)[\w-]{16,}
    | \b(?:AKIA|ASIA)[A-Z0-9]{16}\b
    | \beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
    | -----BEGIN[ A-Z]*PRIVATE\ KEY-----.*
    | (?P<url>://[^\s/:@]+:)[^\s/@]+(?=@)
    | (?P<bearer>\b(?i:bearer)\ +)[\w.~+/=-]{12,}
    | (?P<name>
          (?i:password|passwd|secret|token|(?:api|access|secret|private)[-_]?key)["']?\ *[=:]\ *
        | --(?:[a-z]+-){0,3}(?:password|passwd|secret|token|(?:api|access|secret)-?key)\ +(?!-)
        | (?i:authorization:\ *(?:basic|token))\ +
      )
      (?:"[^"]*"|'[^']*'|\S+)
    """,
    re.VERBOSE,
)
# On its own, since what it keeps may hold another credential.
_LOGIN = re.compile(r"(\bcurl\b[^|;]{0,200}? (?:-u *|--user[ =])[^\s:]+:)\S+")
# Latin letters, punctuation such as our own ellipsis, and the lines and shapes that agents draw.
_ONE_CELL_EACH = r"[\x00-\x7f\xa0-\u02ff\u2010-\u2027\u2500-\u25fc\u2b1d]*"
_JOINER = "\u200d"


def as_path(value: object) -> str | None:
    """None for what the system would not take as a file's name."""
    return value if isinstance(value, str) and not _NO_PATH.search(value) else None


def one_line(text: str) -> str:
    """Text that moves no cursor and sets no colour."""
    return _UNDECODED.sub("\ufffd", _CONTROL.sub(" ", _SEQUENCE.sub("", text))).strip()


def printable(text: str) -> str:
    """As `one_line`, but its lines, tabs and indentation stay."""
    text = _CONTROL.sub(lambda m: re.sub(r"[^\n\t]", "", m[0]), _SEQUENCE.sub("", text))
    return _UNDECODED.sub("\ufffd", text)


def redact(text: str) -> str:
    text = _CREDENTIAL.sub(lambda m: f"{m['url'] or m['bearer'] or m['name'] or ''}***", text)
    return _LOGIN.sub(r"\1***", text)


def headline(text: str, limit: int = 120) -> str | None:
    """The first line that says anything, redacted before it is cut."""
    first = text.lstrip()[:2000].partition("\n")[0]
    return shorten(redact(one_line(first)), limit) or None


def excerpt(text: str, limit: int = 600) -> str | None:
    """The start of a text, on one line, redacted before it is cut."""
    return shorten(redact(" ".join(one_line(text[: 10 * limit]).split())), limit) or None


def width(text: str) -> int:
    """Return how many terminal cells the text takes. It must hold no control codes."""
    if text.isascii() or re.fullmatch(_ONE_CELL_EACH, text):
        return len(text)
    # The import costs several MiB and about 30 ms, which idle sidecars and key presses are spared.
    import wcwidth

    return wcwidth.width(text, control_codes="ignore")


def shorten(text: str, cells: int, *, keep_end: bool = False) -> str:
    """Cut the text to fit in `cells`, with an ellipsis in place of its end, or of its start."""
    # No character takes more than two cells.
    if 2 * len(text) <= cells or width(text) <= cells:
        return text
    if keep_end:
        text = text[max(0, len(text) - cells) :]
        # A joiner or a vowel sign at the cut would combine with the ellipsis.
        while text and (text[0] == _JOINER or width(f"…{text}") > cells):
            text = text[1:]
        return f"…{text}"
    text = text[:cells]
    while text and width(text) >= cells:
        text = text[:-1]
    return f"{text}…"


def place_of(cwd: str | None, branch: str | None) -> str:
    """`repository@branch`, which says more than an agent's number does."""
    folder = one_line((cwd or "").rpartition("/")[2] or cwd or "")
    return f"{folder}@{branch}" if branch else folder


def duration(seconds: float) -> str:
    """As the status line's timer shows it."""
    whole = max(0, int(seconds))
    if whole < 60:
        return f"{whole}s"
    return f"{whole // 60}m" if whole < 3600 else f"{whole // 3600}h{whole % 3600 // 60:02}"
