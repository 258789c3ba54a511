"""One live agent: who it is, and the evidence gathered about it."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from tmux_agents.agents.adapter import Setup
from tmux_agents.agents.discovery import FoundAgent
from tmux_agents.agents.profiles import Profile
from tmux_agents.agents.records import PaneObservation, ProcessStart, RecordFacts, Records
from tmux_agents.agents.token_counter import TokenCounter
from tmux_agents.core.action_rules import Controls
from tmux_agents.core.clock_changes import set_back
from tmux_agents.core.conversation import RunDetails, UsageLimit
from tmux_agents.core.decide import IN_A_WAIT, REDRAW, SETTLED, decide
from tmux_agents.core.dialog import Dialog
from tmux_agents.core.evidence import Evidence, Report, Turn, Verdict
from tmux_agents.core.hook_reports import HookReport, Tie
from tmux_agents.core.layout import Pane
from tmux_agents.core.origin import Origin
from tmux_agents.core.recipe import picked, value_in
from tmux_agents.core.rest import time_to_drain
from tmux_agents.core.screens.classify import last_reply
from tmux_agents.core.screens.reading import Reading
from tmux_agents.core.screens.rules import ScreenRules
from tmux_agents.core.states import USAGE_LIMIT, Source, State
from tmux_agents.core.tokens import Tokens
from tmux_agents.host.processes import Process, ProcessTable, lineage
from tmux_agents.host.tmux_snapshot import Capture
from tmux_agents.store.agent_rows import StoredAgent
from tmux_agents.watcher.dialog_history import DialogHistory
from tmux_agents.watcher.live_controls import LiveControls
from tmux_agents.watcher.open_waits import OpenWaits
from tmux_agents.watcher.screen_history import ScreenHistory

log = logging.getLogger(__name__)

# A start time that has moved back by more than this means that the clock was set back.
_SET_BACK = 5.0


class LiveAgent:
    """Only its own methods change it. `Roster.update` then stores and announces the change.

    Its `set_` and `mark_` methods are for the watcher. A feature calls a method of `Roster` or
    `Watcher`, such as `Roster.rename`, which also checks, stores and announces the change.

    An agent with no profile is a job that some tool reports on, and its screen is never read.
    """

    def __init__(
        self, agent_id: str, name: str, kind: str, pane: Pane, process: Process, table: ProcessTable
    ) -> None:
        self.id, self.name, self.kind = agent_id, name, kind
        self.pane, self.process = pane, process
        self.started = table.started(process)
        self.found: FoundAgent | None = None
        self.origin = Origin()
        self.last_conversation: str | None = None
        # Agents with the same number share their usage limits. It is a hash, and is never stored.
        self.account: int | None = None
        # What its launch line sets, and what its own settings give otherwise.
        self._flagged = self._configured = RunDetails()
        # What its screen last said. A record learns of a change only with the next prompt.
        self._shown = RunDetails()
        self.live_controls = LiveControls()
        self.records: Records | None = None
        self.token_counter: TokenCounter | None = None
        # Its config folder, if we read that kind's files.
        self.home: str | None = None
        self._unreadable = False
        self.report: Report | None = None
        self.heard: Turn | None = None
        self.screen_history = ScreenHistory()
        self.dialog_history = DialogHistory()
        self.facts = RecordFacts()
        self.waits = OpenWaits()
        self.verdict = Verdict(State.STARTING, Source.PROCESS, since=self.started)
        self.unseen = False
        self.attention = False
        self.in_foreground = True
        self.gone = self.stopping = self.interrupting = False
        self._cwd: str | None = None
        self.queued = 0
        self.has_retry = False
        # A message would go as soon as its pane allowed that.
        self.is_awaited = False
        self.was_suspended = False
        # Keys pressed up to this second were meant for the plugin, not for the agent.
        self.excused_until = 0
        # The last second in which a client was seen to press a key here, for whatever purpose.
        self.last_key_at = 0
        # When it was last seen at rest, with nothing left in its own queue.
        self.last_rest_at = 0.0
        # Actions on one agent take turns.
        self.acting = asyncio.Lock()
        self._waiters: set[asyncio.Future[None]] = set()
        self._table = table

    @property
    def profile(self) -> Profile | None:
        return self.found.profile if self.found else None

    @property
    def capture(self) -> Capture:
        return self.screen_history.capture

    @property
    def reading(self) -> Reading:
        return self.screen_history.reading

    @property
    def dialog(self) -> Dialog | None:
        showing = self.dialog_history.showing
        return showing.dialog if showing else None

    @property
    def cwd(self) -> str | None:
        # A process on its way out has no directory, and its history needs the last one.
        self._cwd = self.facts.cwd or self._table.cwd(self.process.pid) or self._cwd
        return None if self.remote else self._cwd

    @property
    def environment(self) -> Mapping[str, str]:
        return self._table.environment(self.process.pid)

    @property
    def remote(self) -> str | None:
        return self.found.remote if self.found else None

    @property
    def takes_messages(self) -> bool:
        """Any program can imitate an agent's screen, so a remote one must be vouched for."""
        vouched_for = self.origin.launched or self.origin.adopted
        return self.found is not None and (vouched_for or not self.remote)

    @property
    def conversation_id(self) -> str | None:
        """The id in its files or hooks, or until they give one, the id that it started with."""
        if self.records is None:
            return self.origin.tied or self.last_conversation or self.origin.conversation
        known = self.facts.conversation_id
        return known or (None if self.verdict.turn else self.origin.conversation)

    @property
    def noted(self) -> RunDetails:
        """A resumed record describes an earlier launch, until this one has had a turn."""
        recorded = self.facts.conversation.noted
        if self.facts.conversation.turn or self.verdict.turn:
            known = recorded.over(self._flagged)
        elif self._configured.permissions == "skip":
            known = self._flagged.over(replace(recorded, permissions="skip"))
        else:
            known = self._flagged.over(recorded)
        return self._shown.over(known).over(self._configured)

    @property
    def window(self) -> int | None:
        """How many tokens its context holds. A record names the model without a flag's suffix."""
        noted, flagged = self.noted, self._flagged.model or ""
        model = flagged if flagged.startswith(noted.model or "") else noted.model or ""
        return noted.window or (self.profile.window_of(model) if self.profile else None)

    @property
    def usage_limit(self) -> UsageLimit | None:
        """The limit that ended its last turn, if its record says when that resets."""
        conversation, reason = self.facts.conversation, self.verdict.reason
        turn = conversation.turn
        if turn is None or turn.ending is None:
            return None
        # Codex 0.144 records no failure, and can cover it at once by offering a cheaper model.
        is_covered = turn.doubtful and reason == "model_menu"
        return conversation.limit if is_covered or USAGE_LIMIT in (turn.reason, reason) else None

    @property
    def tokens(self) -> Tokens:
        return self.token_counter.tokens(lost=self.facts.lost) if self.token_counter else Tokens()

    @property
    def warning(self) -> str | None:
        if self._unreadable:
            return "its files could not be read, so figures are missing; see the sidecar's log"
        caveat = self.profile.caveat(self.facts.version) if self.profile else None
        warnings = (*self.controls.warnings, self.facts.warning, caveat)
        return "; ".join(filter(None, warnings)) or None

    @property
    def controls(self) -> Controls:
        return self.live_controls.current

    @property
    def evidence(self) -> Evidence:
        return Evidence(
            started=self.started,
            suspended=self.process.stopped,
            reading=self.reading if self.found else None,
            changed_at=self.screen_history.changed_at,
            reading_since=self.screen_history.reading_since,
            resized_at=self.screen_history.resized_at,
            recorded=self.facts.record is not None,
            record_awaited=self.facts.awaited,
            record_lost=self.facts.lost,
            loading=self.facts.loading,
            resumed=self.facts.resumed,
            status=self.facts.status,
            turn=self.facts.conversation.turn if self.records else self.heard,
            heard=self.heard,
            subagents=self.facts.subagents or 0,
            report=self.report,
            waiting=bool(self.waits),
            waited_at=self.waits.last_ended,
        )

    def continue_from(self, row: StoredAgent) -> None:
        """Take over the state and the timers that an earlier sidecar stored."""
        self.verdict, self.unseen = row.verdict, row.info.unseen
        self.origin = replace(row.origin, ending=False)
        if row.verdict.reason == IN_A_WAIT:
            # Its request is about to be made again.
            self.waits = OpenWaits(time.time())
        # A start time is worked out from the clock, so it moves when the clock is set.
        moved = self.started - row.info.started - 0.5
        if moved < -_SET_BACK:
            self.verdict = set_back(row.verdict, -moved)
        elif abs(moved) > 0.5:
            self.started = row.info.started
        # On macOS it stays, so there only a timer that lies ahead shows what has happened.
        if (ahead := self.verdict.since - time.time()) > _SET_BACK:
            self.follow_clock(ahead)

    def restart_timers(self, now: float) -> None:
        self.started, self.verdict = now, replace(self.verdict, since=now)

    def follow_clock(self, set_back_by: float) -> None:
        self.started -= set_back_by
        self.verdict = set_back(self.verdict, set_back_by)

    def set_name(self, name: str) -> None:
        self.name = name

    def set_pane(self, pane: Pane) -> None:
        self.pane = pane

    def set_origin(self, origin: Origin) -> None:
        self.origin = origin

    def set_report(self, report: Report | None) -> None:
        self.report = report

    def set_queued(self, count: int, *, has_retry: bool) -> None:
        self.queued, self.has_retry = count, has_retry

    def set_awaited(self, *, is_awaited: bool) -> None:
        self.is_awaited = is_awaited

    def set_attention(self, *, raised: bool) -> None:
        self.attention = raised

    def excuse_keys_until(self, second: int) -> None:
        self.excused_until = second

    def mark_key(self, second: int) -> None:
        self.last_key_at = second

    def mark_seen(self) -> None:
        self.unseen = False

    def mark_gone(self) -> None:
        self.gone = True
        self.wake_waiters()

    @contextmanager
    def being_stopped(self) -> Iterator[None]:
        """Inside this block it gets no message, and an exit is recorded as `stopped`."""
        self.stopping = True
        self.waits.forget()
        try:
            yield
        finally:
            self.stopping = False
            self.wake_waiters()

    @contextmanager
    def being_interrupted(self) -> Iterator[None]:
        """Count a turn that ends in this block as interrupted, since some screens do not say."""
        self.interrupting = self.verdict.state is State.RUNNING
        self.waits.forget()
        try:
            yield
        finally:
            self.interrupting = False

    def identify(self, found: FoundAgent) -> None:
        """Tie it to a profile and a process. This is repeated when a wrapper starts the program."""
        if self.found is None or self.found.program != found.program:
            self._open_records(found)
        if self.profile is not found.profile:
            self.screen_history.forget()
        self.live_controls.follow(found.profile, time.time())
        self.found, self.process = found, found.process

    def _open_records(self, found: FoundAgent) -> None:
        pid, arguments, profile = found.process.pid, found.invocation.arguments, found.profile
        environment, cwd = self._table.environment(pid), self._table.cwd(pid)
        adapter, home = profile.adapter, profile.home(environment, cwd)
        self.records, self.token_counter, self._unreadable = None, None, False
        self.home = home
        setup = Setup(home, cwd, arguments, environment) if home else None
        self.live_controls = LiveControls(setup)
        if adapter and home and setup:
            launch = ProcessStart(pid, found.process.born, self.started, arguments, cwd)
            self.records = adapter.records(launch, self._table, home)
            if adapter.metering:
                self.token_counter = TokenCounter(
                    adapter.metering, home, self.started, adapter.lines
                )
            self._flagged = adapter.flagged(arguments)
            self._configured = adapter.configured(setup)
            self.account = hash(repr((type(adapter), home, adapter.account(setup))))
            chosen = home if environment.get(adapter.home_variable) else None
            self.origin = replace(self.origin, home=chosen, model=self._flagged.model)
        else:
            self._flagged = profile.flagged(arguments)
            resumed = value_in(arguments, profile.launch.resume)
            self.origin = replace(self.origin, conversation=resumed or self.origin.conversation)
        self.origin = replace(
            self.origin, kept=picked(profile.launch.kept + profile.launch.limits, arguments)
        )

    def check_process(self) -> bool:
        """Read its process again, and return whether that still runs in its pane."""
        chain: list[Process] = []
        for process in lineage(self._table, self.process.pid):
            chain.append(process)
            if process.pid == self.pane.pid:
                break
        else:
            return False
        if chain[0].born != self.process.born:
            return False
        self.process = chain[0]
        self.was_suspended |= self.process.stopped
        # Under `script` and the like there are two terminals, and it must lead on both.
        self.in_foreground = chain[0].group == chain[0].foreground and any(
            process.group == chain[-1].foreground for process in chain
        )
        return True

    def see(self, capture: Capture, now: float) -> None:
        before, profile = self.reading, self.profile
        if profile is None:
            self.screen_history.keep_unread(capture)
            return
        counts = self.records is None
        self.screen_history.see(
            capture,
            profile.screen,
            now,
            self.verdict,
            remote=bool(self.remote),
            counts=counts,
            interrupting=self.interrupting,
        )
        if self.reading.takes_keys:
            self._shown = RunDetails(permissions=self.reading.permissions)
        moved_on = self.reading.state is State.RUNNING or self.reading.last_turn != before.last_turn
        if self.heard and self.heard.ending and moved_on and now > self.heard.at + SETTLED:
            # A turn that no hook has told of: they may have been removed.
            self.heard = None

    def hear(self, heard: HookReport) -> None:
        if heard.tie and heard.tie.conversation != self.origin.tied:
            self.heard = None
        if heard.tie:
            tie = heard.tie
            self.origin = replace(self.origin, tied=tie.conversation, tied_path=tie.path)
        self.heard = heard.turn or self.heard

    def read_records(self, now: float) -> bool:
        """Read its files, and return whether they say anything new about its state."""
        if self.records is None:
            return False
        before = self.evidence
        redrawing = now - self.screen_history.resized_at < REDRAW
        tie = Tie(self.origin.tied, self.origin.tied_path) if self.origin.tied else None
        sight = PaneObservation(
            self.capture.view, self.reading, self.screen_history.activity, now, redrawing, tie
        )
        try:
            self.facts = self.records.read(sight)
        except Exception as fault:
            # The reader may have lost a turn's end. From here on the screen and hooks decide.
            self._give_up_counting(fault)
            known, self.records = self.facts, None
            self.facts = RecordFacts(
                cwd=known.cwd, version=known.version, shared=known.shared, threads=known.threads
            )
        self.last_conversation = self.facts.conversation_id or self.last_conversation
        if self.facts.untied and self.reading.state is State.RUNNING:
            self.last_conversation = None
        return self.evidence != before

    def count_tokens(self, *, backlog_only: bool = False) -> bool:
        """Count one slice of its records, and return whether more is left."""
        record, earlier = self.facts.record, self.origin.records
        if record and earlier[-1:] != (record,):
            records = (*(path for path in earlier if path != record), record)
            self.origin = replace(self.origin, records=records)
        if self.token_counter is None or not self.origin.records:
            return False
        try:
            if not backlog_only:
                self.token_counter.follow(self.origin.records, self.facts.relatives)
            self.token_counter.step()
        except Exception as fault:
            self._give_up_counting(fault)
            return False
        return self.token_counter.behind

    def _give_up_counting(self, fault: Exception) -> None:
        """A fault in a reader must not freeze the badge, or keep the agent from being retired."""
        log.error("cannot read the files of %s", self.name, exc_info=fault)
        self.token_counter, self._unreadable = None, True

    def decide(self, now: float) -> None:
        before, self.verdict = self.verdict, decide(self.evidence, self.verdict, now)
        if self.verdict.turn != before.turn:
            self.unseen = self.verdict.state is State.COMPLETE
        if self.verdict.state is State.IDLE or time_to_drain(self.verdict, now) == 0:
            self.last_rest_at = now
        if self.verdict.state is State.IDLE and before.state is not State.IDLE:
            self.waits.forget()

    def see_dialog(self, now: float) -> None:
        if self.verdict.state is not State.BLOCKED:
            self.dialog_history.void()
            return
        subagents = self.token_counter.subagents() if self.token_counter else ()
        self.dialog_history.see(
            self.profile.screen if self.profile else ScreenRules(),
            self.screen_history,
            self.verdict,
            self.facts,
            now,
            subagents=bool(self.facts.subagents) or any(s.state == "running" for s, _ in subagents),
            key_at=self.last_key_at,
        )

    async def changed(self, timeout: float | None = None) -> None:
        """Wait until it has been looked at again, or its messages have changed, or it has gone."""
        waiter = asyncio.Future[None]()
        self._waiters.add(waiter)
        try:
            await asyncio.wait([waiter], timeout=0.01 if self.gone else timeout)
        finally:
            self._waiters.discard(waiter)

    def wake_waiters(self) -> None:
        while self._waiters:
            self._waiters.pop().set_result(None)

    def last_reply(self, *, of_last_turn: bool = False) -> str | None:
        conversation = self.facts.conversation
        if self.facts.record:
            return conversation.reply if conversation.replied or not of_last_turn else None
        return last_reply(self.profile.screen, self.capture.view) if self.profile else None
