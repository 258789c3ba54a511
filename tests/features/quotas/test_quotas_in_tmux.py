"""The quotas in the status line and as notifications, with stand-in agents."""

import json
import re
import time
from pathlib import Path

import pytest

from harness import stand_in, wait_for
from harness.quota_records import WEEK, codex_reading, codex_turn, line, window, write_rollout
from harness.subscriber import Account, post

FORMAT = "#{E:@agents-quota}"


class Codex:
    """A stand-in that holds a rollout open."""

    def __init__(self, server, thread, *lines, home=".codex"):
        self._server, folder = server, server.home / home
        self._file = write_rollout(folder, thread, *lines or [line("other", time.time())])
        program = stand_in.install(server)
        self.pane = server.window(f"exec env CODEX_HOME='{folder}' {program} 3>>'{self._file}'")
        server.wait_state(self.pane, "idle")

    def record(self, *lines):
        with self._file.open("a") as file:
            file.write("".join(json.dumps(each) + "\n" for each in lines))
        self._server.request("explain", {"target": self.pane})

    def use(self, percent, resets_at):
        self.record(codex_reading(time.time(), window(percent, resets_at)))


def shown(server):
    return re.sub(r"#\[[^]]*\]| until (\w+ )?\d\d:\d\d", "", server.format(FORMAT))


def wait_shown(server, text):
    __tracebackhide__ = True
    wait_for(lambda: shown(server) == text, explain=lambda: server.format(FORMAT))


def listen(server):
    """Return a function that waits for so many quota events, and gives all of them."""
    file = server.home / "told"
    file.touch()
    server.tmux("set-option", "-g", "@agents-notify-command", f"cat >>{file}")

    def events(kind):
        lines = map(json.loads, file.read_text().split("\n")[:-1])
        return [event for each in lines for event in each["events"] if event["event"] == kind]

    def told(count, kind="quota"):
        wait_for(lambda: len(events(kind)) >= count, explain=file.read_text)
        return [event.get("quota", {}).get("used_percent") for event in events(kind)]

    return told


@pytest.mark.main_flow
def test_share_shows_in_the_status_line_and_is_announced_at_80_percent(new_server):
    server = new_server("set -g status-right '#{agents_quota}|'")
    told, reset = listen(server), int(time.time()) + 3600
    server.load()
    terminal, codex = server.attach(140), Codex(server, "1")
    assert server.format(FORMAT) == ""

    codex.record(codex_reading(time.time(), window(12, reset, WEEK), window(42.9, reset)))
    terminal.wait_text("codex 5h 42% week 12% |")
    codex.use(83, reset)

    terminal.wait_text(f"codex 5h 83% until {time.strftime('%H:%M', time.localtime(reset))} week")
    terminal.wait_text("codex quota 80%+")
    assert "#[bg=colour220]" in server.format(FORMAT)
    assert told(1) == [83]


@pytest.mark.slow
def test_threshold_is_told_once_across_agents_restarts_and_resumes(server):
    told, now = listen(server), time.time()
    reset = int(now) + 3600
    server.load()
    first = Codex(server, "1", codex_reading(now - 60, window(96, reset, WEEK)))
    second = Codex(server, "2")
    wait_shown(server, "codex week 96% ")

    first.use(81, reset)
    second.use(79, reset + 2)
    assert told(1) == [81]
    second.use(82, reset + 3)
    server.cli("sidecar", "restart")
    first.use(84, reset - 2)
    second.use(96, reset)
    assert told(2) == [81, 96]
    first.use(97, reset + 5 * 3600)
    assert told(3) == [81, 96, 97]


@pytest.mark.slow
def test_full_window_is_told_only_if_the_turn_was_not_refused(server):
    told, reset = listen(server), int(time.time()) + 3600
    server.load()
    codex = Codex(server, "1")

    def turn(resets_at, **ending):
        codex.record(codex_turn(time.time(), "2"))
        codex.use(100, resets_at)
        codex.record(line("event_msg", time.time(), payload={"type": "task_complete", **ending}))

    turn(reset, error={"codex_error_info": "usage_limit_exceeded"})
    told(1, "error")
    assert told(0) == []
    turn(reset + 7200, last_agent_message="done, on credits")
    assert told(1) == [100]


