"""Works out Gemini CLI's keys from its `keybindings.json`."""

from __future__ import annotations

import os
import re
from dataclasses import replace

from tmux_agents.agents.adapter import Setup
from tmux_agents.agents.jsonc import read_jsonc
from tmux_agents.agents.key_bindings import KeyBindings, keys_of
from tmux_agents.core.action_rules import Controls
from tmux_agents.core.errors import Failure
from tmux_agents.core.keys import ESCAPE, Key, key_of

_DEFAULTS = {
    "input.submit": "enter",
    "input.newline": "ctrl+enter cmd+enter alt+enter shift+enter ctrl+j",
    "basic.quit": "ctrl+c",
    "edit.clear": "ctrl+c",
}
_RESERVED = [
    *(key_of(f"ctrl+{letter}") for letter in "abcdefghklnoprstuvwxyz"),
    *keys_of("alt+b alt+d alt+f alt+m alt+v alt+z tab shift+tab f4 f6 f7 f8 f9 f12"),
]
# These commands act only in a dialog or a list.
_ELSEWHERE = re.compile(
    r"basic\.confirm|nav\.dialog\.|suggest\.|history\.search\.(submit|accept)"
    r"|background\.(escape|select)"
)


def bindings_file(setup: Setup) -> str:
    return os.path.join(setup.home, ".gemini", "keybindings.json")


def rebound_controls(setup: Setup, usual: Controls) -> Controls:
    path = bindings_file(setup)
    try:
        keys = _read(path)
    except Failure as failure:
        return replace(usual, notice=f"{failure}, so Gemini CLI keeps its default keys")
    # Escape ends a turn whatever the file says, and no other key takes its place.
    bindings = KeyBindings(path, keys | {"basic.cancel": [ESCAPE]}, _RESERVED)
    controls = bindings.with_submit(usual, "input.submit")
    controls = bindings.with_interrupt(controls, "basic.cancel")
    return bindings.with_quit(controls, "basic.quit", beside="edit.clear")


def _read(path: str) -> dict[str, list[Key]]:
    """Apply the entries in order. Each adds keys to a command, or with a `-` takes keys away."""
    entries = read_jsonc(path)
    if not isinstance(entries, list | None):
        raise Failure("config", f"{path}: not a JSON array")
    bound = {command: keys_of(names) for command, names in _DEFAULTS.items()}
    for command, keys in (_entry(path, each) for each in entries or ()):
        name = command.removeprefix("-")
        rest = [key for key in bound.get(name, ()) if key not in keys]
        bound[name] = keys + rest if name == command else rest
    return {command: keys for command, keys in bound.items() if not _ELSEWHERE.match(command)}


def _entry(path: str, entry: object) -> tuple[str, list[Key]]:
    if isinstance(entry, dict) and isinstance(more := entry.get("keys", []), list):
        command, names = entry.get("command"), [entry["key"], *more] if "key" in entry else more
        if isinstance(command, str) and names and all(isinstance(name, str) for name in names):
            return command, list(map(_key, names))
    raise Failure("config", f'{path}: an entry lacks its "command" or its "key"')


def _key(name: str) -> Key:
    """In Gemini CLI, `meta` means the Command key, and a capital letter implies Shift."""
    name = name.strip()
    if re.search(r"(?i)\b(return|esc|control|super|command|win)\b|\w-\w", name):
        # It rejects these spellings, which other agents accept.
        return Key(name)
    shift = "shift+" if re.search(r"(^|\+)[A-Z]$", name) else ""
    return key_of(shift + name.lower().replace("meta+", "cmd+"))
