"""Real agents in calls that take long, or that return much."""

import json
import os
import re
import signal
import time

import psutil
import pytest

from harness import LAUNCHER, wait_for
from harness.lab import kind_of
from harness.puppet import Puppet

WAIT_FOR_BOB = 'MCP wait_for {"target": "bob", "until": "complete", "timeout": 3600}'
BOBS_REPLY = "I read this: reviewed"
BACKGROUND_SOON = "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS=1000"
OTHERS = ["codex", "codex-0.144", "gemini", "pi", "pi-1.10", "opencode"]


@pytest.fixture
def long_wait(request):
    """Tests that use this run only with `--long-wait SECONDS`."""
    return request.config.getoption("--long-wait")


def spawn(lab, program, name):
    kind, flags = kind_of(program), []
    lab.configure(f'[agents.{kind}]\ncommand = "{program}"')
    if kind == "gemini":
        lab.cli("hooks", "install", "--mcp", "gemini")
        flags = ["--permissions", "skip"]
    return lab.json("spawn", kind, "--name", name, *flags)["agent"]["pane"]


def claude_by_hand(lab, *variables, timeout=True):
    """Without `timeout`, its entry for our server is as the first release wrote it."""
    lab.cli("hooks", "install", "--mcp", "claude")
    if not timeout:
        file = lab.home / ".claude.json"
        settings = json.loads(file.read_text())
        del settings["mcpServers"]["tmux_agents"]["timeout"]
        file.write_text(json.dumps(settings))
    lab.load()
    pane = lab.window()
    lab.type(pane, " ".join([*variables, "claude --allowedTools=mcp__tmux_agents,Bash"]))
    lab.wait_state(pane, "idle", timeout=60)
    return pane


def results(lab):
    return [event["text"] for event in lab.model.events("tool_result")]


def outcome_of(command):
    output, errors = command.communicate(timeout=90)
    assert output, errors
    return json.loads(output)["outcome"]


def states_before(watch, moment, panes):
    watch.terminate()
    events = map(json.loads, watch.stdout)
    agents = [each["agent"] for each in events if each["t"] == "state" and each["time"] < moment]
    return {agent["state"] for agent in agents if agent["pane"] in panes}


def wait_through(lab, panes, seconds):
    """Have the agents wait for bob, who answers after that long. They must be running meanwhile."""
    Puppet(lab, "bob")
    sends = [lab.popen("send", pane, WAIT_FOR_BOB, "--wait", "--json") for pane in panes]
    for pane in panes:
        lab.wait_state(pane, "running")
    watch = lab.popen("watch")
    until = time.monotonic() + seconds

    while time.monotonic() < until:
        assert [send.poll() for send in sends] == [None] * len(panes), results(lab)
        time.sleep(0.5)
    answered_at = time.time()
    lab.cli("send", "bob", "reviewed")

    assert [outcome_of(send) for send in sends] == ["done"] * len(panes)
    assert sum(BOBS_REPLY in text for text in results(lab)) == len(panes), results(lab)
    assert states_before(watch, answered_at, panes) == {"running"}


@pytest.mark.timeout(4000)
def test_claude_waits_for_as_long_as_it_takes(lab, long_wait):
    wait_through(lab, [spawn(lab, "claude", "spawned"), claude_by_hand(lab)], long_wait)

    assert sum("moved to the background" in text for text in results(lab)) == (long_wait > 120)


@pytest.mark.timeout(4000)
def test_other_agents_wait_for_as_long_as_it_takes(lab, long_wait):
    wait_through(lab, [spawn(lab, each, f"a{n}") for n, each in enumerate(OTHERS)], long_wait)


def test_claude_that_we_start_is_told_to_keep_a_call_in_its_turn_and_how_long(lab):
    lab.tmux("set-environment", "-g", "MCP_TOOL_TIMEOUT", "2000")
    pane = spawn(lab, "claude", "ann")

    wait_through(lab, [pane], 5)

    variables = psutil.Process(lab.agent(pane)["pid"]).environ()
    assert variables["CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS"] == "0"


def test_progress_keeps_claude_from_giving_up_on_a_silent_call(lab):
    pane = claude_by_hand(lab, "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT=9000", timeout=False)

    wait_through(lab, [pane], 40)


