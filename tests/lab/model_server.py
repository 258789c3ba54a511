#!/usr/bin/env python3
"""A scripted model API on loopback, so that real agent CLIs take real turns without a key.

Each module in dialects/ speaks one vendor's wire format and offers
`matches(path) -> bool` and `respond(exchange) -> None`.
"""

from __future__ import annotations

import argparse
import importlib
import json
import pkgutil
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import limits

DIALECTS = [
    importlib.import_module(f"dialects.{module.name}")
    for module in pkgutil.iter_modules([str(Path(__file__).parent / "dialects")])
]
_log_lock = threading.Lock()


class Exchange(BaseHTTPRequestHandler):
    """One request, with the means to answer it and to log what the model saw."""

    log_path: Path
    body: dict[str, Any]

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        self.body = json.loads(raw) if raw else {}
        dialect = next((d for d in DIALECTS if d.matches(self.path)), None)
        try:
            if self.path == "/lab/limit":
                self.send_json({"reset": limits.use_up(**self.body)})
            elif self.path == "/lab/share":
                limits.set_share(**self.body)
                self.send_json({})
            elif dialect is None:
                self.send_json({"error": {"message": f"no dialect for {self.path}"}}, 404)
            else:
                dialect.respond(self)
        except (BrokenPipeError, ConnectionResetError):
            self.record("aborted")

    do_GET = do_POST  # noqa: N815 (http.server chooses the name)

    def record(self, event: str, **fields: Any) -> None:
        """Append one line to the log: the ground truth that tests compare against."""
        # A test puts such a word in a prompt, to see which later requests still hold that prompt.
        if event == "prompt" and (marks := re.findall(r"MARK-\w+", json.dumps(self.body))):
            fields["marks"] = sorted(set(marks))
        with _log_lock, self.log_path.open("a", encoding="utf-8") as log:
            log.write(json.dumps({"time": time.time(), "event": event, **fields}) + "\n")
        if event == "prompt" and (stall := re.search(r"\bSTALL (\d+)", fields["text"])):
            time.sleep(int(stall[1]))

    def begin(self, status: int, headers: dict[str, Any] | None) -> None:
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, str(value))

    def send_json(
        self, payload: Any, status: int = 200, headers: dict[str, Any] | None = None
    ) -> None:
        data = json.dumps(payload).encode()
        self.begin(status, headers)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def start_stream(self, headers: dict[str, Any] | None = None) -> None:
        self.begin(200, headers)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()

    def send_event(self, payload: Any, name: str | None = None) -> None:
        data = payload if isinstance(payload, str) else json.dumps(payload)
        self.wfile.write(((f"event: {name}\n" if name else "") + f"data: {data}\n\n").encode())
        self.wfile.flush()

    def pause(self, seconds: float) -> None:
        """Between two pieces of a slow reply. A `.hold` file beside the log prolongs it."""
        time.sleep(seconds)
        while self.log_path.with_suffix(".hold").exists():
            time.sleep(0.05)

    def log_message(self, *args: Any) -> None:
        """Keep the terminal quiet; `record` is the log."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8099, help="0 takes any free one")
    parser.add_argument("--log", type=Path, required=True)
    arguments = parser.parse_args()
    Exchange.log_path = arguments.log
    server = ThreadingHTTPServer(("127.0.0.1", arguments.port), Exchange)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
