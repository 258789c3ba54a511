"""Cuts the part around a search's words out of a message, in a form that is safe to show."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence

from tmux_agents.core.text import one_line, redact, shorten
from tmux_agents.features.search.query import Term, fold, pieces_of

_CELLS, _BEFORE = 200, 30
# Credentials are looked for this far to each side. No private key is as long.
_REACH = 20_000


def excerpt_around(terms: Sequence[Term], text: str) -> str:
    """Credentials are removed before the text is cut, so that no part of one is left."""
    if len(text) > _REACH:
        at = _first_place(terms, text)
        text = text[max(0, at - _REACH) : at + _REACH]
    text = redact(" ".join(one_line(text).split()))
    at = _first_place(terms, text)
    if at <= _BEFORE:
        return shorten(text, _CELLS)
    start = text.find(" ", at - _BEFORE, at) + 1 or at - _BEFORE
    return shorten(f"…{text[start:]}", _CELLS)


def _first_place(terms: Sequence[Term], text: str) -> int:
    for offset, piece in pieces_of(text):
        folded = fold(piece)
        if places := [found.start() for term in terms if (found := term.pattern.search(folded))]:
            return offset + _before_folding(piece, min(places))
    return 0


def _before_folding(text: str, place: int) -> int:
    """Folding can change the length of a text."""
    if text.isascii():
        return place
    return bisect_left(range(len(text)), place, key=lambda end: len(fold(text[:end])))
