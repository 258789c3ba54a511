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
from typing import Any

# Imported now, since after a plugin update a later import would mix two releases.
import tmux_agents.client.starting  # noqa: F401
from tmux_agents import __version__
from tmux_agents.client.sidecar_client import SidecarClient
from tmux_agents.core.errors import Failure
from tmux_agents.host.paths import ServerPaths
from tmux_agents.ui.call import Call
from tmux_agents.ui.mcp.batch import Batch
from tmux_agents.ui.mcp.long_replies import LongReplies
from tmux_agents.ui.mcp.progress import reporting_progress
from tmux_agents.ui.mcp.tools import BY_CONFIG, INSTRUCTIONS, TOOLS, Json, call_tool

# Called exactly once for each message: with its response, or with None if it gets none.
Respond = Callable[[Json | None], None]

_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_LONGEST_LINE = 2 << 20
_LONGEST_THREAD = 128
_MOST_CALLS = 32
_LONGEST_BATCH = 100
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
        wanted = "a request holds at most 2 MiB; send a file's path instead"
        server.write(_error(None, _INVALID_REQUEST, wanted))
    server.finish()
    return 0


class Server:
    def __init__(self, paths: ServerPaths) -> None:
        self._paths = paths
        self._writing = threading.Lock()
        self._calls: dict[str | int, tuple[threading.Thread, SidecarClient]] = {}
        self._long_replies = LongReplies()

    def take(self, line: bytes) -> None:
        if not line.strip():
            return
        try:
            message = json.loads(line)
        except (ValueError, RecursionError) as error:
            self.write(_error(None, _PARSE_ERROR, f"not JSON: {error}"))
            return
        if not isinstance(message, list):
            self._message(message, self.write)
        elif 0 < len(message) <= _LONGEST_BATCH:
            batch = Batch(len(message), self.write)
            for each in message:
                self._message(each, batch.respond)
        else:
            wanted = f"a batch holds from 1 to {_LONGEST_BATCH} messages"
            self.write(_error(None, _INVALID_REQUEST, wanted))

    def finish(self) -> None:
        """Give quick calls a moment to answer after the client has gone.

        Waits end with the process.
        """
        for thread, _ in list(self._calls.values())[:4]:
            thread.join(0.5)

    def write(self, message: object | None) -> None:
        if message is None:
            return
        data = json.dumps(message).encode() + b"\n"
        # Unbuffered, so that no thread holds stdout's own lock when the process ends.
        with self._writing, contextlib.suppress(BrokenPipeError):
            while data:
                data = data[os.write(sys.stdout.fileno(), data) :]

    def _message(self, message: Any, respond: Respond) -> None:
        match message:
            case {"id": bool()}:
                respond(_error(None, _INVALID_REQUEST, "an id is a string or a whole number"))
            case {"id": str() | int() as request, "method": str(method), "jsonrpc": "2.0"}:
                self._request(request, method, message.get("params") or {}, respond)
            case {
                "method": "notifications/cancelled",
                "params": {"requestId": str() | int() as old},
            }:
                if running := self._calls.get(old):
                    running[1].abort()
                respond(None)
            case {"method": str()} if "id" not in message:
                respond(None)
            case {"result": _} | {"error": _}:
                respond(None)
            case {"id": str() | int() as request}:
                wanted = 'a request needs "jsonrpc": "2.0" and a method'
                respond(_error(request, _INVALID_REQUEST, wanted))
            case _:
                wanted = "a request is an object, with an id and a method"
                respond(_error(None, _INVALID_REQUEST, wanted))

    def _request(self, request: str | int, method: str, params: object, respond: Respond) -> None:
        match method, params:
            case "initialize", dict(asked):
                respond(_result(request, _initialize_result(asked.get("protocolVersion"))))
            case "ping", _:
                respond(_result(request, {}))
            case "tools/list", _:
                self._in_thread(request, _list_tools, respond)
            case "tools/call", {"name": str(name), **rest} if name in TOOLS:
                arguments, meta = rest.get("arguments") or {}, rest.get("_meta")
                meta = meta if isinstance(meta, dict) else {}
                if isinstance(arguments, dict):
                    self._in_thread(request, partial(self._call, name, arguments, meta), respond)
                else:
                    respond(_error(request, _INVALID_PARAMS, "arguments must be an object"))
            case "tools/call" | "initialize", _:
                wanted = f"wrong params; the tools are {', '.join(TOOLS)}"
                respond(_error(request, _INVALID_PARAMS, wanted))
            case _:
                respond(_error(request, _NO_METHOD, f"there is no method {method[:80]!r}"))

    def _in_thread(
        self, request: str | int, work: Callable[[SidecarClient], Json], respond: Respond
    ) -> None:
        if request in self._calls or len(self._calls) >= _MOST_CALLS:
            refusal = "that id is in use, or too many calls are open"
            respond(_error(request, _INVALID_REQUEST, refusal))
            return
        sidecar = SidecarClient(self._paths)

        def run() -> None:
            try:
                response = _result(request, work(sidecar))
            except Exception as error:
                response = _error(request, _INTERNAL, f"{error!r}. {_RECONNECT}.")
            del self._calls[request]
            respond(None if sidecar.aborted else response)

        thread = threading.Thread(target=run, daemon=True)
        self._calls[request] = (thread, sidecar)
        thread.start()

    def _call(self, name: str, arguments: Json, meta: Json, sidecar: SidecarClient) -> Json:
        thread = meta.get("threadId")
        thread = thread[:_LONGEST_THREAD] if isinstance(thread, str) else ""

        def ask(op: str, fields: Json) -> Json:
            timeout = None if op.removesuffix("_each") in ("send", "wait", "spawn", "stop") else 15
            return sidecar.ask(op, {**fields, "via": "mcp", "thread": thread}, timeout=timeout)

        try:
            with reporting_progress(meta.get("progressToken"), self.write):
                result, failed = call_tool(name, arguments, ask, self._long_replies), False
        except Failure as failure:
            result, failed = dict(failure.as_json()), True
            if failure.code in ("version_mismatch", "no_sidecar"):
                result["next"] = _RECONNECT
        text = json.dumps(result, ensure_ascii=False).encode(errors="replace").decode()
        return {"content": [{"type": "text", "text": text}], "isError": failed}


def _result(request: str | int, result: Json) -> Json:
    return {"jsonrpc": "2.0", "id": request, "result": result}


def _error(request: str | int | None, code: int, message: str) -> Json:
    return {"jsonrpc": "2.0", "id": request, "error": {"code": code, "message": message}}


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
