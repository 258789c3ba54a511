"""Chooses keys for an agent whose settings give each action a list of keys."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tmux_agents.core.action_rules import Controls
from tmux_agents.core.keys import ENTER, ESCAPE, Key, key_of


def keys_of(names: str) -> list[Key]:
    """Parse key names that are separated by spaces."""
    return list(map(key_of, names.split()))


@dataclass(frozen=True)
class KeyBindings:
    """The keys of the actions that are active while the composer has the keyboard."""

    # Where the user can change them.
    source: str
    keys: Mapping[str, Sequence[Key]]
    # Keys that do something else by default. They are never used in place of a usual key, even
    # if the user has freed them, because the agent may have rejected the user's file.
    reserved: Sequence[Key]

    def only_for(self, *actions: str, beside: str = "") -> list[Key]:
        """List the keys that do one of these actions, and no other but `beside`."""
        others = (keys for name, keys in self.keys.items() if name not in (*actions, beside))
        taken = {key for keys in others for key in keys}
        return [key for name in actions for key in self.keys.get(name, ()) if key not in taken]

    def with_submit(self, usual: Controls, *actions: str) -> Controls:
        keys = self.only_for(*actions)
        if ENTER in keys:
            return usual
        spare = (key.typed for key in keys if key not in (*self.reserved, ESCAPE))
        if typed := next(filter(None, spare), None):
            return replace(usual, submit=typed, submit_command=typed, careful=True)
        cause = f"{self.source} leaves no key that is sure to submit a message"
        hint = f"bind ctrl+enter to {actions[0]} and to nothing else, and restart the agent"
        return replace(usual, problem=f"{cause}: {hint}")

    def with_interrupt(self, usual: Controls, action: str) -> Controls:
        keys, stop = self.only_for(action), usual.stop
        if ESCAPE in keys:
            return usual
        spare = (key.tmux_name for key in keys if key not in (*self.reserved, ENTER))
        if name := next(filter(None, spare), None):
            return replace(usual, stop=replace(stop, interrupt=(name,) * len(stop.interrupt)))
        cause = f"{self.source} leaves no key that is sure to end a turn"
        hint = f"bind escape to {action} and to nothing else, and restart the agent"
        return replace(
            usual, stop=replace(stop, interrupt=()), interrupt_problem=f"{cause}: {hint}"
        )

    def with_quit(self, usual: Controls, action: str, beside: str = "") -> Controls:
        """Drop the usual quit key if it has another meaning, so that `stop` sends a signal."""
        names = {key.tmux_name for key in self.only_for(action, beside=beside)}
        if names.issuperset(usual.stop.quit):
            return usual
        return replace(usual, stop=replace(usual.stop, quit=()))
