"""The demo's stand-in for an agent: a real composer, with a script where the model would be.

It runs as a file. conf/demo/stand-in.toml describes its screen.
"""

from __future__ import annotations

import argparse
import codecs
import contextlib
import os
import re
import select
import signal
import sys
import termios
import time
import tty
from collections.abc import Sequence
from pathlib import Path

if not __package__:
    sys.path.insert(0, str(Path(__file__).parents[3]))

from tmux_agents.ui.demo.script import (
    Ask,
    Fail,
    Say,
    Script,
    Step,
    Think,
    UseTool,
    pretend_deployment,
    read_scripts,
    steps_for,
)
from tmux_agents.ui.demo.stand_in_dialog import Answer, Dialog
from tmux_agents.ui.demo.stand_in_record import Record
from tmux_agents.ui.demo.stand_in_text import cells, wrapped

_BANNER = " STAND-IN: a scripted program, not a real agent. It runs nothing. "
_HINTS = "  stand-in: Enter sends, Esc interrupts, Ctrl-C exits"
_PLACEHOLDER = "Type anything. 'deploy', 'choose', 'fail' and 'slow' change what I do."
_COLOURS = {"▸": 36, "✓": 32, "✗": 31}
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_KEY = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|.", re.DOTALL)
_UNFINISHED = re.compile(r"\x1b(\[[0-?]*)?")
_TURN_SECONDS, _SLOW_SECONDS = 2.0, 25.0
_KEPT_ENTRIES = 100


class StandIn:
    def __init__(self, script: Script | None, record: Record) -> None:
        self._record = record
        self._entries: list[tuple[str, str]] = []
        self._draft = self._last_answer = self._reply = ""
        self._turns = 0
        self._working = self._asking = False
        self._dialog = Dialog(pretend_deployment(_TURN_SECONDS))
        self._allowed_families: set[str] = set()
        # The rest of the turn, the tool that is in use, and when the turn moves on.
        self._steps: list[Step] = []
        self._tool: UseTool | None = None
        self._due: float | None = None
        if script:
            self._start_turn(script.prompt, script.steps)

    @property
    def redraw_after(self) -> float | None:
        """Return the seconds until the next redraw, or None if only a key changes the screen."""
        return None if self._due is None else 0.5

    def press(self, key: str) -> None:
        if key == "\x03" or (key == "\x04" and not self._draft):
            raise SystemExit
        if self._asking:
            if answer := self._dialog.press(key):
                self._take(answer)
        elif key == "\x1b" and self._working:
            self._stop()
        elif key == "\r" and self._draft.strip() and not self._working:
            self._begin(self._draft)
            self._draft = ""
        elif key in ("\x7f", "\b"):
            self._draft = self._draft[:-1]
        elif key == "\x15":
            self._draft = ""
        elif key.isprintable():
            self._draft += key

    def paste(self, text: str) -> None:
        text = re.sub(r"\r\n?", "\n", text).expandtabs(4)
        text = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "", text)
        if self._asking:
            self._dialog.paste(text)
        else:
            self._draft += text

    def advance(self) -> None:
        while self._working and self._due is not None and time.monotonic() >= self._due:
            if self._tool:
                self._add_to_last_entry(self._tool.result)
                self._record.result()
                self._tool = None
            if self._steps:
                self._do(self._steps.pop(0))
            else:
                self._record.finish(self._reply)
                self._end("✓", "Finished")

    def frame(self, width: int, height: int) -> str:
        rule = "─" * width
        above = [line for entry in self._entries for line in ("", *_entry_lines(*entry, width))]
        if self._asking:
            bottom, has_cursor = [rule, *self._dialog.lines(width)], self._dialog.is_typing
            column = cells(bottom[-3])
        else:
            draft = wrapped(">", self._draft, width)[-max(1, height - 6) :]
            draft[0] = ">" + draft[0][1:]
            column, has_cursor = cells(draft[-1]), True
            if not self._draft:
                draft = [f"> \x1b[2m{_PLACEHOLDER[: width - 2]}\x1b[0m"]
            bottom = [rule, *draft, rule, _HINTS[:width]]
            if self._working:
                above += ["", "◐◓◑◒"[int(time.monotonic() * 2) % 4] + " Working"]
        banner = f"\x1b[7m{_BANNER[:width]}\x1b[0m"
        lines = [banner, *([""] * height + above + bottom)[1 - height :]]
        rows = (f"\x1b[{row}H\x1b[2K{line}" for row, line in enumerate(lines, 1))
        cursor = f"\x1b[{height - 2};{column + 1}H\x1b[?25h" if has_cursor else ""
        return "\x1b[?25l" + "".join(rows) + cursor

    def _begin(self, prompt: str) -> None:
        self._start_turn(prompt, steps_for(prompt, _TURN_SECONDS, _SLOW_SECONDS))

    def _start_turn(self, prompt: str, steps: Sequence[Step]) -> None:
        self._entries = [*self._entries[-_KEPT_ENTRIES:], (">", prompt)]
        self._steps, self._working, self._reply = list(steps), True, ""
        self._turns += 1
        self._record.prompt(prompt)
        self._wait(0)

    def _do(self, step: Step) -> None:
        match step:
            case Think(seconds):
                self._wait(seconds)
            case UseTool():
                self._record.call(step.tool, step.subject)
                if step.purpose and step.family not in self._allowed_families:
                    self._open_dialog(step)
                else:
                    self._use(step)
            case Ask(question):
                self._record.call("Ask", question)
                self._open_dialog(step)
            case Say(text):
                self._reply = text.format(answer=self._last_answer)
                self._entries.append(("●", self._reply))
            case Fail(error):
                self._record.fail(error)
                self._end("✗", f"Failed with {error}")

    def _open_dialog(self, step: UseTool | Ask) -> None:
        self._dialog, self._asking, self._due = Dialog(step), True, None
        self._record.ask(for_permission=isinstance(step, UseTool))

    def _take(self, answer: Answer) -> None:
        step, self._asking = self._dialog.step, False
        self._record.go_on()
        asked = step.question if isinstance(step, Ask) else f"{step.tool}: {step.subject}"
        if answer.refuses:
            self._entries.append(("▸", asked))
            self._add_to_last_entry("You refused. Tell me what to do instead.")
            self._stop()
        elif isinstance(step, Ask):
            self._entries.append(("▸", asked))
            self._add_to_last_entry(answer.text)
            self._record.result()
            self._last_answer = answer.text
            self._wait(0)
        else:
            if answer.lasts:
                self._allowed_families.add(step.family)
            self._use(step)

    def _use(self, step: UseTool) -> None:
        self._entries.append(("▸", f"{step.tool}: {step.subject}"))
        self._tool = step
        self._wait(step.seconds)

    def _add_to_last_entry(self, result: str) -> None:
        mark, text = self._entries[-1]
        self._entries[-1] = mark, f"{text}\n└ {result}"

    def _wait(self, seconds: float) -> None:
        self._due = time.monotonic() + seconds

    def _stop(self) -> None:
        self._record.interrupt()
        self._end("■", "Stopped")

    def _end(self, mark: str, how: str) -> None:
        # The number tells apart two turns that say the same.
        self._entries.append((mark, f"{how} (turn {self._turns})"))
        self._working, self._tool, self._due = False, None, None


