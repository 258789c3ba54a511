"""Claude Code and Codex behind a real sshd."""

import json
import shlex

import psutil
import pytest

from harness import gateways, wait_for

ROLE = 'It\'s a "role": $HOME `id` \\n; *'


@pytest.fixture
def ssh(lab):
    with gateways.sshd(lab) as command:
        yield command


def behind_ssh(lab, word):
    """The processes that have this among their arguments, and an sshd above them."""
    having = (p for p in lab.processes() if any(word in each for each in p.info["cmdline"] or ()))
    return [p for p in having if any("sshd" in above.name() for above in p.parents())]


@pytest.mark.parametrize("command", ["claude", "codex --no-daemon"])
def test_agent_started_by_hand_from_badge_to_death(lab, ssh, command):
    kind = command.split()[0]
    lab.load()
    pane = lab.window()
    lab.type(pane, shlex.join(ssh))
    lab.type(pane, command)
    agent = lab.wait_state(pane, "idle", timeout=60, kind=kind, remote="ssh")
    assert {agent[key] for key in ("cwd", "branch", "pid", "conversation_id")} == {None}
    refusal = lab.json("send", pane, "SAY never", check=False)
    assert refusal["error_detail"]["code"] == "not_permitted"

    lab.cli("adopt", pane, "--kind", kind)
    long = "a line\n" * 60 + "~~~\n~.bashrc\n~/src\nSAY one"
    answer = lab.json("send", pane, long, "--wait", "--timeout", "60", check=False)
    assert (answer["outcome"], answer["reply"]) == ("done", "one"), lab.screen(pane)
    lab.cli("send", pane, "SLOW 60")
    lab.wait_state(pane, "running")
    waiting = lab.json("send", pane, "touch typed")["message"]
    assert waiting["status"] == "held"

    # Killed, it leaves its frame and its title around the remote shell's prompt.
    for process in behind_ssh(lab, kind):
        process.kill()
    wait_for(lambda: not lab.option(pane, "@agent-state"), 20, lambda: lab.screen(pane))
    fates = {m["id"]: (m["status"], m["reason"]) for m in lab.json("outbox")["messages"]}
    assert fates[waiting["id"]] == ("failed", "agent_exited")
    assert "touch typed" not in lab.screen(pane)
    assert lab.prompts() == [long.replace("~~~\n", " ~~~\n "), "SLOW 60"]


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_spawn_through_ssh_and_stop_by_keys(lab, ssh, kind):
    command = [*ssh, kind]
    lab.configure(
        f'[presets.far]\nkind = "{kind}"\ncommand = {json.dumps(command)}\nrole = "odd"\n'
        f"[roles.odd]\nprompt = {json.dumps(ROLE)}\n"
    )
    answer = lab.json("spawn", "far", "--prompt", "SAY one", "--wait", "--timeout", "60")
    agent = answer["agent"]
    assert (answer["reply"], agent["remote"], agent["source"]) == ("one", "ssh", "screen")
    connection = psutil.Process(int(lab.format("#{pane_pid}", agent["pane"])))
    line = shlex.split(" ".join(connection.cmdline()[len(ssh) :]))
    assert not [word for word in line if "mcp" in word or "tmux" in word or "session" in word]
    assert line[-1].endswith((ROLE, json.dumps(ROLE)))
    assert behind_ssh(lab, line[-1])

    lab.cli("send", agent["pane"], "SLOW 60")
    lab.wait_text(agent["pane"], {"claude": "tick", "codex": "Working"}[kind], 30)
    assert lab.json("interrupt", agent["pane"])["agent"]["state"] == "idle"
    assert lab.json("stop", agent["pane"])["agent"]["reason"] == "stopped"
    assert "resume it there" in lab.json("resume", agent["name"], check=False)["error"]
