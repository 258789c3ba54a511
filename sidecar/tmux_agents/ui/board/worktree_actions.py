"""Discards the chosen agent's worktree, and brings a removed one back."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TypeVar

from tmux_agents.client.worktree_client import Done
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.host_names import on_host
from tmux_agents.core.states import State
from tmux_agents.core.text import counted, first_few
from tmux_agents.core.worktree_info import WorktreeInfo
from tmux_agents.host.git import Checkout, checkout_of
from tmux_agents.ui.board.binding import key_name
from tmux_agents.ui.board.board import Board
from tmux_agents.ui.board.checkout_text import changes_in_words
from tmux_agents.ui.board.key_guard import Care
from tmux_agents.ui.board.question import Choice, Question

_T = TypeVar("_T")
# No action of the user's can have this key, as one may have `U`.
SPARE_UNDO_KEY = "C-u"


class WorktreeQuestion(Question):
    """A question about an agent's worktree. It ends if the agent moves to another."""

    def __init__(self, board: Board, agent: AgentInfo, *choices: Choice) -> None:
        super().__init__(board, "", *choices)
        assert agent.worktree
        self._agent, self._path = agent, agent.worktree.path
        # An exited agent's fields may be out of date.
        found = None if agent.host else checkout_of(self._path)
        self._worktree = (
            WorktreeInfo(self._path, found.branch, found.base) if found else agent.worktree
        )
        board.in_background(lambda: board.worktrees.measure(agent), str, must_finish=False)
        self._comments = _count_comments(found) if found else 0
        # Why the worktree cannot be removed, once the sidecar has said.
        self._stays: str | None = None
        board.in_background(
            lambda: board.worktrees.why_it_stays(agent), self._note_stays, must_finish=False
        )

    def _note_stays(self, reason: str | None) -> None:
        self._stays = reason

    def on_update(self) -> None:
        row = self._board.view.live_row(self._agent.id)
        if row and row.agent.worktree != self._agent.worktree:
            self._board.close(self)
            self._board.warn(f"{self._agent.name} has moved to another branch or directory.")

    @property
    def _changes(self) -> str:
        changes = changes_in_words(self._board.view.status_of(self._agent))
        return f" ({changes})" if changes else ""

    @property
    def _unsent(self) -> str:
        count = self._comments
        return f" You have not sent {counted(count, 'comment')}." if count else ""

    @property
    def _stops(self) -> str:
        """Say which agents the removal of the worktree stops."""
        there = self._board.view.live_in(self._agent.worktree_key)
        busy = (State.RUNNING, State.BLOCKED)
        names = [each.name + f" ({each.state})" * (each.state in busy) for each in there]
        return f"stops {first_few(names)} and " if names else ""


class _DiscardQuestion(WorktreeQuestion):
    def __init__(self, board: Board, agent: AgentInfo) -> None:
        def discard() -> None:
            _discard(board, agent, self._worktree, force=False)

        super().__init__(board, agent, Choice("y", "discard it", discard, Care.SETTLED))

    @property
    def text(self) -> str:
        undo = key_name(undo_key(self._board))
        what = f"{name_of(self._worktree)}{self._changes}"
        then = f"That {self._stops}moves the worktree to the trash"
        return f"Discard {what}? {then}. {undo} brings it back.{self._unsent}"

    def _note_stays(self, reason: str | None) -> None:
        if reason and self in self._board.modes:
            self._board.close(self)
            self._board.warn(f"The worktree of {name_of(self._worktree)} stays, because {reason}.")


def name_of(worktree: WorktreeInfo) -> str:
    return worktree.branch or os.path.basename(worktree.path)


def undo_key(board: Board) -> str:
    return SPARE_UNDO_KEY if any(each.key == "U" for each in board.user_actions) else "U"


def unless_there(board: Board, agent: AgentInfo) -> str | None:
    """Say why the agent has no worktree to merge or discard."""
    if agent.worktree is None:
        return _has_none(agent)
    path, gone = agent.worktree.path, f"The worktree of {agent.name} is gone."
    # Only its own host can tell, and says so when it is asked.
    is_there = agent.host or os.path.isdir(path)
    return board.changing.get(on_host(agent.host, path), None if is_there else gone)


def unless_gone(board: Board, agent: AgentInfo) -> str | None:
    """Say why the agent has no worktree to bring back."""
    if agent.worktree is None:
        return _has_none(agent)
    path, there = agent.worktree.path, f"The worktree of {agent.name} has not been removed."
    is_there = agent.state is not State.EXITED if agent.host else os.path.isdir(path)
    return board.changing.get(on_host(agent.host, path), there if is_there else None)


def ask_to_discard(board: Board, agent: AgentInfo) -> None:
    board.open(_DiscardQuestion(board, agent))


def undo(board: Board, agent: AgentInfo) -> None:
    assert agent.worktree
    name = name_of(agent.worktree)

    def done(warnings: list[str]) -> None:
        resume = f" Press r on {agent.name} to resume it." * (not warnings)
        board.report(f"Brought back {name}." + resume, warnings)

    _change(
        board, agent, agent.worktree, "Bringing back", lambda: board.worktrees.undo(agent), done
    )


def report_removal(board: Board, said: str, done: Done) -> None:
    board.on_update()
    offer = f" {key_name(undo_key(board))} brings the worktree back." if done.removed else ""
    if done.warnings:
        board.warn(f"{said}{offer} Note: {'; '.join(done.warnings)}.")
    else:
        board.say(said + offer)


def _discard(board: Board, agent: AgentInfo, worktree: WorktreeInfo, *, force: bool) -> None:
    def done(result: Done) -> None:
        report_removal(board, f"Discarded {result.removed}.", result)

    def failed(failure: Failure) -> None:
        chosen = board.view.selected
        is_waited_for = board.has_own_keys and chosen is not None and chosen.id == agent.id
        if failure.code != "agent_busy" or force or not is_waited_for:
            board.warn(str(failure))
            return
        anyway = Choice(
            "F",
            "discard it anyway",
            lambda: _discard(board, agent, worktree, force=True),
            Care.SETTLED,
        )
        board.say("")
        board.open(Question(board, without_hint(failure), anyway))

    _change(
        board,
        agent,
        worktree,
        "Discarding",
        lambda: board.worktrees.discard(agent, worktree, force=force),
        done,
        failed,
    )


def without_hint(failure: Failure) -> str:
    """Leave out the advice on a flag of the command, since the board offers a key for that."""
    cause, _, hint = str(failure).rpartition("; ")
    return cause if cause and "pass --" in hint else str(failure)


def _change(
    board: Board,
    agent: AgentInfo,
    worktree: WorktreeInfo,
    doing: str,
    work: Callable[[], _T],
    done: Callable[[_T], object],
    failed: Callable[[Failure], object] | None = None,
) -> None:
    key = on_host(agent.host, worktree.path)

    def on_result(result: _T) -> None:
        del board.changing[key]
        done(result)

    def on_failure(failure: Failure) -> None:
        del board.changing[key]
        (failed or (lambda _: board.warn(str(failure))))(failure)

    board.changing[key] = f"{doing} {name_of(worktree)}…"
    board.say(board.changing[key])
    board.in_background(work, on_result, on_failure)


def _count_comments(checkout: Checkout) -> int:
    # This is imported late, so that the board opens sooner.
    from tmux_agents.ui.board.review.comments import Comments

    return len(Comments(checkout.root, checkout.made_at).all())


def _has_none(agent: AgentInfo) -> str:
    return f"{agent.name} has no worktree of its own."
