"""A dialog that an agent shows, as users and scripts see it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tmux_agents.core.known_fields import from_known_fields
from tmux_agents.core.states import Word

# The reasons of the dialogs whose answer lets something happen that cannot be taken back.
CONSENTS = ("permission", "trust")


class Effect(Word):
    # This once, and nothing more.
    ALLOW = "allow"
    # It lasts, or it changes the permission mode.
    ALLOW_ALWAYS = "allow_always"
    DENY = "deny"


@dataclass(frozen=True)
class Option:
    """The OPTION object of the JSON output."""

    number: int
    label: str
    effect: Effect | None = None
    # Choosing it needs a text, as "Type something" does.
    needs_text: bool = False
    # What the agent says under or beside the label.
    description: str = ""

    def as_json(self) -> dict[str, object]:
        return dict(vars(self))


@dataclass(frozen=True)
class Dialog:
    """The DIALOG object of the JSON output. A dialog that cannot be parsed has no options."""

    # This names one showing. The same command, asked again, has another id.
    id: str
    reason: str
    # The whole question and command.
    text: str
    options: tuple[Option, ...] = ()
    # The command or the question alone, on one line.
    summary: str = ""
    # The pane cuts `text` off, and the agent's record could not supply the rest.
    cut: bool = False

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Dialog:
        options = (
            from_known_fields(Option, each, effect=each["effect"] and Effect(each["effect"]))
            for each in fields["options"]
        )
        return from_known_fields(cls, fields, options=tuple(options))

    def as_json(self) -> dict[str, object]:
        return {**vars(self), "options": [option.as_json() for option in self.options]}
