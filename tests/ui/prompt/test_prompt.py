"""The `prefix + S` prompt and the picker, on an attached client."""

import os
import shlex
import signal
import subprocess

import pytest

from harness import LAUNCHER, composer, wait_for
from harness.prompt import DRAWN, close, open_on, state_file, wait_closed, wait_sent
from tmux_agents.core.quoting import command
from tmux_agents.features.plugin.key_bindings import open_prompt

pytestmark = pytest.mark.every_tmux


@pytest.fixture
def pane(server):
    """The agent fake-1, in a window that the client does not show."""
    return composer.start(server)


@pytest.fixture
def terminal(server, pane):
    return server.attach()


def prompt_process(server):
    return next(p for p in server.plugin_processes() if "send" in p.info["cmdline"])


def test_message_of_several_lines_arrives_and_tmux_says_so(server, pane, terminal):
    open_on(terminal, "To: fake-1")
    terminal.text("é #{pane_id} $(x) %1 '\"")
    terminal.keys("C-j", "two", "M-Enter", "M-q", "three", "Enter")
    wait_sent(server, terminal, ("fake-1", "é #{pane_id} $(x) %1 '\"\ntwo\nthree"))
    server.wait_text(pane, "three")
    wait_for(lambda: "Delivered" in server.tmux("show-messages"))
    open_on(terminal)
    assert "three" not in terminal.screen()


@pytest.mark.slow
def test_prompt_starts_on_this_pane_else_the_last_written_to(server, pane, terminal):
    second = composer.start(server)
    server.cli("send", second, "slow")
    server.cli("send", pane, "slow")
    for target, name in ((second, "fake-2"), (pane, "fake-1")):
        server.cli("send", target, "later")
        open_on(terminal, f"To: {name}")
        close(terminal)
    server.tmux("select-window", "-t", second)
    open_on(terminal, "To: fake-2")


@pytest.mark.slow
def test_menu_entry_opens_the_prompt_on_its_agent(server, pane, terminal):
    other = server.agent(composer.start(server))["id"]
    server.tmux("select-window", "-t", pane)
    menu = command("display-menu", "Write", "w", open_prompt(other))
    server.tmux("bind-key", "X", menu)
    terminal.keys("C-b", "X")
    terminal.wait_text("Write")
    terminal.keys("w")
    terminal.wait_text("To: fake-2")


@pytest.mark.slow
def test_several_or_all_can_be_chosen_but_not_a_reporter(server, pane, terminal):
    composer.start(server), composer.start(server)
    reporter = server.window("exec cat")
    server.tmux("set-option", "-p", "-t", reporter, "@agent-report", "running")
    server.wait_state(reporter, "running")
    open_on(terminal, "To: fake-1")
    terminal.keys("C-o")
    terminal.wait_text("To 3 of 3")
    terminal.keys("C-o", "Tab", "C-t", "BTab", "BTab", "C-t", "Tab", "hi", "Enter")
    wait_sent(server, terminal, ("fake-2", "hi"), ("fake-3", "hi"))


@pytest.mark.slow
def test_state_is_refreshed_and_an_exit_does_not_redirect_the_message(server, pane, terminal):
    composer.start(server)
    open_on(terminal, "To: fake-1")
    server.type(pane, "slow")
    terminal.wait_text("running")
    os.kill(server.agent(pane)["pid"], signal.SIGKILL)
    terminal.wait_text("exited")
    terminal.keys("hello", "Enter")
    terminal.wait_text("fake-1 has exited")
    terminal.keys("Tab", "Enter")
    wait_sent(server, terminal, ("fake-2", "hello"))


@pytest.mark.slow
@pytest.mark.parametrize("line", ["naïve\tline\r\n", "one long line"], ids=["lines", "line"])
def test_large_paste_stays_whole(server, terminal, line):
    text = line * 15_000
    open_on(terminal)
    terminal.text("see ")
    terminal.text("\x1b[200~")
    for start in range(0, len(text), 10_000):
        terminal.text(text[start : start + 10_000])
    terminal.text("\x1b[201~")
    terminal.text("end")
    terminal.wait_text("KiB]end", 5)
    terminal.keys("Enter")
    wait_sent(server, terminal, ("fake-1", "see " + text.replace("\r\n", "\n") + "end"))


@pytest.mark.slow
def test_refused_message_stays_with_the_reason(server, terminal):
    open_on(terminal)
    terminal.paste("x" * 300_000)
    terminal.keys("Enter")
    terminal.wait_text("at most 256 KiB")
    close(terminal)
    open_on(terminal, "[1 line, 293 KiB]")
    assert server.json("outbox")["messages"] == []


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["Escape", "C-c", "closed", "killed"])
def test_unsent_text_is_there_next_time(server, terminal, ending):
    open_on(terminal)
    terminal.text("half a thought")
    terminal.wait_text("half a thought")
    process = prompt_process(server)
    if ending == "closed":
        server.tmux("display-popup", "-C", "-c", terminal.name)
    elif ending == "killed":
        wait_for(lambda: (f := state_file(server, "draft.md")) and "thought" in f.read_text())
        process.kill()
    else:
        terminal.keys(ending)
    wait_closed(terminal)
    wait_for(lambda: process not in server.plugin_processes())
    assert state_file(server, "draft.md").stat().st_mode & 0o777 == 0o600
    open_on(terminal, "half a thought")


@pytest.mark.slow
def test_up_recalls_without_losing_the_text_being_written(server, pane, terminal):
    for text in ("older", "newer"):
        server.cli("send", pane, text)
    open_on(terminal)
    terminal.keys("unsent", "Up", "Up", "Up", "Down", "!", "Enter")
    wait_sent(server, terminal, ("fake-1", "older"), ("fake-1", "newer"), ("fake-1", "newer!"))
    open_on(terminal, "unsent")