@pytest.mark.parametrize("by", ["mcp", "shell"])
def test_claude_whose_wait_is_in_the_background_is_not_finished(lab, by):
    pane = claude_by_hand(lab, BACKGROUND_SOON)
    Puppet(lab, "bob")
    command = f"{LAUNCHER} wait bob --until complete"
    in_shell = json.dumps({"command": command, "timeout": 3000, "description": "Wait"})
    prompt = WAIT_FOR_BOB if by == "mcp" else f"MCP Bash {in_shell}"
    watch = lab.popen("watch")
    send = lab.popen("send", pane, prompt, "--wait", "--json")
    lab.wait_state(pane, "running", reason="waiting")
    assert "background" in results(lab)[0]

    old = lab.json("sidecar", "status")["pid"]
    os.kill(old, signal.SIGKILL)
    wait_for(lambda: lab.json("sidecar", "status", check=False).get("pid") not in (old, None), 30)
    assert lab.json("wait", pane, "--timeout", "5", check=False)["outcome"] == "timeout"
    assert send.poll() is None
    lab.cli("send", "bob", "reviewed")

    assert outcome_of(send) == "done"
    assert len(lab.model.events("turn_end")) == 2
    assert by == "shell" or BOBS_REPLY in results(lab)[-1]
    lab.wait_state(pane, "complete", unseen=True)
    went_on_at = lab.model.events("usage")[-1]["time"]
    assert states_before(watch, went_on_at, [pane]) - {"idle"} == {"running"}


def test_claude_whose_wait_is_in_the_background_can_be_interrupted_and_stopped(lab):
    pane = claude_by_hand(lab, BACKGROUND_SOON)
    Puppet(lab, "bob")
    lab.cli("send", pane, WAIT_FOR_BOB)
    lab.wait_state(pane, "running", reason="waiting")

    lab.cli("interrupt", pane)
    assert lab.json("send", pane, "SAY free", "--wait")["reply"] == "free"

    lab.cli("send", pane, WAIT_FOR_BOB.replace("3600", "3500"))
    lab.wait_state(pane, "running", reason="waiting")
    assert lab.json("stop", pane)["agent"]["state"] == "exited"


@pytest.mark.parametrize("program", ["claude", "codex", "codex-0.144", "pi"])
def test_wait_of_a_turn_that_a_person_cut_short_keeps_no_later_turn_open(lab, program):
    pane = spawn(lab, program, "ann")
    bob = Puppet(lab, "bob")
    lab.cli("send", pane, 'MCP send_message {"target": "bob", "message": "slow", "wait": true}')
    lab.wait_state(bob.pane, "running")
    wait_for(lambda: lab.json("outbox", "bob")["messages"][0]["status"] == "delivered")

    lab.keys(pane, "Escape")
    lab.wait_state(pane, "idle")

    assert lab.json("send", pane, "SAY free", "--wait", "--timeout", "60")["reply"] == "free"


@pytest.mark.parametrize("program", ["claude", "in the background", *OTHERS])
def test_model_can_read_all_of_a_long_reply(lab, program):
    words = [f"w{number:05}" for number in range(8000)]
    spawn(lab, "claude", "bob")
    in_background = program == "in the background"
    pane = claude_by_hand(lab, BACKGROUND_SOON) if in_background else spawn(lab, program, "ann")
    send = lab.popen("send", pane, WAIT_FOR_BOB, "--wait", "--json")
    lab.wait_state(pane, "running", reason="waiting" if in_background else None)

    lab.cli("send", "bob", f"SAY {' '.join(words)}", "--wait")
    assert outcome_of(send) == "done"
    first = results(lab)[-1]
    lab.cli("stop", "bob")
    cursor = re.search(r"cursor\W+(\w+-2)", first)[1]
    lab.cli("send", pane, f'MCP read_reply {{"target": "bob", "cursor": "{cursor}"}}', "--wait")

    parts = [re.search(r'"reply\\*": \\*"([w\d ]*)', text)[1] for text in (first, results(lab)[-1])]
    assert "".join(parts).split() == words
