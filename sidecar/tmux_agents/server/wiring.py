"""The features are made here, and given the watcher and the other features that they use."""

from __future__ import annotations

from collections.abc import Iterable

from tmux_agents.core.protocol import Handler, Handlers
from tmux_agents.features.dialogs.requests import DialogRequests
from tmux_agents.features.hosts.requests import HostRequests
from tmux_agents.features.launch.window_names import WindowNames
from tmux_agents.features.menu.lost_notice import LostNotice
from tmux_agents.features.messages.chains import Chains
from tmux_agents.features.messages.dispatcher import Dispatcher
from tmux_agents.features.messages.held_flags import HeldFlags
from tmux_agents.features.messages.message_files import MessageFiles
from tmux_agents.features.messages.messenger import Messenger
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.features.messages.outbox_status import OutboxStatus
from tmux_agents.features.messages.retries import Retries
from tmux_agents.features.messages.usage_limits import UsageLimits
from tmux_agents.features.navigation.requests import NavigationRequests
from tmux_agents.features.notifications.notifier import Notifier
from tmux_agents.features.plugin.config_reload import ConfigReload
from tmux_agents.features.quotas.quota_news import QuotaNews
from tmux_agents.features.quotas.quota_tracker import QuotaTracker
from tmux_agents.features.reports.requests import ReportRequests
from tmux_agents.features.restore.offer import RestoreOffer
from tmux_agents.features.status.requests import StatusRequests
from tmux_agents.features.status.watch_stream import WatchStream
from tmux_agents.features.teamwork.policy_checks import PolicyChecks
from tmux_agents.features.teamwork.tool_readiness import ToolReadiness
from tmux_agents.features.usage.seen_folders import SeenFolders
from tmux_agents.features.worktrees.tracking.change_requests import ChangeRequests
from tmux_agents.features.worktrees.tracking.change_tracker import ChangeTracker
from tmux_agents.features.worktrees.tracking.clash_news import ClashNews
from tmux_agents.host.paths import ServerPaths
from tmux_agents.server.on_demand import OnDemand
from tmux_agents.store.message_rows import MessageRows
from tmux_agents.store.store import Store
from tmux_agents.watcher.watcher import Watcher

_LAST_DELIVERIES = 5.0


class Features:
    def __init__(self, watcher: Watcher, store: Store, paths: ServerPaths) -> None:
        self._watcher = watcher
        self.config_reload = ConfigReload(watcher, paths)
        # A feature that only reacts to events subscribes to them when it is made.
        notifier = Notifier(watcher)
        tracker = ChangeTracker(watcher, ClashNews(watcher.roster, notifier, paths.state))
        self._quotas = QuotaTracker(watcher, QuotaNews(notifier, paths.state))

        rows = MessageRows(store)
        policy, tools = PolicyChecks(watcher, rows), ToolReadiness(watcher)
        self._outbox = outbox = Outbox(rows, MessageFiles(paths.state))
        self._limits = limits = UsageLimits(watcher, outbox)
        self._dispatcher = dispatcher = Dispatcher(watcher, outbox, limits, tools.awaits_tools)
        # This subscribes first, so that `watch` prints a message before the count that it changes.
        watch = WatchStream(watcher, outbox, policy)
        self._outbox_status = OutboxStatus(watcher, outbox)
        HeldFlags(watcher, outbox, dispatcher)
        # These subscribe last, since they answer a change to a message with further changes.
        self._retries = retries = Retries(watcher, outbox, policy)
        self._chains = chains = Chains(watcher, outbox, limits)
        messenger = Messenger(watcher, outbox, policy, limits, chains)

        self._restore_offer = offer = RestoreOffer(watcher)
        LostNotice(watcher, offer)
        WindowNames(watcher)
        self._seen_folders = SeenFolders(watcher)
        self._hosts = hosts = HostRequests(watcher, outbox, messenger, paths)
        self.route = hosts.route

        self._handlers: Handlers = {
            **ChangeRequests(watcher, tracker).handlers,
            **DialogRequests(watcher, messenger).handlers,
            **NavigationRequests(watcher, hosts.open_view).handlers,
            **ReportRequests(watcher).handlers,
            **StatusRequests(watcher).handlers,
            **hosts.handlers,
            **tools.handlers,
            **watch.handlers,
        }
        self._on_demand = OnDemand(
            watcher, paths, outbox, rows, dispatcher, messenger, retries, policy, tracker, offer
        )

    def handler_for(self, op: str) -> Handler | None:
        made = self._hosts.link_handlers.get(op) or self._handlers.get(op)
        return made or self._on_demand.handler_for(op)

    def recover(self) -> None:
        """Take up the work that an earlier sidecar left. The watcher has had its first look."""
        self._outbox.recover(self._watcher.roster)
        self._limits.recover()
        self._retries.recover()
        self._chains.review()
        self._outbox_status.show()
        if self._watcher.roster.pending_launches.held:
            # The launcher finishes these as soon as it is made.
            self.handler_for("spawn")
        self._restore_offer.start()
        self._seen_folders.recover()
        self._quotas.recover()
        self._hosts.start()

    def forget_messages(self, pruned: Iterable[str]) -> None:
        self._outbox.forget(pruned)
        self._outbox_status.show()

    async def finish(self) -> None:
        """Let the work that is under way end, before the sidecar does."""
        await self._dispatcher.finish(_LAST_DELIVERIES)
