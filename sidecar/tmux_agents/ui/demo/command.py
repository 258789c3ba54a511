"""The `demo` command, which runs a private tmux server until the user detaches."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import libtmux
from libtmux.exc import LibTmuxException

from tmux_agents.core.errors import Failure
from tmux_agents.host.paths import ServerPaths
from tmux_agents.host.tmux import Tmux, check_version
from tmux_agents.host.wait_for_exit import wait_until_unused
from tmux_agents.ui.call import Call
from tmux_agents.ui.cli.plugin_commands import load
from tmux_agents.ui.demo import scene
from tmux_agents.ui.demo.files import FILES, hide_real_agents, write_files

# The sidecar's socket goes under the demo's folder, and a socket's path is short.
_LONGEST_TEMPORARY = 30
_EXIT_WAIT = 10.0
# A stand-in has no conversation to go back to.
_MENU_WITHOUT_RESUME = "installed, form, send, board, monitor, -, agents"


def demo(call: Call) -> int:
    if call.server_named:
        raise Failure("usage", "the demo starts a tmux server of its own; leave out -L and -S")
    if call.as_json or not (os.isatty(0) and os.isatty(1)):
        raise Failure("usage", "the demo needs a terminal; run it in one, with no pipe or --json")
    base = os.path.realpath(tempfile.gettempdir())
    base = base if len(os.fsencode(base)) <= _LONGEST_TEMPORARY else os.path.realpath("/tmp")
    with tempfile.TemporaryDirectory(prefix="tmux-agents-demo-", dir=base) as folder:
        private = _Demo(Path(folder))
        print("Starting a private tmux. All of it is removed when you detach or exit.", flush=True)
        try:
            private.start(with_real=call.arguments["real"])
            private.attach()
        except LibTmuxException as error:
            raise Failure("internal", f"the demo's tmux did not start: {error}") from error
        finally:
            private.end()
    return call.show({}, "The demo has ended, and its files are removed.")


class _Demo:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._tmux = Tmux(str(folder / "tmux"))
        check_version(self._tmux.call(["-V"]).stdout.decode().removeprefix("tmux ").strip())
        self._server = libtmux.Server(
            socket_path=self._tmux.socket,
            config_file=str(FILES / "tmux.conf"),
            tmux_bin=self._tmux.argv[0],
        )
        self._users_paths = ServerPaths(self._tmux.socket)
        self._client: subprocess.Popen[bytes] | None = None
        self._cancelled = False
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._cancel)

    def start(self, *, with_real: bool) -> None:
        folder, program = self._folder, self._tmux.argv[0]
        private = {
            "XDG_CONFIG_HOME": str(folder / "config"),
            "XDG_CACHE_HOME": str(folder / "cache"),
            "XDG_STATE_HOME": str(folder / "state"),
            "XDG_RUNTIME_DIR": str(folder),
        }
        write_files(folder, private)
        real = scene.installed_agents(folder) if with_real else None
        nested = bool(os.environ.get("TMUX"))
        # An empty TMUX names no server, yet makes tmux print UTF-8, which libtmux needs.
        os.environ.update(TMUX="", PATH=os.pathsep.join([str(folder / "bin"), *os.get_exec_path()]))
        os.environ.pop("TMUX_PANE", None)
        session = scene.open_session(self._server, program, folder, real, nested=nested)
        if not with_real:
            hide_real_agents(folder, private)
            # A sidecar that a key starts again must read the demo's profiles too.
            for name, value in private.items():
                self._server.set_environment(name, value)
            self._tmux.run("set-option", "-g", "@agents-menu", _MENU_WITHOUT_RESUME)
        # These are set late, so that the server and its real agents keep the user's own folders.
        os.environ.update(private)
        call = Call(ServerPaths(self._tmux.socket), as_json=False, server_named=True)
        # Asking starts the sidecar and waits for it, so that it sees each stand-in's first turn.
        call.sidecar.ask("status")
        names = scene.open_stand_ins(session, folder)
        scene.open_real_agents(session, real or {})
        load(call)
        scene.name_stand_ins(call.sidecar, names)

    def attach(self) -> None:
        if self._cancelled:
            raise KeyboardInterrupt
        # The server then ends with its client, even if this process is killed.
        words = [
            "attach-session",
            "-t",
            scene.SESSION,
            ";",
            "set-option",
            "-s",
            "exit-unattached",
            "on",
        ]
        self._client = subprocess.Popen([*self._tmux.argv, *words])
        if self._client.wait() and not self._cancelled and self._was_never_attached():
            raise Failure("internal", "tmux cannot use this terminal; check TERM")

    def end(self) -> None:
        # libtmux has no timeouts, and the files must be removed even if the server hangs.
        with contextlib.suppress(Failure):
            self._tmux.call(["kill-server"])
        # A sidecar that still runs could write its files again.
        wait_until_unused(self._tmux.socket, _EXIT_WAIT)
        # These exist if a key started this server's sidecar again, in the user's environment.
        for folder in (self._users_paths.state, self._users_paths.runtime):
            shutil.rmtree(folder, ignore_errors=True)

    def _was_never_attached(self) -> bool:
        return any(not session.session_last_attached for session in self._server.sessions)

    def _cancel(self, *_: object) -> None:
        """Note the signal without interrupting start-up, so that `end` finds all that started."""
        self._cancelled = True
        if self._client:
            self._client.terminate()
