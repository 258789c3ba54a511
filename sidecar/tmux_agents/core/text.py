"""Make untrusted text safe to show: remove control codes and credentials, and cut it to fit."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)?")
_MARKUP = re.compile(r"[\s!-/:-@\[-`{-~•│]+")
# This also matches the marks that reverse the direction of the text that follows.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")
_UNDECODED = re.compile(r"[\ud800-\udfff]")
# Characters that a terminal would act on or hide, and that a shell would still be given.
_UNSEEN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# The other surrogates stand for bytes that are not UTF-8.
_NO_PATH = re.compile(r"[\x00\ud800-\udc7f\udd00-\udfff]")
_CREDENTIAL = re.compile(
    r"""
      \b(?:sk|pk|rk)[-_][\w-]{16,}
    | \b(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|AIza)[\w-]{16,}
    | \b(?:AKIA|ASIA)[A-Z0-9]{16}\b
    | \beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
    | -----BEGIN[ A-Z]*PRIVATE\ KEY(?s:.*?)(?:-----END[ A-Z]*-----|\Z)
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
# This pattern runs separately, because the part that it keeps may hold another credential.
_LOGIN = re.compile(r"(\bcurl\b[^|;]{0,200}? (?:-u *|--user[ =])[^\s:]+:)\S+")
_JSON_ERROR = re.compile(
    r"""\[?(?P<before>[^{]*)\{.*"message\\*": ?\\*"(?P<message>[^"\\]+)\\*".*""", re.DOTALL
)
# Latin, Greek and Cyrillic letters, punctuation such as our own ellipsis, arrows, lines and ticks.
_ONE_CELL_EACH = (
    r"[\x00-\x7f\xa0-\u02ff\u0370-\u0482\u048a-\u052f"
    r"\u2010-\u2027\u2190-\u21ff\u2500-\u25fc\u2713-\u2727]*"
)
_JOINER = "\u200d"


def as_path(value: object) -> str | None:
    """Return the value if the system would accept it as a file name, and otherwise None."""
    return value if isinstance(value, str) and not _NO_PATH.search(value) else None


def one_line(text: str) -> str:
    """Return the text on one line, with nothing that would move the cursor or set a colour."""
    return _UNDECODED.sub("\ufffd", _CONTROL.sub(" ", _SEQUENCE.sub("", text))).strip()


def printable(text: str) -> str:
    """Remove control codes as `one_line` does, but keep line breaks, tabs and indentation."""
    text = _CONTROL.sub(lambda m: re.sub(r"[^\n\t]", "", m[0]), _SEQUENCE.sub("", text))
    return _UNDECODED.sub("\ufffd", text)


def has_unseen(text: str) -> bool:
    return _UNSEEN.search(text) is not None


def spelled_out(text: str) -> str:
    """Write control codes as escapes. Dropping them could hide a part of a command."""
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text)


def redact(text: str) -> str:
    text = _CREDENTIAL.sub(lambda m: f"{m['url'] or m['bearer'] or m['name'] or ''}***", text)
    return _LOGIN.sub(r"\1***", text)


def credential_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and the end of each part of the text that `redact` would remove."""
    for found in _CREDENTIAL.finditer(text):
        yield max(found.start(), *map(found.end, ("url", "bearer", "name"))), found.end()
    for found in _LOGIN.finditer(text):
        yield found.end(1), found.end()


def as_drawn(text: str) -> str:
    """Leave out the spaces and the marks that wrapping and Markdown can change on a screen."""
    return _MARKUP.sub("", text)


def headline(text: str, limit: int = 120) -> str | None:
    """Return the first line that is not blank. Credentials are removed before it is cut."""
    first = text.lstrip()[:2000].partition("\n")[0]
    return shorten(redact(one_line(first)), limit) or None


def excerpt(text: str, limit: int = 600) -> str | None:
    """Return the start of the text on one line. Credentials are removed before it is cut."""
    return shorten(redact(" ".join(one_line(text[: 10 * limit]).split())), limit) or None


def error_line(text: str) -> str | None:
    """Return an error's text on one line. Of an API's reply in JSON, keep only the message."""
    found = _JSON_ERROR.fullmatch(text[:4000].strip())
    return excerpt(found["before"] + found["message"] if found else text, 300)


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


def place_of(cwd: str | None, branch: str | None, repository: str | None = None) -> str:
    """Return `repository@branch`, which identifies an agent better than its number does.

    Give `repository` for an agent in a linked worktree, whose folder is named for the branch.
    """
    path = re.sub(r"/\.bare$|/?\.git$", "", repository) if repository else cwd or ""
    folder = one_line(path.rpartition("/")[2] or path)
    return f"{folder}@{branch}" if branch else folder


def first_few(names: Sequence[str], most: int = 3) -> str:
    """Give the first few names on one line, and count the rest."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(one_line, names[:most])) + rest


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def size_of(count: int) -> str:
    """Format a number of bytes."""
    return f"{count} B" if count < 1024 else f"{count / 1024:,.0f} KiB"


def duration(seconds: float) -> str:
    """Format a duration as the status line's timer does."""
    whole = max(0, int(seconds))
    if whole < 60:
        return f"{whole}s"
    return f"{whole // 60}m" if whole < 3600 else f"{whole // 3600}h{whole % 3600 // 60:02}"
