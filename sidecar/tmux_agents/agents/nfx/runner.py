"""The runner, which turns each message from its composer into one nfx run in the same session."""

from __future__ import annotations

import asyncio
import contextlib
import os
import re
import signal
import sys
import time
from collections.abc import Sequence

from tmux_agents.agents.nfx import record
from tmux_agents.agents.nfx.command_line import NfxCommand, parse
from tmux_agents.agents.nfx.console import Console
from tmux_agents.agents.nfx.run import STDOUT, Run
from tmux_agents.agents.nfx.stream import RunOutcome, Stream
from tmux_agents.core.errors import Failure
from tmux_agents.core.states import Ending
from tmux_agents.core.text import one_line, printable
from tmux_agents.host.capabilities import process_table

# When the runner exits, a run gets this long to respond to SIGINT.
_GRACE = 3.0
_ECHOED = 2000
_HINTS = {
    "ready": "Enter sends · Ctrl-J new line · Ctrl-D quits",
    "running": "Ctrl-C interrupts",
    "stopping": "Ctrl-C again kills it",
    "paused": "/continue goes on",
}
_REMEDIES = {
    "permission_required": "nobody can be asked during a run; spawn it with `-- --auto`",
    "auth": "sign in with nfx itself, then send the message again",
}


class Runner:
    def __init__(self, command: NfxCommand, recorder: record.Recorder) -> None:
        self._command, self._recorder = command, recorder
        self._console = Console(self._footer, self._submit, self._interrupt, self._leave)
        self._run: Run | None = None
        self._turn: asyncio.Future[None] | None = None
        self._paused = False

    async def serve(self) -> None:
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGINT, self._interrupt)
        for number in (signal.SIGTERM, signal.SIGHUP):
            loop.add_signal_handler(number, self._leave)
        try:
            with contextlib.suppress(EOFError, OSError):
                await self._console.show(self._open)
        finally:
            for number in (signal.SIGINT, signal.SIGKILL):
                if self._run and self._turn:
                    self._run.signal(number)
                    await asyncio.wait([self._turn], timeout=_GRACE)

    def _open(self) -> None:
        self._recorder.write("open")
        self._submit(self._command.prompt)

    def _leave(self) -> None:
        self._console.close()

    def _footer(self) -> str:
        word = "paused" if self._paused else "ready"
        if self._run:
            word = "stopping" if self._run.signalled else "running"
        parts = (f"nfx {word}", self._recorder.standing.get("model"), _HINTS[word])
        return " · ".join(filter(None, parts))

    def _interrupt(self) -> bool:
        if self._run:
            self._run.signal(signal.SIGKILL if self._run.signalled else signal.SIGINT)
        return self._run is not None

    def _submit(self, text: str) -> bool:
        word = text.strip().lower()
        if self._run or not word:
            return False
        if word in ("/quit", "/exit"):
            self._leave()
        elif word == "/continue" and self._recorder.standing.get("session"):
            self._begin(None)
        elif word == "/continue":
            self._console.note("! there is no session to continue")
        elif re.fullmatch(r"/[a-z-]+", word):
            self._console.note(f"! {word} is no command here; there are /continue and /quit")
        else:
            self._begin(text)
        return True

    def _begin(self, prompt: str | None) -> None:
        if prompt is None:
            self._recorder.write("continue")
        else:
            if self._paused:
                # Whoever waits for the paused turn must not get this one's reply.
                self._recorder.write("end", ending=Ending.INTERRUPTED)
            self._recorder.write("prompt", text=prompt)
        shown = prompt or "/continue"
        self._console.note("")
        echoed = shown[:_ECHOED] + "…" if len(shown) > _ECHOED else shown
        for line in printable(echoed).split("\n"):
            self._console.note(f"> {line}")
        stream = Stream(self._recorder, self._console.say, self._console.note)

        def on_line(descriptor: int, line: bytes | None) -> None:
            if line is None:
                self._console.note("! a line was too long to read")
            else:
                (stream.take if descriptor == STDOUT else stream.aside)(line)

        self._run = Run(on_line)
        self._turn = asyncio.ensure_future(self._take_turn(self._run, stream, prompt))

    async def _take_turn(self, run: Run, stream: Stream, prompt: str | None) -> None:
        argv, data = self._command.asking(self._recorder.standing.get("session"), prompt)
        try:
            status = await run.run(argv, data)
            outcome = stream.outcome(status, signalled=run.signalled is not None)
        except (OSError, ValueError) as error:
            self._console.note(f"! cannot start nfx: {one_line(str(error))}")
            outcome = RunOutcome(Ending.FAILED, "not_started")
        self._run, self._paused = None, outcome.ending is None
        if outcome.ending is None:
            self._recorder.write("pause")
        else:
            self._recorder.write(
                "end", ending=outcome.ending, reason=outcome.reason, text=stream.reply
            )
        words = (outcome.ending or "paused", outcome.reason, _REMEDIES.get(outcome.reason or ""))
        self._console.note(f"■ {': '.join(filter(None, words))}")


def main(arguments: Sequence[str]) -> int:
    command, table = parse(arguments), process_table()
    home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    process = table.get(os.getpid())
    assert process is not None
    try:
        path = record.path_of(home, process.pid, process.born)
        recorder = record.Recorder(path, saves="--no-save" not in command.flags)
    except (Failure, OSError) as error:
        print(f"the nfx runner cannot keep its record: {error}", file=sys.stderr)
        return 1
    record.prune(home, table, time.time())
    recorder.standing |= {"session": command.session, "cwd": os.getcwd()}
    asyncio.run(Runner(command, recorder).serve())
    return 0
