"""The board's keys. One line here makes a key work, and puts it in the footer and the help."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.dialog import Effect
from tmux_agents.core.states import State
from tmux_agents.core.text import one_line
from tmux_agents.core.user_actions import UserAction
from tmux_agents.ui.board import (
    agent_actions,
    answering,
    merge_question,
    programs,
    worktree_actions,
)
from tmux_agents.ui.board.binding import Binding
from tmux_agents.ui.board.board import Board
from tmux_agents.ui.board.help_page import HelpPage
from tmux_agents.ui.board.key_guard import Care
from tmux_agents.ui.board.outbox_page import OutboxPage
from tmux_agents.ui.board.question import Choice, Question
from tmux_agents.ui.board.typing_mode import TypingMode
from tmux_agents.ui.monitor import navigation
from tmux_agents.ui.monitor.view import Page
from tmux_agents.ui.tables import NOBODY_NEEDS_YOU

_NOBODY = "No agent is chosen."
_FROM_THE_MENU = ("d", "f", "M", "X")
_BODY_PAGES = {"Right": 1, "l": 1, "Left": -1, "h": -1}


def board_keys(board: Board) -> list[Binding]:
    """List the keys as they apply now. The footer has them in this order, as far as they fit."""
    for_agent, general = _agent_keys(board), _general_keys(board)
    taken = {key for binding in (*for_agent, *general) for key in binding.keys}
    own = [_user_key(board, action, taken) for action in board.user_actions if action.key]
    return [*for_agent, *own, *general]


def begin_with(board: Board, agent_id: str, key: str) -> None:
    """Begin what an agent's menu asks for. None of those keys acts without another."""
    if board.view.selected is None or board.view.selected.id != agent_id:
        board.warn("That agent is no longer here.")
    elif key in _FROM_THE_MENU:
        _press(board, key)


def load_user_actions(board: Board) -> None:
    def keep(actions: list[UserAction]) -> None:
        board.user_actions = actions

    board.in_background(board.controller.user_actions, keep, must_finish=False)


def _agent_keys(board: Board) -> list[Binding]:
    agent, key = board.view.selected, partial(_on_agent, board)
    can_allow, can_deny = (answering.obstacle(board, each) for each in (Effect.ALLOW, Effect.DENY))
    live, typable = _unless_live(agent), _unless_typable(agent)
    numbers = Binding(
        list("123456789"),
        "option",
        "Answer its dialog with that option",
        lambda number: answering.choose_number(board, agent, number) if agent else None,
        Care.SETTLED,
        answering.obstacle(board),
        shown_as="1-9",
        clickable=False,
    )
    catch_text = partial(answering.catch_text, board)
    return [
        key("y", "allow", "Allow what it asks, this once", _allow, Care.SETTLED, can_allow),
        key("n", "deny", "Deny what it asks", _deny, Care.SETTLED, can_deny),
        replace(
            numbers,
            keys=answering.text_options(board),
            label="",
            help="",
            care=Care.BEFORE_TEXT,
            takes_text=True,
            if_ignored=catch_text,
        ),
        numbers,
        replace(
            key(
                "N",
                "deny+text",
                "Deny, and say what to do instead",
                answering.deny_with_text,
                Care.BEFORE_TEXT,
                answering.obstacle_to_text(board),
            ),
            takes_text=True,
            if_ignored=catch_text,
        ),
        key("Tab", "type", "Type into its pane, until Ctrl-]", _type, Care.NONE, typable),
        key("s", "send", "Send it a message", programs.send, Care.NONE, typable),
        key(
            "i",
            "interrupt",
            "End its turn",
            agent_actions.interrupt,
            Care.SETTLED,
            typable or _unless_running(agent),
        ),
        _asking(board, "x", "stop", "Stop it, after asking", agent_actions.ask_to_stop, live),
        _retry_or_resume(board),
        key("g", "go", "Go to its pane", agent_actions.go_to, Care.NONE, live),
        key("o", "outbox", "Cancel, edit, release or resend its messages", _outbox),
        key("d", "diff", "Read what it has changed, and comment on it", _diff),
        *_worktree_keys(board),
        _fork_key(board),
    ]


