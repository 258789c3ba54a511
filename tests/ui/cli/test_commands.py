import json
import signal

import pytest

from harness import stand_in
from harness.tmux import run

pytestmark = pytest.mark.main_flow

AGENT_FIELDS = """id name kind state reason detail resets_at source since unseen background
will_continue attention pane
    window session pid cwd branch task started conversation_id resumed_from model effort permissions
    version queued subagents context_percent tokens subagents_running warning remote
    takes_messages repository worktree forked_from host"""


def test_list_shows_directory_and_branch_as_text(server):
    folder = server.work / "a\x1b[31m\nb"
    run(["git", "init", "-q", "-b", "fix/#(x)", folder], server.env)
    server.load()
    pane = server.window()
    server.type(pane, f"cd a* && {stand_in.install(server)}")
    agent = server.wait_state(pane, "idle")

    assert set(agent) == set(AGENT_FIELDS.split())
    assert (agent["cwd"], agent["branch"]) == (str(folder), "fix/#(x)")
    head, row = server.cli("list", env={"LANG": "C", "LC_ALL": "C"}).stdout.splitlines()
    assert head.split() == ["NAME", "STATE", "FOR", "PANE", "TOKENS", "DIRECTORY", "BRANCH", "TASK"]
    assert row.startswith("codex-1  idle")
    assert "work/a b  fix/#(x)" in row


def test_list_by_session(server):
    server.load()
    stand_in.start(server, "running")
    blocked = stand_in.start(server, "blocked")
    server.tmux("new", "-d", "-s", "other")

    main, other = server.json("list", "--sessions")["sessions"]

    assert (main["state"], main["pane"]) == ("blocked", blocked)
    assert (main["agents"], other["agents"]) == (["codex-2", "codex-1"], [])
    assert "codex-2 (work)" in server.cli("list", "--sessions").stdout
    assert server.json("list", "--session", "other")["agents"] == []
    assert server.cli("list", "--session", "none", check=False).returncode == 1


def test_explain_names_the_rule(server):
    server.load()
    stand_in.start(server, "blocked")

    text = server.cli("explain", "codex-1").stdout

    assert "is blocked (permission)" in text
    assert "rule permission" in text


def test_watch_ends_with_130_on_interrupt_and_with_0_when_the_server_does(server):
    server.cli("report", "idle", "--pane", "%0")
    interrupted, outlived = server.popen("watch"), server.popen("watch")
    for watch in (interrupted, outlived):
        assert json.loads(watch.stdout.readline()).keys() == {"v", "t", "time", "agent"}

    interrupted.send_signal(signal.SIGINT)
    assert interrupted.wait(10) == 130
    server.tmux("kill-server")
    assert outlived.wait(20) == 0


@pytest.mark.parametrize(
    ("words", "status", "code"),
    [
        (["lsit"], 2, "usage"),
        (["list", "--nope"], 2, "usage"),
        (["rename", "x"], 2, "usage"),
        (["explain", "nobody"], 1, "not_found"),
        (["next"], 1, "not_found"),
        (["-L", "x", "-S", "/nonexistent/socket", "list"], 1, "no_server"),
    ],
)
def test_failure_is_one_json_object_with_a_listed_code(server, words, status, code):
    done = server.cli(*words, "--json", check=False)

    failure = json.loads(done.stdout)
    assert (done.returncode, failure["v"], failure["error_detail"]["code"]) == (status, 1, code)
    assert failure["error"] in done.stderr
    assert code in [each["code"] for each in server.json("help")["error_codes"]]


def test_link_is_repeatable_and_spares_another_file(server):
    link = server.home / ".local/bin/tmux-agents"
    server.cli("link")
    server.cli("link")
    assert link.resolve() == server.launcher
    assert run([link, "--version"], server.env).stdout.startswith("tmux-agents ")

    link.unlink()
    link.write_text("mine")
    assert server.cli("link", check=False).returncode == 1
    assert link.read_text() == "mine"


def test_classify_answers_every_line_and_needs_no_server(server):
    server.tmux("kill-server")
    screen = (stand_in.RECORDINGS / stand_in.SCREENS["idle"]).read_text()
    lines = [json.dumps({"agent": "codex", "screen": screen}), "", "nonsense", '{"agent": "x"}']
    lines.append("[" * 1_000_000)

    done = server.cli("classify", input="\r\n".join(lines), check=False)

    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert [answer["ready"] for answer in answers] == [True, False, False, False]
    assert done.returncode == 1
    assert "line 3: not JSON" in done.stderr
    assert "line 5: not JSON" in done.stderr
