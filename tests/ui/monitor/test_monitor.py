"""The monitor, in a real terminal."""

import contextlib
import os
import re
import signal
import sqlite3
import string
import subprocess

import pytest
from rich.console import Console

from harness import LAUNCHER, menu, stand_in, wait_for
from harness.history import give_history
from tmux_agents.client.observer import OverviewRow
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.states import Source, State
from tmux_agents.ui.monitor.colored_screen import screen_lines
from tmux_agents.ui.monitor.feed import FeedUpdate
from tmux_agents.ui.monitor.view import MonitorView

HEAD = ["NAME", "STATE", "CWD", "UP", "MODEL", "TOKENS", "AGENTS", "NOW"]


@pytest.fixture
def loaded(server):
    server.load()
    return server


def open_monitor(server):
    terminal = server.attach()
    terminal.text(f"clear; {LAUNCHER} monitor; echo ended with $?\n")
    terminal.wait_text("q quit", 30)
    return terminal


def wait_rows(terminal, *wanted):
    """Each is the cursor, a name and a state."""
    __tracebackhide__ = True

    def rows():
        found = re.findall(r"^(?:(>)| ) (\S+) +\S ([a-z]+) ", terminal.screen(), re.MULTILINE)
        return tuple(f"{cursor}{name} {state}" for cursor, name, state in found)

    wait_for(lambda: rows() == wanted, 20, terminal.screen)


def stored(server):
    (store,) = server.home.glob(".local/state/tmux-agents/*/store.sqlite")
    with contextlib.closing(sqlite3.connect(f"file:{store}?mode=ro", uri=True)) as connection:
        return list(connection.iterdump())


@pytest.mark.slow
def test_without_a_terminal_it_refuses_and_json_gives_the_overview(loaded):
    stand_in.start(loaded, "blocked")

    refused = loaded.cli("monitor", check=False)

    assert (refused.returncode, "needs a terminal" in refused.stderr) == (2, True)
    assert loaded.json("monitor")["agents"][0]["now"].startswith("needs you")


def test_blocked_report_without_a_reason_names_none(loaded):
    pane = loaded.window()
    loaded.tmux("set", "-p", "-t", pane, "@agent-report", "blocked")
    loaded.wait_state(pane, "blocked")

    assert loaded.json("monitor")["agents"][0]["now"] == "needs you"


def test_rows_follow_need_and_keep_the_selection_across_a_sidecar_restart(loaded):
    stand_in.start(loaded, "running")
    second = stand_in.start(loaded)
    terminal = open_monitor(loaded)
    assert terminal.screen().split("\n")[1].split() == HEAD
    wait_rows(terminal, ">codex-1 running", "codex-2 idle")

    os.kill(loaded.json("sidecar", "status")["pid"], signal.SIGKILL)
    stand_in.show(loaded, second, "blocked")

    wait_rows(terminal, "codex-2 blocked", ">codex-1 running")
    terminal.keys("q")
    terminal.wait_text("ended with 0")


@pytest.mark.slow
def test_exited_agent_comes_last_and_is_told_from_its_namesake(loaded):
    old = loaded.agent(stand_in.start(loaded))
    terminal = open_monitor(loaded)
    loaded.tmux("kill-pane", "-t", old["pane"])
    wait_rows(terminal, ">codex-1 exited")

    stand_in.start(loaded)

    wait_rows(terminal, "codex-1 idle", ">codex-1 exited")
    assert old["id"][:8] in terminal.screen()
    terminal.keys("g")
    terminal.wait_text("codex-1 has exited")
    terminal.keys("Enter")
    terminal.wait_text(old["id"])


@pytest.mark.slow
def test_long_history_is_counted_and_can_be_scrolled_and_searched_to_its_end(server):
    give_history(server, 450)
    server.load()
    pane = stand_in.start(server)
    terminal = open_monitor(server)
    assert re.search(r"1 of 451 .* 450 exited", terminal.screen())

    terminal.text("/old-333")
    wait_rows(terminal, ">old-333 exited")
    terminal.keys("Escape")
    terminal.wait_text("334 of 451")
    terminal.keys("Home")
    terminal.wait_text("> codex-1")
    server.tmux("kill-pane", "-t", pane)
    terminal.wait_text("451 exited")
    terminal.keys("End")

    terminal.wait_text("451 of 451")
    terminal.wait_text("> old-450")
    for command in (["monitor"], ["list", "--all"]):
        names = [agent["name"] for agent in server.json(*command)["agents"]]
        assert names == ["codex-1", *(f"old-{number}" for number in range(1, 451))]


@pytest.mark.slow
def test_filter_leads_to_details_with_held_messages_and_no_markup(loaded):
    stand_in.start(loaded)
    loaded.cli("send", stand_in.start(loaded, "blocked"), "[bold]later[/nothing] token=hunter2")
    terminal = open_monitor(loaded)

    terminal.text("/[/x]")
    terminal.wait_text("No agent matches")
    terminal.keys("C-u")
    terminal.text("BLOCK")
    wait_rows(terminal, ">codex-2 blocked")
    terminal.keys("Enter", "Enter")

    terminal.wait_text("[bold]later[/nothing] token=***")
    assert re.search(r"Tokens +unavailable", terminal.screen())


