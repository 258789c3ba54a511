"""Measurements, their targets, and the table of both."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    # None if it could not be measured.
    value: float | None
    unit: str = ""
    # None for a figure that only informs.
    at_most: float | None = None

    @property
    def missed(self) -> bool:
        return self.value is None or (self.at_most is not None and self.value > self.at_most)


def table(figures: Iterable[Figure]) -> str:
    """In Markdown, to go into docs/development/performance.md as it is."""
    rows = [("Figure", "Measured", "Target", "Met"), *map(_cells, figures)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows]
    lines.insert(1, f"|{'|'.join('-' * (width + 2) for width in widths)}|")
    return "\n".join(lines)


def _cells(figure: Figure) -> tuple[str, str, str, str]:
    if figure.value is None:
        return figure.name, "failed", "", "NO"
    digits = ".3g" if figure.value < 100 else ".0f"
    measured = f"{figure.value:{digits}} {figure.unit}".strip()
    if figure.at_most is None:
        return figure.name, measured, "", ""
    target = f"≤ {figure.at_most:g} {figure.unit}".strip()
    return figure.name, measured, target, "NO" if figure.missed else "yes"
