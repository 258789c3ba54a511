"""Names the reason for a turn that the model's API refused."""

from __future__ import annotations

import re

from tmux_agents.core.states import USAGE_LIMIT

_REASONS = {401: "sign_in", 403: "sign_in", 429: "rate_limit", 503: "overloaded", 529: "overloaded"}
# A passing throttle and a spent allowance have the same status. Claude Code says of a throttle that
# it is "not your usage limit".
_SPENT = re.compile(
    r"quota|exhausted|(?<!not your )usage.limit|hit your (?:\w+ )?limit", re.IGNORECASE
)


def failure_reason(status: int, message: str = "") -> str:
    """Return the `reason` of the state `error`. `status` is 0 if there was no HTTP status."""
    if status == 429 and _SPENT.search(message):
        return USAGE_LIMIT
    return _REASONS.get(status, "api_error")
