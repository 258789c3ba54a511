"""Runs the prompt, the form for a new agent and the user's actions in the board's terminal.

Each is imported only when its key is pressed, so that the board opens sooner.
"""

from __future__ import annotations

import os
import subprocess
import time

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.user_actions import UserAction
from tmux_agents.host.installation import launcher
from tmux_agents.host.tmux import Tmux
from tmux_agents.ui.board.board import Board, Place


def send(board: Board, agent: AgentInfo) -> None:
    from tmux_agents.ui.prompt.popup import run_prompt

    place = board.place
    with board.lending_terminal():
        run_prompt(place.call, _client_of(place), place.pane, agent.id)


def spawn(board: Board) -> None:
    """The form starts in the chosen agent's directory."""
    chosen = board.view.selected
    cwd = chosen.cwd if chosen and not chosen.host else None
    with board.lending_terminal():
        _run_form(board.place, cwd if cwd and os.path.isdir(cwd) else None)


def run_user_action(board: Board, agent: AgentInfo, action: UserAction) -> None:
    from tmux_agents.ui.user_actions import run_action

    with board.lending_terminal():
        if status := run_action(board.place.call.sidecar, action.name, agent.id):
            board.warn(f"{action.name} failed with status {status}")


def _run_form(place: Place, cwd: str | None) -> None:
    """The form needs a process of its own, because its request waits for that process to end."""
    words = ["key", "board-form", _client_of(place) or "", place.pane or "", str(time.time())]
    command = [*launcher(), "-S", place.call.paths.tmux_socket, *words]
    try:
        ended = subprocess.run(command, cwd=cwd, stderr=subprocess.PIPE, check=False)
    except OSError as error:
        raise Failure("internal", f"cannot run {command[0]}: {error.strerror}") from error
    if ended.returncode:
        said = ended.stderr.decode(errors="replace").strip().removeprefix("tmux-agents: ")
        raise Failure("internal", said or f"it ended with status {ended.returncode}")


def _client_of(place: Place) -> str | None:
    """Return the client that most likely shows the board, or None outside tmux."""
    if place.popup_client or not place.pane:
        return place.popup_client
    tmux = Tmux(place.call.paths.tmux_socket)
    return tmux.run("display-message", "-p", "-t", place.pane, "#{client_name}").strip() or None
