"""Proposes a branch's name from a prompt. The form and `--new-worktree` both use this."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Sequence

from tmux_agents.core.text import redact

_FALLBACK = "task"
_MOST_WORDS, _LONGEST = 4, 30
_FILLER = re.compile(
    "a|an|and|are|at|be|can|could|for|i|in|is|it|me|my|of|on|our|please|so|that|the|this|to|we"
    "|with|would|you"
)
# Of a link, only the end says something about the task.
_LINK = re.compile(r"\b\w+://\S*?((?:[^/\s]+/)?[^/\s]+)/?(?=\s|$)")
_WITHOUT_ACCENT = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "\u0131": "i"})


def slug(prompt: str | None) -> str:
    """Join the prompt's first few words with hyphens. Credentials are left out."""
    lines = map(_words, redact((prompt or "").lstrip()[:2000]).splitlines())
    words = next(filter(None, lines), [_FALLBACK])
    words = [word for word in words if not _FILLER.fullmatch(word)] or words
    joined = ("-".join(words[:count]) for count in range(_MOST_WORDS, 0, -1))
    return next((each for each in joined if len(each) <= _LONGEST), words[0][:_LONGEST])


def stems(stem: str, entries: Sequence[str], *, of_several: bool = False) -> list[str]:
    """Give each of the kinds or presets that start together its own form of the name."""
    if len(entries) == 1 and not of_several:
        return [stem]
    return [f"{stem}-{each.lower().strip('.')}" for each in entries]


def first_free(stem: str, taken: Collection[str]) -> str:
    """`taken` is casefolded, since some file systems ignore case."""
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name.casefold() not in taken)


def _words(line: str) -> list[str]:
    import unicodedata

    text = re.sub("['\u2019]", "", _LINK.sub(r" \1", line))
    text = unicodedata.normalize("NFKD", text).casefold().translate(_WITHOUT_ACCENT)
    # Latin letters lose their accents. In other scripts, the marks are part of the spelling.
    text = re.sub("(?<=[a-z])[\u0300-\u036f]+", "", text)
    letters = (c if unicodedata.category(c)[0] in "LMN" else " " for c in text)
    words = unicodedata.normalize("NFC", "".join(letters)).split()
    return [word for word in words if word[0].isalnum()]
