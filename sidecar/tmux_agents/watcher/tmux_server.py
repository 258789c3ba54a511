"""The one tmux server that a sidecar watches."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.host.processes import Process, ProcessTable
from tmux_agents.host.tmux import Tmux, check_version


@dataclass(frozen=True)
class TmuxServer:
    """A later server can have the same socket and pane ids, so this one is known by its process."""

    id: str
    process: Process

    def lives(self, table: ProcessTable) -> bool:
        now = table.get(self.process.pid)
        return now is not None and now.born == self.process.born


def identify_server(tmux: Tmux, table: ProcessTable) -> TmuxServer:
    about = tmux.run("display-message", "-p", "#{pid} #{start_time} #{version}")
    pid, start_time, version = about.split(maxsplit=2)
    check_version(version)
    process = table.get(int(pid))
    if process is None:
        raise Failure("no_server", "the tmux server's process cannot be seen from here")
    return TmuxServer(f"{pid}-{start_time}", process)
