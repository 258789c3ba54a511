"""Bringing the real agents back after their server has died."""

import psutil
import pytest

from harness import AGENTS, wait_for
from harness.lab import first_prompt
from harness.menu import choose, open_menu
from harness.restoring import PLUGIN, live
from harness.resurrect import crash


@pytest.mark.parametrize("agent", AGENTS)
def test_lost_agent_returns_as_it_was_without_its_first_prompt(lab, agent):
    program = AGENTS[agent].split()[0]
    kind = program.partition("-")[0]
    lab.configure(f'[agents.{kind}]\ncommand = "{program}"')
    flags = {"claude": ["--verbose"], "gemini": ["--skip-trust"]}.get(agent, [])
    flags += ["--no-alt-screen"] * (agent in ("codex-0.144", "codex-embedded"))
    lab.load()
    pane = lab.start(agent, *flags, *first_prompt(agent, "SAY remembered"))
    wait_for(lambda: lab.model.events("turn_end"), 60)
    lab.cli("wait", pane, "--timeout", "60")
    lab.cli("send", pane, "SAY again", "--wait")
    lab.wait_state(pane, "complete", source="file")
    before = lab.json("rename", pane, "worker")["agent"]
    crash(lab)

    [back] = lab.json("restore")["agents"]

    assert back["status"] == "restored", back["reason"]
    assert set(flags) <= set(psutil.Process(back["agent"]["pid"]).cmdline())
    after = lab.json("send", "worker", "SAY more", "--wait")["agent"]
    same = ("conversation_id", "cwd", "name", "model", "permissions")
    assert {key: after[key] for key in same} == {key: before[key] for key in same}
    assert lab.prompts() == ["SAY remembered", "SAY again", "SAY more"]
    assert lab.json("restore")["agents"] == []


def test_menu_puts_claude_and_codex_back_in_the_window_that_they_shared(lab):
    lab.load()
    words = ("new-session", "-dP", "-F", "#{pane_id}", "-s", "the shop", "-c", lab.work)
    inside = {"TMUX": f"{lab.socket},0,0", "TMUX_PANE": lab.tmux(*words, "-x", 200, "-y", 50)}
    for kind, flags in (("claude", []), ("codex", ["--split"])):
        prompt = ("--prompt", f"SAY {kind}", "--wait")
        lab.cli("spawn", kind, "--name", kind, *flags, *prompt, env=inside)
        inside["TMUX_PANE"] = live(lab)[kind]["pane"]
    lab.tmux("move-window", "-s", inside["TMUX_PANE"], "-t", "the shop:4")
    before = {name: agent["conversation_id"] for name, agent in live(lab).items()}
    crash(lab, PLUGIN)
    terminal = lab.attach(200, 50)
    terminal.wait_text("2 agents lost (claude, codex): C-b A to restore", 30)

    open_menu(terminal)
    choose(terminal, "R", "Restoring")

    wait_for(lambda: "Restored claude, codex" in lab.tmux("show-messages"), 60, terminal.screen)
    places = {name: lab.format("#S:#I.#P #W", a["pane"]) for name, a in live(lab).items()}
    assert places == {"claude": "the shop:4.0 claude", "codex": "the shop:4.1 claude"}
    for name, conversation in before.items():
        assert (
            lab.json("send", name, "SAY more", "--wait")["agent"]["conversation_id"] == conversation
        )
    assert "lost" not in lab.format("#{E:@agents-summary}")
    assert lab.format("#S #{window_panes} #{pane_current_command}") == "main 1 bash"
