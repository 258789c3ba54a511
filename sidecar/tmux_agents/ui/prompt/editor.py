"""The editor in the `prefix + S` popup."""

from __future__ import annotations

import asyncio
import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from prompt_toolkit.application import Application, in_terminal
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.filters import has_focus
from prompt_toolkit.input.typeahead import store_typeahead
from prompt_toolkit.input.vt100 import Vt100Input
from prompt_toolkit.key_binding import (
    ConditionalKeyBindings,
    KeyBindings,
    KeyBindingsBase,
    KeyPressEvent,
    merge_key_bindings,
)
from prompt_toolkit.layout import BufferControl
from prompt_toolkit.layout.processors import TabsProcessor
from prompt_toolkit.output import create_output

from tmux_agents.core.errors import Failure
from tmux_agents.core.limits import check_size
from tmux_agents.core.message import is_slash_command, without_controls
from tmux_agents.host.tmux import Tmux
from tmux_agents.ui.call import Call
from tmux_agents.ui.picker import Picker
from tmux_agents.ui.prompt.chain import Chain, chain_options
from tmux_agents.ui.prompt.draft import Draft
from tmux_agents.ui.prompt.folds import Folds
from tmux_agents.ui.prompt.insertion import Insertion, Source, cleaned
from tmux_agents.ui.prompt.path_completion import PathCompletion, mention_at_end
from tmux_agents.ui.prompt.running import closing_on_signals, run_application
from tmux_agents.ui.prompt.selection import Selection
from tmux_agents.ui.prompt.view import Footer, layout
from tmux_agents.ui.recipients import RecipientList, list_targets

_REFRESH_SECONDS = 1.0
_KEEP_SECONDS = 0.5
_OFFER = "This looks like a command. Ctrl-X sends it as a command, and Enter sends it as text."
_MORE_TO_CHAIN = "Ctrl-Q again adds their replies to the message, or another agent to wait for."


