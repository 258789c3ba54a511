"""Ending an agent's turn with its own keys."""

from __future__ import annotations

from functools import partial

from tmux_agents.core.action_rules import StopRules
from tmux_agents.core.decide import IN_A_TURN
from tmux_agents.core.errors import Failure
from tmux_agents.core.states import Composer, Source, State
from tmux_agents.features.stop.keystrokes import (
    LAST_KEY,
    NEXT_KEY,
    press_when,
    settings_applied,
)
from tmux_agents.watcher.guarded_input import check_vouched_for, until
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher


async def interrupt(watcher: Watcher, agent: LiveAgent) -> bool:
    """End the agent's turn. If it is in none, leave it alone and return False."""
    stop_rules(agent)
    async with agent.acting:
        await watcher.look(agent)
        with agent.being_interrupted():
            return await end_turn(watcher, agent)


def stop_rules(agent: LiveAgent) -> StopRules:
    if agent.profile is None:
        raise Failure("not_permitted", f"{agent.name} only reports a state; end it yourself")
    check_vouched_for(agent)
    return agent.controls.stop


async def end_turn(watcher: Watcher, agent: LiveAgent) -> bool:
    await settings_applied(watcher, agent)
    rules, began = stop_rules(agent), agent.facts.conversation.began
    _refuse_unless_reachable(agent)
    if agent.verdict.state is not State.RUNNING:
        return False

    def is_over() -> bool:
        # What waited in its own queue may begin the next turn at once.
        next_turn = began is not None and agent.facts.conversation.began != began
        return agent.verdict.state not in IN_A_TURN or next_turn

    def has_left_insert_mode() -> bool:
        return is_over() or not agent.reading.inserting

    keys = _interrupt_keys(agent, rules)
    for number, key in enumerate(keys, 1):
        may_press = partial(_may_press, agent, rules, key)
        if key in ("Escape", "C-c") and agent.reading.inserting:
            await press_when(watcher, agent, key, may_press, has_left_insert_mode)
            # Two Escapes that an agent reads together count as another key.
            if not await until(watcher, agent, has_left_insert_mode, LAST_KEY):
                continue
        await press_when(watcher, agent, key, may_press, is_over)
        if await until(watcher, agent, is_over, LAST_KEY if number == len(keys) else NEXT_KEY):
            return True
    raise Failure("timeout", f"{agent.name} is still in its turn; `stop` ends the agent")


def _interrupt_keys(agent: LiveAgent, rules: StopRules) -> list[str]:
    keys = [key for key in rules.interrupt if not (agent.facts.shared and key in rules.harsh)]
    problem = agent.controls.interrupt_problem
    if problem or not keys:
        cause = problem or "it has no key that only ends a turn; bind one, or end it in its pane"
        raise Failure("blocked", f"{agent.name} was not interrupted: {cause}")
    return keys


def _may_press(agent: LiveAgent, rules: StopRules, key: str) -> bool:
    _refuse_unless_reachable(agent)
    reading = agent.reading
    if key in rules.harsh and reading.composer is not Composer.EMPTY:
        raise Failure("blocked", f"{key} would clear the draft in {agent.name}'s composer")
    # Some agents have no composer during a turn. A title alone does not show who has keys.
    bare = reading.composer is Composer.ABSENT and reading.source is Source.SCREEN
    turn = agent.facts.conversation.turn
    is_hidden = agent.controls.hides_turns and turn is not None and turn.ending is None
    # At rest, the same key may open a dialog or quit.
    return (reading.takes_keys or bare) and (reading.state is State.RUNNING or is_hidden)


def _refuse_unless_reachable(agent: LiveAgent) -> None:
    if agent.verdict.state is State.BLOCKED:
        raise Failure(
            "blocked", f"{agent.name} waits in a dialog ({agent.verdict.reason}); answer it"
        )
    if agent.reading.other_view and agent.verdict.state is State.RUNNING:
        cause = "shows a subagent or a side thread, which would get the key"
        raise Failure("blocked", f"{agent.name} {cause}; go back to its main conversation")
    if agent.process.stopped:
        raise Failure("blocked", f"{agent.name} is suspended; bring it back with `fg`")
    if agent.capture.deaf and agent.verdict.state is State.RUNNING:
        raise Failure("blocked", f"{agent.name}'s pane is in copy mode; leave that first")
