"""The requests behind `report` and `attention`. They set tmux options that the watcher reads."""

from __future__ import annotations

import asyncio
import contextlib
from dataclasses import dataclass

from tmux_agents.core import names, tmux_options
from tmux_agents.core.errors import Failure
from tmux_agents.core.evidence import Report
from tmux_agents.core.protocol import Answer, Handlers, Request
from tmux_agents.core.states import State
from tmux_agents.features.reports.attention import lower_flag, raise_flag
from tmux_agents.features.teamwork.callers import named_or_own_pane
from tmux_agents.watcher.description import describe
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True, kw_only=True)
class ReportRequest(Request):
    state: str
    kind: str | None = None
    pane: str | None = None


@dataclass(frozen=True, kw_only=True)
class AttentionRequest(Request):
    # An agent, a pane or a session. The default is the caller's pane.
    target: str | None = None
    clear: bool = False


class ReportRequests:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self.handlers: Handlers = {"report": self._report, "attention": self._attention}

    async def _report(self, request: ReportRequest) -> Answer:
        watcher, state = self._watcher, Report.state_of(request.state)
        if state is None:
            words = ", ".join(str(state) for state in State if state is not State.EXITED)
            raise Failure("usage", f"{request.state!r} is no state; use {words} or clear")
        if request.kind is not None:
            names.check_word(request.kind, "kind")
        pane = await named_or_own_pane(watcher, request.pane, request.peer)
        ends = state is State.EXITED
        commands = [tmux_options.assign(pane.id, tmux_options.REPORT, None if ends else state)]
        if ends or request.kind:
            commands.insert(0, tmux_options.assign(pane.id, tmux_options.REPORT_KIND, request.kind))
        with watcher.reconciler.reported_through(request.peer.pid):
            await asyncio.to_thread(watcher.tmux.batch, commands)
            await watcher.observe(rescan=True)
        agents = watcher.roster.in_pane(pane.id)
        return {"pane": pane.id, "agent": describe(agents[0]).as_json() if agents else None}

    async def _attention(self, request: AttentionRequest) -> Answer:
        holder = await self._holder(request)
        await (lower_flag if request.clear else raise_flag)(self._watcher, holder)
        raised = holder in self._watcher.reports.flagged
        return {"pane" if holder[0] == "%" else "session": holder, "attention": raised}

    async def _holder(self, request: AttentionRequest) -> str:
        watcher, target = self._watcher, request.target
        if target is None or target.startswith("%"):
            return (await named_or_own_pane(watcher, target, request.peer)).id
        try:
            return (await watcher.find(target)).pane.id
        except Failure:
            with contextlib.suppress(Failure):
                return watcher.session(target).id
            raise
