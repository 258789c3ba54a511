"""Answers the chosen agent's dialog, and then moves on to the next blocked agent."""

from __future__ import annotations

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.dialog import Dialog, Effect, Option
from tmux_agents.core.errors import Failure
from tmux_agents.core.states import State
from tmux_agents.ui.board.board import Board
from tmux_agents.ui.board.key_guard import Care
from tmux_agents.ui.board.text_prompt import TextPrompt
from tmux_agents.ui.monitor.view import Page

_WORDS = {Effect.ALLOW: "allow", Effect.DENY: "deny"}


def obstacle(board: Board, effect: Effect | None = None) -> str | None:
    """Say why the chosen agent cannot be answered now, or not with this effect."""
    view = board.view
    agent, dialog = view.selected, view.dialog
    if agent is None or agent.state is not State.BLOCKED:
        return f"{agent.name} asks nothing." if agent else "No agent is chosen."
    if dialog is None or not dialog.options:
        return "Its options cannot be read. Press Tab to answer in its pane."
    if view.page is not Page.TABLE or view.dialog_layout is None:
        return "Its dialog is not on the screen."
    if dialog.id in board.answered:
        return "This dialog has been answered."
    if effect and not _with_effect(dialog, effect):
        what = "allows just this once" if effect is Effect.ALLOW else "denies"
        return f"No option {what}. Press an option's number."
    return None


def obstacle_to_text(board: Board) -> str | None:
    """Say why the dialog cannot be denied with a text. Denying any other may end the agent."""
    dialog = board.view.dialog
    if dialog and dialog.options and dialog.reason not in ("permission", "question"):
        return "Only a permission or a question takes a text. Press an option's number."
    return obstacle(board, Effect.DENY)


def text_options(board: Board) -> list[str]:
    """List the numbers of the chosen dialog's options that need a text."""
    options = board.view.dialog.options if board.view.dialog else ()
    return [str(option.number) for option in options if option.needs_text]


def choose_number(board: Board, agent: AgentInfo, number: str) -> None:
    dialog = _dialog(board)
    option = next((each for each in dialog.options if str(each.number) == number), None)
    if option is None:
        board.refuse(f"This dialog has no option {number}.")
    elif option.needs_text:
        _ask_for_text(board, agent, number, f"{agent.name}, {number}: {option.label}")
    else:
        _answer(board, agent, dialog, number)


def choose_effect(board: Board, agent: AgentInfo, effect: Effect) -> None:
    if all(option.needs_text for option in _with_effect(_dialog(board), effect)):
        _ask_for_text(board, agent, _WORDS[effect], f"{agent.name} needs a text with that:")
    else:
        _answer(board, agent, _dialog(board), _WORDS[effect])


def deny_with_text(board: Board, agent: AgentInfo) -> None:
    _ask_for_text(board, agent, "deny", f"Deny, and tell {agent.name} what to do instead:")


def catch_text(board: Board, reason: str) -> None:
    """Take the text that follows an ignored key, which would otherwise run as the board's keys."""
    agent = board.view.selected
    assert agent is not None

    def keep(prompt: TextPrompt) -> None:
        prompt.close()
        board.unsent_answers[agent.id] = prompt.text
        board.warn(f"Not sent. If it is for {agent.name}, press the key again: the text is kept.")

    board.open(TextPrompt(board, f"Ignored the key: {reason}.", keep, verb="keep"))


def _dialog(board: Board) -> Dialog:
    assert board.view.dialog is not None
    return board.view.dialog


def _with_effect(dialog: Dialog, effect: Effect) -> list[Option]:
    return [option for option in dialog.options if option.effect is effect]


def _ask_for_text(board: Board, agent: AgentInfo, choice: str, heading: str) -> None:
    # The text is for the dialog that shows now, whatever shows when it is finished.
    dialog = _dialog(board)

    def submit(prompt: TextPrompt) -> None:
        _answer(board, agent, dialog, choice, prompt)

    text = board.unsent_answers.get(agent.id, "")
    board.open(TextPrompt(board, heading, submit, text=text, care=Care.SETTLED))


def _answer(
    board: Board, agent: AgentInfo, dialog: Dialog, choice: str, prompt: TextPrompt | None = None
) -> None:
    text = prompt.text if prompt else None
    is_field = bool(text) and choice.isdigit()

    def done(result: tuple[str, list[str]]) -> None:
        said = ", ".join(filter(None, (None if is_field else result[0], text)))
        if prompt:
            prompt.close()
            board.unsent_answers.pop(agent.id, None)
        view = board.view
        is_still_there = view.selected is not None and view.selected.id == agent.id
        if is_still_there and not (board.mode or view.typing) and view.page is Page.TABLE:
            view.choose_next_blocked(agent.id)
        is_chosen = view.selected is not None and view.selected.id == agent.id
        asks_again = is_chosen and view.dialog is not None and view.dialog.id != dialog.id
        # This comes after the move, so that it stays under the next agent's dialog.
        board.report("" if asks_again else f"Answered {agent.name}: {said}", result[1])

    def failed(failure: Failure) -> None:
        board.answered.discard(dialog.id)
        if prompt:
            prompt.fail(failure)
            board.unsent_answers[agent.id] = prompt.text
        board.warn(str(failure) if agent.name in str(failure) else f"{agent.name}: {failure}")

    board.answered.add(dialog.id)
    board.say(f"Answering {agent.name}…")
    board.in_background(
        lambda: board.controller.answer(agent.id, dialog.id, choice, text), done, failed
    )
