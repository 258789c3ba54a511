"""Taking the plugin out of a tmux server. It must work once the plugin's files have gone."""

from __future__ import annotations

import contextlib
import os
import shutil
from pathlib import Path

from tmux_agents.core.quoting import command
from tmux_agents.core.tmux_options import GLOBAL, LAUNCHER, SIDECAR_SOCKET, assign, scope
from tmux_agents.features.plugin import badge_placement, key_bindings, own_settings, summary_click
from tmux_agents.features.plugin.setup import ask_exactly, conf_text
from tmux_agents.features.restore import resurrect
from tmux_agents.host.hook_events import close_to_hooks
from tmux_agents.host.paths import ServerPaths
from tmux_agents.host.tmux import Tmux, show

_DEFAULTS = own_settings.defaults_in(conf_text("defaults.conf"))


def keep_sidecar_down(paths: ServerPaths) -> None:
    """Keep any sidecar from running, until a command that begins later starts one."""
    with contextlib.suppress(OSError):
        Path(paths.unloaded).touch(0o600)


def remove(tmux: Tmux, paths: ServerPaths) -> list[str]:
    """Take the plugin out, and return tmux's complaints. The sidecar must have ended first."""
    *hooks, variables, socket = tmux.ask(
        ["show-hooks -g", "show-hooks -gw", "show-environment -gh", show(f"#{{{SIDECAR_SOCKET}}}")]
    )
    # The hooks go first, or the other changes would set them off.
    commands = own_settings.unset_hooks("".join(hooks))
    commands += [*_keys(tmux), *_users_options(tmux), *_our_options(tmux)]
    complaints = tmux.batch(commands + own_settings.unset_variables(variables))
    close_to_hooks(paths)
    # A sidecar that had other XDG variables used another folder of the same name.
    for folder in (paths.runtime, os.path.dirname(socket.strip())):
        if os.path.basename(folder) == os.path.basename(paths.runtime):
            shutil.rmtree(folder, ignore_errors=True)
    return complaints


def _keys(tmux: Tmux) -> list[str]:
    questions = [*key_bindings.LISTINGS, summary_click.LISTING, "show-options -g"]
    bindings, notes, clicks, options = ask_exactly(tmux, questions)
    names = [
        name for name in own_settings.options_in(options) if name.startswith(key_bindings.DISPLACED)
    ]
    displaced = _values(tmux, names).values()
    return key_bindings.unbind(bindings, notes, displaced) + summary_click.unbind(clicks)


def _users_options(tmux: Tmux) -> list[str]:
    """Undo our changes to the user's options, and the defaults that we filled in."""
    hooks = (resurrect.SAVED, resurrect.RESTORED)
    now = _values(tmux, [*badge_placement.OPTIONS, *hooks, *_DEFAULTS, own_settings.USERS_OWN])
    new: dict[str, str | None] = {**badge_placement.taken_out(now)}
    for name in hooks:
        if (theirs := resurrect.chained(now[name], None)) != now[name]:
            new[name] = theirs or None
    # Without a launcher nothing was loaded, so all of them are the user's.
    if tmux.run("show-options", "-gqv", LAUNCHER):
        filled = _DEFAULTS.keys() - now[own_settings.USERS_OWN].split()
        new |= {name: None for name in filled if now[name] == _DEFAULTS[name]}
    return [assign(GLOBAL, name, value) for name, value in new.items()]


def _our_options(tmux: Tmux) -> list[str]:
    ids = tmux.run("list-panes", "-aF", "#{session_id} #{window_id} #{pane_id}").split()
    targets = [GLOBAL, *sorted(set(ids))]
    questions = [command("show-options", *scope(target)) for target in targets]
    parts, *listings = tmux.ask(["show-options -s", *questions])
    return [command("set-option", "-su", name) for name in own_settings.options_in(parts)] + [
        assign(target, name, None)
        for target, listing in zip(targets, listings, strict=True)
        for name in own_settings.options_in(listing)
    ]


def _values(tmux: Tmux, names: list[str]) -> dict[str, str]:
    values = ask_exactly(tmux, [f"show-options -gqv {name}" for name in names])
    return dict(zip(names, values, strict=True))
