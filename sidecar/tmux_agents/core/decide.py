"""Decides an agent's state from the evidence. No source of evidence always wins.

This is the only place where evidence becomes a state.
"""

from __future__ import annotations

from dataclasses import replace

from tmux_agents.core.clock_changes import is_ahead
from tmux_agents.core.evidence import Evidence, Status, Turn, Verdict
from tmux_agents.core.screens.reading import Reading
from tmux_agents.core.states import Ending, Source, State

# How long an agent's record may lag behind its status file.
RECORD_LAG = 0.5
# How long a screen must stand still before it overrules an event.
SETTLED = 2.0
# A redraw can be caught half done; an unreadable screen counts only when it lasts.
REDRAW = 1.0
# Without a record, a single frame is not enough to show that a turn or the start-up has ended.
FRAME_GAP = 0.1
# An agent that has never been ready is `starting` for at most this long.
START_UP = 20.0
# The limit while the screen is blank. OpenCode first computes for 10 s, or waits 90 s for npm.
BLANK_START_UP = 120.0
# A dialog appears on the screen within this long after its hook.
DRAWN = 0.7
# An agent goes on within this long after the end of a wait that it had put in the background.
WAKING = 3.0
# The reason of a `running` agent whose turn has ended, but for such a wait.
IN_A_WAIT = "waiting"
_SOON = 0.05
_SPINNER_LAG = 0.5
# The screen rule for a prompt in the agent's own queue.
_QUEUED = "queued"
_SOURCE_NAMES = {Source.FILE: "record", Source.HOOK: "hook"}

_STATE_AFTER = {
    Ending.FINISHED: State.COMPLETE,
    Ending.INTERRUPTED: State.IDLE,
    Ending.FAILED: State.ERROR,
}
IN_A_TURN = (State.RUNNING, State.BLOCKED)


def decide(evidence: Evidence, before: Verdict | None, now: float) -> Verdict:
    """Decide the state of a live agent. `before` is the previous verdict, if there was one."""
    last = before or Verdict(State.STARTING, Source.PROCESS, since=evidence.started)
    if is_ahead(last.cleared_at, now):
        last = replace(last, cleared_at=now)
    if evidence.turn and evidence.turn.ending and evidence.turn.at < last.cleared_at:
        evidence = replace(evidence, turn=None)
    found = _unless_waiting(_weigh(evidence, last, now), evidence, last, now)
    if evidence.record_awaited:
        found = _until_recorded(found, last)
    cleared = found.state is State.IDLE and not found.turn and last.state is not State.IDLE
    turn = found.turn or last.turn
    if (found.state, turn) == (last.state, last.turn):
        since = last.since
    else:
        # Only the first look at an agent can find a state that began long ago.
        since = found.since if found.since and last.state is State.STARTING else now
    interrupted_at = None if found.state is State.RUNNING else last.interrupted_at
    if turn != last.turn:
        interrupted_at = found.interrupted_at
    resting = last.resting_screen if found.resting_screen is None else found.resting_screen
    since = now if is_ahead(since, now) else since
    failed_at = last.failed_at if turn == last.turn and turn else 0.0
    return replace(
        found,
        turn=turn,
        since=since,
        failed_at=failed_at or (since if found.state is State.ERROR else 0.0),
        interrupted_at=interrupted_at,
        resting_screen=resting,
        cleared_at=now if cleared and last.turn else last.cleared_at,
    )


def _unless_waiting(found: Verdict, evidence: Evidence, last: Verdict, now: float) -> Verdict:
    """Keep a turn open while the agent waits for another.

    Claude Code puts a long call in the background, ends its turn, and goes on with the result.
    """
    if found.state is not State.COMPLETE or found.turn == last.turn:
        return found
    left = evidence.waited_at + WAKING - now
    if not (evidence.waiting or (found.since < evidence.waited_at and 0 < left <= WAKING)):
        return found
    why, recheck = "it is waiting for another agent", None if evidence.waiting else left
    return Verdict(State.RUNNING, Source.PROCESS, IN_A_WAIT, why=why, recheck=recheck)


def _until_recorded(found: Verdict, last: Verdict) -> Verdict:
    """Let no turn end while its record may still come, or it would be announced twice."""
    rests = _STATE_AFTER.values()
    waits = found.state in rests and (last.state is State.RUNNING or last.state in rests)
    return replace(last if waits else found, recheck=FRAME_GAP)


