"""The requests behind `dialog` and `answer`, and behind typing from the board."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.dialog import Option
from tmux_agents.core.errors import Failure
from tmux_agents.core.keys import is_key_name
from tmux_agents.core.limits import check_size
from tmux_agents.core.message import checked, without_controls
from tmux_agents.core.protocol import Answer, Handlers, Peer, TargetRequest
from tmux_agents.core.states import State
from tmux_agents.core.tmux_options import KEYS_SENT, assign
from tmux_agents.features.dialogs.answering import Answering, showing_of
from tmux_agents.features.dialogs.choice import chosen
from tmux_agents.features.dialogs.keys import Input
from tmux_agents.features.dialogs.typing_into import type_into
from tmux_agents.features.messages.messenger import Messenger, SendOptions, message_ids
from tmux_agents.features.teamwork.callers import is_an_agent
from tmux_agents.watcher.events import AgentChange
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True, kw_only=True)
class DialogRequest(TargetRequest):
    # An answer is to follow, so an agent is refused now.
    to_answer: bool = False


@dataclass(frozen=True, kw_only=True)
class AnswerRequest(TargetRequest):
    choice: str
    dialog: str
    text: str | None = None
    # The tmux client whose popup the person uses.
    client: str | None = None


@dataclass(frozen=True, kw_only=True)
class TypeRequest(TargetRequest):
    key: str | None = None
    text: str | None = None
    paste: bool = False
    # The id of the dialog that the person saw, if there was one.
    dialog: str | None = None
    client: str | None = None


class DialogRequests:
    def __init__(self, watcher: Watcher, messenger: Messenger) -> None:
        self._watcher, self._roster, self._messenger = watcher, watcher.roster, messenger
        self.handlers: Handlers = {
            "dialog": self._dialog,
            "answer": self._answer,
            "type": self._type,
        }
        watcher.events.agent_changed.subscribe(self._remove_stamp)

    def _remove_stamp(self, change: AgentChange) -> None:
        """Leave no option of ours in the pane of an agent that has exited."""
        if change.after.state is State.EXITED and change.after.pane in self._watcher.panes:
            self._watcher.publisher.send_with_badges(assign(change.after.pane, KEYS_SENT, None))

    async def _dialog(self, request: DialogRequest) -> Answer:
        if request.to_answer:
            await self._refuse_agents(request.peer)
        agent = await self._watcher.find(request.target)
        dialog, info = agent.dialog, self._roster.info_of(agent.id)
        return {"dialog": dialog.as_json() if dialog else None, "agent": info.as_json()}

    async def _answer(self, request: AnswerRequest) -> Answer:
        await self._refuse_agents(request.peer)
        agent = self._roster.resolve(request.target)
        # A caller that hangs up must not leave a text pasted and not sent.
        return await self._watcher.run_to_end(self._give(agent, request))

    async def _give(self, agent: LiveAgent, request: AnswerRequest) -> Answer:
        text = None if request.text is None else checked(request.text, command=False)
        async with agent.acting:
            showing = showing_of(agent, request.dialog.strip().lower())
            has_notes = showing.sighting.reading.rules.text_key is not None
            option = chosen(
                showing.dialog, request.choice, has_text=text is not None, may_omit_text=has_notes
            )
            answering = Answering(self._watcher, agent, showing, request.client)
            await answering.give(option, text if option.needs_text else None)
            told = self._tell(agent, option, text, request.peer)
        return {
            "agent": self._roster.info_of(agent.id).as_json(),
            "answered": option.as_json(),
            **told,
        }

    def _tell(self, agent: LiveAgent, option: Option, text: str | None, peer: Peer) -> Answer:
        """Send what the agent should do instead of what was denied, as a message."""
        if text is None or option.needs_text:
            return {}
        [message_id] = message_ids(peer.request_id, 1)
        try:
            how = SendOptions(now=True, ahead=True)
            message = self._messenger.post(None, agent, text, message_id, how)
        except Failure as failure:
            return {"warnings": [f"the dialog is answered, but the text was not sent: {failure}"]}
        return {"message": message.as_json()}

    async def _type(self, request: TypeRequest) -> Answer:
        await self._refuse_agents(request.peer)
        agent = self._roster.resolve(request.target)
        await type_into(self._watcher, agent, _input_of(request), request.dialog, request.client)
        return {}

    async def _refuse_agents(self, peer: Peer) -> None:
        if await is_an_agent(self._watcher, peer):
            raise Failure("not_permitted", "only a person can answer a dialog, or type into a pane")


def _input_of(request: TypeRequest) -> Input:
    if request.key is not None:
        if not is_key_name(request.key):
            raise Failure("usage", f"{request.key!r} is no key; name it as tmux does, such as C-c")
        return Input(key=request.key)
    check_size(request.text or "")
    text = without_controls(request.text or "")
    if not text:
        raise Failure("usage", "there is no key and no text to type")
    return Input(pasted=text) if request.paste else Input(typed=text)
