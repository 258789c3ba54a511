"""Every command on an agent works on another host's, and only for a person."""

import json
import shlex
import time

import pytest

from harness import board, composer, hosts, stand_in, wait_for
from harness.asker import Asker
from harness.tmux import run

pytestmark = pytest.mark.slow


def code_of(server, *words):
    return server.json(*words, check=False)["error_detail"]["code"]


def test_agent_is_read_renamed_interrupted_retried_and_stopped(here, box):
    pane, near = composer.start(box), composer.start(here)
    assert here.json("rename", f"box:{pane}", "box:api")["agent"]["name"] == "box:api"

    assert "did you mean box:api?" in here.cli("send", "api", "x", check=False).stderr
    here.cli("send", "box:api", "slow")
    hosts.wait_agent(here, "box:api", "running")
    assert "> slow" in here.cli("read", "box:api", "--screen").stdout
    assert "on box, running" in here.cli("explain", "box:api").stdout
    assert here.json("interrupt", "box:api")["interrupted"]
    here.cli("send", "box:api", "fail", "--now")
    hosts.wait_agent(here, "box:api", "error", timeout=60)
    assert [a["name"] for a in here.json("retry", "@all")["agents"]] == ["box:api"]
    hosts.wait_agent(here, "box:api", "complete")
    assert here.json("stop", "box:api")["agent"]["state"] == "exited"

    assert here.agent(near)["state"] == "idle"
    assert [(a["name"], a["state"]) for a in here.json("list", "--all")["agents"]] == [
        ("fake-1", "idle"),
        ("box:api", "exited"),
    ]
    assert code_of(here, "send", "box:api", "x") == "not_found"
    assert code_of(here, "resume", "box:api", "--split") == "usage"
    assert (
        "no host is called 'bax'; use one of box" in here.cli("read", "bax:api", check=False).stderr
    )
    assert "use one of box" in here.cli("spawn", "codex", "--host", "bax", check=False).stderr


def test_spawn_finds_the_counterpart_of_the_directory_and_keeps_our_environment_here(here, box):
    stand_in.install(box)
    (box.home / "src/shop").mkdir(parents=True)

    def cwd_of(*flags):
        return here.json("spawn", "codex", "--host", "Box", *flags)["agent"]["cwd"]

    assert (
        cwd_of("--cwd", "~/src/shop")
        == cwd_of("--cwd", here.home / "src/shop")
        == f"{box.home}/src/shop"
    )
    assert cwd_of("--cwd", box.work) == str(box.work)
    assert code_of(here, "spawn", "codex", "--host", "box", "--cwd", "~/nowhere") == "usage"
    request = {
        "what": "codex",
        "host": "box",
        "here": "/nowhere",
        "path": "/ours",
        "variables": {"CODEX_HOME": "/ours"},
    }
    answer = here.request("spawn_on_host", request)["answer"]
    assert (answer["agent"]["cwd"], len(answer["warnings"])) == (str(box.home), 1)
    assert not [p for p in box.processes() if "/ours" in str(p.environ())]
    assert here.tmux("list-panes", "-a").count("\n") == 0


