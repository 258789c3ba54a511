"""Follows which agents have worked in which checkout, and notices when a turn ends there."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.states import State
from tmux_agents.features.worktrees.tracking.checkout_status import checkout_root

_AFTER_A_TURN = (State.COMPLETE, State.ERROR)
_AT_REST = (*_AFTER_A_TURN, State.IDLE, State.EXITED)


@dataclass
class _Known:
    root: str | None
    turn: str
    first_seen: float
    # The checkouts that its present turn has been in.
    turn_in: set[str]
    has_worked: bool


class WorkPlaces:
    def __init__(self) -> None:
        self._known: dict[str, _Known] = {}

    def note(self, agent: AgentInfo, turn: str, now: float) -> set[str]:
        """Take in a change. If it ends a turn, return the roots of that turn's checkouts.

        `turn` names the agent's last turn that ended.
        """
        root, has_result = checkout_root(agent), agent.state in _AFTER_A_TURN
        known = self._known.setdefault(agent.id, _Known(root, turn, now, set(), has_result))
        if known.root != root:
            known.root, known.has_worked = root, False
        # A short turn can begin and end between two looks.
        was_missed = has_result and turn != known.turn and agent.since >= int(known.first_seen)
        known.turn = turn
        asks = agent.state is State.BLOCKED and agent.reason in ("permission", "question")
        if root and (agent.state is State.RUNNING or asks or was_missed or known.turn_in):
            known.turn_in.add(root)
            known.has_worked = True
        if agent.state is State.EXITED:
            del self._known[agent.id]
        if agent.state not in _AT_REST:
            return set()
        ended, known.turn_in = known.turn_in, set()
        return ended

    def shared(self) -> dict[str, list[str]]:
        """Map each checkout in which several live agents have worked to their ids."""
        by_root: dict[str, list[str]] = {}
        for agent_id, known in self._known.items():
            if known.root and known.has_worked:
                by_root.setdefault(known.root, []).append(agent_id)
        return {root: ids for root, ids in by_root.items() if len(ids) > 1}
