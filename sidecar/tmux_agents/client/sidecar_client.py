"""Sends requests to the sidecar, starting it if needed. Every key press imports this."""

from __future__ import annotations

import errno
import json
import os
import socket
import time
from collections.abc import Callable

from tmux_agents.core.errors import Failure, sandboxed
from tmux_agents.host.paths import ServerPaths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Answer = dict[str, Any]

PATIENCE = 15.0
_ANSWERING = 90.0
_START_AGAIN = 1.5
_BEGAN = time.time()


class SidecarClient:
    def __init__(self, paths: ServerPaths) -> None:
        self.paths = paths
        self.aborted = False
        self._connection: socket.socket | None = None

    def abort(self) -> None:
        """Hang up from another thread, which also ends the sidecar's work on a wait."""
        self.aborted = True
        try:
            if self._connection:
                self._connection.shutdown(socket.SHUT_RDWR)
        except OSError:
            return

    def ask(
        self,
        op: str,
        arguments: Answer | None = None,
        *,
        timeout: float | None = PATIENCE,
        on_item: Callable[[Answer], None] | None = None,
        request_id: str | None = None,
    ) -> Answer:
        """Send a request and return the answer.

        If the sidecar dies before it answers, the next sidecar gets the same request and id.
        """
        request = _request(op, arguments, request_id)
        for _ in range(5 if timeout else 1 << 30):
            self._refuse_if_unloaded()
            self._connection = self._connect() or self._start()
            if self.aborted:
                self._connection.close()
                raise Failure("interrupted", "the call was cancelled")
            answer = _exchange(self._connection, request, timeout, on_item)
            if answer is not None:
                return answer
            time.sleep(0.1)
        raise Failure("no_sidecar", f"the sidecar keeps ending; see {self.paths.log}")

    def ask_once(
        self, op: str, arguments: Answer, on_item: Callable[[Answer], None] | None = None
    ) -> Answer:
        """Ask for something that must not be repeated unseen, and wait as long as it takes."""
        self._refuse_if_unloaded()
        self._connection = self._connect() or self._start()
        answer = _exchange(self._connection, _request(op, arguments), None, on_item)
        if answer is None:
            raise Failure("no_sidecar", "the sidecar ended; nothing is lost, so look and try again")
        return answer

    def ask_if_running(
        self, op: str, timeout: float = PATIENCE, arguments: Answer | None = None
    ) -> Answer | None:
        connection = self._connect()
        return _exchange(connection, _request(op, arguments), timeout, None) if connection else None

    def running_socket(self) -> str | None:
        """Return the path of the sidecar's socket, if one listens."""
        if (connection := self._connect()) is None:
            return None
        with connection:
            return str(connection.getpeername())

    def answer_dialog(self, arguments: Answer) -> Answer:
        """Ask only once. The next sidecar could not tell whether the last one sent the key."""
        answer = self.ask_if_running("answer", _ANSWERING, arguments)
        if answer is None:
            cause = "the sidecar has ended, and an answer that it had begun may have been given"
            raise Failure("dialog_changed", f"{cause}; look at the agent again")
        return answer

    def _refuse_if_unloaded(self) -> None:
        """Fail if the plugin was unloaded after this process started.

        An older `watch`, monitor or MCP server must not bring the plugin back.
        """
        try:
            unloaded = os.stat(self.paths.unloaded).st_mtime
        except OSError:
            return
        if _BEGAN < unloaded <= time.time():
            raise Failure("no_sidecar", "the plugin was unloaded; `tmux-agents load` loads it")

    def _connect(self) -> socket.socket | None:
        if connection := _open(self.paths.socket):
            return connection
        # A caller with other XDG variables looks in the wrong folder, so ask tmux for the socket.
        from tmux_agents.client.starting import published_socket

        return _open(published_socket(self.paths))

    def _start(self) -> socket.socket:
        from tmux_agents.client.starting import expect_server, launch, raise_refusal

        began = launched = time.monotonic()
        expect_server(self.paths)
        launch(self.paths)
        while time.monotonic() - began < PATIENCE:
            if connection := _open(self.paths.socket):
                return connection
            raise_refusal(self.paths)
            # The previous sidecar may still have held the lock while it was exiting.
            if time.monotonic() - launched > _START_AGAIN:
                if connection := self._connect():
                    return connection
                launched = time.monotonic()
                expect_server(self.paths)
                launch(self.paths)
            time.sleep(0.02)
        raise Failure("no_sidecar", f"the sidecar did not start; see {self.paths.log}")


def _request(op: str, arguments: Answer | None, request_id: str | None = None) -> bytes:
    request_id = request_id or os.urandom(16).hex()
    request = {"id": request_id, "pid": os.getpid(), "op": op, "args": arguments or {}}
    return json.dumps(request).encode() + b"\n"


def _open(path: str) -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(PATIENCE)
    try:
        if os.stat(path).st_uid == os.getuid():
            connection.connect(path)
            return connection
    except OSError as error:
        if error.errno == errno.EPERM:
            connection.close()
            raise sandboxed() from error
    connection.close()
    return None


def _exchange(
    connection: socket.socket,
    request: bytes,
    timeout: float | None,
    on_item: Callable[[Answer], None] | None,
) -> Answer | None:
    """Send a request and return the answer, or None if the sidecar hung up without one."""
    with connection, connection.makefile("rb") as lines:
        connection.settimeout(timeout)
        while True:
            try:
                if request:
                    connection.sendall(request)
                request, line = b"", lines.readline()
            except TimeoutError as error:
                hint = "the sidecar does not answer; try `tmux-agents sidecar restart`"
                raise Failure("no_sidecar", hint) from error
            except ConnectionError:
                return None
            if not line.endswith(b"\n"):
                return None
            reply = json.loads(line)
            if "failure" in reply:
                code, message = reply["failure"]
                raise Failure(code, message, reply.get("detail"))
            if "answer" in reply:
                return dict(reply["answer"])
            if on_item:
                on_item(reply["item"])