def _weigh(evidence: Evidence, last: Verdict, now: float) -> Verdict:
    reading, status = evidence.reading, evidence.status
    if evidence.suspended:
        return Verdict(State.PAUSED, Source.PROCESS, "suspended", why="its process is stopped")
    if reading and reading.state is State.BLOCKED:
        vague = reading.reason == "dialog" and status is not None and status.reason is not None
        reason = status.reason if status and vague else reading.reason
        return Verdict(State.BLOCKED, reading.source, reason, why="a dialog is open")
    if status and status.state is not State.IDLE:
        why = "its status file says so"
        return Verdict(status.state, Source.FILE, status.reason, status.at, why=why)
    if status and reading and evidence.record_lost:
        found = _after_status_alone(evidence, status, reading, last, now)
        return replace(found, background=status.background)
    if status:
        return replace(_after_status(evidence, status.at, last, now), background=status.background)
    if evidence.loading:
        return Verdict(State.STARTING, Source.FILE, why="its conversation is loading", recheck=1.0)
    if reported := _from_report(evidence, now):
        return reported
    if reading is None:
        return Verdict(State.UNKNOWN, Source.PROCESS, why="nothing says what it is doing")
    return _weigh_screen(evidence, reading, last, now)


def _weigh_screen(evidence: Evidence, reading: Reading, last: Verdict, now: float) -> Verdict:
    """Decide without a status file, by checking the screen and the record against each other."""
    if reading.state is State.RUNNING:
        return _busy_screen(evidence, reading, last, now)
    if working := _from_hook(evidence, reading, last, now) or _open_record(
        evidence, reading, last, now
    ):
        return working
    left = evidence.resized_at + REDRAW - now
    if left > 0 and last.state in _STATE_AFTER.values():
        # The same turn reads differently at another size.
        return replace(last, resting_screen=reading.last_turn, recheck=left)
    if reading.state is State.STARTING or reading.rule is None:
        return _unreadable(evidence, reading, last, now)
    if reading.state is State.PAUSED:
        return Verdict(State.PAUSED, reading.source, reading.reason, why="the screen says so")
    if submitted := _just_submitted(evidence, reading, last, now):
        return submitted
    if evidence.turn and evidence.turn.ending:
        # A message in the agent's own queue starts the next turn at once.
        left = evidence.turn.at + FRAME_GAP - now
        if last.state is State.RUNNING and 0 < left <= FRAME_GAP:
            return replace(last, recheck=left)
        why = f"its {_SOURCE_NAMES[evidence.turn.source]} shows how the last turn ended"
        return _from_ended_turn(evidence.turn, reading, why)
    # A resumed conversation shows its old turns, of which the last may have failed.
    is_old_failure = evidence.resumed and reading.state is State.ERROR and reading.takes_keys
    is_ready = reading.state is State.IDLE or is_old_failure
    if evidence.recorded and evidence.turn is None and is_ready:
        why = "its composer is ready, and its record has no new turn"
        return Verdict(State.IDLE, Source.FILE, resting_screen=reading.last_turn, why=why)
    return _from_screen(evidence, reading, last, now)


def _after_status(evidence: Evidence, idle_at: float, last: Verdict, now: float) -> Verdict:
    """Decide when the status file says idle, using the record to see how the last turn ended."""
    turn, reading = evidence.turn, evidence.reading or Reading()
    is_news = turn is not None and turn.ending is not None and _turn_key(turn) != last.turn
    if last.state is State.RUNNING and not is_news and 0 <= now - idle_at < RECORD_LAG:
        return replace(last, recheck=_SOON)
    if turn is None:
        why = "its status file says idle, and this conversation has had no turn"
        return Verdict(State.IDLE, Source.FILE, since=idle_at, resting_screen="", why=why)
    if turn.ending is None:
        if 0 <= now - max(idle_at, turn.at) < RECORD_LAG:
            return replace(last, recheck=_SOON)
        cut = Turn(max(idle_at, turn.at), Ending.INTERRUPTED)
        why = "its status file says idle, and the turn never ended"
        # A refused prompt or a command moves `idle_at`, but this is still the same turn.
        return replace(_from_ended_turn(cut, reading, why), turn=f"cut:{turn.at:.3f}")
    return _from_ended_turn(
        turn, reading, "its status file says idle; its record shows how that came"
    )


def _after_status_alone(
    evidence: Evidence, status: Status, reading: Reading, last: Verdict, now: float
) -> Verdict:
    """Decide when the status file says idle, using the screen to see how the last turn ended."""
    if last.state in _STATE_AFTER.values() and last.since < status.prompted_at <= now:
        # The turn was too short to be seen, and may look just like the one before.
        last = replace(last, state=State.RUNNING, reason=None)
    if last.state is State.RUNNING and 0 <= now - status.at < RECORD_LAG:
        # The status file can be a frame ahead of the screen.
        return replace(last, recheck=_SOON)
    return _from_screen(evidence, reading, last, now)


