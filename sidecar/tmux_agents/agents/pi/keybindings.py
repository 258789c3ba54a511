"""Works out pi's keys from its `keybindings.json`."""

from __future__ import annotations

import codecs
import os
import re
from dataclasses import replace
from pathlib import Path

from tmux_agents.agents.adapter import Setup
from tmux_agents.agents.key_bindings import KeyBindings, keys_of
from tmux_agents.agents.settings_file import read_json
from tmux_agents.core.action_rules import Controls
from tmux_agents.core.errors import Failure
from tmux_agents.core.keys import Key, key_of
from tmux_agents.host.json_lines import Record

_SUBMIT, _FOLLOW_UP, _NEWLINE = "tui.input.submit", "app.message.followUp", "tui.input.newLine"
_INTERRUPT, _EXIT = "app.interrupt", "app.exit"
_DEFAULTS = {
    _SUBMIT: "enter",
    _FOLLOW_UP: "alt+enter",
    _NEWLINE: "shift+enter ctrl+j",
    _INTERRUPT: "escape",
    _EXIT: "ctrl+d",
}
# The names that earlier releases used, which pi still accepts.
_OLD_NAMES = {
    "submit": _SUBMIT,
    "followUp": _FOLLOW_UP,
    "newLine": _NEWLINE,
    "interrupt": _INTERRUPT,
    "exit": _EXIT,
}
_RESERVED = [
    *(key_of(f"ctrl+{letter}") for letter in "abcdefgkloptuvwxyz"),
    *keys_of("alt+b alt+d alt+f alt+y tab shift+tab"),
]
# These actions belong to a list or a search, or give way to the ones that we use.
_ELSEWHERE = re.compile(
    r"tui\.select\.|select(Up|Down|Page|Confirm|Cancel)|app\.(tree|models)\."
    r"|app\.session\.(toggle|rename|delete)|tui\.altScreen\.search.|.*deleteCharForward|\$schema"
)


def bindings_file(setup: Setup) -> str:
    return os.path.join(setup.home, "keybindings.json")


def rebound_controls(setup: Setup, usual: Controls) -> Controls:
    path = bindings_file(setup)
    try:
        settings = read_json(path) or {}
    except Failure as failure:
        return replace(usual, notice=f"{failure}, so pi keeps its default keys")
    bindings = KeyBindings(path, _keys(settings), _RESERVED)
    # Between turns, the key for a follow-up submits too.
    controls = bindings.with_submit(usual, _SUBMIT, _FOLLOW_UP)
    controls = bindings.with_quit(bindings.with_interrupt(controls, _INTERRUPT), _EXIT)
    if controls != usual and Path(path).read_bytes().startswith(codecs.BOM_UTF8):
        cause = f"{path} has a byte order mark, so some versions of pi ignore it"
        return usual.without_keys(f"{cause}: save it without one, and restart pi")
    return controls


def _keys(settings: Record) -> dict[str, list[Key]]:
    bound = {action: keys_of(names) for action, names in _DEFAULTS.items()}
    for name, value in settings.items():
        action, names = _OLD_NAMES.get(name, name), value if isinstance(value, list) else [value]
        is_superseded = action != name and action in settings
        if all(isinstance(each, str) for each in names) and not is_superseded:
            bound[action] = list(map(key_of, names))
    # The editor takes these for a newline before it looks for its submit key.
    bound[_SUBMIT] = [key for key in bound[_SUBMIT] if key not in keys_of("alt+enter ctrl+j")]
    return {action: keys for action, keys in bound.items() if not _ELSEWHERE.match(action)}
