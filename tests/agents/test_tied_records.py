"""The records of Gemini CLI, pi and OpenCode, and how they are tied to a pane."""

import json
import shutil
import sqlite3
from dataclasses import replace
from pathlib import Path

import pytest

from harness import RECORDINGS
from tmux_agents.agents.gemini.adapter import GeminiCli
from tmux_agents.agents.opencode.adapter import OpenCode
from tmux_agents.agents.pi.adapter import Pi
from tmux_agents.agents.records import PaneObservation, ProcessStart
from tmux_agents.agents.token_counter import TokenCounter
from tmux_agents.core.conversation import Ended
from tmux_agents.core.hook_reports import Tie
from tmux_agents.core.recipe import McpServer
from tmux_agents.core.screens.reading import Reading, View
from tmux_agents.core.states import Ending, State

RECORDS = RECORDINGS / "records"
GEMINI = "50ea9fcf-6066-4985-8394-d30b7c609eae"
OPENCODE = "ses_d5321d009ffelpP5SzAwh1a0Zr"
SHOWN = Reading(State.IDLE, rule="composer", ready=True, last_turn="a")
BLANK = Reading(State.IDLE, rule="composer", ready=True)
BUSY = Reading(State.RUNNING, rule="spinner")


@pytest.fixture
def gemini(tmp_path):
    path = tmp_path / ".gemini/tmp/work/chats/session-2026-12-25T10-49-50ea9fcf.jsonl"
    path.parent.mkdir(parents=True)
    return Path(shutil.copy(RECORDS / "gemini-0.72.0/session.jsonl", path))


@pytest.fixture
def opencode(tmp_path):
    (tmp_path / "opencode").mkdir()
    database = sqlite3.connect(tmp_path / "opencode/opencode.db", isolation_level=None)
    for line in (RECORDS / "opencode-1.19.5/session-rows.jsonl").read_text().splitlines():
        table, row = json.loads(line).values()
        database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(row)})")
        database.execute(
            f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", [*row.values()]
        )
    yield database
    database.close()


def endings(adapter, path):
    entries = [
        e for record in adapter.lines(str(path), 0).read() for e in adapter.translate(record)
    ]
    return [(str(entry.ending), entry.reply) for entry in entries if isinstance(entry, Ended)]


def tokens(adapter, path):
    counter = TokenCounter(adapter.metering, "", 0.0, adapter.lines)
    counter.follow([str(path)])
    while counter.behind:
        counter.step()
    found = counter.tokens()
    return found.input, found.cached, found.output


def following(home, *arguments, started=0.0):
    records = GeminiCli().records(ProcessStart(1, 1, started, arguments, None), None, str(home))
    return lambda reading, now, tie=None: records.read(
        PaneObservation(View(""), reading, (), now, tie=tie)
    )


def test_each_turn_ends_as_it_was_scripted_and_each_call_counts_once(gemini):
    expected = [("finished", "hello"), ("finished", "done"), ("interrupted", None)]
    expected += [("failed", None), ("finished", "bye")]
    for adapter, path in ((GeminiCli(), gemini), (Pi(), RECORDS / "pi-0.73.1/session.jsonl")):
        assert endings(adapter, path) == expected
        assert tokens(adapter, path) == (4000, 1600, 200)


@pytest.mark.parametrize("left", [None, "", "{}\n", '{"sessionId": "a\\u0000"}\n'])
def test_gemini_file_that_is_gone_or_names_no_session_counts_nothing(gemini, left):
    gemini.unlink()
    gemini.with_name("session-other.jsonl").write_bytes(
        (RECORDS / "gemini-0.72.0/session.jsonl").read_bytes()
    )
    if left is not None:
        gemini.write_text(left)

    assert tokens(GeminiCli(), gemini) == ((0, 0, 0) if left else (None, None, None))


def test_opencode_is_read_from_its_database_with_its_subagents(tmp_path, opencode):
    [(_, path)] = OpenCode().conversations(str(tmp_path))
    assert endings(OpenCode(), path) == [("finished", "hi")]
    assert OpenCode().past(str(tmp_path), path).conversation.task == "Lab session"
    assert tokens(OpenCode(), path) == (1000, 400, 50)

    opencode.execute("INSERT INTO session (id, parent_id) VALUES ('ses_child', ?)", [OPENCODE])
    copies = "SELECT id || 'x', 'ses_child', time_created, time_updated, data FROM message"
    opencode.execute(f"INSERT INTO message {copies}")

    assert tokens(OpenCode(), path) == (2000, 800, 100)
    assert [found for _, found in OpenCode().conversations(str(tmp_path))] == [path]


