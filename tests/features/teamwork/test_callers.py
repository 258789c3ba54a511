import asyncio

from tmux_agents.core.protocol import Peer
from tmux_agents.features.teamwork import callers


def test_commands_under_a_daemon_that_names_no_thread_are_one_caller(monkeypatch):
    monkeypatch.setattr(callers, "_nearest", lambda watcher, peer: (None, ""))

    def caller(pid, via=None):
        return asyncio.run(callers.caller_of(None, Peer("request", pid, print, via)))

    assert caller(1) == caller(2)
    assert caller(1).name == "outside-agent"
    assert caller(1, "mcp") != caller(2, "mcp")
