"""Works out Claude Code's keys from its `keybindings.json`."""

from __future__ import annotations

import os
from dataclasses import replace

from tmux_agents.agents.adapter import Setup
from tmux_agents.agents.settings_file import read_json
from tmux_agents.core.action_rules import Controls
from tmux_agents.core.errors import Failure
from tmux_agents.core.keys import CTRL_C, ENTER, ESCAPE, Key, key_of

_SUBMIT, _CANCEL, _INTERRUPT = "chat:submit", "chat:cancel", "app:interrupt"
_DEFAULTS = {ENTER: _SUBMIT, ESCAPE: _CANCEL, CTRL_C: _INTERRUPT}
# The contexts that are active while the composer has the keyboard.
_CONTEXTS = ("Chat", "Global")
_CHORD = "chord"

# The action of each key, or None if the key is unbound.
_Bindings = dict[Key, str | None]


def bindings_file(setup: Setup) -> str:
    return os.path.join(setup.home, "keybindings.json")


def rebound_controls(setup: Setup, usual: Controls) -> Controls:
    path = bindings_file(setup)
    try:
        bindings = _DEFAULTS | _read(path)
    except Failure as failure:
        return replace(usual, notice=f"{failure}, so Claude Code keeps its default keys")
    # A key that the user has given an action no longer edits the text.
    taken = {key.tmux_name for key, action in bindings.items() if action}
    usual = replace(usual, clear=tuple(key for key in usual.clear if key not in taken))
    return _with_stop_keys(_with_submit_key(usual, bindings, path), bindings, path)


def _read(path: str) -> _Bindings:
    """Read the user's bindings. The last one for a key counts, as it does in Claude Code."""
    settings = read_json(path)
    blocks = settings.get("bindings") if settings is not None else []
    if not isinstance(blocks, list) or not all(map(_is_block, blocks)):
        raise Failure("config", f'{path}: "bindings" is not an array of valid blocks')
    bindings: _Bindings = {}
    for block in (block for block in blocks if block["context"] in _CONTEXTS):
        chords: _Bindings = {}
        for name, action in block["bindings"].items():
            first, *rest = name.split() or [name]
            if not rest:
                bindings[key_of(first)] = action
            elif action:
                # After the first key of a chord, Claude Code only waits for the second.
                chords[key_of(first)] = _CHORD
        bindings |= chords
    return bindings


def _is_block(block: object) -> bool:
    if not (isinstance(block, dict) and isinstance(block.get("context"), str)):
        return False
    bindings = block.get("bindings")
    return isinstance(bindings, dict) and all(isinstance(a, str | None) for a in bindings.values())


def _with_submit_key(usual: Controls, bindings: _Bindings, path: str) -> Controls:
    # An unbound Enter reaches the text box itself, which submits.
    if bindings[ENTER] in (_SUBMIT, None):
        return usual
    keys = [key for key in _bound_to(bindings, _SUBMIT) if key != ESCAPE]
    if typed := next(filter(None, (key.typed for key in keys)), None):
        return replace(usual, submit=typed, submit_command=typed, careful=True)
    cause = f"{path} leaves no key that submits a message"
    return replace(usual, problem=f"{cause}: bind {_SUBMIT} to a key such as meta+enter")


def _with_stop_keys(usual: Controls, bindings: _Bindings, path: str) -> Controls:
    stop = usual.stop
    if bindings[CTRL_C] != _INTERRUPT:
        stop = replace(stop, quit=())
    if bindings[ESCAPE] == _CANCEL:
        return replace(usual, stop=stop)
    keys = (*_bound_to(bindings, _CANCEL), *_bound_to(bindings, _INTERRUPT))
    if name := next(filter(None, (key.tmux_name for key in keys)), None):
        return replace(usual, stop=replace(stop, interrupt=(name,)))
    cause = f"{path} leaves no key that ends a turn: bind {_CANCEL} to a key such as escape"
    return replace(usual, stop=replace(stop, interrupt=()), interrupt_problem=cause)


def _bound_to(bindings: _Bindings, action: str) -> list[Key]:
    # Claude Code does not recognise function keys.
    keys = (key for key, bound in bindings.items() if bound == action)
    return [key for key in keys if not key.name[1:].isdigit()]
