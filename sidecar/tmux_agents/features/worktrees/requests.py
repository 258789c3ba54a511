"""The requests behind `worktree list`, `merge`, `discard`, `clean` and `undo`."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Answer, Handlers, Request
from tmux_agents.core.subscribers import Subscribers
from tmux_agents.features.teamwork.callers import is_an_agent
from tmux_agents.features.worktrees.merging.merge import WAYS, MergeOptions
from tmux_agents.features.worktrees.removing.cleaning import clean, empty_trash
from tmux_agents.features.worktrees.removing.occupants import Occupants
from tmux_agents.features.worktrees.removing.removal import bring_back, why_it_must_stay
from tmux_agents.features.worktrees.removing.trash import Trash
from tmux_agents.features.worktrees.removing.trash_entry import TrashEntry
from tmux_agents.features.worktrees.repository import Repository
from tmux_agents.features.worktrees.summary import describe_all
from tmux_agents.features.worktrees.targets import configured_repository, find_target
from tmux_agents.features.worktrees.worktree_actions import Order, Outcome, WorktreeActions
from tmux_agents.host.slow_work import in_own_thread
from tmux_agents.watcher.watcher import Watcher

# Given the caller's PATH, this returns the environment of the user's own shell.
UsersEnvironment = Callable[[str | None], Awaitable[dict[str, str]]]


@dataclass(frozen=True, kw_only=True)
class RepositoryRequest(Request):
    # The caller's directory and PATH, and its variables for git's identity and for signing.
    here: str = "/"
    path: str | None = None
    git_variables: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class WorktreeRequest(RepositoryRequest):
    target: str
    # The worktree that the user agreed to. The target may have moved on since it was shown.
    shown_path: str | None = None
    shown_branch: str | None = None


@dataclass(frozen=True, kw_only=True)
class MergeRequest(WorktreeRequest):
    how: str = "merge"
    into: str | None = None
    commit: bool = False
    message: str | None = None
    keep: bool = False


@dataclass(frozen=True, kw_only=True)
class DiscardRequest(WorktreeRequest):
    force: bool = False


@dataclass(frozen=True, kw_only=True)
class CleanRequest(RepositoryRequest):
    dry_run: bool = False
    empty_trash: bool = False


@dataclass(frozen=True, kw_only=True)
class UndoRequest(RepositoryRequest):
    branch: str | None = None
    # In place of `branch`: the id of the agent whose worktree is meant.
    agent: str | None = None


class WorktreeRequests:
    def __init__(self, watcher: Watcher, users_environment: UsersEnvironment) -> None:
        self._watcher, self._users_environment = watcher, users_environment
        # This gives the `common_dir` of a repository whose worktrees have just been changed.
        self.changed: Subscribers[[str]] = Subscribers()
        self._occupants = Occupants(watcher)
        self._actions = WorktreeActions(watcher, self._occupants, self.changed)
        self.handlers: Handlers = {
            "worktree_list": self._list,
            "worktree_stays": self._stays,
            "worktree_merge": self._merge,
            "worktree_discard": self._discard,
            "worktree_clean": self._clean,
            "worktree_undo": self._undo,
        }

    async def _list(self, request: RepositoryRequest) -> Answer:
        repository = await self._repository(request)
        await in_own_thread(_settle, repository)
        worktrees = await self._described(repository)
        entries = await in_own_thread(Trash(repository).entries)
        warnings = await in_own_thread(_undeletable, repository)
        return {"worktrees": worktrees, "trash": _trash_json(entries), "warnings": warnings}

    async def _stays(self, request: WorktreeRequest) -> Answer:
        """Say why its worktree cannot be removed, so that no question or menu promises that."""
        try:
            target = await find_target(self._watcher, request.target, request.here)
        except Failure as failure:
            # The agent's menu must open even if its checkout is broken.
            return {"reason": str(failure)}
        if target.worktree is None:
            return {"reason": "it is the main checkout"}
        return {"reason": await in_own_thread(why_it_must_stay, target.repository, target.worktree)}

    async def _merge(self, request: MergeRequest) -> Answer:
        if request.how not in WAYS:
            raise Failure("usage", f"`how` must be one of {', '.join(WAYS)}")
        if request.message is not None and not request.message.strip():
            raise Failure("usage", "the commit's message is empty")
        order = await self._order(request, "merge")
        if self._watcher.config.is_ignored:
            cause = "config.toml may have a `check`, but is not read"
            raise Failure("config", f"{cause}: {'; '.join(self._watcher.config.problems)}")

        def progress(line: str) -> None:
            request.peer.stream({"progress": line})

        options = MergeOptions(request.how, request.into, request.commit, request.message)
        outcome = await self._actions.merge(order, options, keep=request.keep, progress=progress)
        return {"merged": outcome.merged, **_removal_json(order, outcome)}

    async def _discard(self, request: DiscardRequest) -> Answer:
        order = await self._order(request, "discard")
        return _removal_json(order, await self._actions.discard(order, force=request.force))

    async def _clean(self, request: CleanRequest) -> Answer:
        await self._refuse_agents(request, "clean up")
        repository, dry_run = await self._repository(request), request.dry_run
        await in_own_thread(_settle, repository)
        # What this very command removes must still be there for `undo`.
        erased = (
            await in_own_thread(empty_trash, repository, dry_run=dry_run)
            if request.empty_trash
            else []
        )
        described = await self._described(repository)
        reasons = await in_own_thread(clean, repository, self._occupants.anyone, dry_run=dry_run)
        self.changed.announce(repository.common_dir)
        judged = [(each, reasons[each["path"]]) for each in described if each["path"] in reasons]
        return {
            "removed": [each for each, reason in judged if reason is None],
            "kept": [{**each, "reason": reason} for each, reason in judged if reason],
            "erased": _trash_json(erased),
            "warnings": await in_own_thread(_undeletable, repository),
        }

    async def _undo(self, request: UndoRequest) -> Answer:
        await self._refuse_agents(request, "bring back")
        repository = await self._repository(request)

        name = request.branch and request.branch.strip()
        if request.agent:
            name = (await self._entry_of(request.agent, repository)).id

        def undo() -> TrashEntry:
            with repository.locked():
                return bring_back(repository, name)

        entry = await in_own_thread(undo)
        self.changed.announce(repository.common_dir)
        described = await self._described(repository)
        worktree = next((each for each in described if each["path"] == entry.path), None)
        back = await in_own_thread(repository.worktree_at, entry.path)
        agents = [each.as_json() for each in await self._occupants.exited_in(back)] if back else []
        gone = f"only its branch is back, since its files were not in {entry.folder}"
        warnings = [] if back and back.is_present else [gone]
        return {"worktree": worktree, "agents": agents, "warnings": warnings}

    async def _entry_of(self, agent_id: str, repository: Repository) -> TrashEntry:
        roster = self._watcher.roster
        agent, exited = roster.info_of(agent_id), roster.exited.get(agent_id)
        path = agent.worktree.path if agent.worktree else ""
        ended = exited.verdict.since if exited else time.time()
        if entry := await in_own_thread(Trash(repository).entry_of, path, agent.started, ended):
            return entry
        raise Failure("not_found", f"the worktree of {agent.name} is not in the trash")

    async def _order(self, request: WorktreeRequest, verb: str) -> Order:
        name = request.target
        await self._refuse_agents(request, verb)
        environment = await self._environment(request)
        # A crash may have left this very worktree half removed.
        with contextlib.suppress(Failure):
            await in_own_thread(_settle, await self._repository(request))
        target = await find_target(self._watcher, name, request.here, environment)
        if target.worktree is None:
            cause = f"{name} is in the main checkout, {target.checkout.root}"
            raise Failure("usage", f"{cause}, so there is no worktree to {verb}")
        path, branch = target.worktree.path, target.worktree.branch
        if request.shown_path and (path, branch) != (request.shown_path, request.shown_branch):
            who = target.agent.name if target.agent else name
            cause = f"{who} has moved to {branch or 'a detached head'} in {path}"
            raise Failure("conflict", f"{cause}, so nothing was done", {"files": []})
        return Order(target.repository, target.worktree, target.agent, request.peer.pid)

    async def _refuse_agents(self, request: Request, verb: str) -> None:
        await self._watcher.observe(rescan=True)
        if await is_an_agent(self._watcher, request.peer):
            raise Failure("not_permitted", f"an agent may not {verb} worktrees; ask the user")

    async def _environment(self, request: RepositoryRequest) -> dict[str, str]:
        self._watcher.check_config()
        return {**await self._users_environment(request.path), **request.git_variables}

    async def _repository(self, request: RepositoryRequest) -> Repository:
        environment, config = await self._environment(request), self._watcher.config
        return await in_own_thread(configured_repository, config, request.here, environment)

    async def _described(self, repository: Repository) -> list[Answer]:
        await self._watcher.observe(rescan=True)
        agents = list(self._watcher.roster.infos.values())
        return await in_own_thread(describe_all, repository, agents)


def _settle(repository: Repository) -> None:
    trash = Trash(repository)
    if trash.is_unsettled():
        with repository.locked():
            trash.settle()


def _undeletable(repository: Repository) -> list[str]:
    return [
        f"{each.folder} cannot be deleted; delete it yourself"
        for each in Trash(repository).undeletable()
    ]


def _trash_json(entries: list[TrashEntry]) -> Answer:
    size = sum(entry.size for entry in entries)
    return {"count": len(entries), "bytes": size, "entries": [each.as_json() for each in entries]}


def _removal_json(order: Order, outcome: Outcome) -> Answer:
    return {
        "repository": order.repository.path,
        "removed": outcome.removed and outcome.removed.as_json(),
        "stopped": [agent.as_json() for agent in outcome.stopped],
        "warnings": outcome.warnings,
    }
