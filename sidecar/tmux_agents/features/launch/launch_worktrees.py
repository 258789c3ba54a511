"""Gives a launch its worktree, and holds on to that until the agent is up."""

from __future__ import annotations

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import AsyncIterator, Collection
from dataclasses import replace

from tmux_agents.core.errors import Failure
from tmux_agents.features.launch.plan import Plan
from tmux_agents.features.launch.setup_progress import SetupProgress
from tmux_agents.features.launch.worktree_outlook import WorktreeOutlook
from tmux_agents.features.worktrees.removing.occupants import Occupants
from tmux_agents.features.worktrees.repository import Repository, repository_of
from tmux_agents.features.worktrees.starting import creation
from tmux_agents.features.worktrees.starting.bases import default_base, git_in
from tmux_agents.features.worktrees.starting.branches import local_branches, taken_names
from tmux_agents.features.worktrees.starting.creation import Opened, WorktreeOrder
from tmux_agents.features.worktrees.starting.preparation import LONGEST_SETUP, prepare
from tmux_agents.host.busy_folders import is_busy, marked_busy, wait_while_busy
from tmux_agents.host.git import checkout_of
from tmux_agents.host.slow_work import in_own_thread


def repository_for(plan: Plan) -> Repository:
    found = repository_of(plan.cwd, plan.environment)
    return replace(found, configured_folder=plan.settings.folder)


def order_for(plan: Plan, stem: str) -> WorktreeOrder:
    """Check the worktree that a plan asks for. `stem` names a new one."""
    recipe = plan.recipe
    try:
        repository = repository_for(plan)
    except Failure as failure:
        raise Failure(failure.code, f"a worktree needs a repository, and {failure}") from None
    # git may refuse the whole repository, which would otherwise read as a bad name or no commit.
    git = git_in(repository, plan.cwd)
    git.at("/").require((2, 30), "a worktree")
    git.text("rev-parse", "--git-dir")
    branch = stem if recipe.worktree is None else recipe.worktree.strip()
    base = recipe.base and recipe.base.strip()
    return creation.order_worktree(
        repository, plan.cwd, branch, base, is_new=recipe.worktree is None
    )


def outlook_for(plan: Plan) -> WorktreeOutlook:
    if plan.origin.remote:
        return WorktreeOutlook(f"it runs behind {plan.origin.remote}")
    try:
        repository = repository_for(plan)
        base, taken = default_base(repository, plan.cwd), taken_names(repository)
    except Failure as failure:
        # If git itself fails, the start must say so, and not go on without a worktree.
        return WorktreeOutlook("not in a git repository" if failure.code == "usage" else None)
    recipe = plan.recipe
    return WorktreeOutlook(
        obstacle=None if base or recipe.base else "this branch has no commit yet",
        base=recipe.base or (base.name if base else None),
        branches=local_branches(repository),
        taken=list(taken),
        worktree=recipe.worktree,
        new_worktree=recipe.new_worktree,
        prompt=recipe.prompt,
    )


class LaunchWorktrees:
    def __init__(self, occupants: Occupants) -> None:
        self._occupants = occupants
        # Launches take turns in the order in which they came, so branches are numbered in it.
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._under_way: dict[str, WorktreeOrder] = {}

    @contextlib.asynccontextmanager
    async def entered(self, plan: Plan, launch: str, progress: SetupProgress) -> AsyncIterator[str]:
        """Yield the directory to start in. If the block fails, a new worktree is taken back."""
        order = plan.worktree
        if order is None:
            # It may be resumed in a worktree, or started in one with --cwd.
            there = checkout_of(plan.cwd)
            with marked_busy(there.root) if there and there.is_linked else contextlib.nullcontext():
                yield plan.cwd
            return
        with contextlib.ExitStack() as mark:
            opened = await self._open(order, launch, mark)
            plan.warnings += opened.warnings
            try:
                if opened.worktree:
                    setup, environment = plan.settings.setup, plan.environment
                    with progress.of(opened.branch) as on_line:
                        plan.warnings += await in_own_thread(
                            prepare, order, opened.worktree, setup, environment, on_line
                        )
                yield order.directory_in(opened.path)
            except Failure as failure:
                # After a timeout, the pane and whatever runs in it are still there.
                if failure.code == "timeout":
                    raise
                raise await in_own_thread(self._give_up, order, opened, failure, mark) from None

    def _give_up(
        self, order: WorktreeOrder, opened: Opened, failure: Failure, mark: contextlib.ExitStack
    ) -> Failure:
        with order.repository.locked():
            mark.close()
            if opened.made and (user := self._occupants.anyone(opened.path)):
                return Failure(failure.code, f"{failure}\n{opened.path} stays, because {user}")
            return creation.give_up(order, opened, failure)

    async def _open(self, order: WorktreeOrder, launch: str, mark: contextlib.ExitStack) -> Opened:
        common_dir, loop = order.repository.common_dir, asyncio.get_running_loop()
        deadline = loop.time() + LONGEST_SETUP
        self._under_way[launch] = order
        try:
            while True:
                async with self._turns[common_dir]:
                    promised = [
                        each.branch
                        for each in self._under_way.values()
                        if each.repository.common_dir == common_dir and not each.is_new
                    ]
                    is_late = loop.time() > deadline
                    opened, is_free = await in_own_thread(
                        _open_and_mark, order, launch, promised, mark, even_if_busy=is_late
                    )
                if is_free:
                    return opened
                # Its set-up is still running, or another launch may yet take it back.
                await in_own_thread(wait_while_busy, opened.path, deadline - loop.time())
        finally:
            del self._under_way[launch]


def _open_and_mark(
    order: WorktreeOrder,
    launch: str,
    promised: Collection[str],
    mark: contextlib.ExitStack,
    *,
    even_if_busy: bool,
) -> tuple[Opened, bool]:
    """The mark is made under the lock, so that `worktree clean` cannot come in between."""
    try:
        with order.repository.locked():
            opened = creation.open_worktree(order, launch, promised)
            if opened.worktree and is_busy(opened.path) and not even_if_busy:
                return opened, False
            if opened.worktree:
                mark.enter_context(marked_busy(opened.path))
            return opened, True
    except OSError as error:
        raise Failure("spawn_failed", f"the worktree cannot be made: {error}") from None