class PromptEditor:
    def __init__(
        self,
        call: Call,
        client: str,
        pane: str | None,
        choice: RecipientList,
        draft: Draft,
        earlier: Sequence[str],
    ) -> None:
        self._call, self._client, self._pane = call, client, pane
        self._choice, self._draft, self._chain = choice, draft, draft.chain
        # What the last key brought up, and what the one before it did.
        self._footer = self._previous = Footer()
        # Keys that were typed before the first frame have not been an answer to its notice.
        self._early_keys = 0
        self._selection: Selection | None = None
        # A plain flag, because a signal handler that took a lock could interrupt its holder.
        self._is_closing = False
        self._folds = Folds()
        # The text being written, then the earlier messages, the latest first.
        self._history = [self._folds.fold(text) for text in (draft.text, *earlier)]
        self._recalled = 0
        # The chain of the text being written, while an earlier message shows.
        self._own_chain = draft.chain
        self._buffer = Buffer(document=Document(self._history[0]))
        # For whom the kept draft was written. It is None if there is none, or no longer.
        self._kept_for = draft.recipients if draft.text else None
        self._buffer.on_text_changed += self._forget_emptied_draft
        self._picker = Picker()
        # What to do with the index of the row that is picked.
        self._on_pick: Callable[[int], None] = lambda _: None
        editor = BufferControl(self._buffer, [self._folds, TabsProcessor(char1=" ", char2=" ")])
        self._keyboard = Vt100Input(sys.stdin)
        self._app: Application[None] = Application(
            layout(
                choice,
                editor,
                self._picker,
                lambda: self._footer,
                self._draft_note,
                lambda: self._chain.line(choice),
            ),
            key_bindings=self._keys(),
            full_screen=True,
            input=self._keyboard,
            output=create_output(sys.stdout),
        )
        # tmux has already told Esc from Alt, and writes each key in one piece.
        self._app.ttimeoutlen = self._app.timeoutlen = 0.03
        self._app.key_processor.before_key_press += self._clear_footer

    def start_with(self, read_selection: Callable[[], Selection | None]) -> bool:
        """Put the selection after the draft. Return whether there was one, even if that failed."""
        with self._showing_failure():
            if (selection := read_selection()) is None:
                return False
            self._insert(Insertion("the selection", selection.text))
            self._selection = selection
            self._keep()
            selection.clear()
        return True

    def run(self, typed: str) -> None:
        self._keyboard.vt100_parser.feed(typed)
        keys = self._keyboard.flush_keys()
        self._early_keys = len(keys)
        store_typeahead(self._keyboard, keys)
        with closing_on_signals(self._close_soon):
            try:
                run_application(self._app, self._begin)
            finally:
                self._is_closing = True
                self._keep()

    def _begin(self) -> None:
        loop = asyncio.get_running_loop()
        self._app.create_background_task(self._keep_often())
        # The thread is a daemon, so that a sidecar that does not answer cannot keep the popup open.
        threading.Thread(target=self._refresh_often, args=[loop], daemon=True).start()
        if self._is_closing:
            loop.call_soon(self._close)

    def _keys(self) -> KeyBindingsBase:
        actions: dict[str, Callable[[], object]] = {
            "enter": self._send,
            "c-s": lambda: self._send(now=True),
            "c-x": self._send_as_command,
            "escape": self._close,
            "c-c": self._close,
            # Without this, an unbound Alt key would count as Esc.
            "escape <any>": lambda: None,
            "c-j": lambda: self._buffer.insert_text("\n"),
            "escape enter": lambda: self._buffer.insert_text("\n"),
            "tab": lambda: self._tab(1),
            "s-tab": lambda: self._tab(-1),
            "c-r": self._offer_buffers,
            "c-l": self._offer_panes,
            "c-t": self._choice.mark,
            "c-o": self._choice.mark_all,
            "c-q": self._offer_chain,
            "c-g": lambda: self._app.create_background_task(self._edit()),
            "c-n": self._clear,
            "up": self._up,
            "down": self._down,
        }
        keys = KeyBindings()
        for names, action in actions.items():
            keys.add(*names.split())(self._handler(action))
        keys.add("<bracketed-paste>")(self._paste)
        picking = self._picker.keys(self._picked, self._leave_picker)
        return merge_key_bindings(
            [
                ConditionalKeyBindings(keys, has_focus(self._buffer)),
                ConditionalKeyBindings(picking, has_focus(self._picker.query)),
            ]
        )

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
            self._footer = Footer(str(failure), is_problem=True)
            self._app.invalidate()

    def _clear_footer(self, _: object) -> None:
        is_unread = self._early_keys > 0 and self._footer.is_problem
        self._early_keys -= 1
        self._previous, self._footer = self._footer, self._footer if is_unread else Footer()

    def _recipient_names(self) -> list[str]:
        return [row.name for row in self._choice.recipients]

    def _draft_note(self) -> str:
        if self._kept_for is None or self._recalled:
            return ""
        differs = self._kept_for and set(self._kept_for) != set(self._recipient_names())
        whose = f" for {', '.join(self._kept_for)}" if differs else ""
        return f"Kept draft{whose}. Ctrl-N clears it."

    def _forget_emptied_draft(self, _: object) -> None:
        if not (self._buffer.text or self._recalled):
            self._kept_for = None

    def _clear(self) -> None:
        self._buffer.text, self._chain = "", Chain()

    def _tab(self, steps: int) -> None:
        """Complete a path after `@`. Anywhere else, select another agent."""
        if completion := self._previous.completion:
            typed = completion.text
            completion.move(steps)
        elif steps > 0 and (mention := mention_at_end(self._buffer.document.text_before_cursor)):
            typed, completion = mention.typed, PathCompletion(mention, self._choice.directory())
        else:
            self._choice.move(steps)
            return
        self._buffer.delete_before_cursor(len(typed))
        self._buffer.insert_text(completion.text)
        if len(completion.matches) > 1:
            self._footer = Footer(completion=completion)

    def _offer_buffers(self) -> None:
        from tmux_agents.ui.prompt.paste_buffers import list_buffers

        self._offer("Insert a buffer", list_buffers(Tmux(self._call.paths.tmux_socket)))

    def _offer_panes(self) -> None:
        from tmux_agents.ui.prompt.pane_output import list_panes

        agents, recipients = self._choice.live, {row.pane or "" for row in self._choice.recipients}
        self._offer("Insert the output of", list_panes(self._call, self._pane, agents, recipients))

    def _offer(self, title: str, sources: Sequence[Source]) -> None:
        def insert(index: int) -> None:
            insertion = sources[index].read()
            self._insert(insertion)
            self._footer = Footer(f"Inserted {insertion.origin}.")

        self._open_picker(title, [source.cells for source in sources], insert)

    def _offer_chain(self) -> None:
        options = chain_options(self._chain, self._choice)

        def choose(index: int) -> None:
            self._chain = options[index].chain
            if self._chain.after and not self._chain.with_reply:
                self._footer = Footer(_MORE_TO_CHAIN)

        self._open_picker("Send after", [option.cells for option in options], choose)

    def _open_picker(
        self, title: str, rows: Sequence[Sequence[str]], on_pick: Callable[[int], None]
    ) -> None:
        self._on_pick = on_pick
        self._picker.fill(title, rows)
        self._app.layout.focus(self._picker.query)

    def _leave_picker(self) -> None:
        self._app.layout.focus(self._buffer)

    def _picked(self, index: int) -> None:
        self._leave_picker()
        with self._showing_failure():
            self._on_pick(index)

    def _insert(self, insertion: Insertion) -> None:
        text = cleaned(insertion, self._folds.unfold(self._buffer.text))
        shown = self._folds.fold_inserted(text)
        if insertion.is_block or "\n" in text:
            before = "\n" if self._buffer.document.current_line_before_cursor else ""
            shown = f"{before}{shown}\n"
        self._buffer.insert_text(shown)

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
            if not self._recalled:
                self._own_chain = self._chain
            elif not index:
                self._chain = self._own_chain
            self._history[self._recalled], self._recalled = self._buffer.text, index
            self._buffer.reset(Document(self._history[index]))

    def _send(self, *, now: bool = False) -> None:
        text = self._folds.unfold(self._buffer.text)
        if is_slash_command(text) and self._previous.notice != _OFFER:
            self._footer = Footer(_OFFER)
        elif text.strip():
            self._post(text, now=now)

    def _send_as_command(self) -> None:
        text = self._folds.unfold(self._buffer.text)
        if not is_slash_command(text):
            raise Failure("usage", "Ctrl-X sends one line that is a command, such as /compact")
        self._post(text, command=True)

    def _post(self, text: str, *, now: bool = False, command: bool = False) -> None:
        check_size(text)
        request = {"targets": self._choice.ids(), "text": text, "client": self._client}
        chain = {"after": list(self._chain.after), "with_reply": self._chain.with_reply}
        # Send the message even if the draft cannot be saved.
        with contextlib.suppress(Failure):
            self._keep()
        # Copy mode would hold the message, if it is for the agent in that pane.
        if self._selection:
            self._selection.leave_copy_mode()
        op = "compose_after" if self._chain.after else "compose"
        self._call.sidecar.ask(op, {**request, **chain, "now": now, "command": command})
        # Sending a recalled message keeps the text that was being written.
        self._buffer.text = self._history[0] if self._recalled else ""
        self._chain, self._recalled = self._own_chain if self._recalled else Chain(), 0
        self._close()

    async def _edit(self) -> None:
        with self._showing_failure():
            async with in_terminal():
                text = self._draft.edit(self._folds.unfold(self._buffer.text))
                self._buffer.document = Document(self._folds.fold(text))

    def _close(self) -> None:
        if self._app.is_running and not self._app.is_done:
            self._app.exit()

    def _close_soon(self) -> None:
        """Close from a signal handler, which may run before, beside or after the event loop."""
        self._is_closing = True
        if loop := self._app.loop:
            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(self._close)

    def _keep(self) -> None:
        """Save the draft. Looking at an earlier message does not replace what was being written."""
        text = self._buffer.text
        only_looking = self._recalled and text == self._history[self._recalled]
        kept = self._folds.unfold(self._history[0] if only_looking else text)
        self._draft.keep(
            kept, self._recipient_names(), self._own_chain if only_looking else self._chain
        )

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
                if self._is_closing:
                    return
                with contextlib.suppress(Failure):
                    loop.call_soon_threadsafe(self._choice.refresh, list_targets(self._call))
                    self._app.invalidate()
