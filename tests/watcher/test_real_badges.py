"""The badge of a real agent, started by hand, with nothing configured."""

import json
import os
import signal
import time

import pytest

from harness import AGENTS, wait_for
from harness.codex_update import offer_update
from harness.lab import ASKING, CLAUDE_AND_CODEX, CODEXES, NEVER_SUSPENDED, clearing
from tmux_agents.core.decide import START_UP

every_agent = pytest.mark.parametrize("agent", AGENTS)


def take_turn(lab, pane, prompt, state="complete", **fields):
    ended = len(lab.model.events("prompt"))
    lab.prompt(pane, prompt)
    wait_for(lambda: len(lab.model.events("prompt")) > ended, 20, lambda: lab.screen(pane))
    return lab.wait_state(pane, state, **fields)


def states_until(watch, last):
    """The states that `watch` prints up to `last`, without repeats."""
    states = []
    for line in watch.stdout:
        state = json.loads(line)["agent"]["state"]
        states += [state] * (states[-1:] != [state])
        if state == last:
            break
    return states


def watching(lab):
    watch = lab.popen("watch")
    assert watch.stdout.readline()
    return watch


@pytest.mark.main_flow
@every_agent
def test_badge_goes_through_a_life_without_flicker(lab, agent):
    lab.load()
    lab.cli("report", "idle", "--pane", "%0")
    watch = watching(lab)
    pane = lab.start(agent)
    launched = time.monotonic()
    states = states_until(watch, "idle")
    # Gemini CLI and Qwen Code leave the shell's text on the screen while they load.
    is_late = time.monotonic() - launched > START_UP - 1
    if agent in ("gemini", "qwen") and is_late and "unknown" in states:
        del states[states.index("unknown") : -1]
    assert states in (["starting", "idle"], ["idle"])

    lab.prompt(pane, "SLOW 4")
    assert states_until(watch, "complete") in (
        ["running", "complete"],
        ["idle", "running", "complete"],
    )
    assert lab.model.events("turn_end")
    listed = lab.wait_state(pane, "complete", unseen=True, source="file")
    assert listed["name"] == agent.partition("-")[0] + "-1"
    assert (listed["cwd"], listed["branch"]) == (str(lab.work), "main")
    assert all(listed[key] for key in ("task", "conversation_id", "model"))
    assert listed["version"] or agent.startswith(("gemini", "pi"))

    lab.prompt(pane, "SLOW 30")
    os.kill(lab.wait_state(pane, "running")["pid"], signal.SIGKILL)
    assert states_until(watch, "exited")[-2:] == ["running", "exited"]
    wait_for(lambda: not lab.option(pane, "@agent-state"))
    assert lab.agent(pane) is None


@pytest.mark.main_flow
@pytest.mark.parametrize("agent", ASKING)
def test_badge_follows_refusal_approval_and_escape(lab, agent):
    pane = lab.ready(agent)

    take_turn(lab, pane, "RUN touch refused", "blocked", reason="permission")
    lab.keys(pane, "Escape")
    # Cline tells its model of the refusal, and the turn goes on.
    lab.wait_state(pane, "complete" if agent == "cline" else "idle")

    (lab.work / "linger").write_text("until [ -e seen ]; do sleep 0.1; done\n")
    take_turn(lab, pane, "RUN touch approved; sh linger", "blocked", reason="permission")
    lab.approve(pane)
    lab.wait_state(pane, "running")
    (lab.work / "seen").touch()
    lab.wait_state(pane, "complete")

    take_turn(lab, pane, "SLOW 60", "running")
    if agent == "claude":
        lab.wait_text(pane, "esc to interrupt")
    # Codex 0.144 ignores Esc once the reply streams, and Copilot CLI wants it twice at once.
    lab.keys(pane, "C-c" if agent in ("codex-0.144", "copilot") else "Escape")
    if agent == "opencode":
        lab.wait_text(pane, "again to interrupt")
        lab.keys(pane, "Escape")
    lab.wait_state(pane, "idle")
    assert not (lab.work / "refused").exists()


@every_agent
def test_badge_follows_error_suspension_and_a_new_conversation(lab, agent):
    pane = lab.ready(agent)

    take_turn(lab, pane, "FAIL 400", "error")
    first = take_turn(lab, pane, "SAY fine", source="file")

    lab.prompt(pane, clearing(agent))
    lab.wait_state(pane, "idle", id=first["id"], name=first["name"])
    if agent == "codex-0.144":
        # It drops an Enter until the new thread is set up.
        lab.wait_text(pane, "To continue this session")
    second = take_turn(lab, pane, "SAY again", source="file")
    assert second["conversation_id"] not in (None, first["conversation_id"])

    if agent in NEVER_SUSPENDED:
        return
    lab.keys(pane, "C-z")
    lab.wait_state(pane, "paused", reason="suspended")
    lab.type(pane, "fg")
    lab.wait_state(pane, "complete", id=first["id"])


