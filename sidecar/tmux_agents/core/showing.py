"""Tells one showing of a dialog from the next, and completes its text from the agent's record."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tmux_agents.core.conversation import ToolCall
from tmux_agents.core.dialog import CONSENTS, Dialog
from tmux_agents.core.screens.dialog_reading import DialogReading
from tmux_agents.core.text import has_unseen, shorten, spelled_out

_LONGEST_SUMMARY = 200
_REMEMBERED = 64
_HIDING = "This pending command has control codes, which can hide a part of it above:"


@dataclass(frozen=True)
class Sighting:
    """All that one look has found out about a dialog."""

    reason: str
    reading: DialogReading
    # When the agent's status file last changed. It does so for every dialog.
    status_at: float | None = None
    # The calls in its record that have no result yet. None of them counts while a subagent works,
    # since the dialog may then be the subagent's.
    calls: Sequence[ToolCall] = ()
    subagents: bool = False
    # The last second in which a client pressed a key in the pane.
    key_at: float = 0.0


@dataclass(frozen=True)
class Showing:
    dialog: Dialog
    sighting: Sighting
    since: float
    # The ids that this dialog had before someone began to type in it.
    earlier: tuple[str, ...] = ()


def follow(before: Showing | None, sighting: Sighting, now: float, new_id: str) -> Showing:
    """Return the showing after a look. In any doubt it is a new one, which only costs a key."""
    if before and _is_same(before, sighting):
        dialog = _describe(before.dialog.id, sighting)
        # A late record may complete the command, but must not turn it into another.
        if before.dialog.cut or _squeezed(dialog.text) == _squeezed(before.dialog.text):
            return replace(before, dialog=dialog, sighting=sighting)
    earlier: tuple[str, ...] = ()
    if before and not sighting.reading.options and _goes_on(before.sighting, sighting):
        earlier = (*before.earlier, before.dialog.id)[-_REMEMBERED:]
    return Showing(_describe(new_id, sighting), sighting, now, earlier)


def is_same_request(before: Sighting, after: Sighting) -> bool:
    """Whether the agent's own files, if it has any, say that it still waits for the same thing."""
    if before.reason != after.reason:
        return False
    if before.status_at is not None:
        return before.status_at == after.status_at
    # A record can be late, and a reply can go on to make further calls.
    return set(_asked_about(before)) <= set(after.calls)


def _is_same(showing: Showing, after: Sighting) -> bool:
    before = showing.sighting
    old, new = before.reading, after.reading
    if (old.question, old.options) != (new.question, new.options):
        return False
    if not is_same_request(before, after):
        return False
    if before.status_at is not None or before.reason not in ("permission", "question"):
        return True
    # Codex goes from one dialog to the next without a gap, and they can look alike. Only the
    # line that it prints above them tells, and a dialog that fills the pane leaves no room for it.
    was_hidden = new.cut and after.key_at > before.key_at
    return old.above == new.above and not was_hidden


def _goes_on(before: Sighting, after: Sighting) -> bool:
    """Whether keys that were typed for the earlier dialog are meant for this one too."""
    if before.reason not in CONSENTS:
        return before.reason == after.reason
    old, new = (re.sub(r"\W+", "", each.reading.question) for each in (before, after))
    return old == new and is_same_request(before, after)


def _asked_about(sighting: Sighting) -> list[ToolCall]:
    """List the open calls that the dialog can be about."""
    shown = _squeezed(sighting.reading.command)
    return [call for call in sighting.calls if shown in _squeezed(call.command)]


def _squeezed(text: str) -> str:
    """Leave out the white space, which wrapping changes."""
    return "".join(text.split())


def _describe(dialog_id: str, sighting: Sighting) -> Dialog:
    reading = sighting.reading
    text, summary, cut = reading.question, reading.summary, reading.cut
    if whole := _whole_command(sighting):
        lines = reading.command_lines
        text = "\n".join(row for row in text.split("\n") if not row or row != reading.cut_note)
        start, _, end = text.rpartition(lines) if lines else (f"{text}\n\n$ ".lstrip(), "", "")
        text, summary, cut = start + whole + end, whole, False
    elif hiding := [call.command for call in sighting.calls if has_unseen(call.command)]:
        # The agent's screen has obeyed or dropped these codes, and may lack what follows them.
        text += "".join(f"\n\n{_HIDING}\n$ {spelled_out(command)}" for command in hiding)
        cut = True
    if cut and reading.command:
        summary = f"… {summary} …"
    summary = shorten(" ".join(summary[: 4 * _LONGEST_SUMMARY].split()), _LONGEST_SUMMARY)
    return Dialog(dialog_id, sighting.reason, text, reading.options, summary, cut)


def _whole_command(sighting: Sighting) -> str | None:
    """Return the command from the record, if exactly one there fits what the pane shows."""
    reading = sighting.reading
    commands = {call.command for call in _asked_about(sighting)}
    if sighting.reason != "permission" or len(commands) != 1:
        return None
    [command] = commands
    # A command with control codes can look like another one on the screen.
    if any(has_unseen(call.command) for call in sighting.calls if call.command != command):
        return None
    is_all_shown = _squeezed(command) == _squeezed(reading.command)
    fits = not sighting.subagents if reading.cut else is_all_shown
    return spelled_out(command) if fits else None
