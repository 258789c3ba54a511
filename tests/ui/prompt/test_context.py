"""What the prompt takes from tmux: the selection, buffers, panes' output, and paths."""

import contextlib
import json
import re
import shlex
import sqlite3
import sys

import pytest

from harness import ROOT, composer, wait_for
from harness.prompt import DRAWN, close, open_on, state_file, wait_closed, wait_sent

pytestmark = pytest.mark.every_tmux

SHELL = "main:0"
SELECT_A_LINE = {"vi": ["k", "0", "Space", "$"], "emacs": ["C-p", "C-a", "C-Space", "C-e"]}
AWKWARD = "é #{pane_id} $HOME #(touch x) '\"; %1"


@pytest.fixture
def pane(server):
    """The agent fake-1, in a window that the client does not show."""
    return composer.start(server)


@pytest.fixture
def terminal(server, pane):
    terminal = server.attach()
    server.wait_text(SHELL, "$")
    return terminal


def run(server, pane, command, last_line):
    server.type(pane, command)
    wait_for(lambda: server.screen(pane).rstrip().endswith(f"{last_line}\n$"), 20)


def select(server, pane, *commands):
    server.tmux("copy-mode", "-t", pane)
    for each in commands:
        server.tmux("send-keys", "-X", "-t", pane, each)


def select_output(server, text):
    run(server, SHELL, f"echo {shlex.quote(text)}", text)
    select(server, SHELL, "cursor-up", "select-line")


def store_buffer(server, name, text):
    server.tmux("load-buffer", "-b", name, "-", stdin=text)


def wait_words(terminal, text):
    """Wait for a sentence, however the popup wraps it."""
    wait_for(lambda: text in re.sub(r"[\s│]+", " ", terminal.screen()), 10, terminal.screen)


@pytest.mark.parametrize("mode", SELECT_A_LINE)
def test_selection_starts_the_message_and_leaves_buffers_and_clipboard(server, terminal, mode):
    server.tmux("set-option", "-g", "mode-keys", mode)
    server.tmux("set-option", "-s", "set-clipboard", "on")
    server.tmux("set-buffer", "the user's own")
    buffers = server.tmux("list-buffers")
    run(server, SHELL, f"echo {shlex.quote(AWKWARD)}", AWKWARD)
    terminal.record(written := server.folder / "written")
    terminal.keys("C-b", "[", *SELECT_A_LINE[mode])

    open_on(terminal)
    terminal.keys("why?", "Enter")

    wait_sent(server, terminal, ("fake-1", f"{AWKWARD}\nwhy?"))
    assert server.tmux("list-buffers") == buffers
    assert b"\x1b]52" not in written.read_bytes()
    assert server.format("#{pane_in_mode}", SHELL) == "0"
    assert not list((server.folder / "tmp").glob("tmux-agents-*"))


@pytest.mark.slow
def test_selection_from_the_recipients_own_pane_is_not_held_by_copy_mode(server, pane, terminal):
    server.tmux("select-window", "-t", pane)
    select(server, pane, "history-top", "select-line")
    open_on(terminal, "To: fake-1")
    terminal.keys("quoted back", "Enter")
    wait_for(lambda: "Delivered" in server.tmux("show-messages"), 20, terminal.screen)
    server.wait_text(pane, "quoted back")


@pytest.mark.slow
def test_selections_follow_the_draft_once_each_and_esc_stays_in_copy_mode(server, terminal):
    open_on(terminal)
    terminal.text("my draft")
    close(terminal, "C-c")
    select_output(server, "first")
    for _ in range(2):
        open_on(terminal, "my draft")
        close(terminal, "C-c")
    assert server.format("#{pane_in_mode}", SHELL) == "1"
    select(server, SHELL, "cursor-up", "select-line")

    open_on(terminal)
    terminal.keys("Enter")

    wait_sent(server, terminal, ("fake-1", "my draft\nfirst\n$ echo first"))


@pytest.mark.slow
def test_early_enter_does_not_send_a_selection_unseen(server, terminal):
    select_output(server, "chosen")
    terminal.text("\x02Sexplain\r")
    terminal.wait_text(DRAWN)
    terminal.keys(" it", "Enter")
    wait_sent(server, terminal, ("fake-1", "chosen\nexplain it"))