@pytest.mark.parametrize("agent", CLAUDE_AND_CODEX)
def test_agent_runs_until_its_subagent_has_finished(lab, agent):
    pane = lab.ready(agent)
    watch = watching(lab)

    lab.prompt(pane, "SUB SLOW 4")

    assert states_until(watch, "complete")[-2:] == ["running", "complete"]
    first_prompt = lab.model.events("prompt")[0]["time"]
    assert lab.agent(pane)["since"] >= int(first_prompt + 4)


@every_agent
def test_model_menu_and_question_are_blocked(lab, agent):
    pane = lab.ready(agent, *(["-m", "lab-model"] if agent in CODEXES else []))

    lab.prompt(pane, "/model")
    lab.wait_state(pane, "blocked", reason="model_menu")
    lab.keys(pane, "Escape")
    lab.wait_state(pane, "idle")

    if agent in CODEXES:
        lab.keys(pane, "BTab")
        lab.wait_text(pane, "Plan mode")
    if agent in ASKING:
        take_turn(lab, pane, "ASK", "blocked", reason="question")


@pytest.mark.parametrize("agent", [*CLAUDE_AND_CODEX, "copilot", "gemini"])
def test_trust_dialog_is_blocked(lab, agent):
    stranger = lab.folder / "stranger"
    pane = lab.window()
    lab.load()
    lab.type(pane, f"git init -q {stranger} && cd {stranger} && {AGENTS[agent]}")

    lab.wait_state(pane, "blocked", reason="trust", cwd=str(stranger), timeout=60)


@pytest.mark.parametrize("agent", ["codex-0.144", "codex-embedded"])
def test_update_menu_of_a_codex_started_by_hand_is_blocked(lab, agent):
    version = offer_update(lab.home)
    lab.load()

    lab.wait_state(lab.start(agent), "blocked", reason="update_menu", timeout=60)

    assert json.loads(version.read_text())["dismissed_version"] is None


@pytest.mark.parametrize("agent", CODEXES)
def test_two_codexes_in_one_directory_are_told_apart(lab, agent):
    one, other = lab.ready(agent), lab.ready(agent)

    take_turn(lab, one, "SLOW 60", "running")
    failed = take_turn(lab, other, "FAIL 400", "error", source="file")
    running = wait_for(lambda: (found := lab.agent(one))["conversation_id"] and found)

    assert running["state"] == "running"
    for listed, prompt in ((running, "SLOW 60"), (failed, "FAIL 400")):
        [rollout] = lab.home.glob(f".codex/sessions/**/*{listed['conversation_id']}.jsonl")
        assert prompt in rollout.read_text()


@pytest.mark.parametrize("agent", CLAUDE_AND_CODEX)
def test_agent_that_ran_before_the_plugin_loaded_is_found(lab, agent):
    pane = lab.start(agent, "SAY early")
    wait_for(lambda: lab.model.events("turn_end"), 60)

    lab.load()

    lab.wait_state(pane, "complete")


def test_nested_one_shot_claude_is_not_an_agent(lab):
    pane = lab.ready("claude", "--allowedTools", "Bash")
    before = lab.agent(pane)

    after = take_turn(lab, pane, "RUN claude -p 'SAY nested'", timeout=60)

    assert "SAY nested" in [event["text"] for event in lab.model.events("prompt")]
    assert after["conversation_id"] == before["conversation_id"]
    assert [listed["id"] for listed in lab.json("list", "--all")["agents"]] == [before["id"]]


@pytest.mark.parametrize("agent", ["codex-0.144", "codex-embedded"])
def test_resizing_invents_no_turn(lab, agent):
    pane = lab.ready(agent)
    before = take_turn(lab, pane, "SAY once", source="file")
    watch = watching(lab)

    for size in ((59, 19), (20, 4), (160, 50)):
        lab.tmux.resize(pane, *size)
        wait_for(lambda: lab.screen(pane).strip())
        lab.cli("explain", pane)

    assert lab.wait_state(pane, "complete", conversation_id=before["conversation_id"])
    os.kill(before["pid"], signal.SIGKILL)
    assert set(states_until(watch, "exited")) <= {"complete", "unknown", "exited"}
