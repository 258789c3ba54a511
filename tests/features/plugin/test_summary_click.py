"""Clicks on the status line of an attached client."""

import pytest

from harness import wait_for
from harness.popups import POPUP, record_popups
from tmux_agents.host.tmux import version_of

pytestmark = pytest.mark.every_tmux

MOUSE = "set -g mouse on\nset -g automatic-rename off\nset -g status-left-length 60\n"
PLACES = ("Status", "StatusLeft", "StatusRight", "StatusDefault")
# Two commands, with quotes, a semicolon and a `$` that must all survive.
OWN_BINDINGS = "".join(
    f"bind -n MouseDown1{place} set -g @odd 'a \\; \"$b\" }}' \\; set -ga @clicks '{place} '\n"
    for place in PLACES
)


class StatusLine:
    """A client with a blocked agent in the window `work`."""

    def __init__(self, server, width=80):
        self.server, self.popups = server, record_popups(server)
        self.terminal = server.attach(width, 24)
        self.pane = server.tmux("new-window", "-dP", "-F", "#{pane_id}", "-n", "work", "exec cat")
        server.tmux("set-option", "-p", "-t", self.pane, "@agent-report", "blocked")
        self.terminal.wait_text("▲1")
        wait_arranged(server)

    def click(self, text, offset=0):
        lines = self.terminal.screen().split("\n")
        row = max(n for n, line in enumerate(lines) if text in line)
        at = f"{lines[row].rindex(text) + offset + 1};{row + 1}"
        # tmux's timer for a double click, which the last click started, ends before this one.
        self.server.tmux("run-shell", "-d", "0.4")
        self.terminal.text(f"\x1b[<0;{at}M\x1b[<0;{at}m")

    def expect_board(self, text, offset=0):
        before = self.popups()
        self.click(text, offset)
        self.terminal.wait_text(POPUP)
        pane = self.server.format("#{pane_id}")
        assert self.popups() == [*before, f"key board {self.terminal.name} {pane}"]
        self.server.tmux("display-popup", "-C", "-c", self.terminal.name)
        wait_for(lambda: POPUP not in self.terminal.screen())

    def expect_own(self, place, text, offset=0):
        self.server.tmux("set-option", "-g", "@clicks", "")
        self.click(text, offset)
        clicks = wait_for(lambda: self.server.format("#{@clicks}"), 10, self.terminal.screen)
        assert clicks == f"{place} "


def wait_arranged(server):
    """Wait until the sidecar has gone through the settings, once from start to end."""
    for side in ("top", "off"):
        server.tmux("set-option", "-g", "@agents-pane-border", side)
        wait_for(lambda side=side: server.format("#{pane-border-status}") == side)


def is_at_least(server, version):
    return version_of(server.format("#{version}")) >= version


def root_keys(server):
    return [line.split() for line in server.tmux("list-keys", "-T", "root").split("\n")]


def test_click_on_the_summary_opens_the_board_and_no_other_click_does(new_server):
    line = StatusLine(new_server(MOUSE + "set -g status-right CLOCK\n"))

    line.expect_board("▲ agent-1", -1)
    line.expect_board("▲1", 1)
    for text, offset in (("CLOCK", 0), ("▲ agent-1", -2), ("[main]", 0), ("work", 0)):
        line.click(text, offset)

    wait_for(lambda: line.server.format("#{window_name}") == "work")
    line.terminal.text("typed")
    line.server.wait_text(line.pane, "typed")
    assert len(line.popups()) == 2


@pytest.mark.slow
def test_binding_of_several_lines_and_nested_commands_is_kept(new_server):
    nested = "if -F 1 { set -g @a 'x ; y' ; set -g @b \"it's\" }\n set -g @clicks 'PLACE '"
    config = "".join(
        f"bind -r -n MouseDown1{place} {{\n {nested.replace('PLACE', place)}\n}}\n"
        for place in ("Status", "StatusLeft")
    )
    server = new_server(MOUSE + config)
    line = StatusLine(server)

    line.expect_board("agent-1")
    for unloaded in (False, True):
        if unloaded:
            server.cli("unload")
        server.tmux("set-option", "-gu", "@b")
        line.expect_own("Status", "work")
        line.expect_own("StatusLeft", "[main]")
        assert server.format("#{@a} #{@b}") == "x ; y it's"
        assert sum("-r" in words and "@clicks" in words for words in root_keys(server)) == 2


@pytest.mark.slow
def test_empty_summary_takes_no_click(new_server):
    line = StatusLine(new_server(MOUSE + "set -g status-right CLOCK\n"))
    line.server.tmux("kill-pane", "-t", line.pane)
    wait_for(lambda: "▲" not in line.terminal.status())

    line.click("CLOCK")
    line.terminal.text("typed")

    line.server.wait_text("main:0", "typed")
    assert line.popups() == []


@pytest.mark.slow
def test_users_own_mouse_bindings_keep_working_and_come_back_on_unload(new_server):
    server = new_server(MOUSE + OWN_BINDINGS + "set -g status-right CLOCK\n")
    before = root_keys(server)
    line = StatusLine(server)
    server.tmux("source-file", server.home / ".tmux.conf")
    wait_arranged(server)

    for place, text, offset in zip(
        PLACES, ("work", "[main]", "CLOCK", "▲ agent-1"), (0, 1, 0, -3), strict=True
    ):
        line.expect_own(place, text, offset)
    if is_at_least(server, (3, 3)):
        line.expect_board("agent-1")
    else:
        line.expect_own("StatusRight", "agent-1")

    server.cli("unload")
    assert root_keys(server) == before


@pytest.mark.parametrize("side", ["Left", "Right"])
@pytest.mark.slow
def test_summary_that_the_user_placed_through_a_theme_takes_the_click(new_server, side):
    server = new_server(
        f"{MOUSE}{OWN_BINDINGS}set -g @module '#{{E:@agents-summary}}'\n"
        f"set -g status-right ''\nset -g status-right-length 60\n"
        f"set -g status-{side.lower()} '#[bold]%H ## #(echo job)<#{{E:@module}}>%M'\n"
    )
    line = StatusLine(server)
    line.terminal.wait_text("job<")

    line.expect_own(f"Status{side}", "job<", 3)
    line.expect_own(f"Status{side}", " >", 1)
    for text, offset in (("job<", 5), (" >", -1)):
        if is_at_least(server, (3, 3)):
            line.expect_board(text, offset)
        else:
            line.expect_own(f"Status{side}", text, offset)


@pytest.mark.slow
def test_summary_on_a_status_line_of_its_own_takes_the_click_where_tmux_can_tell(new_server):
    own_line = "set -g status 2\nset -g status-format[1] 'start#{E:@agents-summary}rest'\n"
    line = StatusLine(new_server(MOUSE + OWN_BINDINGS + own_line))

    line.expect_own("StatusDefault", "rest")
    if is_at_least(line.server, (3, 4)):
        line.expect_board("agent-1")
    else:
        line.expect_own("StatusDefault", "agent-1")
