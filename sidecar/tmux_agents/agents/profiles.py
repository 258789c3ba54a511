"""Loads profiles, the TOML files that say how to recognise and read each kind of agent."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from tmux_agents.agents import screen_rules
from tmux_agents.agents.adapter import Adapter
from tmux_agents.agents.record_formats import RECORD_FORMATS, RecordFormat
from tmux_agents.agents.settings_file import SettingsTable, read_settings
from tmux_agents.core.action_rules import SUBMIT_KEYS, Controls, LaunchRules, SendRules, StopRules
from tmux_agents.core.conversation import RunDetails
from tmux_agents.core.errors import BadSetting, Failure
from tmux_agents.core.hook_reports import HookRules
from tmux_agents.core.identify import ProcessRules, invocation
from tmux_agents.core.names import is_name
from tmux_agents.core.recipe import value_in
from tmux_agents.core.screens.rules import Pattern, ScreenRules
from tmux_agents.host.installation import CONF


@dataclass(frozen=True)
class Profile:
    kind: str
    label: str
    process: ProcessRules
    read_screen: Callable[[], ScreenRules]
    send: SendRules
    launch: LaunchRules
    stop: StopRules
    hooks: HookRules
    records: RecordFormat | None
    # The version prefixes that the profile was tested with, such as `2.1`.
    tested: tuple[str, ...] = ()
    # Context window sizes by a part of the model's name, for agents whose records do not say.
    windows: Mapping[str, int] = field(default_factory=dict)
    # False if the profile has never been run against the real program.
    verified: bool = True

    @cached_property
    def screen(self) -> ScreenRules:
        """Compiling the patterns of every kind would be a fifth of the sidecar's start."""
        return self.read_screen()

    @property
    def adapter(self) -> Adapter | None:
        return self.records.adapter if self.records else None

    @property
    def controls(self) -> Controls:
        """The agent's keys at its default settings."""
        return Controls(SUBMIT_KEYS[self.send.submit], stop=self.stop, clear=self.send.clear)

    def is_shared_daemon(self, argv: Sequence[str]) -> bool:
        """Whether this command line is the daemon that runs the turns of several panes."""
        called = invocation(argv)
        is_spared = called and not set(called.arguments[:1]).isdisjoint(self.stop.spare)
        return bool(called and is_spared and called.is_of(self.process))

    def window_of(self, model: str) -> int | None:
        return next((size for part, size in self.windows.items() if part in model), None)

    def caveat(self, version: str | None) -> str | None:
        if not (version and self.tested) or any(
            f"{version}.".startswith(f"{v}.") for v in self.tested
        ):
            return None
        return f"{self.label} {version} is not a tested version; its figures may be incomplete"

    def flagged(self, arguments: Sequence[str]) -> RunDetails:
        """Return the model, effort and permissions that a launch line sets."""
        if self.adapter:
            return self.adapter.flagged(arguments)
        rules = self.launch
        skips = rules.skip and set(rules.skip) <= set(arguments)
        return RunDetails(
            model=value_in(arguments, rules.model),
            effort=value_in(arguments, rules.effort),
            permissions="skip" if skips else None,
        )

    @property
    def usual_home(self) -> str | None:
        """The agent's config folder where no variable chooses another."""
        return self.home({}, "/")

    def home(self, environment: Mapping[str, str], cwd: str | None) -> str | None:
        """Return the agent's config folder in its environment, which may not be the sidecar's."""
        if self.adapter is None:
            return None
        home = environment.get("HOME") or os.path.expanduser("~")
        usual = os.path.join(home, self.adapter.default_home)
        chosen = environment.get(self.adapter.home_variable) or usual
        return os.path.realpath(os.path.join(cwd or "/", chosen))


def load_profiles(user_folder: Path) -> tuple[dict[str, Profile], list[str]]:
    """Return the built-in profiles merged with the user's, and the problems in the user's."""
    built_in = {
        path.stem: read_settings(path, dict) for path in sorted(Path(CONF, "agents").glob("*.toml"))
    }
    profiles = {kind: _profile(kind, table, {}) for kind, table in built_in.items()}
    problems = []
    for path in sorted(user_folder.glob("[!.]*.[tT][oO][mM][lL]")):
        kind = path.stem.lower()
        try:
            if not is_name(f"{kind}-999"):
                raise Failure("config", f"{path}: name the file with a plain word, as aider.toml")
            profiles[kind] = read_settings(path, partial(_profile, kind, built_in.get(kind, {})))
        except Failure as problem:
            problems.append(str(problem))
    return profiles, problems


