"""Presents the verdict on a folder of screens, as text and as JSON."""

from __future__ import annotations

import shlex
import shutil
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass

from tmux_agents.core.text import counted, one_line, shorten
from tmux_agents.ui.record.labels import LABELS
from tmux_agents.ui.record.process_verdict import ProcessVerdict
from tmux_agents.ui.record.steps import Step
from tmux_agents.ui.record.verdict import Verdict, expected_composer
from tmux_agents.ui.tables import directory

_READ = ("state", "reason", "composer", "ready", "rule", "ending", "draft")


@dataclass(frozen=True)
class Report:
    kind: str
    folder: str
    # The file in which the user writes or mends the profile.
    profile_file: str
    has_profile: bool
    process: ProcessVerdict | None
    # By each screen's path. With no profile there is no verdict.
    screens: Mapping[str, tuple[Step, Verdict | None]]

    @property
    def verdicts(self) -> list[Verdict]:
        return [verdict for _, verdict in self.screens.values() if verdict]

    @property
    def ok(self) -> bool:
        is_unrecognised = self.process is not None and self.process.recognised is False
        has_faults = any(verdict.faults for verdict in self.verdicts)
        return bool(self.verdicts) and not (is_unrecognised or has_faults)

    def as_json(self) -> dict[str, object]:
        return {
            "ok": self.ok,
            "kind": self.kind,
            "folder": self.folder,
            "has_profile": self.has_profile,
            "process": self.process and vars(self.process),
            "screens": [_screen_json(path, *each) for path, each in self.screens.items()],
        }

    def as_text(self) -> str:
        parts = [screen_text(path, *each) for path, each in self.screens.items()]
        if self.process:
            parts.append(_process_text(self.process))
        return "\n".join([*parts, "", *self._conclusion()])

    def _conclusion(self) -> list[str]:
        wrong = sum(bool(verdict.faults) for verdict in self.verdicts)
        dangerous = sum(verdict.dangerous for verdict in self.verdicts)
        screens = counted(len(self.screens), "screen")
        if not self.has_profile:
            result = f"There is no profile for {self.kind}, so {screens} went unjudged."
        elif wrong:
            danger = f", {dangerous} dangerously" if dangerous else ""
            result = f"The profile of {self.kind} gets {wrong} of {screens} wrong{danger}."
        else:
            result = f"The profile of {self.kind} reads {screens} as expected."
        lines = [result, f"The screens are in {one_line(directory(self.folder))}"]
        if not self.ok:
            again = f"tmux-agents record {self.kind} --check --dir {shlex.quote(self.folder)}"
            action = "Put your corrections in" if self.has_profile else "Write a profile in"
            lines += [f"{action} {directory(self.profile_file)}, then run:", f"  {one_line(again)}"]
        return lines


def screen_text(path: str, step: Step, verdict: Verdict | None) -> str:
    rows = [("expected", _expected_text(step))]
    mark = "saved"
    if verdict:
        mark = "DANGER" if verdict.dangerous else "WRONG" if verdict.faults else "ok"
        rows.append(("profile", reading_text(verdict)))
        if draft := verdict.reading.draft:
            rows.append(("draft", shorten(repr(draft), 60)))
        for option in verdict.options:
            effect = f" ({option.effect})" if option.effect else ""
            rows.append((f"option {option.number}", shorten(option.label, 44) + effect))
        for fault in verdict.faults:
            name = "danger" if fault.dangerous else "fault"
            rows.append((name, f"{fault.summary}; see {fault.key}"))
    return "\n".join([f"{mark:<7}{one_line(path)}", *(_row(*row) for row in rows)])


def reading_text(verdict: Verdict) -> str:
    reading = verdict.reading
    facts = [
        f"{reading.state} ({reading.reason})" if reading.reason else reading.state,
        f"composer {reading.composer}",
        "ready" if reading.ready else "not ready",
        reading.ending and f"turn {reading.ending}",
        f"by rule {reading.rule}" if reading.rule else "no rule matches",
    ]
    return one_line(", ".join(filter(None, facts)))


def _expected_text(step: Step) -> str:
    label, composer = LABELS[step.label], expected_composer(step)
    facts = [
        f"{label.states[0]} ({step.reason})" if step.reason else label.states[0],
        composer and f"composer {composer}",
        "ready" if label.ready else "not ready",
        *(f"turn {ending}" if ending else "no turn" for ending in step.endings),
    ]
    return ", ".join(filter(None, facts))


def _process_text(process: ProcessVerdict) -> str:
    mark = {True: "ok", False: "WRONG", None: "note"}[process.recognised]
    rows = [("runs", shorten(" ".join(argv), 300)) for argv in process.commands]
    rows.append(("profile", f"it {process.summary}"))
    return "\n".join([f"{mark:<7}the agent's process", *(_row(*row) for row in rows)])


def _row(name: str, text: str) -> str:
    return textwrap.fill(
        one_line(text),
        max(40, shutil.get_terminal_size().columns - 1),
        initial_indent=f"{'':<7}{name:<10}",
        subsequent_indent=" " * 17,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _screen_json(path: str, step: Step, verdict: Verdict | None) -> dict[str, object]:
    label = LABELS[step.label]
    return {
        "path": path,
        "label": step.label,
        "step": step.name,
        "ok": verdict is not None and not verdict.faults,
        "dangerous": verdict is not None and verdict.dangerous,
        "expected": {
            "states": label.states,
            "reason": step.reason,
            "composer": expected_composer(step),
            "ready": label.takes_message(verdict.reading) if verdict else label.ready,
            "endings": step.endings,
        },
        "read": verdict and {key: getattr(verdict.reading, key) for key in _READ},
        "options": [option.as_json() for option in verdict.options] if verdict else [],
        "faults": [vars(fault) for fault in verdict.faults] if verdict else [],
    }
