"""What holds for any evidence, in any order: of states, the gate and roll-ups."""

from dataclasses import replace

from hypothesis import example, given
from hypothesis import strategies as st

from harness.damage import times
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.decide import START_UP, decide
from tmux_agents.core.evidence import Evidence, Report, Status, Turn, Verdict
from tmux_agents.core.layout import TYPING
from tmux_agents.core.message import Message
from tmux_agents.core.rollup import by_need, needs_user
from tmux_agents.core.screens.reading import Reading
from tmux_agents.core.states import Composer, Ending, Source, State
from tmux_agents.features.messages.gate import Situation, hold, obstacle

START = 1000.0
LIVE = [state for state in State if state is not State.EXITED]
REST = Reading(State.IDLE, None, Source.SCREEN, "composer", Composer.EMPTY, True, True, 5)
BUSY = replace(REST, state=State.RUNNING, rule="working", ready=False, last_turn="a")
# One of each sort that `classify` gives.
READINGS = [
    REST,
    *(replace(REST, ending=Ending.FINISHED, last_turn=turn) for turn in "ab"),
    replace(REST, ending=Ending.INTERRUPTED, last_turn="b"),
    replace(REST, last_turn="c"),
    replace(REST, state=State.ERROR, ending=Ending.FAILED, last_turn="c"),
    replace(REST, state=State.PAUSED, reason="goal"),
    replace(REST, composer=Composer.DRAFT, draft="mine", ready=False),
    BUSY,
    replace(BUSY, composer=Composer.DRAFT, draft="mine"),
    Reading(State.RUNNING, None, Source.TITLE, "spinner"),
    Reading(State.BLOCKED, "permission", Source.SCREEN, "approval"),
    Reading(State.BLOCKED, "dialog", Source.SCREEN, "dialog", Composer.EMPTY),
    Reading(State.STARTING, rule="loading"),
    Reading(rule="viewer"),
    Reading(),
    Reading(blank=True),
]
ENDINGS = st.sampled_from([None, *Ending])
CHANGES = st.one_of(
    st.tuples(st.just("reading"), st.sampled_from(READINGS)),
    st.tuples(st.just("turn"), ENDINGS),
    st.tuples(st.just("heard"), st.sampled_from([None, "permission", *Ending])),
    st.tuples(st.just("status"), st.sampled_from([None, State.IDLE, State.RUNNING, State.BLOCKED])),
    st.tuples(st.just("report"), st.sampled_from([None, *LIVE])),
    st.tuples(st.sampled_from(["suspended", "loading", "subagents"]), st.sampled_from([0, 0, 1])),
    st.tuples(st.sampled_from(["changed_at", "resized_at", "clear"]), st.none()),
)
HISTORIES = st.lists(
    st.tuples(st.sampled_from([0.02, 0.3, 0.8, 2.5, 30.0]), CHANGES), min_size=1, max_size=14
)


def changed(evidence, name, value, now):
    match name:
        case "reading":
            since = now if value.state != evidence.reading.state else evidence.reading_since
            return replace(evidence, reading=value, changed_at=now, reading_since=since)
        case "turn":
            return replace(evidence, turn=Turn(now, value), recorded=True)
        case "clear":
            return replace(evidence, turn=None)
        case "heard":
            ending, reason = (value, None) if isinstance(value, Ending) else (None, value)
            heard = Turn(now, ending, reason, source=Source.HOOK)
            return replace(
                evidence, heard=heard, turn=evidence.turn if evidence.recorded else heard
            )
        case "status" | "report":
            sort = Status if name == "status" else Report
            return replace(evidence, **{name: value and sort(value, now)})
    return replace(evidence, **{name: now if value is None else value})


def looks(history):
    """The evidence, the verdict before, the verdict and the time, at each step."""
    evidence, now = Evidence(START, reading=Reading()), START
    verdict = Verdict(State.STARTING, Source.PROCESS, since=START)
    for pause, change in history:
        now += pause
        evidence = changed(evidence, *change, now)
        before, verdict = verdict, decide(evidence, verdict, now)
        yield evidence, before, verdict, now


def settled(evidence, verdict, now):
    """The verdict after every look that it asks for, in a minute in which nothing happens."""
    end = now + 60
    while verdict.recheck is not None and now < end:
        assert verdict.recheck > 0
        now += max(verdict.recheck, 0.01)
        verdict = decide(evidence, verdict, now)
    return verdict, now


