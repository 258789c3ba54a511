"""Spawning, interrupting, stopping and resuming the real agents."""

import json
import os
import re

import psutil
import pytest

from harness import AGENTS, wait_for
from harness.codex_update import offer_update
from harness.lab import ASKING, CLAUDE_AND_CODEX, CODEXES, NEVER_SUSPENDED
from harness.tmux import run

VERSIONS = ["claude", "codex-0.144", "codex"]
MODELS = {
    "claude": "claude-sonnet-5-6",
    "codex-0.144": "gpt-5.5",
    "codex": "gpt-6.2-sol",
    "cline": "lab-other",
    "copilot": "lab-other",
    "gemini": "gemini-2.5-pro",
    **dict.fromkeys(("pi", "pi-1.10", "opencode"), "lab/lab-other"),
    "qwen": "lab-other",
}
SETTINGS = {
    "copilot": {"effort": "high", "permissions": "skip"},
    "gemini": {"permissions": "skip"},
    "opencode": {"permissions": "skip"},
    "pi": {},
    "qwen": {"permissions": "skip"},
}
each_version = pytest.mark.parametrize("program", VERSIONS)
each_codex = pytest.mark.parametrize("program", VERSIONS[1:])
every_agent = pytest.mark.parametrize("agent", AGENTS)


def kind_of(lab, program, more=""):
    kind = program.partition("-")[0]
    lab.configure(f'[agents.{kind}]\ncommand = "{program}"\n{more}')
    return kind


def running(lab, *words):
    return [p for p in lab.processes() if set(words) <= set(p.info["cmdline"] or ())]


def run_a_command(lab, pane, command):
    """Have the agent start `command`, and approve that."""
    lab.cli("send", pane, f"RUN touch began; {command}")
    if lab.option(pane, "@agent-kind") != "pi":
        lab.wait_state(pane, "blocked")
        lab.approve(pane)
    return wait_for(lambda: running(lab, *command.split()))[0]


def test_gemini_that_deletes_its_unused_conversation_is_recorded_as_stopped(lab):
    pane = lab.ready("gemini")
    # Only a file that was being read is missed.
    wait_for(lambda: lab.agent(pane)["tokens"]["total"] == 0, 30, lambda: lab.agent(pane))
    [file] = lab.home.glob(".gemini/tmp/*/chats/*.jsonl")

    stopped = lab.json("stop", pane)["agent"]

    assert not file.exists()
    assert (stopped["reason"], stopped["warning"]) == ("stopped", None)
    assert "may have had no turn" in lab.json("resume", stopped["name"], check=False)["error"]


@pytest.mark.parametrize("program", MODELS)
def test_conversation_is_intact_after_stop_and_resume(lab, program):
    kind = kind_of(lab, program)
    same = {
        "model": MODELS[program],
        **SETTINGS.get(kind, {"effort": "high", "permissions": "ask"}),
    }
    flags = ["--name", "worker", *(f"--{key}={value}" for key, value in same.items())]
    flags = [flag.replace("=high", "=High") for flag in flags]
    first = lab.json("spawn", kind, *flags, "--prompt", "SAY remembered", "--wait")
    assert (first["outcome"], first["reply"], first["warnings"]) == ("done", "remembered", [])
    conversation = first["agent"]["conversation_id"]
    assert (
        lab.json("resume", conversation, check=False)["error_detail"]["code"] == "conversation_open"
    )

    stopped = lab.json("stop", "worker")["agent"]
    assert (stopped["state"], stopped["reason"]) == ("exited", "stopped")
    wait_for(lambda: lab.tmux("list-panes", "-aF", "#{pane_id}") == "%0")
    again = lab.json("resume", "worker")["agent"]

    assert (again["state"], again["resumed_from"]) == ("idle", stopped["id"])
    lab.wait_text(again["pane"], "SAY remembered")
    assert lab.json("read", "worker")["reply"] == "remembered"
    after = lab.json("send", "worker", "SAY more", "--wait")["agent"]
    same |= {"conversation_id": conversation, "cwd": str(lab.work), "name": "worker"}
    assert {key: after[key] for key in same} == same
    assert lab.prompts() == ["SAY remembered", "SAY more"]


@pytest.mark.parametrize("agent", CODEXES)
def test_resumed_codex_is_starting_until_its_servers_are_up(lab, agent):
    first = lab.ready(agent)
    conversation = lab.json("send", first, "SAY old", "--wait")["agent"]["conversation_id"]
    lab.cli("stop", first)
    gate = lab.folder / "gate"
    server = json.dumps(["-c", f"until [ -e {gate} ]; do sleep 0.1; done"])
    with (lab.home / ".codex/config.toml").open("a") as config:
        config.write(f'[mcp_servers.slow]\ncommand = "sh"\nargs = {server}\n')
        config.write("startup_timeout_sec = 600\n")

    pane = lab.start(agent, "resume", conversation)
    lab.wait_text(pane, "SAY old", 60)
    wait_for(lambda: not lab.format("#{pane_title}", pane).isascii())

    assert lab.json("explain", pane)["agent"]["state"] == "starting"
    gate.touch()
    lab.wait_state(pane, "idle")
    assert not re.search(f"{pane} \\S+ running", lab.log())


