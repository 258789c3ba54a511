"""The board's client for the sidecar: everything that it does to agents and their messages."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tmux_agents.client.sidecar_client import SidecarClient
from tmux_agents.core.agent_info import AgentInfo, agent_info_of
from tmux_agents.core.errors import Failure
from tmux_agents.core.known_fields import from_known_fields
from tmux_agents.core.message import Message, MessageStatus, Predecessor, Retry
from tmux_agents.core.recipe import LaunchChoice
from tmux_agents.core.user_actions import UserAction
from tmux_agents.host.paths import ServerPaths

# The outbox page has this many of an agent's delivered and cancelled messages.
_OLD_MESSAGES = 20


@dataclass(frozen=True)
class Keystroke:
    """A key by its tmux name, or a text, for the pane while it shows `dialog` or none."""

    dialog: str | None
    key: str | None = None
    text: str | None = None
    paste: bool = False


@dataclass(frozen=True)
class Started:
    """What a resume or a restore has started, and what went wrong."""

    # Each exited agent's id, with the id of the agent that continues it.
    successors: Mapping[str, str]
    warnings: tuple[str, ...]


class Controller:
    """Any thread may use it. Agents are named by id, because a name can pass to another agent."""

    def __init__(
        self, paths: ServerPaths, client: str | None, surroundings: Mapping[str, Any]
    ) -> None:
        self._paths, self._client, self._surroundings = paths, client, surroundings

    def answer(
        self, agent_id: str, dialog_id: str, choice: str, text: str | None
    ) -> tuple[str, list[str]]:
        """Return the label of the option that was chosen, and the warnings."""
        request = {"target": agent_id, "dialog": dialog_id, "choice": choice, "text": text}
        answer = SidecarClient(self._paths).answer_dialog({**request, "client": self._client})
        return answer["answered"]["label"], answer.get("warnings", [])

    def type(self, agent_id: str, stroke: Keystroke) -> None:
        request = {**vars(stroke), "target": agent_id, "client": self._client}
        # `ask` would repeat it to the next sidecar, and the last one may have typed it.
        if SidecarClient(self._paths).ask_if_running("type", arguments=request) is None:
            raise Failure("no_sidecar", "the sidecar ended, and the last key may be lost")

    def interrupt(self, agent_id: str) -> tuple[bool, list[str]]:
        """Return whether it was in a turn, and the warnings."""
        answer = self._ask("interrupt", {"target": agent_id})
        return answer["interrupted"], answer["warnings"]

    def stop(self, agent_id: str, *, force: bool) -> list[str]:
        """Return the warnings."""
        return list(self._ask("stop", {"target": agent_id, "force": force}, 90)["warnings"])

    def resume(self, target: str) -> Started:
        """Take the id of an exited agent or of a conversation."""
        answer = self._ask("resume", {**self._surroundings, "target": target}, None)
        return Started({target: answer["agent"]["id"]}, tuple(answer["warnings"]))

    def fork(
        self, agent_id: str, kind: str | None, worktree: str | None
    ) -> tuple[AgentInfo, list[str]]:
        """Return the new agent, and the warnings."""
        request = {**self._surroundings, "target": agent_id, "kind": kind, "worktree": worktree}
        answer = self._ask("fork", request, None)
        return agent_info_of(answer["agent"]), answer["warnings"]

    def launch_choices(self, beside: AgentInfo) -> list[LaunchChoice]:
        """List the kinds and presets that are installed on that agent's machine."""
        found = self._ask("choices", {"here": beside.cwd or "/", "agent": beside.id})["choices"]
        return [from_known_fields(LaunchChoice, each) for each in found if each["installed"]]

    def restore(self) -> Started:
        answer = self._ask("restore", dict(self._surroundings), None)
        results = answer["agents"]
        left = [
            f"{e['lost']['name']} not restored: {e['reason']}" for e in results if not e["agent"]
        ]
        started = {each["lost"]["id"]: each["agent"]["id"] for each in results if each["agent"]}
        return Started(started, (*left, *answer["warnings"]))

    def send(self, agent_id: str, text: str, request_id: str | None = None) -> Message:
        """Return as soon as the outbox has the message. It takes each `request_id` only once."""
        request = {"targets": [agent_id], "text": text, "client": self._client or ""}
        sidecar = SidecarClient(self._paths)
        answer = sidecar.ask("compose", request, timeout=60, request_id=request_id)
        return _message(answer["messages"][0])

    def retry(self, agent_id: str) -> Message:
        return _message(self._ask("retry", {"target": agent_id})["message"])

    def messages(self, agent_id: str) -> list[Message]:
        found = self._ask("agent_outbox", {"id": agent_id, "latest": _OLD_MESSAGES})
        return [_message(each) for each in found["messages"]]

    def message_text(self, message_id: str) -> str:
        return str(self._ask("message_text", {"id": message_id})["text"])

    def edit(self, message_id: str, text: str) -> Message:
        return _message(self._ask("edit", {"id": message_id, "text": text})["message"])

    def cancel(self, message_id: str) -> Message:
        return _message(self._ask("cancel", {"id": message_id})["message"])

    def resend(self, message_id: str) -> Message:
        return _message(self._ask("resend", {"id": message_id, "asked_at": time.time()})["message"])

    def release(self, agent_id: str) -> list[Message]:
        return [_message(each) for each in self._ask("release", {"target": agent_id})["messages"]]

    def user_actions(self) -> list[UserAction]:
        return [from_known_fields(UserAction, each) for each in self._ask("actions", {})["actions"]]

    def _ask(self, op: str, request: dict[str, Any], timeout: float | None = 60) -> dict[str, Any]:
        return SidecarClient(self._paths).ask(op, request, timeout=timeout)


def _message(found: Mapping[str, Any]) -> Message:
    """Read back what a message's JSON shows of it."""
    return from_known_fields(
        Message,
        found,
        agent=found["to_id"],
        sender=found["from"],
        status=MessageStatus(found["status"]),
        after=tuple(Predecessor("", name, 0) for name in found.get("after", ())),
        retry=Retry("", 0, found["retry"]) if found.get("retry") else None,
    )
