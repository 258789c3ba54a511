"""The reason that a failed turn gets, for each HTTP status that the model answers with."""

import pytest

from harness.lab import CODEXES

EVERY_REASON = {401: "sign_in", 429: "rate_limit", 529: "overloaded", 403: "sign_in"}
# Gemini CLI and OpenCode try again for minutes after a 429 or a 529.
NOT_RETRIED = {401: "sign_in", 400: "api_error"}
REASONS = {
    **dict.fromkeys(CODEXES, EVERY_REASON),
    "pi": EVERY_REASON,
    "pi-1.10": NOT_RETRIED,
    "gemini": NOT_RETRIED,
    "opencode": NOT_RETRIED,
}


@pytest.mark.parametrize("agent", REASONS)
def test_failed_turn_says_why(lab, agent):
    pane = lab.ready(agent)

    for status, reason in REASONS[agent].items():
        lab.prompt(pane, f"FAIL {status}")
        lab.wait_state(pane, "error", reason=reason, timeout=40)