@pytest.mark.slow
def test_copy_mode_without_a_selection_is_left_alone(server, terminal):
    select(server, SHELL, "cursor-down", "end-of-line", "begin-selection")
    open_on(terminal)
    terminal.keys("plain", "Enter")
    wait_sent(server, terminal, ("fake-1", "plain"))
    assert server.format("#{pane_in_mode}", SHELL) == "1"


@pytest.mark.slow
def test_selection_that_is_too_large_stays_selected_and_the_prompt_says_why(server, terminal):
    run(server, SHELL, "for n in $(seq 1900); do printf '%s\\n' " + "é" * 75 + "; done", "é" * 75)
    select(server, SHELL, "history-top", "begin-selection", "history-bottom")

    terminal.text("\x02Searly\r")

    wait_words(terminal, "Not inserted: with the selection the message would be 281 KiB")
    close(terminal)
    assert server.format("#{selection_present}", SHELL) == "1"
    assert state_file(server, "draft.md").read_text() == "early"


@pytest.mark.slow
def test_buffer_is_picked_from_a_list_and_cleaned(server, terminal):
    store_buffer(server, "old", "not this")
    store_buffer(server, "a $b #{c}\\;", "\x1b[31mred\x1b(B\x1b[m\x03\r\n\tline\x1b[201~\n")
    store_buffer(server, "word", AWKWARD)
    buffers = server.tmux("list-buffers")
    open_on(terminal)

    terminal.keys("see ", "C-r")
    terminal.wait_text("not this")
    terminal.keys("M-Enter", "Enter", " and", "C-r", "red", "Enter")
    terminal.wait_text("Inserted the buffer a $b #{c};")
    terminal.keys("Enter")

    wait_sent(server, terminal, ("fake-1", f"see {AWKWARD} and\nred\n\tline"))
    assert server.tmux("list-buffers") == buffers


@pytest.mark.slow
def test_buffers_that_cannot_be_inserted_leave_the_text_as_it_was(server, terminal):
    open_on(terminal)
    terminal.keys("mine", "C-r")
    terminal.wait_text("tmux has no buffers")
    for name, text in (("huge", "x" * 300_000), ("half", "y\n" * 70_000), ("blank", "\x1b[m\n")):
        store_buffer(server, name, text)
    terminal.keys("C-r", "blank", "Enter")
    terminal.wait_text("There is no text in the buffer blank")
    terminal.keys("C-r", "huge", "Enter")
    wait_words(terminal, "would be 293 KiB, and the limit is 256 KiB")
    terminal.keys("C-r", "half", "Enter")
    terminal.wait_text("[y: 70,000 lines, 137 KiB]")
    terminal.keys("C-r", "half", "Enter")
    wait_words(terminal, "would be 274 KiB")
    terminal.keys("BSpace", "BSpace", "C-r", "half")
    terminal.wait_text("Insert a buffer: half")
    server.tmux("delete-buffer", "-b", "half")
    terminal.keys("Enter")
    terminal.wait_text("tmux no longer has the buffer half")
    terminal.keys("C-r", "Escape")
    terminal.wait_text(DRAWN)
    terminal.keys("Enter")
    wait_sent(server, terminal, ("fake-1", "mine"))


@pytest.mark.slow
def test_last_command_is_inserted_whole_and_folded(server, terminal):
    run(server, SHELL, "echo earlier", "earlier")
    wide = "w" * 200
    run(server, SHELL, "printf 'w%.0s' {1..200}; echo; seq 60", "60")
    run(server, SHELL, "", "$")
    open_on(terminal)

    terminal.keys("fix:", "C-l")
    terminal.wait_text("> main:0.0")
    terminal.keys("Enter")
    terminal.wait_text("62 lines")
    terminal.wait_text("Inserted the last command in main:0.0")
    terminal.keys("Enter")

    lines = ["fix:", "$ printf 'w%.0s' {1..200}; echo; seq 60", wide, *map(str, range(1, 61))]
    wait_sent(server, terminal, ("fake-1", "\n".join(lines)))


