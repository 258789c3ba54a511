"""What the `prefix + A` menu offers: the `@agents-menu` option, and each entry's key."""

from __future__ import annotations

import itertools
import re
import shlex
import string
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from tmux_agents.core.recipe import PERMISSIONS, SPAWN_FLAGS, LaunchChoice
from tmux_agents.features.plugin import key_bindings

OPTION = "@agents-menu"
DEFAULT = "installed, teams, form, resume, send, board, monitor, -, agents"
INSTALLED, AGENTS, SEPARATOR = "installed", "agents", "-"
# `teams` stands for all of them, and `up NAME` for one.
TEAMS, UP = "teams", "up"
# name: (label, key, tmux command). A new one also goes in DEFAULT.
FIXED = {
    "form": ("New agent…", "n", key_bindings.open_popup("form")),
    "resume": ("Resume…", "r", key_bindings.open_popup("resume")),
    "send": ("Send…", "s", key_bindings.open_prompt()),
    "board": ("Board", "b", key_bindings.open_board()),
    "monitor": ("Monitor", "m", key_bindings.open_monitor()),
}
# tmux moves through a menu, and closes it, with the others.
_SPARE_KEYS = [key for key in string.ascii_lowercase if key not in "gjkq"]


@dataclass(frozen=True)
class Entry:
    name: str
    key: str = ""
    flags: Mapping[str, str | bool] = field(default_factory=dict)
    # None for an entry that spawns nothing.
    offer: LaunchChoice | None = None
    # Whether `name` is that of a team.
    is_team: bool = False

    @property
    def id(self) -> str:
        return f"{zlib.crc32(ascii((self.name, self.flags)).encode()):08x}"

    @property
    def label(self) -> str:
        if self.is_team:
            return f"Team {self.name}"
        if self.offer is None:
            return FIXED[self.name][0]
        notes = [self.offer.kind] if self.offer.preset else []
        notes += [
            flag if value is True else f"{flag} {value}" for flag, value in self.flags.items()
        ]
        return self.offer.label + (f": {', '.join(notes)}" if notes else "")


def entries(
    option: str, offers: Sequence[LaunchChoice], teams: Sequence[str] = ()
) -> tuple[list[Entry], list[str]]:
    """Parse the option into entries and problems. A wrong entry spoils no other."""
    listed, problems = [], []
    try:
        phrases = _phrases(option)
    except ValueError as error:
        phrases, problems = [], [f"{OPTION}: {str(error).lower()}"]
    for words in phrases:
        try:
            listed.append(_team_entry(words, offers, teams) or _entry(words, offers))
        except ValueError as error:
            problems.append(f"{OPTION}: {error}")
    listed = listed or [Entry(name) for [name] in _phrases(DEFAULT)]
    named = {entry.name for entry in listed if entry.offer and not entry.flags}
    rest = [Entry(o.name, offer=o) for o in offers if o.installed and o.name not in named]
    named_teams = {entry.name for entry in listed if entry.is_team}
    other_teams = [Entry(name, is_team=True) for name in teams if name not in named_teams]
    whole = []
    for entry in listed:
        groups = {} if entry.offer or entry.is_team else {INSTALLED: rest, TEAMS: other_teams}
        whole += groups.get(entry.name, [entry])
    return _with_keys(whole), problems


def _phrases(option: str) -> list[list[str]]:
    words = shlex.shlex(option, posix=True, punctuation_chars=",")
    words.whitespace_split, words.commenters = True, ""
    groups = itertools.groupby(words, lambda word: set(word) == {","})
    return [list(phrase) for comma, phrase in groups if not comma]


