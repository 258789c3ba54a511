"""An agent is followed when its conversation moves, and the screen decides if it cannot be."""

import os
import signal

import pytest

from harness import wait_for
from harness.rewinding import rewind_codex
from harness.tmux import run

CURRENT_CODEXES = ["codex-embedded", "codex-daemon"]
CALL = 1050
SPENDERS = ("user", "subagent")


@pytest.fixture
def project(lab):
    """The lab's directory, with the commit that a worktree needs and a folder `sub`."""
    identity = ["-c", "user.name=Lab", "-c", "user.email=lab@example.com"]
    run(["git", *identity, "commit", "-q", "--allow-empty", "-m", "Start"], lab.env, cwd=lab.work)
    (lab.work / "sub").mkdir()
    return lab.work


def ask(lab, pane, word):
    """Have the agent say a word, and check the answer and `read`. Return the agent."""
    answer = lab.json("send", pane, f"SAY {word}", "--wait", "--timeout", "60")
    assert (answer["message"]["status"], answer["reply"]) == ("delivered", word), answer
    assert lab.cli("read", pane).stdout == f"{word}\n"
    return answer["agent"]


def expect_calls(lab, pane, calls, lifetime=None, *, partial=False):
    wanted = (CALL * calls, CALL * (lifetime or calls), partial)

    def counted():
        tokens = lab.agent(pane)["tokens"]
        return (tokens["total"], tokens["lifetime_total"], tokens["partial"]) == wanted

    wait_for(counted, 10, lambda: (wanted, lab.agent(pane)))


def fail(lab, pane):
    answer = lab.json("send", pane, "FAIL 400", "--wait", "--timeout", "60", check=False)
    assert (answer["outcome"], answer["message"]["status"]) == ("error", "delivered"), answer
    lab.wait_state(pane, "error")


def restart_sidecar(lab):
    os.kill(lab.json("sidecar", "status")["pid"], signal.SIGKILL)


def wait_warning(lab, pane):
    warning = wait_for(lambda: lab.agent(pane)["warning"], 10, lambda: lab.agent(pane))
    assert "come from the screen" in warning


@pytest.mark.parametrize("how", ["worktree", "cd"])
def test_claude_is_followed_into_another_directory(lab, project, how):
    pane = lab.ready("claude")
    conversation = ask(lab, pane, "one")["conversation_id"]
    if how == "worktree":
        place, branch, calls = project / ".claude/worktrees/fix", "worktree-fix", 3
        answer = lab.json("send", pane, 'MCP EnterWorktree {"name": "fix"}', "--wait")
        assert answer["reply"] == "done"
    else:
        place, branch, calls = project / "sub", "main", 1
        lab.cli("send", pane, "/cd sub", "--command")
    lab.wait_state(pane, "complete", cwd=str(place), branch=branch)
    expect_calls(lab, pane, calls)
    # When it quits, Claude removes a worktree that has no changes.
    (place / "notes").touch()

    assert ask(lab, pane, "two")["source"] == "file"
    expect_calls(lab, pane, calls + 1)
    restart_sidecar(lab)
    expect_calls(lab, pane, calls + 1)
    fail(lab, pane)
    lab.wait_state(pane, "error", reason="api_error", warning=None)

    again = lab.json("resume", lab.json("stop", pane)["agent"]["id"])["agent"]
    lab.wait_state(again["pane"], "idle", cwd=str(place), conversation_id=conversation)
    ask(lab, again["pane"], "three")
    expect_calls(lab, again["pane"], 1, calls + 2)


def test_claude_that_starts_in_a_worktree_is_followed_out_of_it(lab, project):
    pane = lab.ready("claude", "-w", "fix")
    assert ask(lab, pane, "one")["cwd"] == str(project / ".claude/worktrees/fix")
    lab.cli("send", pane, "SUB SAY deep", "--wait", "--timeout", "60")
    lab.wait_state(pane, "complete", subagents=1)

    lab.cli("send", pane, 'MCP ExitWorktree {"action": "keep"}')

    lab.wait_state(pane, "complete", cwd=str(project), branch="main")
    ask(lab, pane, "two")
    # The subagent's result may or may not take a call of its own.
    calls = lab.model.events("usage") + lab.model.events("subagent_usage")
    expect_calls(lab, pane, sum(call.get("source", "user") in SPENDERS for call in calls))
    lab.wait_state(pane, "complete", subagents=1, warning=None)


