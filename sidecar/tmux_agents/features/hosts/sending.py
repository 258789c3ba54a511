"""`send`, the prompt and `wait`, for an agent on another host. They outlast a broken link."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.message import USER, WAITING, Message, Predecessor, check_with_reply, checked
from tmux_agents.core.protocol import Answer, UnparsedRequest
from tmux_agents.core.states import State
from tmux_agents.features.hosts.forwarding import find_live, forward, time_left
from tmux_agents.features.hosts.host import Host
from tmux_agents.features.hosts.hosts import Hosts
from tmux_agents.features.hosts.translation import parsed
from tmux_agents.features.messages.messenger import message_ids
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.host.timeouts import within
from tmux_agents.watcher.watcher import Watcher

# A host that has not answered this long after a deadline is taken to be stalled.
_GRACE = 2.0
# A link that is only suspected of having stalled announces nothing when it recovers.
_LOOK_AGAIN = 1.0


@dataclass(frozen=True)
class Sending:
    """The arguments of `send` and `compose` that say what to send."""

    text: str
    now: bool = False
    command: bool = False
    # The ids of the agents that the message waits for.
    after: tuple[str, ...] = ()
    with_reply: bool = False

    @classmethod
    def of(cls, request: UnparsedRequest) -> Sending:
        try:
            return parsed({k: v for k, v in request.arguments.items() if v is not None}, cls)
        except ValueError as error:
            raise Failure("usage", f"the request is wrong: {error}") from None


class HostMessenger:
    def __init__(self, watcher: Watcher, outbox: Outbox, hosts: Hosts) -> None:
        self._hosts = hosts
        self._agents, self._outbox, self._rows = watcher.host_agents, outbox, outbox.rows

    async def send(self, host: Host, request: UnparsedRequest) -> Answer:
        arguments, [message_id] = request.arguments, message_ids(request.peer.request_id, 1)
        # A repeated request finds its message in the store, and only goes on waiting for it.
        if self._rows.get(message_id) is None:
            agent = await find_live(host, self._agents, arguments["target"])
            self.post(host, agent, Sending.of(request), message_id)
        wait, deadline = bool(arguments.get("wait")), arguments.get("deadline")
        return await self.follow(host, message_id, wait=wait, deadline=deadline)

    def check(self, agent: AgentInfo, what: Sending) -> str:
        """Refuse what the host would, as far as we can tell. Return the text as it is stored."""
        if agent.state is State.EXITED:
            raise Failure("agent_exited", f"{agent.name} has exited")
        if not agent.takes_messages:
            raise Failure(
                "not_permitted", f"{agent.name} takes no messages, on its own host either"
            )
        if what.with_reply:
            check_with_reply(has_after=bool(what.after), command=what.command)
        self._outbox.check_line(agent.id, agent.name)
        return checked(what.text, command=what.command)

    def post(self, host: Host, agent: AgentInfo, what: Sending, message_id: str) -> Message:
        """Store a message for the host, once for each id."""
        if stored := self._rows.get(message_id):
            return stored
        return self.store(host, agent, what, message_id)

    def store(self, host: Host, agent: AgentInfo, what: Sending, message_id: str) -> Message:
        text = self.check(agent, what)
        after = tuple(Predecessor(each, self._name_of(each), 0) for each in what.after)
        message = Message(
            message_id,
            agent.id,
            agent.name,
            USER,
            time.time(),
            now=what.now,
            command=what.command,
            after=after,
            with_reply=what.with_reply,
        )
        return host.outbox.post(message, text, is_reachable=host.is_reachable)

    async def follow(
        self, host: Host, message_id: str, *, wait: bool = False, deadline: float | None = None
    ) -> Answer:
        """Return once the message is delivered or held, or with `wait` once it is answered."""

        def message() -> Message:
            found = self._rows.get(message_id)
            assert found is not None
            return found

        def answer_here(outcome: str) -> Answer:
            if not wait:
                return {"message": message().as_json()}
            agent = self._described(message().agent, message().to)
            waited: Answer = {"agent": agent, "outcome": outcome, "reply": None, "warnings": []}
            return {"message": message().as_json(), **waited}

        async def attempt() -> Answer | None:
            # Its machine may have come back under another name.
            current = self._hosts.of(message().agent) or host
            if message().is_taken and current.is_reachable:
                there = deadline and current.clock.time_there(deadline)
                request = {"id": message_id, "wait": wait, "deadline": there}
                return await current.ask("follow_message", request)
            if not message().is_taken and message().status not in WAITING:
                return answer_here("exited" if message().reason == "agent_exited" else "error")
            if not current.is_reachable and message().agent in self._agents.exited:
                return answer_here("exited")
            is_held = not current.is_reachable or message().reason == "storage"
            return answer_here("") if is_held and not wait else None

        await host.first_attempt()
        answer = await _across_outages(host, attempt, deadline) or answer_here("timeout")
        self._outbox.mark_told(message_id)
        return answer

    async def wait(self, host: Host, request: UnparsedRequest) -> Answer:
        """The host cannot wait for the messages that it does not have yet, so those go first."""
        agent_id, deadline = request.arguments["target"], request.arguments.get("deadline")
        states = str(request.arguments.get("until") or "").lower().replace(",", " ").split()

        def answer_here(outcome: str) -> Answer:
            return {
                "agent": self._described(agent_id, agent_id),
                "outcome": outcome,
                "warnings": [],
            }

        async def attempt() -> Answer | None:
            if host.is_reachable:
                is_all_there = all(each.is_taken for each in host.outbox.waiting(agent_id))
                return await forward(host, request) if is_all_there else None
            if agent_id not in self._agents.live:
                return answer_here("done" if State.EXITED in states else "exited")
            return answer_here("done") if host.trouble and State.UNKNOWN in states else None

        await host.first_attempt()
        return await _across_outages(host, attempt, deadline) or answer_here("timeout")

    def _name_of(self, agent_id: str) -> str:
        info = self._agents.find(agent_id)
        return info.name if info else agent_id

    def _described(self, agent_id: str, name: str) -> Answer:
        if info := self._agents.find(agent_id):
            return info.as_json()
        raise Failure("agent_exited", f"{name} has exited, or its host is no longer configured")


async def _across_outages(
    host: Host, attempt: Callable[[], Awaitable[Answer | None]], deadline: float | None
) -> Answer | None:
    """Try again at each change of the link, until there is an answer. None is a timeout."""
    while True:
        left = time_left(deadline)
        job = asyncio.ensure_future(attempt())
        try:
            if await within(None if left is None else max(left, 0) + _GRACE, job) and job.result():
                return job.result()
        except Failure as failure:
            if failure.code != "host_down":
                raise
        if host.is_retired:
            cause = f"{host.name} has changed in config.toml, so this stopped waiting"
            raise Failure("host_down", f"{cause}; `outbox` shows any message", {"retryable": False})
        if (left := time_left(deadline)) is not None and left <= 0:
            return None
        await host.next_change(min(left or _LOOK_AGAIN, _LOOK_AGAIN))
