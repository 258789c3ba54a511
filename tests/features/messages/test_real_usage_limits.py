"""The real Claude Code and Codex meet a plan's usage limit. The model's log is the judge."""

import os
import signal
import time

import pytest

from harness import wait_for
from harness.faults import sidecar_pid
from harness.lab import CLAUDE_AND_CODEX, CODEXES, kind_of
from harness.subscriber import outbox, post, wait_outbox
from tmux_agents.features.messages.retries import PROMPT

LIMITED = ("held", "usage_limit")
NIGHT = 5 * 3600
OWN_PROMPT = "Your claude.ai usage limit has reset."


def start(lab, agent, count=1, *args):
    lab.subscribe()
    lab.load()
    # Two Codexes that start together in a new home can damage its database.
    return [
        lab.wait_state(lab.start(agent, *args), "idle", timeout=90)["pane"] for _ in range(count)
    ]


def is_continuation(text):
    return text == PROMPT or text.startswith(OWN_PROMPT)


@pytest.mark.timeout(420)
@pytest.mark.parametrize(
    ("agent", "trouble"),
    [
        *(("claude", trouble) for trouble in ("none", "sidecar-killed", "clock-jumps")),
        *(("codex-daemon", trouble) for trouble in ("none", "sidecar-killed")),
        ("codex-embedded", "clock-jumps"),
    ],
)
def test_three_agents_with_five_messages_each_lose_none_to_a_limit(new_lab, clock, agent, trouble):
    # No library can shift Codex's clock, so the others start behind it, and jump to its time.
    behind = NIGHT if (kind_of(agent), trouble) == ("codex", "clock-jumps") else 0
    clock.shift(-behind)
    lab = new_lab(clock if trouble == "clock-jumps" else None)
    lab.tmux("set-option", "-g", "@agents-retry", "usage_limit")
    panes = start(lab, agent, 3, *(["--allowedTools=Bash"] if agent == "claude" else ["--yolo"]))
    seconds = 30 + (NIGHT if trouble == "clock-jumps" else 0)
    # Each is in the middle of a turn when the allowance runs out.
    gate = lab.folder / "gate"
    for number, pane in enumerate(panes):
        post(lab, pane, f"RUN until test -e {gate}; do sleep 0.2; done # {number}")
        lab.wait_state(pane, "running")
    messages = [[f"SAY agent {number} step {step}" for step in range(5)] for number in range(3)]
    for pane, texts in zip(panes, messages, strict=True):
        for text in texts:
            post(lab, pane, text)
    wait_for(lambda: len(lab.model.events("usage")) >= 3)
    resets_at = lab.model.limit(kind_of(agent), seconds)
    gate.touch()

    for pane in panes:
        lab.wait_state(pane, "error", reason="usage_limit", resets_at=resets_at, timeout=30)
        wait_outbox(lab, lab.agent(pane)["name"], *[LIMITED] * 6)
    if trouble == "sidecar-killed":
        os.kill(sidecar_pid(lab), signal.SIGKILL)
    if trouble == "clock-jumps":
        wait_for(lambda: not behind or time.time() > resets_at, 40)
        clock.jump(behind or seconds + 60)

    # Claude Code continues up to two minutes after the reset. Nothing here wakes the sidecar.
    wait_for(lambda: len(lab.model.events("turn_end")) >= 18, 240, lab.prompts)
    for pane in panes:
        assert lab.json("wait", pane, "--timeout", "30")["outcome"] == "done"
    later = [event for event in lab.model.events("prompt") if not event["text"].startswith("RUN")]
    prompts = [event["text"].rstrip() for event in later]
    assert all(event["time"] >= resets_at for event in later)
    assert len(lab.model.events("limited")) == 3
    assert (len(prompts), sum(map(is_continuation, prompts))) == (18, 3)
    for number, texts in enumerate(messages):
        assert [text for text in prompts if f"agent {number}" in text] == texts
        # No agent's first message came before as many continuations as agents have started.
        before = prompts[: prompts.index(texts[0])]
        assert sum(map(is_continuation, before)) > sum("step 0" in text for text in before)
    statuses = [message["status"] for message in outbox(lab) if not message["retry"]]
    assert statuses == ["delivered"] * 18


@pytest.mark.parametrize("agent", CLAUDE_AND_CODEX)
def test_idle_agent_of_the_same_account_waits_too(lab, agent):
    first, second = start(lab, agent, 2)

    post(lab, first, "LIMIT 20")
    resets_at = wait_for(lambda: lab.agent(first)["resets_at"], 20)

    assert post(lab, second, "SAY later")["reason"] == "usage_limit"
    wait_for(lambda: "SAY later" in lab.prompts(), 40)
    [limited] = lab.model.events("limited")
    assert limited["reset"] == resets_at < lab.model.events("prompt")[-1]["time"]


