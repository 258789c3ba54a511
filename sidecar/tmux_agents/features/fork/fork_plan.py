"""Plans a fork: the agent's own where it has one, and otherwise a hand-over."""

from __future__ import annotations

import shlex
import uuid
from dataclasses import replace

from tmux_agents.agents.config import Config
from tmux_agents.core.errors import Failure
from tmux_agents.core.message import checked
from tmux_agents.core.recipe import Recipe, filled, is_looser, picked
from tmux_agents.features.fork.hand_over import moved
from tmux_agents.features.fork.hand_over_order import HandOverOrder, write_hand_over
from tmux_agents.features.fork.later_work import SHARING, later_work
from tmux_agents.features.fork.source import Source
from tmux_agents.features.launch.choices import LaunchChoices
from tmux_agents.features.launch.launch_worktrees import order_for
from tmux_agents.features.launch.plan import Plan
from tmux_agents.features.launch.planner import Planner
from tmux_agents.features.launch.resume import complete_as_before, outline_as_before
from tmux_agents.features.launch.resume_directory import resume_directory
from tmux_agents.features.launch.surroundings import Surroundings
from tmux_agents.features.worktrees.starting.bases import checkout_in, git_in
from tmux_agents.features.worktrees.starting.creation import WorktreeOrder
from tmux_agents.host.slow_work import in_own_thread


class ForkPlanner:
    def __init__(
        self, planner: Planner, choices: LaunchChoices, config: Config, around: Surroundings
    ) -> None:
        self._planner, self._choices, self._config, self._around = planner, choices, config, around

    async def plan(self, source: Source, asked: Recipe) -> Plan:
        """`asked` holds the flags of `fork`. Its `kind` may name a preset."""
        prompt = None if asked.prompt is None else checked(asked.prompt, command=False)
        plan = await self._outline(source, asked)
        # A preset's name, prompt and worktree are for the agents that `spawn` starts from it.
        plan.recipe = replace(
            plan.recipe,
            name=asked.name,
            split=asked.split,
            prompt=None,
            worktree=asked.worktree,
            new_worktree=None,
            base=None,
        )
        agent = source.agent
        plan.origin = replace(plan.origin, forked_from=agent.id if agent else source.found.past.id)
        if asked.worktree is not None:
            plan.worktree = await in_own_thread(_worktree_order, plan)
        if plan.profile.kind == source.found.config_dir.profile.kind:
            await self._complete_same_kind(plan, source, asked)
        else:
            if not asked.permissions:
                _keep_asking(plan, source)
            await self._planner.complete(plan, self._config)
        await _add_first_message(plan, source, prompt)
        if agent and not plan.worktree and (later := later_work(agent)):
            hint = f"`tmux-agents stop {shlex.quote(agent.name)}` prevents that"
            plan.warnings.append(f"{later}, so {SHARING}; {hint}")
        return plan

    async def _outline(self, source: Source, asked: Recipe) -> Plan:
        found, what = source.found, (asked.kind or "").strip().lower()
        is_same = what == found.config_dir.profile.kind and what not in self._config.presets
        if asked.kind is None or is_same:
            return await outline_as_before(self._planner, self._config, found, self._around.path)
        directory = await in_own_thread(resume_directory, found)
        preset = self._config.presets.get(what, Recipe())
        profile, home = found.config_dir.profile, found.config_dir.home
        variable = profile.adapter.home_variable if profile.adapter else ""
        keeps_account = preset.kind == profile.kind and variable and variable not in preset.env
        recipe = Recipe(
            cwd=directory.path,
            model=asked.model,
            effort=asked.effort,
            permissions=asked.permissions,
            role=preset.role or (found.agent.origin.role if found.agent else None),
            worktree=asked.worktree,
        )
        plan = await self._choices.outline(what, recipe, self._around)
        if keeps_account and plan.home != home:
            plan.set_variable(variable, home)
        plan.warnings += directory.warnings
        return plan

    async def _complete_same_kind(self, plan: Plan, source: Source, asked: Recipe) -> None:
        if obstacle := _obstacle_to_own_fork(plan, source):
            plan.warnings.append(f"{obstacle}, so the new agent gets a hand-over instead")
            opening = plan.new_conversation()
        else:
            opening = _own_fork(plan, source)
        preset = self._config.presets.get((asked.kind or "").strip().lower(), Recipe())
        # A preset may make the permissions stricter. Only a flag may make them looser.
        if preset.permissions == "skip" and source.found.details.permissions != "skip":
            preset = replace(preset, permissions=None)
            plan.warnings += [] if asked.permissions else [_still_asks(source)]
        chosen = asked.over(preset)
        await complete_as_before(self._planner, self._config, plan, source.found, opening, chosen)
        asked_for, gets = source.found.agent and source.found.agent.origin.model, plan.recipe.model
        if asked_for and gets and not chosen.model and asked_for.lower() not in gets.lower():
            was = f"{source.name} was started with the model {asked_for}, but last used {gets}"
            plan.warnings.append(f"{was}, which the fork gets; --model chooses another")


