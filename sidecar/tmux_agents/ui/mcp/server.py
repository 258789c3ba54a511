"""The `mcp` command, which runs a Model Context Protocol server on stdio.

It uses only the standard library: every agent runs one, and Claude's first prompt does not wait for
a server that is slow to import.
"""

from __future__ import annotations

import contextlib
import json
import os
import sys
import threading
from collections.abc import Callable
from functools import partial

# Imported now, since after a plugin update a later import would mix two releases.
import tmux_agents.client.starting  # noqa: F401
from tmux_agents import __version__
from tmux_agents.client.sidecar_client import SidecarClient
from tmux_agents.core.errors import Failure
from tmux_agents.host.paths import ServerPaths
from tmux_agents.ui.call import Call
from tmux_agents.ui.mcp.tools import BY_CONFIG, INSTRUCTIONS, TOOLS, Json, call_tool

_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_LONGEST_LINE = 2 << 20
_LONGEST_THREAD = 128
_MOST_CALLS = 32
_PARSE_ERROR, _INVALID_REQUEST, _NO_METHOD, _INVALID_PARAMS = -32700, -32600, -32601, -32602
_INTERNAL = -32603
_RECONNECT = (
    "If tmux-agents was updated or moved, ask the user to reconnect with /mcp or restart you"
)


def serve(call: Call) -> int:
    server = Server(call.paths)
    while line := sys.stdin.buffer.readline(_LONGEST_LINE):
        if len(line) < _LONGEST_LINE or line.endswith(b"\n"):
            server.take(line)
            continue
        while line and not line.endswith(b"\n"):
            line = sys.stdin.buffer.readline(_LONGEST_LINE)
        server.fail(
            None, _INVALID_REQUEST, "a request holds at most 2 MiB; send a file's path instead"
        )
    server.finish()
    return 0


class Server:
    def __init__(self, paths: ServerPaths) -> None:
        self._paths = paths
        self._writing = threading.Lock()
        self._calls: dict[str | int, tuple[threading.Thread, SidecarClient]] = {}

    def take(self, line: bytes) -> None:
        if not line.strip():
            return
        try:
            message = json.loads(line)
        except (ValueError, RecursionError) as error:
            self.fail(None, _PARSE_ERROR, f"not JSON: {error}")
            return
        match message:
            case {"id": bool()}:
                self.fail(None, _INVALID_REQUEST, "an id is a string or a whole number")
            case {"id": str() | int() as request, "method": str(method), "jsonrpc": "2.0"}:
                self._request(request, method, message.get("params") or {})
            case {
                "method": "notifications/cancelled",
                "params": {"requestId": str() | int() as old},
            }:
                if running := self._calls.get(old):
                    running[1].abort()
            case {"method": str()} if "id" not in message:
                pass
            case {"result": _} | {"error": _}:
                pass
            case {"id": str() | int() as request}:
                self.fail(
                    request, _INVALID_REQUEST, 'a request needs "jsonrpc": "2.0" and a method'
                )
            case _:
                self.fail(
                    None, _INVALID_REQUEST, "a request is one object, with an id and a method"
                )

    def finish(self) -> None:
        """Give quick calls a moment to answer after the client has gone.

        Waits end with the process.
        """
        for thread, _ in list(self._calls.values())[:4]:
            thread.join(0.5)

    def fail(self, request: str | int | None, code: int, message: str) -> None:
        self._write({"id": request, "error": {"code": code, "message": message}})

    def _request(self, request: str | int, method: str, params: object) -> None:
        match method, params:
            case "initialize", dict(asked):
                self._write(
                    {"id": request, "result": _initialize_result(asked.get("protocolVersion"))}
                )
            case "ping", _:
                self._write({"id": request, "result": {}})
            case "tools/list", _:
                self._in_thread(request, _list_tools)
            case "tools/call", {"name": str(name), **rest} if name in TOOLS:
                arguments, meta = rest.get("arguments") or {}, rest.get("_meta")
                thread = meta.get("threadId") if isinstance(meta, dict) else None
                thread = thread[:_LONGEST_THREAD] if isinstance(thread, str) else ""
                if isinstance(arguments, dict):
                    self._in_thread(request, partial(_call, name, arguments, thread))
                else:
                    self.fail(request, _INVALID_PARAMS, "arguments must be an object")
            case "tools/call" | "initialize", _:
                self.fail(
                    request, _INVALID_PARAMS, f"wrong params; the tools are {', '.join(TOOLS)}"
                )
            case _:
                self.fail(request, _NO_METHOD, f"there is no method {method[:80]!r}")

    def _in_thread(self, request: str | int, work: Callable[[SidecarClient], Json]) -> None:
        if request in self._calls or len(self._calls) >= _MOST_CALLS:
            self.fail(request, _INVALID_REQUEST, "that id is in use, or too many calls are open")
            return
        sidecar = SidecarClient(self._paths)

        def run() -> None:
            try:
                answer: Json = {"result": work(sidecar)}
            except Exception as error:
                answer = {"error": {"code": _INTERNAL, "message": f"{error!r}. {_RECONNECT}."}}
            del self._calls[request]
            if not sidecar.aborted:
                self._write({"id": request, **answer})

        thread = threading.Thread(target=run, daemon=True)
        self._calls[request] = (thread, sidecar)
        thread.start()

    def _write(self, message: Json) -> None:
        data = json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"
        # Unbuffered, so that no thread holds stdout's own lock when the process ends.
        with self._writing, contextlib.suppress(BrokenPipeError):
            while data:
                data = data[os.write(sys.stdout.fileno(), data) :]


def _initialize_result(version: object) -> Json:
    return {
        "protocolVersion": version if version in _VERSIONS else _VERSIONS[0],
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "tmux-agents", "version": __version__},
        "instructions": INSTRUCTIONS,
    }


def _list_tools(sidecar: SidecarClient) -> Json:
    """List the tools.

    This also tells the sidecar that the agent has its tools, and may get its first prompt.
    """
    try:
        may_spawn = sidecar.ask("tools_listed", timeout=3)["allow_spawn"]
    except Failure:
        may_spawn = False
    offered = [name for name in TOOLS if may_spawn or name not in BY_CONFIG]
    return {"tools": [{"name": name, **TOOLS[name]} for name in offered]}


def _call(name: str, arguments: Json, thread: str, sidecar: SidecarClient) -> Json:
    def ask(op: str, fields: Json) -> Json:
        timeout = None if op in ("send", "wait", "spawn", "stop") else 15
        return sidecar.ask(op, {**fields, "via": "mcp", "thread": thread}, timeout=timeout)

    try:
        result, failed = call_tool(name, arguments, ask), False
    except Failure as failure:
        result, failed = dict(failure.as_json()), True
        if failure.code in ("version_mismatch", "no_sidecar"):
            result["next"] = _RECONNECT
    text = json.dumps(result, ensure_ascii=False).encode(errors="replace").decode()
    return {"content": [{"type": "text", "text": text}], "isError": failed}
