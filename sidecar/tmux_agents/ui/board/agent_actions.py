"""Interrupts, stops, retries, resumes and goes to the chosen agent."""

from __future__ import annotations

from collections.abc import Callable

from tmux_agents.client.controller import Started
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.states import State
from tmux_agents.core.text import counted
from tmux_agents.features.messages.status_text import describe_retry
from tmux_agents.ui.board.binding import key_name
from tmux_agents.ui.board.board import Board
from tmux_agents.ui.board.key_guard import Care
from tmux_agents.ui.board.question import Choice, Question
from tmux_agents.ui.board.worktree_actions import undo_key
from tmux_agents.ui.tables import about


def interrupt(board: Board, agent: AgentInfo) -> None:
    def done(result: tuple[bool, list[str]]) -> None:
        board.report(f"Interrupted {agent.name}" if result[0] else "", result[1])

    board.say(f"Interrupting {agent.name}…")
    board.in_background(lambda: board.controller.interrupt(agent.id), done)


def ask_to_stop(board: Board, agent: AgentInfo) -> None:
    def stop(*, force: bool) -> None:
        board.say(f"Stopping {agent.name}…")
        board.in_background(
            lambda: board.controller.stop(agent.id, force=force),
            lambda warnings: board.report(f"Stopped {agent.name}", warnings),
        )

    is_busy = agent.state in (State.RUNNING, State.BLOCKED)
    text = f"Stop {about(agent.as_json())}?" + (f" It is {agent.state}." if is_busy else "")
    gently = Choice("y", "stop it", lambda: stop(force=False))
    by_force = Choice("F", "kill it and its commands", lambda: stop(force=True))
    board.open(Question(board, text, gently, by_force))


def retry(board: Board, agent: AgentInfo) -> None:
    board.say(f"Retrying {agent.name}…")
    board.in_background(
        lambda: board.controller.retry(agent.id),
        lambda message: board.say(describe_retry(message.as_json())),
    )


def bring_back(board: Board, agent: AgentInfo) -> None:
    def resume() -> None:
        _start(board, agent, f"Resuming {agent.name}…", lambda: board.controller.resume(agent.id))

    def restore() -> None:
        _start(board, agent, "Restoring the lost agents…", board.controller.restore)

    if live := board.view.successor_of(agent):
        if not board.view.choose(live.id):
            board.view.narrow("")
            board.view.choose(live.id)
        board.say(f"That conversation is open in {live.name}, which is now chosen.")
    elif agent.reason == "lost" and not agent.host:
        text = f"{agent.name} was lost with its tmux server."
        choices = Choice("y", "restore all lost agents", restore), Choice("o", "only this", resume)
        board.open(Question(board, text, *choices))
    else:
        resume()


def open_conversation(board: Board, conversation: str, called: str) -> None:
    """Go to the agent that has a conversation open, or else resume it."""
    if live := board.view.live_with(conversation):
        board.view.choose(live.id)
        go_to(board, live)
        return
    before = board.subject.agent

    def done(started: Started) -> None:
        board.report(f"Resumed {called}", started.warnings)
        # The user may have gone on to another agent meanwhile.
        if before in (None, board.subject.agent):
            board.awaited = started.successors[conversation]
            board.on_update()

    def failed(failure: Failure) -> None:
        if not (failure.detail.get("trash_id") and board.has_own_keys):
            board.warn(f"Cannot resume {called}: {failure}")
            return

        def undo_and_resume() -> Started:
            detail = failure.detail
            board.worktrees.undo_entry(str(detail["repository"]), str(detail["trash_id"]))
            return board.controller.resume(conversation)

        def accept() -> None:
            board.say(f"Resuming {called}…")
            board.in_background(undo_and_resume, done)

        board.say("")
        choice = Choice("y", "bring it back and resume", accept, Care.SETTLED)
        board.open(Question(board, f"The worktree of {called} is in the trash.", choice))

    board.say(f"Resuming {called}…")
    board.in_background(lambda: board.controller.resume(conversation), done, failed)


def go_to(board: Board, agent: AgentInfo) -> None:
    def done(_: None) -> None:
        if board.place.popup_client:
            board.quit()

    board.in_background(lambda: board.observer.go_to(agent.id), done)


def _start(board: Board, exited: AgentInfo, doing: str, work: Callable[[], Started]) -> None:
    def done(started: Started) -> None:
        board.starting.discard(exited.id)
        count, chosen = len(started.successors), board.view.selected
        said = f"Brought back {counted(count, 'agent')}"
        board.report(said, started.warnings)
        if count and chosen and chosen.id == exited.id:
            board.awaited = started.successors.get(exited.id)
            board.on_update()

    def failed(failure: Failure) -> None:
        board.starting.discard(exited.id)
        if failure.detail.get("in_trash"):
            undo = key_name(undo_key(board))
            board.warn(f"Its worktree is in the trash. Press {undo} to bring that back.")
        else:
            board.warn(str(failure))

    board.starting.add(exited.id)
    board.say(doing)
    board.in_background(work, done, failed)
