"""A failed turn is continued once, on request or by `@agents-retry`."""

import os
import signal

import pytest

from harness import board, composer, wait_for
from harness.faults import connect, sidecar_pid, summary
from harness.puppet import Puppet
from harness.subscriber import Account, outbox, post, queue_behind_draft, wait_outbox
from tmux_agents.features.messages.retries import PROMPT

BACKOFF, BEHIND = ("held", "backoff"), ("held", "failed_turn")


def failed_with_one_waiting(server):
    account = Account(server)
    [pane] = account.start("a")
    queue_behind_draft(server, pane, "fail", "second")
    wait_outbox(server, "a", BEHIND)
    return account, pane


@pytest.fixture
def overloaded(new_server, clock):
    """An agent has just met an overload, one message waits, and a retry is planned."""
    server = new_server(env=clock.env)
    server.tmux("set-option", "-g", "@agents-retry", "Overloaded, usage_limit")
    account = Account(server)
    [pane] = account.start("a")
    account.set(overloaded=1)
    queue_behind_draft(server, pane, "first", "second")
    wait_outbox(server, "a", BEHIND, BACKOFF)
    # The first pause is over before a slow machine would be, so the tests use the second.
    clock.jump(11)
    wait_for(lambda: outbox(server)[-1]["retry"] == 2, 30)
    wait_outbox(server, "a", BEHIND, BACKOFF)
    return server, account, pane


@pytest.mark.main_flow
def test_retry_goes_ahead_and_releases_the_messages_in_order(server):
    account = Account(server)
    [pane] = account.start("a")
    assert "only a failed turn" in server.request("retry", {"target": "a"})["failure"][1]
    queue_behind_draft(server, pane, "fail", "second", "third")
    wait_outbox(server, "a", BEHIND, BEHIND)

    answer = server.json("retry", "a")

    assert (answer["message"]["status"], answer["message"]["retry"]) == ("delivered", 1)
    account.wait_prompts("a", "fail", PROMPT, "second", "third")
    assert PROMPT not in server.request("recall", {})["answer"]["texts"]


@pytest.mark.slow
def test_retry_releases_for_an_agent_that_has_no_record(server):
    pane = composer.start(server)
    queue_behind_draft(server, pane, "fail", "second")
    wait_outbox(server, "fake-1", BEHIND)

    server.cli("retry", pane)

    server.wait_text(pane, "I read this: second", 30)


@pytest.mark.slow
def test_retry_of_a_later_prompt_leaves_an_earlier_failure_its_messages(server):
    account, _ = failed_with_one_waiting(server)
    server.cli("send", "a", "fail again", "--wait", check=False)

    server.cli("retry", "a")

    assert server.json("wait", "a", check=False)["outcome"] == "error"
    assert account.prompts("a") == ["fail", "fail again", PROMPT]


@pytest.mark.slow
def test_overloads_back_off_and_stop_after_five_tries_even_across_crashes(overloaded, clock):
    server, account, pane = overloaded
    for attempt, pause in ((2, 30), (3, 90), (4, 270), (5, 810)):
        wait_for(lambda attempt=attempt: outbox(server)[-1]["retry"] == attempt, 30)
        _, retry = wait_outbox(server, "a", BEHIND, BACKOFF)
        assert abs(retry["until"] - retry["created"] - pause) < 2
        assert not server.agent(pane)["attention"]
        os.kill(sidecar_pid(server), signal.SIGKILL)
        clock.jump(pause)

    _, notice = wait_outbox(server, "a", BEHIND, ("failed", "gave_up"))

    assert "5 tries have failed" in notice["detail"]
    wait_for(lambda: "1 gave up" in summary(server) and server.agent(pane)["attention"])
    assert account.prompts("a") == ["first", *[PROMPT] * 5]
    assert "tmux-agents retry a" in server.cli("outbox", "resend", notice["id"], check=False).stderr
    account.set(overloaded=0)
    server.cli("retry", "a")
    account.wait_prompts("a", "first", *[PROMPT] * 6, "second")
    wait_for(lambda: "gave up" not in summary(server))


