"""The set-up for tests of faults, and a tmux server with its own limits and mounts."""

import contextlib
import re
import shlex
import shutil
import sqlite3
from pathlib import Path

from harness import composer, stand_in
from harness.server import Server
from harness.tmux import run
from harness.waiting import wait_for


class FaultScenario:
    """A renamed agent at rest, a message held behind its draft, and a second agent to watch."""

    def __init__(self, server: Server, text: str = "precious") -> None:
        self.server = server
        composer.install(server)
        wait_for(lambda: sidecar_pid(server), 20)
        self.pane, self.witness = composer.start(server), stand_in.start(server)
        server.cli("rename", self.pane, "keeper")
        self.hold(text)

    def hold(self, text: str) -> None:
        server, self.text = self.server, text
        server.tmux.text(self.pane, "draft")
        server.wait_text(self.pane, "> draft")
        self.message = server.json("send", self.pane, text)["message"]["id"]
        wait_for(lambda: self.fate() == ("held", "draft"))
        self.before = server.agent(self.pane)

    def fate(self) -> tuple[str, str | None]:
        (found,) = (m for m in self.server.json("outbox")["messages"] if m["id"] == self.message)
        return found["status"], found["reason"]

    def check_badges(self) -> None:
        """Check by the pane option alone, since a command would make the sidecar read the pane."""
        __tracebackhide__ = True
        for state in ("blocked", "running"):
            self.server.type(self.witness, state)
            wait_badge(self.server, self.witness, state)

    def check_kept(self, *, clock_moved: int = 0) -> None:
        __tracebackhide__ = True
        now = self.server.agent(self.pane)
        assert (now["id"], now["name"]) == (self.before["id"], "keeper")
        assert abs(now["since"] - self.before["since"] - clock_moved) <= bool(clock_moved)

    def release(self) -> None:
        self.server.keys(self.pane, "C-u")

    def check_arrives_once(self) -> None:
        __tracebackhide__ = True
        self.release()
        self.server.wait_text(self.pane, f"I read this: {self.text}", 30)
        wait_for(lambda: self.fate() == ("delivered", None), explain=self.fate)
        assert self.server.screen(self.pane).count(f"> {self.text}") == 1


def wait_badge(server: Server, pane: str, state: str) -> None:
    """The deadline is before the next periodic check, which would hide a missed event."""
    __tracebackhide__ = True
    wait_for(lambda: server.option(pane, "@agent-state") == state, 10, lambda: server.screen(pane))


def sidecar_pid(server: Server) -> int | None:
    return server.json("sidecar", "status")["pid"]


def store_of(server):
    return next(server.home.glob(".local/state/tmux-agents/*/store.sqlite"))


def connect(server):
    return contextlib.closing(sqlite3.connect(store_of(server), isolation_level=None))


def restart(server: Server, plugin: Path | None = None) -> None:
    """Restart the sidecar from inside tmux, so that it shares tmux's namespaces."""
    server.cli("sidecar", "stop")
    server.load(plugin)
    wait_for(lambda: sidecar_pid(server), 20)


def summary(server: Server) -> str:
    """The summary's text, without its styles."""
    return re.sub(r"#\[[^]]*\]", "", server.format("#{E:@agents-summary}"))


def boot_confined(server: Server) -> None:
    """Start tmux as root of new user and mount namespaces."""
    link = server.folder / "bin/tmux"
    tmux = link.resolve()
    link.unlink()
    link.write_text(f'#!/bin/sh\nexec unshare -Urm {shlex.quote(str(tmux))} "$@"\n')
    link.chmod(0o755)
    server.boot()
    link.unlink()
    link.symlink_to(tmux)


def inside(server: Server, script: str) -> str:
    """Run a script in the server's namespaces. This fails if they are the caller's own."""
    __tracebackhide__ = True
    enter = [
        shutil.which("nsenter"),
        "-U",
        "-m",
        "--preserve-credentials",
        "-t",
        server.format("#{pid}"),
    ]
    return run([*enter, "sh", "-ec", script], server.env).stdout
