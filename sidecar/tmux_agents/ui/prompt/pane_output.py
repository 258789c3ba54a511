"""Lists tmux's panes, and reads what one of them last printed."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from functools import partial

from tmux_agents.core.errors import Failure
from tmux_agents.core.quoting import command
from tmux_agents.core.text import one_line, shorten
from tmux_agents.host.tmux import Tmux, scrubbed, show
from tmux_agents.ui.call import Call
from tmux_agents.ui.prompt.insertion import Insertion, Source
from tmux_agents.ui.prompt.last_command import last_command
from tmux_agents.ui.recipients import Recipient
from tmux_agents.ui.tables import directory

_TEXTS = ("session_name", "window_name", "pane_current_command", "pane_current_path")
_ROW = "\t".join(
    ["#{pane_id}\t#{window_id}\t#{window_activity}\t#{window_index}.#{pane_index}"]
    + [scrubbed(name) for name in _TEXTS]
)
_HISTORY_LINES = 50_000
_CELLS = 16


@dataclass(frozen=True)
class _ListedPane:
    id: str
    window: str
    activity: str
    index: str
    session: str
    window_name: str
    program: str
    path: str

    @property
    def address(self) -> str:
        return f"{shorten(one_line(self.session), _CELLS)}:{self.index}"


def list_panes(
    call: Call, own_pane: str | None, agents: Sequence[Recipient], recipients: Collection[str]
) -> list[Source]:
    """List the panes, the likeliest first. `recipients` holds pane ids, and those come last."""
    tmux = Tmux(call.paths.tmux_socket)
    rows = (row.split("\t") for row in tmux.run("list-panes", "-aF", _ROW).split("\n"))
    # A linked window is listed once for each session.
    panes = {row[0]: _ListedPane(*row) for row in rows if len(row) == len(fields(_ListedPane))}
    own_window = panes[own_pane].window if own_pane in panes else None
    agent_in = {agent.pane: agent for agent in agents}

    def unlikely(pane: _ListedPane) -> tuple[int, ...]:
        is_elsewhere = pane.id != own_pane, pane.window != own_window
        return pane.id in recipients, *is_elsewhere, pane.id in agent_in, -int(pane.activity)

    sources = []
    for pane in sorted(panes.values(), key=unlikely):
        agent = agent_in.get(pane.id)
        names = (agent.name if agent else pane.program, pane.window_name)
        cells = (pane.address, *(shorten(one_line(n), _CELLS) for n in names), directory(pane.path))
        sources.append(Source(cells, partial(_read, call, tmux, pane, agent)))
    return sources


def _read(call: Call, tmux: Tmux, pane: _ListedPane, agent: Recipient | None) -> Insertion:
    if agent:
        # An agent that has exited or has not replied yet still has a screen.
        with contextlib.suppress(Failure):
            if reply := call.sidecar.ask("read", {"target": agent.id})["reply"]:
                return Insertion(f"the last reply of {agent.name}", reply)
    capture = command("capture-pane", "-pJ", "-t", pane.id)
    about, screen, history = tmux.ask(
        [
            show("#{pane_id} #{alternate_on} #{cursor_x}", pane.id),
            capture,
            f"{capture} -S -{_HISTORY_LINES}",
        ]
    )
    if about.split()[:1] != [pane.id]:
        raise Failure("not_found", f"The pane {pane.address} has closed.")
    _, full_screen, column = about.split()
    # While a command runs, the cursor is at the start of a line.
    may_prompt = not agent and full_screen == "0" and column != "0"
    if may_prompt and (found := last_command(_lines(history))):
        return Insertion(f"the last command in {pane.address}", "\n".join(found))
    return Insertion(f"the screen of {pane.address}", "\n".join(_lines(screen)))


def _lines(captured: str) -> list[str]:
    return [line.rstrip() for line in captured.rstrip().split("\n")]
