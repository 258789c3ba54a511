"""Reads the `[teams.NAME]` tables. A mistake in one spoils only that team, and hides no other."""

from __future__ import annotations

import contextlib
import difflib
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass

from tmux_agents.agents.settings_file import SettingsTable
from tmux_agents.core.errors import BadSetting
from tmux_agents.core.names import is_name

WINDOWS = "windows"
_LAYOUTS = (
    *("tiled", "even-horizontal", "even-vertical", "main-horizontal", "main-vertical"),
    *("main-horizontal-mirrored", "main-vertical-mirrored", WINDOWS),
)
_KEYS = ("cwd", "agents", "layout")


@dataclass(frozen=True)
class Team:
    """A team that has `mistakes` holds only what is right, so that this can be checked further."""

    # As it is written, since this also names its session.
    name: str
    # Presets or kinds, in lower case.
    agents: tuple[str, ...] = ()
    cwd: str | None = None
    layout: str = "tiled"
    mistakes: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return self.name.lower()


def teams_in(
    tables: Mapping[str, object], known: Collection[str], describe: Callable[[BadSetting], str]
) -> dict[str, Team]:
    """Return the teams by lower-case name. `known` are the presets and the kinds."""
    teams: dict[str, Team] = {}
    for name, values in tables.items():
        reader = _TeamReader(name)
        if [other.lower() for other in tables].count(name.lower()) > 1:
            reader.note("is there twice, in another letter case; keep one")
        agents, cwd, layout = reader.read(values, known)
        team = Team(name, agents, cwd, layout, tuple(map(describe, reader.mistakes)))
        teams[team.key] = team
    return teams


class _TeamReader:
    def __init__(self, name: str) -> None:
        self._name, self._where = name, ("teams", name)
        self.mistakes: list[BadSetting] = []

    def note(self, cause: str, *key: str) -> None:
        self.mistakes.append(BadSetting((*self._where, *key), cause))

    def read(
        self, values: object, known: Collection[str]
    ) -> tuple[tuple[str, ...], str | None, str]:
        """Return the team's agents, directory and layout."""
        agents: tuple[str, ...] = ()
        cwd, layout = None, Team.layout
        # tmux would change a dot or a colon in a session's name, and read `#` as a format.
        if not is_name(self._name) or "." in self._name:
            self.note("cannot name a tmux session; use up to 32 letters, digits, '_' and '-'")
        if not isinstance(values, Mapping):
            self.note("must be a table; begin each team with a line such as [teams.shop]")
            return agents, cwd, layout
        if "agents" not in values:
            self.note('is missing; list presets, as in ["api", "reviewer"]', "agents")
        for key, value in values.items():
            with self._noting():
                table = SettingsTable({key: value}, self._where, _KEYS)
                if key == "agents":
                    agents = self._agents(value, known)
                elif key == "cwd":
                    cwd = os.path.expanduser(table.word(key))
                else:
                    layout = _layout(table)
        if (panes := _panes_in(layout)) and panes < len(agents):
            self.note(f"has room for {panes} of the team's {len(agents)} agents", "layout")
        return agents, cwd, layout

    def _agents(self, value: object, known: Collection[str]) -> tuple[str, ...]:
        if not isinstance(value, list) or not value:
            self.note('must be a list of at least one preset, as in ["api", "reviewer"]', "agents")
            return ()
        agents: list[str] = []
        for each in value:
            if not isinstance(each, str):
                self.note(f"has {each!r}; write the name of a preset, in quotes", "agents")
            elif each.lower() not in known:
                close = difflib.get_close_matches(each.lower(), known, 1)
                hint = f"did you mean {close[0]}?" if close else f"use one of {', '.join(known)}"
                self.note(f"has {each!r}, which is no preset and no kind; {hint}", "agents")
            elif each.lower() in agents:
                self.note(f"has {each!r} twice; give each agent a preset of its own", "agents")
            else:
                agents.append(each.lower())
        return tuple(agents)

    @contextlib.contextmanager
    def _noting(self) -> Iterator[None]:
        try:
            yield
        except BadSetting as mistake:
            self.mistakes.append(mistake)


def _layout(table: SettingsTable) -> str:
    """Return a layout's name, or a layout as tmux prints it in `#{window_layout}`."""
    printed = re.fullmatch(r"([0-9a-f]{4}),(\d+x\d+,.*)", table.word("layout"))
    if printed is None:
        return table.word("layout", _LAYOUTS)
    checksum = 0
    for character in printed[2]:
        checksum = ((checksum >> 1) + ((checksum & 1) << 15) + ord(character)) & 0xFFFF
    if checksum != int(printed[1], 16):
        hint = "copy all that `tmux display -p '#{window_layout}'` prints"
        raise table.wrong("layout", f"does not match its checksum; {hint}")
    return printed[0]


def _panes_in(layout: str) -> int:
    """Count the panes of a printed layout. A named layout has none."""
    return len(re.findall(r"\d+x\d+,\d+,\d+(?![\d{\[])", layout))
