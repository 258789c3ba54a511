"""A private tmux server with a scratch home."""

import contextlib
import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import psutil

from harness import darwin
from harness.terminal import Terminal
from harness.tmux import Tmux, run
from harness.waiting import PATIENCE, wait_for

ROOT = Path(__file__).resolve().parents[2]
LAUNCHER = (darwin.plugin() if darwin.EVERYWHERE else ROOT) / "scripts" / "tmux-agents"
RECORDINGS = ROOT / "tests" / "recordings"
WIDTH, HEIGHT = 120, 40
# A background job hands down an ignored SIGINT, which a user's command does not have.
_RESET_SIGNALS = """import os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_DFL)
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
os.execv(sys.argv[1], sys.argv[1:])"""


class Server:
    """One session, `main`, on a server that shares nothing with the user's own."""

    def __init__(self, *, like_darwin: bool = darwin.EVERYWHERE) -> None:
        self.like_darwin = like_darwin
        self.plugin = darwin.plugin() if like_darwin else ROOT
        self.launcher = self.plugin / "scripts" / "tmux-agents"
        # pytest's own folders are too deep for a socket's path, which holds about 100 bytes.
        self.folder = Path(tempfile.mkdtemp(prefix="ta-", dir="/tmp")).resolve()
        self.home = self.folder / "home"
        self.work = self.folder / "work"
        self.socket = self.folder / "tmux"
        for name in ("home", "work", "run", "tmp", "bin"):
            (self.folder / name).mkdir(mode=0o700)
        # Links, because the folders that these come from may also hold the user's real agents.
        (self.folder / "bin/tmux").symlink_to(os.environ.get("TEST_TMUX") or shutil.which("tmux"))
        (self.folder / "bin/python3").symlink_to(Path(sys.executable).resolve())
        self.env = {
            "PATH": f"{self.folder}/bin:/usr/bin:/bin",
            "HOME": str(self.home),
            "SHELL": "/bin/bash",
            "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
            "TERM": "xterm-256color",
            "TMPDIR": str(self.folder / "tmp"),
            "TMUX_TMPDIR": str(self.folder / "tmp"),
            "XDG_RUNTIME_DIR": str(self.folder / "run"),
            "XDG_CACHE_HOME": str(self.home / ".cache"),
            "XDG_CONFIG_HOME": str(self.home / ".config"),
            "XDG_DATA_HOME": str(self.home / ".local/share"),
            "XDG_STATE_HOME": str(self.home / ".local/state"),
        }
        if os.environ.get("TMUX_AGENTS_POLL") == "1":
            self.env["TMUX_AGENTS_POLL"] = "1"
        self.tmux = Tmux(self.socket, self.env)
        # For a test that breaks the plugin's code on purpose.
        self.may_raise = False
        self._terminals: list[Terminal] = []
        self._children: list[subprocess.Popen[str]] = []

    def boot(self, config: str | None = None, env: Mapping[str, str] | None = None) -> None:
        """Start tmux, with `config` as the text of ~/.tmux.conf and `env` added to its own.

        In `env`, `$PATH` stands for the usual PATH.
        """
        usual = self.env["PATH"]
        self.env.update(env or {})
        self.env["PATH"] = self.env["PATH"].replace("$PATH", usual)
        # tmux starts login shells, and /etc/profile resets PATH.
        profile = f"PATH={shlex.quote(self.env['PATH'])}\nPS1='$ '\nunset HISTFILE\n"
        profile += "export BASH_SILENCE_DEPRECATION_WARNING=1\n"
        (self.home / ".bash_profile").write_text(profile)
        file = Path(os.devnull)
        if config is not None:
            file = self.home / ".tmux.conf"
            file.write_text(config)
        size = ["-x", WIDTH, "-y", HEIGHT]
        shim = darwin.tmux_environment(self.env) if self.like_darwin else {}
        start = Tmux(self.socket, {**self.env, **shim})
        start("-f", file, "new-session", "-d", "-s", "main", "-c", self.work, *size)
        if shim and "LD_PRELOAD" in self.env:
            self.tmux("set-environment", "-g", "LD_PRELOAD", self.env["LD_PRELOAD"])
        self.tmux.resize("main:", WIDTH, HEIGHT)
        # Commands are logged there too, and would push out the messages that a test counts.
        self.tmux("set-option", "-s", "message-limit", 100_000)
        # Every test has a new home, and the message would cover its status line.
        self.tmux("set-option", "-g", "@agents-welcome", "off")

    def cli(
        self,
        *args: object,
        input: str | None = None,  # noqa: A002 (as in subprocess.run)
        check: bool = True,
        env: Mapping[str, str] | None = None,
    ) -> subprocess.CompletedProcess[str]:
        __tracebackhide__ = True
        command = [self.launcher, "-S", self.socket, *args]
        return run(command, {**self.env, **(env or {})}, cwd=self.work, stdin=input, check=check)

    def json(self, *args: object, check: bool = True) -> dict[str, Any]:
        """A command's JSON output; `--json` is added where it is missing."""
        __tracebackhide__ = True
        flags = () if "--json" in args else ("--json",)
        return json.loads(self.cli(*args, *flags, check=check).stdout)

    def popen(self, *args: object) -> subprocess.Popen[str]:
        """Start a command with its three streams piped. It ends with the test."""
        child = subprocess.Popen(
            [
                sys.executable,
                "-ISc",
                _RESET_SIGNALS,
                self.launcher,
                "-S",
                self.socket,
                *map(str, args),
            ],
            env=self.env,
            cwd=self.work,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        self._children.append(child)
        return child

    def load(self, plugin: Path | None = None) -> None:
        self.tmux("run-shell", shlex.quote(str((plugin or self.plugin) / "agents.tmux")))

    def configure(self, text: str) -> None:
        """Write the plugin's config.toml."""
        file = self.home / ".config/tmux-agents/config.toml"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def add_profile(self, kind: str, text: str) -> Path:
        """Write a profile of the user's, and return the folder that holds it."""
        file = self.home / f".config/tmux-agents/agents/{kind}.toml"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file.parent

    def window(self, command: str | None = None, cwd: Path | str | None = None) -> str:
        """Open a background window and return its pane: a ready shell, unless given a command."""
        where = ["-t", "main:", "-c", cwd or self.work]
        program = [] if command is None else [command]
        pane = self.tmux("new-window", "-dP", "-F", "#{pane_id}", *where, *program)
        if not self._terminals:
            # A short command may have ended already.
            with contextlib.suppress(AssertionError):
                self.tmux.resize(pane, WIDTH, HEIGHT)
        if command is None:
            wait_for(
                lambda: self.screen(pane).rstrip().endswith("$"), 10, lambda: self.screen(pane)
            )
        return pane

    def type(self, pane: str, text: str) -> None:
        self.tmux.text(pane, text)
        self.keys(pane, "Enter")

    def keys(self, pane: str, *keys: str) -> None:
        self.tmux("send-keys", "-t", pane, *keys)

    def screen(self, pane: str, ansi: bool = False) -> str:
        return self.tmux.screen(pane, ansi)

    def wait_text(self, pane: str, text: str, timeout: float = 10) -> None:
        __tracebackhide__ = True
        wait_for(lambda: text in self.screen(pane), timeout, lambda: self.screen(pane))

    def option(self, pane: str, name: str) -> str:
        """The pane's own value, not an inherited one; empty when unset."""
        return self.tmux("show-options", "-pqv", "-t", pane, name)

    def format(self, fmt: str, pane: str | None = None) -> str:
        return self.tmux("display-message", "-p", "-t", pane or "main:", fmt)

    def agent(self, pane: str) -> dict[str, Any] | None:
        listed = self._list_by_socket() or self.json("list")
        return next((a for a in listed["agents"] if a["pane"] == pane), None)

    def _list_by_socket(self) -> dict[str, Any] | None:
        """Ask a running sidecar what `list` asks. Starting the command costs 20 times the CPU."""
        arguments = {"all": False, "sessions": False, "session": None}
        return self.request("list", arguments).get("answer")

    def request(
        self, op: str, arguments: Mapping[str, object], request_id: str | None = None
    ) -> dict[str, Any]:
        """Ask a running sidecar. The reply has `answer` or `failure`, or is empty if none came."""
        request = {
            "id": request_id or uuid.uuid4().hex,
            "pid": os.getpid(),
            "op": op,
            "args": arguments,
        }
        with socket.socket(socket.AF_UNIX) as connection, contextlib.suppress(OSError, ValueError):
            connection.settimeout(15 * PATIENCE)
            connection.connect(self.tmux("display", "-p", "#{TMUX_AGENTS_SOCKET}", check=False))
            connection.sendall(json.dumps(request).encode() + b"\n")
            with connection.makefile("rb") as lines:
                return json.loads(lines.readline())
        return {}

    def wait_state(
        self, pane: str, state: str, *, timeout: float = 20, **fields: object
    ) -> dict[str, Any]:
        """Wait until both the badge and `list` show the state, and `list` the other fields."""
        __tracebackhide__ = True
        wanted = {"state": state, **fields}

        def matching() -> dict[str, Any] | None:
            # The badge comes first, since `list` would make the sidecar look at the pane.
            if self.option(pane, "@agent-state") != state:
                return None
            agent = self.agent(pane)
            return agent if agent and all(agent[k] == v for k, v in wanted.items()) else None

        def explain() -> str:
            badge = self.option(pane, "@agent-state")
            screen = self.screen(pane).rstrip()
            return f"wanted {wanted}\nbadge {badge!r}\nlisted {self.agent(pane)}\n{screen}"

        return wait_for(matching, timeout, explain)

    def attach(self, width: int = 80, height: int = 24, session: str = "main") -> Terminal:
        # Otherwise keys that arrive in a burst count as a paste, and skip their bindings.
        self.tmux("set-option", "-g", "assume-paste-time", "0")
        outer = self.folder / f"terminal-{len(self._terminals)}"
        terminal = Terminal(self.tmux, outer, width, height, session)
        self._terminals.append(terminal)
        wait_for(terminal.is_attached)
        return terminal

    def processes(self) -> list[psutil.Process]:
        """What this test started, known by the scratch home, since daemons leave the tree."""
        found = []
        for pid in psutil.pids():
            with contextlib.suppress(OSError, psutil.Error, SystemError):
                if self._has_our_home(pid):
                    process = psutil.Process(pid)
                    process.info = process.as_dict(["cmdline"])
                    found.append(process)
        return found

    def _has_our_home(self, pid: int) -> bool:
        if sys.platform == "linux":
            # psutil would parse the environment of every process on the machine.
            with open(f"/proc/{pid}/environ", "rb", buffering=0) as environ:
                return os.fsencode(f"\0HOME={self.home}\0") in b"\0" + environ.read()
        process = psutil.Process(pid)
        if home := process.environ().get("HOME"):
            return home == str(self.home)
        # macOS hides the environment of its own programs, such as the supervisor's shell.
        return any(word.startswith(f"{self.folder}/") for word in process.cmdline())

    def plugin_processes(self) -> list[psutil.Process]:
        """The sidecar, its supervisor, and any command or set-up that still runs."""
        marks = ("tmux_agents", "/scripts/supervise", "/scripts/set-up")
        return [
            process
            for process in self.processes()
            if any(mark in word for word in process.info["cmdline"] or () for mark in marks)
            # An MCP server belongs to the agent or daemon that started it.
            and process.info["cmdline"][-1] != "mcp"
        ]

    def log(self) -> str:
        logs = self.home.glob(".local/state/tmux-agents/*/sidecar.log")
        return "".join(log.read_text(errors="replace") for log in logs)

    def log_tail(self) -> str:
        return self.log()[-6000:]

    def close(self) -> None:
        """Kill the server, and fail if the plugin outlives it or has logged an exception."""
        try:
            for child in self._children:
                with child:
                    child.kill()
            self.tmux("kill-server", check=False)
            for terminal in self._terminals:
                terminal.close()
            wait_for(
                lambda: not self.plugin_processes(),
                explain=lambda: ([p.info["cmdline"] for p in self.processes()], self.log_tail()),
            )
            # The sidecar logs an exception and carries on, so the log may be its only sign.
            before, traceback, rest = self.log().partition("Traceback")
            assert self.may_raise or not traceback, before[-1500:] + rest[:4500]
        finally:
            wait_for(lambda: not self._kill_leftovers())
            shutil.rmtree(self.folder, ignore_errors=True)

    def _kill_leftovers(self) -> list[psutil.Process]:
        leftovers = self.processes()
        for process in leftovers:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        return leftovers
