"""The board's state, and what its actions need: the view, the sidecar and the terminal."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from tmux_agents.client.controller import Controller
from tmux_agents.client.observer import Observer
from tmux_agents.client.worktree_client import WorktreeClient
from tmux_agents.core.errors import Failure
from tmux_agents.core.user_actions import UserAction
from tmux_agents.ui.board.key_guard import KeyGuard, Subject
from tmux_agents.ui.board.mode import Mode
from tmux_agents.ui.board.view import BoardView
from tmux_agents.ui.call import Call, git_variables, surroundings
from tmux_agents.ui.terminal.full_screen_app import FullScreenApp

_T = TypeVar("_T")
# A warning stays for this many seconds, even if a new dialog appears.
_TIME_TO_READ = 4.0


@dataclass(frozen=True)
class Place:
    """Where the board runs."""

    call: Call
    # This is None unless the board is in a popup.
    popup_client: str | None
    # This is None outside tmux.
    pane: str | None


class Board:
    def __init__(
        self, app: FullScreenApp, place: Place, view: BoardView, observer: Observer
    ) -> None:
        self._app, self.place, self.view, self.observer = app, place, view, observer
        around = {**surroundings(place.call), "pane": place.pane, "client": place.popup_client}
        self.controller = Controller(place.call.paths, place.popup_client, around)
        for_git = {**around, "git_variables": git_variables()}
        self.worktrees = WorktreeClient(place.call.paths, for_git)
        self.guard = KeyGuard()
        self.user_actions: list[UserAction] = []
        # The ids of the dialogs that are being answered, or have been.
        self.answered: set[str] = set()
        # The text of each agent's last answer, if that failed, to start the next one with.
        self.unsent_answers: dict[str, str] = {}
        # The ids of the exited agents that are being brought back.
        self.starting: set[str] = set()
        # The ids of the agents that are being forked.
        self.forking: set[str] = set()
        # By a worktree's path: the page of its merge until the user has seen the end of that,
        # and what else is being done to it.
        self.merges: dict[str, Mode] = {}
        self.changing: dict[str, str] = {}
        # An agent to choose as soon as it has a row.
        self.awaited: str | None = None
        self.notice, self.is_warning = "", False
        # The dialog that the notice was given under, and until when it must stay.
        self._notice_dialog: str | None = None
        self._notice_stays_until = 0.0
        # The last one has the keys.
        self.modes: list[Mode] = []
        self._unfinished = 0
        # Whether the last key asked to quit, and whether the one before it did.
        self._quitting = self._was_quitting = False

    @property
    def mode(self) -> Mode | None:
        return self.modes[-1] if self.modes else None

    @property
    def has_own_keys(self) -> bool:
        """Whether the board's own keys apply, or those of a page that guards them as it does."""
        return self.mode is None or self.mode.ignores_sentences

    @property
    def subject(self) -> Subject:
        view, mode = self.view, self.mode
        context = (mode, view.page, view.width)
        agent, dialog = view.selected, view.dialog
        chosen = Subject(agent.id if agent else None, dialog.id if dialog else None, context)
        return mode.subject(chosen) if mode else chosen

    def open(self, mode: Mode) -> None:
        self.modes.append(mode)

    def close(self, mode: Mode) -> None:
        if mode in self.modes:
            self.modes.remove(mode)

    def on_update(self) -> None:
        if self.awaited and not self.mode and self.view.choose(self.awaited):
            self.awaited = None
        for mode in list(self.modes):
            mode.on_update()

    def begin_key(self) -> None:
        """Clear the notice. A user who goes on working after `q` keeps the board."""
        self._was_quitting, self._quitting = self._quitting, False
        self.say("")

    def say(self, text: str) -> None:
        self.notice, self.is_warning = text, False
        self._notice_dialog = self.view.dialog.id if self.view.dialog else None
        self._notice_stays_until = 0.0

    def warn(self, text: str) -> None:
        self.refuse(text)
        self._notice_stays_until = time.monotonic() + _TIME_TO_READ

    def refuse(self, obstacle: str) -> None:
        """Warn of something that is true only of the present view."""
        self.say(obstacle)
        self.is_warning = True

    def clear_outdated_notice(self) -> None:
        """Under a later dialog, a notice would seem to be about that one."""
        dialog = self.view.dialog
        is_outdated = dialog is not None and dialog.id != self._notice_dialog
        if is_outdated and not self._quitting and time.monotonic() >= self._notice_stays_until:
            self.say("")

    def report(self, result: str, warnings: Sequence[str]) -> None:
        (self.warn if warnings else self.say)("; ".join(filter(None, (result, *warnings))))

    def post(self, job: Callable[[], object]) -> None:
        """Run a job in the board's loop. Any thread may call this."""
        self._app.post(job)

    def in_background(
        self,
        work: Callable[[], _T],
        done: Callable[[_T], object],
        failed: Callable[[Failure], object] | None = None,
        *,
        must_finish: bool = True,
    ) -> None:
        """Do `work` on a thread, and then call `done` or `failed` in the board's loop."""

        def finish(outcome: Callable[[], object]) -> None:
            self._unfinished -= must_finish
            outcome()
            if self._quitting and not self._unfinished:
                self._leave_unless_warned()

        def run() -> None:
            try:
                result = work()
            except (Failure, OSError) as error:
                failure = error if isinstance(error, Failure) else Failure("internal", str(error))
                report = failed or (lambda failure: self.warn(str(failure)))
                self._app.post(lambda: finish(lambda: report(failure)))
            else:
                self._app.post(lambda: finish(lambda: done(result)))

        self._unfinished += must_finish
        threading.Thread(target=run, daemon=True).start()

    @contextlib.contextmanager
    def lending_terminal(self) -> Iterator[None]:
        """Run another program in the board's terminal, since a popup cannot open a popup."""
        self.guard.forget()
        try:
            with self._app.lending_terminal():
                yield
        except Failure as failure:
            self.warn(str(failure))

    def quit(self) -> None:
        """Close the board once its requests have ended, since hanging up would cancel them."""
        if self._unfinished and not self._was_quitting:
            self._quitting = True
            is_merging = any(path in self.changing for path in self.merges)
            cost = ", which calls off a merge's check" if is_merging else ""
            self.say(f"Closing when the last action has ended. Press q again to close now{cost}.")
        else:
            self._app.exit()

    def _leave_unless_warned(self) -> None:
        self._quitting = False
        if not self.is_warning:
            self._app.exit()
