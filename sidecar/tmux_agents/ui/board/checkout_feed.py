"""Keeps the board's totals and overlaps current. While it listens, the sidecar measures them."""

from __future__ import annotations

import contextlib
import threading
import time

from tmux_agents.core.errors import Failure
from tmux_agents.features.worktrees.tracking.checkout_status import CheckoutStatus
from tmux_agents.ui.board.board import Board

_TRY_AGAIN = 5.0


def follow_checkouts(board: Board) -> None:
    def show(statuses: dict[str, CheckoutStatus]) -> None:
        board.post(lambda: board.view.take_checkouts(statuses))

    def listen() -> None:
        while True:
            # The list of agents reports a sidecar's faults, and an older one has no such request.
            with contextlib.suppress(Failure, OSError):
                board.worktrees.follow(show)
            show({})
            time.sleep(_TRY_AGAIN)

    threading.Thread(target=listen, daemon=True).start()
