"""Says what a scan had to leave out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence


def about_damage(unread: Mapping[str, int]) -> Iterator[str]:
    """`unread` says how many records of each file could not be read."""
    if total := sum(unread.values()):
        what = "record is" if total == 1 else "records are"
        paths = [path for path, count in unread.items() if count]
        yield f"{total} damaged or unknown {what} left out, in {_some(paths)}"


def about_unopened(unopened: Sequence[tuple[str, OSError]]) -> Iterator[str]:
    paths: dict[str, list[str]] = {}
    for path, error in unopened:
        paths.setdefault(error.strerror or str(error), []).append(path)
    for reason, some in paths.items():
        yield f"cannot read {_some(some)}, so the totals may be too low: {reason}"


def _some(paths: Sequence[str]) -> str:
    others = len(paths) - 1
    return f"{min(paths)} and {others} more" if others else paths[0]
