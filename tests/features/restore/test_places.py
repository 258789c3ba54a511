"""`restore` puts agents back in their own sessions and windows."""

import contextlib
import sqlite3

import pytest

from harness import wait_for
from harness.restoring import live, restore, spawn, start
from harness.resurrect import crash

pytestmark = pytest.mark.every_tmux


@pytest.fixture
def loaded(server):
    server.load()
    return server


def places(server, template="#S:#I.#P #W"):
    return {name: server.format(template, agent["pane"]) for name, agent in live(server).items()}


def shell_in(server, *words):
    """Run a tmux command that opens a pane, and return the pane when its shell is ready."""
    pane = server.tmux(*words, "-dP", "-F", "#{pane_id}", "-c", server.work)
    server.wait_text(pane, "$")
    return pane


@pytest.mark.slow
def test_agents_return_to_the_sessions_and_windows_that_they_last_had(loaded):
    first = spawn(loaded, "first")
    spawn(loaded, "second", beside=first["pane"])
    loaded.tmux("swap-pane", "-U", "-t", live(loaded)["second"]["pane"])
    moved = start(loaded, "moved", pane=shell_in(loaded, "new-session", "-s", "before"))
    loaded.tmux("rename-session", "-t", "before", "shop")
    loaded.tmux("rename-window", "-t", moved["pane"], "my api")
    loaded.tmux("move-window", "-s", moved["pane"], "-t", "shop:7")
    loaded.tmux("move-window", "-s", first["pane"], "-t", "shop:3")
    start(loaded, "plain")
    crash(loaded)
    assert "(window shop:7)" in loaded.cli("restore", "--dry-run").stdout
    assert loaded.tmux("list-sessions", "-F", "#S") == "main"

    assert set(restore(loaded).values()) == {"restored"}

    assert places(loaded, "#S:#I.#P #{?automatic-rename,automatic,#W}") == {
        "second": "shop:3.0 first",
        "first": "shop:3.1 first",
        "moved": "shop:7.0 my api",
        "plain": "main:1.0 automatic",
    }
    panes = loaded.tmux("list-panes", "-a")
    assert (restore(loaded), loaded.tmux("list-panes", "-a").count("\n")) == ({}, panes.count("\n"))
    assert loaded.format("#I") == "0"
    loaded.cli("rename", "first", "renamed")
    assert places(loaded)["second"] == "shop:3.0 renamed"


@pytest.mark.slow
def test_odd_names_come_back_exactly_and_run_nothing(loaded):
    sessions = ["$0", "=mai", "-a 'b' \"c\" \\ $HOME é\t;", "##(touch ran) ##{pid} ##[x]"]
    for number, session in enumerate(sessions):
        window = f"w\\ $x ##(touch ran)\t\n{number}"
        words = ("new-session", "-s", session.replace(";", "\\;"), "-n", window)
        start(loaded, f"a{number}", pane=shell_in(loaded, *words))
    before = places(loaded)
    crash(loaded)

    restore(loaded)

    assert places(loaded) == before
    assert list(loaded.folder.rglob("ran")) == []


@pytest.mark.slow
def test_users_window_is_left_alone_and_no_other_agent_loses_its_index(loaded):
    spawn(loaded, "displaced"), spawn(loaded, "keeps")
    crash(loaded)
    mine = loaded.window()
    users = "#I #{pane_pid} #{window_panes}"
    before = loaded.format(users, mine)

    restore(loaded)

    assert places(loaded) == {"keeps": "main:2.0 keeps", "displaced": "main:3.0 displaced"}
    assert (loaded.format(users, mine), before[0]) == (before, "1")


@pytest.mark.slow
def test_grouped_sessions_get_the_agent_once(loaded):
    start(loaded, "a", pane=shell_in(loaded, "new-session", "-s", "work"))
    loaded.tmux("new-session", "-d", "-t", "work", "-s", "a-view")
    crash(loaded)
    restore(loaded)
    assert loaded.tmux("list-sessions", "-F", "#S #{session_windows}") == "main 1\nwork 1"

    loaded.tmux("new-session", "-d", "-t", "work", "-s", "a-view")
    loaded.tmux("kill-session", "-t", "work")
    crash(loaded)
    loaded.tmux("new-session", "-d", "-s", "work")
    restore(loaded)
    assert loaded.tmux("list-sessions", "-F", "#S #{session_windows}") == "main 1\nwork 2"


@pytest.mark.slow
@pytest.mark.parametrize("user_moved_in", [False, True])
def test_agent_that_failed_joins_its_neighbour_on_the_next_try(loaded, user_moved_in):
    late = start(loaded, "late")
    start(loaded, "early", pane=shell_in(loaded, "split-window", "-t", late["pane"]))
    (loaded.work / "late/broken").touch()
    crash(loaded)
    assert restore(loaded) == {"late": "failed", "early": "restored"}
    assert places(loaded, "#I #{window_panes}") == {"early": "1 1"}
    (loaded.work / "late/broken").unlink()
    if user_moved_in:
        shell_in(loaded, "split-window", "-t", "main:1")

    restore(loaded)

    late_at = "2 1" if user_moved_in else "1 2"
    assert places(loaded, "#I #{window_panes}") == {"early": "1 2", "late": late_at}


@pytest.mark.slow
def test_session_that_tmux_would_destroy_is_not_made(loaded):
    start(loaded, "a", pane=shell_in(loaded, "new-session", "-s", "work"))
    crash(loaded)
    loaded.attach()
    loaded.tmux("set", "-g", "destroy-unattached", "on")

    answer = loaded.json("restore")

    assert answer["warnings"] == ["the session work cannot be made again, so a is in yours"]
    assert places(loaded, "#S") == {"a": "main"}


@pytest.mark.slow
def test_row_from_a_release_that_stored_no_place_gets_a_new_window(loaded):
    start(loaded, "old", pane=shell_in(loaded, "new-session", "-s", "work"))
    crash(loaded)
    [path] = loaded.home.glob(".local/state/tmux-agents/*/store.sqlite")
    with contextlib.closing(sqlite3.connect(path)) as store, store:
        store.execute("UPDATE agents SET origin = json_remove(origin, '$.place', '$.dismissed')")
    loaded.load()
    wait_for(lambda: "1 agent lost" in loaded.format("#{E:@agents-summary}"))

    [back] = loaded.json("restore")["agents"]

    assert (back["place"], places(loaded)) == (None, {"old": "main:1.0 old"})
