"""Turning what was asked for into a checked command line. Nothing is created here."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tmux_agents.agents.adapter import Catalog
from tmux_agents.agents.config import Config
from tmux_agents.core.errors import Failure
from tmux_agents.core.limits import LONGEST_WAIT
from tmux_agents.core.message import checked
from tmux_agents.core.origin import Origin
from tmux_agents.core.recipe import PERMISSIONS, McpServer, Recipe, Role, filled
from tmux_agents.core.screens.remote import gateway_in
from tmux_agents.features.launch.plan import Plan, add_servers, apply_role
from tmux_agents.features.launch.shell_environment import ShellEnvironment, locate
from tmux_agents.features.worktrees.repository import repository_of
from tmux_agents.host.installation import launcher
from tmux_agents.host.programs import run
from tmux_agents.host.slow_work import in_own_thread
from tmux_agents.host.tmux import Tmux
from tmux_agents.host.tmux_snapshot import own_options

_APPROVED = ("list_instances", "send_message", "read_reply", "wait_for", "read_diff")
_LONGEST_CALL = LONGEST_WAIT + 100
_SIDECARS = ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR", "TMUX_AGENTS_POLL")


class Planner:
    def __init__(self, tmux: Tmux, shell: ShellEnvironment) -> None:
        self._tmux, self._shell = tmux, shell
        words = (*launcher(), "-S", tmux.socket, "mcp")
        # Codex gives a server almost no variables, and these say where the sidecar's files are.
        variables = {name: os.environ[name] for name in _SIDECARS if name in os.environ}
        self._own_server = McpServer(words[0], words[1:], variables, _APPROVED, _LONGEST_CALL)

    async def outline(
        self, config: Config, what: str, asked: Recipe, here: str, caller_path: str | None
    ) -> Plan:
        """Find the program. Flags win over a preset, then tmux's options, then config.toml."""
        preset = config.presets.get(what.lower())
        recipe = asked.over(preset or Recipe(kind=what.lower()))
        profile = config.profiles.get(recipe.kind or "")
        if profile is None:
            known = ", ".join([*config.profiles, *config.presets])
            hint = "; ".join((f"use one of {known}", *config.problems))
            raise Failure("not_found", f"{what!r} is no kind of agent and no preset; {hint}")
        cwd = os.path.realpath(os.path.join(here, recipe.cwd or ""))
        if not (os.path.isdir(cwd) and os.access(cwd, os.X_OK)):
            raise Failure("not_found", f"there is no directory {cwd} to start in")
        root = await in_own_thread(_repository_path, cwd) if config.repositories else None
        settings = config.in_repository(cwd, root or cwd)
        options = await asyncio.to_thread(self._options, profile.kind)
        recipe = recipe.over(options.over(settings.agents.get(profile.kind, Recipe())))
        origin = Origin(launched=True, preset=what.lower() if preset else None, role=recipe.role)
        plan = Plan(profile, recipe, cwd, settings, origin, warnings=list(config.problems))
        await self._find_program(plan, caller_path)
        plan.origin = replace(origin, remote=gateway_in(plan.command))
        if plan.origin.remote:
            _check_remote(plan)
        return plan

    async def complete(
        self, plan: Plan, config: Config, opening: Sequence[str] | None = None
    ) -> None:
        """Check the rest and make the flags. `opening` holds those that resume a conversation."""
        rules, recipe, label = plan.profile.launch, plan.recipe, plan.profile.label
        if recipe.effort:
            recipe = plan.recipe = replace(recipe, effort=recipe.effort.lower())
        if opening is None:
            await self.check_model(plan, recipe.model, recipe.effort)
        plan.arguments += [
            *(plan.new_conversation() if opening is None else opening),
            *rules.always,
        ]
        model = recipe.model or (None if plan.has_any(rules.model) else rules.default_model)
        for name, value in (("model", model), ("effort", recipe.effort)):
            if value and not getattr(rules, name):
                plan.warnings.append(f"{label} has no flag for the {name}; {value} is not applied")
            plan.arguments += filled(getattr(rules, name), value) if value else ()
        if recipe.permissions:
            if not getattr(rules, recipe.permissions):
                raise Failure(
                    "usage", f"{label} has no flag for --permissions {recipe.permissions}"
                )
            plan.arguments += getattr(rules, recipe.permissions)
        role = Role()
        if recipe.role:
            if recipe.role.lower() not in config.roles:
                hint = "; ".join((f"known: {', '.join(config.roles) or 'none'}", *config.problems))
                raise Failure("not_found", f"config.toml has no role {recipe.role!r}; {hint}")
            role = config.roles[recipe.role.lower()]
        apply_role(plan, role, self._own_server)
        add_servers(plan, role, self._own_server)
        if recipe.prompt is not None:
            plan.messages.append(checked(recipe.prompt, command=False))

    async def check_model(self, plan: Plan, model: str | None, effort: str | None) -> None:
        if model or effort:
            _check_model(plan, model, effort and effort.lower(), await self.catalog(plan))

    async def catalog(self, plan: Plan) -> Catalog | None:
        if plan.origin.remote:
            return None
        # A launcher of the user's may do anything with arguments that it does not expect.
        own = os.path.basename(plan.command[0]).startswith(plan.profile.kind)
        plain = locate(plan.profile.launch.command[0], plan.variables, plan.cwd)
        program, adapter = plan.command[0] if own else plain, plan.profile.adapter

        def ask(arguments: Sequence[str]) -> str | None:
            ran = run([program, *arguments], plan.cwd, plan.environment) if program else None
            return ran.output if ran and ran.ok else None

        return await in_own_thread(adapter.catalog, ask) if adapter else None

    async def _find_program(self, plan: Plan, caller_path: str | None) -> None:
        name, *rest = plan.recipe.command or plan.profile.launch.command
        for again in (False, True):
            variables = await self._shell.variables(caller_path, again=again)
            plan.variables = {**variables, **plan.recipe.env}
            if program := locate(name, plan.variables, plan.cwd):
                plan.command = [program, *rest]
                plan.environment = await self._shell.whole(plan.variables)
                return
        hint = f"install it, or set agents.{plan.profile.kind}.command in config.toml"
        raise Failure("not_installed", f"{name} is not on PATH; {hint}")

    def _options(self, kind: str) -> Recipe:
        names = {key: f"@agents-{kind}-{key}" for key in ("model", "effort", "permissions")}
        values = own_options(self._tmux, ["global"], list(names.values()))[0]
        model, effort, permissions = (values[name] or None for name in names.values())
        if permissions and permissions.lower() not in PERMISSIONS:
            raise Failure("config", f"{names['permissions']} is {permissions!r}; use ask or skip")
        return Recipe(model=model, effort=effort, permissions=permissions and permissions.lower())


