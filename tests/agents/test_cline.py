"""Cline's records, and how a pane's conversation is found with and without its hub."""

import json
import os
import shutil
import sqlite3
import time
from types import SimpleNamespace

import pytest
from hypothesis import given

from harness import RECORDINGS
from harness.damage import damaged, times
from tmux_agents.agents.adapter import Setup
from tmux_agents.agents.cline import session
from tmux_agents.agents.cline.adapter import Cline
from tmux_agents.agents.records import PaneObservation, ProcessStart
from tmux_agents.agents.token_counter import TokenCounter
from tmux_agents.core.conversation import Ended, ToolCall
from tmux_agents.core.screens.reading import Reading, View
from tmux_agents.core.states import Ending, State

RECORDS = RECORDINGS / "records/cline-3.0.76"
NAME = "1798748869155_uw1ep"
EVENTS = [json.loads(line) for line in (RECORDS / "hub-events.jsonl").read_text().splitlines()]
CLIENT = EVENTS[0]["envelope_json"]["payload"]["metadata"]["pid"]
MESSAGES = session.all_messages(session.messages_path(str(RECORDS), NAME))
LAUNCHED = 1798748860.0
AT_REST = Reading(State.IDLE, rule="composer", ready=True, last_turn="a")


@pytest.fixture
def record(tmp_path):
    folder = shutil.copytree(RECORDS / NAME, tmp_path / "data/sessions" / NAME)
    return folder / f"{NAME}.messages.json"


@pytest.fixture
def hub_says(tmp_path):
    (tmp_path / "data/db").mkdir(parents=True)
    path = tmp_path / "data/db/hub-events-hub-production.db"
    database = sqlite3.connect(path, isolation_level=None)
    database.execute(f"CREATE TABLE hub_events ({', '.join(EVENTS[0])})")

    def add(*events):
        for event in events:
            row = event | {"envelope_json": json.dumps(event["envelope_json"])}
            database.execute("INSERT INTO hub_events VALUES (?, ?, ?, ?, ?)", [*row.values()])

    yield add
    database.close()


def describe(record, **changes):
    manifest = record.with_name(f"{NAME}.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | changes))


def following(home, pid, launched=LAUNCHED, arguments=()):
    records = Cline().records(ProcessStart(pid, 1, launched, arguments, None), None, str(home))
    return lambda reading=AT_REST: records.read(
        PaneObservation(View("", "> SAY next"), reading, (), launched + 100)
    )


def count(counter, record):
    counter.follow([str(record)])
    while counter.behind:
        counter.step()
    return counter.tokens()


def test_each_turn_ends_as_it_was_scripted():
    entries = [entry for message in MESSAGES for entry in session.translate(message)]

    endings = [(each.ending, each.reply) for each in entries if isinstance(each, Ended)]
    commands = [each.command for each in entries if isinstance(each, ToolCall)]

    hello, done = (Ending.FINISHED, "hello"), (Ending.FINISHED, "done")
    assert endings == [hello, done, (Ending.FAILED, None), done]
    assert commands == ["echo a\n$ echo b", ""]


def test_each_call_counts_once_though_the_file_is_written_anew(tmp_path, record):
    counter = TokenCounter(Cline().metering, str(tmp_path), 0.0, Cline.lines)
    whole = record.read_text()
    record.write_text(json.dumps({"messages": MESSAGES[:2]}))
    # One of these calls is the subagent's.
    assert count(counter, record).total == 2 * 1050

    record.write_text(whole[:500])
    assert count(counter, record).total == 2 * 1050
    record.write_text(whole)

    found = count(counter, record)
    assert (found.input, found.cached, found.output) == (6000, 2400, 300)
    assert [(each.name, each.state) for each, _ in counter.subagents()] == [
        ("SAY deep", "finished")
    ]


def test_only_prompts_and_replies_were_said(tmp_path, record):
    [(_, path)] = Cline().conversations(str(tmp_path))
    said = [each.text for each in map(Cline().speech().said_in, MESSAGES) if each]

    assert Cline().past(str(tmp_path), path).cwd == "/home/user/work"
    assert said[:4] == ["SAY hello", "hello", "RUN echo a ||| echo b", "done"]
    assert "scripted failure" not in said


def test_conversation_outside_the_hub_belongs_to_the_process_that_it_names(tmp_path, record):
    describe(record, pid=7, status="idle")
    read = following(tmp_path, 7)

    assert following(tmp_path, 8)().conversation_id is None
    assert (read().conversation_id, read().shared) == (NAME, False)
    describe(record, status="completed")
    assert read().conversation_id is None


def test_conversation_in_the_hub_belongs_to_its_client_until_that_leaves(
    tmp_path, record, hub_says
):
    registered, created, detached = EVENTS
    hub_says(registered, created)
    read = following(tmp_path, CLIENT)

    assert (read().conversation_id, read().shared) == (NAME, True)
    assert following(tmp_path, CLIENT + 1)().conversation_id is None
    # A later process can get the same pid.
    assert following(tmp_path, CLIENT, LAUNCHED + 60)().conversation_id is None
    hub_says(detached)
    assert read().conversation_id is None


def test_directory_comes_from_the_record_only_if_a_flag_chose_it(tmp_path, record):
    describe(record, pid=7)

    assert following(tmp_path, 7, arguments=("-c", "work"))().cwd == "/home/user/work"
    assert following(tmp_path, 7)().cwd is None


def test_status_is_believed_unless_the_screen_disproves_it(tmp_path, record):
    describe(record, pid=7, status="running")
    read = following(tmp_path, 7)

    assert (read().status.state, read().conversation.turn.ending) == (State.RUNNING, None)
    assert read(Reading(State.ERROR, rule="turn.failed", last_turn="a")).status is None


@pytest.mark.parametrize("word", ["failed", "cancelled"])
def test_running_is_not_believed_after_another_word_has_replaced_it(tmp_path, record, word):
    describe(record, pid=7, status="running")
    read = following(tmp_path, 7)
    assert read().status.state is State.RUNNING

    describe(record, status=word)
    os.utime(record.with_name(f"{NAME}.json"), (time.time() + 1,) * 2)

    assert read().status is None


@pytest.mark.parametrize(
    ("status", "argv", "holder"),
    [
        ("idle", ["cline"], "agent"),
        ("completed", ["cline"], None),
        ("idle", ["vim"], None),
        ("idle", ["cline", "--cline-hub-daemon"], None),
    ],
)
def test_conversation_is_held_by_the_cline_that_began_it(tmp_path, record, status, argv, holder):
    describe(record, pid=7, status=status)
    table = SimpleNamespace(pids=lambda: [7], argv=lambda pid: argv)

    assert Cline().holder(str(tmp_path), Cline().past(str(tmp_path), str(record)), table) == holder


@pytest.mark.parametrize(("flags", "level"), [((), "skip"), (("--auto-approve", "false"), "ask")])
def test_it_skips_permissions_unless_a_flag_says_otherwise(tmp_path, flags, level):
    configured = Cline().configured(Setup(str(tmp_path), None, flags, {}))

    assert Cline().flagged(flags).over(configured).permissions == level


@times(0.5)
@given(damaged(MESSAGES))
def test_damaged_message_gives_text_or_nothing(messages):
    for message in (each for each in messages if isinstance(each, dict)):
        for entry in session.translate(message):
            assert isinstance(getattr(entry, "text", ""), str)
        said = Cline().speech().said_in(message)
        assert said is None or said.text
