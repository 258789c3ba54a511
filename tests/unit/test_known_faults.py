"""Those kinds in docs/known-faults.md that need no tmux, and that no other test reproduces."""

import asyncio
import json
import os
import shutil
import signal
import subprocess
import textwrap
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from harness import ROOT
from tmux_agents.agents.claude.metering import ClaudeMetering
from tmux_agents.agents.claude.transcript import translate
from tmux_agents.agents.codex.daemon import single_out
from tmux_agents.agents.codex.metering import CodexMetering
from tmux_agents.agents.codex.records import CodexRecords
from tmux_agents.agents.codex.rollout import open_thread
from tmux_agents.agents.discovery import find_agents
from tmux_agents.agents.profiles import load_profiles
from tmux_agents.agents.records import Launch, Sight
from tmux_agents.agents.token_counter import TokenCounter
from tmux_agents.core.decide import decide
from tmux_agents.core.errors import Failure
from tmux_agents.core.evidence import Evidence, Turn, Verdict
from tmux_agents.core.hook_reports import read_hook
from tmux_agents.core.message import Message, checked
from tmux_agents.core.origin import Origin
from tmux_agents.core.screens.classify import classify
from tmux_agents.core.screens.reading import Composer, Reading, View
from tmux_agents.core.screens.screen import Screen
from tmux_agents.core.states import Ending, Source, State
from tmux_agents.features.integrations.stored_command import stored_command
from tmux_agents.features.launch import conversations
from tmux_agents.features.launch.update_menu import highlighted
from tmux_agents.features.messages.gate import Situation, hold
from tmux_agents.host.json_lines import JsonLines
from tmux_agents.host.processes import Process, ProcTable
from tmux_agents.host.signals import send_signal
from tmux_agents.watcher.external_reports import ExternalReports
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.reconcile_agents import Reconciler
from tmux_agents.watcher.schedule import Schedule

RECORDINGS = ROOT / "tests/recordings"
PROFILES = load_profiles(Path("/nonexistent"))[0]
READY = Reading(State.IDLE, rule="composer", composer=Composer.EMPTY, ready=True, takes_keys=True)
BUSY = replace(READY, state=State.RUNNING, rule="spinner", ready=False)
RUNNING = Verdict(State.RUNNING, Source.SCREEN, resting_screen="")


class Chain:
    """A process table in which each command is the child of the one before. Pids start at 1."""

    def __init__(self, *commands, writes=()):
        self.argvs = dict(enumerate((command.split("|") for command in commands), 1))
        self.processes = {pid: Process(pid, pid - 1, 500, 1, 1, False) for pid in self.argvs}
        self.get, self.argv = self.processes.get, lambda pid: self.argvs.get(pid, [])
        self.written_files = lambda _: [str(path) for path in writes]

    def children(self, pid):
        return [pid + 1] if pid + 1 in self.processes else []

    def started(self, process):
        return 0.0

    def agents(self):
        found = find_agents(self, PROFILES.values(), 1)
        return [(each.profile.kind, each.process.pid) for each in found]


def test_approved_command_is_running_long_before_it_ends():
    blocked = Verdict(State.BLOCKED, Source.SCREEN, "permission", resting_screen="")
    asked = Turn(100, reason="permission", source=Source.HOOK)

    for reading in (BUSY, Reading()):
        evidence = Evidence(0, reading=reading, heard=asked, changed_at=102.9)
        assert decide(evidence, blocked, 103).state is State.RUNNING


def test_idle_reminder_is_no_dialog():
    reminder = {"hook_event_name": "Notification", "notification_type": "idle_prompt"}
    assert read_hook(PROFILES["claude"].hooks, reminder, 70) is None


def test_subagents_last_reply_ends_no_turn():
    reply = {"type": "assistant", "message": {"stop_reason": "end_turn", "content": "done"}}
    assert list(translate(reply))[-1].ending is Ending.FINISHED
    assert list(translate({**reply, "isSidechain": True})) == []


