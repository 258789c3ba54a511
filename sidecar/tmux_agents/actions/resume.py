"""Finding a past conversation, and planning to open it again as it was."""

from __future__ import annotations

import asyncio
import heapq
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from tmux_agents.actions.plan import Plan
from tmux_agents.actions.planner import Planner
from tmux_agents.agents.adapter import Past
from tmux_agents.agents.config import Config
from tmux_agents.agents.profiles import Profile
from tmux_agents.core import flags
from tmux_agents.core.conversation import Conversation, Noted
from tmux_agents.core.errors import Failure
from tmux_agents.core.origin import Origin
from tmux_agents.core.recipe import Recipe, filled, picked, value_in
from tmux_agents.core.text import as_path
from tmux_agents.host.processes import ProcessTable
from tmux_agents.store.agents import StoredAgent

_STRICTNESS = ("skip", "auto", "ask")
# It becomes the value of a flag.
_ANY_ID = re.compile(r"\w[\w.:-]{0,199}")


@dataclass(frozen=True)
class Shelf:
    """One config folder of one kind of agent. `chosen` if it takes a variable to get there."""

    profile: Profile
    home: str
    chosen: bool

    @property
    def is_complete(self) -> bool:
        """Whether a conversation that is not on it does not exist."""
        return self.profile.adapter is not None and self.profile.adapter.reads_own_files


@dataclass(frozen=True)
class Resumable:
    shelf: Shelf
    past: Past
    updated: float
    # The last agent of ours that had it.
    agent: StoredAgent | None


def shelves(
    config: Config, environment: Mapping[str, str], exited: Sequence[StoredAgent]
) -> list[Shelf]:
    found: dict[tuple[str, str], Shelf] = {}
    for profile in config.profiles.values():
        if profile.adapter and profile.launch.resume:
            variable, kind = profile.adapter.home_variable, profile.kind
            recipes = [config.everywhere.agents.get(kind, Recipe()), *config.presets.values()]
            homes = [environment.get(variable), None, *(r.env.get(variable) for r in recipes)]
            homes += [row.origin.home for row in exited if row.info.kind == kind]
            for home in homes:
                folder = profile.home({**environment, variable: home or ""}, "/") or ""
                found[kind, folder] = found.get((kind, folder)) or Shelf(
                    profile, folder, bool(home)
                )
        elif profile.launch.resume:
            found[profile.kind, ""] = Shelf(profile, "", chosen=False)
    return list(found.values())


def recent(places: Sequence[Shelf], exited: Sequence[StoredAgent]) -> Iterator[Resumable]:
    """The latest first. Files are opened only as they are reached."""
    files = [(at, path, shelf) for shelf in places for at, path in _files(shelf, "*")]
    files.sort(key=lambda file: -file[0])
    opened = filter(None, (_opened(shelf, path, at, exited) for at, path, shelf in files))
    latest = {row.info.conversation_id: row for row in reversed(exited)}
    unread = [_remembered(places, row) for row in latest.values()]
    known = sorted(filter(None, unread), key=lambda found: -found.updated)
    for found in heapq.merge(opened, known, key=lambda found: -found.updated):
        # Read from its record where it has one, since that says what it was about.
        is_on_disk = not found.past.path and any(_files(found.shelf, found.past.id))
        if not is_on_disk:
            yield found


def find(target: str, places: Sequence[Shelf], exited: Sequence[StoredAgent]) -> Resumable:
    """By an exited agent's name or id, or by the conversation's own id."""
    wanted = target.strip().lower()
    agent = next((row for row in exited if wanted in (row.info.id, row.info.name.lower())), None)
    if agent and agent.info.remote:
        cause = f"{agent.info.name} ran behind {agent.info.remote}, where its conversation is"
        raise Failure("not_found", f"{cause}; resume it there")
    if agent and not agent.info.conversation_id:
        raise Failure("not_found", f"{agent.info.name} had no conversation that we know of")
    conversation = (agent and agent.info.conversation_id) or target.strip()
    # A UUID may be typed in capitals, and other ids mix the cases.
    spelled = [
        (shelf, name)
        for shelf in places
        for name in dict.fromkeys((conversation, conversation.lower()))
        if shelf.profile.adapter and re.fullmatch(shelf.profile.adapter.id_form, name)
    ]
    for shelf, name in spelled:
        for updated, path in _files(shelf, name):
            if found := _opened(shelf, path, updated, [agent] if agent else exited):
                return found
    agent = agent or next((row for row in exited if row.info.conversation_id == conversation), None)
    if agent and (found := _remembered(places, agent)):
        return found
    hint = "`list --all` shows the exited, and --kind takes an id that only its agent knows"
    if not spelled:
        raise Failure(
            "not_found", f"{target!r} is no exited agent and no conversation's id; {hint}"
        )
    raise Failure(
        "not_found", f"conversation {conversation} is not on disk; it may have had no turn"
    )


def find_of_kind(
    target: str, kind: str, here: str, places: Sequence[Shelf], exited: Sequence[StoredAgent]
) -> Resumable:
    """Where we cannot know its conversations, an id is taken on trust, for the directory `here`."""
    own = [shelf for shelf in places if shelf.profile.kind == kind.lower()]
    if not own:
        kinds = ", ".join(dict.fromkeys(shelf.profile.kind for shelf in places))
        raise Failure("not_found", f"{kind!r} is no kind that can be resumed; use one of {kinds}")
    wanted = target.strip()
    try:
        return find(wanted, own, [row for row in exited if row.info.kind == kind.lower()])
    except Failure:
        is_agent = any(wanted.lower() in (row.info.id, row.info.name.lower()) for row in exited)
        if is_agent or own[0].is_complete or not _ANY_ID.fullmatch(wanted):
            raise
    return Resumable(own[0], Past(wanted, "", here, Conversation()), 0, None)


