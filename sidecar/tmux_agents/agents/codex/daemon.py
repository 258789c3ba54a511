"""Which of the shared daemon's threads a pane shows. Nothing in the pane's processes says."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from tmux_agents.agents.codex.rollout import Thread
from tmux_agents.agents.records import Sight
from tmux_agents.core.states import State
from tmux_agents.core.text import one_line
from tmux_agents.host.json_lines import first_record

# A turn's record and its first frame are this close in time, given how seldom a busy pane is read.
_SLACK = 1.5
_CHARACTERS = 24


def daemon_pid(home: str) -> int | None:
    pid = (first_record(os.path.join(home, "app-server-daemon", "daemon.pid")) or {}).get("pid")
    return pid if isinstance(pid, int) else None


def single_out(
    threads: Sequence[Thread], names: Mapping[str, str], sight: Sight, held: Thread | None
) -> Thread | None:
    """The one thread that fits the pane, from those of its directory. In doubt, none."""
    title = sight.view.title
    if by_id := [thread for thread in threads if thread.id[:28] in title]:
        return by_id[0]
    fitting = [
        thread
        for thread in threads
        if _is_named(names.get(thread.id), title) and _moves_with(thread, sight)
    ]
    if held and any(thread is held for thread in fitting):
        return held
    if len(fitting) > 1:
        fitting = [thread for thread in fitting if _prompt_shows(thread, sight)]
    return fitting[0] if len(fitting) == 1 else None


def _is_named(name: str | None, title: str) -> bool:
    """The title is `name | directory`, with a long name cut short."""
    return bool(name) and _squeezed(name)[:_CHARACTERS] in _squeezed(title.rpartition("|")[0])


def _moves_with(thread: Thread, sight: Sight) -> bool:
    """An idle Codex draws nothing, so a turn that began or ended on a still screen is another's."""
    conversation = thread.file.conversation
    turn = conversation.turn
    if turn is None:
        return True
    if sight.reading.state is State.RUNNING and turn.ending and sight.now - turn.at > _SLACK:
        return _prompt_shows(thread, sight)
    watched_from = sight.activity[0][0] if sight.activity else sight.now
    return all(
        any(start - _SLACK <= moment <= end + _SLACK for start, end in sight.activity)
        for moment in (conversation.began or turn.at, turn.at)
        if moment > watched_from
    )


def _prompt_shows(thread: Thread, sight: Sight) -> bool:
    prompt = _squeezed(thread.file.conversation.prompt).removesuffix("…")
    return bool(prompt) and prompt in _squeezed(sight.view.screen)


def _squeezed(text: str | None) -> str:
    return "".join(one_line(text or "").split())
