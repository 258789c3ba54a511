"""nfx through its runner, on a stand-in."""

import json
import os
import stat

import psutil
import pytest

from harness import nfx, wait_for


def spawn(server, *flags):
    nfx.install(server)
    return server.json("spawn", "--json", "nfx", *flags)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def begin_slow_run(server, pane, word="slow"):
    before = len(nfx.runs(server))
    server.cli("send", pane, word)
    wait_for(lambda: len(nfx.runs(server)) > before)
    wait_for(lambda: server.screen(pane).rpartition(f"> {word}")[2].count("● shell make all"))
    return nfx.runs(server)[-1]["pid"]


def test_each_message_is_a_run_of_one_session_which_a_resume_continues(server):
    flags = ("--permissions", "skip", "--prompt", "hello", "--wait", "--", "--add-dir", "/srv")
    first = spawn(server, *flags)
    pane, session = first["agent"]["pane"], first["agent"]["conversation_id"]
    assert (first["reply"], first["warnings"]) == ("Got hello", [])
    agent = server.wait_state(pane, "complete", model="m-1", permissions="skip", source="file")
    assert agent["tokens"]["total"] is None

    texts = ["--yolo\n\n\tsecond $(line)", "long " + "é " * 80_000 + "end"]
    server.tmux("send-keys", "-t", pane, "C-z")
    for text in texts:
        assert server.cli("send", pane, "--wait", input=text).stdout.startswith("Got ")
    server.type(pane, "typed")
    wait_for(lambda: server.json("read", pane)["reply"] == "Got typed")
    (record,) = server.home.glob(".local/state/tmux-agents/nfx/*.jsonl")
    assert stat.S_IMODE(record.stat().st_mode) == 0o600

    server.cli("stop", pane)
    assert server.cli("resume", check=False).stderr.count(session) == 1
    again = server.json("resume", "nfx-1")
    assert (again["agent"]["conversation_id"], again["warnings"]) == (session, [])
    assert server.json("send", "nfx-1", "back", "--wait")["reply"] == "Got back"
    assert [(r["prompt"], r["resume_id"], r["yolo"], r["add_dir"]) for r in nfx.runs(server)] == [
        ("hello", None, True, "/srv"),
        *((text, session, True, "/srv") for text in (*texts, "typed", "back")),
    ]


@pytest.mark.slow
def test_a_run_ends_with_its_process_however_that_ends(server):
    pane = spawn(server)["agent"]["pane"]
    assert server.json("send", pane, "noise", "--wait")["reply"] == "plain words"
    server.wait_text(pane, "! a warning")
    assert "a title" not in server.format("#{pane_title}", pane)

    assert server.json("send", pane, "fail", "--wait", check=False)["outcome"] == "error"
    server.wait_state(pane, "error", reason="permission_required")

    run = begin_slow_run(server, pane)
    server.tmux.text(pane, "a draft")
    server.wait_text(pane, "› a draft")
    assert server.json("interrupt", pane)["agent"]["state"] == "idle"
    assert not is_running(run)
    assert server.json("send", pane, "held")["message"]["reason"] == "draft"
    server.keys(pane, "C-c")
    server.wait_state(pane, "complete")

    os.kill(begin_slow_run(server, pane), 9)
    server.wait_state(pane, "error", reason="killed")

    run = begin_slow_run(server, pane, "deaf")
    server.tmux("kill-pane", "-t", pane)
    wait_for(lambda: not is_running(run), 20)


@pytest.mark.slow
def test_paused_recovery_holds_messages_until_it_is_continued(server):
    nfx.install(server)
    pane = server.json("resume", "sess_elsewhere", "--kind", "nfx")["agent"]["pane"]
    waiter = server.popen("send", pane, "pause", "--wait", "--json")
    server.wait_state(pane, "paused", reason="recovery")
    assert server.json("send", pane, "next")["message"]["reason"] == "paused"

    assert server.json("send", pane, "/continue", "--command")["message"]["status"] == "delivered"
    assert json.load(waiter.stdout)["reply"] == "Got continued"
    wait_for(lambda: server.json("read", pane)["reply"] == "Got next")
    assert [run["continue_recovery"] for run in nfx.runs(server)] == [False, True, False]
    assert {run["resume_id"] for run in nfx.runs(server)} == {"sess_elsewhere"}

    run = begin_slow_run(server, pane)
    assert server.json("stop", pane)["agent"]["reason"] == "stopped"
    assert not is_running(run)
