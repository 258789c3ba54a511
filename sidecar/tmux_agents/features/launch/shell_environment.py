"""The environment that an agent would get from the user's own shell."""

from __future__ import annotations

import asyncio
import contextlib
import os
import shutil
from collections.abc import Mapping

from tmux_agents.core.tmux_options import SIDECAR_SOCKET
from tmux_agents.host import installation
from tmux_agents.host.programs import shell_environment
from tmux_agents.host.slow_work import in_own_thread
from tmux_agents.host.tmux import Tmux


class ShellEnvironment:
    def __init__(self, tmux: Tmux, state_folder: str) -> None:
        self._tmux, self._bin = tmux, os.path.join(state_folder, "bin")
        self._probe: asyncio.Future[tuple[dict[str, str], dict[str, str]]] | None = None
        self._known: tuple[dict[str, str], dict[str, str]] | None = None

    async def variables(self, caller_path: str | None, *, again: bool = False) -> dict[str, str]:
        """Give what to add to the server's environment. PATH is complete, with `tmux-agents`."""
        server, added = await self._probed(again=again)
        usual = server.get("PATH", os.defpath).split(os.pathsep)
        # The caller may have switched versions since its shell started.
        callers = [each for each in (caller_path or "").split(os.pathsep) if each not in usual]
        folders = [*callers, *added.get("PATH", "").split(os.pathsep), *usual, self._bin]
        return {**added, "PATH": os.pathsep.join(dict.fromkeys(filter(os.path.isabs, folders)))}

    async def whole(self, variables: Mapping[str, str]) -> dict[str, str]:
        """The environment that a pane given these variables would have."""
        return {**(await self._probed(again=False))[0], **variables}

    async def for_caller(self, caller_path: str | None) -> dict[str, str]:
        """The whole environment for a program that is run on a caller's behalf."""
        return await self.whole(await self.variables(caller_path))

    async def _probed(self, *, again: bool) -> tuple[dict[str, str], dict[str, str]]:
        if again or self._known is None:
            if self._probe is None or self._probe.done():
                self._probe = asyncio.ensure_future(in_own_thread(self._run_probe))
                # Whoever asked may have gone by the time it fails.
                self._probe.add_done_callback(lambda probe: probe.cancelled() or probe.exception())
            self._known = await asyncio.shield(self._probe)
        return self._known

    def _run_probe(self) -> tuple[dict[str, str], dict[str, str]]:
        shell, listing = self._tmux.ask(["show-options -gv default-shell", "show-environment -g"])
        pairs = (line.partition("=") for line in listing.split("\n"))
        server = {name: value for name, equals, value in pairs if equals and name.isidentifier()}
        server.pop(SIDECAR_SOCKET, None)
        # A full or read-only disk is no reason to start no agent.
        with contextlib.suppress(OSError):
            self._link()
        return server, shell_environment(shell.strip(), server)

    def _link(self) -> None:
        """Link our command from a folder of its own, so that nothing else gets on PATH."""
        link = os.path.join(self._bin, "tmux-agents")
        os.makedirs(self._bin, 0o700, exist_ok=True)
        with contextlib.suppress(FileNotFoundError):
            os.unlink(link)
        os.symlink(installation.executable(), link)


def locate(program: str, variables: Mapping[str, str], cwd: str) -> str | None:
    program = os.path.expanduser(program)
    return shutil.which(
        os.path.join(cwd, program) if "/" in program else program, path=variables["PATH"]
    )
