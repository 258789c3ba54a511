"""What an attached client sees of the badges."""

import json
import re
import shlex
import time
from pathlib import Path

import pytest

from harness import ROOT, Server, Terminal, stand_in, wait_for

pytestmark = pytest.mark.every_tmux

LOAD = f"run-shell {shlex.quote(shlex.quote(str(ROOT / 'agents.tmux')))}\n"
FORMATS = ("status-left", "status-right", "window-status-format", "window-status-current-format")
THEME = """\
{set} -g window-status-format '<#I #W>'
{set} -g window-status-current-format '[#I #W]'
"""
RIGHT = "set -g status-right THEME\nset -g status-right-length 10\n"


def report(server: Server, state: str, name: str = "work") -> str:
    pane = server.tmux("new-window", "-dP", "-F", "#{pane_id}", "-n", name, "exec cat")
    set_report(server, pane, state)
    return pane


def set_report(server: Server, pane: str, state: str) -> None:
    server.tmux("set-option", "-p", "-t", pane, "@agent-report", state)
    wait_for(lambda: server.option(pane, "@agent-state") == state)


def settings(server: Server) -> list[str]:
    return [server.tmux("show-options", "-gv", name) for name in (*FORMATS, "status-right-length")]


@pytest.fixture
def terminal(server: Server) -> Terminal:
    server.tmux("rename-window", "sh")
    server.load()
    return server.attach(80, 24)


def test_summary_counts_states_and_names_the_most_urgent(server, terminal):
    report(server, "running", "a")
    report(server, "running", "b")
    terminal.wait_status(r"2:b● +●2 \d\d:\d\d$")
    report(server, "error", "c")
    terminal.wait_status(r"✗ agent-3 <1m +✗1 ●2 ")
    report(server, "blocked", "d")
    terminal.wait_status(r"0:sh\* 1:a● +2:b● +3:c✗ +4:d▲ .*▲ agent-4 <1m +▲1 ✗1 ●2 \d\d:\d\d$")


def test_finished_turn_is_marked_until_the_user_looks(server, terminal):
    pane = report(server, "running")
    set_report(server, pane, "complete")
    terminal.wait_status(r"work✓.*✓1")
    terminal.keys("C-b", "1")
    terminal.wait_status(r"work○\* +○1 ")


def test_timer_shows_seconds_only_on_a_fast_status_line(server, terminal):
    report(server, "blocked")
    for interval, timer in ((5, r"\d+s"), (6, "<1m"), (1, r"\d+s"), (0, "<1m")):
        server.tmux("set-option", "-g", "status-interval", interval)
        terminal.wait_status(f"agent-1 {timer} ")


def test_timer_goes_on_to_minutes_and_hours(server, terminal):
    report(server, "blocked")
    for age, timer in ((61, "1m"), (3541, "59m"), (3901, "1h05"), (91801, "25h30")):
        server.tmux("set-option", "-g", "@agent-top-since", int(time.time()) - age)
        terminal.wait_status(f"agent-1 {timer} ")


def test_each_agent_of_a_window_has_its_own_mark(server, terminal):
    first = report(server, "running")
    for state in (None, "blocked", "running"):
        pane = server.tmux("split-window", "-dP", "-F", "#{pane_id}", "-t", first, "exec cat")
        if state:
            set_report(server, pane, state)
    terminal.wait_status("1:work●●▲ |1:work●▲● ")


def test_attention_shows_until_the_user_goes_there(server, terminal):
    report(server, "running", "a")
    pane = report(server, "running")
    server.tmux("set-option", "-p", "-t", pane, "@agent-attention", "1")
    terminal.wait_status("work●!.*● agent-2 <1m +●2 !1")
    terminal.keys("C-b", "2")
    terminal.wait_status(r"^[^!]*work●\* +●2 [^!]*$")


@pytest.mark.parametrize(
    ("summary", "window", "pane"),
    [
        ("#{agents_summary}", "#{agents_window}", "#{agents_pane}"),
        ("#{E:@agents-summary}", "#{E:@agents-window-badge}", "#{E:@agents-pane-badge}"),
    ],
    ids=["placeholders", "formats"],
)
def test_badges_that_the_user_placed_are_not_doubled(new_server, summary, window, pane):
    server = new_server(
        f"set -g status-left '({summary})'\nset -g status-left-length 50\n"
        f"set -g status-right END\nset -g window-status-format '{window}<#W>'\n"
        f"set -g pane-border-format '[{pane}]'\nset -g @agents-pane-border top\n{LOAD}"
    )
    terminal = server.attach()
    report(server, "blocked")
    terminal.wait_status(r"^\( ▲ agent-1 <1m +▲1 \)[^▲]*▲<work> +END$")
    terminal.keys("C-b", "1")
    terminal.wait_text("─[ ▲ agent-1 blocked <1m ]─")


