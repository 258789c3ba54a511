"""Checks a profile's `[screen]` table, and turns it into `ScreenRules`."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import fields

import regex

from tmux_agents.core.errors import BadSetting
from tmux_agents.core.rules import (
    ComposerRules,
    DialogRules,
    Pattern,
    Patterns,
    Region,
    Rule,
    ScreenRules,
    TurnRules,
)
from tmux_agents.core.screen import Style
from tmux_agents.core.states import State

_Where = tuple[str | int, ...]

_STYLES = {name.lower(): style.value for name, style in Style.__members__.items()}
_GROUPS = ("text", "mode", *_STYLES)
_STATES = [state.value for state in State if state not in (State.COMPLETE, State.EXITED)]
_REGIONS = [region.value for region in Region]
_BLOCKED_REASONS = (
    "permission", "question", "trust", "update_menu", "model_menu", "sign_in", "dialog",
)  # fmt: skip
_READY_BY_DEFAULT = (State.IDLE, State.ERROR)
_MAY_BE_READY = (*_READY_BY_DEFAULT, State.PAUSED)


def parse(table: Mapping[str, object]) -> ScreenRules:
    """Raises `BadSetting` for the first thing that is wrong."""
    screen = _Table(table, ("screen",), ("composer", "dialog", "turn", "rule"))
    dialog = screen.table("dialog", _keys(DialogRules))
    turn = screen.table("turn", _keys(TurnRules))
    return ScreenRules(
        rules=_rules(table.get("rule", []), ("screen", "rule")),
        composer=_composer(screen.table("composer", _keys(ComposerRules))),
        dialog=DialogRules(dialog.patterns("match"), dialog.patterns("top")),
        turn=TurnRules(**{key: turn.patterns(key) for key in _keys(TurnRules)}),
    )


def _keys(part: type[ComposerRules | DialogRules | TurnRules | Rule]) -> list[str]:
    return [field.name for field in fields(part)]


def _composer(table: _Table) -> ComposerRules:
    match = table.patterns("match")
    if any("text" not in pattern.expression.groupindex for pattern in match):
        raise table.bad("match", "needs a group (?P<text>…) around what the user types")
    return ComposerRules(
        match=match,
        margin=table.patterns("margin"),
        placeholder=_STYLES[table.word("placeholder", _STYLES, "faint")],
        shows_cursor=table.flag("shows_cursor", False),
    )


def _rules(entries: object, where: _Where) -> tuple[Rule, ...]:
    if not isinstance(entries, list):
        raise BadSetting(where, "must be an array of tables; write [[screen.rule]]")
    rules = []
    names = set()
    for index, entry in enumerate(entries):
        table = _Table(entry, (*where, index), (*_keys(Rule), "enabled"))
        name = table.word("name")
        if name in names:
            raise table.bad("name", f"another rule is named {name!r}")
        names.add(name)
        if table.flag("enabled", True):
            rules.append(_rule(table))
    return tuple(rules)


def _rule(table: _Table) -> Rule:
    state = State(table.word("state", _STATES))
    region = Region(table.word("region", _REGIONS))
    match = table.patterns("match")
    if not match and region in (Region.TITLE, Region.SCREEN):
        raise table.bad("match", f"is missing; without it the rule holds for every {region}")
    ready = table.flag("ready", state in _READY_BY_DEFAULT)
    if ready and state not in _MAY_BE_READY:
        raise table.bad("ready", f"an agent that is {state} takes no message")
    if state is State.BLOCKED:
        reason = table.word("reason", _BLOCKED_REASONS, "dialog")
    else:
        reason = table.word("reason", default="")
    return Rule(
        name=table.word("name"),
        state=state,
        region=region,
        match=match,
        unless=table.patterns("unless"),
        title=table.patterns("title"),
        without=tuple(Region(word) for word in table.words("without", _REGIONS)),
        reason=reason or None,
        ready=ready,
    )


def _pattern(source: str, where: _Where) -> Pattern:
    try:
        expression = regex.compile(source, regex.MULTILINE)
    # regex reports conflicting flags and absurd nesting with other errors than its own.
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        raise BadSetting(where, f"is not a valid pattern: {error}") from None
    for group in expression.groupindex:
        if group not in _GROUPS:
            raise BadSetting(where, f"has a group named {group!r}; use {_one_of(_GROUPS)}")
    styles = tuple((group, _STYLES[group]) for group in expression.groupindex if group in _STYLES)
    return Pattern(expression, styles)


def _one_of(choices: Collection[str]) -> str:
    return "one of " + ", ".join(choices)


class _Table:
    """A TOML table that knows where it is, for its errors."""

    def __init__(self, values: object, where: _Where, keys: Collection[str]) -> None:
        if not isinstance(values, Mapping):
            raise BadSetting(where, "must be a table")
        self._values: Mapping[str, object] = values
        self._where = where
        for key in values:
            if key not in keys:
                raise self.bad(key, f"is not a known key; use {_one_of(keys)}")

    def bad(self, key: str, cause: str) -> BadSetting:
        return BadSetting((*self._where, key), cause)

    def table(self, key: str, keys: Collection[str]) -> _Table:
        return _Table(self._values.get(key, {}), (*self._where, key), keys)

    def flag(self, key: str, default: bool) -> bool:
        value = self._values.get(key, default)
        if not isinstance(value, bool):
            raise self.bad(key, "must be true or false")
        return value

    def word(self, key: str, choices: Collection[str] = (), default: str | None = None) -> str:
        if key in self._values:
            return self._checked(key, self._values[key], choices)
        if default is None:
            raise self.bad(key, "is missing")
        return default

    def words(self, key: str, choices: Collection[str] = ()) -> list[str]:
        """One string, or an array of them."""
        value = self._values.get(key, [])
        values = value if isinstance(value, list) else [value]
        return [self._checked(key, each, choices) for each in values]

    def patterns(self, key: str) -> Patterns:
        return tuple(_pattern(source, (*self._where, key)) for source in self.words(key))

    def _checked(self, key: str, value: object, choices: Collection[str]) -> str:
        if not isinstance(value, str) or not value:
            raise self.bad(key, "must be a string that is not empty")
        if choices and value not in choices:
            raise self.bad(key, f"is {value!r}; use {_one_of(choices)}")
        return value
