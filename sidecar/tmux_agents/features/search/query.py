"""The words and phrases of a search, and how they are compared with a text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

# A quote begins a phrase only at the start of a word. It may be open, as it is during typing.
_TERM = re.compile(r'"([^"]*)(?:"|\Z)|(\S+)')
# JSON writes these characters as they are, unless it uses `\u`. An apostrophe may be a curly one.
_PLAIN = re.compile(r"[!#-&(-.0-\[\]-~]+")
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")
_PIECE, _OVERLAP = 1 << 16, 1 << 12
_ASCII = bytes(range(128))
# These become ASCII when their case is folded. The second is the Kelvin sign.
_FOLD_TO_ASCII = re.compile("|".join("\u017f\u212aßẞİŉẚﬀﬁﬂﬃﬄﬅﬆ").encode())


def fold(text: str) -> str:
    """Remove the differences of letter case, of curly quotes, and of how an accent is encoded."""
    if text.isascii():
        return text.lower()
    # A Turkish İ folds to an i with a second dot.
    folded = unicodedata.normalize("NFD", text).casefold().replace("i\u0307", "i")
    return unicodedata.normalize("NFC", folded).translate(_STRAIGHT)


@dataclass(frozen=True, eq=False)
class Term:
    """A word or a phrase."""

    # It matches folded text.
    pattern: re.Pattern[str]
    # Its longest part that a line of JSON must hold as it is, but for the case. It may be empty.
    anchor: bytes
    is_ascii: bool


def terms_in(query: str) -> list[Term]:
    texts = (" ".join((phrase or word).split()) for phrase, word in _TERM.findall(fold(query)))
    return [_term(text) for text in dict.fromkeys(texts) if text]


def terms_said(terms: Sequence[Term], text: str) -> list[Term]:
    folded = (fold(piece) for _, piece in pieces_of(text))
    said = {term for piece in folded for term in terms if term.pattern.search(piece)}
    return [term for term in terms if term in said]


def pieces_of(text: str) -> Iterator[tuple[int, str]]:
    """Yield overlapping pieces and their offsets. Folding can need 30 bytes for a character."""
    for start in range(0, len(text), _PIECE):
        yield start, text[start : start + _PIECE + _OVERLAP]


def may_hold(line: bytes, terms: Collection[Term]) -> bool:
    """Return False if no string in this line of JSON has any of the terms, without parsing it."""
    is_ascii, lowered = line.isascii(), b""
    for term in terms:
        if term.is_ascii or not is_ascii:
            lowered = lowered or line.lower()
            if term.anchor in lowered:
                return True
    # One byte is found much faster than two.
    if b"\\" in line and b"\\u" in line:
        return True
    return not is_ascii and _FOLD_TO_ASCII.search(line.translate(None, _ASCII)) is not None


def _term(text: str) -> Term:
    pattern = re.compile(r"\s+".join(map(re.escape, text.split())))
    anchor = max(_PLAIN.findall(text), key=len, default="")
    return Term(pattern, anchor.encode(), text.isascii())