def _keep_asking(plan: Plan, source: Source) -> None:
    """Keep another kind of agent from doing more without asking than the source could."""
    rules, label = plan.profile.launch, plan.profile.label
    had, gets = source.found.details.permissions, plan.expected.permissions
    # An agent may refuse two flags for its permissions.
    is_fixed = plan.has_any(rules.skip) or picked(rules.kept, [*plan.command, *plan.recipe.args])
    # A source whose permissions are not known may well have asked.
    if not is_looser(gets, had or "auto"):
        if gets is None and had == "ask" and rules.ask and not is_fixed:
            plan.recipe = replace(plan.recipe, permissions="ask")
    elif not rules.ask or plan.expected.always_skips:
        plan.warnings.append(
            f"{label} cannot be made to ask for permission, as {source.name} may have"
        )
    elif is_fixed:
        had = had or "unknown"
        cause = f"{source.name} had the permissions `{had}`, and {label} would get `{gets}`"
        raise Failure(
            "config", f"{cause}; take that flag out of config.toml for {plan.profile.kind}"
        )
    else:
        plan.recipe = replace(plan.recipe, permissions="ask")
        plan.warnings.append(_still_asks(source))


def _still_asks(source: Source) -> str:
    return f"it gets no looser permissions than {source.name} had, without --permissions skip"


def _obstacle_to_own_fork(plan: Plan, source: Source) -> str | None:
    rules, label, found = plan.profile.launch, plan.profile.label, source.found
    needs_file = any("{file}" in word for word in rules.fork)
    if not rules.fork:
        return f"{label} has no fork of its own"
    if not found.past.id or (needs_file and not found.past.path):
        return f"the record of {source.name} cannot be found"
    if plan.origin.remote or (plan.home or "") != found.config_dir.home:
        return f"{label} cannot fork a conversation from another config folder"
    if plan.worktree and rules.fork_stays:
        return f"{label}'s own fork would go on working in {plan.cwd}"
    return None


def _own_fork(plan: Plan, source: Source) -> list[str]:
    """Return the flags with which the agent copies the conversation."""
    flags, past, new = plan.profile.launch.fork, source.found.past, str(uuid.uuid4())
    plan.has_history = True
    if any("{new}" in word for word in flags):
        plan.origin = replace(plan.origin, conversation=new)
    return [
        word.replace("{new}", new).replace("{file}", past.path) for word in filled(flags, past.id)
    ]


def _worktree_order(plan: Plan) -> WorktreeOrder:
    """Order a worktree that starts at the source's HEAD, and has the source's base."""
    order = order_for(plan, "")
    checkout = checkout_in(order.repository, plan.cwd)
    head = git_in(order.repository, plan.cwd).commit("HEAD")
    if not (checkout and head and order.base):
        raise Failure("usage", f"{plan.cwd} has no commit for a new branch to start from")
    return replace(order, base=replace(order.base, commit=head), copy_of=checkout)


async def _add_first_message(plan: Plan, source: Source, prompt: str | None) -> None:
    branch = plan.worktree.branch if plan.worktree else None
    if not plan.has_history:
        profile = source.found.config_dir.profile
        order = HandOverOrder(
            kind=profile.kind,
            label=profile.label,
            record=source.found.past.path,
            directory=plan.cwd,
            shown=source.shown,
            unfinished=source.unfinished,
            next_step=prompt,
            new_branch=branch,
        )
        prompt, warnings = await in_own_thread(write_hand_over, order)
        plan.warnings += warnings
        if prompt is None:
            cause = f"nothing that was said to {source.name} can be read"
            raise Failure("not_found", f"{cause}, so there is nothing to hand over; use `spawn`")
    elif branch and prompt:
        prompt = f"{prompt}\n\n{moved(branch)}"
    elif branch:
        hint = "when you prompt it, tell it that it has moved"
        plan.warnings.append(f"its earlier turns may name files in {plan.cwd}; {hint}")
    if prompt:
        plan.messages.append(checked(prompt, command=False))
