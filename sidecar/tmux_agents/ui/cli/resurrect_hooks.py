"""Handles tmux-resurrect's hooks, to save agents' panes and resume the agents in them."""

from __future__ import annotations

import contextlib
import os
import time
from pathlib import Path

from tmux_agents.core.errors import Failure
from tmux_agents.features.plugin.setup import chain_resurrect
from tmux_agents.features.restore.resurrect import SavedPane, marked, saved_panes_in
from tmux_agents.host.capabilities import process_table
from tmux_agents.host.tmux import Tmux
from tmux_agents.ui.call import Call, surroundings

_OTHER_HOOKS = 120.0


def on_hook(call: Call, event: str, argument: str) -> int:
    if event == "saved":
        _mark_saved_panes(call, Path(argument))
    elif event == "restored":
        _resume_in_saved_panes(call, int(argument))
    else:
        chain_resurrect(Tmux(call.paths.tmux_socket))
    return 0


def _mark_saved_panes(call: Call, file: Path) -> None:
    if saved_panes := [SavedPane(*fields) for fields in call.sidecar.ask("seats")["seats"]]:
        draft = file.with_name(f".{file.name}.tmux-agents")
        draft.touch(mode=file.stat().st_mode & 0o777)
        draft.write_bytes(os.fsencode(marked(os.fsdecode(file.read_bytes()), saved_panes)))
        draft.replace(file)


def _resume_in_saved_panes(call: Call, resurrect: int) -> None:
    saved_panes = saved_panes_in(os.fsdecode(_last_save(Tmux(call.paths.tmux_socket)).read_bytes()))
    # Until then, the summary would offer to restore them. A sidecar from before an update may not
    # know this request.
    with contextlib.suppress(Failure):
        call.sidecar.ask("await_resurrect")
    # A hook after ours may resume agents itself, by typing into the same panes.
    table, deadline = process_table(), time.monotonic() + _OTHER_HOOKS
    while table.get(resurrect) and time.monotonic() < deadline:
        time.sleep(0.1)
    call.sidecar.ask("reseat", {**surroundings(call), "seats": saved_panes}, timeout=None)


def _last_save(tmux: Tmux) -> Path:
    home = Path.home()
    if chosen := tmux.run("show-options", "-gqv", "@resurrect-dir"):
        # tmux 3.4 prints `$HOME` as `\$HOME`.
        chosen = chosen.replace("\\$", "$").replace("$HOSTNAME", os.uname().nodename)
        return Path(os.path.expandvars(chosen), "last").expanduser()
    if (home / ".tmux/resurrect").is_dir():
        return home / ".tmux/resurrect/last"
    return Path(os.environ.get("XDG_DATA_HOME") or home / ".local/share", "tmux/resurrect/last")