def _from_report(evidence: Evidence, now: float) -> Verdict | None:
    """Use another tool's report, unless the agent's screen or record has something newer."""
    report, reading = evidence.report, evidence.reading
    if report is None:
        return None
    if reading and reading.rule is not None:
        titled = reading.source is Source.TITLE
        recorded = evidence.turn is not None and evidence.turn.at > report.at - SETTLED
        if titled or recorded or evidence.reading_since > report.at - SETTLED:
            return None
    ended = report.state in (State.COMPLETE, State.ERROR)
    turn = f"report:{report.at:.3f}" if ended else ""
    since = min(report.at, now)
    return Verdict(report.state, Source.REPORT, since=since, turn=turn, why="a tool reported it")


def _busy_screen(evidence: Evidence, reading: Reading, last: Verdict, now: float) -> Verdict:
    turn = evidence.turn
    if reading.source is Source.TITLE and _before_a_turn(evidence, reading, last, now):
        # A title also spins while the agent starts its servers.
        return Verdict(State.STARTING, Source.TITLE, why="no turn has begun", recheck=1.0)
    # The record can close a turn a frame before the screen does.
    closing = turn is not None and turn.ending is not None and 0 <= now - turn.at < RECORD_LAG
    return Verdict(
        State.RUNNING,
        reading.source,
        since=turn.at if turn and turn.ending is None else 0.0,
        queued=reading.rule == _QUEUED,
        why=f"the {reading.source} shows a turn",
        recheck=_SOON if closing else None,
    )


def _before_a_turn(evidence: Evidence, reading: Reading, last: Verdict, now: float) -> bool:
    if evidence.turn:
        return False
    if evidence.resumed:
        # The turns on its screen are old ones, unless a prompt has been drawn since it was ready.
        return last.resting_screen in (None, reading.last_turn)
    fresh = last.resting_screen is None and last.state is not State.RUNNING
    return fresh and not reading.last_turn and now - evidence.started < START_UP


def _open_record(evidence: Evidence, reading: Reading, last: Verdict, now: float) -> Verdict | None:
    """Return `running` if a subagent is working or the record has an open turn.

    Some screens look idle while a reply streams or a subagent works.
    """
    turn = evidence.turn
    if evidence.subagents:
        return Verdict(State.RUNNING, Source.FILE, why="a subagent is at work", recheck=SETTLED)
    if turn is None or turn.ending is not None:
        return None
    began = 0.0 if is_ahead(turn.at, now) else turn.at
    overruled = last.state not in IN_A_TURN and last.since > began + SETTLED
    # Hooks miss some turn endings, so any screen that stays still overrules a hook.
    ages = (reading.rule and not reading.other_view) or turn.source is Source.HOOK
    if overruled or (ages and now - max(began, evidence.changed_at) >= SETTLED):
        return None
    why = f"its {_SOURCE_NAMES[turn.source]} has an open turn"
    return Verdict(State.RUNNING, turn.source, since=turn.at, why=why, recheck=SETTLED)


def _from_hook(evidence: Evidence, reading: Reading, last: Verdict, now: float) -> Verdict | None:
    """Trust the last hook event on a screen that no rule matches, until that screen changes."""
    heard, turn = evidence.heard, evidence.turn
    if heard is None or reading.rule is not None or now - evidence.reading_since < REDRAW:
        return None
    if heard.ending:
        if evidence.changed_at > heard.at + SETTLED:
            return None
        ended = turn if turn and turn.ending else heard
        return replace(
            _from_ended_turn(ended, reading, "a hook says that its turn is over"),
            source=Source.HOOK,
        )
    if heard.reason and evidence.changed_at <= heard.at + DRAWN:
        # The hook also fires for requests that are answered automatically, so wait for the dialog.
        if (left := heard.at + DRAWN - now) > 0:
            return replace(last, recheck=left)
        why = "a hook says that it asks, and the screen has stood still since"
        return Verdict(State.BLOCKED, Source.HOOK, heard.reason, why=why)
    return _open_record(replace(evidence, turn=heard), reading, last, now)


