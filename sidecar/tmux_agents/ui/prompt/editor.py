"""The editor in the `prefix + S` popup."""

from __future__ import annotations

import asyncio
import contextlib
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from prompt_toolkit.application import Application, in_terminal
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.input.typeahead import store_typeahead
from prompt_toolkit.input.vt100 import Vt100Input
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import BufferControl
from prompt_toolkit.layout.processors import TabsProcessor

from tmux_agents.core.errors import Failure
from tmux_agents.core.limits import check_size
from tmux_agents.core.message import is_slash_command, without_controls
from tmux_agents.ui.call import Call
from tmux_agents.ui.prompt.draft import Draft
from tmux_agents.ui.prompt.folds import Folds
from tmux_agents.ui.prompt.view import layout
from tmux_agents.ui.recipients import RecipientList, list_targets

_REFRESH_SECONDS = 1.0
_KEEP_SECONDS = 0.5
_OFFER = "This looks like a command. Ctrl-X sends it as a command, and Enter sends it as text."


class PromptEditor:
    def __init__(
        self, call: Call, client: str, choice: RecipientList, draft: Draft, earlier: Sequence[str]
    ) -> None:
        self._call, self._client, self._choice, self._draft = call, client, choice, draft
        self._notice = ""
        # The last key brought up the offer to send the text as a command, and the one before did.
        self._offering = self._offered = False
        self._folds = Folds()
        # The text being written, then the earlier messages, the latest first.
        self._history = [self._folds.fold(text) for text in (draft.text, *earlier)]
        self._recalled = 0
        self._buffer = Buffer(document=Document(self._history[0]))
        editor = BufferControl(self._buffer, [self._folds, TabsProcessor(char1=" ", char2=" ")])
        self._keyboard = Vt100Input(sys.stdin)
        self._app: Application[None] = Application(
            layout(choice, editor, lambda: self._notice),
            key_bindings=self._keys(),
            full_screen=True,
            input=self._keyboard,
        )
        # tmux has already told Esc from Alt, and writes each key in one piece.
        self._app.ttimeoutlen = self._app.timeoutlen = 0.03
        self._app.key_processor.before_key_press += self._clear_notice

    def run(self, typed: str) -> None:
        self._keyboard.vt100_parser.feed(typed)
        store_typeahead(self._keyboard, self._keyboard.flush_keys())
        try:
            # A killed popup takes its terminal with it.
            with contextlib.suppress(EOFError, OSError):
                self._app.run(pre_run=self._begin, set_exception_handler=False)
        finally:
            self._keep()

    def _begin(self) -> None:
        loop = asyncio.get_running_loop()
        for number in (signal.SIGHUP, signal.SIGTERM):
            loop.add_signal_handler(number, self._close)
        self._app.create_background_task(self._keep_often())
        # The thread is a daemon, so that a sidecar that does not answer cannot keep the popup open.
        threading.Thread(target=self._refresh_often, args=[loop], daemon=True).start()

    def _keys(self) -> KeyBindings:
        actions: dict[str, Callable[[], object]] = {
            "enter": self._send,
            "c-x": self._send_as_command,
            "escape": self._close,
            "c-c": self._close,
            # Without this, an unbound Alt key would count as Esc.
            "escape <any>": lambda: None,
            "c-j": lambda: self._buffer.insert_text("\n"),
            "escape enter": lambda: self._buffer.insert_text("\n"),
            "tab": lambda: self._choice.move(1),
            "s-tab": lambda: self._choice.move(-1),
            "c-t": self._choice.mark,
            "c-o": self._choice.mark_all,
            "c-g": lambda: self._app.create_background_task(self._edit()),
            "up": self._up,
            "down": self._down,
        }
        keys = KeyBindings()
        for names, action in actions.items():
            keys.add(*names.split())(self._handler(action))
        keys.add("<bracketed-paste>")(self._paste)
        return keys

    def _handler(self, action: Callable[[], object]) -> Callable[[KeyPressEvent], None]:
        def handle(_: KeyPressEvent) -> None:
            with self._showing_failure():
                action()

        return handle

    @contextlib.contextmanager
    def _showing_failure(self) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            self._notice = str(failure)
            self._app.invalidate()

    def _clear_notice(self, _: object) -> None:
        self._notice, self._offered, self._offering = "", self._offering, False

    def _paste(self, event: KeyPressEvent) -> None:
        self._buffer.insert_text(self._folds.fold(without_controls(event.data)))

    def _up(self) -> None:
        if self._buffer.document.on_first_line:
            self._recall(self._recalled + 1)
        else:
            self._buffer.cursor_up()

    def _down(self) -> None:
        if self._buffer.document.on_last_line:
            self._recall(self._recalled - 1)
        else:
            self._buffer.cursor_down()

    def _recall(self, index: int) -> None:
        if 0 <= index < len(self._history):
            self._history[self._recalled], self._recalled = self._buffer.text, index
            self._buffer.reset(Document(self._history[index]))

    def _send(self) -> None:
        text = self._folds.unfold(self._buffer.text)
        if is_slash_command(text) and not self._offered:
            self._notice, self._offering = _OFFER, True
        elif text.strip():
            self._post(text, command=False)

    def _send_as_command(self) -> None:
        text = self._folds.unfold(self._buffer.text)
        if not is_slash_command(text):
            raise Failure("usage", "Ctrl-X sends one line that is a command, such as /compact")
        self._post(text, command=True)

    def _post(self, text: str, *, command: bool) -> None:
        check_size(text)
        request = {"targets": self._choice.ids(), "text": text, "client": self._client}
        # Send the message even if the draft cannot be saved.
        with contextlib.suppress(Failure):
            self._keep()
        self._call.sidecar.ask("compose", {**request, "now": False, "command": command})
        # Sending a recalled message keeps the text that was being written.
        self._buffer.text = self._history[0] if self._recalled else ""
        self._recalled = 0
        self._close()

    async def _edit(self) -> None:
        with self._showing_failure():
            async with in_terminal():
                text = self._draft.edit(self._folds.unfold(self._buffer.text))
                self._buffer.document = Document(self._folds.fold(text))

    def _close(self) -> None:
        if self._app.is_running and not self._app.is_done:
            self._app.exit()

    def _keep(self) -> None:
        """Save the draft. Looking at an earlier message does not replace what was being written."""
        text = self._buffer.text
        only_looking = self._recalled and text == self._history[self._recalled]
        self._draft.keep(self._folds.unfold(self._history[0] if only_looking else text))

    async def _keep_often(self) -> None:
        while True:
            await asyncio.sleep(_KEEP_SECONDS)
            with self._showing_failure():
                self._keep()

    def _refresh_often(self, loop: asyncio.AbstractEventLoop) -> None:
        # The loop refuses calls once it has closed.
        with contextlib.suppress(RuntimeError):
            while True:
                time.sleep(_REFRESH_SECONDS)
                with contextlib.suppress(Failure):
                    loop.call_soon_threadsafe(self._choice.refresh, list_targets(self._call))
                    self._app.invalidate()
