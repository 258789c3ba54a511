"""Planning to open a past conversation again as it was."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tmux_agents.agents.config import Config
from tmux_agents.core import launch_flags
from tmux_agents.core.errors import Failure
from tmux_agents.core.origin import Origin
from tmux_agents.core.recipe import Recipe, filled, is_looser, picked, value_in
from tmux_agents.features.launch.conversations import Resumable
from tmux_agents.features.launch.plan import Plan
from tmux_agents.features.launch.planner import Planner
from tmux_agents.features.launch.resume_directory import resume_directory
from tmux_agents.host.processes import ProcessTable
from tmux_agents.host.slow_work import in_own_thread


async def plan_resume(
    planner: Planner, config: Config, table: ProcessTable, found: Resumable, caller_path: str | None
) -> Plan:
    profile, past, agent = found.config_dir.profile, found.past, found.agent
    adapter, was = profile.adapter, agent.origin if agent else Origin()
    holder = None
    if adapter and past.path:
        holder = await in_own_thread(adapter.holder, found.config_dir.home, past, table)
    if holder == "agent" or (holder and not agent):
        raise Failure(
            "conversation_open", f"conversation {past.id} is open elsewhere; end it there"
        )
    plan = await outline_as_before(planner, config, found, caller_path)
    plan.has_history = True
    plan.origin = replace(
        plan.origin,
        conversation=past.id,
        resumed_from=agent.info.id if agent else past.id,
        forked_from=was.forked_from,
        team=was.team,
        member=was.member,
        team_directory=was.team_directory,
    )
    await complete_as_before(planner, config, plan, found, filled(profile.launch.resume, past.id))
    if adapter and holder:
        plan.arguments = adapter.through_daemon(plan.arguments)
        plan.origin = replace(plan.origin, with_tools=False)
        plan.warnings.append("the shared daemon still has this conversation, so it goes on there")
    return plan


async def outline_as_before(
    planner: Planner, config: Config, found: Resumable, caller_path: str | None
) -> Plan:
    """Begin a plan with the conversation's directory, config folder, preset and role."""
    profile, was = found.config_dir.profile, found.agent.origin if found.agent else Origin()
    adapter = profile.adapter
    directory = await in_own_thread(resume_directory, found)
    variables = (
        {adapter.home_variable: found.config_dir.home}
        if adapter and found.config_dir.chosen
        else {}
    )
    asked = Recipe(cwd=directory.path, role=was.role, env=variables)
    what = was.preset if was.preset in config.presets else profile.kind
    plan = await planner.outline(config, what or profile.kind, asked, "/", caller_path)
    plan.warnings += directory.warnings
    if adapter and plan.home != found.config_dir.home:
        plan.set_variable(adapter.home_variable, found.config_dir.home)
    return plan


async def complete_as_before(
    planner: Planner,
    config: Config,
    plan: Plan,
    found: Resumable,
    opening: Sequence[str],
    chosen: Recipe | None = None,
) -> None:
    """Complete it with the model, effort, permissions and flags that the conversation had.

    Any of the first three that is `chosen` takes the place of the conversation's.
    """
    rules, agent, chosen = plan.profile.launch, found.agent, chosen or Recipe()
    was, noted = agent.origin if agent else Origin(), found.details
    # The record drops a suffix such as `[1m]`.
    model = was.model if was.model and was.model.startswith(noted.model or "") else noted.model
    configured_model = value_in([*plan.command, *plan.recipe.args], rules.model)
    if not rules.model or (configured_model and not plan.profile.adapter):
        model = None
    model, effort = chosen.model or model, chosen.effort or noted.effort
    plan.recipe = replace(plan.recipe, model=model, effort=effort, permissions=None, prompt=None)
    # What the conversation has used is not checked, since the agent may no longer list it.
    await planner.check_model(plan, chosen.model, chosen.effort)
    # An agent may refuse a flag that comes twice.
    configured = launch_flags.repeatable(rules, [*plan.command, *plan.recipe.args])
    kept = [
        *(word for flag in was.flags if flag not in configured for word in flag),
        *picked(rules.limits, was.kept),
    ]
    if chosen.permissions:
        plan.recipe = replace(plan.recipe, permissions=chosen.permissions)
    else:
        kept += _permissions(plan, noted.permissions, picked(rules.kept, was.kept))
    await planner.complete(plan, config, [*opening, *kept])
    if agent and (missing := [f for f in was.withheld if f not in launch_flags.labels(plan.argv)]):
        plan.warnings.append(f"{agent.info.name} had {', '.join(missing)}, which is not repeated")


def _permissions(plan: Plan, had: str | None, kept: Sequence[str]) -> Sequence[str]:
    """Repeat its own flags if they still give its last permissions, or else use ours."""
    configured = [*plan.command, *plan.recipe.args]
    fixed = picked(plan.profile.launch.kept, configured)
    theirs = plan.profile.flagged(configured).permissions
    if fixed and set(fixed) != set(kept):
        # Its own flags will be left out, so its settings decide.
        theirs = plan.expected.permissions
    flagged = plan.profile.flagged(kept).permissions
    if is_looser(theirs, had):
        hint = f"take that flag out of config.toml for {plan.profile.kind}, or resume it by hand"
        raise Failure("config", f"it had the permissions `{had}`, and would get `{theirs}`; {hint}")
    # An agent may refuse a flag that comes twice.
    if theirs or fixed:
        if not set(kept) <= set(fixed):
            plan.warnings.append(f"the flags in config.toml take the place of {' '.join(kept)}")
        return ()
    # A flag may name a file of settings, which then gives the permissions.
    own = flagged or replace(plan, arguments=[*plan.arguments, *kept]).expected.permissions
    if had is None or own == had:
        return kept
    if had == "auto" and plan.expected.permissions != "skip":
        return () if flagged or own == "skip" else kept
    # No flag of ours gives `auto`, and the stricter neighbour is the safe one.
    wanted = "ask" if had == "auto" else had
    if getattr(plan.profile.launch, wanted):
        plan.recipe = replace(plan.recipe, permissions=wanted)
    return ()