def test_auto_status_off_gives_the_users_formats_back(server):
    before = settings(server)
    server.load()
    terminal = server.attach()
    report(server, "blocked")
    terminal.wait_status("work▲")
    server.tmux("set-option", "-g", "@agents-auto-status", "off")
    terminal.wait_status("^[^▲]*work[^▲]*$")
    assert settings(server) == before


@pytest.mark.slow
@pytest.mark.parametrize("theme_first", [True, False], ids=["before", "after"])
@pytest.mark.parametrize(
    "theme",
    [THEME.format(set="set") + RIGHT, THEME.format(set="setw")],
    ids=["set", "setw"],
)
def test_badges_survive_a_theme_at_start_and_on_reload(new_server, theme, theme_first):
    # Plugins that load in between give the sidecar time to be done before the theme comes.
    server = new_server(theme + LOAD if theme_first else f"{LOAD}run-shell 'sleep 1'\n{theme}")
    terminal = server.attach()
    report(server, "blocked")
    end = "THEME" if RIGHT in theme else r"\d\d:\d\d"
    themed = rf"<1 work>▲ +▲ agent-1 <1m +▲1 {end}$"
    terminal.wait_status(themed)
    placed = settings(server)
    server.tmux("source-file", server.home / ".tmux.conf")
    wait_for(lambda: settings(server) == placed, explain=lambda: settings(server))
    terminal.wait_status(themed)


@pytest.mark.slow
def test_marks_go_inside_a_powerline_tab_and_take_its_colours(new_server):
    tab = "#[fg=black,bg=blue]\ue0b0#[fg=white] #I #W #[fg=blue]#[bg=default]\ue0b0#[nobold]"
    server = new_server("".join(f"setw -g {name} '{tab}'\n" for name in FORMATS[2:]))
    before = settings(server)
    server.load()
    terminal = server.attach()
    pane = report(server, "running")

    def wait_colours(pattern):
        wait_for(
            lambda: re.search(pattern, terminal.screen(ansi=True)),
            explain=lambda: repr(terminal.screen(ansi=True)),
        )

    # White on blue after the mark too, and then the arrow on the bar's green.
    arrow = r" \x1b\[34m\x1b\[42m\ue0b0"
    wait_colours(rf"\x1b\[37m 1 work●{arrow}")
    set_report(server, pane, "blocked")
    wait_colours(rf"▲\x1b\[37m\x1b\[44m{arrow}")
    server.cli("unload")
    assert settings(server) == before


def test_loading_three_times_changes_nothing_more(server, terminal):
    report(server, "blocked")
    once = settings(server)
    server.load()
    server.load()
    assert settings(server) == once
    terminal.wait_status(r"^[^▲]*work▲ +▲ agent-1 <1m +▲1 [^▲]*$")


def test_users_own_status_text_is_kept_exactly(server):
    own = """#(echo "$HOME" '${x}' \\$y ~ ;) %H #{?a,b,c}"""
    server.tmux("set-option", "-g", "status-right", own)
    server.load()
    assert "@agents-summary" in settings(server)[1]
    server.tmux("set-option", "-g", "@agents-auto-status", "off")
    server.load()
    assert "@agents-summary" not in settings(server)[1]
    server.tmux("set-option", "-g", "@expected", own)
    assert server.format("#{==:#{status-right},#{@expected}}") == "1"


def test_one_windows_own_format_does_not_keep_marks_from_the_others(server):
    server.tmux("set-option", "-w", "window-status-format", "mine")
    server.load()
    terminal = server.attach()
    report(server, "blocked")
    terminal.wait_status("work▲")


@pytest.mark.slow
def test_pane_border_badge_goes_on_and_off_again(server, terminal):
    before = server.tmux("show-options", "-gv", "pane-border-format")
    report(server, "blocked")
    terminal.keys("C-b", "1")
    badge = "▲ agent-1 blocked <1m"
    for side, row in (("top", 0), ("bottom", -2)):
        server.tmux("set-option", "-g", "@agents-pane-border", side)
        wait_for(lambda row=row: badge in terminal.screen().split("\n")[row], 10, terminal.screen)
    server.tmux("set-option", "-g", "@agents-pane-border", "off")
    wait_for(lambda: "─" not in terminal.screen(), explain=terminal.screen)
    assert server.tmux("show-options", "-gv", "pane-border-format") == before


