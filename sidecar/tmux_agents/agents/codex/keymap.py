"""Works out Codex's keys from its `tui.keymap` setting.

Codex refuses to start if two actions share a key, so an action that is not listed has its default.
"""

from __future__ import annotations

from dataclasses import replace

from tmux_agents.agents.records import table_at
from tmux_agents.core.action_rules import Controls
from tmux_agents.core.keys import ENTER, TAB, Key, key_of
from tmux_agents.host.json_lines import Record


def remapped_controls(settings: Record, usual: Controls) -> Controls:
    keymap = table_at(settings, "tui", "keymap")
    return _with_interrupt_keys(_with_submit_keys(usual, keymap), keymap)


def _with_submit_keys(usual: Controls, keymap: Record) -> Controls:
    # A binding for the composer takes the place of the global one.
    composer = table_at(keymap, "global") | table_at(keymap, "composer")
    submit = _typed(composer.get("submit"), ENTER)
    queue = _typed(composer.get("queue"), TAB)
    if submit is None:
        cause = "its tui.keymap leaves no single key that submits a message"
        hint = 'set composer.submit to a key such as "enter", and restart it'
        return replace(usual, problem=f"{cause}: {hint}")
    key = (queue or submit) if usual.submit == TAB.typed else submit
    dialogs = (*table_at(keymap, "approval").values(), *table_at(keymap, "list").values())
    may_answer = key != usual.submit or any(TAB in _keys(binding) for binding in dialogs)
    return replace(usual, submit=key, submit_command=submit, careful=may_answer)


def _with_interrupt_keys(usual: Controls, keymap: Record) -> Controls:
    binding = table_at(keymap, "chat").get("interrupt_turn")
    names = [key.tmux_name for key in _keys(binding) if key.tmux_name]
    if binding is None or "Escape" in names:
        return usual
    # Ctrl-C cannot be given another meaning.
    fixed = [name for name in usual.stop.interrupt if name != "Escape"]
    return replace(usual, stop=replace(usual.stop, interrupt=(*names[:1], *fixed)))


def _typed(binding: object, default: Key) -> str | None:
    keys = [default] if binding is None else _keys(binding)
    return default.typed if default in keys else next(filter(None, (k.typed for k in keys)), None)


def _keys(binding: object) -> list[Key]:
    """A binding is one key or a list of keys. An empty list unbinds the action."""
    names = binding if isinstance(binding, list) else [binding]
    return [key_of(name) for name in names if isinstance(name, str)]
