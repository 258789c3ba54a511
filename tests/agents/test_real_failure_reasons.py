"""The reason and the text that a failed turn gets, and what shows while it is tried again."""

import re

import pytest

from harness.lab import AGENTS, CODEXES
from harness.waiting import wait_for

EVERY_REASON = {401: "sign_in", 429: "rate_limit", 529: "overloaded", 403: "sign_in"}
# Gemini CLI and OpenCode try again for minutes after a 429 or a 529.
NOT_RETRIED = {401: "sign_in", 400: "api_error"}
REASONS = {
    **dict.fromkeys(CODEXES, EVERY_REASON),
    # It records an error's words, and not its status.
    "cline": {401: "api_error"},
    "pi": EVERY_REASON,
    "pi-1.10": NOT_RETRIED,
    "copilot": NOT_RETRIED,
    "gemini": NOT_RETRIED,
    "opencode": NOT_RETRIED,
    "qwen": NOT_RETRIED,
}


@pytest.mark.parametrize("agent", REASONS)
def test_failed_turn_says_why(lab, agent):
    pane = lab.ready(agent)

    for status, reason in REASONS[agent].items():
        lab.prompt(pane, f"FAIL {status}")
        lab.wait_state(pane, "error", reason=reason, timeout=40)


@pytest.mark.parametrize("agent", AGENTS)
def test_error_shows_its_text_and_is_not_shown_again_after_a_resume(lab, agent):
    # With its usual model, this Codex offers a newer one when it resumes.
    pane = lab.ready(agent, *(["-m", "lab-model"] if agent == "codex-0.144" else []))
    lab.cli("send", pane, "SAY fine", "--wait")
    lab.cli("send", pane, "FAIL 400")

    failed = lab.wait_state(pane, "error", timeout=40)
    assert "scripted failure" in failed["detail"]
    assert "{" not in failed["detail"]
    assert failed["detail"] in lab.cli("list").stdout
    assert failed["detail"] in lab.json("monitor")["agents"][0]["now"]

    assert lab.json("stop", pane)["agent"]["detail"] is None
    watching = lab.popen("watch")
    again = lab.json("resume", failed["id"])["agent"]["pane"]
    lab.wait_text(again, "SAY fine", 60)
    lab.wait_state(again, "idle", detail=None, timeout=60)
    lab.cli("send", again, "SAY back", "--wait")
    watching.terminate()
    assert '"state": "error"' not in watching.stdout.read()
    lab.cli("send", again, "FAIL 400")
    lab.wait_state(again, "error", timeout=40)


# Cline and Qwen Code show nothing while they try again.
@pytest.mark.parametrize("agent", [agent for agent in AGENTS if agent not in ("cline", "qwen")])
def test_retry_shows_its_attempt(lab, agent):
    config = lab.home / ".codex/config.toml"
    config.write_text(
        config.read_text().replace("stream_max_retries = 0", "stream_max_retries = 8")
    )
    pane = lab.ready(agent)
    expected = {"copilot": "retrying", "gemini": "retrying", "opencode": r"retrying \d"}.get(
        agent, r"retrying \d/\d+"
    )

    lab.cli("send", pane, "FAIL 503" if agent == "gemini" else "FAIL 500")

    wait_for(
        lambda: re.fullmatch(expected, lab.agent(pane)["detail"] or ""),
        30,
        lambda: lab.screen(pane),
    )
    assert lab.option(pane, "@agent-state") == "running"
