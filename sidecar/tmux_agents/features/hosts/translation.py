"""Turns what a host sends into our own names and times, and makes its text safe to show.

A value of the wrong type raises ValueError.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import msgspec

from tmux_agents.core.agent_activity import AgentActivity
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.dialog import Dialog
from tmux_agents.core.errors import Failure
from tmux_agents.core.host_names import on_host
from tmux_agents.core.message import USER, MessageStatus
from tmux_agents.core.names import is_name
from tmux_agents.core.states import Source, State
from tmux_agents.core.text import one_line, printable

_T = TypeVar("_T")
# An id goes into tmux commands unquoted.
_ID = re.compile(r"[0-9a-z][0-9a-z-]{0,63}")
_LONGEST_FIELD, _LONGEST_NOTE = 1024, 16 << 10
_LARGEST_NUMBER, _LATEST_TIME = 1 << 53, 1 << 33
# Under these keys an answer has agents' names or ids, times, and places in the host's tmux.
_NAMES = ("agent", "agents", "shared_by", "after", "to", "to_id")
_TIMES = ("at", "created", "until")
_PLACES = ("pane", "window", "session")
# These come from the agents themselves, so each front end already takes care over them.
_VERBATIM = ("screen", "reply", "text", "patch", "path", "renamed_from")
_STATES, _SOURCES = frozenset(map(str, State)), frozenset(map(str, Source))


@dataclass(frozen=True)
class MessageState:
    """What a host says has become of a message."""

    id: str
    to: str
    to_id: str
    status: MessageStatus
    reason: str | None = None
    detail: str | None = None
    until: float | None = None
    after: tuple[str, ...] = ()
    preview: str = ""


@dataclass(frozen=True)
class Translation:
    host: str
    # The seconds to add to the host's times.
    shift: int
    # Whether this outbox has the message of that id. Any other is named with its host.
    is_ours: Callable[[str], bool]
    # Whether one of the host's agents has that name.
    is_agent: Callable[[str], bool]

    def agent(self, found: Mapping[str, Any]) -> AgentInfo:
        fields = _plain(found)
        # A later release may know more states than this one.
        fields["state"] = fields["state"] if fields["state"] in _STATES else State.UNKNOWN
        fields["source"] = fields["source"] if fields["source"] in _SOURCES else Source.PROCESS
        info = parsed({**fields, "pane": "", "pid": 0, "window": None, "session": None}, AgentInfo)
        # These reach tmux's options as they are.
        if not (_ID.fullmatch(info.id) and is_name(info.name)):
            raise ValueError("an agent's id or name is no plain word")
        return replace(
            info,
            host=self.host,
            id=on_host(self.host, info.id),
            name=on_host(self.host, info.name),
            kind=info.kind if is_name(info.kind) else "agent",
            permissions=info.permissions if is_name(info.permissions or "") else None,
            resumed_from=info.resumed_from and on_host(self.host, info.resumed_from),
            forked_from=info.forked_from and on_host(self.host, info.forked_from),
            since=int(self._time(info.since)),
            started=int(self._time(info.started)),
            resets_at=info.resets_at and int(self._time(info.resets_at)),
        )

    def activity(self, item: Mapping[str, Any]) -> AgentActivity:
        """Read an agent of the stream that `serving.py` sends."""
        about = _plain({key: item[key] for key in ("now", "turn", "earlier_dialogs")})
        return AgentActivity(
            self.agent(item["agent"]),
            parsed(about["now"], str) if about["now"] else None,
            parsed(about["turn"], str),
            parsed(self.answer(item["dialog"]), Dialog) if item["dialog"] else None,
            tuple(parsed(about["earlier_dialogs"], list[str])),
        )

    def message(self, found: Mapping[str, Any]) -> MessageState:
        """Its id is left as the host has it."""
        return parsed({**self.answer(_plain(found)), "id": found["id"]}, MessageState)

    def answer(self, value: Any, key: str = "") -> Any:
        """Translate any part of an answer. `key` is the one that it was found under."""
        if isinstance(value, list):
            return [self.answer(each, key) for each in value]
        if isinstance(value, dict):
            return self._object(value)
        if key in _PLACES and isinstance(value, str):
            return None
        if isinstance(value, str) and key not in _VERBATIM:
            text = printable(value[:_LONGEST_NOTE])
            return on_host(self.host, one_line(text)) if key in _NAMES else text
        return self._time(value) if key in _TIMES and value else value

    def failure(self, failure: Failure) -> Failure:
        return Failure(failure.code, self.note(str(failure)), self.answer(failure.detail))

    def note(self, text: str) -> str:
        """Say where an error or a warning is from.

        A command that it suggests must not reach an agent of the same name on this machine.
        """

        def with_host(found: re.Match[str]) -> str:
            command, last = found[1], found[2]
            is_id = re.fullmatch(r"[0-9a-f][0-9a-f-]{11,}", last)
            is_branch = command.endswith(("diff", "merge", "discard", "undo"))
            is_there = self.is_agent(last) or is_id or is_branch
            return f"`{command} {on_host(self.host, last)}`" if is_there else found[0]

        suggestion = r"`((?:tmux-agents |attach)[a-z ]*?) ([\w./-]+)`"
        said = re.sub(suggestion, with_host, printable(text[:_LONGEST_NOTE]))
        said = re.sub(r"`tmux-agents [a-z]+ %[^`]*`", r"\g<0> there", said)
        return f"on {self.host}: {said}"

    def _object(self, found: dict[str, Any]) -> dict[str, Any]:
        if {"id", "kind", "state", "since"} <= found.keys():
            return self.agent(found).as_json()
        fields = {printable(key): self.answer(value, key) for key, value in found.items()}
        if "to_id" in fields:
            message_id, sender = fields["id"], fields["from"]
            fields["id"] = on_host(None if self.is_ours(message_id) else self.host, message_id)
            fields["from"] = on_host(None if sender == USER else self.host, sender)
        return fields

    def _time(self, moment: float) -> float:
        return min(max(moment + self.shift, 0), _LATEST_TIME)


def parsed(value: object, kind: type[_T]) -> _T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None


def _plain(value: Any) -> Any:
    """Put each text on one line of a bounded length, and refuse a number beyond all reason."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, str):
        return one_line(value[:_LONGEST_FIELD])
    if value and (abs(value) > _LARGEST_NUMBER or math.isnan(value)):
        raise ValueError("a number is out of range")
    return value