def test_claude_is_resumed_in_the_project_once_its_worktree_is_gone(lab, project):
    pane = lab.ready("claude")
    ask(lab, pane, "one")
    lab.cli("send", pane, 'MCP EnterWorktree {"name": "fix"}')
    worktree = project / ".claude/worktrees/fix"
    lab.wait_state(pane, "complete", cwd=str(worktree))
    (worktree / "notes").touch()
    stopped = lab.json("stop", pane)["agent"]
    run(["git", "worktree", "remove", "-ff", worktree], lab.env, cwd=project)

    answer = lab.json("resume", stopped["id"])

    assert f"{worktree} is gone" in answer["warnings"][0]
    assert ask(lab, answer["agent"]["pane"], "two")["cwd"] == str(project)


def test_claude_that_keeps_no_history_is_read_from_its_screen(lab):
    lab.load()
    pane = lab.window("CLAUDE_CODE_SKIP_PROMPT_HISTORY=1 claude")
    lab.wait_state(pane, "idle", timeout=60, warning=None)

    for word in ("one", "two", "two"):
        assert ask(lab, pane, word)["state"] == "complete"

    wait_warning(lab, pane)
    lab.cli("send", pane, "SLOW 60")
    lab.wait_text(pane, "tick")
    assert lab.json("interrupt", pane)["agent"]["state"] == "idle"
    fail(lab, pane)


def test_claude_that_adds_nothing_to_a_resumed_transcript_is_read_from_its_screen(lab):
    first = lab.ready("claude")
    conversation = ask(lab, first, "one")["conversation_id"]
    lab.cli("stop", first)
    pane = lab.window(f"CLAUDE_CODE_SKIP_PROMPT_HISTORY=1 claude --resume {conversation}")
    lab.wait_state(pane, "idle", timeout=60)

    lab.prompt(pane, "SAY two")

    lab.wait_state(pane, "complete", source="screen")
    wait_warning(lab, pane)
    assert lab.cli("read", pane).stdout == "two\n"
    ask(lab, pane, "three")


def test_codex_under_its_daemon_is_followed_into_its_own_worktree(lab, project):
    pane = lab.ready("codex-daemon", "--worktree")
    [worktree] = lab.home.glob(".codex/worktrees/*/work")
    lab.wait_state(pane, "idle", cwd=str(worktree))

    ask(lab, pane, "one")

    expect_calls(lab, pane, 1)
    agent = lab.wait_state(pane, "complete", cwd=str(worktree), source="file", warning=None)
    assert list(lab.home.glob(f".codex/sessions/*/*/*/*-{agent['conversation_id']}.jsonl"))


def test_codex_worktree_is_found_in_a_pane_too_narrow_to_show_its_path(lab, project):
    lab.load()
    pane = lab.window()
    lab.tmux.resize(pane, 40, 30)
    lab.type(pane, "codex --worktree")
    lab.wait_state(pane, "idle", timeout=60)

    ask(lab, pane, "one")

    [worktree] = lab.home.glob(".codex/worktrees/*/work")
    lab.wait_state(pane, "complete", cwd=str(worktree), source="file")


@pytest.mark.parametrize("agent", CURRENT_CODEXES)
def test_codex_thread_stays_one_conversation_through_rewinds(lab, agent):
    pane = lab.ready(agent)
    ask(lab, pane, "one")
    ask(lab, pane, "two")
    conversation = lab.wait_state(pane, "complete", source="file")["conversation_id"]

    rewind_codex(lab, pane, "SAY two")
    wait_for(lambda: lab.cli("read", pane, check=False).stdout == "one\n")
    ask(lab, pane, "three")
    expect_calls(lab, pane, 3)

    refusal = lab.json("resume", conversation, check=False)
    assert refusal["error_detail"]["code"] == "conversation_open"
    stopped = lab.json("stop", pane)["agent"]
    again = lab.json("resume", stopped["id"])["agent"]["pane"]
    lab.wait_state(again, "idle", conversation_id=conversation)
    assert lab.cli("read", again).stdout == "three\n"
    expect_calls(lab, again, 0, 3)


