"""Takes the user through the steps. Each screen is saved as soon as it has been captured."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence

from tmux_agents.core.screens.screen import Screen
from tmux_agents.core.text import counted, printable, shorten
from tmux_agents.ui.record.asking import ask, columns, enter_pressed, say, say_wrapped
from tmux_agents.ui.record.recorder import Recorder
from tmux_agents.ui.record.report import reading_text, screen_text
from tmux_agents.ui.record.steps import Step
from tmux_agents.ui.record.verdict import Shot

_LONGEST_WAIT, _FRAME_SECONDS, _PREVIEW_ROWS = 120, 0.1, 8
KEYS = """\
  Enter   capture the pane now
  5       capture it in 5 seconds, or in any other number of them
  f       film it, and then choose a frame: for a state that passes quickly
  s       skip this step
  r       retake the previous step, and delete its screen
  q       finish now, and keep what has been captured"""


def walk(recorder: Recorder, steps: Sequence[Step]) -> None:
    # For each step that is done, the path of its screen, or None if it was skipped.
    done: list[str | None] = []
    while (answer := _ask_about(steps, len(done))) != "q":
        if answer == "r":
            if not done:
                say("There is no previous step.")
            elif path := done.pop():
                recorder.discard(path)
                say(f"Deleted {path}.")
        elif answer == "s":
            done.append(None)
        elif shot := _take(recorder, steps[len(done)], answer):
            done.append(_save(recorder, shot))


def _ask_about(steps: Sequence[Step], index: int) -> str:
    say()
    if index == len(steps):
        answer = ask("That was the last step. Enter to finish, r to retake it: ")
        return "r" if answer.lower() == "r" else "q"
    say_wrapped(f"[{index + 1}/{len(steps)}] {steps[index].name}: {steps[index].instruction}")
    while True:
        answer = ask("Enter to capture, or SECONDS, (f)ilm, (s)kip, (r)etake, (q)uit: ").lower()
        if answer in ("", "f", "s", "r", "q", "film", "skip", "retake", "quit"):
            return answer[:1]
        if re.fullmatch(r"[0-9]{1,3}", answer) and int(answer) <= _LONGEST_WAIT:
            return answer
        say(f"Type one of these. A wait is at most {_LONGEST_WAIT} seconds.\n{KEYS}")


def _take(recorder: Recorder, step: Step, answer: str) -> Shot | None:
    if answer == "f":
        return _choose_frame(recorder, _film(recorder, step))
    for left in range(int(answer or 0), 0, -1):
        say(f"\rCapturing in {left} s ", end="" if left > 1 else "\n")
        time.sleep(1)
    return recorder.capture(step)


def _film(recorder: Recorder, step: Step) -> list[Shot]:
    """Keep the frames that differ in their words or in their reading, and not just in a timer."""
    frames: dict[object, Shot] = {}
    say_wrapped("Filming. Bring the state about, then come back and press Enter.")
    end, is_last = time.monotonic() + _LONGEST_WAIT, False
    while True:
        shot = recorder.capture(step)
        verdict, letters = (
            recorder.judge(shot),
            re.sub(r"[\W\d]", "", Screen(shot.view.screen).text),
        )
        frames.setdefault((letters, verdict and verdict.gist), shot)
        if is_last:
            return list(frames.values())
        is_last = enter_pressed(_FRAME_SECONDS) or time.monotonic() > end


def _choose_frame(recorder: Recorder, frames: Sequence[Shot]) -> Shot | None:
    """A film usually begins before the state and ends after it, so the choice starts halfway."""
    index = len(frames) // 2
    while True:
        say(f"\nFrame {index + 1} of {len(frames)}:")
        _preview(frames[index])
        if verdict := recorder.judge(frames[index]):
            say_wrapped(f"The profile says: {reading_text(verdict)}")
        match ask("Enter to keep it, or NUMBER, (n)ext, (p)revious, (d)rop the film: ").lower():
            case "":
                return frames[index]
            case "d" | "drop":
                return None
            case "n" | "next":
                index = min(index + 1, len(frames) - 1)
            case "p" | "previous":
                index = max(index - 1, 0)
            case number if number in map(str, range(1, len(frames) + 1)):
                index = int(number) - 1
            case _:
                say(f"The film has {counted(len(frames), 'frame')}.")


def _save(recorder: Recorder, shot: Shot) -> str:
    path, saved = recorder.save(shot)
    _preview(saved)
    say(screen_text(path, saved.step, recorder.judge(saved)))
    for warning in recorder.saved[path]:
        say_wrapped(f"Note: {warning}.")
    return path


def _preview(shot: Shot) -> None:
    rows = [row for row in printable(Screen(shot.view.screen).text).split("\n") if row.strip()]
    for row in rows[-_PREVIEW_ROWS:] or ["(The pane is blank.)"]:
        say(shorten(f"  | {row}", columns()))
