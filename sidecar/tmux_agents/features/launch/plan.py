"""A launch, checked and ready: its command line, its variables and its first messages."""

from __future__ import annotations

import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from tmux_agents.agents.adapter import LaunchExtras, Setup
from tmux_agents.agents.config import Repository
from tmux_agents.agents.profiles import Profile
from tmux_agents.core.conversation import RunDetails
from tmux_agents.core.mcp import MCP_NAME
from tmux_agents.core.message import checked
from tmux_agents.core.origin import Origin
from tmux_agents.core.recipe import (
    ACKNOWLEDGE_ROLE,
    McpServer,
    Recipe,
    Role,
    briefing,
    filled,
    is_looser,
)
from tmux_agents.core.screens.remote import passed_through
from tmux_agents.features.worktrees.starting.creation import WorktreeOrder

_LONGEST_ARGUMENT = 100_000


@dataclass
class Plan:
    profile: Profile
    recipe: Recipe
    cwd: str
    settings: Repository
    origin: Origin
    # The program, and the arguments that we add before the user's own.
    command: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    # What its pane gets on top of the server's environment, and all of it together.
    variables: dict[str, str] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    messages: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    worktree: WorktreeOrder | None = None
    # It resumes or forks a conversation, which has been given its role and its effort.
    has_history: bool = False

    def set_variable(self, name: str, value: str) -> None:
        self.variables[name] = self.environment[name] = value

    @property
    def argv(self) -> list[str]:
        adapter, remote = self.profile.adapter, self.origin.remote
        program = adapter.program(self.command) if adapter else self.command
        return [*program, *passed_through(remote, [*self.arguments, *self.recipe.args])]

    def has_any(self, flags: Iterable[str]) -> bool:
        """Whether the user's own arguments have one of these, so that ours must not."""
        words = {word.partition("=")[0] for word in (*self.command, *self.recipe.args)}
        return not words.isdisjoint(flags)

    def new_conversation(self) -> list[str]:
        """Choose a new conversation's id if the agent lets us, and return the flags for that."""
        rules = self.profile.launch
        if not rules.session or self.origin.remote or self.has_any(rules.session_unless):
            return []
        conversation = str(uuid.uuid4())
        self.origin = replace(self.origin, conversation=conversation)
        return filled(rules.session, conversation)

    @property
    def home(self) -> str | None:
        return self.profile.home(self.environment, self.cwd)

    @property
    def expected(self) -> RunDetails:
        """The model, effort and permissions that it will start with, as far as can be told."""
        adapter, home, recipe = self.profile.adapter, self.home, self.recipe
        asked = RunDetails(model=recipe.model, effort=recipe.effort, permissions=recipe.permissions)
        if adapter is None or home is None:
            return asked
        arguments = [*self.command[1:], *self.arguments, *recipe.args]
        setup = Setup(home, self.cwd, arguments, self.environment)
        configured = RunDetails() if self.origin.remote else adapter.configured(setup)
        if self.worktree:
            # The project's own settings may be in an ignored file, which a worktree lacks.
            general = adapter.configured(replace(setup, cwd=None)).permissions
            if is_looser(general, configured.permissions):
                configured = replace(configured, permissions=general)
        return adapter.flagged(arguments).over(asked).over(configured)


def apply_role(plan: Plan, role: Role, own: McpServer) -> None:
    rules, adapter, label = plan.profile.launch, plan.profile.adapter, plan.profile.label
    if role.tools is not None and not rules.tools:
        plan.warnings.append(f"{label} cannot be held to the role's tools; the limit is advisory")
    elif role.tools is not None:
        servers = {} if plan.origin.remote else {**role.mcp_servers, MCP_NAME: own}
        tools, warnings = adapter.allowed(role.tools, servers) if adapter else (role.tools, ())
        plan.arguments += filled(rules.tools, ",".join(tools))
        plan.warnings += warnings
    text = briefing(role, with_tools=not rules.tools)
    if text and rules.system_prompt:
        plan.arguments += filled(rules.system_prompt, adapter.text_value(text) if adapter else text)
    elif text and not plan.has_history:
        message = checked(f"{text}\n\n{ACKNOWLEDGE_ROLE}", command=False)
        if rules.first_message and _fits_an_argument(message, plan):
            plan.arguments += filled(rules.first_message, message)
        else:
            plan.messages.append(message)


def add_servers(plan: Plan, role: Role, own: McpServer) -> None:
    adapter, label = plan.profile.adapter, plan.profile.label
    if plan.origin.remote:
        if role.mcp_servers:
            plan.warnings.append(f"the role's MCP servers are not added to a remote {label}")
        return
    servers = {**role.mcp_servers, MCP_NAME: own}
    added = adapter.additions(servers, plan.environment) if adapter else LaunchExtras()
    plan.arguments += added.arguments
    for name, value in added.variables.items():
        plan.set_variable(name, value)
    plan.origin = replace(plan.origin, with_tools=added.with_tools)
    if role.mcp_servers and not added.with_tools:
        plan.warnings.append(f"{label} has no flag for MCP servers; the role's are not added")


def _fits_an_argument(message: str, plan: Plan) -> bool:
    """It does not if it looks like a flag or a command, or the user gave a message too."""
    is_plain = message[0] not in "-/!" and len(message.encode()) <= _LONGEST_ARGUMENT
    return is_plain and not plan.has_any(plan.profile.launch.first_message)
