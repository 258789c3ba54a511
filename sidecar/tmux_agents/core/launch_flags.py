"""Selects the extra flags of a launch line that are safe to store and pass again on resume."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from tmux_agents.core.action_rules import LaunchRules
from tmux_agents.core.identify import options
from tmux_agents.core.recipe import Words

_LONG = re.compile(r"--[A-Za-z][A-Za-z-]{1,48}")
_SETTING = re.compile(r"([\w.-]{1,80})=.*", re.DOTALL)
# Inline JSON and addresses can hold credentials.
_UNSAFE = re.compile(r"(?:^|=)\s*[{\[]|://|\n")
_OURS = re.compile(r"mcp__tmux_agents__|^mcp_servers\.tmux_agents=")


def repeatable(rules: LaunchRules, arguments: Sequence[str]) -> tuple[Words, ...]:
    """Return the flags that a resume can pass again, with their values.

    Only flags that the profile lists qualify: after any other, a word could be a prompt or a
    secret.
    """
    found: list[Words] = []
    for name, values in _flags(arguments):
        if name in rules.switches:
            found.append((name,))
        elif f"{name} ..." in rules.repeated:
            found += [(f"{name}={value}",) for value in values if _is_safe(value)]
        elif values and _is_safe(values[0]) and _label(name, values) in rules.repeated:
            found.append((name, values[0]))
    return tuple(dict.fromkeys(found))


def withheld(rules: LaunchRules, arguments: Sequence[str]) -> Words:
    """Return the names of the flags that a resume will not pass again."""
    known = {*rules.switches, *rules.session_unless, *rules.skip, *rules.model, *rules.effort}
    known |= {flag.removesuffix(" ...") for flag in (*rules.kept, *rules.limits)}
    known |= {_label(name, values) for name, values in _flags(rules.effort)}
    repeated = {flag.removesuffix(" ...") for flag in rules.repeated}
    names = []
    for name, values in _flags(arguments):
        label, value = _label(name, values), "".join(values[:1])
        stored = label in known or (label in repeated and _is_safe(value))
        if not stored and not _OURS.search(value) and (_LONG.fullmatch(name) or label != name):
            names.append(label)
    return tuple(dict.fromkeys(names))


def labels(arguments: Sequence[str]) -> set[str]:
    """Return the names of the flags in `arguments`, in the form that `withheld` uses."""
    return {_label(name, values) for name, values in _flags(arguments)}


def _flags(arguments: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield each flag with the words that could be its values."""
    words = options(arguments)
    starts = [index for index, word in enumerate(words) if word.startswith("-")]
    for start, end in zip(starts, [*starts[1:], len(words)], strict=False):
        name, equals, value = words[start].partition("=")
        yield name, [value] if equals else list(words[start + 1 : end])


def _label(name: str, values: Sequence[str]) -> str:
    setting = _SETTING.fullmatch(values[0]) if values and name in ("-c", "--config") else None
    return f"-c {setting[1]}" if setting else name


def _is_safe(value: str) -> bool:
    return not (_UNSAFE.search(value) or _OURS.search(value))