def _worktree_keys(board: Board) -> list[Binding]:
    agent = board.view.selected
    unless_there = worktree_actions.unless_there(board, agent) if agent else None
    is_merging = agent and agent.worktree_key in board.merges
    undo = _on_agent(
        board,
        worktree_actions.undo_key(board),
        "undo",
        "Bring its worktree back from the trash",
        worktree_actions.undo,
        Care.SETTLED,
        worktree_actions.unless_gone(board, agent) if agent else None,
    )
    return [
        replace(undo, keys=[*undo.keys, worktree_actions.SPARE_UNDO_KEY]),
        _asking(
            board,
            "M",
            "merge",
            "Merge its worktree's branch, after asking how",
            merge_question.ask_to_merge,
            None if is_merging else unless_there,
        ),
        _asking(
            board,
            "X",
            "discard",
            "Stop it and move its worktree to the trash, after asking",
            worktree_actions.ask_to_discard,
            unless_there,
        ),
    ]


def _general_keys(board: Board) -> list[Binding]:
    view = board.view
    can_go_back = view.page is not Page.TABLE or bool(view.filter)
    nobody = None if view.selected else _NOBODY
    return [
        Binding(
            ["Escape"],
            "back" * can_go_back,
            "Go back, clear the filter, or close the popup",
            lambda _: _escape(board),
            essential=True,
        ),
        Binding(
            ["Space"],
            "next",
            "Sort by need again, and choose the next agent that needs you",
            lambda _: _next(board),
            obstacle=nobody,
        ),
        Binding(["a"], "new", "Start a new agent", lambda _: programs.spawn(board)),
        Binding(["u"], "usage", "Show tokens, cost and quotas", lambda _: _usage(board)),
        Binding(
            ["Enter"],
            "details",
            "Show its details",
            lambda _: navigation.toggle(view, Page.DETAILS),
            obstacle=nobody,
        ),
        Binding(
            ["v"],
            "",
            "Show its whole screen, as it is",
            lambda _: navigation.toggle(view, Page.SCREEN),
            obstacle=nobody,
        ),
        Binding(
            ["/"],
            "search",
            "Filter the agents, and search all conversations",
            lambda _: _search(board),
            takes_text=True,
        ),
        Binding(
            list(_BODY_PAGES),
            "",
            "Scroll its dialog or its screen",
            partial(_sideways, board),
            shown_as="← →",
            only_moves=True,
        ),
        Binding(
            navigation.MOVING_KEYS,
            "",
            "Choose an agent; also j, k, PgUp, PgDn, Home and End",
            partial(navigation.move, view),
            shown_as="↑ ↓",
            only_moves=True,
        ),
        Binding(["?"], "help", "Show these keys", lambda _: _help(board), essential=True),
        Binding(["q", "C-c"], "quit", "Close the board", lambda _: board.quit(), essential=True),
    ]


def _retry_or_resume(board: Board) -> Binding:
    agent, key = board.view.selected, partial(_on_agent, board, "r")
    summary = "Retry a failed turn, resume an exited agent, or restore the lost ones"
    if agent and agent.state is State.ERROR:
        return key("retry", summary, agent_actions.retry, Care.SETTLED, _unless_typable(agent))
    return key("resume", summary, agent_actions.bring_back, Care.DRAWN, _unless_exited(board))


def _fork_key(board: Board) -> Binding:
    agent = board.view.selected
    is_limited = agent is not None and agent.is_at_usage_limit
    summary = "Fork it, or hand its work over to another kind of agent"
    label = "hand over" if is_limited else "fork"
    binding = _asking(board, "f", label, summary, _fork, _unless_forkable(board))
    return replace(binding, essential=is_limited)


def _on_agent(
    board: Board,
    key: str,
    label: str,
    summary: str,
    run: Callable[[Board, AgentInfo], object],
    care: Care = Care.NONE,
    obstacle: str | None = None,
) -> Binding:
    agent = board.view.selected
    obstacle = obstacle if agent else _NOBODY
    return Binding([key], label, summary, lambda _: agent and run(board, agent), care, obstacle)


def _asking(
    board: Board,
    key: str,
    label: str,
    summary: str,
    ask: Callable[[Board, AgentInfo], object],
    obstacle: str | None,
) -> Binding:
    """If the key is ignored, catch the answer that follows it, which could allow a command."""

    def decline(reason: str) -> None:
        again = Choice(key, f"{label} the chosen agent", lambda: _press(board, key), Care.SETTLED)
        board.open(Question(board, f"Ignored {key}: {reason}.", again))

    binding = _on_agent(board, key, label, summary, ask, Care.SETTLED, obstacle)
    return replace(binding, if_ignored=decline)


