"""A full-screen program whose view the sidecar keeps up to date: the monitor, or the board."""

from __future__ import annotations

from tmux_agents.client.observer import Observer, PaneScreen
from tmux_agents.core.errors import Failure
from tmux_agents.ui.monitor.cost_feed import CostFeed, FindCost
from tmux_agents.ui.monitor.feed import Feed, FeedUpdate, News
from tmux_agents.ui.monitor.view import MonitorView
from tmux_agents.ui.terminal.full_screen_app import FullScreenApp


class FedApp(FullScreenApp):
    def __init__(
        self, observer: Observer, first: FeedUpdate, view: MonitorView, find_cost: FindCost
    ) -> None:
        super().__init__()
        self.feed = Feed(observer, first, lambda news: self.post(lambda: self.on_news(news)))
        self._fed_view = view
        self._cost_feed = CostFeed(
            find_cost, lambda agent_id, cost: self.post(lambda: view.costs.update({agent_id: cost}))
        )

    def run(self) -> None:
        """Run until the user quits. This fails if the tmux server ends."""
        self.feed.start()
        super().run()

    def on_news(self, news: News) -> None:
        if isinstance(news, FeedUpdate):
            self._fed_view.take(news)
            self._cost_feed.follow(news.details.agent if news.details else None)
        elif isinstance(news, PaneScreen):
            self._fed_view.screen = news
        elif news.code == "no_server":
            raise Failure(news.code, str(news))
        else:
            self._fed_view.trouble = f"Not up to date: {news}"