def test_agent_runs_while_its_subagent_works():
    yielded = Evidence(0, reading=READY, turn=Turn(90, Ending.FINISHED))
    assert decide(yielded, RUNNING, 100).state is State.COMPLETE
    assert decide(replace(yielded, subagents=1), RUNNING, 100).state is State.RUNNING


def test_agent_under_an_agent_is_none_and_a_launcher_is_one_with_its_program():
    assert Chain("bash", "claude", "bash|-c|codex", "codex").agents() == [("claude", 2)]
    assert Chain("bash", "node|/bin/codex", "/vendor/codex").agents() == [("codex", 3)]


def test_agent_is_gone_once_its_pid_is_anothers():
    table = Chain("bash", "claude")
    agent = LiveAgent("id", "claude-1", "claude", SimpleNamespace(pid=1), table.get(2), table)
    assert agent.check_process()

    table.processes[2] = replace(table.get(2), born=501)

    assert not agent.check_process()


@pytest.mark.parametrize("dead", [False, True])
def test_dead_pane_has_no_agent_whoever_has_its_pid_now(dead):
    roster = Mock(in_pane=lambda _: [], remembered_in=lambda _: [])
    pane = SimpleNamespace(id="%1", pid=1, sessions=("$0",), dead=dead, ignored=False)

    Reconciler(roster, ExternalReports(None), Chain("claude")).count(pane, PROFILES)

    assert roster.admit.called is not dead


def test_zombie_is_gone():
    with subprocess.Popen(["true"]) as child:
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        assert ProcTable().get(child.pid) is None


def test_agent_is_recognised_however_it_is_packaged():
    for commands, kind in (
        (["node|/lib/node_modules/@anthropic-ai/claude-code/cli.js"], "claude"),
        (["/nix/store/x/bin/.claude-unwrapped"], "claude"),
        ([".codex-wrapped"], "codex"),
        (["codex-aarch64-apple-darwin"], "codex"),
        (["opencode.exe"], "opencode"),
        (["zsh (kiro-cli-term)", "zsh", "script|-qc|claude", "claude"], "claude"),
    ):
        assert Chain(*commands).agents() == [(kind, len(commands))], commands
    for command in ("vim|claude.md", "less|claude", "fx|data.json"):
        assert Chain(command).agents() == [], command


@pytest.mark.parametrize(
    ("kind", "name", "hint"),
    [("claude", "trust-folder", "esc to cancel"), ("codex", "question", "enter to submit")],
)
def test_dialog_is_read_however_its_hints_wrap(kind, name, hint):
    file = max(RECORDINGS.glob(f"screens/{kind}/*/blocked--{name}--120x40.ansi"))
    text = Screen(file.read_text("utf-8")).text
    # Without a selected row, only the hints tell of the dialog.
    head, _, hints = text.replace("❯", " ").replace("›", " ").rpartition("\n")
    assert hint in hints

    for width in (24, 30, 40, 48, 60):
        rows = textwrap.fill(hints.strip(), width, initial_indent=" ", subsequent_indent=" ")
        assert classify(PROFILES[kind].screen, View(f"{head}\n{rows}")).state is State.BLOCKED, rows


def test_one_idle_frame_does_not_end_a_turn():
    answered = replace(READY, ending=Ending.FINISHED, last_turn="a")
    evidence = Evidence(0, reading=answered, reading_since=100)
    assert decide(evidence, RUNNING, 100.01).state is State.RUNNING
    assert decide(evidence, RUNNING, 101).state is State.COMPLETE


