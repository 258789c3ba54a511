"""The keys of one running agent, kept in step with its own settings."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import replace

from tmux_agents.agents.adapter import Adapter, Setup
from tmux_agents.agents.profiles import Profile
from tmux_agents.core.action_rules import Controls

log = logging.getLogger(__name__)

# While a problem holds a message, the files are checked this often.
_WHILE_HELD = 2.0
_RELOADING = "its key bindings have just changed, and it may not have read them yet"
_CHANGED = "its key bindings have changed since it started; restart it, or undo the change"
_UNREADABLE = "its settings could not be read; see the sidecar's log"

_Stamp = tuple[int, int, float] | None


class LiveControls:
    """Nothing watches the files. They are checked at each listing, and before every key."""

    def __init__(self, setup: Setup | None = None) -> None:
        self.current = Controls()
        self.reloading = False
        self._setup = setup
        self._profile: Profile | None = None
        self._files: Sequence[str] = ()
        self._stamps: list[_Stamp] = []
        # What the files gave when they were first read, and what they give now.
        self._first = self._latest = Controls()
        self._changed_at = 0.0

    def follow(self, profile: Profile, now: float) -> None:
        adapter, setup = profile.adapter, self._setup
        if adapter is None or setup is None:
            self.current = profile.controls
            return
        try:
            self._read(profile, adapter, setup, now)
        except Exception:
            # A fault in reading them must not freeze the badge.
            log.exception("cannot read the settings of a %s", profile.kind)
            self._first = self._latest = profile.controls.without_keys(_UNREADABLE)
        self._profile = profile
        if adapter.reload_seconds is None:
            self.current = _common(self._first, self._latest)
        else:
            self.reloading = 0 <= now - self._changed_at < adapter.reload_seconds
            latest = self._latest
            self.current = latest.without_keys(_RELOADING) if self.reloading else latest

    def recheck(self, *, awaited: bool) -> float | None:
        """Say how soon to look again. `awaited` means that a message waits for this agent."""
        if self.reloading:
            return 0.5
        return _WHILE_HELD if awaited and self.current.problem else None

    def is_outdated(self, stamp_of: Callable[[str], _Stamp]) -> bool:
        """Return whether one of the files has changed since the last look."""
        return self._stamps != list(map(stamp_of, self._files))

    def _read(self, profile: Profile, adapter: Adapter, setup: Setup, now: float) -> None:
        if profile is not self._profile:
            self._files = adapter.control_files(setup)
        stamps = list(map(file_stamp, self._files))
        if profile is self._profile and stamps == self._stamps:
            return
        # A file that was deleted has left no time behind.
        pairs = zip(self._stamps, stamps, strict=False)
        times = [new[2] if new else now for old, new in pairs if old != new]
        self._stamps, before = stamps, self._latest
        self._latest = adapter.controls(setup, profile.controls)
        if self._profile is None or self._profile.controls != profile.controls:
            self._first = self._latest
        elif _keys(self._latest) != _keys(before):
            self._changed_at = min(max(times, default=now), now)


def file_stamp(path: str) -> _Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_ctime


def _keys(controls: Controls) -> Controls:
    return replace(controls, notice=None)


def _common(first: Controls, latest: Controls) -> Controls:
    """Keep the keys that work under both settings.

    The agent has the latest ones only if it wrote the change itself, or was told to reload.
    """
    if _keys(first) == _keys(latest):
        return latest
    submits = {(each.submit, each.submit_command, each.problem) for each in (first, latest)}
    interrupt = tuple(key for key in first.stop.interrupt if key in latest.stop.interrupt)
    quit_keys = first.stop.quit if first.stop.quit == latest.stop.quit else ()
    is_usable = interrupt and not (first.interrupt_problem or latest.interrupt_problem)
    return replace(
        latest,
        careful=first.careful or latest.careful,
        stop=replace(latest.stop, interrupt=interrupt, quit=quit_keys),
        problem=latest.problem if len(submits) == 1 else _CHANGED,
        interrupt_problem=None if is_usable else latest.interrupt_problem or _CHANGED,
    )
