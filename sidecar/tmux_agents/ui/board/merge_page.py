"""Shows a merge while it runs. If it fails, this says why, and one key has that put right."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from rich.text import Text

from tmux_agents.client.worktree_client import Done, MergeChoice
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.host_names import on_host
from tmux_agents.core.text import one_line, printable
from tmux_agents.core.worktree_info import WorktreeInfo
from tmux_agents.ui.board.binding import Binding
from tmux_agents.ui.board.board import Board
from tmux_agents.ui.board.frame import Line, plain, wrapped
from tmux_agents.ui.board.key_guard import Care, Subject
from tmux_agents.ui.board.mode import Mode
from tmux_agents.ui.board.scrolling_page import SCROLL_STEPS
from tmux_agents.ui.board.worktree_actions import name_of, report_removal, without_hint
from tmux_agents.ui.monitor.feed import Focus

_PROGRESS_LINES = 200


class MergePage(Mode):
    def __init__(self, board: Board, agent: AgentInfo, worktree: WorktreeInfo) -> None:
        self._board, self._agent, self._worktree = board, agent, worktree
        self._key = on_host(agent.host, worktree.path)
        self._choice = MergeChoice("merge", keep=False)
        self._progress: deque[str] = deque(maxlen=_PROGRESS_LINES)
        # This is None while the merge runs.
        self._failure: Failure | None = None
        # How many lines are hidden below the page. The end of an output matters most.
        self._below = 0

    def start(self, choice: MergeChoice) -> None:
        board, path = self._board, self._key
        self._choice, self._failure, self._below = choice, None, 0
        self._progress.clear()
        board.merges[path], board.changing[path] = self, f"Merging {name_of(self._worktree)}…"

        def progress(line: str) -> None:
            board.post(lambda: self._progress.append(line))

        board.in_background(
            lambda: board.worktrees.merge(self._agent, self._worktree, choice, progress),
            self._done,
            self._failed,
        )

    def bindings(self) -> Sequence[Binding]:
        scroll = Binding(list(SCROLL_STEPS), "", "", lambda key: self.scroll(SCROLL_STEPS[key]))
        label = "back" if self._failure else "back, and let it go on"
        back = Binding(["Escape", "q", "C-c"], label, "", lambda _: self._leave(), essential=True)
        is_checking = self._progress and not self._failure
        call_off = [Binding(["x"], "call it off", "", self._call_off, Care.DRAWN)]
        return (*(call_off if is_checking else self._remedies()), scroll, back)

    def page(self, width: int, height: int) -> list[Line]:
        what = f"{name_of(self._worktree)} into {self._worktree.base}"
        title = f"not merged: {what}" if self._failure else f"merging {what}…"
        cause, rest = self._texts()
        head = [Text(part, "bold yellow") for part in wrapped(cause, width)] if cause else []
        head = head[: max(1, height // 2)]
        lines = [Text(part) for line in rest for part in wrapped(line.expandtabs(4), width)]
        room = max(1, height - 1 - len(head))
        self._below = max(0, min(self._below, len(lines) - room))
        end = len(lines) - self._below
        where = f", {end - room + 1}–{end} of {len(lines)} lines" if len(lines) > room else ""
        heading = self._board.view.title(one_line(title) + where)
        return plain([heading, *head, *lines[max(0, end - room) : end]])

    def focus(self) -> Focus:
        return Focus()

    def subject(self, chosen: Subject) -> Subject:
        return Subject(self._agent.id, context=(self, self._failure, self._live_helper is None))

    def scroll(self, down: int) -> None:
        self._below -= down

    def _texts(self) -> tuple[str, list[str]]:
        """Give the cause of the failure, and the lines under it."""
        if self._failure is None:
            return "", printable("\n".join(self._progress)).split("\n")
        detail = self._failure.detail
        cause, _, more = without_hint(self._failure).partition("\n")
        files = detail.get("files")
        named = [f"  {one_line(each)}" for each in files] if isinstance(files, list) else []
        rest = printable(str(detail.get("output") or more)).split("\n")
        if message := detail.get("commit_message"):
            rest.append(f"c commits them as: {one_line(str(message))}")
        return one_line(cause), [*named, *rest]

    @property
    def _helper_id(self) -> str | None:
        """The id of the agent that can put the failure right."""
        detail = self._failure.detail if self._failure else {}
        return str(detail["agent"]) if detail.get("ask") and detail.get("agent") else None

    @property
    def _live_helper(self) -> AgentInfo | None:
        row = self._board.view.live_row(self._helper_id or "")
        return row.agent if row else None

    def _remedies(self) -> list[Binding]:
        remedies = []
        if self._failure and self._failure.detail.get("can_commit"):
            with_commit = replace(self._choice, commit=True)
            remedies.append(
                Binding(
                    ["c"], "commit and merge", "", lambda _: self.start(with_commit), Care.SETTLED
                )
            )
        if self._helper_id:
            live = self._live_helper
            label = f"ask {live.name} to fix it" if live else "resume it and ask it to fix it"
            remedies.append(
                Binding(["a"], label, "", self._ask_agent, Care.SETTLED, essential=True)
            )
        if self._failure:
            remedies.append(Binding(["M"], "try again", "", self._try_again, Care.SETTLED))
        return remedies

    def _try_again(self, _key: str) -> None:
        self.start(self._choice)

    def _ask_agent(self, _key: str) -> None:
        board, agent_id, is_live = self._board, self._helper_id, bool(self._live_helper)
        assert self._failure
        assert agent_id
        text = str(self._failure.detail["ask"])

        def ask() -> tuple[str, str, Sequence[str]]:
            started = None if is_live else board.controller.resume(agent_id)
            target = started.successors[agent_id] if started else agent_id
            said = f"Asked {board.controller.send(target, text).to} to fix it."
            return target, said, started.warnings if started else ()

        def done(result: tuple[str, str, Sequence[str]]) -> None:
            board.starting.discard(agent_id)
            board.report(result[1], result[2])
            if board.view.selected and board.view.selected.id == self._agent.id:
                board.awaited = result[0]
                board.on_update()

        def failed(failure: Failure) -> None:
            board.starting.discard(agent_id)
            board.warn(str(failure))

        self._leave()
        board.starting.add(agent_id)
        board.say("Asking…" if is_live else "Resuming it, to ask it…")
        board.in_background(ask, done, failed)

    def _call_off(self, _key: str) -> None:
        self._board.worktrees.call_off_merge(self._agent)

    def _done(self, done: Done) -> None:
        board, path = self._board, self._key
        del board.merges[path], board.changing[path]
        board.close(self)
        report_removal(board, f"Merged {done.merged} into {done.into}.", done)

    def _failed(self, failure: Failure) -> None:
        board = self._board
        del board.changing[self._key]
        self._failure, self._below = failure, 0
        if failure.code in ("interrupted", "no_sidecar", "host_down"):
            # Nobody can say yet whether it was merged.
            self._leave()
            board.warn(f"{name_of(self._worktree)}: {failure}")
        elif self not in board.modes:
            hint = f"Press M on {self._agent.name} to see why."
            board.warn(f"{name_of(self._worktree)} was not merged. {hint}")

    def _leave(self) -> None:
        self._board.close(self)
        if self._failure:
            del self._board.merges[self._key]
