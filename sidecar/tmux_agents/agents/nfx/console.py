"""Draws the runner's pane: a transcript that scrolls into the history, above a composer."""

from __future__ import annotations

import asyncio
import sys
from collections.abc import Callable

from prompt_toolkit import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import BufferControl, FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.layout.dimension import Dimension
from prompt_toolkit.output.vt100 import Vt100_Output

from tmux_agents.core.message import without_controls
from tmux_agents.core.text import printable

_FRAME = 0.05
_COMPOSER_ROWS = 8
# A line of the reply that is longer than this is shown without waiting for its end.
_LONGEST_UNFINISHED = 2000


class _Terminal(Vt100_Output):
    def disable_bracketed_paste(self) -> None:
        """Keep bracketed paste on when the composer is erased, or a paste could submit lines."""


class Console:
    """The runner's terminal interface.

    `submit` returns whether it took the text, and `interrupt` whether there was a run to end.
    """

    def __init__(
        self,
        footer: Callable[[], str],
        submit: Callable[[str], bool],
        interrupt: Callable[[], bool],
        leave: Callable[[], None],
    ) -> None:
        self._submit, self._interrupt, self._leave = submit, interrupt, leave
        self._draft = Buffer(multiline=True)
        self._lines: list[str] = []
        self._unfinished = ""
        self._due: asyncio.TimerHandle | None = None
        composer = Window(
            BufferControl(self._draft),
            height=Dimension(min=1, max=_COMPOSER_ROWS),
            wrap_lines=True,
            dont_extend_height=True,
            get_line_prefix=lambda line, wraps: "  " if line or wraps else "› ",
        )
        rows = [
            Window(
                FormattedTextControl(lambda: _indented(self._unfinished)),
                wrap_lines=True,
                dont_extend_height=True,
            ),
            composer,
            Window(FormattedTextControl(footer), height=1, style="dim", dont_extend_width=True),
        ]
        self._output = _Terminal.from_pty(sys.stdout, enable_bell=False)
        self._output.enable_cpr = False
        self._app = Application[None](
            Layout(HSplit(rows), composer),
            key_bindings=self._keys(),
            output=self._output,
            erase_when_done=True,
        )
        self._app.ttimeoutlen = self._app.timeoutlen = _FRAME

    async def show(self, ready: Callable[[], None]) -> None:
        """Run the interface until `close` is called or the terminal goes away."""
        try:
            await self._app.run_async(ready, handle_sigint=False, set_exception_handler=False)
        finally:
            self._output.write_raw("\x1b[?2004l")
            self._output.flush()

    def close(self) -> None:
        if self._app.is_running and not self._app.is_done:
            self._flush()
            self._app.exit()

    def say(self, text: str) -> None:
        """Show a part of the reply."""
        *lines, self._unfinished = (self._unfinished + text).split("\n")
        if len(self._unfinished) > _LONGEST_UNFINISHED:
            lines, self._unfinished = [*lines, self._unfinished], ""
        self._lines += map(_indented, lines)
        self._draw_soon()

    def note(self, line: str) -> None:
        if self._unfinished:
            self.say("\n")
        self._lines.append(line)
        self._draw_soon()

    def _draw_soon(self) -> None:
        self._due = self._due or asyncio.get_running_loop().call_later(_FRAME, self._flush)

    def _flush(self) -> None:
        lines, self._lines, self._due = self._lines, [], None
        if lines and self._app.is_running:
            self._app.renderer.erase()
            self._output.write("".join(f"{line}\r\n" for line in lines))
        self._app.invalidate()

    def _keys(self) -> KeyBindings:
        keys, draft = KeyBindings(), self._draft

        @keys.add("enter")
        def _send(_: KeyPressEvent) -> None:
            if self._submit(without_controls(draft.text).rstrip()):
                draft.reset()

        @keys.add("c-j")
        @keys.add("escape", "enter")
        def _new_line(_: KeyPressEvent) -> None:
            draft.insert_text("\n")

        @keys.add(Keys.BracketedPaste)
        def _paste(event: KeyPressEvent) -> None:
            draft.insert_text(without_controls(event.data))

        @keys.add("escape")
        def _end_run(_: KeyPressEvent) -> None:
            self._interrupt()

        @keys.add("c-c")
        def _end_run_or_clear(_: KeyPressEvent) -> None:
            if not self._interrupt():
                draft.reset()

        @keys.add("c-z")
        def _ignore_suspend(_: KeyPressEvent) -> None:
            """Ignore Ctrl-Z. By default it is typed as a draft, which would hold messages."""

        @keys.add("c-d", filter=Condition(lambda: not draft.text))
        def _quit(_: KeyPressEvent) -> None:
            self._leave()

        return keys


def _indented(line: str) -> str:
    """Indent a line of the reply, so that it cannot be mistaken for one of the runner's."""
    return f"  {printable(line)}".rstrip()
