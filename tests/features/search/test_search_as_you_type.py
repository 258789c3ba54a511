"""The resume picker and the board search as the user types, on an attached client."""

import queue

import psutil
import pytest

from harness import board, stand_in, wait_for
from harness.menu import arrived, choose, open_menu
from harness.past_conversations import claude_conversation, codex_conversation
from harness.repositories import new_repository
from tmux_agents.host.paths import ServerPaths
from tmux_agents.ui.live_search import LiveSearch


@pytest.fixture
def threads(server):
    """Two conversations that mention a zeppelin, the newer first. Neither's title does."""
    stand_in.install(server)
    server.load()
    return [
        codex_conversation(
            server.home,
            title,
            f"the Zeppelin is {word}",
            title,
            age=age,
            cwd=str(server.work),
            git={"branch": word},
        )
        for age, title, word in ((60, "Fix the login", "late"), (9**6, "Write docs", "early"))
    ]


def resumed(server):
    def arguments():
        agents = server.json("list")["agents"]
        return [psutil.Process(each["pid"]).cmdline() for each in agents if each["resumed_from"]]

    return [word for line in wait_for(arguments, 30) for word in line]


def test_matches_of_an_earlier_query_are_dropped(tmp_path, monkeypatch):
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "PI_CODING_AGENT_DIR"):
        monkeypatch.delenv(name, raising=False)
    claude_conversation(tmp_path, "old")
    claude_conversation(tmp_path, "new")
    jobs = queue.Queue()
    search = LiveSearch(ServerPaths(str(tmp_path / "no-server")), jobs.put)
    search.look_for("old")
    late = jobs.get(timeout=30)

    search.look_for("new")
    late()
    while search.is_running:
        jobs.get(timeout=30)()

    assert ([match.excerpt for match in search.matches], search.status) == (
        ["new"],
        "1 conversation",
    )


@pytest.mark.main_flow
def test_resume_picker_finds_what_was_said_and_resumes_it(server, threads):
    terminal = server.attach(110, 30)
    open_menu(terminal)
    choose(terminal, "r", "own picker")

    terminal.text("zeppelin")
    terminal.wait_text("2 conversations", 30)
    assert "the Zeppelin is late" in terminal.screen()
    assert "@early" in terminal.screen()
    terminal.keys("Down", "Enter")

    arrived(server, terminal)
    assert threads[1] in resumed(server)


@pytest.mark.slow
def test_recent_row_gains_its_excerpt_and_stays_chosen_when_a_newer_match_comes(server, threads):
    codex_conversation(server.home, "Old docs", age=9**7, cwd=str(server.work))
    claude_conversation(server.home, "about docs, at length", "Something else")
    terminal = server.attach(110, 30)
    open_menu(terminal)
    choose(terminal, "r", "own picker")

    terminal.text("docs")
    terminal.wait_text("3 conversations", 30)

    assert terminal.screen().count("Old docs") == 2
    assert "@early" in terminal.screen()
    terminal.keys("Enter")
    assert threads[1] in resumed(server)


@pytest.mark.slow
def test_board_resumes_the_chosen_match(server, threads):
    terminal = board.open_popup(server)
    terminal.text("/zeppelin")
    terminal.wait_text("said: 2 conversations", 30)
    terminal.keys("Down")
    terminal.wait_text("> codex  6d  work@early  Write docs")

    board.press(terminal, "Enter resume")

    assert threads[1] in resumed(server)
    board.wait_rows(terminal, ">codex-1 idle")


@pytest.mark.slow
def test_board_offers_to_bring_back_the_worktree_of_a_match(server):
    stand_in.install(server)
    server.load()
    new_repository(server.work, server.env)
    agent = server.json("spawn", "codex", "--worktree", "cart")["agent"]
    thread = codex_conversation(server.home, "a", "the zeppelin", "b", age=0, cwd=agent["cwd"])
    server.cli("worktree", "discard", "cart")
    terminal = board.open_popup(server)
    terminal.text("/zeppelin")
    terminal.wait_text("said: 1 conversation", 30)

    board.press(terminal, "Enter resume")
    terminal.wait_text("The worktree of codex is in the trash.", 30)
    board.press(terminal, "y bring it back and resume")

    assert thread in resumed(server)
    assert [each["cwd"] for each in server.json("list")["agents"]] == [agent["cwd"]]


@pytest.mark.slow
def test_board_keeps_the_filter_while_an_agent_is_chosen(server, threads):
    server.cli("rename", stand_in.start(server), "zeppelin")
    stand_in.start(server)
    terminal = board.open_popup(server)
    terminal.text("/zeppelin")
    terminal.wait_text("said: 2 conversations", 30)
    board.wait_rows(terminal, ">zeppelin idle")

    terminal.keys("Down")
    board.wait_rows(terminal, "zeppelin idle")
    terminal.keys("Up")
    board.press(terminal, "Enter keep")

    board.wait_gone(terminal, "said:")
    board.wait_rows(terminal, ">zeppelin idle")
    assert len(server.json("list")["agents"]) == 2


@pytest.mark.slow
def test_enter_that_comes_with_a_move_resumes_nothing_unseen(server, threads):
    terminal = board.open_popup(server)
    terminal.text("/zeppelin")
    terminal.wait_text("said: 2 conversations", 30)

    terminal.keys("Down", "Enter")

    terminal.wait_text("Ignored Enter")
    assert server.json("list")["agents"] == []
