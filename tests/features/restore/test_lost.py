import time

import pytest

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.evidence import Verdict
from tmux_agents.core.origin import Origin
from tmux_agents.core.states import Source, State
from tmux_agents.features.restore.lost import still_lost
from tmux_agents.store.agent_rows import AgentRows, StoredAgent
from tmux_agents.store.history import KEPT
from tmux_agents.store.store import Store


def lost(name, server, started, noticed, last_seen=None):
    state, source = State.EXITED, Source.PROCESS
    info = AgentInfo(name, name, "k", state, "lost", source, noticed, started, "%1", 1)
    verdict = Verdict(state, source, since=noticed)
    return StoredAgent(info, server, 0, verdict, Origin(last_seen=last_seen))


def names(rows, server):
    return [row.info.name for row in still_lost(rows, server)]


@pytest.mark.parametrize(("worked", "left"), [(3500, ["old", "new"]), (3700, ["new"])])
def test_loss_expires_once_a_later_server_dies_after_an_hour_of_work(worked, left):
    old = lost("old", "first", 0, 9000, last_seen=8000)
    new = lost("new", "second", 10_000, 90_000, last_seen=10_000 + worked)
    assert names([old, new], "third") == left


def test_loss_expires_after_seven_days(tmp_path):
    rows, edge = AgentRows(Store(str(tmp_path / "store"))), int(time.time()) - KEPT
    for name, noticed in (("old", edge - 60), ("recent", edge + 60)):
        rows.save(lost(name, "first", noticed - 1, noticed))
    assert names(rows.exited(), "second") == ["recent"]