DRAFT = {"composer": Composer.DRAFT, "ready": False}
# In each, one thing alone stands between the message and the agent.
HOLDS = {
    "nothing": ({}, None),
    "nothing-in-a-turn": ({"verdict": RUNNING, "reading": BUSY}, None),
    "dialog-not-drawn-yet": ({"verdict": Verdict(State.BLOCKED, Source.FILE)}, "blocked"),
    "no-composer": ({"verdict": RUNNING, "reading": Reading()}, "unknown_screen"),
    "screen-lags": ({"reading": BUSY}, "busy"),
    "background": ({"in_foreground": False}, "unknown_screen"),
    "suspended": ({"verdict": Verdict(State.PAUSED, Source.PROCESS, "suspended")}, "paused"),
    "draft-in-a-turn": ({"verdict": RUNNING, "reading": replace(BUSY, **DRAFT)}, "draft"),
    "one-frame": ({"reading_since": 99.99}, "busy"),
    "deaf": ({"deaf": True}, "copy_mode"),
}


@pytest.mark.parametrize("case", HOLDS)
def test_message_is_held_by(case):
    changes, reason = HOLDS[case]
    at_rest = Situation(Verdict(State.IDLE, Source.SCREEN), READY, 0, True, False, None, True)
    message = Message("1", "id", "claude-1", "user", 0, now=True)

    found = hold(message, replace(at_rest, **changes), 100)

    assert (found and found.reason) == reason


def test_cursor_drawn_on_a_suggestions_first_letter_is_no_draft():
    rule = "─" * 40
    screen = f"{rule}\n❯ \x1b[7mr\x1b[0;2mun the tests\x1b[0m\n{rule}\n"
    assert classify(PROFILES["claude"].screen, View(screen)).ready
    assert not classify(PROFILES["claude"].screen, View(screen.replace("0;2m", "0m"))).ready


def test_text_cannot_end_its_own_paste():
    assert checked("a\x1b[201~\rb\x03", command=False) == "a[201~\nb"


def test_only_the_known_live_update_menu_of_our_own_launch_is_answered():
    menu = (RECORDINGS / "screens/codex/0.177.3/blocked--update-menu--80x24.ansi").read_text()

    def row(screen, launched=True):
        view, profile = View(screen), PROFILES["codex"]
        reading, capture = classify(profile.screen, view), SimpleNamespace(view=view)
        origin = Origin(launched=launched)
        return highlighted(
            SimpleNamespace(profile=profile, origin=origin, verdict=reading, capture=capture)
        )

    assert row(menu)[1] == "1. Update now"
    assert row(menu, launched=False) is None
    assert row(menu.replace("next version\n", "next version\n  4. Always update\n")) is None
    assert row(f"{menu.rstrip()}\n$ ") is None


def test_signal_does_not_go_by_a_pid_that_could_change_hands(monkeypatch):
    by_pid, kill = [], os.kill
    monkeypatch.delenv("TMUX_AGENTS_POLL", raising=False)
    monkeypatch.setattr(os, "kill", lambda *arguments: by_pid.append(arguments) or kill(*arguments))
    with subprocess.Popen(["sleep", "60"]) as child:
        send_signal(ProcTable(), child.pid, ProcTable().get(child.pid).born, signal.SIGTERM)
        assert (child.wait(10), by_pid) == (-signal.SIGTERM, [])


@pytest.fixture
def rollouts(tmp_path):
    """Three threads of one directory, in the order in which they were last written."""
    day = tmp_path / "sessions/2026/12/25"
    day.mkdir(parents=True)
    names = ("subagent-root", "subagent-child", "turn")
    source = RECORDINGS / "records/codex-0.144.6"
    return [shutil.copy(source / f"{name}.jsonl", day / f"rollout-{name}.jsonl") for name in names]


def test_pane_has_its_own_thread_and_not_a_siblings_or_a_subagents(rollouts, tmp_path):
    root, child, sibling = rollouts

    def record(*held):
        records = CodexRecords(Launch(1, 0, 0, (), "/"), Chain(writes=held), str(tmp_path))
        records.read(Sight(View(""), Reading(), (), 1))
        with child.open("a") as file:
            file.write('{"type": "later"}\n')
        return records.read(Sight(View(""), Reading(), (), 2)).record

    assert [record(root, child), record(sibling), record()] == [str(root), str(sibling), None]


