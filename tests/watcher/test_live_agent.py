"""An agent's process, and the counting of its tokens."""

import json
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from harness.process_chain import Chain
from harness.readings import PROFILES
from tmux_agents.agents.claude.metering import ClaudeMetering
from tmux_agents.agents.token_counter import TokenCounter
from tmux_agents.core.origin import Origin
from tmux_agents.watcher.external_reports import ExternalReports
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.reconcile_agents import Reconciler


def test_agent_is_gone_once_its_pid_is_anothers():
    table = Chain("bash", "claude")
    agent = LiveAgent("id", "claude-1", "claude", SimpleNamespace(pid=1), table.get(2), table)
    assert agent.check_process()

    table.processes[2] = replace(table.get(2), born=501)

    assert not agent.check_process()


@pytest.mark.parametrize("dead", [False, True])
def test_dead_pane_has_no_agent_whoever_has_its_pid_now(dead):
    roster = Mock(in_pane=lambda _: [], remembered_in=lambda _: [])
    pane = SimpleNamespace(id="%1", pid=1, sessions=("$0",), dead=dead, ignored=False)

    Reconciler(roster, ExternalReports(None), Chain("claude")).reconcile(pane, PROFILES)

    assert roster.admit.called is not dead


def test_long_record_is_counted_a_step_at_a_time_and_is_partial_meanwhile(tmp_path):
    calls = ({"id": str(n), "usage": {"output_tokens": 1}, "x": "x" * 9999} for n in range(500))
    file = tmp_path / "a.jsonl"
    file.write_text("".join(json.dumps({"type": "assistant", "message": m}) + "\n" for m in calls))
    table = Chain("claude")
    agent = LiveAgent("id", "claude-1", "claude", None, table.get(1), table)
    agent.origin, agent.token_counter = (
        Origin(records=(str(file),)),
        TokenCounter(ClaudeMetering(), "", 0),
    )

    assert agent.count_tokens()
    assert agent.token_counter.tokens().partial
    while agent.count_tokens():
        pass
    assert (agent.token_counter.tokens().total, agent.token_counter.tokens().partial) == (
        500,
        False,
    )
