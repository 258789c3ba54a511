"""Notes each config folder that an agent uses, so that `usage` and `search` read it ever after."""

from __future__ import annotations

from tmux_agents.agents.config_dirs import remember_config_dir
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher


class SeenFolders:
    def __init__(self, watcher: Watcher) -> None:
        self._roster = watcher.roster
        self._noted: set[tuple[str, str | None]] = set()
        watcher.events.agent_read.subscribe(self._on_read)

    def recover(self) -> None:
        """Note the folders of agents that an earlier release saw."""
        for kind, home in self._roster.exited.config_dirs():
            remember_config_dir(kind, home)

    def _on_read(self, agent: LiveAgent) -> None:
        if agent.profile and agent.home and (agent.kind, agent.home) not in self._noted:
            self._noted.add((agent.kind, agent.home))
            if agent.home != agent.profile.usual_home:
                remember_config_dir(agent.kind, agent.home)