def test_rewound_codex_thread_that_an_unwatched_pane_has_open_is_not_resumed(lab):
    pane = lab.ready("codex-embedded")
    ask(lab, pane, "one")
    conversation = ask(lab, pane, "two")["conversation_id"]
    rewind_codex(lab, pane, "SAY two")
    lab.tmux("set-option", "-p", "-t", pane, "@agent-ignore", "1")
    wait_for(lambda: lab.agent(pane) is None)

    refusal = lab.json("resume", conversation, check=False)

    assert "open elsewhere" in refusal["error"]


@pytest.mark.parametrize("agent", CURRENT_CODEXES)
def test_codex_is_followed_into_the_threads_that_cd_and_fork_start(lab, project, agent):
    pane = lab.ready(agent)
    ask(lab, pane, "one")
    threads = [lab.wait_state(pane, "complete", source="file")["conversation_id"]]

    def expect_new_thread():
        wait_for(lambda: lab.agent(pane)["conversation_id"] not in (None, *threads))
        threads.append(lab.wait_state(pane, "idle", cwd=str(project / "sub"))["conversation_id"])

    lab.cli("send", pane, "/cd sub", "--command")
    expect_new_thread()
    assert lab.cli("read", pane).stdout == "one\n"
    assert ask(lab, pane, "two")["conversation_id"] == threads[1]

    lab.cli("send", pane, "/fork", "--command")
    lab.wait_state(pane, "blocked")
    lab.approve(pane)
    expect_new_thread()
    ask(lab, pane, "three")
    restart_sidecar(lab)
    lab.wait_state(pane, "complete", conversation_id=threads[2], warning=None)
    expect_calls(lab, pane, 3)


@pytest.mark.parametrize("agent", CURRENT_CODEXES)
def test_codex_is_followed_back_into_a_thread_that_it_still_has_open(lab, agent):
    pane = lab.ready(agent)
    ask(lab, pane, "one")
    first = lab.wait_state(pane, "complete", task="Lab task")["conversation_id"]
    # The scripted model gives every thread the same name.
    lab.cli("send", pane, "/rename First", "--command")
    lab.wait_state(pane, "complete", task="First")
    lab.cli("send", pane, "/clear", "--command")
    lab.wait_state(pane, "idle", conversation_id=None)
    ask(lab, pane, "two")
    lab.wait_state(pane, "complete", task="Lab task")

    lab.cli("send", pane, f"/resume {first}", "--command")

    wait_for(lambda: lab.agent(pane)["conversation_id"] == first, 10, lambda: lab.agent(pane))
    assert lab.cli("read", pane).stdout == "one\n"
    assert ask(lab, pane, "three")["conversation_id"] == first
    expect_calls(lab, pane, 3)


def test_fork_in_another_pane_of_the_daemon_is_told_from_its_parent(lab):
    pane = lab.ready("codex-daemon")
    ask(lab, pane, "one")
    parent = lab.wait_state(pane, "complete", source="file")["conversation_id"]

    other = lab.ready("codex-daemon", "fork", parent)

    fork = lab.wait_state(other, "idle", source="file", warning=None)["conversation_id"]
    assert fork != parent
    assert ask(lab, other, "two")["conversation_id"] == fork
    assert ask(lab, pane, "three")["conversation_id"] == parent


@pytest.mark.parametrize("agent", ["claude", "pi", "opencode"])
def test_fork_within_the_agent_is_followed_and_counts_no_call_twice(lab, agent):
    pane = lab.ready(agent)
    ask(lab, pane, "one")
    parent = ask(lab, pane, "two")["conversation_id"]

    command = {"claude": "/branch", "pi": "/clone", "opencode": "/fork"}[agent]
    lab.cli("send", pane, command, "--command")
    if agent == "opencode":
        lab.wait_text(pane, "Full session")
        lab.keys(pane, "Enter")
        wait_for(lambda: "(fork" in lab.format("#{pane_title}", pane))
    else:
        wait_for(lambda: lab.agent(pane)["conversation_id"] != parent)

    assert ask(lab, pane, "three")["conversation_id"] not in (None, parent)
    expect_calls(lab, pane, 3)