@pytest.mark.slow
def test_notification_can_be_turned_off_and_the_format_still_works(server):
    told = listen(server)
    server.tmux("set-option", "-g", "@agents-notify-on", "blocked error")
    server.load()
    codex = Codex(server, "1")

    codex.use(96, int(time.time()) + 3600)
    stand_in.show(server, codex.pane, "blocked")

    told(1, "blocked")
    assert (told(0), shown(server)) == ([], "codex 5h 96% ")


@pytest.mark.slow
def test_refusal_of_claude_shows_until_the_reset_with_no_other_event(server):
    told = listen(server)
    account = Account(server)
    [pane] = account.start("a")
    post(server, "a", "hello")
    server.wait_state(pane, "complete")
    refusal = {"status": "rejected", "resetsAt": int(time.time()) + 5, "rateLimitType": "five_hour"}

    account.record("user", message={"content": "more"})
    account.record("assistant", isApiErrorMessage=True, apiErrorStatus=429, quotaLimits=refusal)

    wait_shown(server, "subscriber 5h 100% ")
    told(1, "error")
    wait_shown(server, "")
    assert told(0) == []


@pytest.mark.slow
def test_quota_is_found_without_an_agent_and_goes_after_a_suspend(new_server, clock):
    server, now = new_server(env=clock.env), time.time()
    both = codex_reading(now - 60, window(42, now + 3600), window(12, now + 90_000, WEEK))
    write_rollout(server.home / ".codex", "1", both)
    server.load()
    wait_shown(server, "codex 5h 42% week 12% ")

    clock.jump(4000)
    assert "5h" not in shown(server)
    server.cli("list")
    wait_shown(server, "codex week 12% ")

    server.cli("sidecar", "stop")
    wait_shown(server, "")
    clock.jump(90_000)
    server.load()
    wait_for(lambda: server.format("#{@agent-quota-text}") == "")


@pytest.mark.slow
@pytest.mark.every_tmux
def test_names_stay_text_colours_follow_their_options_and_unload_leaves_nothing(new_server):
    server = new_server("set -g status-right '#{agents_quota}|'\nset -g status-right-length 150")
    name, reset = "#[bg=red]#{pid}#(>ran)%H,}#", int(time.time()) + 3600
    server.load()
    terminal = server.attach(250)
    Codex(server, "1").use(5, reset)
    other = Codex(server, "2", home=name)

    other.record(codex_reading(time.time(), window(96, reset), limit_id="x", limit_name=name))

    terminal.wait_text(f"codex:{name} {name} 5h 96% until ")
    terminal.wait_text(" codex 5h 5% |")
    assert not list(Path(server.folder).rglob("ran"))
    server.tmux("set-option", "-g", "@agents-color-error", "colour99")
    wait_for(lambda: "#[bg=colour99]" in server.format(FORMAT))
    server.cli("unload")
    left = [row for row in server.tmux("show-options", "-g").split("\n") if "quota" in row]
    assert left == ['status-right "#{agents_quota}|"']


@pytest.mark.slow
def test_reading_of_a_subagent_counts_while_its_parent_records_nothing(server):
    now = time.time()
    home, first = server.home / "account", codex_reading(now - 60, window(10, now + 3600))
    root = write_rollout(home, "1", first)
    child = write_rollout(home, "2", first, thread_source="subagent", session_id="1")
    server.load()
    server.window(f"exec env CODEX_HOME={home} {stand_in.install(server)} 3>>{root} 4>>{child}")
    wait_shown(server, "codex 5h 10% ")

    with child.open("a") as file:
        for each in (codex_turn(now, "3"), codex_reading(now, window(20, now + 3600))):
            print(json.dumps(each), file=file)

    wait_shown(server, "codex 5h 20% ")
