"""Agents' processes, as psutil and `ps` show them on macOS."""

import json
import os
import shutil
import signal

import psutil
import pytest

from harness import composer, stand_in, wait_for
from harness.faults import FaultScenario, sidecar_pid, wait_badge

HOLDS_ROLLOUTS = """
import pathlib
def rollout(thread, mode):
    path = pathlib.Path(os.environ["CODEX_HOME"], f"rollout-2026-01-01T00-00-00-{thread}.jsonl")
    meta = {"id": thread, "cwd": os.getcwd(), "source": "cli", "cli_version": "0.144.6"}
    path.write_text(json.dumps({"type": "session_meta", "payload": meta}) + "\\n")
    return path.open(mode)
held = [rollout(*each.split(":")) for each in sys.argv[2:]]
def draw"""
OWN, OTHER = (f"0000000{n}-0000-7000-8000-000000000000" for n in (1, 2))


@pytest.fixture
def ps(mac):
    """A file that gets a line for each `ps`. While `hang` or `fail` is beside it, `ps` does so."""
    calls, program = mac.folder / "ps-calls", mac.folder / "bin/ps"
    calls.touch()
    program.write_text(
        f"#!/bin/sh\necho >>{calls}\n"
        f"while [ -e {mac.folder}/hang ]; do sleep 0.1; done\n"
        f"[ ! -e {mac.folder}/fail ] || exit 1\n"
        f'exec {shutil.which("ps")} "$@"\n'
    )
    program.chmod(0o755)
    return calls


def in_foreground(mac, pane):
    return mac.json("explain", pane)["evidence"]["foreground"]


def test_no_ps_runs_while_no_process_changes(mac, ps):
    scenario = FaultScenario(mac)
    before = ps.read_text()

    scenario.check_badges()
    mac.cli("list")
    mac.cli("explain", scenario.pane)

    assert before
    assert ps.read_text() == before


def test_sidecar_answers_while_ps_hangs_and_outlives_it(mac, ps):
    mac.load()
    pid, pane = wait_for(lambda: sidecar_pid(mac), 20), mac.window()
    (mac.folder / "hang").touch()
    ps.write_text("")

    mac.type(pane, str(stand_in.install(mac)))

    def answers_during_a_ps():
        hanging = [p for p in mac.processes() if str(ps.parent / "bin/ps") in p.info["cmdline"]]
        return hanging and sidecar_pid(mac) == pid and hanging[0].is_running()

    wait_for(answers_during_a_ps, 20)
    mac.wait_state(pane, "idle")
    assert "no key is typed until `ps` works" in mac.log()


def test_message_waits_until_ps_works(mac, ps):
    (mac.folder / "fail").touch()
    pane = composer.start(mac)

    assert mac.json("send", pane, "hello")["message"]["status"] == "held"

    (mac.folder / "fail").unlink()
    mac.wait_text(pane, "I read this: hello", 30)


def test_old_answer_does_not_stand_when_ps_fails(mac, ps):
    mac.load()
    pane = stand_in.start(mac)
    assert in_foreground(mac, pane)
    (mac.folder / "fail").touch()

    mac.keys(pane, "C-z")

    wait_badge(mac, pane, "paused")
    assert not in_foreground(mac, pane)


def test_agent_sent_to_the_background_between_two_looks_gets_no_key(mac):
    """Afterwards the pane has the same jobs, and tmux gives its program the same name."""
    redraws = stand_in.PROGRAM.replace("word = sys.stdin.readline()", "os.system('sleep 0.2')")
    stand_in.install(mac).write_text(redraws)
    mac.load()
    pane = mac.window()
    # Only then does tmux show the commands that it has run.
    mac.attach(120, 41)
    mac.type(pane, "bash -c 'codex; true'")
    agent = psutil.Process(mac.wait_state(pane, "idle")["pid"])
    sidecar, shell = psutil.Process(sidecar_pid(mac)), agent.parent().parent()

    sidecar.suspend()
    mac.keys(pane, "C-z")
    wait_for(lambda: agent.status() == psutil.STATUS_STOPPED)
    mac.type(pane, "bg")
    wait_for(lambda: psutil.STATUS_STOPPED not in [p.status() for p in shell.children(True)])
    sidecar.resume()
    mac.cli("send", pane, "hello")

    wait_for(lambda: not in_foreground(mac, pane))
    assert [message["status"] for message in mac.json("outbox")["messages"]] == ["held"]
    assert "paste-buffer -" not in mac.tmux("show-messages")
    mac.type(pane, "fg")
    wait_for(lambda: "paste-buffer -" in mac.tmux("show-messages"))


def test_agent_that_is_killed_in_silence_loses_its_badge(mac):
    composer.install(mac)
    pane = mac.window(f"{composer.COMMAND}; exec sleep 600")
    pid = mac.wait_state(pane, "idle")["pid"]

    os.kill(pid, signal.SIGTERM)

    wait_badge(mac, pane, "")


def test_rollout_that_codex_only_reads_is_not_its_own(new_server, tmp_path):
    mac = new_server(env={"CODEX_HOME": str(tmp_path)})
    stand_in.install(mac).write_text(stand_in.PROGRAM.replace("\ndef draw", HOLDS_ROLLOUTS, 1))
    mac.load()

    reader, writer = (mac.window(f"codex -- {each}") for each in (f"{OTHER}:r", f"{OWN}:a"))

    mac.wait_state(writer, "idle", conversation_id=OWN)
    mac.wait_state(reader, "idle", conversation_id=None)


def test_program_with_a_new_title_is_read_in_the_folder_that_tmux_was_given(new_server, tmp_path):
    """psutil loses its environment, and macOS hides that of the shell above it."""
    mac = new_server(env={"CLAUDE_CONFIG_DIR": str(tmp_path)})
    mac.load()
    pane = mac.window()
    mac.type(pane, """perl -e '$0 = "claude\\0\\0"; sleep 600'""")
    pid = wait_for(lambda: mac.agent(pane))["pid"]

    (tmp_path / "sessions").mkdir()
    status = {"pid": pid, "sessionId": "chosen", "status": "busy"}
    (tmp_path / f"sessions/{pid}.json").write_text(json.dumps(status))

    wait_badge(mac, pane, "running")
    assert mac.agent(pane)["conversation_id"] == "chosen"
