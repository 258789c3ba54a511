"""Finds the programs that are using a folder, from the process table."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from tmux_agents.core.text import one_line
from tmux_agents.features.worktrees.folders import is_inside
from tmux_agents.host.processes import ProcessTable, lineage
from tmux_agents.host.shells import is_shell

# These keep the directory that they were started in, and do no work there.
_BYSTANDERS = ("tmux", "gitstatusd", "gpg-agent", "ssh-agent")
IsDaemon = Callable[[list[str]], bool]


@dataclass(frozen=True)
class FolderUser:
    pid: int
    program: str
    is_shell: bool

    def __str__(self) -> str:
        return f"{self.program} (pid {self.pid})"


def users_of(table: ProcessTable, folder: str, is_daemon: IsDaemon) -> list[FolderUser]:
    """List the processes that are in the folder, or have a file in it open for writing.

    An agent's shared daemon is left out, because it serves other folders too.
    """
    found = []
    for pid in table.pids():
        if any(is_inside(path, folder) for path in (table.cwd(pid), *table.written_files(pid))):
            argv = table.argv(pid)
            program = one_line(os.path.basename(argv[0])).lstrip("-") if argv else ""
            if (
                program
                and not program.startswith(_BYSTANDERS)
                and not _is_ours(table, pid, is_daemon)
            ):
                found.append(FolderUser(pid, program, is_shell(table, pid)))
    return found


def unrelated_to(
    table: ProcessTable, users: Iterable[FolderUser], pids: Collection[int]
) -> list[FolderUser]:
    """Leave out the jobs of these processes, the scripts that started them, and their children."""
    chains = [list(lineage(table, pid)) for pid in pids]
    above = {process.pid for chain in chains for process in chain}
    jobs = {chain[0].group for chain in chains if chain}

    def is_related(user: FolderUser) -> bool:
        chain = list(lineage(table, user.pid))
        in_job = not chain or chain[0].group in jobs or user.pid in above
        return in_job or any(process.pid in pids for process in chain)

    return [user for user in users if user.is_shell or not is_related(user)]


def _is_ours(table: ProcessTable, pid: int, is_daemon: IsDaemon) -> bool:
    """Whether it is a front end, a git of this process's, or part of an agent's shared daemon."""
    argv, chain = table.argv(pid), list(lineage(table, pid))
    if any("from tmux_agents.ui.cli.main import" in word for word in argv[:4]):
        return True
    is_own_git = argv[:1] == ["git"] and any(each.pid == os.getpid() for each in chain)
    return is_own_git or any(is_daemon(table.argv(each.pid)) for each in chain)