def in_worktree(here, box):
    stand_in.install(box)
    run(["git", "init", "-q", "-b", "main", box.work], box.env)
    (box.home / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")
    run(["git", "-C", box.work, "commit", "-q", "--allow-empty", "-m", "Start"], box.env)
    agent = here.json("spawn", "codex", "--host", "box", "--cwd", box.work, "--worktree", "fix")[
        "agent"
    ]
    with open(f"{agent['cwd']}/new.txt", "wb") as file:
        file.write(b"caf\xe9\n")
    return agent


def test_work_is_compared_merged_and_brought_back(here, box):
    agent = in_worktree(here, box)
    with open(f"{agent['cwd']}/big.txt", "w") as file:
        file.write("a line of text\n" * 300_000)

    found = here.json("diff", "box:codex-1")
    assert [(f["path"], f["added"]) for f in found["files"]] == [
        ("big.txt", 300_000),
        ("new.txt", 1),
    ]
    assert found["diff"].endswith("+caf\udce9\n")
    assert found["warnings"] == [
        "the diff leaves out big.txt, which is too large to fetch from its host"
    ]
    assert here.json("diff", "box:fix", "--stat")["files"] == found["files"]
    [row] = here.json("board")["agents"]
    assert row["changes"] == {"files": 2, "added": 300_001, "removed": 0}
    assert code_of(here, "worktree", "merge", "box:codex-1") == "uncommitted"
    hosts.cut(here, box)
    assert code_of(here, "worktree", "merge", "box:codex-1", "--commit") == "host_down"
    hosts.restore(here, box)
    assert not (box.work / "new.txt").exists()

    said = here.cli("worktree", "merge", "box:codex-1", "--commit").stdout

    assert (box.work / "new.txt").exists()
    assert "Stopped box:codex-1" in said
    assert "`tmux-agents worktree undo box:fix` brings it back" in said
    assert here.json("worktree", "undo", "box:fix")["worktree"]["path"] == agent["cwd"]


def test_board_shows_the_diff_and_discards_and_undoes(here, box):
    agent = in_worktree(here, box)
    terminal = board.open_popup(here, 100, 40)
    terminal.wait_text("+1 −0")

    terminal.keys("d")
    terminal.wait_text("+caf")
    terminal.keys("Escape")
    board.wait_ready(terminal, "x stop")
    terminal.keys("X")
    terminal.wait_text("That stops box:codex-1")
    board.press(terminal, "y discard it")
    terminal.wait_text("Discarded fix", 20)
    board.wait_rows(terminal, ">box:codex-1 exited")
    terminal.wait_text(f"id {agent['id']}")
    time.sleep(1)
    terminal.keys("U")
    terminal.wait_text("Brought back fix", 20)


def test_action_of_this_machine_runs_in_the_agents_directory_there(new_server, box):
    here, command = (
        new_server(),
        'printf "%s\\n" "$PWD" "$HOME" "$TMUX_AGENTS_NAME it\'s é"; exit 3',
    )
    hosts.link(here, box, more=f'[actions.where]\nkey = "W"\ncommand = {json.dumps(command)}\n')
    stand_in.start(box)

    ran = here.json("action", "where", "box:codex-1", check=False)

    assert (ran["status"], ran["output"]) == (3, f"{box.work}\n{box.home}\ncodex-1 it's é\n")


def test_agent_can_do_nothing_on_another_host(here, box):
    far = Asker(box)
    dialog = far.ask("touch x")
    hosts.wait_agent(here, "box:codex-1", "blocked")
    calls = [
        ["send", "box:codex-1", "hi"],
        ["send", "box:codex-1,box:codex-1", "hi"],
        ["read", "box:codex-1"],
        ["answer", "box:codex-1", "allow", "--dialog", dialog["id"]],
        ["stop", "box:codex-1"],
        ["diff", "box:codex-1"],
        ["spawn", "codex", "--host", "box"],
        ["send", "@all", "hi"],
    ]
    out, program = here.folder / "out", here.folder / "bin/codex"
    lines = [shlex.join([str(here.launcher), *call, "--json"]) for call in calls]
    script = f"({'; '.join(lines)}) >{out}.part; mv {out}.part {out}"
    program.write_text(
        f"#!/usr/bin/env python3\nimport os, time\nos.system({script!r})\ntime.sleep(60)\n"
    )
    program.chmod(0o755)

    here.window(str(program))

    wait_for(out.exists, 60)
    answers = map(json.loads, out.read_text().splitlines())
    codes = [each.get("error_detail", {}).get("code") for each in answers]
    assert codes == ["not_permitted"] * 7 + ["not_found"]
    assert (far.keys(), box.json("outbox")["messages"]) == ([], [])
    assert [a["name"] for a in here.request("list", {"via": "mcp"})["answer"]["agents"]] == [
        "codex-1"
    ]


def test_answer_and_stop_that_a_stalled_link_delivers_late_are_refused(here, box):
    asker = Asker(box)
    dialog = asker.ask("rm -rf build")
    hosts.wait_agent(here, "box:codex-1", "blocked")

    with hosts.stalled(box):
        late = [
            here.popen("answer", "box:codex-1", "allow", "--dialog", dialog["id"], "--json"),
            here.popen("stop", "box:codex-1", "--json"),
        ]
        time.sleep(7)

    for each in late:
        answer = json.loads(each.communicate(timeout=30)[0])
        assert "too late" in answer.get("error", "")
        assert answer["error_detail"]["code"] == "host_down"
    assert (asker.keys(), box.agent(asker.pane)["state"]) == ([], "blocked")


def test_branch_that_two_repositories_have_is_not_guessed(here, box):
    stand_in.install(box)
    (box.home / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")
    for repository in (box.work / "shop", box.work / "blog"):
        run(["git", "init", "-q", "-b", "main", repository], box.env)
        run(["git", "-C", repository, "commit", "-q", "--allow-empty", "-m", "Start"], box.env)
        agent = here.json(
            "spawn", "codex", "--host", "box", "--cwd", repository, "--worktree", "fix"
        )["agent"]
    here.cli("worktree", "discard", agent["name"])

    for action in ("discard", "undo"):
        assert (
            f"{agent['id']} for blog@fix"
            in here.cli("worktree", action, "box:fix", check=False).stderr
        )

    assert hosts.listed(here, "box:codex-1")["state"] == "idle"
    assert here.json("worktree", "undo", agent["id"])["worktree"]["path"] == agent["cwd"]


def test_bash_completes_a_hosts_agent_on_either_side_of_the_colon(here, box):
    stand_in.start(box)
    hosts.wait_agent(here, "box:codex-1", "idle")
    (here.folder / "bin/tmux-agents").symlink_to(here.launcher)
    pane = here.window()
    here.type(pane, 'eval "$(tmux-agents completions bash)"; echo ready $?')
    here.wait_text(pane, "ready 0")

    for typed in ("read b", "read box:", "wait box:co"):
        here.tmux.text(pane, f"tmux-agents {typed}")
        here.keys(pane, "Tab")
        here.wait_text(pane, f"tmux-agents {typed.split()[0]} box:codex-1")
        here.keys(pane, "C-u")
        wait_for(lambda: "codex-1" not in here.screen(pane))
