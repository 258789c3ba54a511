"""Qwen Code's records, and how they are tied to a pane."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest

from harness import RECORDINGS
from tmux_agents.agents.adapter import Setup
from tmux_agents.agents.qwen.adapter import QwenCode
from tmux_agents.agents.records import PaneObservation, ProcessStart
from tmux_agents.agents.token_counter import TokenCounter
from tmux_agents.core.conversation import Ended
from tmux_agents.core.screens.reading import Reading, View
from tmux_agents.core.states import State
from tmux_agents.host.capabilities import process_table
from tmux_agents.host.line_scan import Damage

QWEN, RECORDS = QwenCode(), RECORDINGS / "records/qwen-0.24.4"
LINES = (RECORDS / "session.jsonl").read_text().splitlines(keepends=True)
SESSION = json.loads(LINES[0])["sessionId"]


@pytest.fixture
def chat(tmp_path):
    path = tmp_path / f"projects/-work/chats/{SESSION}.jsonl"
    path.parent.mkdir(parents=True)
    return Path(shutil.copy(RECORDS / "session.jsonl", path))


def endings(lines):
    entries = (entry for line in lines for entry in QWEN.translate(json.loads(line)))
    return [(str(each.ending), each.reply) for each in entries if isinstance(each, Ended)]


def following(home, started_at):
    """Follow this process as if it were a Qwen Code that has named its conversation."""
    pid, file = os.getpid(), home / f"sessions/{os.getpid()}.json"
    file.parent.mkdir()
    file.write_text(json.dumps({"pid": pid, "sessionId": SESSION, "startedAt": started_at * 1000}))
    records = QWEN.records(ProcessStart(pid, 1, 0.0, (), None), process_table(), str(home))

    def read(state=State.IDLE, draft="", now=1.0):
        reading = Reading(state, rule="composer", draft=draft, last_turn="a")
        return records.read(PaneObservation(View(""), reading, (), now))

    return read


def test_each_turn_ends_as_it_was_scripted():
    assert endings(LINES)[:6] == [
        ("finished", "hello there"),
        ("finished", "done"),
        ("failed", None),
        ("interrupted", None),
        ("interrupted", None),
        ("finished", "done"),
    ]


@pytest.mark.parametrize("status", [429, 500, None])
def test_attempt_that_will_be_made_again_ends_no_turn(status):
    [line] = (line for line in LINES if '"status_code":400' in line)

    assert endings([line.replace('"status_code":400', f'"status_code":{json.dumps(status)}')]) == []


def test_each_call_counts_once_with_those_of_subagents(tmp_path, chat):
    folder = tmp_path / "projects/-work/subagents" / SESSION
    folder.mkdir(parents=True)
    shutil.copy(RECORDS / "subagent.jsonl", folder / "agent-1.jsonl")
    chat.write_text("".join(LINES * 2))
    counter = TokenCounter(QWEN.metering, str(tmp_path), 0.0, QWEN.lines)

    counter.follow([str(chat)])
    while counter.behind:
        counter.step()

    found, calls = counter.tokens(), sum('"usageMetadata"' in line for line in LINES) + 1
    assert (found.input, found.cached, found.output) == (1000 * calls, 400 * calls, 50 * calls)


def test_search_gets_prompts_and_replies_but_no_output_of_tools(chat):
    said = [f"{each.speaker}: {each.text}" for each in QWEN.speech().said(str(chat), Damage())]

    assert said[:5] == [
        "user: SAY hello there",
        "agent: hello there",
        "user: RUN touch made",
        "agent: done",
        "user: FAIL 400",
    ]


def test_reminder_before_a_prompt_is_no_part_of_it():
    line = LINES[0].replace("SAY", "<system-reminder>\\nrestored\\n</system-reminder>\\n\\nSAY")

    assert list(QWEN.translate(json.loads(line)))[-1].text == "SAY hello there"


def test_process_names_its_own_conversation(tmp_path, chat):
    facts = following(tmp_path, time.time())()

    assert (facts.conversation_id, facts.record) == (SESSION, str(chat))


def test_file_of_an_earlier_process_with_that_pid_names_nothing(tmp_path, chat):
    assert following(tmp_path, 1000)().conversation_id is None


def test_open_turn_is_cancelled_only_when_its_prompt_is_back_in_the_composer(tmp_path, chat):
    chat.write_text(LINES[0])
    read = following(tmp_path, time.time())

    for state, draft in ((State.RUNNING, "SAY hello there"), (State.IDLE, ""), (State.IDLE, "own")):
        assert read(state, draft).conversation.turn.ending is None
    assert read(now=60.0).conversation.turn.ending is None
    assert read(draft="SAY hello\nthere").conversation.turn.ending == "interrupted"
    assert read().conversation.turn.ending == "interrupted"


@pytest.mark.parametrize(
    ("settings", "arguments", "level"),
    [
        ({"tools": {"approvalMode": "default"}}, (), None),
        ({"tools": {"approvalMode": "yolo"}}, (), "skip"),
        ({"tools": {"approvalMode": "yolo"}}, ("--approval-mode", "default"), "ask"),
        ({"permissions": {"allow": ["Bash"]}}, ("--approval-mode", "default"), "skip"),
        ({"permissions": {"allow": ["Bash(git *)"]}}, (), None),
        ({}, ("--allowed-tools", "read_file,run_shell_command"), "skip"),
    ],
)
def test_settings_that_let_any_command_run_skip_permissions(tmp_path, settings, arguments, level):
    (tmp_path / "settings.json").write_text(json.dumps(settings))

    setup = Setup(home=str(tmp_path), cwd=None, arguments=arguments, environment={})

    assert QWEN.flagged(arguments).over(QWEN.configured(setup)).permissions == level
