"""The form for a new agent, in the popup that the `prefix + A` menu opens."""

from __future__ import annotations

import asyncio
import contextlib
import os
import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from prompt_toolkit.application import Application
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from tmux_agents.core.errors import Failure
from tmux_agents.core.known_fields import from_known_fields
from tmux_agents.core.message import without_controls
from tmux_agents.core.recipe import PERMISSIONS
from tmux_agents.features.launch.worktree_outlook import WorktreeOutlook
from tmux_agents.ui.menu.detached_request import DetachedRequest
from tmux_agents.ui.menu.form_view import Field, ListField, layout
from tmux_agents.ui.menu.form_worktree import WorktreeAnswers, propose
from tmux_agents.ui.menu.keypress import Keypress
from tmux_agents.ui.tables import directory

_T = TypeVar("_T")
_DEFAULT = "default"
_PROGRESS_LINES = 4
_PLAIN_FIELDS = ("prompt", "name", "model", "effort", "permissions")


class Form:
    def __init__(self, press: Keypress) -> None:
        self._press = press
        found = press.ask("choices", {"here": press.directory}, timeout=60)
        choices = [choice for choice in found["choices"] if choice["installed"]]
        if not choices:
            hint = "install one, such as claude or codex, or give it a `command` in config.toml"
            cause = f"no agent is on your shell's PATH; {hint}"
            if found.get("hosts"):
                cause += f"\n`tmux-agents spawn KIND --host {found['hosts'][0]}` starts one there"
            raise Failure("not_installed", "\n".join((cause, *found["warnings"])))
        self._presets = {choice["name"] for choice in choices if choice["preset"]}
        recent = [directory(path) for path in found["directories"] if os.path.isdir(path)]
        self._agents = ListField(
            "Agent", options=[each["name"] for each in choices], fixed=True, hint="+ adds one"
        )
        self._fields = {
            "prompt": Field("Prompt", "none", hint="^J adds a line"),
            "what": self._agents,
            "worktree": Field("Worktree", options=("yes", "no"), fixed=True),
            "branch": Field("Branch"),
            "base": Field("Base"),
            "cwd": Field("Directory", options=recent),
            "split": Field("Split", options=(_DEFAULT, "yes"), fixed=True),
            "name": Field("Name", "automatic"),
            "model": Field("Model", _DEFAULT),
            "effort": Field("Effort", _DEFAULT),
            "permissions": Field("Permissions", options=(_DEFAULT, *PERMISSIONS), fixed=True),
        }
        # The agent and directory that were last asked about, and the answer once it has come.
        self._outlook_for: dict[str, Any] = {}
        self._outlook: WorktreeOutlook | None = None
        self._progress: deque[str] = deque(maxlen=_PROGRESS_LINES)
        self._failure = ""
        self._starting = self._is_requested = False
        # What the field for the branch held when only some of several agents started.
        self._shared_branch: str | None = None
        self._suggested_for: object = None
        self._app: Application[None] = Application(
            layout(list(self._fields.values()), self._notice),
            key_bindings=self._keys(),
            full_screen=True,
        )
        # tmux has already told Esc from Alt, and writes each key in one piece.
        self._app.ttimeoutlen = self._app.timeoutlen = 0.03
        self._app.key_processor.before_key_press += self._clear_failure
        self._app.before_render += self._show_proposal

    def run(self) -> None:
        # A killed popup takes its terminal with it.
        with contextlib.suppress(EOFError, OSError):
            self._app.run(pre_run=self._suggest, set_exception_handler=False)

    @property
    def _field(self) -> Field:
        return next(f for f in self._fields.values() if self._app.layout.has_focus(f.buffer))

    def _keys(self) -> KeyBindings:
        keys, fixed = KeyBindings(), Condition(lambda: self._field.fixed)
        on_agents = Condition(lambda: self._field is self._agents)
        actions: list[tuple[tuple[str, ...], Callable[[], object], Condition | bool]] = [
            (("enter",), self._start, True),
            (("escape", "c-c"), self._close, True),
            # Without this, an unbound Alt key would count as Esc.
            (("escape <any>",), lambda: None, True),
            (("c-j", "escape enter"), partial(self._insert, "\n"), True),
            (("tab",), partial(self._move, 1), True),
            (("s-tab",), partial(self._move, -1), True),
            (("down",), partial(self._move, 1), Condition(lambda: self._on_line(-1))),
            (("up",), partial(self._move, -1), Condition(lambda: self._on_line(0))),
            (("c-n",), partial(self._cycle, 1), True),
            (("c-p",), partial(self._cycle, -1), True),
            (("right", "space"), partial(self._cycle, 1), fixed),
            (("left",), partial(self._cycle, -1), fixed),
            (("+", ","), self._agents.add, on_agents),
            (("-", "backspace"), self._agents.drop, on_agents),
            (("c-t",), partial(self._fields["worktree"].cycle, 1), True),
        ]
        for names, action, when in actions:
            for name in names:
                keys.add(*name.split(), filter=when)(partial(_ignoring_event, action))
        keys.add("<bracketed-paste>")(lambda event: self._insert(without_controls(event.data)))
        return keys

    def _on_line(self, index: int) -> bool:
        document = self._field.buffer.document
        return document.cursor_position_row == index % document.line_count

    def _insert(self, text: str) -> None:
        field = self._field
        if not field.fixed:
            whole = field is self._fields["prompt"]
            field.buffer.insert_text(text if whole else text.strip("\n").replace("\n", " "))

    def _move(self, steps: int) -> None:
        fields = list(self._fields.values())
        self._app.layout.focus(fields[(fields.index(self._field) + steps) % len(fields)].buffer)
        self._suggest()

    def _cycle(self, steps: int) -> None:
        if self._field.options:
            self._field.cycle(steps)
            self._suggest()

    def _subject(self) -> dict[str, Any]:
        """Return the part of the request that decides which repository is meant."""
        cwd = os.path.expanduser(self._fields["cwd"].text.strip()) or None
        return {"what": self._agents.chosen[0], "cwd": cwd, "here": self._press.directory}

    def _request(self) -> dict[str, Any]:
        """Return the request, except for what it says about a worktree."""
        plain = {name: self._fields[name] for name in _PLAIN_FIELDS}
        request: dict[str, Any] = {
            name: None if field.fixed and field.text == _DEFAULT else field.text.strip() or None
            for name, field in plain.items()
        }
        request["split"] = self._fields["split"].text != _DEFAULT
        return {**request, **self._subject(), **self._press.place, "what": self._agents.text}

    def _answers(self) -> WorktreeAnswers:
        prompt, wanted, branch, base = (
            self._fields[name].text.strip() for name in ("prompt", "worktree", "branch", "base")
        )
        return WorktreeAnswers(
            self._agents.chosen,
            prompt,
            wanted == "yes",
            branch,
            base,
            branch == self._shared_branch,
        )

    def _ask_outlook(self, subject: dict[str, Any]) -> WorktreeOutlook:
        answer = self._press.ask("worktree_outlook", subject, timeout=60)
        return from_known_fields(WorktreeOutlook, answer)

    def _look_ahead(self) -> None:
        subject = self._subject()
        if subject == self._outlook_for:
            return
        self._outlook_for, self._outlook = subject, None

        def fetch() -> WorktreeOutlook:
            try:
                return self._ask_outlook(subject)
            except Failure as failure:
                return WorktreeOutlook(str(failure))

        def fill(outlook: WorktreeOutlook) -> None:
            if subject == self._outlook_for:
                self._outlook = outlook
                self._fields["branch"].options = self._fields["base"].options = outlook.branches

        self._in_background(fetch, fill)

    def _show_proposal(self, _: object) -> None:
        is_known = self._outlook_for == self._subject()
        shown = propose(self._answers(), self._outlook) if self._outlook and is_known else None
        self._fields["branch"].blank = shown.branch if shown else "…"
        self._fields["base"].blank = shown.base if shown else "…"

    def _suggest(self) -> None:
        """Refresh the suggestions, since models depend on the agent, and efforts on the model."""
        self._look_ahead()
        fields, press = self._fields, self._press
        what, model = subject = self._agents.chosen[0], fields["model"].text.strip() or None
        if subject == self._suggested_for:
            return
        self._suggested_for = subject
        fields["cwd"].blank = "the preset's, or " if what in self._presets else ""
        fields["cwd"].blank += directory(press.directory)
        request = {"what": what, "here": press.directory, "model": model, "models": True}

        def fetch() -> dict[str, Any]:
            try:
                return press.ask("efforts", request, timeout=60)
            except Failure:
                # Starting it will say what is wrong.
                return {"models": [], "efforts": []}

        def fill(found: dict[str, Any]) -> None:
            if subject == self._suggested_for:
                fields["model"].options = found["models"]
                fields["effort"].options = found["efforts"]

        self._in_background(fetch, fill)

    def _start(self) -> None:
        if self._starting:
            return
        self._starting, self._is_requested = True, False
        self._progress.clear()
        request, answers, subject = self._request(), self._answers(), self._subject()

        def look() -> WorktreeOutlook | Failure:
            try:
                return self._ask_outlook(subject)
            except Failure as failure:
                return failure

        def go_on(outlook: WorktreeOutlook | Failure) -> None:
            if isinstance(outlook, Failure):
                self._starting, self._failure = False, str(outlook)
            elif self._app.is_running and not self._app.is_done:
                self._launch(request | propose(answers, outlook).request, answers)

        # This asks afresh, since Enter may come before the proposal has been drawn.
        self._in_background(look, go_on)

    def _launch(self, request: dict[str, Any], answers: WorktreeAnswers) -> None:
        loop = asyncio.get_running_loop()

        def show(line: str) -> None:
            self._progress.append(line)
            self._app.invalidate()

        def on_progress(line: str) -> None:
            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(show, line)

        def ended(failure: Failure | None) -> None:
            if failure is None:
                self._close()
            elif not self._app.is_done:
                detached.dismiss()
                self._starting, self._failure = False, str(failure)
                # Enter must not start those again that did start.
                if isinstance(failed := failure.detail.get("failed"), list):
                    if len(failed) < len(answers.entries):
                        self._shared_branch = answers.branch
                    self._agents.choose(failed)
                self._outlook_for = {}
                self._suggest()

        detached = DetachedRequest(self._press, {"op": "spawn", "arguments": request})
        self._is_requested = True
        self._in_background(partial(detached.failure, on_progress), ended)

    def _in_background(self, work: Callable[[], _T], then: Callable[[_T], None]) -> None:
        loop = asyncio.get_running_loop()

        def run() -> None:
            result = work()
            # The loop refuses calls once it has closed.
            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(then, result)
                loop.call_soon_threadsafe(self._app.invalidate)

        # The thread is a daemon, so that a slow answer cannot keep the popup open.
        threading.Thread(target=run, daemon=True).start()

    def _notice(self) -> tuple[str, str]:
        if self._starting and not self._is_requested:
            return "bold", "Looking at the directory… Esc cancels."
        if self._starting:
            return "bold", "\n".join(
                [*self._progress, "Starting… Esc hides this; the start goes on."]
            )
        return "bold ansired", self._failure

    def _clear_failure(self, _: object) -> None:
        self._failure = ""

    def _close(self) -> None:
        if self._app.is_running and not self._app.is_done:
            self._app.exit()


def _ignoring_event(action: Callable[[], object], _: KeyPressEvent) -> None:
    action()
