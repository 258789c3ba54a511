"""Hypothesis strategies that damage real input, which gets further into a parser than noise."""

import copy
import functools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from hypothesis import settings
from hypothesis import strategies as st

from harness.server import ROOT

PIECES = (
    *"#%;,'\"\\${}[]()=~-./ \n\r\t\0\x07\x0e\x1b\x7f\x9b\u2028\u202e\ufeff漢é²",
    *("#(x)", "#{pid}", "#[red]", "##", "\x1b[31m", "\x1b[38;5;", "\x1b]8;;", "e\u0301", "👩‍👧"),
)
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=6).map("".join)
_ODD = (
    *(None, True, False, 0, -1, 1.5, 10**17, 10**400, 1e308, float("inf"), float("nan")),
    *("", "x", "\0", "\ud800", "\udcff", "../..", "0001-01-01T00:00:00", "9999-12-31T23:59:59Z"),
    *([], [None], [[]], [{}], ["x"], {}, {"type": []}),
)
VALUES = st.sampled_from(_ODD) | TEXTS
_GONE = object()


def times(factor: float) -> settings:
    """More examples for a cheap test, and fewer for an expensive one, whatever the profile."""
    return settings(max_examples=max(1, int(settings().max_examples * factor)))


@st.composite
def damaged_text(draw: st.DrawFn, texts: Sequence[str], pieces: Any = TEXTS) -> str:
    """One of the samples, with stretches cut, repeated or replaced."""
    text = draw(st.sampled_from(texts))
    for _ in range(draw(st.integers(0, 4))):
        # From the end, where a screen has its composer.
        end = len(text) - draw(st.integers(0, len(text)))
        start = max(0, end - draw(st.sampled_from([0, 1, 3, 20, 300])))
        text = text[:start] + draw(pieces | st.just(text[start:end] * 2)) + text[end:]
    return text


@st.composite
def damaged(draw: st.DrawFn, original: Any, values: Any = VALUES) -> Any:
    """A copy of nested lists and tables, in which some values are odd or missing."""
    whole = copy.deepcopy(original)
    places = list(_places(whole))
    # By key first, or the many values of one sort would take every turn.
    keys = sorted({str(key) for _, key in places} & _words_in_source())
    for _ in range(draw(st.integers(1, 1 + len(keys) // 6)) if keys else 0):
        wanted = draw(st.sampled_from(keys))
        alike = [each for each in places if str(each[1]) == wanted]
        value = draw(values | st.just(_GONE))
        for holder, key in alike if draw(st.booleans()) else [draw(st.sampled_from(alike))]:
            if value is not _GONE:
                holder[key] = copy.deepcopy(value)
            elif isinstance(holder, dict):
                holder.pop(key, None)
    return whole


@functools.cache
def _words_in_source() -> set[str]:
    """Most of a record is never read, so damage there would test nothing."""
    source = "".join(file.read_text() for file in ROOT.glob("sidecar/**/*.py"))
    return {"0", *re.findall(r'"([\w$]+)"', source), *re.findall(r"\n    (\w+): ", source)}


def _places(value: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