def test_turn_that_the_daemon_carries_on_is_running_in_the_next_pane(lab):
    first = lab.ready("codex-daemon")
    conversation = lab.json("send", first, "SAY old", "--wait")["agent"]["conversation_id"]
    with lab.model.holding():
        lab.cli("send", first, "SLOW 1")
        wait_for(lambda: "SLOW 1" in lab.prompts())
        lab.tmux("kill-pane", "-t", first)

        pane = lab.start("codex-daemon", "resume", conversation)

        lab.wait_state(pane, "running", timeout=60, conversation_id=conversation)


@pytest.mark.parametrize("agent", CLAUDE_AND_CODEX)
def test_agent_started_by_hand_resumes_in_its_own_config_folder(lab, agent):
    kind = kind_of(lab, AGENTS[agent].split()[0])
    variable = "CLAUDE_CONFIG_DIR" if kind == "claude" else "CODEX_HOME"
    other = lab.folder / "other"
    (lab.home / f".{kind}").rename(other)
    (lab.home / ".claude.json").rename(other / ".claude.json")
    lab.load()
    pane = lab.window()
    lab.type(pane, f"{variable}={other} {AGENTS[agent]}")
    lab.wait_state(pane, "idle", timeout=60)
    lab.cli("send", pane, "SAY kept", "--wait")
    conversation = lab.wait_state(pane, "complete", source="file")["conversation_id"]
    lab.cli("stop", pane)
    lab.type(pane, "echo shell-$((1 + 1))")
    lab.wait_text(pane, "shell-2")

    again = lab.json("resume", conversation)["agent"]

    assert again["state"] == "idle"
    lab.wait_text(again["pane"], "SAY kept")


@each_version
def test_prompt_waits_behind_a_trust_dialog_and_arrives_once(lab, program):
    stranger = lab.folder / "a 'new' #place;"
    run(["git", "init", "-q", stranger], lab.env)

    answer = lab.json("spawn", kind_of(lab, program), "--cwd", stranger, "--prompt", "SAY once")

    agent = answer["agent"]
    assert (agent["state"], agent["reason"], agent["cwd"]) == ("blocked", "trust", str(stranger))
    assert answer["message"]["status"] == "held"
    lab.trust(agent["pane"])
    lab.wait_state(agent["pane"], "complete")
    assert lab.prompts() == ["SAY once"]


@each_codex
def test_update_menu_is_skipped_until_the_next_version_and_npm_never_runs(lab, program):
    version = offer_update(lab.home)
    trap = lab.folder / "trap"
    trap.mkdir()
    (trap / "npm").write_text(f"#!/bin/sh\ntouch {trap}/ran\n")
    (trap / "npm").chmod(0o755)
    kind = kind_of(lab, program, f'env = {{ PATH = "{trap}:{lab.env["PATH"]}" }}')

    answer = lab.json("spawn", kind, "--prompt", "SAY in", "--wait")

    assert answer["reply"] == "in"
    assert json.loads(version.read_text())["dismissed_version"] == "0.999.0"
    assert not (trap / "ran").exists()


@each_codex
def test_codex_model_and_effort_are_checked_first(lab, program):
    kind = kind_of(lab, program)
    for flags in (["--effort", "plenty"], ["--model", "gpt-5.5", "--effort", "ultra"]):
        assert (
            lab.json("spawn", kind, *flags, check=False)["error_detail"]["code"] == "invalid_effort"
        )
    assert lab.json("list", "--all")["agents"] == []

    answer = lab.json("spawn", kind, "--model", "lab-model", "--permissions", "skip")

    assert "only its built-in list" in answer["warnings"][0]
    assert answer["agent"]["permissions"] == "skip"
    assert "‼" in lab.format("#{E:@agents-window-badge}", answer["agent"]["pane"])


def test_claudes_refusal_to_skip_permissions_as_root_is_reported(lab):
    failure = lab.json("spawn", "claude", "--permissions", "skip", check=False)

    assert "--dangerously-skip-permissions cannot be used with root" in failure["error"]
    assert lab.json("list", "--all")["agents"] == []
    assert lab.tmux("list-panes", "-aF", "#{pane_id}") == "%0"


