"""A stand-in agent that runs our command line, or our MCP server, as its own child."""

import contextlib
import itertools
import json
import socket
import sys
import threading
from pathlib import Path
from typing import Any, BinaryIO

from harness import composer
from harness.server import LAUNCHER, ROOT, Server
from harness.waiting import wait_for

Json = dict[str, Any]
PROGRAM = """
import json, os, socket, subprocess, sys, threading
sys.path.insert(0, {sidecar!r})
from tmux_agents.ui.demo import demo_stand_in

def run(line):
    with line:
        argv = json.loads(line.makefile("rb", buffering=0).readline())
        subprocess.run(argv, stdin=line, stdout=line, stderr=subprocess.DEVNULL)

def serve():
    while True:
        threading.Thread(target=run, args=[listener.accept()[0]], daemon=True).start()

listener = socket.socket(socket.AF_UNIX)
listener.bind(os.path.join({folder!r}, f"puppet-{{os.getpid()}}"))
listener.listen()
threading.Thread(target=serve, daemon=True).start()
demo_stand_in._TURN_SECONDS, demo_stand_in._SLOW_SECONDS = 0.1, 300
del sys.argv[1:]
demo_stand_in.main()
"""


class Mcp:
    """A client that can also write what no proper one would."""

    def __init__(self, requests: BinaryIO, answers: BinaryIO) -> None:
        self.answers: list[Json] = []
        self._requests, self._ids = requests, itertools.count(1)
        threading.Thread(target=self._listen, args=[answers], daemon=True).start()

    def write(self, line: bytes | Json) -> None:
        if isinstance(line, dict):
            line = json.dumps({"jsonrpc": "2.0", **line}, ensure_ascii=False).encode()
        self._requests.write(line + b"\n")
        self._requests.flush()

    def request(self, method: str, **params: object) -> int:
        number = next(self._ids)
        self.write({"id": number, "method": method, "params": params})
        return number

    def answered(self, number: int) -> Json | None:
        alone = (answer for answer in self.answers if isinstance(answer, dict))
        return next((answer for answer in alone if answer.get("id") == number), None)

    def answer(self, number: int) -> Json:
        return wait_for(lambda: self.answered(number), 30, lambda: self.answers)

    def begin(self, tool: str, **arguments: object) -> int:
        return self.request("tools/call", name=tool, arguments=arguments)

    def result(self, number: int) -> Json:
        """What the model would read."""
        result = self.answer(number)["result"]
        said = json.loads(result["content"][0]["text"])
        assert result["isError"] == ("error" in said)
        return said

    def call(self, tool: str, **arguments: object) -> Json:
        return self.result(self.begin(tool, **arguments))

    def _listen(self, answers: BinaryIO) -> None:
        with contextlib.suppress(OSError, ValueError):
            for line in answers:
                self.answers.append(json.loads(line))


class Puppet:
    """Its turn ends at once, or with `slow` in the prompt outlasts the test."""

    def __init__(self, server: Server, name: str, *flags: str) -> None:
        install(server)
        agent = server.json("spawn", "puppet", "--name", name, *flags)["agent"]
        self.name, self.id, self.pane, self.pid = name, agent["id"], agent["pane"], agent["pid"]
        self._server = server
        self._mcp: Mcp | None = None

    @property
    def mcp(self) -> Mcp:
        self._mcp = self._mcp or self.connect()
        return self._mcp

    def connect(self, launcher: Path = LAUNCHER) -> Mcp:
        line = self._start(launcher, "-S", self._server.socket, "mcp")
        line.settimeout(None)
        return Mcp(line.makefile("wb"), line.makefile("rb"))

    def begin(self, *words: object, env: tuple[str, ...] = ()) -> BinaryIO:
        """Start a command as its shell tool would. `env` holds NAME=VALUE words."""
        command = [LAUNCHER, "-S", self._server.socket, "--json", *words]
        with self._start("env", *env, *command) as line:
            return line.makefile("rb")

    def shell(self, *words: object, env: tuple[str, ...] = ()) -> Json:
        with self.begin(*words, env=env) as output:
            return json.load(output)

    def _start(self, *argv: object) -> socket.socket:
        line = socket.socket(socket.AF_UNIX)
        line.settimeout(30)
        line.connect(str(self._server.folder / f"puppet-{self.pid}"))
        line.sendall(json.dumps([str(word) for word in argv]).encode() + b"\n")
        return line


def install(server: Server) -> None:
    profile = server.home / ".config/tmux-agents/agents/puppet.toml"
    if profile.exists():
        return
    program = server.folder / "puppet.py"
    program.write_text(PROGRAM.format(sidecar=str(ROOT / "sidecar"), folder=str(server.folder)))
    screen = composer.profile_without_answers().replace("demo_stand_in", "puppet")
    command = json.dumps([sys.executable, "-I", str(program)])
    profile.parent.mkdir(parents=True, exist_ok=True)
    profile.write_text(f'{screen}\n[launch]\ncommand = {command}\nskip = ["--yolo"]\n')
