"""Captures one pane, and saves its screens. Only what has been redacted reaches the disk."""

from __future__ import annotations

import os
from dataclasses import replace

from tmux_agents.core.screens.reading import View
from tmux_agents.core.screens.rules import ScreenRules
from tmux_agents.host.tmux import Tmux
from tmux_agents.ui.record.folder import Folder
from tmux_agents.ui.record.identity import own_identity
from tmux_agents.ui.record.panes import capture, list_candidates
from tmux_agents.ui.record.redaction import redact_view, redact_words
from tmux_agents.ui.record.steps import Step
from tmux_agents.ui.record.verdict import Shot, Verdict, judge


class Recorder:
    def __init__(
        self, tmux: Tmux, pane: str, rules: ScreenRules | None, folder: Folder, version: str
    ) -> None:
        self._tmux, self._pane, self._rules = tmux, pane, rules
        self._folder, self._version, self._identity = folder, version, own_identity()
        self._has_commands = False
        # By the path of each screen that this run has saved, what its redaction left to say.
        self.saved: dict[str, list[str]] = {}
        # The paths of those whose verdict may not be that of the original.
        self.distorted: set[str] = set()

    def capture(self, step: Step) -> Shot:
        return capture(self._tmux, self._pane, step)

    def judge(self, shot: Shot) -> Verdict | None:
        return judge(self._rules, shot) if self._rules else None

    def save(self, shot: Shot) -> tuple[str, Shot]:
        """Return the screen's path in the folder, and the screen as it was saved."""

        def read(view: View) -> object:
            verdict = self.judge(replace(shot, view=view))
            return verdict and verdict.gist

        redacted = redact_view(shot.view, shot.columns, self._identity, read)
        shot = replace(shot, view=redacted.view)
        path = self._folder.save(shot, self._version)
        self.saved[path] = [
            f"{path} still shows {name!r}, because the profile needs that word there"
            for name in redacted.kept
        ]
        if not redacted.is_faithful:
            self.distorted.add(path)
            self.saved[path].append(
                f"the profile reads {path} differently now that it is redacted; "
                "take it again with nothing private on the screen"
            )
        if not self._has_commands and shot.step.label != "exited":
            self._save_commands()
        return path, shot

    def discard(self, path: str) -> None:
        self._folder.remove(path)
        del self.saved[path]
        self.distorted.discard(path)

    def _save_commands(self) -> None:
        """The agent need not have run before its first screen, so its process is read only now."""
        candidate = list_candidates(self._tmux, ()).get(self._pane)
        if candidate and candidate.commands:
            commands = [list(map(_without_prose, argv)) for argv in candidate.commands]
            self._folder.save_commands([redact_words(argv, self._identity) for argv in commands])
            self._has_commands = True


def _without_prose(word: str) -> str:
    """An argument of several words is a prompt or a script, and says nothing about the program."""
    return word if len(word.split()) < 2 or os.path.exists(word) else "…"
