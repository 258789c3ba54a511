"""Ending a turn, and ending an agent: with its own keys where that is safe, else by signal."""

from __future__ import annotations

import asyncio
import signal
import time
from collections.abc import Awaitable, Callable

from tmux_agents.actions.fleet import Fleet, check_vouched_for, paste, press
from tmux_agents.agents.live import LiveAgent
from tmux_agents.core.decide import IN_A_TURN
from tmux_agents.core.errors import Failure
from tmux_agents.core.recipe import StopRules
from tmux_agents.core.screen import Screen
from tmux_agents.core.states import Composer, Source, State
from tmux_agents.host.processes import Process, ProcessTable, lineage
from tmux_agents.host.signals import send_signal
from tmux_agents.host.terminal import restore_modes

# How long one key gets to end a turn, and the last key.
_NEXT_KEY, _LAST_KEY = 1.5, 5.0
_BETWEEN_QUIT_KEYS = 0.3
# Codex takes 5 s to exit when it is offline.
_EXIT = 8.0


async def interrupt(fleet: Fleet, agent: LiveAgent) -> bool:
    """False for an agent that was in no turn, which is left alone."""
    _rules(agent)
    async with agent.acting:
        await fleet.look(agent)
        # Some screens show an interrupted turn just as a finished one.
        agent.interrupting = agent.verdict.state is State.RUNNING
        try:
            return await _end_turn(fleet, agent)
        finally:
            agent.interrupting = False


async def stop(fleet: Fleet, agent: LiveAgent, *, force: bool) -> list[str]:
    """Returns once it has exited, with any warnings."""
    rules = _rules(agent)
    if agent.remote:
        return await _stop_remote(fleet, agent, rules, force=force)
    _check_identity(fleet.table, agent.process)
    agent.stopping = True
    try:
        async with agent.acting:
            await fleet.look(agent)
            warnings = await _leave_daemon(fleet, agent) if agent.facts.shared else []
            if force:
                await _kill(fleet, agent, rules)
            elif not await _quit(fleet, agent, rules):
                warnings += await _terminate(fleet, agent, rules)
            if not await _until(fleet, agent, lambda: False, _LAST_KEY):
                hint = "it may be stuck in the kernel" if force else "use `stop --force`"
                raise Failure("timeout", f"{agent.name} has not exited; {hint}")
            _wake(fleet.table, agent)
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


def _rules(agent: LiveAgent) -> StopRules:
    if agent.profile is None:
        raise Failure("not_permitted", f"{agent.name} only reports a state; end it yourself")
    check_vouched_for(agent)
    return agent.profile.stop


async def _end_turn(fleet: Fleet, agent: LiveAgent) -> bool:
    rules, began = _rules(agent), agent.facts.conversation.began
    _refuse_unless_reachable(agent)
    if agent.verdict.state is not State.RUNNING:
        return False

    def is_over() -> bool:
        # What waited in its own queue may begin the next turn at once.
        next_turn = began is not None and agent.facts.conversation.began != began
        return agent.verdict.state not in IN_A_TURN or next_turn

    keys = [key for key in rules.interrupt if not (agent.facts.shared and key in rules.harsh)]
    for number, key in enumerate(keys, 1):

        def may_press(key: str = key) -> bool:
            _refuse_unless_reachable(agent)
            if key in rules.harsh and agent.reading.composer is not Composer.EMPTY:
                raise Failure("blocked", f"{key} would clear the draft in {agent.name}'s composer")
            # At rest, the same key may open a dialog or quit.
            reading = agent.reading
            # Some agents have no composer during a turn. A title alone does not show who has keys.
            bare = reading.composer is Composer.ABSENT and reading.source is Source.SCREEN
            return (reading.takes_keys or bare) and reading.state is State.RUNNING

        await _press_when(fleet, agent, key, may_press, is_over)
        if await _until(fleet, agent, is_over, _LAST_KEY if number == len(keys) else _NEXT_KEY):
            return True
    raise Failure("timeout", f"{agent.name} is still in its turn; `stop` ends the agent")


def _refuse_unless_reachable(agent: LiveAgent) -> None:
    if agent.verdict.state is State.BLOCKED:
        raise Failure(
            "blocked", f"{agent.name} waits in a dialog ({agent.verdict.reason}); answer it"
        )
    if agent.process.stopped:
        raise Failure("blocked", f"{agent.name} is suspended; bring it back with `fg`")
    if agent.capture.deaf and agent.verdict.state is State.RUNNING:
        raise Failure("blocked", f"{agent.name}'s pane is in copy mode; leave that first")