@times(5)
@given(HISTORIES)
def test_dialog_is_blocked_and_a_stopped_process_paused_whatever_else_is_said(history):
    for evidence, _, verdict, _ in looks(history):
        assert verdict.state is not State.EXITED
        if evidence.suspended:
            assert (verdict.state, verdict.reason) == (State.PAUSED, "suspended")
        elif evidence.reading.state is State.BLOCKED:
            assert verdict.state is State.BLOCKED


@times(5)
@given(HISTORIES)
def test_timer_moves_only_with_the_state_or_the_turn_and_never_ahead(history):
    for _, before, verdict, now in looks(history):
        assert START <= verdict.since <= now
        if (verdict.state, verdict.turn) == (before.state, before.turn):
            assert verdict.since == before.since
        elif before.state is not State.STARTING:
            assert verdict.since == now


@times(5)
@given(HISTORIES)
@example([(0.02, ("heard", None))])
def test_same_evidence_again_changes_no_settled_badge(history):
    *_, (evidence, _, verdict, now) = looks(history)
    verdict, now = settled(evidence, verdict, now)
    again = decide(evidence, verdict, now)
    assert (again.state, again.since, again.turn) == (verdict.state, verdict.since, verdict.turn)


@times(5)
@given(HISTORIES, st.sampled_from([each for each in READINGS if each.ready]))
def test_badge_recovers_by_itself_on_a_composer_at_rest(history, reading):
    """As after Esc or a refusal, of which no hook or record need tell."""
    *_, (evidence, _, verdict, now) = looks(history)
    now += START_UP
    evidence = changed(evidence, "reading", reading, now)
    evidence = replace(evidence, suspended=False, loading=False, subagents=0, report=None)
    evidence = replace(evidence, status=evidence.status and Status(State.IDLE, now))

    verdict, _ = settled(evidence, decide(evidence, verdict, now), now)

    assert verdict.state in (State.IDLE, State.COMPLETE, State.ERROR) or verdict.reason == "goal"
    assert verdict.recheck is None


@times(10)
@given(
    st.builds(
        Situation,
        verdict=st.builds(
            Verdict,
            st.just(State.IDLE) | st.sampled_from(LIVE),
            st.just(Source.FILE),
            st.sampled_from([None, "suspended", "goal", "recovery"]),
        ),
        reading=st.sampled_from(READINGS),
        reading_since=st.just(0),
        in_foreground=st.sampled_from([True, True, False]),
        deaf=st.sampled_from([False, False, True]),
        typed_at=st.none() | st.floats(START - 2 * TYPING, START + 1),
        queues=st.booleans(),
    ),
    st.booleans(),
    st.booleans(),
)
def test_gate_opens_only_on_an_empty_composer_that_nobody_uses(situation, now, command):
    verdict, reading = situation.verdict, situation.reading
    message = Message("m", "a", "to", "user", START, now=now, command=command)
    if obstacle(situation, START) is None:
        assert reading.state is not State.BLOCKED
        assert verdict.state not in (State.BLOCKED, State.STARTING, State.UNKNOWN)
        assert (verdict.state, verdict.reason) != (State.PAUSED, "suspended")
        assert (situation.in_foreground, situation.deaf) == (True, False)
        assert (situation.typed_at or 0) <= START - TYPING
    if hold(message, situation, START) is None:
        assert obstacle(situation, START) is None
        assert reading.composer is Composer.EMPTY
        if State.RUNNING in (verdict.state, reading.state):
            assert (now, situation.queues) == (True, True)


@given(
    st.lists(st.tuples(st.sampled_from(LIVE), st.booleans(), st.integers(0, 3)), min_size=1),
    st.randoms(),
)
def test_roll_up_is_the_neediest_then_the_earliest_in_any_order(rows, random):
    agents = [
        AgentInfo(f"{n}", f"a-{n}", "a", state, None, Source.FILE, since, 0, "%1", 1, unseen=unseen)
        for n, (state, unseen, since) in enumerate(rows)
    ]
    tiers = [
        [a for a in agents if a.state is state and (a.unseen or state is not State.COMPLETE)]
        for state in (State.BLOCKED, State.ERROR, State.COMPLETE, State.RUNNING)
    ]
    neediest = next(filter(None, tiers), agents)

    ranked = by_need(agents)

    assert ranked[0] in neediest
    assert ranked[0].since == min(agent.since for agent in neediest)
    assert needs_user(ranked[0]) == any(tiers[:3])
    assert by_need(random.sample(agents, len(agents))) == ranked
