"""The `prefix + A` menu, on an attached client."""

import time

import psutil
import pytest

from harness import composer, stand_in, wait_for
from harness.menu import TITLE, arrived, choose, close, entries, open_menu, shown_pane, wait_closed
from harness.tmux import run

pytestmark = pytest.mark.every_tmux

FIXED = [("n", "New agent…"), ("r", "Resume…"), ("s", "Send…"), ("b", "Board"), ("m", "Monitor")]


@pytest.fixture
def terminal(server):
    stand_in.install(server)
    server.load()
    return server.attach()


def arguments(agent):
    return " ".join(psutil.Process(agent["pid"]).cmdline())


def said(server, text):
    __tracebackhide__ = True
    wait_for(lambda: text in server.tmux("show-messages"), 30)


def test_two_keys_start_an_agent_in_this_directory_for_this_client(server, terminal):
    folder = server.work / "a 'b' $c #{d} ;"
    folder.mkdir()
    server.type("main:", "cd a*; echo moved-$?")
    terminal.wait_text("moved-0")
    server.tmux("set", "-g", "@agents-codex-effort", "high")
    server.tmux("new-session", "-d", "-s", "other", "exec cat")
    other = server.attach(session="other")
    elsewhere = shown_pane(server, other)

    open_menu(terminal)
    assert entries(terminal) == [("x", "Codex"), *FIXED]
    assert "┌" not in other.screen()
    other.keys("a")
    terminal.keys("x")

    agent = arrived(server, terminal)
    assert (agent["cwd"], shown_pane(server, other)) == (str(folder), elsewhere)
    assert 'effort="high"' in arguments(agent)


def pipe_of(server):
    wait_for(lambda: server.format("#{TMUX_AGENTS_MENU}"))
    (pipe,) = server.folder.glob("run/tmux-agents/*/menu")
    return pipe


def test_key_starts_no_python_while_the_sidecar_is_well(server, terminal):
    pipe_of(server)
    open_menu(terminal)
    # `key spawn` would be a third for as long as the menu is open.
    wait_for(lambda: len(server.plugin_processes()) == 2)


@pytest.mark.slow
@pytest.mark.parametrize("trouble", ["stopped", "killed", "no pipe"])
def test_key_opens_the_menu_although_nobody_reads_the_pipe(server, terminal, trouble):
    pipe = pipe_of(server)
    if trouble == "stopped":
        server.cli("sidecar", "stop")
    elif trouble == "killed":
        # With its supervisor, so that the heartbeat still holds and the pipe stays.
        sidecar = psutil.Process(server.json("sidecar", "status")["pid"])
        for process in (sidecar.parent(), sidecar):
            process.kill()
        wait_for(lambda: not sidecar.is_running())
    else:
        pipe.unlink()

    open_menu(terminal)

    assert entries(terminal) == [("x", "Codex"), *FIXED]


@pytest.mark.slow
def test_key_that_a_hung_sidecar_reads_late_opens_no_menu(server, terminal):
    other = server.attach()
    late, fresh = server.tmux("list-clients", "-F", "#{client_name} #{pane_id}").split("\n")
    now = int(time.time())

    pipe_of(server).write_text(f"{now - 11} {late}\nnonsense\n{now} {fresh}\n")

    other.wait_text(TITLE, 30)
    close(other)
    assert TITLE not in terminal.screen()


@pytest.mark.slow
@pytest.mark.parametrize(("key", "flag"), [("m", 'effort="medium"'), ("d", None)])
def test_effort_that_nothing_gives_is_asked(server, terminal, key, flag):
    open_menu(terminal)
    choose(terminal, "x", "Codex: effort")
    terminal.keys(key)
    words = arguments(arrived(server, terminal))
    assert flag in words if flag else "effort" not in words


@pytest.mark.slow
def test_no_two_entries_share_a_key(server, terminal):
    presets = {"one": 'key = "r"', "two": 'key = "r"', "new": ""}
    server.configure("".join(f'[presets.{n}]\nkind = "codex"\n{k}\n' for n, k in presets.items()))
    open_menu(terminal)
    assert [key for key, _ in entries(terminal)] == list("xrtenusbm")


@pytest.mark.slow
def test_option_orders_entries_and_gives_keys_and_flags(server, terminal):
    option = "S=send, bogus, o=codex --name mine --effort=low --split, -, codex"
    server.tmux("set", "-g", "@agents-menu", option)
    open_menu(terminal)
    assert [key for key, _ in entries(terminal)] == list("!Sox")
    choose(terminal, "!", "Close")
    assert "'bogus' is no entry" in terminal.screen()
    close(terminal)
    open_menu(terminal)
    terminal.keys("o")
    agent = arrived(server, terminal)
    assert (agent["name"], server.format("#{window_panes}")) == ("mine", "2")


@pytest.mark.slow
def test_agent_installed_on_a_new_path_appears(server):
    server.load()
    terminal = server.attach()
    open_menu(terminal)
    terminal.wait_text("No agent is on PATH")
    close(terminal)
    (server.home / "new").mkdir()
    stand_in.install(server).rename(server.home / "new/codex")
    with (server.home / ".bash_profile").open("a") as profile:
        profile.write("export PATH=$HOME/new:$PATH\n")

    def offered():
        open_menu(terminal)
        found = entries(terminal)
        close(terminal)
        return ("x", "Codex") in found

    wait_for(offered, 30)


