"""Keeps a window that we named for an agent true to that agent.

The window's owner is kept in tmux, so it outlasts the sidecar and ends with the window.
"""

from __future__ import annotations

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.quoting import command
from tmux_agents.core.states import Source, State
from tmux_agents.core.tmux_options import WINDOW_OWNER, assign
from tmux_agents.watcher.events import AgentChange
from tmux_agents.watcher.watcher import Watcher


class WindowNames:
    def __init__(self, watcher: Watcher) -> None:
        self._roster, self._publisher = watcher.roster, watcher.publisher
        watcher.events.agent_changed.subscribe(self._follow)

    def _follow(self, change: AgentChange) -> None:
        before, after = change.before, change.after
        if before is None or before.window is None or before.state is State.EXITED:
            return
        window = before.window
        if after.state is State.EXITED or after.window != window:
            self._hand_over(window, before, self._oldest_in(window))
        elif after.name != before.name:
            self._hand_over(window, before, after)

    def _oldest_in(self, window: str) -> AgentInfo | None:
        there = (each for each in self._roster.infos.values() if each.window == window)
        agents = (each for each in there if each.source is not Source.REPORT)
        return min(agents, key=lambda each: each.started, default=None)

    def _hand_over(self, window: str, owner: AgentInfo, heir: AgentInfo | None) -> None:
        """Name the owner's window for the heir, or with no heir let tmux name it again.

        tmux checks and renames in one step, so that a name from the user is never overwritten.
        Names and ids are plain words, which are safe in a format.
        """
        disown = assign(window, WINDOW_OWNER, None)
        if heir:
            name, then = heir.name, assign(window, WINDOW_OWNER, heir.id)
        else:
            # Where automatic-rename is off for all windows, the name would otherwise stay.
            name = "#{pane_current_command}"
            then = f"{assign(window, 'automatic-rename', None)} ; {disown}"
        rename = f"{command('rename-window', '-t', window, '--', name)} ; {then}"
        is_unchanged = f"#{{==:#{{window_name}},{owner.name}}}"
        if_unchanged = command("if-shell", "-F", "-t", window, is_unchanged, rename, disown)
        # For a window that has gone, tmux answers about another.
        is_owned = f"#{{==:#{{window_id}} #{{{WINDOW_OWNER}}},{window} {owner.id}}}"
        self._publisher.send_with_badges(
            command("if-shell", "-F", "-t", window, is_owned, if_unchanged)
        )