@pytest.mark.slow
def test_editor_changes_the_text_and_its_failure_is_shown(server, terminal):
    server.tmux("set-environment", "-g", "EDITOR", "no-such-editor")
    open_on(terminal)
    terminal.keys("before", "C-g")
    terminal.wait_text("no-such-editor failed")
    close(terminal)
    server.tmux("set-environment", "-g", "VISUAL", "sed -i.old s/before/after/")
    open_on(terminal, "before")
    terminal.keys("C-g")
    # The footer has this word too, and an Enter before the editor has ended would be its own.
    terminal.wait_text("│after")
    terminal.keys("Enter")
    wait_sent(server, terminal, ("fake-1", "after"))


@pytest.mark.slow
@pytest.mark.parametrize("paste_time", ["0", "1"])
@pytest.mark.parametrize("together", [True, False], ids=["same-read", "just-after"])
def test_keys_typed_while_it_opens_go_to_the_prompt(server, terminal, paste_time, together):
    server.tmux("set-option", "-g", "assume-paste-time", paste_time)
    text = "Hi " + "".join(map(chr, range(0x21, 0x7F)))
    if together:
        terminal.text(f"\x02S{text}\r")
    else:
        terminal.keys("C-b", "S")
        terminal.text(f"{text}\r")
    wait_sent(server, terminal, ("fake-1", text))
    assert server.format("#{assume-paste-time}") == paste_time
    terminal.text("z")
    wait_for(lambda: server.screen("main:0").strip() == "$ z", 10, terminal.screen)


def test_early_paste_does_not_send_its_first_line(server, terminal):
    terminal.keys("C-b", "S")
    wait_for(lambda: "┌" in terminal.screen())
    terminal.text("one\rtwo\r")
    terminal.wait_text(DRAWN)
    terminal.keys("three", "Enter")
    wait_sent(server, terminal, ("fake-1", "one\ntwo\nthree"))


def test_early_enter_does_not_send_a_text_with_a_lost_key(server, terminal):
    terminal.text("\x02Scafé\r")
    terminal.wait_text("caf\ufffd")
    terminal.keys("BSpace", "é", "Enter")
    wait_sent(server, terminal, ("fake-1", "café"))


def test_paste_in_the_same_read_as_the_key_does_not_reach_the_pane(server, terminal):
    terminal.text("\x02S\x1b[200~one\rtwo\x1b[201~")
    terminal.wait_text(DRAWN)
    close(terminal)
    terminal.text("z")
    wait_for(lambda: server.screen("main:0").strip() == "$ z", 10, terminal.screen)


@pytest.mark.slow
def test_prompt_says_when_there_are_no_agents(server):
    server.load()
    open_on(server.attach(), "No agents. Start one")


@pytest.mark.slow
def test_small_client_shows_the_agent_as_plain_text(server):
    folder = server.work / "#[bold]<b>#(x)"
    subprocess.run(["git", "init", "-qb", "topic", folder], env=server.env, check=True)
    composer.install(server)
    pane = composer.start(server, server.window(cwd=str(folder).replace("#(", "##(")))
    server.cli("send", pane, "slow <i>task")
    server.wait_state(pane, "running", branch="topic")
    terminal = server.attach(40, 15)
    open_on(terminal)
    terminal.keys("one", "C-j", "two", "C-j", "three")
    for text in ("three", "one", "fake-1  running", "#[bold]<b>#(x) @ topic", "^G editor"):
        terminal.wait_text(text)


@pytest.mark.slow
def test_send_key_can_be_moved(server, terminal):
    server.tmux("set-option", "-g", "@agents-send-key", "M-s")
    wait_for(lambda: not server.tmux("list-keys", "-T", "prefix", "S", check=False))
    terminal.keys("C-b", "M-s")
    terminal.wait_text(DRAWN)


@pytest.mark.slow
def test_picker_filters_while_stdin_is_the_message(server, terminal):
    composer.start(server)
    send = f"echo piped | {shlex.quote(str(LAUNCHER))} send; echo status=$?"
    server.type("main:0", send)
    terminal.wait_text("Send to:")
    terminal.keys("Escape")
    terminal.wait_text("status=130")
    server.type("main:0", f"clear; {send}")
    terminal.wait_text("Send to:")
    terminal.keys("KE-2", "Enter")
    wait_sent(server, terminal, ("fake-2", "piped"))


@pytest.mark.slow
def test_send_without_a_target_or_a_terminal_lists_the_agents(server, pane):
    done = subprocess.run(
        [LAUNCHER, "-S", server.socket, "send"],
        env=server.env,
        input="hello",
        capture_output=True,
        text=True,
        start_new_session=True,
        check=False,
    )
    assert done.returncode == 2
    assert "fake-1" in done.stderr


@pytest.mark.slow
def test_kept_draft_says_whom_it_was_for_and_one_key_clears_it(server, pane, terminal):
    composer.start(server)
    open_on(terminal, "To: fake-1")
    terminal.keys("one", "C-j", "two")
    terminal.wait_text("two")
    assert "Kept draft" not in terminal.screen()
    close(terminal)

    open_on(terminal, "Kept draft. Ctrl-N clears it.")
    terminal.keys("Tab")
    terminal.wait_text("Kept draft for fake-1. Ctrl-N clears it.")
    terminal.keys("C-n", "fresh")
    terminal.wait_text("fresh")
    assert "Kept draft" not in terminal.screen()
    terminal.keys("Enter")

    wait_sent(server, terminal, ("fake-2", "fresh"))
