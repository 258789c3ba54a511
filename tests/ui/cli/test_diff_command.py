"""The command `diff`, and the MCP tool `read_diff`."""

import json
import shutil
import subprocess

import pytest

from harness import reviewing, wait_for
from harness.puppet import Puppet


@pytest.mark.main_flow
def test_agents_changes_come_as_json_as_counts_and_as_a_patch_that_applies(server):
    work = reviewing.changed_worktree(server)
    work.write("logo", b"\0\xff")
    work.write("latin", b"caf\xe9\r\n")
    reviewing.start_in(server, work)
    shop = server.work / "shop"

    answer = server.json("diff", "fake-1")
    piped = f"{server.launcher} -S {server.socket} diff fix | git apply"
    subprocess.run(piped, shell=True, check=True, cwd=shop, env=server.env)

    assert [(each["path"], each["added"], each["removed"]) for each in answer["files"]] == [
        ("cart.py", 1, 1),
        ("latin", 1, 0),
        ("logo", None, None),
        ("notes.txt", 2, 0),
    ]
    assert "-    return price\n+    return price * 2\n" in answer["diff"]
    for name in ("cart.py", "latin", "logo", "notes.txt"):
        assert (shop / name).read_bytes() == (work.path / name).read_bytes()
    assert server.cli("diff", "fake-1", "--stat").stdout == (
        "+1 −1   cart.py\n+1 −0   latin\nbinary  logo\n+2 −0   notes.txt\n"
        "4 files, +4 −1 since main\n"
    )


@pytest.mark.slow
def test_exited_agent_has_its_diff_and_each_target_without_one_says_why(server):
    work = reviewing.changed_worktree(server)
    reviewing.start_in(server, work)
    reviewing.start_in(server, work.at(server.work / "shop"))
    reviewing.start_in(server, work.at(server.work))
    server.cli("stop", "fake-1")
    work("init", "-q", "inner")

    def error(target):
        return server.json("diff", target, check=False)["error"]

    ran = server.cli("diff", "fake-1")
    assert "+second\n" in ran.stdout
    assert "leaves out inner/, which is untracked and a repository of its own" in ran.stderr
    assert server.cli("diff", "fake-2").stdout == ""
    assert server.cli("diff", "fake-2", "--stat").stdout == "No changes since HEAD\n"
    assert "is no git checkout" in error("fake-3")
    assert "is no agent" in error("nobody")
    shutil.rmtree(work.path)
    assert "is gone" in error("fake-1")


@pytest.mark.slow
def test_terminal_gets_colours_no_control_codes_and_a_pager_for_a_long_diff(server):
    work = reviewing.changed_worktree(server)
    work.write("notes.txt", b"\x1b[2Jwiped\rover\xff\n")
    reviewing.start_in(server, work)
    shell, paged = server.window(), server.work / "paged"

    def run(pager):
        server.type(shell, f"clear; PAGER='{pager}' {server.launcher} diff fake-1; echo end $?")
        server.wait_text(shell, "end 0")

    run(f"cat >{paged}")
    assert r"+\x1b[2Jwiped\rover\udcff" in server.screen(shell)
    assert "\x1b[31m-    return price" in server.screen(shell, ansi=True)
    assert not paged.exists()

    work.write("notes.txt", "line\n" * 300 + "last\n")
    run(f"cat >{paged}")
    wait_for(lambda: paged.exists() and paged.read_text().endswith("\x1b[32m+last\x1b[m\n"))
    run("no-such-pager")
    server.wait_text(shell, "+last")


@pytest.mark.slow
def test_agent_reads_a_diff_whole_by_path_as_counts_and_in_parts(server):
    work = reviewing.changed_worktree(server)
    work.write("data/long.txt", "".join(f'"row" {number}\n' for number in range(8000)))
    reviewing.start_in(server, work)
    mcp = Puppet(server, "reader").mcp

    parts = [mcp.call("read_diff", target="fake-1")]
    whole = server.json("diff", "fake-1")["diff"]
    work.write("data/long.txt", "changed since\n")
    while cursor := parts[-1].get("cursor"):
        assert "read_diff" in parts[-1]["next"]
        parts.append(mcp.call("read_diff", target="fake-1", cursor=cursor))

    assert len(parts) > 3
    assert all(len(json.dumps(part)) < 32_000 for part in parts)
    assert "".join(part["diff"] for part in parts) == whole
    assert parts[0]["changes"] == {"files": 3, "added": 8003, "removed": 1}
    for path in ("data", "./data/", str(work.path / "data/long.txt")):
        listed = mcp.call("read_diff", target="fake-1", stat=True, path=path)
        assert listed["diff"] == "+1 −0  data/long.txt\n1 file, +1 −0 since main"
    assert mcp.call("read_diff", target="nobody")["error_detail"]["code"] == "not_found"
    assert "nothing has changed" in mcp.call("read_diff", target="fake-1", path="dat")["error"]
    assert "read_diff without" in mcp.call("read_diff", target="fake-1", cursor="x-1")["error"]
