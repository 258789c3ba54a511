"""Agents that cannot be installed, on a stand-in that draws what they are said to."""

import sqlite3
import stat
from pathlib import Path

import pytest

from harness import wait_for
from harness.unverified import events, install

MODEL = "Some Model (High)"
LONG = "one\n\ntwo"


def reply(server, target, text):
    return server.json("send", target, text, "--wait", "--timeout", 30)["reply"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "first", "skip", "resume"),
    [
        ("cursor", [], "--force", "--resume"),
        ("kiro", ["chat"], "--trust-all-tools", "--resume-id"),
        ("agy", [], "--dangerously-skip-permissions", "--conversation"),
    ],
)
def test_launch_messages_interrupt_stop_and_resume(server, kind, first, skip, resume):
    install(server, kind)
    project = server.work / "project"
    project.mkdir()
    flags = ("--cwd", project, "--model", MODEL, "--permissions", "skip", "--", resume, "Chat-7")
    pane = server.json("spawn", "--json", kind, *flags)["agent"]["pane"]
    server.wait_state(pane, "idle", model=MODEL, permissions="skip")

    assert reply(server, pane, "short") == "Got short"
    assert reply(server, pane, LONG) == "Got one"
    server.wait_state(pane, "complete", conversation_id="Chat-7")
    assert server.json("read", pane)["reply"] == "Got one"
    server.cli("send", pane, "slow")
    server.wait_state(pane, "running")
    assert server.json("interrupt", pane)["agent"]["state"] == "idle"
    assert server.json("stop", pane)["agent"]["reason"] == "stopped"
    assert [(event["prompt"], event["by_file"]) for event in events(server, "prompt")] == [
        ("short", False),
        (LONG, True),
        ("slow", False),
        *[("/quit", False)] * (kind == "agy"),
    ]

    assert f"Chat-7  {kind}" in server.cli("resume", check=False).stderr
    assert server.json("resume", f"{kind}-1")["warnings"] == []
    assert events(server, "argv") == [
        {"argv": [*first, "--model", MODEL, skip, resume, "Chat-7"], "cwd": str(project)},
        {"argv": [*first, resume, "Chat-7", "--model", MODEL, skip], "cwd": str(project)},
    ]


@pytest.mark.slow
def test_agy_gets_its_role_once_and_a_draft_never_gets_the_quit_command(server):
    install(server, "agy")
    server.configure('[roles.critic]\nprompt = "Review."\ntools = ["Read"]\n')
    started = server.json("spawn", "--json", "agy", "--role", "critic", "--", "--conversation=c1")
    assert "advisory" in started["warnings"][0]
    pane = started["agent"]["pane"]
    server.tmux.text(pane, "half a thought")
    server.wait_text(pane, "> half a thought")
    server.cli("stop", pane)
    server.cli("resume", "c1")

    (role,) = events(server, "prompt")
    assert role["prompt"].startswith("Review.\n\nUse only these tools: Read.")
    assert [event["argv"] for event in events(server, "argv")] == [
        ["-i", role["prompt"], "--conversation=c1"],
        ["--conversation", "c1"],
    ]


@pytest.mark.slow
def test_agy_turns_are_counted_when_they_are_alike_and_fill_the_pane(server):
    install(server, "agy")
    server.load()
    pane = server.window()
    server.tmux.resize(pane, 120, 10)
    server.type(pane, "agy")
    server.wait_state(pane, "idle")
    assert [reply(server, pane, "again") for _ in range(4)] == ["Got again"] * 4


@pytest.mark.slow
def test_file_of_a_long_text_is_private_and_is_pruned_with_its_message(server):
    install(server, "agy")
    server.cli("spawn", "agy", "--prompt", LONG, "--wait")
    (file,) = server.home.glob(".local/state/tmux-agents/*/messages/*")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    server.cli("sidecar", "stop")
    store = sqlite3.connect(Path(file.parents[1], "store.sqlite"), isolation_level=None)
    store.execute("UPDATE messages SET created = 0")
    store.close()
    server.cli("list")
    wait_for(lambda: not file.exists())


def test_cursor_resumes_a_known_id_and_gets_the_auto_model_unless_one_is_named(server):
    install(server, "cursor")
    server.cli("spawn", "cursor", "--", "--model=mine")
    server.cli("resume", "Chat-7", "--kind", "cursor")
    assert events(server, "argv") == [
        {"argv": ["--model=mine"], "cwd": str(server.work)},
        {"argv": ["--resume", "Chat-7", "--model", "auto"], "cwd": str(server.work)},
    ]
    for words, code in [
        (["Chat-7", "--kind", "cursor"], "conversation_open"),
        (["a b", "--kind", "cursor"], "not_found"),
        (["Chat-8", "--kind", "cursed"], "not_found"),
        (["Chat-8"], "not_found"),
        (["--kind", "cursor"], "usage"),
    ]:
        assert server.json("resume", *words, check=False)["error_detail"]["code"] == code