@pytest.mark.slow
def test_send_queues_behind_a_retry_and_asking_twice_continues_once(overloaded):
    server, account, _ = overloaded
    account.set(overloaded=0, pause=3)
    assert post(server, "a", "third")["status"] == "queued"

    first, second = (server.request("retry", {"target": "a"}) for _ in range(2))

    assert first["answer"]["message"]["status"] == "delivered"
    assert first["answer"]["message"]["id"] == second["answer"]["message"]["id"]
    account.wait_prompts("a", "first", PROMPT, PROMPT, "second", "third")


@pytest.mark.slow
def test_cancelled_retry_stays_cancelled(overloaded, clock):
    server, account, pane = overloaded

    server.cli("outbox", "cancel", outbox(server)[-1]["id"])
    os.kill(sidecar_pid(server), signal.SIGKILL)
    clock.jump(60)

    assert server.json("wait", "a", check=False)["outcome"] == "error"
    wait_outbox(server, "a", BEHIND, ("cancelled", None))
    wait_for(lambda: server.agent(pane)["attention"])
    assert account.prompts("a") == ["first", PROMPT]


@pytest.mark.slow
def test_prompt_typed_in_the_pane_drops_the_retry_and_releases_nothing(overloaded):
    server, account, pane = overloaded
    account.set(overloaded=0)

    server.type(pane, "my own")

    server.wait_state(pane, "complete")
    wait_outbox(server, "a", BEHIND, ("cancelled", "went_on"))


@pytest.mark.slow
@pytest.mark.parametrize("has_given_up", [False, True])
def test_stopped_agent_leaves_no_retry_in_the_summary(overloaded, clock, has_given_up):
    server, *_ = overloaded
    server.cli("outbox", "cancel", outbox(server)[1]["id"])
    if has_given_up:
        wait_for(lambda: clock.jump(60) or outbox(server)[-1]["reason"] == "gave_up", 60)

    server.cli("stop", "a")

    wait_outbox(server, "a", ("cancelled", None), ("cancelled", "agent_exited"))
    wait_for(lambda: not summary(server).strip())


@pytest.mark.slow
def test_agents_retry_is_its_own_message_and_cannot_overrule_the_user(overloaded):
    server, account, pane = overloaded
    caller = Puppet(server, "caller")
    planned = caller.shell("retry", "a")["message"]
    assert (planned["reason"], planned["retry"]) == ("backoff", 2)
    server.cli("outbox", "cancel", planned["id"])
    assert caller.shell("retry", "a")["error_detail"]["code"] == "not_permitted"
    server.tmux("set-option", "-g", "@agents-retry", "off")
    server.cli("send", "a", "third", "--wait", check=False)
    server.wait_state(pane, "error")

    assert caller.shell("retry", "a")["message"]["from"] == "caller"

    assert account.prompts("a")[-1] == f"[from caller] {PROMPT}"


@pytest.mark.slow
def test_option_calls_off_its_retry_plans_it_again_and_names_a_wrong_word(overloaded):
    server, *_ = overloaded

    server.tmux("set-option", "-g", "@agents-retry", "overlaoded")
    wait_outbox(server, "a", BEHIND, ("cancelled", "retry_off"))
    wait_for(lambda: "bad option" in summary(server))
    assert "overlaoded is not one of usage_limit" in server.cli("doctor", check=False).stdout

    server.tmux("set-option", "-g", "@agents-retry", "overloaded")
    *_, again = wait_outbox(server, "a", BEHIND, ("cancelled", "retry_off"), BACKOFF)
    assert again["retry"] == 2
    wait_for(lambda: "bad option" not in summary(server))


