import time
from dataclasses import replace

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.evidence import Verdict
from tmux_agents.core.message import Message, MessageStatus
from tmux_agents.core.origin import Origin
from tmux_agents.core.states import Source, State
from tmux_agents.store.agent_rows import AgentRows, StoredAgent
from tmux_agents.store.history import KEPT, prune
from tmux_agents.store.message_rows import MessageRows
from tmux_agents.store.store import Store


def test_what_is_older_than_seven_days_is_hidden_then_gone_from_the_disk(tmp_path):
    store, now = Store(str(tmp_path / "store")), time.time()
    agents, messages = AgentRows(store), MessageRows(store)
    for name, state, since in (
        ("old", State.EXITED, now - KEPT - 60),
        ("recent", State.EXITED, now - KEPT + 60),
        ("alive", State.IDLE, 0),
    ):
        info = AgentInfo(
            name, name, "k", state, "quit", Source.PROCESS, 0, 0, "%1", 1, task="PRIVATE"
        )
        agents.save(
            StoredAgent(info, "s", 0, Verdict(state, Source.PROCESS, since=since), Origin())
        )
    messages.add(Message("gone", "a", "a", "user", 0, status=MessageStatus.DELIVERED), "PRIVATE")
    messages.add(Message("waits", "a", "a", "user", 0, status=MessageStatus.HELD), "kept")
    assert [row.info.name for row in agents.exited()] == ["recent"]

    assert prune(store, now) == ["gone"]

    assert sorted(store.read("agents", "id", "1", (), str)) == ["alive", "recent"]
    assert messages.text("waits") == "kept"
    assert not any(b"PRIVATE" in file.read_bytes() for file in tmp_path.iterdir())


def test_message_that_fails_after_waiting_for_weeks_shows_for_a_day(tmp_path):
    store, now = Store(str(tmp_path / "store")), time.time()
    messages, old = MessageRows(store), Message("old", "a", "a", "user", now - 3 * KEPT)
    messages.add(old, "text")

    messages.update(replace(old, status=MessageStatus.FAILED))

    assert prune(store, now + 23 * 3600) == []
    assert prune(store, now + 25 * 3600) == ["old"]


def test_message_from_before_the_clock_was_set_back_is_not_recent(tmp_path):
    messages, now = MessageRows(Store(str(tmp_path / "store"))), time.time()
    for name, created in (("ahead", now + 3600), ("recent", now)):
        messages.add(Message(name, "a", "a", "user", created), "text")

    assert [message.id for message in messages.since(now - 60)] == ["recent"]
