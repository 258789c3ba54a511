import json

import pytest

from harness import ROOT, stand_in, wait_for

pytestmark = pytest.mark.main_flow


def test_report_gives_any_pane_a_badge_until_it_is_cleared(server):
    server.load()
    pane = server.window()

    server.type(pane, f"{server.launcher} report Waiting --kind build; echo said-$?")
    server.wait_text(pane, "said-0")
    server.wait_state(pane, "blocked", name="build-1", source="report")

    server.tmux("set", "-p", "-t", pane, "@agent-report", "no such word")
    server.wait_state(pane, "unknown", name="build-1")
    server.cli("report", "clear", "--pane", pane)
    assert server.tmux("show-options", "-p", "-t", pane) == ""


def test_report_ends_with_the_job_that_it_is_about(server):
    server.load()
    pane = server.window()
    server.type(pane, f"sh -c '{ROOT}/scripts/hook running make; read line'")
    server.wait_state(pane, "running", kind="make")

    server.keys(pane, "C-c")

    wait_for(lambda: not server.tmux("show-options", "-p", "-t", pane))


@pytest.mark.slow
def test_report_whose_job_ended_while_the_sidecar_was_away_is_dropped(server):
    server.load()
    pane = server.window()
    server.type(pane, f"sh -c '{ROOT}/scripts/hook running; read line'; echo over-$?")
    server.wait_state(pane, "running")
    server.cli("sidecar", "stop")
    server.type(pane, "")
    server.wait_text(pane, "over-0")

    assert server.json("list")["agents"] == []
    assert server.tmux("show-options", "-p", "-t", pane) == ""


def test_agents_own_screen_overrules_an_older_report(server):
    server.load()
    pane = stand_in.start(server, "running")
    server.tmux("set", "-p", "-t", pane, "@jmux-agent-state", "running")

    stand_in.show(server, pane, "complete")

    assert len(server.json("list")["agents"]) == 1


@pytest.mark.slow
def test_jmux_options_are_read_from_panes_and_sessions(server):
    server.load()
    pane = server.window()
    for name, value in (("kind", "pi"), ("state-since", "1700000000"), ("state", "waiting")):
        server.tmux("set", "-p", "-t", pane, f"@jmux-agent-{name}", value)
    server.wait_state(pane, "blocked", kind="pi", since=1700000000)
    server.window()

    server.tmux("set", "-t", "main", "@jmux-agent-state", "running")

    server.wait_state("%0", "running")
    assert len(server.json("list")["agents"]) == 2


def test_attention_lasts_until_the_user_goes_there(server):
    server.load()
    terminal = server.attach()
    pane = stand_in.start(server)
    other = server.tmux("new", "-dP", "-F", "#{session_id}", "-s", "other")
    watch = server.popen("watch")
    watch.stdout.readline()

    server.cli("attention", "codex-1")
    server.tmux("set", "-t", other, "@jmux-attention", "1")
    wait_for(lambda: server.tmux("show", "-qv", "-t", other, "@agent-session-attention") == "1")
    assert server.agent(pane)["attention"]
    event = json.loads(watch.stdout.readline())
    assert (event["t"], event["pane"], event["raised"]) == ("attention", pane, True)

    terminal.keys("C-b", "n")
    wait_for(lambda: not server.option(pane, "@agent-attention"))
    terminal.keys("C-b", ")")
    wait_for(lambda: "attention" not in server.tmux("show", "-t", other))


@pytest.mark.slow
def test_wrong_reports_are_refused_and_mark_no_pane(server):
    server.load()
    for words, code in (
        (["report", "busy", "--pane", "%0"], "usage"),
        (["report", "idle", "--pane", ""], "usage"),
        (["report", "idle", "--pane", "%99"], "not_found"),
        (["report", "idle", "--pane", "%0", "--kind", "#(x)"], "usage"),
        (["report", "idle"], "usage"),
        (["attention", "nobody"], "not_found"),
    ):
        answer = server.json(*words, check=False)
        assert answer.get("error_detail", {}).get("code") == code, words
    assert server.tmux("show-options", "-p", "-t", "%0") == ""
