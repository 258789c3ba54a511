"""The loop of a full-screen program. It draws, and then sleeps until there is input or news."""

from __future__ import annotations

import contextlib
import errno
import os
import select
import signal
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from rich.text import Text

from tmux_agents.ui.terminal.display import Display
from tmux_agents.ui.terminal.input_decoder import Event, InputDecoder

# How long the rest of an escape sequence, and the rest of a paste, may take to arrive.
_SEQUENCE_SECONDS, _PASTE_SECONDS = 0.03, 3.0
# The timers on the screen show whole seconds.
_TICK = 1.0


class Arrival(NamedTuple):
    """When an event happened, by `time.monotonic`. A terminal does not say, so this is a range."""

    # No input was waiting at this time. It is minus infinity for what was typed ahead.
    earliest: float
    latest: float
    # False if other events came in the same read, as they do in a paste without brackets.
    alone: bool = True


class FullScreenApp(ABC):
    def __init__(self) -> None:
        self.display = Display()
        self._decoder = InputDecoder()
        self._events: deque[Event] = deque()
        self._posted: deque[Callable[[], object]] = deque()
        self._woken, self._wake = os.pipe()
        os.set_blocking(self._wake, False)
        # No input was waiting at this time, so all that is yet to be read came later.
        self.empty_at = float("-inf")
        self._read_at = float("-inf")
        self._running = True

    @abstractmethod
    def lay_out(self, width: int, height: int) -> Sequence[Text]:
        """Return one line for each row of the terminal."""

    @abstractmethod
    def on_input(self, event: Event, arrival: Arrival) -> None: ...

    def on_drawn(self, now: float) -> Iterable[float]:
        """The lines have been written. Return the times at which the loop must wake.

        Input that comes after such a time is known to have come after it.
        """
        return ()

    def post(self, job: Callable[[], object]) -> None:
        """Run a job in the loop, and draw again. Any thread may call this."""
        self._posted.append(job)
        with contextlib.suppress(BlockingIOError):
            os.write(self._wake, b".")

    def exit(self) -> None:
        self._running = False

    def run(self) -> None:
        self._handle_signals()
        try:
            with self.display.taken_over():
                while self._running:
                    self._step()
        except OSError as error:
            # A killed popup takes its terminal with it.
            if error.errno not in (errno.EIO, errno.ENXIO, errno.ENOTTY):
                raise

    @contextlib.contextmanager
    def lending_terminal(self) -> Iterator[None]:
        """Let another program use the terminal. Keys that were typed for it are not ours."""
        self._events.clear()
        self._decoder.flush()
        try:
            with self.display.lent():
                yield
        finally:
            # A program that ran in this process has set handlers of its own.
            self._handle_signals()

    def _handle_signals(self) -> None:
        for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self.post(self.exit))
        for number in (signal.SIGWINCH, signal.SIGCONT):
            signal.signal(number, lambda *_: self.post(self.display.forget))

    def _step(self) -> None:
        width, height = self.display.size
        self.display.draw(self.lay_out(width, height), width)
        now = time.monotonic()
        wake_at = min([now + _TICK, *(at for at in self.on_drawn(now) if at > self.empty_at)])
        if self._decoder.is_waiting:
            wake_at = self._gives_up_at
        # Input comes before news, so that it applies to what is on the screen.
        if self._has_input(0) or self._has_input(wake_at - now):
            self._read()
        elif self._decoder.is_waiting and time.monotonic() >= self._gives_up_at:
            self._deliver(self._decoder.flush())
        while self._posted:
            self._posted.popleft()()

    @property
    def _gives_up_at(self) -> float:
        return self._read_at + (_PASTE_SECONDS if self._decoder.is_in_paste else _SEQUENCE_SECONDS)

    def _has_input(self, timeout: float) -> bool:
        began = time.monotonic()
        ready = select.select([0, self._woken], [], [], 0 if self._posted else max(0, timeout))[0]
        if self._woken in ready:
            os.read(self._woken, 4096)
        if 0 not in ready and not self._decoder.is_waiting:
            # This process may have been held up since `select`, so the time before it counts.
            self.empty_at = began
        return 0 in ready

    def _read(self) -> None:
        data, self._read_at = os.read(0, 1 << 16), time.monotonic()
        if not data:
            self.exit()
        self._deliver(self._decoder.feed(data))

    def _deliver(self, events: list[Event]) -> None:
        arrival = Arrival(self.empty_at, self._read_at, alone=len(events) == 1)
        self._events.extend(events)
        while self._events and self._running:
            self.on_input(self._events.popleft(), arrival)