RECORDS = {
    "claude": ".claude/projects/*/*.jsonl",
    "codex-0.144": ".codex/sessions/*/*/*/*.jsonl",
    "codex-embedded": ".codex/sessions/*/*/*/*.jsonl",
    "codex-daemon": ".codex/sessions/*/*/*/*.jsonl",
    "gemini": ".gemini/tmp/*/chats/*.jsonl",
    "pi": ".pi/agent/sessions/*/*.jsonl",
}


@pytest.mark.parametrize("agent", RECORDS)
def test_screen_decides_while_the_record_is_away_and_the_warning_goes_with_its_return(lab, agent):
    pane = lab.ready(agent)
    ask(lab, pane, "one")
    lab.wait_state(pane, "complete", source="file")
    [record] = lab.home.glob(RECORDS[agent])

    away = record.rename(lab.folder / "away")
    wait_warning(lab, pane)
    assert lab.cli("read", pane).stdout == "one\n"
    expect_calls(lab, pane, 1, partial=True)

    away.rename(record)
    ask(lab, pane, "two")
    lab.wait_state(pane, "complete", warning=None, source="file")
    expect_calls(lab, pane, 2)


@pytest.mark.parametrize("damage", ["deleted", "emptied"])
@pytest.mark.parametrize("agent", RECORDS)
def test_agent_answers_after_its_record_is_destroyed_and_its_tokens_never_fall(lab, agent, damage):
    pane = lab.ready(agent)
    ask(lab, pane, "one")
    ask(lab, pane, "two")
    expect_calls(lab, pane, 2)
    [record] = lab.home.glob(RECORDS[agent])

    if damage == "deleted":
        record.unlink()
    else:
        record.write_text("")

    assert ask(lab, pane, "three")["state"] == "complete"
    assert lab.agent(pane)["tokens"]["total"] in (2 * CALL, 3 * CALL)
    fail(lab, pane)


def test_gemini_is_followed_into_the_file_that_it_starts_after_trusting_a_folder(lab, project):
    agent = lab.json("spawn", "gemini", "--worktree", "fix")["agent"]
    pane = agent["pane"]
    # The file is named for the minute. This one looks as if the dialog had been open for longer.
    [file] = wait_for(lambda: list(lab.home.glob(RECORDS["gemini"])), 30)
    wait_for(lambda: str(file) in lab.cli("explain", pane).stdout)
    earlier = file.rename(file.with_name(f"session-2000-01-01T00-00-{file.name[-14:]}"))
    wait_for(lambda: str(earlier) in lab.cli("explain", pane).stdout)
    earlier.unlink()

    lab.trust(pane)
    lab.wait_state(pane, "idle", timeout=60)

    ask(lab, pane, "one")
    lab.wait_state(pane, "complete", source="file", conversation_id=agent["conversation_id"])
    expect_calls(lab, pane, 1)


def test_pi_without_a_session_file_is_read_from_its_screen(lab):
    pane = lab.ready("pi", "--no-session")

    ask(lab, pane, "one")

    wait_warning(lab, pane)
    ask(lab, pane, "two")
    fail(lab, pane)


@pytest.mark.parametrize("command", ["/cd sub", "/fork"])
def test_codexs_new_thread_is_found_though_its_prompts_are_not_drawn_as_typed(
    lab, project, command
):
    pane = lab.ready("codex-daemon")
    lab.cli("send", pane, "--wait", input="".join(f"line {n}\n" for n in range(200)))
    lab.cli("send", pane, command, "--command")
    if command == "/fork":
        lab.wait_state(pane, "blocked")
        lab.approve(pane)

    answer = lab.json("send", pane, "Run `make` in **here**\nSAY two", "--wait", "--timeout", 60)

    assert (answer["message"]["status"], answer["reply"]) == ("delivered", "two")
    assert answer["agent"]["source"] == "file"
