import time

from tmux_agents.core.agent import AgentInfo
from tmux_agents.core.evidence import Verdict
from tmux_agents.core.message import Message, Progress
from tmux_agents.core.origin import Origin
from tmux_agents.core.states import Source, State
from tmux_agents.store.agents import AgentRows, StoredAgent
from tmux_agents.store.history import KEPT, prune
from tmux_agents.store.messages import MessageRows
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
    messages.add(Message("gone", "a", "a", "user", 0, status=Progress.DELIVERED), "PRIVATE")
    messages.add(Message("waits", "a", "a", "user", 0, status=Progress.HELD), "kept")
    assert [row.info.name for row in agents.exited()] == ["recent"]

    assert prune(store, now) == ["gone"]

    assert sorted(store.read("agents", "id", "1", (), str)) == ["alive", "recent"]
    assert messages.text("waits") == "kept"
    assert not any(b"PRIVATE" in file.read_bytes() for file in tmp_path.iterdir())
