"""A second server as another machine, reached by a command or through a real sshd."""

import contextlib
import json
import shlex
import socket
import threading
from collections.abc import Iterator

import psutil

from harness import gateways
from harness.server import Server
from harness.waiting import wait_for


def table(name: str, **keys: object) -> str:
    return f"[hosts.{name}]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in keys.items())


def command_for(box: Server) -> list[str]:
    """The command that runs tmux-agents with the environment of `box`, unless it is `cut` off."""
    script = box.folder / "reach"
    variables = shlex.join("=".join(pair) for pair in box.env.items())
    script.write_text(
        f"#!/bin/sh\n[ ! -e {box.folder}/cut ] || {{ echo No route to host >&2; exit 255; }}\n"
        f'exec env -i {variables} {box.launcher} -S {box.socket} "$@"\n'
    )
    script.chmod(0o755)
    return [str(script)]


def link(here: Server, box: Server, name: str = "box", more: str = "") -> None:
    """Make `box` the only host of `here`, and load the plugin on both."""
    box.load()
    here.configure(table(name, command=command_for(box)) + more)
    here.load()
    wait_host(here, "up", name)


def described(here: Server, name: str = "box") -> dict:
    return next(each for each in here.json("hosts")["hosts"] if each["name"] == name)


def wait_host(here: Server, state: str, name: str = "box", **fields: object) -> dict:
    __tracebackhide__ = True

    def matching():
        found = described(here, name)
        return found if {"state": state, **fields}.items() <= found.items() else None

    return wait_for(matching, 30, lambda: described(here, name))


def listed(here: Server, name: str) -> dict | None:
    agents = here.request("list", {}).get("answer", {"agents": []})["agents"]
    return next((each for each in agents if each["name"] == name), None)


def wait_agent(here: Server, name: str, state: str, timeout: float = 20, **fields: object) -> dict:
    __tracebackhide__ = True

    def matching():
        found = listed(here, name)
        return found if found and {"state": state, **fields}.items() <= found.items() else None

    return wait_for(matching, timeout, lambda: listed(here, name))


def bridges(box: Server) -> list[psutil.Process]:
    """The processes at this server's end of each link."""
    return [p for p in box.plugin_processes() if p.info["cmdline"][-2:] == ["for-host", "link"]]


def kill_sidecar(server: Server) -> None:
    for process in server.plugin_processes():
        if process.info["cmdline"][-2:] == ["sidecar", "run"]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


def cut(here: Server, box: Server) -> None:
    """End a link that `command_for` made, and keep it down."""
    (box.folder / "cut").touch()
    for bridge in bridges(box):
        bridge.kill()
    wait_host(here, "down")


def restore(here: Server, box: Server) -> None:
    (box.folder / "cut").unlink()
    wait_host(here, "up")


@contextlib.contextmanager
def stalled(box: Server) -> Iterator[None]:
    """Nothing is read or written at the host's end, until the block ends."""
    [bridge] = bridges(box)
    bridge.suspend()
    try:
        yield
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            bridge.resume()


class Network:
    """A relay on loopback, in front of an sshd. What it holds during a stall arrives afterwards."""

    def __init__(self, port: int) -> None:
        self._port, self._listener = port, socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._flowing, self._is_cut = threading.Event(), False
        self._flowing.set()
        self._open: list[socket.socket] = []
        threading.Thread(target=self._accept, daemon=True).start()

    def stall(self) -> None:
        self._flowing.clear()

    def cut(self) -> None:
        self._is_cut = True
        connections, self._open = self._open, []
        for each in connections:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def restore(self) -> None:
        self._is_cut = False
        self._flowing.set()

    def close(self) -> None:
        self.cut()
        self._flowing.set()
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if self._is_cut:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", self._port))
                self._open += [near, far]
                for ends in ((near, far), (far, near)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source: socket.socket, sink: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                self._flowing.wait()
                sink.sendall(data)
        self._flowing.wait()
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_WR)


@contextlib.contextmanager
def behind_ssh(box: Server) -> Iterator[tuple[dict[str, list[str]], Network]]:
    """Give the keys of a `[hosts]` table that reaches `box` through an sshd, and its network."""
    with gateways.sshd(box):
        client = box.folder / "ssh/client"
        port = int(client.read_text().split()[3])
        with contextlib.closing(Network(port)) as network:
            for file in (client, box.folder / "ssh/known"):
                file.write_text(file.read_text().replace(str(port), str(network.port), 1))
            # The plugin must ask for this itself.
            client.write_text(client.read_text().replace("BatchMode yes\n", ""))
            keys = {
                "ssh": ["-F", str(client), "box"],
                "command": ["tmux-agents", "-S", str(box.socket)],
            }
            yield keys, network
