"""Ending an agent: with its own keys where that is safe, else by signal."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from tmux_agents.core.action_rules import StopRules
from tmux_agents.core.decide import IN_A_TURN
from tmux_agents.core.errors import Failure
from tmux_agents.core.states import Composer, State
from tmux_agents.features.stop.interrupt import end_turn, stop_rules
from tmux_agents.features.stop.keystrokes import LAST_KEY, NEXT_KEY, press_when
from tmux_agents.features.stop.signalling import EXIT, check_identity, kill, terminate, wake
from tmux_agents.watcher.guarded_input import paste, submit, until
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

_BETWEEN_QUIT_KEYS = 0.3


async def stop(watcher: Watcher, agent: LiveAgent, *, force: bool) -> list[str]:
    """End an agent, and return any warnings. This goes on even if the caller stops waiting."""
    return await watcher.run_to_end(_stop(watcher, agent, force=force))


async def _stop(watcher: Watcher, agent: LiveAgent, *, force: bool) -> list[str]:
    # With the last pane the server ends too, before the agent is seen to have gone.
    watcher.roster.expect_end(agent, expected=True)
    try:
        end = _stop_remote if agent.remote else _stop_local
        return await end(watcher, agent, stop_rules(agent), force=force)
    except Failure as failure:
        watcher.roster.expect_end(agent, expected=failure.code == "no_server")
        raise


async def _stop_local(
    watcher: Watcher, agent: LiveAgent, rules: StopRules, *, force: bool
) -> list[str]:
    check_identity(watcher.table, agent.process)
    with agent.being_stopped():
        async with agent.acting:
            await watcher.look(agent)
            warnings = await _leave_daemon(watcher, agent) if agent.facts.shared else []
            if force:
                await kill(watcher, agent, rules)
            elif not await _quit(watcher, agent):
                warnings += await terminate(watcher, agent, rules)
            if not await until(watcher, agent, lambda: False, LAST_KEY):
                hint = "it may be stuck in the kernel" if force else "use `stop --force`"
                raise Failure("timeout", f"{agent.name} has not exited; {hint}")
            wake(watcher.table, agent)
            return warnings


async def _stop_remote(
    watcher: Watcher, agent: LiveAgent, rules: StopRules, *, force: bool
) -> list[str]:
    """Use only keys. A signal would reach the connection, and could leave the agent running."""
    never = f"{agent.name} is behind {agent.remote}, and is never signalled"
    if force:
        raise Failure("not_permitted", f"{never}; stop it without --force, or end it in its pane")
    with agent.being_stopped():
        async with agent.acting:
            await watcher.look(agent)
            if await _quit(watcher, agent):
                return []
    if agent.reading.composer is Composer.DRAFT:
        cause = "its quit keys would clear its draft"
    elif agent.verdict.state is State.BLOCKED:
        cause = "it waits in a dialog"
    else:
        cause = "no quit key of its own has ended it"
    raise Failure("blocked", f"{never}, and {cause}; end it in pane {agent.pane.id}")


async def _leave_daemon(watcher: Watcher, agent: LiveAgent) -> list[str]:
    """End the turn first, since in a shared daemon it would outlive the pane.

    Escape refuses an open approval, which ends the turn too.
    """

    def is_asking() -> bool:
        return agent.verdict.reason in ("permission", "question")

    try:
        if is_asking():
            await press_when(watcher, agent, "Escape", is_asking, lambda: not is_asking())
            await until(watcher, agent, lambda: agent.verdict.state not in IN_A_TURN, NEXT_KEY)
        await end_turn(watcher, agent)
    except Failure as failure:
        turn = agent.facts.conversation.turn
        if turn.ending is None if turn else agent.reading.state in IN_A_TURN:
            return [f"its turn may go on in the shared daemon: {failure}"]
    return []


async def _quit(watcher: Watcher, agent: LiveAgent) -> bool:
    """Press the agent's own quit keys, and return whether they ended it."""

    def is_ready() -> bool:
        return agent.reading.ready and agent.verdict.state not in IN_A_TURN

    try:
        if agent.reading.composer is Composer.DRAFT:
            return agent.gone
        if await end_turn(watcher, agent):
            await until(watcher, agent, is_ready, 0.5)
    except Failure:
        return False
    rules = agent.controls.stop
    if rules.command and agent.controls.problem:
        return agent.gone
    if rules.command and not await _submit(watcher, agent, rules.command, is_ready):
        return agent.gone
    for number, key in enumerate(() if rules.command else rules.quit):
        await asyncio.sleep(_BETWEEN_QUIT_KEYS if number else 0)
        if not await press_when(watcher, agent, key, is_ready, lambda: not is_ready()):
            return agent.gone

    def is_leaving() -> bool:
        return not agent.reading.takes_keys

    leaving = await until(watcher, agent, is_leaving, NEXT_KEY)
    asks_first = agent.verdict.state is State.BLOCKED
    return await until(watcher, agent, lambda: False, EXIT if leaving and not asks_first else 0)


async def _submit(
    watcher: Watcher, agent: LiveAgent, command: str, ready: Callable[[], bool]
) -> bool:
    """The submit key follows only while the composer holds the command and nothing else."""

    def is_typed() -> bool:
        return agent.reading.takes_keys and agent.reading.draft.strip() == command

    key = agent.controls.submit_command
    # The space closes a list of completions, which would take the submit key.
    return (
        await press_when(watcher, agent, f"{command} ", ready, lambda: not ready(), paste)
        and await until(watcher, agent, is_typed, LAST_KEY)
        and await press_when(watcher, agent, key, is_typed, lambda: not is_typed(), submit)
    )
