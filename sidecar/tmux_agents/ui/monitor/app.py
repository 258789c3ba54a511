"""The monitor's terminal application, which handles keys and draws the view."""

from __future__ import annotations

import threading
from collections.abc import Sequence

from rich.text import Text

from tmux_agents.client.observer import Observer
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.states import State
from tmux_agents.ui.monitor import navigation
from tmux_agents.ui.monitor.cost_feed import FindCost
from tmux_agents.ui.monitor.fed_app import FedApp
from tmux_agents.ui.monitor.feed import FeedUpdate
from tmux_agents.ui.monitor.view import MonitorView, Page
from tmux_agents.ui.terminal.full_screen_app import Arrival
from tmux_agents.ui.terminal.input_decoder import Click, Event, Key, Paste, Wheel

_PAGES = {"Enter": Page.DETAILS, "v": Page.SCREEN}


class Monitor(FedApp):
    def __init__(
        self, observer: Observer, first: FeedUpdate, find_cost: FindCost, *, in_popup: bool
    ) -> None:
        self._observer, self._in_popup = observer, in_popup
        self._view = MonitorView(first)
        super().__init__(observer, first, self._view, find_cost)

    def lay_out(self, width: int, height: int) -> Sequence[Text]:
        self._view.width, self._view.height = width, height
        self.feed.look_at(self._view.focus, self._view.depth)
        return self._view.lines(self.display.console)

    def on_input(self, event: Event, arrival: Arrival) -> None:
        view = self._view
        if isinstance(event, Key):
            view.notice = ""
        if isinstance(event, Key) and event.name == "C-c":
            self.exit()
        elif isinstance(event, Key | Paste) and view.typing:
            navigation.edit_filter(view, event)
        elif isinstance(event, Key):
            self._command(event.name)
        elif isinstance(event, Click):
            view.point_at(event.y)
        elif isinstance(event, Wheel):
            view.move(event.down)

    def _command(self, key: str) -> None:
        view = self._view
        if key in navigation.MOVING_KEYS:
            navigation.move(view, key)
        elif key in _PAGES:
            navigation.toggle(view, _PAGES[key])
        elif key == "/":
            navigation.begin_filter(view)
        elif key == "g" and view.selected:
            threading.Thread(target=self._go_to, args=[view.selected], daemon=True).start()
        elif key == "q" or (key == "Escape" and not navigation.go_back(view) and self._in_popup):
            self.exit()

    def _go_to(self, agent: AgentInfo) -> None:
        problem = ""
        if agent.state is State.EXITED:
            problem = f"{agent.name} has exited; `tmux-agents resume` brings it back"
        else:
            try:
                self._observer.go_to(agent.id)
            except (Failure, OSError) as failure:
                problem = str(failure)
        self.post(lambda: self._went(problem))

    def _went(self, problem: str) -> None:
        if self._in_popup and not problem:
            self.exit()
        self._view.notice = problem
