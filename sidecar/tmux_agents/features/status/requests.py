"""The requests behind `list`, `explain` and `rename`."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.layout import Session
from tmux_agents.core.protocol import Answer, Handlers, Request, TargetRequest
from tmux_agents.core.states import State
from tmux_agents.features.teamwork.callers import caller_of
from tmux_agents.watcher.description import describe
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True, kw_only=True)
class ListRequest(Request):
    all: bool = False
    session: str | None = None
    sessions: bool = False
    # Whether to say which of the agents is the caller.
    whoami: bool = False
    # Whether to say which panes are attached to other hosts' agents.
    views: bool = False


@dataclass(frozen=True, kw_only=True)
class RenameRequest(TargetRequest):
    name: str


class StatusRequests:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher, self._roster = watcher, watcher.roster
        self.handlers: Handlers = {
            "list": self._list,
            "find": self._find,
            "rename": self._rename,
            "explain": self._explain,
        }

    async def _list(self, request: ListRequest) -> Answer:
        await self._follow_config()
        await self._watcher.observe(rescan=True)
        sessions = list(self._watcher.sessions.values())
        agents = await self._watcher.listed(with_exited=request.all)
        if request.peer.via == "mcp":
            # An agent can do nothing with those on other hosts.
            agents = [agent for agent in agents if agent.host is None]
        if request.session is not None:
            sessions = [self._watcher.session(request.session)]
            agents = [agent for agent in agents if self._is_in(agent, sessions[0])]
        answer: Answer = {"agents": [agent.as_json() for agent in agents]}
        if request.whoami:
            caller = await caller_of(self._watcher, request.peer)
            answer["you"] = caller.id if caller else None
        if request.views:
            answer["views"] = self._watcher.host_agents.views
        if request.sessions:
            answer["sessions"] = [self._roll_up(session, agents) for session in sessions]
        warnings = [*self._watcher.config.problems, *self._roster.store.warnings]
        return answer | ({"warnings": warnings} if warnings else {})

    async def _find(self, request: TargetRequest) -> Answer:
        return {"agent": describe(await self._watcher.find(request.target)).as_json()}

    async def _rename(self, request: RenameRequest) -> Answer:
        agent = await self._watcher.find(request.target)
        self._roster.rename(agent, request.name.strip())
        await self._watcher.observe()
        # Its window may have been renamed with it, which `restore` must know.
        await self._watcher.observe(rescan=True)
        return {"agent": describe(agent).as_json()}

    async def _explain(self, request: TargetRequest) -> Answer:
        await self._follow_config()
        problems = self._watcher.config.problems
        try:
            agent = await self._watcher.find(request.target)
        except Failure as failure:
            raise Failure(failure.code, "; ".join((str(failure), *problems))) from None
        evidence = asdict(agent.evidence)
        if evidence["reading"]:
            # What the user is typing is nobody else's business.
            del evidence["reading"]["draft"], evidence["reading"]["last_turn"]
        evidence |= {"foreground": agent.in_foreground, "files": agent.facts.watched}
        answer = {
            "agent": describe(agent).as_json(),
            "why": agent.verdict.why,
            "evidence": evidence,
        }
        return answer | {"warnings": problems}

    async def _follow_config(self) -> None:
        """Whoever has just saved a profile expects this very answer to use it."""
        before = self._watcher.config
        self._watcher.check_config()
        if self._watcher.config is not before:
            await self._watcher.observe(list(self._watcher.panes))

    def _is_in(self, agent: AgentInfo, session: Session) -> bool:
        live = self._roster.get(agent.id)
        return session.id in live.pane.sessions if live else agent.session == session.id

    def _roll_up(self, session: Session, agents: list[AgentInfo]) -> Answer:
        members = [a for a in agents if a.state is not State.EXITED and self._is_in(a, session)]
        top = members[0].as_json() if members else {}
        return {
            "session": session.id,
            "name": session.name,
            **{key: top.get(key) for key in ("state", "since", "pane")},
            "attention": session.id in self._watcher.reports.flagged,
            "agents": [agent.name for agent in members],
        }
