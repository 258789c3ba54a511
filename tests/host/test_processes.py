"""Reading the process table, and sending signals."""

import os
import signal
import subprocess

from tmux_agents.host.processes import ProcTable
from tmux_agents.host.signals import send_signal


def test_zombie_is_gone():
    with subprocess.Popen(["true"]) as child:
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        assert ProcTable().get(child.pid) is None


def test_signal_does_not_go_by_a_pid_that_could_change_hands(monkeypatch):
    by_pid, kill = [], os.kill
    monkeypatch.delenv("TMUX_AGENTS_POLL", raising=False)
    monkeypatch.setattr(os, "kill", lambda *arguments: by_pid.append(arguments) or kill(*arguments))
    with subprocess.Popen(["sleep", "60"]) as child:
        send_signal(ProcTable(), child.pid, ProcTable().get(child.pid).born, signal.SIGTERM)
        assert (child.wait(10), by_pid) == (-signal.SIGTERM, [])
