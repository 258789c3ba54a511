"""The profile tables that say how to start an agent, send it text and stop it."""

from __future__ import annotations

from dataclasses import dataclass, replace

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
    # If the user passes any of these flags, we do not choose the conversation's id.
    session_unless: Words = ()
    resume: Words = ()
    # In these, `{file}` stands for the conversation's file, and `{new}` for the copy's id.
    fork: Words = ()
    # Its fork works in the original's directory, wherever it is started.
    fork_stays: bool = False
    picker: Words = ()
    system_prompt: Words = ()
    # Flags that pass a first message. It carries the role if there is no system prompt flag.
    first_message: Words = ()
    tools: Words = ()
    # Flags that a resume passes again: `kept` set permissions, and `limits` set other limits.
    kept: Words = ()
    limits: Words = ()
    # Other flags that a resume passes again: `repeated` take a value, and `switches` do not.
    repeated: Words = ()
    switches: Words = ()
    # A pattern for the whole update menu, whose group `selected` is the highlighted row, and the
    # row to choose.
    update_menu: Pattern | None = None
    update_choice: str | None = None


@dataclass(frozen=True)
class StopRules:
    """The `[stop]` table of a profile. Keys have tmux's names."""

    # These keys are tried one after another until the turn ends.
    interrupt: Words = ()
    # If set, this is typed into an empty composer and submitted instead of pressing `quit`.
    command: str | None = None
    # These keys are pressed one after another at an empty composer.
    quit: Words = ()
    # These interrupt keys would clear a draft, or open a menu under a shared daemon.
    harsh: Words = ()
    # An argument that marks a child process as shared with other panes.
    spare: Words = ()


@dataclass(frozen=True)
class SendRules:
    """The `[send]` table of a profile."""

    submit: str = "enter"
    # Whether the submit key may follow the paste without a check of the screen in between.
    at_once: bool = False
    # How long a paste must have shown before the submit key follows it.
    pause_ms: int = 0
    # Where text that is submitted during a turn shows: `record`, `screen`, or None with no queue.
    queue: str | None = None
    # What the composer shows in place of a long paste.
    chip: Pattern | None = None
    # Whether the composer has a greatest height, and shows only the end of a longer text.
    scrolls: bool = False
    # What the composer and the record show in place of a line that names a picture's file.
    picture: Pattern | None = None
    # What the screen shows while a hook may still refuse the prompt.
    checking: Pattern | None = None
    # False if it never puts a prompt that it has refused back in the composer.
    hands_back: bool = True
    # The keys that empty the composer. Each is pressed for as long as it removes something.
    clear: Words = ()
    # Whether text that a paste might damage is put in a file, which the agent is told to read.
    long_by_file: bool = False
    # Whether a one-word command runs only from the completion list, which a space would close.
    bare_commands: bool = False


@dataclass(frozen=True)
class Controls:
    """The keys that drive one running agent: its profile's, as its own settings change them."""

    # The characters that submit a message, and those that submit a slash command.
    submit: str = SUBMIT_KEYS["enter"]
    submit_command: str = SUBMIT_KEYS["enter"]
    # The submit key could answer a dialog, so it waits until the paste shows in the composer.
    careful: bool = False
    stop: StopRules = StopRules()
    # Its screen can look idle during a turn, so an open turn in its record permits an interrupt.
    hides_turns: bool = False
    # The keys that empty the composer.
    clear: Words = ()
    # Why no message can be typed into this agent, and what the user can change.
    problem: str | None = None
    # Why no key can end its turn, and what the user can change.
    interrupt_problem: str | None = None
    # What else the user should know about its settings. It holds nothing back.
    notice: str | None = None

    @property
    def warnings(self) -> list[str]:
        every = (self.problem, self.interrupt_problem, self.notice)
        return list(dict.fromkeys(filter(None, every)))

    def without_keys(self, cause: str) -> Controls:
        """Return controls with which nothing is typed, so that `stop` sends a signal."""
        stop = replace(self.stop, interrupt=(), quit=())
        return replace(self, stop=stop, problem=cause, interrupt_problem=cause)
