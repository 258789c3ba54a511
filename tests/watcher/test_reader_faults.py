"""A fault in reading an agent's files or screen costs what they would have said, and no more."""

import asyncio
import os
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import pytest

from tmux_agents.agents.discovery import find_agents
from tmux_agents.agents.profiles import load_profiles
from tmux_agents.agents.records import RecordFacts
from tmux_agents.core.evidence import Status
from tmux_agents.core.message import Message
from tmux_agents.core.origin import Origin
from tmux_agents.core.screens.reading import Composer, Reading, View
from tmux_agents.core.states import State
from tmux_agents.core.tokens import Tokens
from tmux_agents.features.messages.trace import MessageTrace
from tmux_agents.host.processes import Process
from tmux_agents.host.tmux_snapshot import Capture
from tmux_agents.store.store import Store
from tmux_agents.watcher.roster import Roster
from tmux_agents.watcher.token_backlog import TokenBacklog

PROFILES = load_profiles(Path("/nonexistent"))[0]
READY = Reading(State.IDLE, rule="composer", composer=Composer.EMPTY, ready=True, takes_keys=True)
FAULT = ValueError("a fault in the reader")


@pytest.fixture
def roster(tmp_path):
    table = Mock()
    table.get.return_value = Process(1, 0, 500, 1, 1, False)
    table.argv.return_value, table.children.return_value = ["claude"], []
    table.environment.return_value = {"HOME": str(tmp_path)}
    table.cwd.return_value, table.started.return_value = str(tmp_path), 0.0
    store = Store(os.fspath(tmp_path / "store.sqlite"))
    roster = Roster(store, "server", table, Mock())
    [found] = find_agents(table, PROFILES.values(), 1)
    agent = roster.admit(
        "claude", Mock(id="%1", window="@1", sessions=["$1"], place=None), found.process
    )
    agent.identify(found)
    agent.origin = Origin(records=(str(tmp_path / "a.jsonl"),))
    yield roster
    store.close()


def test_screen_decides_once_the_records_cannot_be_read(roster, caplog):
    [agent] = roster
    agent.records = Mock(read=Mock(side_effect=[RecordFacts(Status(State.RUNNING, 10)), FAULT]))
    agent.screen_history.reading = replace(READY, state=State.RUNNING, ready=False)
    states = []

    for now in (10, 20, 30):
        agent.read_records(now)
        agent.decide(now)
        states.append(agent.verdict.state)
        agent.screen_history.reading = READY
    roster.update(agent)

    assert states[0] is State.RUNNING
    assert states[-1] in (State.IDLE, State.COMPLETE)
    assert "could not be read" in roster.infos[agent.id].warning
    assert caplog.text.count("Traceback") == 1


@pytest.mark.parametrize("good_steps", [0, 1], ids=["in a look", "in the background"])
def test_tokens_that_cannot_be_counted_are_unavailable(roster, good_steps):
    [agent] = roster
    agent.token_counter.step = Mock(side_effect=[*[None] * good_steps, FAULT])

    async def look():
        TokenBacklog(roster, asyncio.Lock()).catch_up(agent)
        roster.update(agent)
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

    asyncio.run(look())

    assert roster.infos[agent.id].tokens == Tokens()
    assert "could not be read" in roster.infos[agent.id].warning
    assert agent.records is not None


def test_agent_whose_last_count_fails_is_still_recorded_as_stopped(roster):
    [agent] = roster
    roster.update(agent)
    agent.token_counter.step, agent.stopping = Mock(side_effect=FAULT), True

    roster.retire(agent)

    exited = [row.info for row in asyncio.run(roster.exited.all())]
    assert [(info.state, info.reason) for info in exited] == [(State.EXITED, "stopped")]


def test_screen_that_could_not_be_read_guards_no_key_and_is_read_again(roster, monkeypatch):
    [agent] = roster
    composer, dialog = (Capture(View(screen), deaf=False) for screen in ("> ", "Allow?"))
    readings = Mock(side_effect=[READY, FAULT, Reading(State.BLOCKED, rule="dialog")])
    monkeypatch.setattr("tmux_agents.watcher.screen_history.classify", readings)
    agent.see(composer, 10)

    with pytest.raises(ValueError, match="a fault"):
        agent.see(dialog, 20)

    assert (agent.capture, agent.reading.ready) == (composer, True)
    agent.see(dialog, 30)
    assert (agent.capture, agent.reading.state) == (dialog, State.BLOCKED)


def test_agent_stays_who_it_was_once_the_records_cannot_be_read(roster):
    [agent] = roster
    known = RecordFacts(conversation_id="second", cwd="/there", shared=True, threads=("second",))
    agent.origin = replace(agent.origin, conversation="first")
    agent.records = Mock(read=Mock(side_effect=[known, FAULT]))

    for now in (10, 20):
        agent.read_records(now)

    assert (agent.records, agent.conversation_id, agent.cwd) == (None, "second", "/there")
    assert (agent.facts.shared, agent.facts.threads) == (True, ("second",))


def test_message_under_way_is_left_to_the_screen_once_the_records_cannot_be_read(roster, tmp_path):
    [agent] = roster
    (tmp_path / "a.jsonl").touch()
    agent.records = Mock(
        read=Mock(side_effect=[RecordFacts(record=str(tmp_path / "a.jsonl")), FAULT])
    )
    exchange, traced = MessageTrace(agent, Message("1", agent.id, agent.name, "user", 0), "hi"), []

    for now in (10, 20):
        agent.read_records(now)
        exchange.read()
        traced.append(exchange.is_traced)

    assert traced == [True, False]
