"""What the watcher announces. Any number of features can subscribe to each event."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.subscribers import Subscribers
from tmux_agents.watcher.live_agent import LiveAgent


@dataclass(frozen=True)
class AgentChange:
    """An agent has appeared, changed or exited. Any of its fields may be what changed.

    An agent that ends by itself is announced as exited twice: at once with no reason, and with
    the reason `quit` when the tmux server has outlived it by a few seconds.
    """

    # This is None for a new agent. After a restart, it is what the earlier sidecar last stored.
    before: AgentInfo | None
    after: AgentInfo


@dataclass(frozen=True)
class AttentionChange:
    # The id of the pane or the session that has the flag.
    holder: str
    raised: bool


class Events:
    def __init__(self) -> None:
        self.agent_changed: Subscribers[[AgentChange]] = Subscribers()
        # An agent's screen and records have just been read. Whoever waits for it has not run yet.
        self.agent_read: Subscribers[[LiveAgent]] = Subscribers()
        self.attention_changed: Subscribers[[AttentionChange]] = Subscribers()
        # A look is over. What a subscriber shows now goes out with the badges, in one redraw.
        self.looked: Subscribers[[]] = Subscribers()
        # An agent on another host has appeared, changed or exited.
        self.host_agent_changed: Subscribers[[AgentInfo]] = Subscribers()
        # Another host has said something new of an agent, even if only of its dialog or activity.
        self.host_heard: Subscribers[[]] = Subscribers()
        # config.toml or a profile has been saved, and `Watcher.config` has the new values.
        self.config_changed: Subscribers[[]] = Subscribers()
        self.server_ended: Subscribers[[]] = Subscribers()
        # The agents' timers have been corrected. Other times in memory now lie in the future.
        self.clock_set_back: Subscribers[[]] = Subscribers()
