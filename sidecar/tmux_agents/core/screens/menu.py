"""Finds a dialog's options on a screen, and what each of them does."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tmux_agents.core.dialog import Effect, Option
from tmux_agents.core.screens.excerpt import TIMEOUT_SECONDS, Excerpt, ExcerptMatch
from tmux_agents.core.screens.rules import AnswerRules, Patterns
from tmux_agents.core.screens.screen import Screen

# The option that we add where the pane shows none that denies.
_DENY_LABEL = "No ({key})"
# An agent wraps its text at most this many columns before the pane's edge.
_RIGHT_MARGIN = 6


@dataclass(frozen=True)
class Menu:
    # Where it starts in the screen's text.
    start: int
    options: tuple[Option, ...]
    # The number of the highlighted option, and the place of its label in the screen's text.
    selected: int
    selected_label: tuple[int, int]
    # The number of the option that is not on the screen, and that `AnswerRules.deny_key` chooses.
    added: int | None = None


def find_menu(rules: AnswerRules, screen: Screen, width: int) -> Menu | None:
    """Return the menu, or None if there is none or anything about it is in doubt."""
    found = Excerpt.whole(screen).first_of(rules.menu)
    if found is None:
        return None
    spans = found.match.spans("label")
    is_numbered = found.group("number") is not None
    positions = list(range(1, len(spans) + 1))
    numbers = [int(each) for each in found.match.captures("number")] if is_numbered else positions
    highlighted = _highlighted(found)
    if len(highlighted) != 1 or numbers != [numbers[0] - 1 + each for each in positions]:
        return None
    options = [
        _option(rules, number, screen, span, width)
        for number, span in zip(numbers, spans, strict=True)
    ]
    [index] = highlighted
    menu = Menu(found.start, _with_one_allow(options), numbers[index], spans[index])
    return _with_a_way_to_deny(menu, rules.deny_key) if rules.deny_key else menu


def without_margins(rules: AnswerRules, text: str) -> str:
    for pattern in rules.margin:
        text = pattern.expression.sub("", text, timeout=TIMEOUT_SECONDS)
    return text


def _highlighted(found: ExcerptMatch) -> list[int]:
    """List the indexes of the labels that follow a marker, or have their own background."""
    screen, starts = found.within.screen, found.match.starts("label")
    if shade := found.group("shade"):
        usual = screen.background(shade.start)
        return [n for n, start in enumerate(starts) if screen.background(start) != usual]
    markers = found.match.starts("selected") if found.group("selected") else []
    return [sum(start < marker for start in starts) for marker in markers]


def _option(
    rules: AnswerRules, number: int, screen: Screen, span: tuple[int, int], width: int
) -> Option:
    _, column = screen.place(span[0])
    rows = without_margins(rules, screen.text[slice(*span)]).split("\n")
    label, description = _label_and_description([row.strip() for row in rows], width - column)
    effects = {
        Effect.DENY: rules.deny,
        Effect.ALLOW_ALWAYS: rules.allow_always,
        Effect.ALLOW: rules.allow,
    }
    effect = next((effect for effect, patterns in effects.items() if _is(label, patterns)), None)
    return Option(number, label, effect, _is(label, rules.free_text), description)


def _label_and_description(rows: list[str], room: int) -> tuple[str, str]:
    """A description stands in a column beside the label, or under the label's wrapped rows."""
    label, *beside = re.split(r" {2,}", rows[0], maxsplit=1)
    count = 1
    while not beside and count < len(rows):
        if len(f"{rows[count - 1]} {rows[count].partition(' ')[0]}") <= room - _RIGHT_MARGIN:
            break
        count += 1
    return " ".join([label, *rows[1:count]]).strip(), " ".join([*beside, *rows[count:]]).strip()


def _is(label: str, patterns: Patterns) -> bool:
    return any(each.expression.match(label, timeout=TIMEOUT_SECONDS) for each in patterns)


def _with_one_allow(options: Sequence[Option]) -> tuple[Option, ...]:
    """If two labels read as allowing once, one has been cut off, and neither can be trusted."""
    allowing = [each for each in options if each.effect is Effect.ALLOW]
    doubtful = allowing if len(allowing) > 1 else []
    return tuple(replace(each, effect=None) if each in doubtful else each for each in options)


def _with_a_way_to_deny(menu: Menu, key: str) -> Menu:
    if any(each.effect is Effect.DENY and not each.needs_text for each in menu.options):
        return menu
    added = Option(menu.options[-1].number + 1, _DENY_LABEL.format(key=key), Effect.DENY)
    return replace(menu, options=(*menu.options, added), added=added.number)