async def plan_resume(
    planner: Planner, config: Config, table: ProcessTable, found: Resumable, caller_path: str | None
) -> Plan:
    profile, past, agent = found.shelf.profile, found.past, found.agent
    adapter, was = profile.adapter, agent.origin if agent else Origin()
    holder = None
    if adapter and past.path:
        holder = await asyncio.to_thread(adapter.holder, found.shelf.home, past, table)
    if holder == "agent" or (holder and not agent):
        raise Failure(
            "conversation_open", f"conversation {past.id} is open elsewhere; end it there"
        )
    cwd = (agent and agent.info.cwd) or past.cwd
    if not cwd:
        raise Failure("not_found", f"conversation {past.id} does not say which directory it was in")
    variables = {adapter.home_variable: found.shelf.home} if adapter and found.shelf.chosen else {}
    asked = Recipe(cwd=cwd, role=was.role, env=variables)
    what = was.preset if was.preset in config.presets else profile.kind
    plan = await planner.outline(config, what or profile.kind, asked, "/", caller_path)
    if adapter and plan.home != found.shelf.home:
        plan.set_variable(adapter.home_variable, found.shelf.home)
    noted = past.conversation.noted
    if agent:
        noted = Noted(None, agent.info.model, agent.info.effort, agent.info.permissions).over(noted)
    # The record drops a suffix such as `[1m]`.
    model = was.model if was.model and was.model.startswith(noted.model or "") else noted.model
    configured_model = value_in([*plan.command, *plan.recipe.args], profile.launch.model)
    if not profile.launch.model or (configured_model and not adapter):
        model = None
    plan.recipe = replace(
        plan.recipe, model=model, effort=noted.effort, permissions=None, prompt=None, worktree=None
    )
    plan.origin = replace(
        plan.origin, conversation=past.id, resumed_from=agent.info.id if agent else past.id
    )
    rules = profile.launch
    # An agent may refuse a flag that comes twice.
    configured = flags.repeatable(rules, [*plan.command, *plan.recipe.args])
    kept = [
        *(word for flag in was.flags if flag not in configured for word in flag),
        *picked(rules.limits, was.kept),
        *_permissions(plan, noted.permissions, picked(rules.kept, was.kept)),
    ]
    await planner.complete(plan, config, [*filled(profile.launch.resume, past.id), *kept])
    if agent and (missing := [f for f in was.withheld if f not in flags.labels(plan.argv)]):
        plan.warnings.append(f"{agent.info.name} had {', '.join(missing)}, which is not repeated")
    if adapter and holder:
        plan.arguments = adapter.through_daemon(plan.arguments)
        plan.origin = replace(plan.origin, with_tools=False)
        plan.warnings.append("the shared daemon still has this conversation, so it goes on there")
    return plan


def _permissions(plan: Plan, had: str | None, kept: Sequence[str]) -> Sequence[str]:
    """Its own flags again if they still give what it last had, else the nearest of ours."""
    configured = [*plan.command, *plan.recipe.args]
    fixed = picked(plan.profile.launch.kept, configured)
    theirs = plan.profile.flagged(configured).permissions
    if fixed and set(fixed) != set(kept):
        # Its own flags will be left out, so its settings decide.
        theirs = plan.expected.permissions
    flagged = plan.profile.flagged(kept).permissions
    if theirs and had and _STRICTNESS.index(theirs) < _STRICTNESS.index(had):
        hint = f"take that flag out of config.toml for {plan.profile.kind}, or resume it by hand"
        raise Failure("config", f"it had the permissions `{had}`, and would get `{theirs}`; {hint}")
    # An agent may refuse a flag that comes twice.
    if theirs or fixed:
        if not set(kept) <= set(fixed):
            plan.warnings.append(f"the flags in config.toml take the place of {' '.join(kept)}")
        return ()
    if had is None or (flagged or plan.expected.permissions) == had:
        return kept
    if had == "auto" and plan.expected.permissions != "skip":
        return () if flagged else kept
    # No flag of ours gives `auto`, and the stricter neighbour is the safe one.
    wanted = "ask" if had == "auto" else had
    if getattr(plan.profile.launch, wanted):
        plan.recipe = replace(plan.recipe, permissions=wanted)
    return ()


def _files(shelf: Shelf, conversation: str) -> Iterator[tuple[float, str]]:
    adapter = shelf.profile.adapter
    return adapter.conversations(shelf.home, conversation) if adapter else iter(())


def _remembered(places: Sequence[Shelf], agent: StoredAgent) -> Resumable | None:
    """With no files to read, by the id that its launch line or a hook gave."""
    info = agent.info
    shelf = next((each for each in places if each.profile.kind == info.kind), None)
    conversation = info.conversation_id or ""
    if shelf is None or shelf.is_complete or info.remote or not _ANY_ID.fullmatch(conversation):
        return None
    return Resumable(shelf, Past(conversation, "", info.cwd, Conversation()), info.since, agent)


def _opened(
    shelf: Shelf, path: str, updated: float, exited: Sequence[StoredAgent]
) -> Resumable | None:
    assert shelf.profile.adapter is not None
    past = shelf.profile.adapter.past(shelf.home, path)
    if past is None:
        return None
    agent = next((row for row in exited if row.info.conversation_id == past.id), None)
    return Resumable(shelf, replace(past, cwd=as_path(past.cwd)), updated, agent)
