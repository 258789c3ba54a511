"""Ending an agent: with its own keys where that is safe, else by signal."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from tmux_agents.core.action_rules import StopRules
from tmux_agents.core.decide import IN_A_TURN
from tmux_agents.core.errors import Failure
from tmux_agents.core.states import Composer, State
from tmux_agents.features.stop.interrupt import end_turn, stop_rules
from tmux_agents.features.stop.keystrokes import LAST_KEY, NEXT_KEY, press_when, until
from tmux_agents.features.stop.signalling import EXIT, check_identity, kill, terminate, wake
from tmux_agents.watcher.guarded_input import Fleet, paste
from tmux_agents.watcher.live_agent import LiveAgent

_BETWEEN_QUIT_KEYS = 0.3


async def stop(fleet: Fleet, agent: LiveAgent, *, force: bool) -> list[str]:
    """Returns once it has exited, with any warnings."""
    rules = stop_rules(agent)
    if agent.remote:
        return await _stop_remote(fleet, agent, rules, force=force)
    check_identity(fleet.table, agent.process)
    agent.stopping = True
    try:
        async with agent.acting:
            await fleet.look(agent)
            warnings = await _leave_daemon(fleet, agent) if agent.facts.shared else []
            if force:
                await kill(fleet, agent, rules)
            elif not await _quit(fleet, agent, rules):
                warnings += await terminate(fleet, agent, rules)
            if not await until(fleet, agent, lambda: False, LAST_KEY):
                hint = "it may be stuck in the kernel" if force else "use `stop --force`"
                raise Failure("timeout", f"{agent.name} has not exited; {hint}")
            wake(fleet.table, agent)
            return warnings
    finally:
        agent.stopping = False
        agent.wake_waiters()


async def _stop_remote(
    fleet: Fleet, agent: LiveAgent, rules: StopRules, *, force: bool
) -> list[str]:
    """A signal would reach only the connection, and could leave the agent running."""
    never = f"{agent.name} is behind {agent.remote}, and is never signalled"
    if force:
        raise Failure("not_permitted", f"{never}; stop it without --force, or end it in its pane")
    agent.stopping = True
    try:
        async with agent.acting:
            await fleet.look(agent)
            if await _quit(fleet, agent, rules):
                return []
    finally:
        agent.stopping = False
        agent.wake_waiters()
    if agent.reading.composer is Composer.DRAFT:
        cause = "its quit keys would clear its draft"
    elif agent.verdict.state is State.BLOCKED:
        cause = "it waits in a dialog"
    else:
        cause = "no quit key of its own has ended it"
    raise Failure("blocked", f"{never}, and {cause}; end it in pane {agent.pane.id}")


async def _leave_daemon(fleet: Fleet, agent: LiveAgent) -> list[str]:
    """There a turn outlives its pane. Escape refuses an open approval, which ends the turn."""

    def is_asking() -> bool:
        return agent.verdict.reason in ("permission", "question")

    try:
        if is_asking():
            await press_when(fleet, agent, "Escape", is_asking, lambda: not is_asking())
            await until(fleet, agent, lambda: agent.verdict.state not in IN_A_TURN, NEXT_KEY)
        await end_turn(fleet, agent)
    except Failure as failure:
        turn = agent.facts.conversation.turn
        if turn.ending is None if turn else agent.reading.state in IN_A_TURN:
            return [f"its turn may go on in the shared daemon: {failure}"]
    return []


async def _quit(fleet: Fleet, agent: LiveAgent, rules: StopRules) -> bool:
    """Whether its own keys ended it."""

    def is_ready() -> bool:
        return agent.reading.ready and agent.verdict.state not in IN_A_TURN

    try:
        if agent.reading.composer is Composer.DRAFT:
            return agent.gone
        if await end_turn(fleet, agent):
            await until(fleet, agent, is_ready, 0.5)
    except Failure:
        return False
    if rules.command and not await _submit(fleet, agent, rules.command, is_ready):
        return agent.gone
    for number, key in enumerate(() if rules.command else rules.quit):
        await asyncio.sleep(_BETWEEN_QUIT_KEYS * bool(number))
        if not await press_when(fleet, agent, key, is_ready, lambda: not is_ready()):
            return agent.gone

    def is_leaving() -> bool:
        return not agent.reading.takes_keys

    leaving = await until(fleet, agent, is_leaving, NEXT_KEY)
    asks_first = agent.verdict.state is State.BLOCKED
    return await until(fleet, agent, lambda: False, EXIT if leaving and not asks_first else 0)


async def _submit(fleet: Fleet, agent: LiveAgent, command: str, ready: Callable[[], bool]) -> bool:
    """Enter follows only while the composer holds the command and nothing else."""

    def is_typed() -> bool:
        return agent.reading.takes_keys and agent.reading.draft.strip() == command

    # The space closes a list of completions, which would take the Enter.
    return (
        await press_when(fleet, agent, f"{command} ", ready, lambda: not ready(), paste)
        and await until(fleet, agent, is_typed, LAST_KEY)
        and await press_when(fleet, agent, "Enter", is_typed, lambda: not is_typed())
    )
