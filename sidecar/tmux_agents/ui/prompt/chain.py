"""Tracks which agents the message is to wait for, and lists the ways to change that."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from tmux_agents.core.errors import Failure
from tmux_agents.ui.recipients import RecipientList


@dataclass(frozen=True)
class Chain:
    # The name for each agent's id. It is kept, since the agent may exit before the message is sent.
    after: Mapping[str, str] = field(default_factory=dict)
    with_reply: bool = False

    def toggled(self, agents: Mapping[str, str]) -> Chain:
        """Add these agents, or take them out if all of them are in already."""
        after = {**self.after, **agents}
        if after.keys() == self.after.keys():
            after = {agent_id: name for agent_id, name in after.items() if agent_id not in agents}
        return Chain(after, self.with_reply and bool(after))

    def line(self, choice: RecipientList) -> str:
        live = {row.id: row.name for row in choice.live}
        names = [live.get(agent_id, f"{name} (exited)") for agent_id, name in self.after.items()]
        replies = ", with replies" if self.with_reply else ""
        return f"After{replies}: {', '.join(names)}" if names else ""


@dataclass(frozen=True)
class ChainOption:
    """A row of the list, and the chain that picking it gives."""

    cells: tuple[str, str, str]
    chain: Chain


def chain_options(chain: Chain, choice: RecipientList) -> list[ChainOption]:
    """List the agents, the recipients last. Once one is chosen, adding the replies comes first."""

    def option(agents: Mapping[str, str], label: str, state: str, place: str = "") -> ChainOption:
        is_in = agents.keys() <= chain.after.keys()
        return ChainOption((_marked(label, is_on=is_in), state, place), chain.toggled(agents))

    recipients = [row for row in choice.live if row in choice.recipients]
    others = [row for row in choice.live if row not in recipients]
    if len(choice.live) < 2 and not chain.after:
        raise Failure("not_found", "There is no other agent to wait for.")
    options = []
    if chain.after:
        cells = (_marked("Add their replies", is_on=chain.with_reply), "", "")
        options.append(ChainOption(cells, replace(chain, with_reply=not chain.with_reply)))
    options += [option({row.id: row.name}, row.name, row.state, row.place) for row in others]
    if len(others) > 1:
        options.append(option({row.id: row.name for row in others}, "All of these", ""))
    options += [option({row.id: row.name}, row.name, row.state, "recipient") for row in recipients]
    gone = chain.after.keys() - {row.id for row in choice.live}
    return options + [option({i: n}, n, "exited") for i, n in chain.after.items() if i in gone]


def _marked(label: str, *, is_on: bool) -> str:
    return f"[{'x' if is_on else ' '}] {label}"