def test_opencode_database_that_is_missing_or_damaged_has_no_conversation(tmp_path):
    assert list(OpenCode().conversations(str(tmp_path))) == []
    (tmp_path / "opencode").mkdir()
    (tmp_path / "opencode/opencode.db").write_text("no database" * 20)
    assert list(OpenCode().conversations(str(tmp_path))) == []


def test_opencode_gets_our_plugin_only_where_that_cannot_hold_up_its_start(tmp_path):
    environment = {"HOME": str(tmp_path), "OPENCODE_CONFIG_CONTENT": '{"plugin": ["theirs"]}'}

    def settings():
        added = OpenCode().additions({"ours": McpServer("serve")}, environment)
        return json.loads(added.variables["OPENCODE_CONFIG_CONTENT"])

    assert (settings()["plugin"], list(settings()["mcp"])) == (["theirs"], ["ours"])
    (tmp_path / ".config/opencode/node_modules/@opencode-ai/plugin").mkdir(parents=True)
    assert [Path(each).name for each in settings()["plugin"]] == ["theirs", "opencode.js"]


def test_the_only_file_in_the_directory_is_not_taken_for_the_panes(tmp_path, gemini):
    read = following(tmp_path)
    assert (read(SHOWN, 10).record, read(SHOWN, 10).conversation_id) == (None, None)
    assert read(SHOWN, 11, Tie(GEMINI, "/a file/that is not there")).record == str(gemini)


@pytest.mark.parametrize("since", [[BLANK], [BUSY, SHOWN]], ids=["cleared", "unrecorded turn"])
def test_launch_flag_stops_counting_when_the_pane_leaves_that_conversation(tmp_path, gemini, since):
    read = following(tmp_path, "--session-id", GEMINI)
    assert read(SHOWN, 10).conversation.reply == "bye"

    facts = [read(reading, 20 + n) for n, reading in enumerate(since)][-1]

    assert (facts.record, facts.conversation_id, facts.conversation.reply) == (None, None, None)
    with gemini.open("a") as file:
        print('{"type":"user","content":"back","timestamp":"2026-12-25T11:00:00Z"}', file=file)
    assert read(BUSY, 30).conversation_id == GEMINI


def test_spinner_that_is_seen_late_belongs_to_the_records_open_turn_once(tmp_path, gemini):
    read = following(tmp_path, "--session-id", GEMINI)
    read(SHOWN, 10)
    with gemini.open("a") as file:
        print('{"type":"user","content":"slow","timestamp":"2026-12-25T11:00:00Z"}', file=file)

    turn = {20: SHOWN, 24: BUSY, 30: BUSY, 31: SHOWN}
    assert [read(reading, now).conversation_id for now, reading in turn.items()] == [GEMINI] * 4

    read(BUSY, 40)
    assert read(BUSY, 43).conversation_id is None


def test_resumed_conversation_is_loading_until_it_shows(tmp_path, gemini):
    later = 2e9
    spare = gemini.with_name("session-2026-12-25T11-00-50ea9fcf.jsonl")
    spare.write_text(gemini.read_text().partition("\n")[0] + "\n")
    read = following(tmp_path, "--resume", GEMINI, started=later)

    assert read(BLANK, later + 5).loading
    facts = read(SHOWN, later + 6)
    assert (facts.loading, facts.record) == (False, str(gemini))


ANSWERED = replace(SHOWN, takes_keys=True, ending=Ending.FINISHED)
ANOTHER = replace(ANSWERED, last_turn="b")
PICKER = Reading(State.BLOCKED, rule="conversation-menu")


@pytest.mark.parametrize(
    ("since", "reply"),
    [
        ({20: PICKER, 90: ANOTHER}, None),
        ({20: PICKER, 90: ANSWERED, 91: ANOTHER}, None),
        ({20: PICKER, 21: ANSWERED, 60: ANOTHER}, "bye"),
        ({20: PICKER, 21: replace(ANOTHER, ending=None)}, "bye"),
        ({20: PICKER, 21: BUSY, 22: ANOTHER}, "bye"),
    ],
    ids=["picked", "drawn late", "closed, then scrolled", "only its command shows", "a new turn"],
)
def test_hook_stops_counting_when_another_conversation_is_picked(tmp_path, gemini, since, reply):
    read = following(tmp_path)
    for now, reading in {10: ANSWERED, **since}.items():
        facts = read(reading, now, Tie(GEMINI))
    assert (facts.conversation_id, facts.conversation.reply) == (reply and GEMINI, reply)


def test_a_limit_on_pis_tools_keeps_the_approved_ones_and_names_a_server_that_it_hides():
    servers = {"ours": McpServer("a", approved=("send",)), "wiki": McpServer("b")}
    tools, [warning] = Pi().allowed(["read"], servers)
    assert tools == ["read", "ours_send"]
    assert "wiki_TOOL" in warning
    assert Pi().allowed(["wiki_find"], servers) == (["wiki_find", "ours_send"], [])