async def _leave_daemon(fleet: Fleet, agent: LiveAgent) -> list[str]:
    """There a turn outlives its pane. Escape refuses an open approval, which ends the turn."""

    def is_asking() -> bool:
        return agent.verdict.reason in ("permission", "question")

    try:
        if is_asking():
            await _press_when(fleet, agent, "Escape", is_asking, lambda: not is_asking())
            await _until(fleet, agent, lambda: agent.verdict.state not in IN_A_TURN, _NEXT_KEY)
        await _end_turn(fleet, agent)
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
        if await _end_turn(fleet, agent):
            await _until(fleet, agent, is_ready, 0.5)
    except Failure:
        return False
    if rules.command and not await _submit(fleet, agent, rules.command, is_ready):
        return agent.gone
    for number, key in enumerate(() if rules.command else rules.quit):
        await asyncio.sleep(_BETWEEN_QUIT_KEYS * bool(number))
        if not await _press_when(fleet, agent, key, is_ready, lambda: not is_ready()):
            return agent.gone

    def is_leaving() -> bool:
        return not agent.reading.takes_keys

    leaving = await _until(fleet, agent, is_leaving, _NEXT_KEY)
    asks_first = agent.verdict.state is State.BLOCKED
    return await _until(fleet, agent, lambda: False, _EXIT if leaving and not asks_first else 0)


async def _submit(fleet: Fleet, agent: LiveAgent, command: str, ready: Callable[[], bool]) -> bool:
    """Enter follows only while the composer holds the command and nothing else."""

    def is_typed() -> bool:
        return agent.reading.takes_keys and agent.reading.draft.strip() == command

    # The space closes a list of completions, which would take the Enter.
    return (
        await _press_when(fleet, agent, f"{command} ", ready, lambda: not ready(), paste)
        and await _until(fleet, agent, is_typed, _LAST_KEY)
        and await _press_when(fleet, agent, "Enter", is_typed, lambda: not is_typed())
    )


async def _terminate(fleet: Fleet, agent: LiveAgent, rules: StopRules) -> list[str]:
    was_shown = agent.in_foreground
    _signal(fleet.table, agent.process, signal.SIGTERM)
    _wake(fleet.table, agent)
    await _until(fleet, agent, lambda: False, _EXIT if was_shown else _NEXT_KEY)
    if agent.gone and was_shown:
        await asyncio.to_thread(restore_modes, fleet.tmux, agent.pane, before_exit=False)
    elif not agent.gone and agent.process.stopped:
        # In the background, the kernel stops it again when it tidies the terminal on its way out.
        await _kill(fleet, agent, rules)
        return ["it was suspended and could not finish exiting, so it was killed"]
    return []


async def _kill(fleet: Fleet, agent: LiveAgent, rules: StopRules) -> None:
    table = fleet.table
    _check_identity(table, agent.process)
    if agent.in_foreground and not agent.gone:
        await asyncio.to_thread(restore_modes, fleet.tmux, agent.pane, before_exit=True)
    # Children outlive their parent, and are then no longer known as its own.
    for process in _family(table, agent.process, rules.spare):
        send_signal(table, process.pid, process.born, signal.SIGKILL)
    _wake(table, agent)


def _family(table: ProcessTable, root: Process, spare: tuple[str, ...]) -> list[Process]:
    family = [root]
    for parent in family:
        for child in filter(None, map(table.get, table.children(parent.pid))):
            if child.parent == parent.pid and set(spare).isdisjoint(table.argv(child.pid)[1:2]):
                family.append(child)
    return family


def _wake(table: ProcessTable, agent: LiveAgent) -> None:
    """A suspended program handles no signal, and the launchers in its job would stay behind."""
    for process in (agent.process, *lineage(table, agent.process.parent)):
        if process.stopped and process.group == agent.process.group:
            send_signal(table, process.pid, process.born, signal.SIGCONT)


def _signal(table: ProcessTable, process: Process, number: int) -> None:
    if not send_signal(table, process.pid, process.born, number):
        _check_identity(table, process)


def _check_identity(table: ProcessTable, process: Process) -> None:
    now = table.get(process.pid)
    if now and now.born != process.born:
        raise Failure(
            "identity_mismatch", f"pid {process.pid} is another process now; none was signalled"
        )


async def _press_when(
    fleet: Fleet,
    agent: LiveAgent,
    key: str,
    may: Callable[[], bool],
    needless: Callable[[], bool],
    send: Callable[[Fleet, LiveAgent, str, int], Awaitable[bool]] = press,
) -> bool:
    """Each try has its own look, since a screen that moves keeps failing the guard."""
    deadline = time.monotonic() + _NEXT_KEY
    while time.monotonic() < deadline:
        await fleet.look(agent)
        if agent.gone or needless() or agent.capture.deaf:
            return False
        row = agent.reading.composer_row
        row = Screen(agent.capture.view.screen).text.count("\n") if row is None else row
        # Whoever asks for this has just pressed keys to do so.
        agent.excused_until = max(agent.excused_until, int(time.time()))
        if may() and await send(fleet, agent, key, row):
            return True
        await asyncio.sleep(0.03)
    return False


async def _until(fleet: Fleet, agent: LiveAgent, holds: Callable[[], bool], seconds: float) -> bool:
    """Whether it came to hold, or the agent went."""
    deadline = time.monotonic() + seconds
    while not (agent.gone or holds()) and time.monotonic() < deadline:
        await agent.changed(0.1)
        await fleet.look(agent)
    return agent.gone or holds()
