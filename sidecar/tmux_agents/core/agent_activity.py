"""An agent with what the board and the notifications need beyond its description."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.dialog import Dialog


@dataclass(frozen=True)
class AgentActivity:
    info: AgentInfo
    # What it is doing, in a few words.
    now: str | None = None
    # Names its last turn that ended.
    turn: str = ""
    dialog: Dialog | None = None
    # The ids that the dialog had before someone typed in it.
    earlier_dialogs: tuple[str, ...] = ()
