"""Asks whether to fork the chosen agent or to hand its work over, and then does that."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from rich.text import Text

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.recipe import LaunchChoice
from tmux_agents.core.states import State
from tmux_agents.core.text import one_line
from tmux_agents.features.fork.later_work import SHARING, later_work
from tmux_agents.ui.board.binding import Binding
from tmux_agents.ui.board.board import Board
from tmux_agents.ui.board.frame import Line, plain, wrapped
from tmux_agents.ui.board.key_guard import Care
from tmux_agents.ui.board.question import Choice, Question
from tmux_agents.ui.board.text_prompt import TextPrompt

_NUMBERS = "123456789"


class ForkQuestion(Question):
    def __init__(self, board: Board, agent: AgentInfo) -> None:
        super().__init__(board, "", Choice("f", "fork", partial(self._choose, None), Care.SETTLED))
        self._agent = agent
        # The kinds and presets to hand over to, by their keys.
        self._others: dict[str, LaunchChoice] = {}
        self._in_worktree = self._then_stop = False
        listing = partial(board.controller.launch_choices, agent)
        board.in_background(listing, self._offer, must_finish=False)

    @property
    def text(self) -> str:
        row = self._board.view.live_row(self._agent.id)
        name, later = self._agent.name, later_work(row.agent) if row else None
        where = "in a new worktree, with a copy of its changes"
        sentences = [f"Fork {name}, {where if self._in_worktree else 'in the same directory'}?"]
        if self._then_stop:
            sentences.append(f"{name} is then stopped, and gets none of its waiting messages.")
        elif later:
            clash = "" if self._in_worktree else f", so {SHARING}"
            sentences.append(f"{later}{clash}.")
        return " ".join(sentences)

    def bindings(self) -> Sequence[Binding]:
        fork, cancel = super().bindings()
        keys = [fork]
        if numbers := list(self._others):
            span = "-".join(dict.fromkeys((numbers[0], numbers[-1])))
            keys.append(
                Binding(
                    numbers,
                    "hand over",
                    "",
                    self._hand_over,
                    Care.SETTLED,
                    shown_as=span,
                    clickable=False,
                )
            )
        if self._agent.repository:
            label = "same directory" if self._in_worktree else "new worktree"
            keys.append(Binding(["w"], label, "", self._toggle_worktree))
        if self._agent.state is not State.EXITED:
            label = "leave it running" if self._then_stop else "then stop it"
            keys.append(Binding(["x"], label, "", self._toggle_stop))
        return (*keys, cancel)

    def prompt(self, width: int, height: int) -> list[Line]:
        listed = ", ".join(f"{key} {each.name}" for key, each in self._others.items())
        offers = wrapped(one_line(f"Or hand its work over to: {listed}"), width) if listed else []
        asked = super().prompt(width, max(1, height - len(offers)))
        return [*asked, *plain(Text(line, "cyan") for line in offers)][:height]

    def _offer(self, choices: Sequence[LaunchChoice]) -> None:
        others = (each for each in choices if each.name != self._agent.kind)
        self._others = dict(zip(_NUMBERS, others, strict=False))

    def _toggle_worktree(self, _key: str) -> None:
        self._in_worktree = not self._in_worktree

    def _toggle_stop(self, _key: str) -> None:
        self._then_stop = not self._then_stop

    def _hand_over(self, key: str) -> None:
        self._board.close(self)
        self._choose(self._others[key].name)

    def _choose(self, kind: str | None) -> None:
        if self._in_worktree:
            heading = f"The new branch for the fork of {self._agent.name}:"
            self._board.open(
                TextPrompt(self._board, heading, partial(self._start, kind), verb="fork")
            )
        else:
            self._start(kind, None)

    def _start(self, kind: str | None, branch_prompt: TextPrompt | None) -> None:
        board, source = self._board, self._agent
        branch = branch_prompt.text.strip() if branch_prompt else None

        def work() -> tuple[AgentInfo, list[str]]:
            agent, warnings = board.controller.fork(source.id, kind, branch)
            if not self._then_stop:
                return agent, warnings
            try:
                stopping = board.controller.stop(source.id, force=False)
            except Failure as failure:
                return agent, [f"{source.name} was not stopped: {failure}", *warnings]
            still_true = (each for each in warnings if SHARING not in each)
            return agent, [f"stopped {source.name}", *stopping, *still_true]

        def done(started: tuple[AgentInfo, list[str]]) -> None:
            agent, warnings = started
            board.forking.discard(source.id)
            if branch_prompt:
                branch_prompt.close()
            if board.view.selected and board.view.selected.id == source.id:
                board.awaited = agent.id
                board.on_update()
            board.report(f"Started {agent.name} from {source.name}", warnings)

        def failed(failure: Failure) -> None:
            board.forking.discard(source.id)
            board.warn(str(failure))
            if branch_prompt:
                branch_prompt.fail(failure)

        board.forking.add(source.id)
        board.say(f"Forking {source.name}…")
        board.in_background(work, done, failed)
