"""A usage limit holds the messages of a whole account, until the time that was recorded."""

import os
import signal
import time

import pytest

from harness import wait_for
from harness.faults import sidecar_pid, summary
from harness.subscriber import Account, outbox, post, queue_behind_draft, wait_outbox
from tmux_agents.features.messages.retries import PROMPT

pytestmark = pytest.mark.slow

LIMITED, HOURS = ("held", "usage_limit"), 3 * 3600 + 595
LIMIT = f"limit {HOURS}"


@pytest.fixture
def server(new_server, clock):
    return new_server(env=clock.env)


@pytest.mark.every_tmux
def test_badge_counts_down_to_the_recorded_time_and_then_up_again(server, clock):
    [pane] = Account(server).start("a")
    terminal = server.attach(width=130)
    began = time.time()

    post(server, "a", LIMIT)

    agent = server.wait_state(pane, "error", reason="usage_limit")
    assert began - 1 <= agent["resets_at"] - HOURS <= time.time()
    assert "(usage_limit) resets in 3h09 " in server.format("#{E:@agents-pane-badge}", pane)
    terminal.wait_text("resets in 3h09")
    assert "error (usage_limit, resets in 3h09)" in server.cli("list").stdout
    clock.jump(HOURS - 355)
    server.agent(pane)
    assert "resets in 5m" in summary(server)
    clock.jump(425)
    server.agent(pane)
    assert "resets" not in summary(server) + server.cli("list").stdout
    assert "(usage_limit) 3h11 " in server.format("#{E:@agents-pane-badge}", pane)


def test_limit_holds_its_own_account_only_and_a_failure_still_needs_a_release(server, clock):
    account, other = Account(server), Account(server, "other")
    (pane, _), _ = account.start("a", "b"), other.start("c")
    queue_behind_draft(server, pane, LIMIT, "next")
    [held] = wait_outbox(server, "a", LIMITED)

    assert post(server, "b", "mine")["until"] == held["until"]
    assert post(server, "c", "free")["status"] == "delivered"
    assert "\nb: held until " in server.cli("outbox").stdout
    assert not server.agent(pane)["attention"]
    clock.jump(HOURS + 5)

    account.wait_prompts("b", "mine")
    wait_outbox(server, "a", ("held", "failed_turn"))
    wait_for(lambda: server.agent(pane)["attention"])
    assert account.prompts("a") == [LIMIT]


def test_agents_start_one_at_a_time_so_a_limit_that_still_stands_meets_only_one(server, clock):
    account = Account(server)
    account.start("a", "b", "c", "d")
    post(server, "a", LIMIT)
    server.wait_state(server.json("list")["agents"][0]["pane"], "error")
    for name in "bcd":
        assert post(server, name, "work")["reason"] == "usage_limit"
    account.set(reset=int(time.time()) + 2 * HOURS, pause=1)

    clock.jump(HOURS + 5)

    def waiting_for_the_second_reset():
        return [m for m in outbox(server) if (m["until"] or 0) > time.time() + 2 * HOURS - 60]

    wait_for(lambda: len(waiting_for_the_second_reset()) == 2, 30, lambda: outbox(server))
    assert len(account.calls()) == 2
    clock.jump(HOURS)
    wait_for(lambda: outbox(server) and len(account.calls()) == 4, 30)
    *_, first, second = account.calls()
    assert (first["refusal"], second["refusal"]) == (None, None)
    assert second["time"] - first["time"] >= 1


def test_message_sent_now_passes_and_its_reply_frees_the_account(server):
    account = Account(server)
    pane, _ = account.start("a", "b")
    post(server, "a", LIMIT)
    server.wait_state(pane, "error")
    post(server, "b", "waits")
    account.set(reset=0)

    assert post(server, "b", "passes", now=True)["status"] == "delivered"

    account.wait_prompts("b", "passes", "waits")


def test_limit_outlasts_the_agent_that_met_it_and_the_sidecar(server, clock):
    account = Account(server)
    pane, other = account.start("a", "b")
    # A turn that began before the limit, and ends after it, does not show that it has lifted.
    queue_behind_draft(server, other, "deploy", "work")
    server.wait_state(other, "blocked")
    post(server, "a", LIMIT)
    server.wait_state(pane, "error")
    server.keys(other, "y")
    server.wait_state(other, "complete")
    assert server.json("stop", "a")["agent"]["resets_at"] is None
    wait_outbox(server, "b", LIMITED)

    os.kill(sidecar_pid(server), signal.SIGKILL)

    assert server.json("wait", "b", "--timeout", "3", check=False)["outcome"] == "timeout"
    assert account.prompts("b") == ["deploy"]
    clock.jump(HOURS + 5)
    account.wait_prompts("b", "deploy", "work")


def test_with_no_recorded_time_nothing_is_guessed(server):
    account = Account(server)
    account.set(silent=1)
    server.tmux("set-option", "-g", "@agents-retry", "usage_limit")
    [pane] = account.start("a")

    queue_behind_draft(server, pane, LIMIT, "next")

    server.wait_state(pane, "error", reason="usage_limit", resets_at=None)
    wait_outbox(server, "a", ("held", "failed_turn"))
    account.set(reset=0)
    assert "Asked a to continue" in server.cli("retry", "a").stdout
    account.wait_prompts("a", LIMIT, PROMPT, "next")


def test_wait_goes_on_through_a_limit_and_its_retry(server, clock):
    account = Account(server)
    server.tmux("set-option", "-g", "@agents-retry", "usage_limit")
    [pane] = account.start("a")
    queue_behind_draft(server, pane, LIMIT, "next")
    waiting = server.popen("wait", "a")
    sending = server.popen("send", "a", "last", "--wait")
    wait_for(lambda: len(outbox(server)) == 4 and server.agent(pane)["resets_at"])

    clock.jump(HOURS + 5)

    assert sending.communicate(timeout=60)[0] == "I only pretended, but I read this: last\n"
    assert waiting.wait(30) == 0
    assert account.prompts("a") == [LIMIT, PROMPT, "next", "last"]


def test_dialog_during_a_limit_is_no_new_failure(server, clock):
    account = Account(server)
    [pane] = account.start("a")
    queue_behind_draft(server, pane, LIMIT, "released")
    wait_outbox(server, "a", LIMITED)
    server.cli("outbox", "release", "a")
    post(server, "a", "later")

    for status, state in (("waiting", "blocked"), ("idle", "error")):
        account.show(status)
        server.wait_state(pane, state)
    os.kill(sidecar_pid(server), signal.SIGKILL)
    clock.jump(HOURS + 5)

    account.wait_prompts("a", LIMIT, "released", "later")


def test_limit_on_one_model_holds_an_agent_whose_model_is_not_known(server):
    account = Account(server)
    pane, *_ = account.start("a", "fresh", "other")
    post(server, "a", "slow")
    quota = {
        "status": "rejected",
        "resetsAt": time.time() + HOURS,
        "rateLimitType": "seven_day_opus",
    }
    server.cli("interrupt", "a")
    account.record("assistant", isApiErrorMessage=True, apiErrorStatus=429, quotaLimits=quota)
    server.wait_state(pane, "error", reason="usage_limit")

    server.cli("send", "other", "its model is called scripted", "--now", "--wait")

    assert post(server, "fresh", "work")["reason"] == "usage_limit"
    assert post(server, "other", "work")["status"] == "delivered"
