"""Asks how to merge the chosen agent's branch."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from tmux_agents.client.worktree_client import MergeChoice
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.ui.board.binding import Binding
from tmux_agents.ui.board.board import Board
from tmux_agents.ui.board.key_guard import Care
from tmux_agents.ui.board.merge_page import MergePage
from tmux_agents.ui.board.question import Choice
from tmux_agents.ui.board.worktree_actions import WorktreeQuestion, name_of

_WAYS = ("merge", "squash", "rebase")


class _MergeQuestion(WorktreeQuestion):
    def __init__(self, board: Board, agent: AgentInfo) -> None:
        ways = (Choice(how[0], how, partial(self._merge, how), Care.SETTLED) for how in _WAYS)
        super().__init__(board, agent, *ways)
        self._keep = False

    @property
    def text(self) -> str:
        worktree = self._worktree
        then = "The worktree stays." if self._keep else f"That {self._stops}removes the worktree."
        if self._stays:
            then = f"The worktree stays, because {self._stays}."
        what = f"{name_of(worktree)} into {worktree.base}{self._changes}"
        return f"Merge {what}? {then}{self._unsent}"

    def bindings(self) -> Sequence[Binding]:
        *ways, cancel = super().bindings()
        label = "remove after" if self._keep else "keep worktree"
        return (*ways, Binding(["k"], label, "", self._toggle), cancel)

    def _toggle(self, _key: str) -> None:
        self._keep = not self._keep

    def _merge(self, how: str) -> None:
        page = MergePage(self._board, self._agent, self._worktree)
        self._board.open(page)
        page.start(MergeChoice(how, self._keep))


def ask_to_merge(board: Board, agent: AgentInfo) -> None:
    """If its merge is under way, or has failed unseen, show that instead."""
    assert agent.worktree_key
    board.open(board.merges.get(agent.worktree_key) or _MergeQuestion(board, agent))
