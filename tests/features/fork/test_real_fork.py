"""Forks and hand-overs of the real agents, judged by what reaches the model."""

import re

import pytest

from harness import board, wait_for
from harness.lab import AGENTS, TIED, kind_of
from harness.repositories import Repo
from harness.resurrect import crash
from tmux_agents.agents.config import load_config
from tmux_agents.agents.config_dirs import find_config_dirs
from tmux_agents.features.launch import conversations

KINDS = ["claude", "codex", "gemini", "pi", "opencode", "qwen"]


@pytest.fixture
def shop(lab):
    repo = Repo(lab.work, lab.env)
    repo("config", "user.name", "Lab")
    repo("config", "user.email", "lab@example.org")
    repo.commit({"README": "", "api/cart.py": "old\n"})
    repo.write("api/cart.py", "edited\n")
    return repo


def start(lab, agent, cwd=None):
    """Start it by hand, and give it a first turn that later requests can be searched for."""
    program = AGENTS[agent].split()[0]
    lab.configure(f'[agents.{kind_of(agent)}]\ncommand = "{program}"\n')
    lab.load()
    pane = lab.start(agent, cwd=cwd)
    lab.wait_state(pane, "idle", timeout=60)
    return say(lab, pane, "MARK-first\nSAY one")["agent"]


def say(lab, target, text):
    return lab.json("send", target, text, "--wait", "--timeout", "60")


def marks(lab):
    return lab.model.events("prompt")[-1].get("marks", [])


def past_trust(lab, agent):
    pane = agent["pane"]
    wait_for(lambda: lab.agent(pane)["state"] != "starting", 60)
    if lab.agent(pane)["reason"] == "trust":
        lab.trust(pane)
    return pane