@pytest.mark.slow
def test_board_and_menu_retry(server):
    account = Account(server)
    [pane] = account.start("a")
    terminal = server.attach(width=120)
    post(server, "a", "fail")
    server.wait_state(pane, "error")

    terminal.keys("C-b", "A")
    terminal.wait_text("(1)")
    terminal.keys("1")
    terminal.wait_text("Retry")
    terminal.keys("r")
    account.wait_prompts("a", "fail", PROMPT)

    post(server, "a", "limit 7300")
    server.wait_state(pane, "error")
    terminal.keys("C-b", "B")
    terminal.wait_text("resets in 2h01")
    board.press(terminal, "r retry")
    terminal.wait_text("a will be asked to continue at")
    board.press(terminal, "o outbox")
    terminal.wait_text("(usage_limit): its account is at a usage limit, until")


@pytest.mark.slow
def test_retried_turn_that_the_agent_then_continues_by_itself_releases(server):
    account, pane = failed_with_one_waiting(server)
    account.set(overloaded=1)
    server.cli("retry", "a")
    server.wait_state(pane, "error", reason="overloaded")
    account.set(overloaded=0)

    account.record("user", message={"content": "Go on."}, origin={"kind": "auto-continuation"})
    account.record("assistant", message={"content": "done", "stop_reason": "end_turn"})

    account.wait_prompts("a", "fail", PROMPT, "second")


@pytest.mark.slow
def test_retried_turn_that_a_person_steers_still_releases(server):
    account, _ = failed_with_one_waiting(server)
    account.set(pause=4)
    server.request("retry", {"target": "a"})

    steering = {"type": "queued_command", "prompt": "Use tabs.", "origin": {"kind": "human"}}
    account.record("attachment", attachment=steering)

    account.wait_prompts("a", "fail", PROMPT, "second")


@pytest.mark.slow
def test_retry_that_cannot_be_stored_stops_no_sidecar_and_is_planned_later(server):
    account = Account(server)
    [pane] = account.start("a")
    server.tmux("set-option", "-g", "@agents-retry", "overloaded")
    account.set(overloaded=1, pause=4)
    post(server, "a", "first")
    account.set(overloaded=0, pause=0)
    pid = sidecar_pid(server)

    with connect(server) as other:
        other.execute("BEGIN IMMEDIATE")
        server.wait_state(pane, "error")
        os.kill(pid, signal.SIGKILL)
        wait_for(lambda: server.log().count("the retry of a waits") == 2, 60, server.log_tail)
        server.wait_state(pane, "error")

    account.wait_prompts("a", "first", PROMPT, timeout=60)


@pytest.mark.slow
def test_retry_of_all_plans_one_for_each_failed_agent_and_the_badges_say_so(server):
    account = Account(server)
    a, b, _ = account.start("a", "b", "c")
    assert "no agent has failed" in server.cli("retry", "@all", check=False).stderr
    for pane in (a, b):
        server.type(pane, "limit 9000")
        server.wait_state(pane, "error", will_continue=False)
    assert "nothing will continue a's failed turn" in server.cli("send", "a", "next").stderr
    assert "a waits for a usage limit, until" in server.cli("send", "a", "last").stderr

    answer = server.json("retry", "@all")

    assert [(each["to"], each["retry"]) for each in answer["messages"]] == [("a", 1), ("b", 1)]
    wait_for(lambda: "↻»1" in server.format("#{E:@agents-window-badge}", b))
    assert server.cli("list").stdout.count("will continue") == 2
    assert "nothing will" not in server.cli("send", "a", "more").stderr
    retry = answer["messages"][1]["id"]
    assert f"outbox cancel {retry}" in server.cli("interrupt", "b").stderr
    server.cli("outbox", "cancel", retry)
    server.wait_state(b, "error", will_continue=False)
    assert "it had 3 messages waiting" in server.cli("stop", "a").stderr
    assert "as A,B, with no blank" in server.cli("retry", "b", "c", check=False).stderr