def _profile(kind: str, base: Mapping[str, Any], own: Mapping[str, Any]) -> Profile:
    top = SettingsTable(
        _merged(base, own),
        (),
        (
            "label",
            "records",
            "process",
            "screen",
            "send",
            "launch",
            "stop",
            "hooks",
            "tested",
            "windows",
            "verified",
        ),
    )
    process = _word_lists(top.table("process", _keys(ProcessRules)))
    windows = top.table("windows", None)
    # A mistake in the user's own rules must be named now.
    screen = _screen(top, own) if own else None
    return Profile(
        kind=kind,
        label=top.text("label") or kind,
        process=ProcessRules(**{"names": (kind,), **process}),
        read_screen=lambda: screen or _screen(top, own),
        send=_send(top.table("send", _keys(SendRules))),
        launch=_launch(kind, top.table("launch", _keys(LaunchRules))),
        stop=_stop(top.table("stop", _keys(StopRules))),
        hooks=HookRules(**_word_lists(top.table("hooks", _keys(HookRules)))),
        tested=top.words("tested"),
        verified=top.flag("verified", default=True),
        windows={part: windows.count(part, default=0) for part in windows.values},
        records=RECORD_FORMATS.get(top.text("records", RECORD_FORMATS) or ""),
    )


def _keys(rules: type[ProcessRules | SendRules | LaunchRules | StopRules | HookRules]) -> list[str]:
    return [each.name for each in fields(rules)]


def _word_lists(table: SettingsTable, but: Collection[str] = ()) -> dict[str, Any]:
    return {key: table.words(key) for key in table.values if key not in but}


def _launch(kind: str, table: SettingsTable) -> LaunchRules:
    menu, where = table.text("update_menu"), ("launch", "update_menu")
    pattern = screen_rules.pattern_of(menu, where, ("selected",)) if menu else None
    if pattern and "selected" not in pattern.expression.groupindex:
        raise table.wrong("update_menu", "needs a group (?P<selected>…) for the highlighted row")
    others: dict[str, Any] = {
        "command": table.command("command") or (kind,),
        "key": table.text("key"),
        "default_model": table.text("default_model"),
        "asks_effort": table.flag("asks_effort"),
        "fork_stays": table.flag("fork_stays"),
        "update_menu": pattern,
        "update_choice": table.text("update_choice"),
    }
    return LaunchRules(**_word_lists(table, but=others), **others)


def _stop(table: SettingsTable) -> StopRules:
    keys = {key: table.key_names(key) for key in ("interrupt", "quit", "harsh")}
    return StopRules(command=table.text("command"), spare=table.words("spare"), **keys)


def _send(table: SettingsTable) -> SendRules:
    def pattern(key: str, *groups: str) -> Pattern | None:
        source = table.text(key)
        return screen_rules.pattern_of(source, ("send", key), groups) if source else None

    return SendRules(
        submit=table.word("submit", SUBMIT_KEYS, "enter"),
        at_once=table.flag("at_once"),
        long_by_file=table.flag("long_by_file"),
        bare_commands=table.flag("bare_commands"),
        pause_ms=table.count("pause_ms", default=0),
        queue=table.text("queue", ("record", "screen")),
        chip=pattern("chip", "lines", "chars"),
        picture=pattern("picture"),
        checking=pattern("checking"),
        scrolls=table.flag("scrolls"),
        hands_back=table.flag("hands_back", default=True),
        clear=table.key_names("clear"),
    )


def _screen(top: SettingsTable, own: Mapping[str, Any]) -> ScreenRules:
    screen = top.table("screen", None).values
    try:
        return screen_rules.parse(screen)
    except BadSetting as error:
        # Report a wrong rule's position in the user's file, not in the merged list.
        match error.where, screen.get("rule"):
            case ("screen", "rule", int(index), *rest), list(merged):
                names = [_name(rule) for rule in own.get("screen", {}).get("rule", [])]
                if _name(merged[index]) in names:
                    error.where = ("screen", "rule", names.index(_name(merged[index])), *rest)
        raise


def _merged(base: Any, own: Any) -> Any:
    """Merge tables by key and rules by name. A new rule goes before the built-in ones."""
    if isinstance(base, Mapping) and isinstance(own, Mapping):
        return {**base, **{key: _merged(base.get(key), value) for key, value in own.items()}}
    if isinstance(base, list) and isinstance(own, list) and base and all(map(_name, base)):
        changes = {_name(rule): rule for rule in own}
        known = set(map(_name, base))
        added = [rule for rule in own if _name(rule) not in known]
        return added + [_merged(rule, changes.get(_name(rule), {})) for rule in base]
    return own


def _name(rule: object) -> str | None:
    name = rule.get("name") if isinstance(rule, Mapping) else None
    return name if isinstance(name, str) else None