@pytest.mark.main_flow
@pytest.mark.parametrize("agent", [agent for agent in CODEXES if agent != "codex-daemon"])
def test_retry_continues_codex_at_the_reset(lab, agent):
    with (lab.home / ".codex/config.toml").open("a") as config:
        config.write("\n[notice]\nhide_rate_limit_model_nudge = true\n")
    [pane] = start(lab, agent)
    post(lab, pane, "LIMIT 12")
    lab.wait_state(pane, "error", reason="usage_limit")

    assert "will be asked to continue at" in lab.cli("retry", pane).stdout

    assert lab.json("send", pane, "SAY next", "--wait")["reply"] == "next"
    assert lab.prompts() == ["LIMIT 12", PROMPT, "SAY next"]
    assert len(lab.model.events("limited")) == 1


def test_user_who_cancels_claudes_own_wait_is_not_overruled(lab):
    lab.tmux("set-option", "-g", "@agents-retry", "usage_limit")
    [pane] = start(lab, "claude")
    post(lab, pane, "LIMIT 20")
    lab.wait_text(pane, "Continuing automatically")
    wait_outbox(lab, "claude-1", LIMITED)

    assert not lab.json("interrupt", pane)["interrupted"]
    assert "Continuing automatically" in lab.screen(pane)
    lab.keys(pane, "Escape")

    wait_outbox(lab, "claude-1", ("cancelled", "wait_cancelled"))
    os.kill(sidecar_pid(lab), signal.SIGKILL)
    wait_for(lambda: time.time() > lab.model.events("limited")[0]["reset"] + 5, 40)
    wait_outbox(lab, "claude-1", ("cancelled", "wait_cancelled"))
    assert lab.prompts() == ["LIMIT 20"]
    lab.cli("retry", pane)
    wait_for(lambda: lab.prompts() == ["LIMIT 20", PROMPT])


def test_claude_that_waits_for_a_limit_says_so_and_stops_cleanly(lab):
    [pane] = start(lab, "claude")
    post(lab, pane, "LIMIT 9000")
    lab.wait_state(pane, "error", will_continue=True)

    stopped = lab.json("stop", pane)

    assert (stopped["agent"]["state"], stopped["warnings"]) == ("exited", [])


def test_message_does_not_replace_claudes_own_wait_where_the_pane_hides_it(lab):
    [pane] = start(lab, "claude")
    lab.tmux.resize(pane, 60, 10)
    post(lab, pane, "LIMIT 5")
    lab.wait_state(pane, "error", reason="usage_limit")
    assert "Continuing" not in lab.screen(pane)

    assert lab.popen("send", pane, "SAY next", "--wait").communicate(timeout=200)[0] == "next\n"

    assert list(map(is_continuation, lab.prompts())) == [False, True, False]


def test_claudes_menu_at_a_limit_gets_no_key_and_the_retry_waits_for_its_answer(lab):
    lab.tmux("set-option", "-g", "@agents-retry", "usage_limit")
    [pane] = start(lab, "claude", 1, "--settings", '{"autoContinueAtUsageLimit": false}')

    post(lab, pane, "LIMIT 12")
    lab.wait_state(pane, "blocked")
    post(lab, pane, "SAY next")
    wait_for(lambda: "blocked" in [message["reason"] for message in outbox(lab)], 30)
    assert "Upgrade your plan" in lab.screen(pane)

    lab.approve(pane)

    wait_for(lambda: "SAY next" in lab.prompts(), 40, lambda: outbox(lab))
    assert lab.prompts() == ["LIMIT 12", PROMPT, "SAY next"]


@pytest.mark.parametrize("agent", CLAUDE_AND_CODEX)
def test_passing_429_is_no_usage_limit(lab, agent):
    lab.tmux("set-environment", "-g", "CLAUDE_CODE_MAX_RETRIES", "1")
    lab.tmux("set-option", "-g", "@agents-retry", "usage_limit")
    [pane] = start(lab, agent)

    post(lab, pane, "FAIL 429")

    lab.wait_state(pane, "error", reason="rate_limit", resets_at=None, timeout=40)
    assert lab.json("send", pane, "SAY next", "--wait")["reply"] == "next"
    assert lab.prompts() == ["FAIL 429", "SAY next"]
