"""Private tmux servers, real clients and the agent lab, for tests to drive."""

from harness.lab import AGENTS, Lab
from harness.server import LAUNCHER, RECORDINGS, ROOT, Server
from harness.terminal import Terminal
from harness.waiting import wait_for

__all__ = ["AGENTS", "LAUNCHER", "RECORDINGS", "ROOT", "Lab", "Server", "Terminal", "wait_for"]
