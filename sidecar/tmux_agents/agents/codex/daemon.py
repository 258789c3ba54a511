"""Works out which of the shared daemon's threads a pane shows, as its processes do not say."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from tmux_agents.agents.codex.rollout import Thread
from tmux_agents.agents.records import PaneObservation
from tmux_agents.core.decide import RECORD_LAG
from tmux_agents.core.states import State
from tmux_agents.core.text import as_drawn, one_line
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
        if title_has_name(names.get(thread.id), title) and _matches_activity(thread, sight)
    ]
    if held and any(thread is held for thread in fitting):
        return held
    if len(fitting) > 1:
        # A fork's screen also shows the last prompt of its parent, further up.
        lowest = max(0, *(_prompt_place(thread, sight) for thread in fitting))
        fitting = [thread for thread in fitting if _prompt_place(thread, sight) == lowest]
    return fitting[0] if len(fitting) == 1 else None


def successor(
    threads: Sequence[Thread],
    names: Mapping[str, str],
    sight: PaneObservation,
    held: Thread,
    change: tuple[float, float],
) -> Thread | None:
    """Pick the thread that explains the screen's last change, if `held` does not.

    `/fork` and `/cd` go on in a new thread of the same name, and leave the old one open. `change`
    holds the times between which the screen's last turn changed.
    """
    if held.is_working:
        return None
    earliest, latest = change[0] - RECORD_LAG, change[1]
    rivals = [
        thread
        for thread in threads
        if thread.active_at > max(held.active_at, earliest)
        and (thread.file.conversation.began or thread.created) <= latest
        and (held.active_at < earliest or thread.parent == held.id)
        and prompt_shows(thread, sight)
    ]
    return single_out(rivals, names, sight, None)


def title_has_name(name: str | None, title: str) -> bool:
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
        return prompt_shows(thread, sight)
    watched_from = sight.activity[0][0] if sight.activity else sight.now
    return all(
        any(start - _SLACK <= moment <= end + _SLACK for start, end in sight.activity)
        for moment in (conversation.began or turn.at, turn.at)
        if moment > watched_from
    )


def prompt_shows(thread: Thread, sight: PaneObservation) -> bool:
    return _prompt_place(thread, sight) >= 0


def _prompt_place(thread: Thread, sight: PaneObservation) -> int:
    """Return how far down the screen the thread's last prompt is, or -1."""
    prompt = as_drawn(thread.file.conversation.prompt or "").removesuffix("…")
    return as_drawn(one_line(sight.view.screen)).rfind(prompt) if prompt else -1


def _without_spaces(text: str | None) -> str:
    return "".join(one_line(text or "").split())
