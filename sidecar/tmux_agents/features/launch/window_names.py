"""Keeps a window that we named for an agent true to that agent.

The window's owner is kept in tmux, so it outlasts the sidecar and ends with the window.
"""

from __future__ import annotations

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.names import window_name_for
from tmux_agents.core.quoting import command, expanded_once
from tmux_agents.core.states import Source, State
from tmux_agents.core.tmux_options import WINDOW_NAME, WINDOW_OWNER, assign
from tmux_agents.watcher.events import AgentChange
from tmux_agents.watcher.watcher import Watcher


class WindowNames:
    def __init__(self, watcher: Watcher) -> None:
        self._roster, self._publisher = watcher.roster, watcher.publisher
        watcher.events.agent_changed.subscribe(self._follow)

    def _follow(self, change: AgentChange) -> None:
        before, after = change.before, change.after
        if before is None and after.window and after.worktree and after.state is not State.EXITED:
            # It may have gone into a worktree of its own as it started.
            self._hand_over(after.window, after, after)
        if before is None or before.window is None or before.state is State.EXITED:
            return
        window = before.window
        if after.state is State.EXITED or after.window != window:
            self._hand_over(window, before, self._oldest_in(window))
        elif after.name != before.name or _name_for(after) != _name_for(before):
            self._hand_over(window, before, after)

    def _oldest_in(self, window: str) -> AgentInfo | None:
        there = (each for each in self._roster.infos.values() if each.window == window)
        agents = (each for each in there if each.source is not Source.REPORT)
        return min(agents, key=lambda each: each.started, default=None)

    def _hand_over(self, window: str, owner: AgentInfo, heir: AgentInfo | None) -> None:
        """Name the owner's window for the heir, or with no heir let tmux name it again.

        tmux checks and renames in one step, so that a name from the user is never overwritten.
        Agents' names and ids are plain words. A branch's name reaches a format only in an option.
        """
        disown = f"{assign(window, WINDOW_OWNER, None)} ; {assign(window, WINDOW_NAME, None)}"
        if heir:
            text = _name_for(heir)
            name = expanded_once(text)
            then = f"{assign(window, WINDOW_OWNER, heir.id)} ; {assign(window, WINDOW_NAME, text)}"
        else:
            # Where automatic-rename is off for all windows, the name would otherwise stay.
            name = "#{pane_current_command}"
            then = f"{assign(window, 'automatic-rename', None)} ; {disown}"
        rename = f"{command('rename-window', '-t', window, '--', name)} ; {then}"
        # Earlier releases always gave the agent's name, and did not note it.
        given = f"#{{?#{{==:#{{{WINDOW_NAME}}},}},{owner.name},#{{{WINDOW_NAME}}}}}"
        # tmux puts a backslash before a `$` in a window's name. No branch's name has a backslash.
        is_unchanged = rf"#{{==:#{{s/[\]//:window_name}},{given}}}"
        if_unchanged = command("if-shell", "-F", "-t", window, is_unchanged, rename, disown)
        # For a window that has gone, tmux answers about another.
        is_owned = f"#{{==:#{{window_id}} #{{{WINDOW_OWNER}}},{window} {owner.id}}}"
        self._publisher.send_with_badges(
            command("if-shell", "-F", "-t", window, is_owned, if_unchanged)
        )


def _name_for(agent: AgentInfo) -> str:
    return window_name_for(agent.name, agent.worktree)
