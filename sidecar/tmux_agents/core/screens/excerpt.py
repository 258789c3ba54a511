"""Searches a part of a screen for a profile's patterns."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import regex

from tmux_agents.core.screens.rules import Pattern, Patterns
from tmux_agents.core.screens.screen import Screen

# Users write patterns, and one that backtracks without end would stall every pane.
TIMEOUT_SECONDS = 0.05


class Excerpt(NamedTuple):
    """A stretch of a screen's text. Searches raise `TimeoutError` when a pattern is too slow."""

    screen: Screen
    start: int
    end: int

    @classmethod
    def whole(cls, screen: Screen) -> Excerpt:
        return cls(screen, 0, len(screen.text))

    @property
    def text(self) -> str:
        return self.screen.text[self.start : self.end]

    def since(self, start: int) -> Excerpt:
        return Excerpt(self.screen, start, self.end)

    def first_of(self, patterns: Patterns) -> ExcerptMatch | None:
        """Return the lowest match on the screen of the first pattern that matches."""
        text = self.text
        for pattern in patterns:
            if found := self._lowest(pattern, text):
                return found
        return None

    def lowest_of(self, patterns: Patterns) -> ExcerptMatch | None:
        """Return the match that is lowest on the screen, among all of the patterns."""
        text = self.text
        return lowest(self._lowest(pattern, text) for pattern in patterns)

    def _lowest(self, pattern: Pattern, text: str) -> ExcerptMatch | None:
        # Holding the GIL is cheaper than releasing it for a search of microseconds.
        matches = list(pattern.expression.finditer(text, concurrent=False, timeout=TIMEOUT_SECONDS))
        for match in reversed(matches):
            if all(
                self.screen.has_style(self.start + start, self.start + end, style)
                for group, style in pattern.styles
                for start, end in match.spans(group)
            ):
                return ExcerptMatch(self, match)
        return None


class ExcerptMatch(NamedTuple):
    """A match within an excerpt. Its offsets count from the top of the screen."""

    within: Excerpt
    match: regex.Match[str]

    @property
    def start(self) -> int:
        return self.within.start + self.match.start()

    @property
    def end(self) -> int:
        return self.within.start + self.match.end()

    def group(self, name: str) -> Excerpt | None:
        if self.match.groupdict().get(name) is None:
            return None
        start, end = self.match.span(name)
        return Excerpt(self.within.screen, self.within.start + start, self.within.start + end)

    @property
    def content(self) -> Excerpt:
        """Return the group named `text`, or else the whole match."""
        return self.group("text") or Excerpt(self.within.screen, self.start, self.end)


def lowest(candidates: Iterable[ExcerptMatch | None]) -> ExcerptMatch | None:
    return max(filter(None, candidates), key=lambda found: found.start, default=None)
