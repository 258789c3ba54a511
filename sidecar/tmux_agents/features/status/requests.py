"""Answers to the commands that are about states: list, watch, explain, report and the like."""

from __future__ import annotations

import asyncio
import re
import time
from dataclasses import asdict

from tmux_agents.core import names, tmux_options
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.evidence import Report
from tmux_agents.core.layout import Client, Pane, Session
from tmux_agents.core.rollup import by_need, needs_user
from tmux_agents.core.states import State
from tmux_agents.features.navigation.visit_history import VisitHistory
from tmux_agents.features.plugin.config_reload import ConfigReload
from tmux_agents.features.teamwork.callers import caller_of, pane_of
from tmux_agents.host.panes import go_to
from tmux_agents.server.request_socket import Answer, Handler, Request
from tmux_agents.watcher.description import describe
from tmux_agents.watcher.events import event
from tmux_agents.watcher.watcher import Watcher

# An agent that was only just started gets this long to draw itself.
_DRAWN = 3.0


class BadgeRequests:
    def __init__(self, watcher: Watcher, config_reload: ConfigReload) -> None:
        self._watcher, self._roster, self._config_reload = watcher, watcher.roster, config_reload
        self._histories = VisitHistory()
        self.handlers: dict[str, Handler] = {
            "list": self._list,
            "watch": self._watch,
            "find": self._find,
            "rename": self._rename,
            "explain": self._explain,
            "report": self._report,
            "attention": self._attention,
            "next": self._next,
            "adopt": self._adopt,
        }

    async def _list(self, request: Request) -> Answer:
        await self._follow_config()
        await self._watcher.observe(rescan=True)
        sessions = list(self._watcher.sessions.values())
        agents = by_need(self._roster.infos.values())
        agents += self._roster.exited() if request["all"] else []
        if request["session"] is not None:
            sessions = [self._session(request["session"])]
            agents = [agent for agent in agents if self._is_in(agent, sessions[0])]
        answer: Answer = {"agents": [agent.as_json() for agent in agents]}
        if request["whoami"]:
            caller = await caller_of(self._watcher, request)
            answer["you"] = caller.id if caller else None
        if request["sessions"]:
            answer["sessions"] = [self._roll_up(session, agents) for session in sessions]
        warnings = [*self._watcher.config.problems, *self._roster.store.warnings]
        return answer | ({"warnings": warnings} if warnings else {})

    async def _watch(self, request: Request) -> Answer:
        for agent in by_need(self._roster.infos.values()):
            request.stream(event("state", agent=agent.as_json()))
        with self._watcher.events.heard_by(request.stream):
            return await asyncio.Future[Answer]()

    async def _find(self, request: Request) -> Answer:
        return {"agent": describe(await self._watcher.find(request["target"])).as_json()}

    async def _rename(self, request: Request) -> Answer:
        agent = await self._watcher.find(request["target"])
        self._roster.rename(agent, request["name"].strip())
        await self._watcher.observe()
        return {"agent": describe(agent).as_json()}

    async def _explain(self, request: Request) -> Answer:
        await self._follow_config()
        problems = self._watcher.config.problems
        try:
            agent = await self._watcher.find(request["target"])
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

    async def _report(self, request: Request) -> Answer:
        state = Report.state_of(request["state"])
        if state is None:
            words = ", ".join(str(state) for state in State if state is not State.EXITED)
            raise Failure("usage", f"{request['state']!r} is no state; use {words} or clear")
        if request["kind"] is not None:
            names.check_word(request["kind"], "kind")
        pane = await self._pane(request["pane"], request)
        ends = state is State.EXITED
        commands = [tmux_options.assign(pane.id, tmux_options.REPORT, None if ends else state)]
        if ends or request["kind"]:
            commands.insert(
                0, tmux_options.assign(pane.id, tmux_options.REPORT_KIND, request["kind"])
            )
        self._watcher.reconciler.reporters.add(request.pid)
        try:
            await self._set(commands)
        finally:
            self._watcher.reconciler.reporters.discard(request.pid)
        agents = self._roster.in_pane(pane.id)
        return {"pane": pane.id, "agent": describe(agents[0]).as_json() if agents else None}

    async def _attention(self, request: Request) -> Answer:
        target = request["target"]
        if target is None or target.startswith("%"):
            holder = (await self._pane(target, request)).id
        else:
            try:
                holder = (await self._watcher.find(target)).pane.id
            except Failure:
                if not any(target in (s.id, s.name) for s in self._watcher.sessions.values()):
                    raise
                holder = self._session(target).id
        is_pane = holder[0] == "%"
        if request["clear"]:
            self._watcher.reports.lower_flag(holder)
            await self._watcher.observe()
        else:
            name = tmux_options.ATTENTION if is_pane else tmux_options.SESSION_ATTENTION
            await self._set([tmux_options.assign(holder, name, "1")])
        raised = holder in self._watcher.reports.flagged
        return {"pane" if is_pane else "session": holder, "attention": raised}

    async def _adopt(self, request: Request) -> Answer:
        self._config_reload.check_config()
        pane, config = await self._pane(request["pane"], request), self._watcher.config
        if await caller_of(self._watcher, request):
            raise Failure("not_permitted", "no setting lets an agent adopt a pane; ask the user")
        if pane.ignored:
            raise Failure("not_permitted", f"pane {pane.id} is never read; unset @agent-ignore")
        await self._watcher.observe([pane.id])
        shown = [agent.kind for agent in self._roster.in_pane(pane.id) if agent.found]
        kind = request["kind"] or "".join(shown[:1])
        profile = config.profiles.get(kind.strip().lower())
        if profile is None:
            hint = "; ".join((f"give --kind one of {', '.join(config.profiles)}", *config.problems))
            if not kind:
                raise Failure("usage", f"no agent is recognised in pane {pane.id}; {hint}")
            raise Failure("not_found", f"{kind!r} is no kind of agent; {hint}")
        deadline = time.monotonic() + _DRAWN
        while not (agent := await self._watcher.adopt(pane, profile)):
            if time.monotonic() > deadline:
                cause = f"pane {pane.id} shows no composer or dialog of {profile.label}"
                raise Failure("not_found", f"{cause}; start it there first, or check --kind")
            await asyncio.sleep(0.2)
        while agent.verdict.state is State.STARTING and time.monotonic() < deadline:
            await agent.changed(0.2)
        return {"agent": self._roster.info_of(agent.id).as_json(), "warnings": []}

    async def _next(self, request: Request) -> Answer:
        watcher = self._watcher
        await watcher.observe(rescan=True)
        client = watcher.client(request["client"])
        pane = self._histories.next_stop(client, self._needy(client))
        if pane not in watcher.panes:
            return {"pane": None, "agent": None}
        await asyncio.to_thread(go_to, watcher.tmux, client.name, pane)
        agents = self._roster.in_pane(pane)
        return {"pane": pane, "agent": describe(agents[0]).as_json() if agents else None}

    def _needy(self, client: Client) -> list[str]:
        flagged = self._watcher.reports.flagged - {client.session}
        return [
            *(agent.pane for agent in by_need(self._roster.infos.values()) if needs_user(agent)),
            *(
                pane.id
                for pane in self._watcher.panes.values()
                if pane.id in flagged
                or (pane.active and pane.window_active and flagged.intersection(pane.sessions))
            ),
        ]

    async def _follow_config(self) -> None:
        """Whoever has just saved a profile expects this very answer to use it."""
        before = self._watcher.config
        self._config_reload.check_config()
        if self._watcher.config is not before:
            await self._watcher.observe(list(self._watcher.panes))

    async def _set(self, commands: list[str]) -> None:
        await asyncio.to_thread(self._watcher.tmux.batch, commands)
        await self._watcher.observe(rescan=True)

    async def _pane(self, named: str | None, request: Request) -> Pane:
        """The pane that was named, else the caller's."""
        await self._watcher.observe(rescan=True)
        panes = self._watcher.panes
        if named is None:
            named = pane_of(self._watcher, request)
        if named is None:
            raise Failure("usage", "this is not running in a pane; name one, such as %3")
        if not re.fullmatch(r"%\d+", named):
            raise Failure("usage", f"{named!r} is no pane id; they look like %3")
        if named not in panes:
            raise Failure("not_found", f"there is no pane {named}")
        return panes[named]

    def _session(self, target: str) -> Session:
        for session in self._watcher.sessions.values():
            if target in (session.id, session.name):
                return session
        raise Failure("not_found", f"there is no session {target!r}")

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
