"""What time it is on a host, from its answers to our pings."""

from __future__ import annotations

from dataclasses import dataclass

# Timers count whole seconds, so a smaller difference is left alone.
_TOLERATED = 0.6


@dataclass(frozen=True)
class HostClock:
    # The seconds to add to the host's times. It changes only if it is clearly wrong, so that a
    # link's jitter moves no timer.
    shift: int = 0
    # The same as last measured, and that of the two machines' `uptime`.
    exact_shift: float = 0.0
    uptime_shift: float = 0.0

    def after_ping(
        self, ours: tuple[float, float], theirs: tuple[float, float], took: float
    ) -> HostClock:
        """Each pair is a time of day and an uptime. Ours were read as the answer arrived."""
        exact = ours[0] - took / 2 - theirs[0]
        is_wrong = abs(exact - self.shift) > took / 2 + _TOLERATED
        # This takes the answer to have come at once, so a request never expires later than meant.
        return HostClock(round(exact) if is_wrong else self.shift, exact, ours[1] - theirs[1])

    def time_there(self, moment: float) -> float:
        return moment - self.exact_shift

    def uptime_there(self, uptime: float) -> float:
        return uptime - self.uptime_shift