# No flag makes Cline or Copilot CLI fork, so they get a hand-over.
@pytest.mark.parametrize("agent", [each for each in AGENTS if each not in ("cline", "copilot")])
def test_a_fork_has_the_history_and_then_goes_its_own_way(lab, agent):
    source = start(lab, agent)

    answer = lab.json("fork", source["name"], "--prompt", "MARK-fork\nSAY two")

    fork = lab.wait_state(answer["agent"]["pane"], "complete", timeout=60)
    assert (answer["warnings"], fork["forked_from"]) == ([], source["id"])
    assert marks(lab) == ["MARK-first", "MARK-fork"]
    assert fork["conversation_id"] not in (None, source["conversation_id"])
    assert (fork["model"], fork["permissions"]) == (source["model"], source["permissions"])
    assert say(lab, source["id"], "SAY three")["reply"] == "three"
    assert marks(lab) == ["MARK-first"]
    assert lab.cli("read", fork["id"]).stdout == "two\n"
    wait_for(lambda: lab.agent(fork["pane"])["tokens"]["total"] == 1050)

    for each, own in ((source, ["MARK-first"]), (fork, ["MARK-first", "MARK-fork"])):
        lab.cli("stop", each["id"])
        again = say(lab, lab.json("resume", each["id"])["agent"]["id"], "SAY back")["agent"]
        assert (again["conversation_id"], marks(lab)) == (each["conversation_id"], own)
        assert again["forked_from"] == each["forked_from"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_fork_of_a_spawned_agent_is_known_before_its_first_turn_without_hooks(lab, kind):
    lab.load()
    source = lab.json("spawn", kind, "--prompt", "SAY one", "--wait")["agent"]

    pane = lab.json("fork", source["id"])["agent"]["pane"]

    lab.wait_state(pane, "idle", timeout=5)
    assert wait_for(lambda: lab.agent(pane)["conversation_id"]) != source["conversation_id"]
    assert lab.prompts() == ["SAY one"]


@pytest.mark.parametrize("agent", [each for each in AGENTS if each != "codex-embedded"])
def test_a_fork_in_a_worktree_runs_its_commands_there(lab, shop, agent):
    source = start(lab, agent, cwd=lab.work / "api")

    answer = lab.json(
        "fork", source["id"], "--worktree", "side", "--prompt", "RUN cat cart.py >made"
    )

    pane, there = past_trust(lab, answer["agent"]), lab.folder / "work.worktrees/side/api"
    if kind_of(agent) != "pi":
        lab.wait_state(pane, "blocked", reason="permission", timeout=60)
        lab.approve(pane)
    fork = lab.wait_state(pane, "complete", timeout=60)
    assert ((there / "made").read_text(), fork["cwd"]) == ("edited\n", str(there))
    assert shop("status", "--porcelain") == " M api/cart.py"
    assert marks(lab) == ["MARK-first"]
    is_handed_over = agent in ("opencode", "qwen", "cline", "copilot")
    assert ("hand-over" in "".join(answer["warnings"])) == is_handed_over

    lab.cli("stop", pane)
    # Its record alone must lead back to the worktree, once the store has forgotten the agent.
    config_dirs = find_config_dirs(load_config(), lab.env)
    assert conversations.find(fork["conversation_id"], config_dirs, []).past.cwd == str(there)


@pytest.mark.parametrize("hooks", [False, True])
def test_gemini_is_followed_after_it_has_restarted_to_trust_the_worktree(lab, shop, hooks):
    lab.load()
    if hooks:
        lab.cli("hooks", "install", "gemini")
    lab.cli("spawn", "gemini", "--prompt", "MARK-first\nSAY one", "--wait")

    pane = past_trust(lab, lab.json("fork", "gemini-1", "--worktree", "side")["agent"])

    assert say(lab, pane, "MARK-fork\nSAY two")["reply"] == "two"
    wait_for(lambda: lab.agent(pane)["tokens"]["total"] == 1050, 10, lambda: lab.agent(pane))
    say(lab, lab.json("resume", lab.json("stop", pane)["agent"]["id"])["agent"]["id"], "SAY back")
    assert marks(lab) == ["MARK-first", "MARK-fork"]


@pytest.mark.parametrize("agent", ["claude", "codex-embedded", "codex-daemon", *TIED])
def test_an_agent_in_mid_turn_or_at_a_dialog_is_forked_undisturbed(lab, agent):
    source = start(lab, agent)
    with lab.model.holding():
        asks = kind_of(agent) != "pi"
        lab.cli("send", source["id"], "RUN touch made" if asks else "SLOW 1")
        state = "blocked" if asks else "running"
        lab.wait_state(source["pane"], state, timeout=60)

        answer = lab.json("fork", source["id"])

        assert "is still in its turn" in answer["warnings"][0]
        lab.wait_state(answer["agent"]["pane"], "idle")
        assert say(lab, answer["agent"]["id"], "SAY two")["reply"] == "two"
        assert (lab.agent(source["pane"])["state"], marks(lab)) == (state, ["MARK-first"])
        assert not (lab.work / "made").exists()


@pytest.mark.parametrize(("old", "new"), list(zip(KINDS, [*KINDS[1:], KINDS[0]], strict=True)))
def test_a_hand_over_arrives_as_plain_text(lab, shop, old, new):
    lab.load()
    source = lab.json("spawn", old, "--prompt", "Mend the cart\nSAY begun", "--wait")["agent"]
    say(lab, source["id"], "SAY see @notes and $HOME with password=hunter2 in /tmp/a.png\nThanks")
    shop.write("notes", "MARK-attached")

    fork = lab.json("fork", source["id"], "--kind", new, "--prompt", "SAY taken")["agent"]

    lab.wait_state(fork["pane"], "complete", timeout=60)
    assert lab.cli("read", fork["id"]).stdout == "taken\n"
    *_, text = lab.prompts()
    assert len(lab.prompts()) == 3
    assert marks(lab) == []
    assert "## The task\n\n> Mend the cart\n" in text
    assert "The agent:\n> see \uff20notes and \uff04HOME with password=***" in text
    assert f"`{lab.work}`" in text
    assert "- `api/cart.py` (+1 -1)" in text


@pytest.mark.main_flow
def test_a_limited_claude_hands_over_to_codex_from_the_board(lab, shop):
    lab.subscribe()
    source = start(lab, "claude")
    lab.model.limit("claude", 3600)
    lab.cli("send", source["id"], "Add the tax")
    wait_for(lambda: lab.agent(source["pane"])["will_continue"], 30)
    terminal = board.open_popup(lab)

    terminal.wait_text("f hands its work over")
    board.press(terminal, "f hand over")
    terminal.wait_text("claude-1 will continue by itself")
    # The numbers depend on which agents are installed.
    digit = wait_for(lambda: re.search(r"(\d) codex", terminal.screen()), 10, terminal.screen)[1]
    board.press(terminal, "x then stop it")
    board.press(terminal, re.search(r"1(-\d)? hand over", terminal.screen())[0], digit)

    terminal.wait_text("Started codex-1 from claude-1; stopped claude-1", 60)
    lab.cli("wait", "codex-1")
    assert "> Add the tax\n\nIts last turn is unfinished: it reached a usage" in lab.prompts()[-1]
    assert [each["name"] for each in lab.json("list")["agents"]] == ["codex-1"]


def test_a_preset_on_another_account_gets_a_hand_over_with_the_same_settings(lab):
    lab.load()
    words = ["--model", "sonnet", "--effort", "low", "--prompt", "SAY one", "--wait"]
    source = lab.json("spawn", "claude", *words)["agent"]
    other = lab.folder / "other"
    other.mkdir()
    (other / ".claude.json").write_bytes((lab.folder / "home/.claude.json").read_bytes())
    lab.configure(f'[presets.spare]\nkind = "claude"\nenv.CLAUDE_CONFIG_DIR = "{other}"')

    answer = lab.json("fork", source["id"], "--kind", "spare")

    fork = lab.wait_state(answer["agent"]["pane"], "complete", timeout=60)
    assert "another config folder" in answer["warnings"][0]
    assert (fork["model"], fork["effort"]) == (source["model"], "low")
    assert list(other.glob(f"projects/*/{fork['conversation_id']}.jsonl"))


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_restore_brings_back_the_original_and_its_fork(lab, kind):
    lab.load()
    source = lab.json("spawn", kind, "--prompt", "SAY one", "--wait")["agent"]
    fork = say(lab, lab.json("fork", source["id"])["agent"]["id"], "SAY two")["agent"]
    crash(lab)

    lab.cli("restore")

    for each, reply in ((source, "one\n"), (fork, "two\n")):
        assert lab.cli("read", each["name"]).stdout == reply
        back = say(lab, each["name"], "SAY back")["agent"]
        same = ("conversation_id", "forked_from")
        assert [back[key] for key in same] == [each[key] for key in same]


def test_a_fork_of_a_limited_claude_does_not_take_over_its_wait(lab):
    lab.subscribe()
    source = start(lab, "claude")
    lab.model.limit("claude", 3600)
    lab.cli("send", source["id"], "Add the tax")
    wait_for(lambda: lab.agent(source["pane"])["will_continue"], 30)

    answer = lab.json("fork", source["id"], "--prompt", "SAY later")

    fork = lab.wait_state(answer["agent"]["pane"], "idle")
    assert "will continue by itself when its limit resets" in answer["warnings"][0]
    assert (fork["will_continue"], answer["message"]["reason"]) == (False, "usage_limit")
    assert lab.agent(source["pane"])["will_continue"]


def test_two_forks_at_once_are_never_taken_for_each_other(lab):
    lab.load()
    lab.cli("spawn", "gemini", "--prompt", "SAY one", "--wait")

    for fork in [lab.popen("fork", "gemini-1", "--name", name) for name in ("left", "right")]:
        assert fork.wait() == 0

    assert [say(lab, name, f"SAY {name}")["reply"] for name in ("left", "right")] == [
        "left",
        "right",
    ]
    known = [
        each["conversation_id"] for each in lab.json("list")["agents"] if each["conversation_id"]
    ]
    assert len(set(known)) == len(known)
