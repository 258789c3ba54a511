"""Remembers which lines a comment is about, and finds them again after the file has changed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from tmux_agents.ui.diff.patch_lines import PatchLine

_NEIGHBOURS = 3
# A shorter text, such as `}` or `else:`, may well be written again somewhere else.
_DISTINCTIVE = 20


@dataclass(frozen=True)
class Anchor:
    path: str
    # The lines with their signs, as the diff showed them. A comment on a whole file has none.
    quote: tuple[str, ...] = ()
    # The number of the first of `texts`.
    start: int = 0
    # The lines around them, the nearest first. None stands for one that the diff did not show.
    above: tuple[str | None, ...] = ()
    below: tuple[str | None, ...] = ()
    # The best `_likeness` of any other place that had the same lines then, or -1 if none had.
    rival: int = -1

    @property
    def is_removed(self) -> bool:
        """Whether it has only removed lines, whose numbers are those of the old file."""
        return bool(self.quote) and all(line.startswith("-") for line in self.quote)

    @property
    def texts(self) -> list[str]:
        """The lines that are looked for."""
        return [line[1:] for line in self.quote if self.is_removed or not line.startswith("-")]

    def number_of(self, line: PatchLine) -> int:
        return line.old if self.is_removed else line.new

    def span(self, start: int) -> str:
        count = len(self.texts)
        return f"{start}-{start + count - 1}" if count > 1 else str(start)


def anchor_at(path: str, chosen: Sequence[PatchLine], lines: Sequence[PatchLine]) -> Anchor:
    """`chosen` are neighbours in one hunk, and `lines` are all those of the file's patch."""
    anchor = Anchor(path, tuple(line.signed for line in chosen))
    side, start = _side(anchor, lines), next(filter(None, map(anchor.number_of, chosen)))
    above, below = _around(anchor, side, start)
    anchor = replace(anchor, start=start, above=above, below=below)
    others = (_likeness(anchor, side, at) for at in _places(anchor, lines, side) if at != start)
    return replace(anchor, rival=max(others, default=-1))


def find(anchor: Anchor, lines: Sequence[PatchLine]) -> int | None:
    """Return the number of its first line now, or None if it is gone or there is doubt."""
    side = _side(anchor, lines)
    likeness = {at: _likeness(anchor, side, at) for at in _places(anchor, lines, side)}
    is_undisturbed = _around(anchor, side, anchor.start) == (anchor.above, anchor.below)
    if anchor.start in likeness and is_undisturbed:
        return anchor.start
    is_common = sum(len(text.strip()) for text in anchor.texts) < _DISTINCTIVE
    to_beat = max(anchor.rival, 0 if is_common else -1)
    most = max(likeness.values(), default=-1)
    best = [at for at, found in likeness.items() if found == most]
    return best[0] if len(best) == 1 and most > to_beat else None


def _side(anchor: Anchor, lines: Sequence[PatchLine]) -> dict[int, str]:
    """Return the old file or the new one by line number, as far as the patch shows it."""
    if anchor.is_removed:
        return {line.old: _bare(line.text) for line in lines if line.old}
    return {line.new: _bare(line.text) for line in lines if line.new}


def _bare(text: str) -> str:
    return text.removesuffix("\r")


def _places(anchor: Anchor, lines: Sequence[PatchLine], side: Mapping[int, str]) -> Iterator[int]:
    """Yield each number at which its lines stand. A removed line must still be removed."""
    texts = [_bare(text) for text in anchor.texts]
    if anchor.is_removed:
        side = {line.old: side[line.old] for line in lines if line.old and not line.new}
    for at, first in side.items():
        if first == texts[0] and all(side.get(n) == text for n, text in enumerate(texts, at)):
            yield at


def _around(
    anchor: Anchor, side: Mapping[int, str], start: int
) -> tuple[tuple[str | None, ...], tuple[str | None, ...]]:
    end, steps = start + len(anchor.texts), range(_NEIGHBOURS)
    return tuple(side.get(start - 1 - n) for n in steps), tuple(side.get(end + n) for n in steps)


def _likeness(anchor: Anchor, side: Mapping[int, str], start: int) -> int:
    """Count the neighbours that are as they were. Blank ones are everywhere, and prove nothing."""
    above, below = _around(anchor, side, start)
    pairs = zip(above + below, anchor.above + anchor.below, strict=False)
    return sum(now == then for now, then in pairs if now and now.strip())
