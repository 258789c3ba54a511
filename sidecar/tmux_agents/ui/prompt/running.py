"""Runs the prompt's application in a way that leaves its caller, such as the board, as it was."""

from __future__ import annotations

import asyncio
import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

from prompt_toolkit.application import Application
from prompt_toolkit.input.typeahead import clear_typeahead

_ENDING = (signal.SIGHUP, signal.SIGTERM)


def run_application(app: Application[None], begin: Callable[[], None]) -> None:
    """Run `app` until it exits or its terminal closes. `begin` is called inside its event loop."""
    try:
        # A killed popup takes its terminal with it.
        with contextlib.suppress(EOFError, OSError):
            app.run(pre_run=begin, set_exception_handler=False, in_thread=_is_in_a_loop())
    finally:
        # What followed the last key must not go to the next prompt in this process.
        clear_typeahead(app.input)


@contextlib.contextmanager
def closing_on_signals(close: Callable[[], None]) -> Iterator[None]:
    """Call `close` when the process is told to end, and pass that signal on after the block."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []

    def handle(number: int, _: object) -> None:
        # A closing popup sends both signals, and the second can interrupt the first's handler.
        is_first = not received
        received.append(number)
        if is_first:
            close()

    before = {number: signal.signal(number, handle) for number in _ENDING}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


def _is_in_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
