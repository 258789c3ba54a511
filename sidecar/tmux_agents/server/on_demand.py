"""Makes the features that do nothing until they are asked, when the first request needs them.

Their code is a tenth of the sidecar's memory, and a third of the time that it takes to start.
"""

from __future__ import annotations

from tmux_agents.core.protocol import Handler, Handlers
from tmux_agents.features.messages.dispatcher import Dispatcher
from tmux_agents.features.messages.messenger import Messenger
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.features.messages.retries import Retries
from tmux_agents.features.restore.offer import RestoreOffer
from tmux_agents.features.teamwork.policy_checks import PolicyChecks
from tmux_agents.features.worktrees.tracking.change_tracker import ChangeTracker
from tmux_agents.host.paths import ServerPaths
from tmux_agents.store.message_rows import MessageRows
from tmux_agents.watcher.watcher import Watcher


class OnDemand:
    def __init__(
        self,
        watcher: Watcher,
        paths: ServerPaths,
        outbox: Outbox,
        rows: MessageRows,
        dispatcher: Dispatcher,
        messenger: Messenger,
        retries: Retries,
        policy: PolicyChecks,
        tracker: ChangeTracker,
        offer: RestoreOffer,
    ) -> None:
        self._watcher, self._paths, self._tracker, self._offer = watcher, paths, tracker, offer
        self._outbox, self._rows, self._dispatcher = outbox, rows, dispatcher
        self._messenger, self._retries, self._policy = messenger, retries, policy
        self._handlers: dict[str, Handler] = {}
        # The menu comes early, since keys go to the pane until it is drawn.
        # Each may use what those before it have made.
        self._unmade = [
            self._monitor,
            self._menu,
            self._steering,
            self._launch,
            self._worktrees,
            self._others,
        ]

    def handler_for(self, op: str) -> Handler | None:
        """Make more features until one of them has the handler."""
        while op not in self._handlers and self._unmade:
            self._handlers |= self._unmade[0]()
            # If an import has failed, as it does when no file can be opened, it is tried again.
            del self._unmade[0]
        return self._handlers.get(op)

    def _monitor(self) -> Handlers:
        from tmux_agents.features.monitor.requests import MonitorRequests
        from tmux_agents.features.monitor.streams import MonitorStreams
        from tmux_agents.features.stop.requests import StopRequests

        watcher, outbox = self._watcher, self._outbox
        return {
            **MonitorRequests(watcher, outbox).handlers,
            **MonitorStreams(watcher, outbox).handlers,
            **StopRequests(watcher, self._policy, outbox, self._dispatcher).handlers,
        }

    def _menu(self) -> Handlers:
        from tmux_agents.features.actions.requests import ActionRequests
        from tmux_agents.features.launch.choices import LaunchChoices
        from tmux_agents.features.launch.planner import Planner
        from tmux_agents.features.launch.shell_environment import ShellEnvironment
        from tmux_agents.features.menu.requests import MenuRequests
        from tmux_agents.features.worktrees.diff_request import DiffRequests

        watcher = self._watcher
        self._shell = ShellEnvironment(watcher.tmux, self._paths.state)
        self._planner = Planner(watcher.tmux, self._shell)
        self._choices = LaunchChoices(watcher, self._planner, self._shell)
        return {
            **ActionRequests(watcher, self._shell).handlers,
            **DiffRequests(watcher).handlers,
            **MenuRequests(watcher, self._choices, self._offer).handlers,
        }

    def _steering(self) -> Handlers:
        from tmux_agents.features.adopt.requests import AdoptRequests
        from tmux_agents.features.messages.requests import MessageRequests
        from tmux_agents.features.messages.retry_request import RetryRequests
        from tmux_agents.features.messages.send_requests import SendRequests
        from tmux_agents.features.messages.wait_requests import WaitRequests
        from tmux_agents.features.teamwork.target_requests import TargetRequests
        from tmux_agents.features.usage.requests import UsageRequests

        watcher, messenger, rows = self._watcher, self._messenger, self._rows
        return {
            **AdoptRequests(watcher).handlers,
            **MessageRequests(watcher, messenger, rows).handlers,
            **SendRequests(watcher, messenger, rows).handlers,
            **RetryRequests(watcher, self._retries, messenger, rows).handlers,
            **TargetRequests(watcher).handlers,
            **UsageRequests(watcher).handlers,
            **WaitRequests(watcher, messenger).handlers,
        }

    def _launch(self) -> Handlers:
        from tmux_agents.features.launch.choice_requests import ChoiceRequests
        from tmux_agents.features.launch.launcher import Launcher
        from tmux_agents.features.launch.launches import Launches
        from tmux_agents.features.launch.requests import LaunchRequests

        watcher, planner, choices = self._watcher, self._planner, self._choices
        self._launcher = Launcher(watcher)
        self._launcher.recover()
        self._launches = Launches(
            watcher, planner, self._launcher, choices, self._messenger, self._policy
        )
        return {
            **ChoiceRequests(watcher, choices, planner, self._shell).handlers,
            **LaunchRequests(watcher, self._launches, self._messenger).handlers,
        }

    def _worktrees(self) -> Handlers:
        from tmux_agents.features.worktrees.requests import WorktreeRequests

        worktrees = WorktreeRequests(self._watcher, self._shell.for_caller)
        worktrees.changed.subscribe(self._tracker.on_worktrees_changed)
        return worktrees.handlers

    def _others(self) -> Handlers:
        from tmux_agents.features.fork.requests import ForkRequests
        from tmux_agents.features.restore.requests import RestoreRequests
        from tmux_agents.features.restore.restorer import Restorer
        from tmux_agents.features.teams.requests import TeamRequests

        watcher, planner, choices = self._watcher, self._planner, self._choices
        restorer = Restorer(watcher, planner, choices, self._launcher)
        return {
            **ForkRequests(watcher, planner, choices, self._launches, self._messenger).handlers,
            **RestoreRequests(watcher, restorer, self._offer).handlers,
            **TeamRequests(watcher, self._launches, self._messenger).handlers,
        }
