"""Checks a profile's `[screen]` table, and turns it into `ScreenRules`."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import fields, replace
from typing import Any

import regex

from tmux_agents.agents.settings_file import SettingsTable, Where
from tmux_agents.core.errors import BadSetting
from tmux_agents.core.screens.rules import (
    AnswerRules,
    Choosing,
    ComposerRules,
    DialogRules,
    Pattern,
    Patterns,
    PermissionRules,
    Region,
    Rule,
    ScreenRules,
    SidebarRules,
    SignatureRules,
    TurnRules,
)
from tmux_agents.core.screens.screen import Style
from tmux_agents.core.states import State

_STYLES = {name.lower(): style.value for name, style in Style.__members__.items()}
_GROUPS = ("text", "mode", "attempt", "limit", *_STYLES)
_STATES = [state.value for state in State if state not in (State.COMPLETE, State.EXITED)]
_REGIONS = [region.value for region in Region]
_BLOCKED_REASONS = (
    "permission", "question", "trust", "update_menu", "model_menu", "sign_in", "dialog",
)  # fmt: skip
_PARTS = (
    "composer", "dialog", "turn", "sidebar", "signature", "permissions", "answer", "rule",
    "scrolls",
)  # fmt: skip
_MENU_GROUPS = ("label", "number", "selected", "indent", "shade", *_STYLES)
_READY_BY_DEFAULT = (State.IDLE, State.ERROR)
_MAY_BE_READY = (*_READY_BY_DEFAULT, State.PAUSED)


def parse(table: Mapping[str, object]) -> ScreenRules:
    """Parse a `[screen]` table, and raise `BadSetting` for the first thing that is wrong."""
    screen = SettingsTable(table, ("screen",), _PARTS)
    dialog = screen.table("dialog", _keys(DialogRules))
    turn = screen.table("turn", _keys(TurnRules))
    sidebar = screen.table("sidebar", _keys(SidebarRules))
    signature = screen.table("signature", _keys(SignatureRules))
    return ScreenRules(
        rules=_rules(table.get("rule", []), ("screen", "rule")),
        composer=_composer(screen.table("composer", _keys(ComposerRules))),
        dialog=DialogRules(_patterns(dialog, "match"), _patterns(dialog, "top")),
        turn=TurnRules(**{key: _patterns(turn, key) for key in _keys(TurnRules)}),
        sidebar=SidebarRules(
            **{key: _patterns(sidebar, key) for key in _keys(SidebarRules) if key != "gap"},
            gap=sidebar.count("gap", default=1),
        ),
        signature=SignatureRules(_patterns(signature, "title"), _patterns(signature, "match")),
        permissions=_permissions(screen.table("permissions", _keys(PermissionRules))),
        answers=_answers(screen.table("answer", (*_keys(AnswerRules), *_BLOCKED_REASONS))),
        scrolls=screen.flag("scrolls", default=False),
    )


def _keys(part: type[Any]) -> list[str]:
    return [field.name for field in fields(part)]


def _composer(table: SettingsTable) -> ComposerRules:
    match = _patterns(table, "match")
    if any("text" not in pattern.expression.groupindex for pattern in match):
        raise table.wrong("match", "needs a group (?P<text>…) around what the user types")
    return ComposerRules(
        match=match,
        margin=_patterns(table, "margin"),
        placeholder=_STYLES[table.word("placeholder", _STYLES, "faint")],
        shows_cursor=table.flag("shows_cursor", default=False),
        gap=table.count("gap", default=1),
        other_view=_patterns(table, "other_view"),
        unnamed_view=_patterns(table, "unnamed_view"),
        insert_mode=_patterns(table, "insert_mode"),
        empty=_patterns(table, "empty"),
        notice=_patterns(table, "notice"),
        countdown=_patterns(table, "countdown"),
        hint=_patterns(table, "hint"),
    )


def _permissions(table: SettingsTable) -> PermissionRules:
    levels = {level: _patterns(table, level) for level in ("ask", "auto", "skip")}
    return PermissionRules(Region(table.word("region", _REGIONS, "below")), **levels)


def _answers(table: SettingsTable) -> dict[str | None, AnswerRules]:
    """Read `[screen.answer]`, and the table of each reason, which adds to it or overrides it."""
    common = _answer(table, AnswerRules())
    answers: dict[str | None, AnswerRules] = {None: replace(common, menu=())}
    for reason in table.values.keys() & _BLOCKED_REASONS:
        answers[reason] = _answer(table.table(reason, _keys(AnswerRules)), common)
    return answers


def _answer(table: SettingsTable, base: AnswerRules) -> AnswerRules:
    given: dict[str, Any] = {}
    for key in table.values.keys() & _keys(AnswerRules):
        if key == "keys":
            given[key] = Choosing(table.word(key, [each.value for each in Choosing]))
        elif key == "types_text":
            given[key] = table.flag(key)
        elif key.endswith("_key"):
            table.text(key)
            [given[key]] = table.key_names(key)
        else:
            given[key] = _patterns(table, key, _MENU_GROUPS if key == "menu" else _GROUPS)
    for groups in (pattern.expression.groupindex.keys() for pattern in given.get("menu", ())):
        if "label" not in groups or groups.isdisjoint(("selected", "shade")):
            raise table.wrong("menu", "needs the groups (?P<label>…) and (?P<selected>…)")
    return replace(base, **given)


def _rules(entries: object, where: Where) -> tuple[Rule, ...]:
    if not isinstance(entries, list):
        raise BadSetting(where, "must be an array of tables; write [[screen.rule]]")
    rules = []
    names = set()
    for index, entry in enumerate(entries):
        table = SettingsTable(entry, (*where, index), (*_keys(Rule), "enabled"))
        name = table.word("name")
        if name in names:
            raise table.wrong("name", f"another rule is named {name!r}")
        names.add(name)
        if table.flag("enabled", default=True):
            rules.append(_rule(table))
    return tuple(rules)


def _rule(table: SettingsTable) -> Rule:
    state = State(table.word("state", _STATES))
    region = Region(table.word("region", _REGIONS))
    match = _patterns(table, "match")
    if not match and region in (Region.TITLE, Region.SCREEN):
        raise table.wrong("match", f"is missing; without it the rule holds for every {region}")
    ready = table.flag("ready", default=state in _READY_BY_DEFAULT)
    if ready and state not in _MAY_BE_READY:
        raise table.wrong("ready", f"an agent that is {state} takes no message")
    if state is State.BLOCKED:
        reason = table.word("reason", _BLOCKED_REASONS, "dialog")
    else:
        reason = table.word("reason", default="")
    return Rule(
        name=table.word("name"),
        state=state,
        region=region,
        match=match,
        unless=_patterns(table, "unless"),
        title=_patterns(table, "title"),
        without=tuple(Region(word) for word in table.words("without", _REGIONS)),
        reason=reason or None,
        ready=ready,
    )


def pattern_of(source: str, where: Where, groups: Collection[str] = _GROUPS) -> Pattern:
    try:
        expression = regex.compile(source, regex.MULTILINE)
    # regex reports conflicting flags and absurd nesting with other errors than its own.
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        raise BadSetting(where, f"is not a valid pattern: {error}") from None
    for group in expression.groupindex:
        if group not in groups:
            raise BadSetting(where, f"has a group named {group!r}; use one of {', '.join(groups)}")
    styles = tuple((group, _STYLES[group]) for group in expression.groupindex if group in _STYLES)
    return Pattern(expression, styles)


def _patterns(table: SettingsTable, key: str, groups: Collection[str] = _GROUPS) -> Patterns:
    return tuple(pattern_of(source, (*table.where, key), groups) for source in table.words(key))