@pytest.mark.slow
def test_failed_start_shows_the_agents_last_lines(server, terminal):
    program = server.folder / "bin/claude"
    program.write_text("#!/bin/sh\necho '-first #[bold]#(touch ran)'\necho 'second %H'\nexit 3\n")
    program.chmod(0o755)
    open_menu(terminal)
    choose(terminal, "c", "ended as it started")
    terminal.wait_text("│ -first #[bold]#(touch ran)")
    terminal.wait_text("│ second %H")
    close(terminal)
    assert server.format("#{session_windows} #{pane_in_mode}") == "1 0"


def test_agents_text_stays_text_and_go_to_goes_there(server, terminal):
    folder = server.work / "#[red]#(touch ran)##"
    run(["git", "init", "-q", "-b", "fix#{pid}", folder], server.env)
    (server.work / "link").symlink_to(folder)
    pane = stand_in.start(server, cwd=server.work / "link")
    open_menu(terminal)
    terminal.wait_text("codex-1  idle  #[red]#(touch ran)##@fix#{pid}")
    choose(terminal, "1", "Go to")
    terminal.wait_text(str(folder))
    terminal.keys("g")
    wait_for(lambda: shown_pane(server, terminal) == pane)


@pytest.mark.slow
def test_stop_asks_if_the_agent_has_begun_to_work_since_the_menu_opened(server, terminal):
    pane = composer.start(server)
    open_menu(terminal)
    choose(terminal, "1", "Interrupt")
    server.cli("send", pane, "slow")
    server.wait_state(pane, "running")
    choose(terminal, "x", "Stop fake-1?")
    terminal.keys("n")
    wait_closed(terminal)
    open_menu(terminal)
    choose(terminal, "1", "Interrupt")
    choose(terminal, "x", "Stop fake-1?")
    terminal.keys("y")
    said(server, "Stopped fake-1")
    assert server.agent(pane) is None


@pytest.mark.slow
def test_interrupted_agent_stops_without_a_question(server, terminal):
    pane = composer.start(server)
    server.cli("send", pane, "slow")
    for key, outcome in (("i", "Interrupted fake-1"), ("x", "Stopped fake-1")):
        open_menu(terminal)
        choose(terminal, "1", "Go to")
        terminal.keys(key)
        said(server, outcome)
    assert server.agent(pane) is None


def test_send_entry_opens_the_prompt(server, terminal):
    composer.start(server)
    open_menu(terminal)
    choose(terminal, "s", "To: fake-1")


@pytest.mark.slow
def test_board_opens_from_the_menu_and_from_a_blocked_agents_menu(server, terminal):
    pane = stand_in.start(server)
    open_menu(terminal)
    choose(terminal, "1", "Go to")
    assert "a" not in dict(entries(terminal))
    close(terminal)
    stand_in.show(server, pane, "blocked")

    for keys in ("b", "1a"):
        open_menu(terminal)
        for key in keys[:-1]:
            choose(terminal, key, "Answer on the board")
        terminal.keys(keys[-1])
        wait_for(lambda: any("board" in p.info["cmdline"] for p in server.plugin_processes()))
        terminal.wait_text("Would you like to run", 30)
        close(terminal)


@pytest.mark.slow
def test_resume_with_nothing_to_offer_says_so(server):
    server.load()
    terminal = server.attach()
    open_menu(terminal)
    terminal.keys("r")
    said(server, "no conversation to resume")


@pytest.mark.slow
def test_resume_hands_over_to_the_agents_own_picker(server, terminal):
    open_menu(terminal)
    choose(terminal, "r", "Codex's own picker")
    terminal.keys("Enter")
    assert " resume " in arguments(arrived(server, terminal))


@pytest.mark.slow
def test_resume_without_a_terminal_is_a_usage_error(server, terminal):
    server.tmux("run-shell", "-b", f"#{{@tmux-agents}} resume --json >{server.work}/out 2>&1; :")
    out = server.work / "out"
    wait_for(lambda: out.exists() and '"code": "usage"' in out.read_text())


@pytest.mark.slow
@pytest.mark.parametrize("size", [(40, 12), (20, 6)], ids=str)
def test_small_client_reaches_every_entry_by_pages(server, size):
    stand_in.install(server)
    names = [f"p{n:02}-{'long' * 6}" for n in range(11)]
    server.configure("".join(f'[presets.{name}]\nkind = "codex"\n' for name in names))
    server.load()
    terminal = server.attach(*size)
    open_menu(terminal)
    seen = []
    while "Mon" not in seen:
        page = entries(terminal)
        seen += [label[:3] for key, label in page if key not in "<>"]
        terminal.keys(">")
        wait_for(lambda page=page: entries(terminal) not in ([], page), 10, terminal.screen)
    assert seen == ["Cod", *(name[:3] for name in names), "New", "Res", "Sen", "Boa", "Mon"]
