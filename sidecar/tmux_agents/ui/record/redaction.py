"""Masks what is private on a screen. Each character keeps its place, its width and its style."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from tmux_agents.core.screens.reading import View
from tmux_agents.core.text import credential_spans, one_line, width

# A hyperlink's address is not drawn, and no profile reads it, so it is dropped whole.
_OSC = re.compile(r"\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?")
_UNDRAWN = re.compile(r"(\x1b\[[0-?]*[ -/]*[@-~]|[\x0e\x0f])")
_EMAIL = re.compile(r"(?<![\w.+%-])[\w.+%-]+@(?:[\w-]+\.)+[^\W\d_]{2,}")
# A key whose start has scrolled off is known only by its long run of letters and digits.
_KEY_LIKE = re.compile(
    r"(?<![\w-])[\w-]*?(?=[a-z]*[0-9])(?=[0-9]*[a-z])[a-z0-9]{16}[\w-]*", re.ASCII | re.IGNORECASE
)
# The body of a private key whose first line has scrolled off. Its rows may have a frame or numbers.
_PRIVATE_KEY_TAIL = re.compile(
    r"^(?:(?=.*[A-Za-z0-9+/]{20}).*\n)+(?:.*\n)??(?=.*-----END[ A-Z]*PRIVATE KEY)", re.MULTILINE
)
# The flags after which an agent's command line has a key, although their names do not say so.
_KEY_FLAG = re.compile(r"(?:(?<= -k[ =])|(?<= --key[ =]))\S+")
# What a diff draws before each row of a line that it has wrapped.
_GUTTER = re.compile(r"[+-] ?")
# The spaces, borders and scroll bars on either side of a row's text.
_FRAME = " \xa0" + "".join(map(chr, range(0x2500, 0x25A0)))
# An agent wraps its text at most this many columns before the edge of its pane or frame.
_RIGHT_MARGIN = 6

# Offsets into the text without its escapes. Those of a wrapped word are not adjacent.
_Places = frozenset[int]


@dataclass(frozen=True)
class Identity:
    """What identifies this user and this machine."""

    homes: tuple[str, ...] = ()
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Redacted:
    view: View
    # The names that still show, because the profile needs the same word in that place.
    kept: tuple[str, ...] = ()
    # The profile reads the redacted screen as it read the original.
    is_faithful: bool = True


def redact_view(
    view: View, columns: int, identity: Identity, read: Callable[[View], object]
) -> Redacted:
    """Mask a screen and its title, and check with `read` that they still mean the same.

    A user can be called `pi` or `code`. Such a name stays where masking it would change the
    reading. Credentials, addresses and the home path go in any case.
    """
    # The title becomes the first row, and an empty row keeps it from running on into the screen.
    text = _Text(f"{one_line(view.title)}\n\n{_OSC.sub('', view.screen)}", columns)

    def masked(places: Iterable[int]) -> View:
        title, _, screen = text.masked(secrets, places).split("\n", 2)
        return replace(view, title=title, screen=screen)

    secrets, private, names = text.private_parts(identity)
    original, everything = read(view), masked(private.union(*names))
    if read(everything) == original:
        return Redacted(everything)
    if read(masked(private)) != original:
        return Redacted(everything, is_faithful=False)
    kept = set()
    for name in sorted(names, key=min):
        if read(masked(private | name)) == original:
            private |= name
        else:
            kept.add("".join(text.plain[place] for place in sorted(name)))
    return Redacted(masked(private), tuple(sorted(kept)))


def redact_words(words: Sequence[str], identity: Identity) -> list[str]:
    """Mask a command line. A flag such as `--token` makes a secret of the next word."""
    words = [one_line(word) for word in words]
    text = _Text(" ".join(words), 0)
    secrets, private, names = text.private_parts(identity)
    rest, masked = text.masked(secrets, private.union(*names)), []
    for word in words:
        masked.append(rest[: len(word)])
        rest = rest[len(word) + 1 :]
    return masked


class _Text:
    """Rows with escapes between their characters."""

    def __init__(self, drawn: str, columns: int) -> None:
        self._pieces, self._columns = _UNDRAWN.split(drawn), columns
        self.plain = "".join(self._pieces[::2])

    def private_parts(self, identity: Identity) -> tuple[_Places, _Places, set[_Places]]:
        """Find the credentials, the addresses and home paths, and each showing of a name."""
        homes = [re.compile(rf"{re.escape(home)}(?![^\W_])") for home in identity.homes]
        words = [
            re.compile(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", re.IGNORECASE)
            for name in identity.names
        ]
        secrets, private, names = set[int](), set[int](), set[_Places]()
        for places in self._passages():
            passage = "".join(" " if place < 0 else self.plain[place] for place in places)
            for start, end in credential_spans(passage):
                secrets.update(places[start:end])
            secrets.update(*_matches([_PRIVATE_KEY_TAIL, _KEY_FLAG], passage, places))
            private.update(*_matches([_EMAIL, _KEY_LIKE, *homes], passage, places))
            names.update(_matches(words, passage, places))
        return frozenset(secrets), frozenset(private), names

    def masked(self, secrets: _Places, private: Iterable[int]) -> str:
        """A secret also loses its punctuation. A path or an address keeps its shape."""
        characters = list(self.plain)
        for place in {*secrets, *private} - {-1}:
            character = characters[place]
            if character.isalnum() or (place in secrets and "!" <= character <= "~"):
                characters[place] = "ｘ" if width(character) == 2 else "x"
        pieces, start = list(self._pieces), 0
        for index in range(0, len(pieces), 2):
            end = start + len(pieces[index])
            pieces[index], start = "".join(characters[start:end]), end
        return "".join(pieces)

    def _passages(self) -> Iterator[list[int]]:
        """Yield the whole text, and each way in which its rows may have been one line.

        A row can have been broken inside a word or at a space. -1 stands for such a space.
        """
        yield list(range(len(self.plain)))
        yield from self._joined(_inside_frame)
        yield from self._joined(_after_gutter)

    def _joined(self, text_of: Callable[[re.Match[str]], range]) -> Iterator[list[int]]:
        rows = list(re.finditer(r"^.*$", self.plain, re.MULTILINE))
        following: list[int] = []
        for row, below in zip(rows[-2::-1], rows[:0:-1], strict=True):
            continued = text_of(below)
            if self._runs_on(row[0], self.plain[continued.start : continued.stop]):
                following = [*continued, *following]
                yield [*_inside_frame(row), *following]
                yield [*_inside_frame(row), -1, *following]
            else:
                following = []

    def _runs_on(self, row: str, below: str) -> bool:
        """Return whether the first word of the next row would not have fitted on this one."""
        text, word = row.rstrip(_FRAME), below.partition(" ")[0]
        is_framed = row.rstrip(" \xa0") != text
        edge = width(row.rstrip(" ")) if is_framed else self._columns
        return bool(text and word) and width(text) + width(word) >= edge - _RIGHT_MARGIN


def _inside_frame(row: re.Match[str]) -> range:
    return range(row.end() - len(row[0].lstrip(_FRAME)), row.start() + len(row[0].rstrip(_FRAME)))


def _after_gutter(row: re.Match[str]) -> range:
    inside = _inside_frame(row)
    gutter = _GUTTER.match(row.string, inside.start, inside.stop)
    return range(gutter.end(), inside.stop) if gutter else inside


def _matches(
    patterns: Sequence[re.Pattern[str]], passage: str, places: Sequence[int]
) -> Iterator[_Places]:
    for pattern in patterns:
        for found in pattern.finditer(passage):
            yield frozenset(places[found.start() : found.end()]) - {-1}