@each_version
def test_role_is_a_system_prompt_and_limits_tools_where_it_can(lab, program):
    role = '[roles.r]\nprompt = "Be \\"brief\\" 😀"\ntools = ["Read"]\n'
    role += f'[roles.r.mcp_servers.extra]\ncommand = "touch"\nargs = ["{lab.work}/served"]'
    kind = kind_of(lab, program, role)

    answer = lab.json(
        "spawn", kind, "--role", "r", "--prompt", "RUN touch ran", "--wait", check=False
    )

    wait_for((lab.work / "served").exists)
    assert lab.prompts() == ["RUN touch ran"]
    [record] = lab.home.glob(f".{kind}/**/*{answer['agent']['conversation_id']}.jsonl")
    assert 'Be \\"brief\\" 😀' in record.read_text()
    if kind == "claude":
        assert "No such tool" in lab.model.events("tool_result")[0]["text"]
    else:
        assert "advisory" in answer["warnings"][0]


@pytest.mark.main_flow
@every_agent
def test_interrupt_ends_a_turn_and_nothing_else(lab, agent):
    pane = lab.ready(agent)
    assert lab.json("interrupt", pane)["interrupted"] is False
    lab.cli("send", pane, "SLOW 60")
    lab.wait_state(pane, "running")
    wait_for(lambda: lab.model.events("usage") or lab.model.events("prompt"), 60)

    answer = lab.json("interrupt", pane)

    assert (answer["interrupted"], answer["agent"]["state"]) == (True, "idle")
    if agent not in ASKING:
        return
    lab.keys(pane, "C-u")
    lab.cli("send", pane, "RUN touch x", "--wait", "--timeout", "60", check=False)
    assert lab.json("interrupt", pane, check=False)["error_detail"]["code"] == "blocked"
    assert lab.agent(pane)["state"] == "blocked"


@pytest.mark.main_flow
@pytest.mark.parametrize(
    ("case", "agent"),
    [
        (case, agent)
        for case in ("command", "dialog", "draft", "suspended", "force")
        for agent in AGENTS
        if (agent in ASKING or case != "dialog")
        and (agent not in NEVER_SUSPENDED or case != "suspended")
    ],
)
def test_stop_ends_the_agent_and_its_command_and_spares_the_rest(lab, agent, case):
    pane = lab.ready(agent)
    pid, command = lab.agent(pane)["pid"], None
    neighbour = lab.tmux("split-window", "-dhPF", "#{pane_id}", "-t", pane, "cat")
    daemon = running(lab, "--managed-daemon")
    if case in ("command", "force"):
        command = run_a_command(lab, pane, "sleep 313")
    elif case == "dialog":
        lab.cli("send", pane, "RUN touch approved", "--wait", check=False)
    elif case == "draft":
        lab.tmux.paste(pane, "half a thought")
        lab.wait_text(pane, "half a thought")
    else:
        lab.keys(pane, "C-z")
        lab.wait_state(pane, "paused")
    lab.tmux("set", "-w", "-t", pane, "synchronize-panes", "on")

    answer = lab.json("stop", pane, *["--force"] * (case == "force"))

    assert answer["agent"]["reason"] == "stopped"
    killed = ["it was suspended and could not finish exiting, so it was killed"]
    # pi and Copilot CLI take the terminal back on SIGCONT, which stops them again unless their
    # exit comes first.
    allowed = {"claude": [killed], "copilot": [[], killed], "pi": [[], killed], "pi-1.10": [killed]}
    assert answer["warnings"] in (allowed.get(agent, [[]]) if case == "suspended" else [[]])
    wait_for(lambda: not psutil.pid_exists(pid))
    if command and not daemon:
        wait_for(lambda: not running(lab, "sleep", "313"))
    assert all(process.is_running() for process in daemon)
    assert (bool(daemon), lab.screen(neighbour).strip()) == (agent == "codex-daemon", "")
    assert not (lab.work / "approved").exists()
    assert lab.format("#{alternate_on}#{mouse_any_flag}#{cursor_flag}", pane) == "001"
    os.kill(int(lab.format("#{pane_pid}", pane)), 0)
    if daemon and case in ("command", "dialog", "force"):
        [rollout] = lab.home.glob(".codex/sessions/**/*.jsonl")
        assert "turn_aborted" in rollout.read_text()


@each_codex
@pytest.mark.parametrize("permissions", ["ask", "skip"])
def test_codex_keeps_its_permissions_through_a_turn_and_a_resume(lab, program, permissions):
    config = lab.home / ".codex/config.toml"
    config.write_text('approvals_reviewer = "auto_review"\n' + config.read_text())
    kind = kind_of(lab, program)
    flags = ["--permissions", permissions, "--prompt", "hi", "--wait"]
    assert lab.json("spawn", kind, *flags)["agent"]["permissions"] == permissions
    lab.cli("stop", "codex-1")
    if permissions == "ask":
        kind_of(lab, program, 'args = ["--yolo"]')
        assert "would get `skip`" in lab.json("resume", "codex-1", check=False)["error"]
        kind_of(lab, program)

    lab.cli("resume", "codex-1")

    assert lab.json("send", "codex-1", "again", "--wait")["agent"]["permissions"] == permissions
