"""A made-up process table."""

from harness.readings import PROFILES
from tmux_agents.agents.discovery import find_agents
from tmux_agents.host.processes import Process


class Chain:
    """A process table in which each command is the child of the one before. Pids start at 1."""

    def __init__(self, *commands, writes=()):
        self.argvs = dict(enumerate((command.split("|") for command in commands), 1))
        self.processes = {pid: Process(pid, pid - 1, 500, 1, 1, False) for pid in self.argvs}
        self.get, self.argv = self.processes.get, lambda pid: self.argvs.get(pid, [])
        self.written_files = lambda _: [str(path) for path in writes]

    def children(self, pid):
        return [pid + 1] if pid + 1 in self.processes else []

    def started(self, process):
        return 0.0

    def agents(self):
        found = find_agents(self, PROFILES.values(), 1)
        return [(each.profile.kind, each.process.pid) for each in found]
