"""Works out which of the shared daemon's threads a pane shows, as its processes do not say."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from tmux_agents.agents.codex.rollout import Thread
from tmux_agents.agents.records import PaneObservation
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
    threads: Sequence[Thread], names: Mapping[str, str], sight: PaneObservation, held: Thread | None
) -> Thread | None:
    """Pick the thread that matches the pane from those of its directory, or None if unsure."""
    title = sight.view.title
    if by_id := [thread for thread in threads if thread.id[:28] in title]:
        return by_id[0]
    fitting = [
        thread
        for thread in threads
        if _title_has_name(names.get(thread.id), title) and _matches_activity(thread, sight)
    ]
    if held and any(thread is held for thread in fitting):
        return held
    if len(fitting) > 1:
        fitting = [thread for thread in fitting if _prompt_shows(thread, sight)]
    return fitting[0] if len(fitting) == 1 else None


def _title_has_name(name: str | None, title: str) -> bool:
    """Return whether the title has this name. It is `name | directory`, with long names cut."""
    return bool(name) and _without_spaces(name)[:_CHARACTERS] in _without_spaces(
        title.rpartition("|")[0]
    )


def _matches_activity(thread: Thread, sight: PaneObservation) -> bool:
    """Return whether the thread's last turn began and ended while the screen was changing.

    An idle Codex draws nothing, so a turn on a still screen belongs to another pane.
    """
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


def _prompt_shows(thread: Thread, sight: PaneObservation) -> bool:
    prompt = _without_spaces(thread.file.conversation.prompt).removesuffix("…")
    return bool(prompt) and prompt in _without_spaces(sight.view.screen)


def _without_spaces(text: str | None) -> str:
    return "".join(one_line(text or "").split())
