"""The `search` command, which needs no tmux server."""

import contextlib
import signal

import pytest

from harness import Server, wait_for
from harness.past_conversations import claude_conversation, codex_conversation


@pytest.fixture
def home(_plugin_environment):
    """A scratch home whose tmux server is never started."""
    with contextlib.closing(Server()) as server:
        yield server


def test_search_prints_json_and_text_without_a_server(home):
    path = claude_conversation(home.home, b"{cut\n", "Use --force on the parser", age=60)
    thread = codex_conversation(home.home, "the parser")

    answer = home.json("search", "the parser", "--kind", "Claude")
    shown = home.cli("search", "--limit", "1", "PARSER", "the")

    assert answer["matches"] == [
        {
            "conversation_id": path.stem,
            "kind": "claude",
            "name": None,
            "cwd": "/src/shop",
            "branch": "main",
            "time": int(path.stat().st_mtime),
            "title": "Use --force on the parser",
            "excerpt": "Use --force on the parser",
        }
    ]
    assert answer["warnings"] == [f"skipped 1 damaged, unknown or oversized line in {path}"]
    first, *rest = shown.stdout.splitlines()
    assert (first.split()[0], rest) == (thread, ["    /src/api: the parser", "    the parser"])
    assert path.stem in home.cli("search", "--", "--force").stdout
    assert not home.socket.exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "error"),
    [
        ([], "at least one word"),
        (['" "'], "at least one word"),
        (["a", "--limit", "0"], "--limit takes a whole number"),
        (["a", "--kind", "cursor"], "no kind that can be searched"),
    ],
)
def test_bad_search_is_refused(home, words, error):
    assert error in home.json("search", *words, check=False)["error"]


@pytest.mark.slow
@pytest.mark.parametrize(("end", "status"), [(None, 0), (signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_search_that_is_ended_early_leaves_no_process_and_no_traceback(home, end, status):
    for _ in range(1000):
        claude_conversation(home.home, "needle " * 40)
    search = home.popen("search", "needle")
    search.stdout.readline()

    if end:
        search.send_signal(end)
        search.stdout.read()
    search.stdout.close()

    assert search.wait(30) == status
    assert "Traceback" not in search.stderr.read()
    wait_for(lambda: not home.processes(), explain=home.processes)
