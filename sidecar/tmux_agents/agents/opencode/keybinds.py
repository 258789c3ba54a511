"""Works out OpenCode's keys from the `keybinds` in its `tui.json` files."""

from __future__ import annotations

import contextlib
import os
import re
from dataclasses import replace

from tmux_agents.agents.adapter import Setup
from tmux_agents.agents.jsonc import merged, read_jsonc
from tmux_agents.agents.key_bindings import KeyBindings, keys_of
from tmux_agents.agents.opencode.config_layers import tui_files
from tmux_agents.agents.records import table_at
from tmux_agents.core.action_rules import Controls
from tmux_agents.core.errors import Failure
from tmux_agents.core.keys import Key, key_of
from tmux_agents.host.json_lines import Record

_DEFAULTS = {
    "input_submit": "return",
    "input_newline": "shift+return,ctrl+return,alt+return,ctrl+j",
    "session_interrupt": "escape",
    "app_exit": "ctrl+c",
}
_RESERVED = [
    *(key_of(f"ctrl+{letter}") for letter in "abcdefgkprtuvwxz"),
    *keys_of("alt+a alt+b alt+d alt+e alt+f tab shift+tab f2"),
]
# These actions belong to a dialog, a list of completions or the diff viewer.
_ELSEWHERE = re.compile(r"\w+\.|diff_(?!open)")


def rebound_controls(setup: Setup, usual: Controls) -> Controls:
    keybinds: Record = dict(_DEFAULTS)
    source = "tui.json"
    for path in tui_files(setup):
        try:
            layer = _keybinds(path)
        except Failure as failure:
            usual = replace(usual, notice=f"{failure}, so OpenCode ignores it")
        else:
            keybinds, source = keybinds | layer, path if layer else source
    keys = {name: _keys(value) for name, value in keybinds.items() if not _ELSEWHERE.match(name)}
    bindings = KeyBindings(source, keys, _RESERVED)
    controls = bindings.with_submit(usual, "input_submit", "prompt_submit")
    controls = bindings.with_interrupt(controls, "session_interrupt")
    return bindings.with_quit(controls, "app_exit", beside="input_clear")


def _keybinds(path: str) -> Record:
    """Read one file. As it starts, OpenCode makes a missing one from the `opencode.json` there."""
    if os.path.exists(path) or os.path.basename(path) != "tui.json":
        return table_at(merged([read_jsonc(path)]), "keybinds")
    for name in ("opencode.json", "opencode.jsonc"):
        with contextlib.suppress(Failure):
            older = merged([read_jsonc(os.path.join(os.path.dirname(path), name))])
            if keybinds := table_at(older, "keybinds"):
                return keybinds
    return {}


def _keys(binding: object) -> list[Key]:
    """A binding is names with commas between them, a table for one key, or a list of these."""
    if isinstance(binding, str):
        return list(map(key_of, binding.split(",")))
    if isinstance(binding, list):
        return [key for each in binding for key in _keys(each)]
    if not isinstance(binding, dict):
        return []
    if "key" in binding:
        return _keys(binding["key"])
    held = [name for name in ("ctrl", "shift", "meta", "super", "hyper") if binding.get(name)]
    return [key_of("+".join([*held, str(binding.get("name"))]))]