def efforts_for(plan: Plan, catalog: Catalog | None) -> Sequence[str]:
    """List the efforts of the model that it will use, or all efforts if that is not listed."""
    known: Mapping[str, Sequence[str]] = catalog.efforts if catalog else {}
    anywhere = [*plan.profile.launch.efforts, *(e for each in known.values() for e in each)]
    return known.get(plan.expected.model or next(iter(known), "")) or list(dict.fromkeys(anywhere))


def _repository_path(directory: str) -> str | None:
    try:
        return repository_of(directory).path
    except Failure:
        return None


def _check_remote(plan: Plan) -> None:
    adapter, label, way = plan.profile.adapter, plan.profile.label, plan.origin.remote
    if plan.recipe.wants_worktree:
        cause = f"a worktree is made here, and this {label} runs behind {way}"
        raise Failure("usage", f"{cause}; leave out --worktree and --new-worktree")
    if adapter and adapter.program(plan.command) != plan.command:
        cause = f"{label} needs our runner beside it, so it cannot start behind {way}"
        raise Failure("config", f"{cause}; install the plugin there instead")


def _check_model(
    plan: Plan, model: str | None, effort: str | None, catalog: Catalog | None
) -> None:
    label = plan.profile.label
    if model and model.startswith("-"):
        raise Failure("invalid_model", f"{model!r} cannot be a model's name")
    if model and catalog and model not in catalog.efforts:
        listed = f"{label} does not list the model {model!r}; it lists {', '.join(catalog.efforts)}"
        if catalog.complete:
            raise Failure("invalid_model", f"{listed}. To insist, pass its own flag after --")
        plan.warnings.append(f"{listed}, but that is only its built-in list")
    efforts = efforts_for(plan, catalog)
    if effort and efforts and effort not in efforts:
        subject = plan.expected.model or label
        raise Failure(
            "invalid_effort", f"{subject} has no effort {effort!r}; use {', '.join(efforts)}"
        )
