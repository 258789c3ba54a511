"""What other tools say through tmux options: reported states and attention flags."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from tmux_agents.core import tmux_options
from tmux_agents.core.evidence import Report
from tmux_agents.core.layout import Pane, Session
from tmux_agents.core.names import is_name
from tmux_agents.core.states import State
from tmux_agents.core.tmux_options import is_on
from tmux_agents.host.tmux import Tmux
from tmux_agents.host.tmux_snapshot import own_options

_REPORTS = (
    tmux_options.REPORT,
    tmux_options.REPORT_KIND,
    tmux_options.JMUX_STATE,
    tmux_options.JMUX_SINCE,
    tmux_options.JMUX_KIND,
)
_FLAGS = (tmux_options.ATTENTION, tmux_options.JMUX_ATTENTION)


@dataclass(frozen=True)
class ExternalReport:
    report: Report
    kind: str
    # The pane or session whose options hold it.
    holder: str


class ExternalReports:
    def __init__(self, tmux: Tmux) -> None:
        self._tmux = tmux
        self._listed: dict[str, str] = {}
        self._own: dict[str, dict[str, str]] = {}
        self._reports: dict[str, ExternalReport] = {}
        self._withdrawals: list[str] = []
        # The panes and sessions that ask for attention, and those of them that ask through jmux.
        self.flagged: set[str] = set()
        self.flagged_by_jmux: set[str] = set()

    async def refresh(
        self, panes: Mapping[str, Pane], sessions: Mapping[str, Session], now: float
    ) -> set[str]:
        """Read the options that have changed, and return the panes that they belong to.

        A session's option shows through in all its panes, so a listing cannot say who holds it.
        """
        listed = {pane.id: pane.reported for pane in panes.values() if pane.reported}
        changed = {pane for pane in panes if listed.get(pane) != self._listed.get(pane)}
        holders = sorted(changed.union(*(panes[pane].sessions for pane in changed)))
        if holders:
            found = await asyncio.to_thread(own_options, self._tmux, holders, _REPORTS + _FLAGS)
            for holder, values in zip(holders, found, strict=True):
                self._take(holder, values, now)
        self._listed = listed
        for gone in self._own.keys() - panes.keys() - sessions.keys():
            self._take(gone, {}, now)
        raised = {name: self._raised(name) for name in _FLAGS}
        self.flagged_by_jmux = raised[tmux_options.JMUX_ATTENTION]
        self.flagged = {session.id for session in sessions.values() if session.attention}
        self.flagged.update(*raised.values())
        return changed

    def on(self, holder: str) -> ExternalReport | None:
        return self._reports.get(holder)

    def end_report(self, holder: str) -> None:
        if self._reports.pop(holder, None):
            self._withdraw(holder, _REPORTS)

    def lower_flag(self, holder: str) -> None:
        self.flagged.discard(holder)
        self.flagged_by_jmux.discard(holder)
        self._withdraw(holder, (*_FLAGS, tmux_options.SESSION_ATTENTION))

    def take_withdrawals(self) -> list[str]:
        """Hand over the tmux commands that unset the reports and flags that have ended."""
        commands, self._withdrawals = self._withdrawals, []
        return commands

    def _raised(self, name: str) -> set[str]:
        return {holder for holder, values in self._own.items() if is_on(values.get(name, ""))}

    def _withdraw(self, holder: str, names: tuple[str, ...]) -> None:
        self._withdrawals += [tmux_options.assign(holder, name, None) for name in names]
        for name in names:
            self._own.get(holder, {}).pop(name, None)
        # The same value may be set again before the next listing.
        self._listed = dict.fromkeys(self._listed, "")

    def _take(self, holder: str, values: dict[str, str], now: float) -> None:
        before = self._own.pop(holder, {})
        if any(values.values()):
            self._own[holder] = values
        if all(values.get(name, "") == before.get(name, "") for name in _REPORTS):
            return
        self._reports.pop(holder, None)
        own_word = values.get(tmux_options.REPORT)
        word = own_word or values.get(tmux_options.JMUX_STATE)
        state = Report.state_of(word) or State.UNKNOWN if word else State.EXITED
        if state is not State.EXITED:
            kind = values.get(
                tmux_options.REPORT_KIND if own_word else tmux_options.JMUX_KIND, ""
            ).lower()
            since = "" if own_word else values.get(tmux_options.JMUX_SINCE, "")
            at = min(now, int(since)) if since.isdecimal() and len(since) == 10 else now
            named = kind if is_name(f"{kind}-999") else "agent"
            self._reports[holder] = ExternalReport(Report(state, at), named, holder)