def test_screen_is_live_and_coloured(loaded):
    pane = stand_in.start(loaded)
    terminal = open_monitor(loaded)
    terminal.keys("v")
    terminal.wait_text("screen, read-only")

    with open(loaded.format("#{pane_tty}", pane), "w") as tty:
        tty.write("\0337\033[36;1H\033[35mmagenta\033[0m\0338")

    terminal.wait_text("magenta")
    assert re.search(r"35m(\x1b\[[\d;]*m)*magenta", terminal.screen(ansi=True))


def test_only_colours_are_kept_of_a_screens_sequences():
    link = "\x1b]8;;file:///x\x1b\\link\x1b]8;;\x1b\\"
    (line,) = screen_lines(f"\x1b]52;c;eA==\x07\x1b[2J\x0e\x9b\x1bPq\x1b\\{link} \x1b[31mred\x07\n")

    assert line.plain == "link red"
    assert [str(span.style) for span in line.spans] == ["color(1)"]


def test_two_hundred_agents_scroll_within_80_by_24():
    def sighting(n):
        fields = (f"id-{n}", f"agent-{n}", "codex", State.RUNNING, None, Source.FILE, 0, 0, "%1", 1)
        return OverviewRow(AgentInfo(*fields, cwd="/深い" * 40, model="m" * 40), "Bash: make " * 20)

    crowd = [sighting(n) for n in range(200)]
    view = MonitorView(FeedUpdate(crowd))
    view.move(150)
    view.take(FeedUpdate(crowd[::-1]))

    lines = view.lines(Console())

    assert (len(lines), max(line.cell_len for line in lines)) == (24, 80)
    (chosen,) = [line.plain for line in lines if line.plain.startswith(">")]
    assert "agent-150" in chosen
    assert "Bash: make" in chosen


@pytest.mark.slow
@pytest.mark.parametrize("way", ["key", "menu"])
def test_popup_takes_its_own_client_to_the_agent_and_closes(server, way):
    server.tmux("set-option", "-g", "@agents-monitor-key", "M" if way == "key" else "")
    server.load()
    pane = stand_in.start(server)
    terminal = server.attach()
    if way == "key":
        terminal.keys("C-b", "M")
    else:
        assert "key monitor" not in server.tmux("list-keys")
        menu.open_menu(terminal)
        terminal.keys("m")
    terminal.wait_text("q quit", 30)

    terminal.keys("g")

    wait_for(lambda: menu.shown_pane(server, terminal) == pane, explain=terminal.screen)
    wait_for(lambda: "q quit" not in terminal.screen(), explain=terminal.screen)


@pytest.mark.slow
def test_every_other_key_leaves_agents_and_store_unchanged(loaded):
    pane = stand_in.start(loaded, "blocked")
    # The stand-in hides what is typed at it, so its terminal must show it.
    subprocess.run(["sh", "-c", 'stty echo <"$0"', loaded.format("#{pane_tty}", pane)], check=True)
    terminal = open_monitor(loaded)
    # Otherwise the monitor would never get C-b.
    loaded.tmux("set-option", "-g", "prefix", "None")
    named = ["Up", "Down", "Left", "Right", "Home", "End", "PPage", "NPage", "IC", "DC", "BSpace"]
    named += ["Tab", "BTab", "Space", *(f"F{n}" for n in range(1, 13))]
    named += [f"C-{c}" for c in string.ascii_lowercase if c not in "cjm"]
    named += [f"M-{c}" for c in string.ascii_lowercase if c not in "gqv"]
    plain = re.sub("[gqv/]", "", string.punctuation + string.ascii_letters + string.digits)

    def world():
        files = sorted(loaded.work.rglob("*")) + sorted(loaded.home.rglob("*.svg"))
        agents = loaded.json("list")["agents"]
        return loaded.screen(pane, True), agents, stored(loaded), files, loaded.tmux("list-buffers")

    before = world()
    for key, shown in (("Home", "↑↓ choose"), ("Enter", ": details"), ("v", ": screen"), ("/", "")):
        terminal.keys(key)
        terminal.wait_text(shown)
        terminal.keys(*named)
        terminal.text(plain)
    terminal.keys("C-u")
    terminal.text("all pressed")
    terminal.wait_text("/all pressed", 30)
    terminal.keys("C-c")
    terminal.wait_text("ended with 0")

    assert world() == before


def test_header_counts_a_seen_turn_as_its_row_marks_it():
    def finished(name, unseen):
        fields = (name, name, "codex", State.COMPLETE, None, Source.FILE, 0, 0, "%1", 1)
        return OverviewRow(AgentInfo(*fields, unseen=unseen), None)

    view = MonitorView(FeedUpdate([finished("new", True), finished("seen", False)]))

    header, _, new, seen = (line.plain for line in view.lines(Console())[:4])

    assert header == "1 of 2  ✓ 1 complete  ○ 1 idle"
    assert ("✓" in new, "○" in seen) == (True, True)