@pytest.mark.slow
def test_tree_badges_go_on_and_off_again(server, terminal):
    def bindings() -> list[str]:
        listing = server.tmux("list-keys", "-T", "prefix") + server.tmux("list-keys", "-N")
        return [line for line in listing.split("\n") if "choose" in line.lower()]

    before = bindings()
    report(server, "blocked")
    server.tmux("set-option", "-g", "@agents-choose-tree", "on")
    wait_for(lambda: bindings() != before)
    terminal.keys("C-b", "w")
    terminal.wait_text("▲ agent-1 blocked <1m")
    terminal.keys("q")
    server.tmux("set-option", "-g", "@agents-choose-tree", "off")
    wait_for(lambda: bindings() == before, explain=bindings)


def test_icons_and_colours_follow_their_options(server, terminal):
    report(server, "blocked")
    server.tmux("set-option", "-g", "@agents-icon-blocked", "W")
    server.tmux("set-option", "-g", "@agents-color-blocked", "colour99")
    server.load()
    terminal.wait_status("workW +W agent-1 <1m +W1 ")
    assert re.search(r"48;5;99m(\x1b\[[\d;]*m)*W1", terminal.screen(ansi=True))


def test_no_job_is_added_and_the_interval_is_untouched(server, terminal):
    report(server, "running")
    terminal.wait_status("work●")
    assert "#(" not in server.tmux("show-options", "-g") + server.tmux("show-options", "-gw")
    assert server.tmux("show-options", "-gv", "status-interval") == "15"


def test_badges_are_question_marks_while_the_sidecar_is_down(server, terminal):
    # An automatic rename would redraw the status line for us.
    server.tmux("rename-window", "-t", stand_in.start(server, "running"), "work")
    terminal.wait_status("work●.*●1")
    server.cli("sidecar", "stop")
    assert "●" not in terminal.wait_status(r"work\? .*agents \? ")
    server.cli("sidecar", "restart")
    terminal.wait_status("●1")


def start_claude_titled(server: Server, cwd: Path, task: str) -> str:
    """A task comes only from an agent's own files."""
    program = server.folder / "bin/claude"
    program.write_text("#!/usr/bin/env python3\ninput()\n")
    program.chmod(0o755)
    pane = server.window("exec cat")
    script = 'cd "$0" && exec claude'
    server.tmux("respawn-pane", "-k", "-t", pane, "sh", "-c", script, cwd)
    now = time.time() * 1000
    files = {
        "projects/any/one.jsonl": {"type": "custom-title", "customTitle": task},
        f"sessions/{server.format('#{pane_pid}', pane)}.json": {
            "sessionId": "one",
            "status": "busy",
            "startedAt": now,
            "statusUpdatedAt": now,
        },
    }
    for name, record in files.items():
        path = server.home / ".claude" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(record) + "\n")
    return pane


@pytest.mark.parametrize("text", ["#(touch x)", "#[bg=red]", "#{host}##", "%H%%'\",}{#"])
def test_directory_branch_task_and_window_name_stay_text(server, text):
    cwd = server.work / text
    (cwd / ".git").mkdir(parents=True)
    (cwd / ".git/HEAD").write_text(f"ref: refs/heads/{text}\n")
    pane = start_claude_titled(server, cwd, f"do {text}")
    # Through an option, because rename-window expands its argument.
    server.tmux("set-option", "-w", "-t", pane, "@name", f"w{text}")
    server.tmux("rename-window", "-t", pane, "#{@name}")
    server.tmux("set-option", "-g", "window-status-format", "#I")
    server.tmux("set-option", "-g", "@agents-choose-tree", "on")
    server.load()
    terminal = server.attach(160, 24)
    server.tmux("set-option", "-p", "-t", pane, "@agent-attention", "1")
    terminal.wait_status(re.escape(f" claude-1 {text}@{text} <1m "))
    terminal.keys("C-b", "w")
    terminal.wait_text(f" {text}@{text} do {text}")
    terminal.wait_text(f"1: w{text} ")
    assert not list(server.folder.rglob("x"))


def test_summary_with_a_held_message_leaves_the_windows_room_at_120_columns(server):
    terminal = server.attach(120, 24)
    server.load()
    (folder := server.work / "a-long-name-for-a-folder").mkdir()
    pane = stand_in.start(server, "blocked", cwd=folder)
    server.tmux("rename-window", "-t", pane, "add-the-notes-file")

    server.cli("send", pane, "later")

    terminal.wait_status(r"0:\S+ 1:add-the-notes-file▲.* ▲ codex-1 a-long.* 1 held \d\d:\d\d$")
    terminal.resize(200, 24)
    terminal.wait_status(r"1 held \(codex-1 a-long")
