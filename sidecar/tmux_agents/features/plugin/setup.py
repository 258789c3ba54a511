"""Putting the plugin into a tmux server: formats, hooks, keys and the badges' places."""

from __future__ import annotations

import os
import shlex
import time

from tmux_agents.core.quoting import command, quoted
from tmux_agents.core.tmux_options import HEARTBEAT, LAUNCHER, heartbeat
from tmux_agents.features.plugin import badge_placement, early_keys, key_bindings, own_settings
from tmux_agents.host.installation import CONF, launcher
from tmux_agents.host.tmux import Tmux, as_stored, check_version, show

_OPTIONS = (*badge_placement.OPTIONS, *key_bindings.OPTIONS)
# Their answers change whenever `arrange` may have something new to do.
SETTINGS = [f"show-options -gqv {name}" for name in _OPTIONS]
_FILES = ("defaults.conf", "formats.conf", "hooks.conf")
_EARLIER_EVENTS = {
    "": "blocked error complete context",
    "-2": "blocked error complete context overlap shared",
}
# Not through the sidecar: continuum may restore before that is up.
_FOLLOW_RESURRECT = (
    "set-hook -g after-set-option[78] { if -F "
    "'#{m/r:^@(resurrect-(hook-post-|restore-script-path)|agents-resurrect),#{hook_argument_0}}' "
    f"{{ run-shell -b '#{{{LAUNCHER}}} resurrect changed - >/dev/null 2>&1 || true' }} }}"
)


def definitions(tmux: Tmux, *, as_sidecar: bool = False) -> list[str]:
    """Make the commands that define our options and hooks. They change nothing that shows."""
    # The files end by setting this hook. Left on, it would fork for each option before that.
    commands = ["set-hook -gu after-set-option[77]", "set-hook -gu after-set-option[78]"]
    commands.append(command("set-option", "-g", LAUNCHER, _launcher(tmux)))
    commands += early_keys.table()
    defaults, formats, hooks = map(conf_text, _FILES)
    # With a first heartbeat, no `?` shows while the sidecar starts.
    formats = f"{heartbeat(time.time())}\n{formats}"
    if not as_sidecar:
        # A sidecar that runs, perhaps of an earlier release, keeps the formats that it writes for.
        # One that hangs keeps its old heartbeat.
        formats = f"%if '#{{?{HEARTBEAT},0,1}}'\n{formats}%endif"
    commands.append(own_settings.note_users_own(own_settings.defaults_in(defaults)))
    for suffix, events in _EARLIER_EVENTS.items():
        commands += own_settings.drop_earlier_default("@agents-notify-on", events, suffix)
    return [*commands, defaults, formats, hooks, _FOLLOW_RESURRECT]


def conf_text(name: str) -> str:
    with open(os.path.join(CONF, name), encoding="utf-8") as file:
        return file.read()


def arrange(tmux: Tmux) -> list[str]:
    """Bind the keys and place the badges. Return what the user should be told."""
    listings = [*key_bindings.LISTINGS, "show-options -g"]
    # What a format sees, which is the current session's or window's own value where it has one.
    as_seen = [show(f"#{{{name}}}") for name in badge_placement.OPTIONS]
    version, bindings, notes, others, *values = ask_exactly(
        tmux, [show("#{version}"), *listings, *SETTINGS, *as_seen]
    )
    check_version(version)
    if "@resurrect-" in others:
        chain_resurrect(tmux)
    options = dict(zip(_OPTIONS, values, strict=False))
    seen = dict(zip(badge_placement.OPTIONS, values[len(_OPTIONS) :], strict=True))
    commands, notices = key_bindings.bind(options, bindings, notes)
    for name, value in badge_placement.place(
        options, badge_placement.other_formats(others)
    ).items():
        commands.append(_replace(name, seen[name], value))
    complaints = tmux.batch(commands)
    if key_bindings.is_any_chosen(options):
        # Only tmux knows which of its keys a name such as `^a` means.
        after = ask_exactly(tmux, [key_bindings.LISTINGS[0]])[0]
        if displaced := key_bindings.remember_displaced(bindings, notes, after):
            tmux.batch(displaced)
    return notices + [key_bindings.explain(complaint, options) for complaint in complaints]


def chain_resurrect(tmux: Tmux) -> None:
    """Put our hooks in front of the user's, or take them out if that is turned off."""
    from tmux_agents.features.restore import resurrect

    ours = resurrect.hooks(_launcher(tmux))
    names = (LAUNCHER, resurrect.LOADED, resurrect.SWITCH, *ours)
    we, loaded, switch, *hooks = ask_exactly(tmux, [f"show-options -gqv {name}" for name in names])
    wanted = we and loaded and switch.lower() not in ("off", "0", "no", "false")
    commands = [
        _swap(name, old, new)
        for name, old in zip(ours, hooks, strict=True)
        if (new := resurrect.chained(old, ours[name] if wanted else None)) != old
    ]
    if commands:
        tmux.batch(commands)


def _launcher(tmux: Tmux) -> str:
    return shlex.join([*launcher(), "-S", tmux.socket])


def ask_exactly(tmux: Tmux, commands: list[str]) -> list[str]:
    probe, *answers = (text.removesuffix("\n") for text in tmux.ask([show("$a"), *commands]))
    return [as_stored(answer, probe) for answer in answers]


def _replace(name: str, old: str, new: str) -> str:
    """A theme may be writing the same option now. If it got there first, its value stays."""
    if "#{" not in new:
        return command("set-option", "-g", name, new)
    return _swap(name, old, new)


def _swap(name: str, old: str, new: str) -> str:
    unchanged = quoted(f"#{{==:#{{{name}}},#{{@agent-was}}}}")
    return (
        f"{command('set-option', '-g', '--', '@agent-was', old)} ; "
        f"if-shell -F {unchanged} {{ {command('set-option', '-g', '--', name, new)} }} ; "
        "set-option -gu @agent-was"
    )