@pytest.mark.slow
def test_pane_whose_command_still_runs_gives_its_screen(server, terminal):
    other = server.window()
    server.tmux("rename-window", "-t", other, "logs")
    run(server, other, "echo before", "before")
    server.type(other, "cat")
    wait_for(lambda: server.format("#{pane_current_command}", other) == "cat")
    open_on(terminal)

    terminal.keys("C-l", "logs", "Enter")
    terminal.wait_text("Inserted the screen of main:2.0")
    terminal.keys("Enter")

    wait_sent(server, terminal, ("fake-1", "$ echo before\nbefore\n$ cat"))


@pytest.mark.slow
def test_pane_that_has_closed_is_not_replaced_by_another(server, terminal):
    other = server.window()
    open_on(terminal)
    terminal.keys("C-l", "main:2")
    terminal.wait_text("> main:2.0")
    server.tmux("kill-pane", "-t", other)
    terminal.keys("Enter")
    terminal.wait_text("The pane main:2.0 has closed")


@pytest.mark.slow
def test_tab_completes_in_the_recipients_directory_and_elsewhere_changes_the_agent(
    server, terminal
):
    project = server.folder / "project"
    (project / "src").mkdir(parents=True)
    for name in ("src/cart.py", "src/cash.py", "my notes.md"):
        (project / name).touch()
    composer.start(server, server.window(cwd=project))
    open_on(terminal, "To: fake-1")

    terminal.keys("@s", "Tab")
    terminal.wait_text("No file matches @s")
    terminal.keys("BTab", "Tab", "Tab")
    terminal.wait_text("2 matches:  cart.py  cash.py")
    terminal.keys("Tab", "Tab", "Tab", "BTab", " @m", "Tab", "Tab", " ann@s", "Tab")
    terminal.wait_text("To: fake-1")
    terminal.keys("Enter")

    wait_sent(server, terminal, ("fake-1", '@src/cash.py @"my notes.md" ann@s'))


@pytest.mark.slow
def test_ctrl_s_sends_now_and_ctrl_x_as_a_command(server, terminal):
    for keys in (["later", "Enter"], ["at once", "C-s"], ["/compact", "C-x"]):
        open_on(terminal)
        terminal.keys(*keys)
        wait_closed(terminal)
    with contextlib.closing(sqlite3.connect(state_file(server, "store.sqlite"))) as store:
        rows = [json.loads(data) for [data] in store.execute("SELECT fields FROM messages")]
    sent = {row["preview"]: (row["now"], row["command"]) for row in rows}
    assert sent == {"later": (False, False), "at once": (True, False), "/compact": (False, True)}


@pytest.mark.parametrize("size", [(80, 24), (40, 15), (30, 14)])
@pytest.mark.slow
def test_hints_show_every_key_beside_the_text(server, pane, size):
    terminal = server.attach(*size)
    open_on(terminal)
    terminal.keys("one", "C-j", "two")
    for text in ("two", "one", "^S now", "^X command", "^R buffer", "^L output", "@Tab path"):
        terminal.wait_text(text)
    assert "^Q after" in terminal.screen()
    assert "^G editor" in terminal.screen()


CALLER = """
import asyncio, signal, sys, termios, threading
sys.path.insert(0, sys.argv[1])
from tmux_agents.host.paths import ServerPaths
from tmux_agents.ui.call import Call
from tmux_agents.ui.prompt.popup import run_prompt

def state():
    return termios.tcgetattr(0), signal.getsignal(signal.SIGTERM)

async def in_a_loop():
    run_prompt(call, "", "", None)

call = Call(ServerPaths(sys.argv[2]), as_json=False, server_named=True)
signal.signal(signal.SIGTERM, print)
before = state()
run_prompt(call, None, None, None)
input(f"first {state() == before}")
asyncio.run(in_a_loop())
input(f"second {state() == before}")
"""


@pytest.mark.slow
def test_prompt_runs_twice_in_another_program_with_no_client(server, pane):
    words = [sys.executable, "-c", CALLER, str(ROOT / "sidecar"), str(server.socket)]
    caller = server.window(shlex.join(words))

    server.wait_text(caller, DRAWN)
    server.tmux.text(caller, "slow one\rleft over")
    server.wait_text(caller, "first True")
    server.keys(caller, "Enter")
    server.wait_text(caller, DRAWN)
    server.type(caller, "two")
    server.wait_text(caller, "second True")

    assert [each["preview"] for each in server.json("outbox")["messages"]] == ["slow one", "two"]