def _team_entry(
    words: Sequence[str], offers: Sequence[LaunchChoice], teams: Sequence[str]
) -> Entry | None:
    """Parse `teams` or `up NAME`. A preset that has one of those names keeps it."""
    key, _, name = words[0].rpartition("=")
    if (name := name.lower()) not in (TEAMS, UP) or any(each.name == name for each in offers):
        return None
    if name == TEAMS:
        if key or words[1:]:
            raise ValueError(f"{TEAMS} takes no key and no flags; for one team, write t={UP} NAME")
        return Entry(TEAMS)
    team = next((each for each in teams if each.lower() == " ".join(words[1:]).lower()), None)
    if team is None:
        hint = f"use one of {', '.join(teams)}" if teams else "config.toml has none"
        raise ValueError(f"{' '.join(words)!r} names no team; {hint}")
    _check_key(key, team)
    return Entry(team, key, is_team=True)


def _check_key(key: str, name: str) -> None:
    if key and not re.fullmatch(r"[A-Za-z0-9]", key):
        raise ValueError(f"the key of {name} must be one letter or digit")


def _entry(words: Sequence[str], offers: Sequence[LaunchChoice]) -> Entry:
    key, _, name = words[0].rpartition("=")
    name, own = name.lower(), (INSTALLED, AGENTS, SEPARATOR, *FIXED)
    offer = next((each for each in offers if each.name == name and name not in own), None)
    if offer is None and name not in own:
        known = ", ".join([*(each.name for each in offers), *own, TEAMS])
        raise ValueError(f"{name!r} is no entry; use one of {known}")
    _check_key(key, name)
    if (key and offer is None and name not in FIXED) or (words[1:] and offer is None):
        raise ValueError(f"{name} takes no {'flags' if words[1:] else 'key'}")
    return Entry(name, key, _flags(words[1:]), offer)


def _flags(words: Sequence[str]) -> dict[str, str | bool]:
    flags: dict[str, str | bool] = {}
    rest = iter(words)
    for word in rest:
        flag, equals, value = word.removeprefix("--").partition("=")
        if word in ("--split", "--new-worktree"):
            flags[flag.replace("-", "_")] = True
        elif not word.startswith("--") or flag not in SPAWN_FLAGS:
            known = ", ".join(f"--{each}" for each in (*SPAWN_FLAGS, "new-worktree", "split"))
            raise ValueError(f"{word!r} is no flag; put commas between entries, or use {known}")
        elif not (value := value if equals else next(rest, "")):
            raise ValueError(f"--{flag} needs a value")
        elif flag == "permissions" and value not in PERMISSIONS:
            raise ValueError(f"--permissions is {value!r}; use ask or skip")
        else:
            flags[flag] = value
    return flags


def _with_keys(listed: Sequence[Entry]) -> list[Entry]:
    """Give out the option's keys, then those of presets, kinds and ours, then free letters.

    The teams choose their letters last, so that a new team changes no other entry's key.
    """
    teams = {n: entry for n, entry in enumerate(listed) if entry.is_team}
    keyed = {n: e for n, e in enumerate(listed) if (e.offer or e.name in FIXED) and n not in teams}
    offers = {n: e.offer for n, e in keyed.items() if e.offer and not e.flags}
    wishes = [
        *((n, entry.key) for n, entry in enumerate(listed)),
        *((n, offer.key) for n, offer in offers.items() if offer.preset),
        *((n, offer.key) for n, offer in offers.items()),
        *((n, FIXED[entry.name][1]) for n, entry in keyed.items() if not entry.offer),
        *((n, entry.offer.key) for n, entry in keyed.items() if entry.offer),
        *((n, key) for n, entry in keyed.items() for key in entry.name if key in _SPARE_KEYS),
        *((n, key) for n in keyed for key in _SPARE_KEYS),
        *((n, key) for n, e in teams.items() for key in e.name.lower() if key in _SPARE_KEYS),
        *((n, key) for n in teams for key in _SPARE_KEYS),
    ]
    given: dict[int, str] = {}
    for n, key in wishes:
        if key and n not in given and key not in given.values():
            given[n] = key
    return [replace(entry, key=given.get(n, "")) for n, entry in enumerate(listed)]