def _just_submitted(
    evidence: Evidence, reading: Reading, last: Verdict, now: float
) -> Verdict | None:
    """Treat a newly drawn prompt as a running turn.

    A prompt is drawn before the spinner starts, and before the record has it.
    """
    no_new_prompt = reading.last_turn in ("", last.resting_screen)
    left = evidence.reading_since + SETTLED - now
    if last.queued and no_new_prompt and 0 < left <= SETTLED:
        # A queued prompt leaves the queue before it is drawn.
        return replace(last, recheck=left)
    if reading.ending or no_new_prompt:
        return None
    turn = evidence.turn
    closed = turn and turn.ending and (_turn_key(turn) != last.turn or last.resting_screen is None)
    left = evidence.changed_at + SETTLED - now
    if closed or left <= 0:
        return None
    return Verdict(State.RUNNING, Source.SCREEN, why="a prompt was just submitted", recheck=left)


def _unreadable(evidence: Evidence, reading: Reading, last: Verdict, now: float) -> Verdict:
    fresh = last.resting_screen is None and last.state not in (State.RUNNING, State.UNKNOWN)
    left = _end_of_start_up(evidence, reading) - now
    if fresh and (left > 0 or reading.state is State.STARTING):
        source = Source.SCREEN if reading.rule else Source.PROCESS
        recheck = left if left > 0 else None
        return Verdict(State.STARTING, source, why="its composer is not ready", recheck=recheck)
    left = evidence.reading_since + REDRAW - now
    if left > 0 and last.state not in (State.STARTING, State.PAUSED):
        return replace(last, recheck=left)
    why = "its composer is not ready" if reading.rule else "no rule knows this screen"
    return Verdict(reading.state, Source.SCREEN, why=why)


def _end_of_start_up(evidence: Evidence, reading: Reading) -> float:
    latest = evidence.started + BLANK_START_UP
    if reading.blank:
        return latest
    # A late first frame can be caught half done, too.
    return max(evidence.started + START_UP, min(latest, evidence.reading_since + REDRAW))


def _from_ended_turn(turn: Turn, reading: Reading, why: str) -> Verdict:
    assert turn.ending is not None
    shown_better = turn.doubtful and (reading.ending is Ending.FAILED or reading.refusal)
    ending = (reading.ending if shown_better else None) or turn.ending
    shown = reading.reason if reading.state is State.ERROR else None
    return Verdict(
        _STATE_AFTER[ending],
        turn.source,
        (shown or turn.reason) if ending is Ending.FAILED else None,
        turn.at,
        turn=_turn_key(turn),
        interrupted_at=turn.at if turn.ending is Ending.INTERRUPTED else None,
        resting_screen=reading.last_turn,
        why=why,
    )


def _from_screen(evidence: Evidence, reading: Reading, last: Verdict, now: float) -> Verdict:
    """Decide from the screen alone.

    A turn has happened if we saw it run, or if the screen shows a new one.
    """
    if reading.state is State.UNKNOWN:
        if last.state in _STATE_AFTER.values():
            return replace(last, why="a viewer covers its composer", recheck=None)
        return Verdict(State.UNKNOWN, Source.SCREEN, why="a viewer covers its composer")
    booting = last.state is State.STARTING and now - evidence.started < BLANK_START_UP
    # A resumed agent can draw an old failure before its own files say that it is an old one.
    may_be_old = booting and reading.state is State.ERROR
    left = evidence.reading_since + (SETTLED if may_be_old else FRAME_GAP) - now
    if (booting or last.state is State.RUNNING) and left > 0:
        return replace(last, recheck=left)
    ending = Ending.FAILED if reading.state is State.ERROR else reading.ending
    resting = Verdict(State.IDLE, Source.SCREEN, resting_screen=reading.last_turn)
    if ending is None:
        return replace(resting, why="its composer is ready, and no ended turn shows")
    is_new = last.state is State.RUNNING or last.resting_screen not in (None, reading.last_turn)
    left = evidence.changed_at + _SPINNER_LAG - now
    if is_new and last.state in _STATE_AFTER.values() and 0 < left <= _SPINNER_LAG:
        # Until the spinner comes, the end of a prompt taller than the pane reads as a reply.
        return replace(last, recheck=left)
    if not (is_new or last.turn or ending is Ending.FAILED):
        return replace(resting, why="its composer is ready, and no turn was seen to run")
    outcome = f"was {ending}" if ending is Ending.INTERRUPTED else str(ending)
    return replace(
        resting,
        state=_STATE_AFTER[ending],
        reason=reading.reason,
        turn=f"screen:{now:.3f}" if is_new else last.turn,
        interrupted_at=now if ending is Ending.INTERRUPTED and not reading.refusal else None,
        why=f"the screen shows a turn that {outcome}",
    )


def _turn_key(turn: Turn) -> str:
    return f"record:{turn.at:.3f}"