def test_two_threads_that_fit_a_pane_are_both_refused(rollouts):
    threads = [open_thread(str(path)) for path in rollouts[::2]]
    names = {thread.id: "Fix tests" for thread in threads}
    sight = Sight(View("", "Fix tests | work"), READY, (), 1)

    assert single_out(threads[:1], names, sight, None) is threads[0]
    assert single_out(threads, names, sight, None) is None


def test_conversation_that_was_never_written_is_not_resumed(tmp_path):
    info = SimpleNamespace(id="id", name="claude-1", kind="claude", remote=None, cwd="/", since=0)
    info.conversation_id = "01a2accf-9cf7-70b1-bcc5-b75cabce8eab"
    config_dir = conversations.ConfigDir(PROFILES["claude"], str(tmp_path), chosen=False)

    with pytest.raises(Failure, match="not on disk"):
        conversations.find("claude-1", [config_dir], [SimpleNamespace(info=info)])


def test_hook_in_a_folder_with_spaces_runs_and_is_harmless_once_deleted(tmp_path):
    script = tmp_path / "my plugins/scripts/hook"
    script.parent.mkdir(parents=True)
    script.write_text("#!/bin/sh\necho ran\n")
    script.chmod(0o755)

    def outcome():
        command = ["sh", "-c", stored_command(str(script), "claude")]
        done = subprocess.run(command, input=b"{}", capture_output=True, check=False)
        return done.returncode, done.stdout + done.stderr

    assert outcome() == (0, b"ran\n")
    shutil.rmtree(tmp_path / "my plugins")
    assert outcome() == (0, b"")


def test_ticks_missed_in_a_stall_are_not_made_up():
    async def looks():
        schedule = Schedule(polling=True)
        for seconds in range(60):
            schedule.look("%1", -seconds)
        first = await schedule.next()
        schedule.publish()
        return [first[0], (await schedule.next())[0]]

    assert asyncio.run(looks()) == [{"%1"}, set()]


def test_calls_that_a_child_repeats_from_its_parent_count_once(tmp_path):
    folder = RECORDINGS / "records/codex-0.177.3"
    meta, *own = (folder / "subagent-grandchild.jsonl").read_text().splitlines(keepends=True)
    parents = (folder / "subagent-child.jsonl").read_text().splitlines(keepends=True)
    repeated = [line for line in parents if '"token_usage_record"' in line]
    file = tmp_path / "child.jsonl"
    file.write_text("".join([meta, *repeated, *own]))
    ledger = TokenCounter(CodexMetering(), str(tmp_path), 0)

    ledger.follow([str(file)])
    ledger.step()

    assert (len(repeated), ledger.tokens().total) == (3, 1050)


def test_replaced_record_is_read_from_its_start(tmp_path):
    file, other = tmp_path / "a.jsonl", tmp_path / "b.jsonl"
    file.write_text('{"n": 1}\n')
    other.write_text('{"n": 2}\n{"n": 3}\n')
    lines = JsonLines(str(file))
    lines.read()

    other.replace(file)

    assert lines.read() == [{"n": 2}, {"n": 3}]


def test_long_record_is_counted_a_step_at_a_time_and_is_partial_meanwhile(tmp_path):
    calls = ({"id": str(n), "usage": {"output_tokens": 1}, "x": "x" * 9999} for n in range(500))
    file = tmp_path / "a.jsonl"
    file.write_text("".join(json.dumps({"type": "assistant", "message": m}) + "\n" for m in calls))
    table = Chain("claude")
    agent = LiveAgent("id", "claude-1", "claude", None, table.get(1), table)
    agent.origin, agent.token_counter = (
        Origin(records=(str(file),)),
        TokenCounter(ClaudeMetering(), "", 0),
    )

    assert agent.count_tokens()
    assert agent.token_counter.tokens().partial
    while agent.count_tokens():
        pass
    assert (agent.token_counter.tokens().total, agent.token_counter.tokens().partial) == (
        500,
        False,
    )
