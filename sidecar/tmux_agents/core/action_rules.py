"""A profile's tables that say how its agent is started, sent text and stopped."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.recipe import Words
from tmux_agents.core.screens.rules import Pattern

SUBMIT_KEYS = {"enter": "\r", "tab": "\t"}


@dataclass(frozen=True)
class LaunchRules:
    """The `[launch]` table of a profile. In its flags, `{}` stands for the value."""

    command: Words = ()
    key: str | None = None
    always: Words = ()
    model: Words = ()
    default_model: str | None = None
    effort: Words = ()
    efforts: Words = ()
    # The menu asks for an effort unless something else gives one.
    asks_effort: bool = False
    ask: Words = ()
    skip: Words = ()
    session: Words = ()
    # With any of these among the user's arguments, the conversation is not ours to name.
    session_unless: Words = ()
    resume: Words = ()
    picker: Words = ()
    system_prompt: Words = ()
    # Flags that give it a first message, which carries the role where no system prompt can.
    first_message: Words = ()
    tools: Words = ()
    # What a resume passes again: flags that set its permissions, and those that set other limits.
    kept: Words = ()
    limits: Words = ()
    # Other flags that it passes again: those with values, and those without.
    repeated: Words = ()
    switches: Words = ()
    # An update menu, whole, with a group `selected` for its highlighted row; the row to choose.
    update_menu: Pattern | None = None
    update_choice: str | None = None


@dataclass(frozen=True)
class StopRules:
    """The `[stop]` table of a profile. Keys have tmux's names."""

    # Tried in turn, until the turn ends.
    interrupt: Words = ()
    # Typed into an empty composer and submitted, in place of `quit`.
    command: str | None = None
    # Pressed in turn, at an empty composer.
    quit: Words = ()
    # The keys that would clear a draft, or under a shared daemon open a menu.
    harsh: Words = ()
    # An argument that marks a child process as shared with other panes.
    spare: Words = ()


@dataclass(frozen=True)
class SendRules:
    """The `[send]` table of a profile."""

    submit: str = "enter"
    # Whether the submit key may follow the paste at once, without a look in between.
    at_once: bool = False
    # How long a paste must have shown before the submit key follows it.
    pause_ms: int = 0
    # Where text that is submitted during a turn shows: `record`, `screen`, or None with no queue.
    queue: str | None = None
    # What the composer shows in place of a long paste.
    chip: Pattern | None = None
    # Whether a text that might not survive a paste goes into a file, which it is told to read.
    long_by_file: bool = False
    # Whether it runs a one-word command only from its completion list, which a space would close.
    bare_commands: bool = False
