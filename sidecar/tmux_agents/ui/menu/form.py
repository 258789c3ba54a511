"""The form for a new agent, in the popup that the `prefix + A` menu opens."""

from __future__ import annotations

import asyncio
import contextlib
import os
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from prompt_toolkit.application import Application
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from tmux_agents.core.errors import Failure
from tmux_agents.core.message import without_controls
from tmux_agents.core.recipe import PERMISSIONS
from tmux_agents.ui.menu.detached_request import DetachedRequest
from tmux_agents.ui.menu.form_view import Field, layout
from tmux_agents.ui.menu.keypress import Keypress
from tmux_agents.ui.tables import directory

_T = TypeVar("_T")
_DEFAULT = "default"


class Form:
    def __init__(self, press: Keypress) -> None:
        self._press = press
        found = press.ask("choices", {"here": press.directory}, timeout=60)
        choices = [choice for choice in found["choices"] if choice["installed"]]
        if not choices:
            hint = "install one, such as claude or codex, or give it a `command` in config.toml"
            cause = f"no agent is on your shell's PATH; {hint}"
            raise Failure("not_installed", "\n".join((cause, *found["warnings"])))
        self._presets = {choice["name"] for choice in choices if choice["preset"]}
        recent = [directory(path) for path in found["directories"] if os.path.isdir(path)]
        self._fields = {
            "what": Field("Agent", options=[choice["name"] for choice in choices], fixed=True),
            "cwd": Field("Directory", options=recent),
            "worktree": Field("Worktree", "none; or type a branch"),
            "split": Field("Split", options=(_DEFAULT, "yes"), fixed=True),
            "name": Field("Name", "automatic"),
            "model": Field("Model", _DEFAULT),
            "effort": Field("Effort", _DEFAULT),
            "permissions": Field("Permissions", options=(_DEFAULT, *PERMISSIONS), fixed=True),
            "prompt": Field("Prompt", "none"),
        }
        self._failure = ""
        self._starting = False
        self._suggested_for: object = None
        self._app: Application[None] = Application(
            layout(list(self._fields.values()), self._notice),
            key_bindings=self._keys(),
            full_screen=True,
        )
        # tmux has already told Esc from Alt, and writes each key in one piece.
        self._app.ttimeoutlen = self._app.timeoutlen = 0.03
        self._app.key_processor.before_key_press += self._clear_failure

    def run(self) -> None:
        # A killed popup takes its terminal with it.
        with contextlib.suppress(EOFError, OSError):
            self._app.run(pre_run=self._suggest, set_exception_handler=False)

    @property
    def _field(self) -> Field:
        return next(f for f in self._fields.values() if self._app.layout.has_focus(f.buffer))

    def _keys(self) -> KeyBindings:
        keys, fixed = KeyBindings(), Condition(lambda: self._field.fixed)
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

    def _request(self) -> dict[str, Any]:
        request: dict[str, Any] = {
            name: None if field.fixed and field.text == _DEFAULT else field.text.strip() or None
            for name, field in self._fields.items()
        }
        request["what"] = self._fields["what"].text
        request["split"] = bool(request["split"])
        request["cwd"] = request["cwd"] and os.path.expanduser(request["cwd"])
        return {**request, **self._press.place, "here": self._press.directory}

    def _suggest(self) -> None:
        """Refresh the suggestions, since models depend on the agent, and efforts on the model."""
        fields, press = self._fields, self._press
        what, model = subject = fields["what"].text, fields["model"].text.strip() or None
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
        self._starting = True
        detached = DetachedRequest(self._press, {"op": "spawn", "arguments": self._request()})

        def ended(failure: str | None) -> None:
            if failure is None:
                self._close()
            elif not self._app.is_done:
                detached.dismiss()
                self._starting, self._failure = False, failure

        self._in_background(detached.failure, ended)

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
        if self._starting:
            return "bold", "Starting… Esc hides this; the start goes on."
        return "bold ansired", self._failure

    def _clear_failure(self, _: object) -> None:
        self._failure = ""

    def _close(self) -> None:
        if self._app.is_running and not self._app.is_done:
            self._app.exit()


def _ignoring_event(action: Callable[[], object], _: KeyPressEvent) -> None:
    action()