def _entry_lines(mark: str, text: str, width: int) -> list[str]:
    first, *rest = wrapped(mark, text, width)
    return [f"\x1b[{_COLOURS[mark]}m{first}\x1b[0m" if mark in _COLOURS else first, *rest]


def _feed(stand_in: StandIn, typed: str, *, more_may_come: bool) -> str:
    """Handle the typed keys, and return any paste or key that has only partly arrived."""
    while key := _KEY.match(typed):
        if key[0] == _PASTE_START:
            pasted, ended, rest = typed[key.end() :].partition(_PASTE_END)
            if not ended:
                break
            stand_in.paste(pasted)
            typed = rest
        elif more_may_come and _UNFINISHED.fullmatch(typed):
            break
        else:
            stand_in.press(key[0])
            typed = typed[key.end() :]
    return typed


def _run(stand_in: StandIn) -> None:
    resized, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    signal.signal(signal.SIGWINCH, lambda *_: None)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    decode = codecs.getincrementaldecoder("utf-8")("replace").decode
    typed = shown = ""
    while True:
        stand_in.advance()
        if (frame := stand_in.frame(*os.get_terminal_size())) != shown:
            _write(shown := frame)
        ready, _, _ = select.select([0, resized], [], [], 0.05 if typed else stand_in.redraw_after)
        if resized in ready:
            os.read(resized, 64)
            shown = ""
        if 0 in ready:
            if not (data := os.read(0, 1 << 16)):
                return
            typed += decode(data)
        typed = _feed(stand_in, typed, more_may_come=bool(ready))


def _write(text: str) -> None:
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def _from_arguments() -> StandIn:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--record", type=Path, metavar="FOLDER")
    parser.add_argument("--script", nargs=2, metavar=("FILE", "NAME"))
    # `spawn` may add flags that only a real agent has a use for.
    given, _ = parser.parse_known_args()
    script = read_scripts(Path(given.script[0]))[given.script[1]] if given.script else None
    return StandIn(script, Record(given.record))


def main() -> None:
    stand_in = _from_arguments()
    modes = termios.tcgetattr(0)
    tty.setraw(0)
    _write("\x1b[?1049h\x1b[?2004h\x1b]2;stand-in\x07")
    try:
        _run(stand_in)
    finally:
        with contextlib.suppress(OSError, termios.error):
            _write("\x1b[?2004l\x1b[?1049l\x1b[?25h")
            termios.tcsetattr(0, termios.TCSADRAIN, modes)


if __name__ == "__main__":
    main()
