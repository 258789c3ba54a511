"""What one agent may do to another. It prevents accidents, and is no security boundary."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.core.mcp import AgentPolicy
from tmux_agents.core.message import Message


@dataclass(frozen=True)
class Caller:
    """An agent that asks for something. A person needs no permission, and has no Caller."""

    id: str
    name: str
    skips: bool = False


def check_other(caller: Caller, target_id: str, target: str) -> None:
    if caller.id == target_id:
        raise Failure("usage", f"you are {target}; choose another agent")


def check_reach(policy: AgentPolicy, caller: Caller, target: str, *, target_skips: bool) -> None:
    """Keep an agent that must ask for permission from handing work to one that need not."""
    if target_skips and not (caller.skips or policy.allow_escalation):
        raise _refusal(f"{target} skips permission prompts, and you do not", "allow_escalation")


def check_arguments(policy: AgentPolicy, caller: Caller) -> None:
    if not (caller.skips or policy.allow_escalation):
        raise _refusal("an agent's own flags can lift its prompts", "allow_escalation")


def check_spawn(policy: AgentPolicy, spawned: int) -> None:
    if not policy.allow_spawn:
        raise _refusal("agents may not start agents", "allow_spawn")
    if spawned >= policy.max_spawned:
        cause = f"{spawned} agents that agents started are running; stop one of yours first"
        raise _refusal(cause, "max_spawned")


def check_stop(policy: AgentPolicy, caller: Caller, target: str, parent: str | None) -> None:
    if not policy.allow_spawn:
        raise _refusal("agents may not stop or interrupt agents", "allow_spawn")
    if parent != caller.id:
        raise Failure(
            "not_permitted",
            f"you did not start {target}, and mcp.allow_spawn covers only those that you did; "
            "ask the user to stop it",
        )


def check_rate(policy: AgentPolicy, caller: Caller, target: str, recent: Iterable[Message]) -> None:
    """Count the two agents' `recent` messages. One from a person starts the count anew."""
    pair, count = {caller.id, target}, 0
    for message in recent:
        if message.sender_id is None and message.agent in pair and not message.retry:
            count = 0
        count += {message.sender_id, message.agent} == pair
    if count >= policy.max_messages:
        raise Failure(
            "rate_limited",
            f"you two have exchanged {count} messages in {policy.per_minutes} minutes. Do not "
            "retry: end your turn, and tell the user where things stand. They can raise "
            "mcp.max_messages",
        )


def _refusal(cause: str, setting: str) -> Failure:
    hint = f"only the user can allow it, with mcp.{setting} in tmux-agents' config.toml"
    return Failure("not_permitted", f"{cause}. Do not work round this: {hint}")