def _press(board: Board, key: str) -> None:
    binding = next(each for each in board_keys(board) if key in each.keys)
    if binding.obstacle:
        board.warn(binding.obstacle)
    else:
        binding.run(key)


def _user_key(board: Board, action: UserAction, taken: set[str]) -> Binding:
    key, name = action.key or "", one_line(action.name)
    summary = f"{name}: {one_line(action.command)}"
    if key in taken:
        return Binding([], "", f"{name} cannot have this key, which is taken", str, shown_as=key)
    run = partial(programs.run_user_action, action=action)
    return _on_agent(board, key, name, summary, run, Care.SETTLED)


def _unless_live(agent: AgentInfo | None) -> str | None:
    has_exited = agent is not None and agent.state is State.EXITED
    return f"{agent.name} has exited. Press r to resume it." if agent and has_exited else None


def _unless_typable(agent: AgentInfo | None) -> str | None:
    if agent is None or agent.takes_messages or agent.state is State.EXITED:
        return _unless_live(agent)
    if agent.remote and agent.host:
        return f"{agent.name} gets no keys until you adopt it on {agent.host}."
    if agent.remote:
        return f"{agent.name} gets no keys until you run `tmux-agents adopt {agent.pane}`."
    return f"{agent.name} only reports a state, and gets no keys."


def _unless_running(agent: AgentInfo | None) -> str | None:
    if agent is None or agent.state is State.RUNNING:
        return None
    return f"{agent.name} is {agent.state}, and has no turn to interrupt."


def _unless_exited(board: Board) -> str | None:
    agent = board.view.selected
    if agent and agent.state is not State.EXITED:
        return f"{agent.name} has neither failed nor exited."
    return f"{agent.name} is being brought back." if agent and agent.id in board.starting else None


def _unless_forkable(board: Board) -> str | None:
    agent = board.view.selected
    if agent and agent.remote:
        return f"{agent.name} is behind {agent.remote}, so fork it there."
    return f"{agent.name} is being forked." if agent and agent.id in board.forking else None


def _allow(board: Board, agent: AgentInfo) -> None:
    answering.choose_effect(board, agent, Effect.ALLOW)


def _deny(board: Board, agent: AgentInfo) -> None:
    answering.choose_effect(board, agent, Effect.DENY)


def _type(board: Board, agent: AgentInfo) -> None:
    board.open(TypingMode(board, agent))


def _outbox(board: Board, agent: AgentInfo) -> None:
    board.open(OutboxPage(board, agent))


def _diff(board: Board, agent: AgentInfo) -> None:
    # This is imported late, so that the board opens sooner.
    from tmux_agents.ui.board.review.page import DiffPage

    def worktree_keys() -> list[Binding]:
        chosen = board.view.selected
        return _worktree_keys(board) if chosen and chosen.id == agent.id else []

    board.open(DiffPage(board, agent, worktree_keys))


def _search(board: Board) -> None:
    # This is imported late, so that the board opens sooner.
    from tmux_agents.ui.board.search_mode import SearchMode

    board.open(SearchMode(board))


def _fork(board: Board, agent: AgentInfo) -> None:
    from tmux_agents.ui.board.fork_question import ForkQuestion

    board.open(ForkQuestion(board, agent))


def _usage(board: Board) -> None:
    from tmux_agents.ui.board.usage_page import UsagePage

    board.open(UsagePage(board))


def _help(board: Board) -> None:
    load_user_actions(board)
    board.open(HelpPage(board, lambda: board_keys(board)))


def _next(board: Board) -> None:
    board.view.open(Page.TABLE)
    board.view.sort()
    if not board.view.choose_next_in_need():
        board.say(NOBODY_NEEDS_YOU)


def _sideways(board: Board, key: str) -> None:
    if board.view.page is Page.TABLE:
        board.view.scroll_body(pages=_BODY_PAGES[key])
    else:
        navigation.move(board.view, key)


def _escape(board: Board) -> None:
    if not navigation.go_back(board.view) and board.place.popup_client:
        board.quit()
