"""What agents write, damaged: their records, status files, hook events and streams."""

import functools
import json
import math
import os
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from harness import ROOT
from harness.damage import damaged, times
from tmux_agents.agents.claude import transcript
from tmux_agents.agents.claude.records import ClaudeRecords
from tmux_agents.agents.codex import rollout
from tmux_agents.agents.copilot import events as copilot
from tmux_agents.agents.gemini import session as gemini
from tmux_agents.agents.metering import calls_in
from tmux_agents.agents.nfx import record as nfx
from tmux_agents.agents.nfx.stream import Stream
from tmux_agents.agents.opencode import message_format as opencode
from tmux_agents.agents.pi import session as pi
from tmux_agents.agents.profiles import load_profiles
from tmux_agents.agents.qwen import session as qwen
from tmux_agents.agents.records import ConversationFile, PaneObservation, ProcessStart
from tmux_agents.agents.token_counter import TokenCounter
from tmux_agents.core.hook_reports import read_hook
from tmux_agents.core.screens.reading import Reading, View
from tmux_agents.core.text import one_line, printable
from tmux_agents.core.tokens import Tally
from tmux_agents.host.json_lines import JsonLines
from tmux_agents.ui.tables import count

RECORDINGS = ROOT / "tests/recordings"
PROFILES = load_profiles(Path("/nonexistent"))[0]
TRANSLATORS = {
    "claude": transcript.translate,
    "codex": rollout.translate,
    "copilot": copilot.translate,
    "gemini": gemini.translate,
    "nfx": nfx.translate,
    "opencode": opencode.translate,
    "pi": pi.translate,
    "qwen": qwen.translate,
}
NFX_RECORD = [
    {"t": "prompt", "at": 1.5, "text": "go", "model": "m", "permissions": "ask"},
    {"t": "tool", "at": 2.5, "name": "shell", "text": "ls"},
    {"t": "end", "at": 3.5, "ending": "failed", "text": "no", "reason": "killed"},
]
NFX_STREAM = [
    {"t": "run_start", "session_id": "s1", "model": "m", "permission_mode": "ask"},
    {"t": "text", "delta": "hello"},
    {"t": "tool_start", "name": "shell", "args": {"command": "ls"}},
    {"t": "tool_end", "status": "ok", "summary": "2 files"},
    {"t": "recovery", "state": "retrying", "attempt": 1, "attempt_limit": 3, "message": "again"},
    {"t": "run_end", "exit_code": 1, "output": "done", "error_detail": {"code": "timeout"}},
]
STATUS = {
    "sessionId": "s",
    "cwd": "/w",
    "version": "2.1.358",
    "procStart": "500",
    "promptedAt": 1,
    "status": "waiting",
    "waitingFor": "x",
    "startedAt": 1e6,
    "statusUpdatedAt": 1e6,
}


@functools.cache
def recordings(folder, kind):
    files = sorted(RECORDINGS.glob(f"{folder}/{kind}-*/**/*.jsonl"))
    return [[json.loads(line) for line in file.read_bytes().splitlines()] for file in files]


def conversations(kind):
    if kind == "nfx":
        return [NFX_RECORD]
    if kind != "opencode":
        return recordings("records", kind)
    rows = [each["row"] for each in recordings("records", kind)[0] if "data" in each["row"]]
    return [
        [
            json.loads(row["data"])
            | {"parts": [json.loads(p["data"]) for p in rows if p.get("message_id") == row["id"]]}
            for row in rows
            if "message_id" not in row
        ]
    ]


def one_of(lists):
    return st.integers(0, len(lists) - 1).flatmap(lambda index: damaged(lists[index]))


def check_time(at):
    assert math.isfinite(at)
    time.localtime(at)


def check_ledger(kind, file):
    """What was counted stays when the agent deletes its file."""
    adapter = PROFILES[kind].adapter
    if adapter.metering is None:
        return
    counter, counts = TokenCounter(adapter.metering, str(file.parent), 0), []
    for _ in range(2):
        counter.follow([str(file)])
        while counter.behind:
            counter.step()
        counts.append(counter.tokens())
        file.unlink(missing_ok=True)
    assert counts[0] == counts[1]


def check_record(kind, records):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "agent-1.jsonl")
        file.write_text("".join(f"{json.dumps(record)}\n" for record in records))
        metering, tally = PROFILES[kind].adapter.metering, Tally(0, {})
        meter = metering and metering.meter(str(file))
        for record in JsonLines(str(file)).read():
            for entry in TRANSLATORS[kind](record):
                check_time(getattr(entry, "at", 0))
            for call in calls_in(record, meter) if meter else ():
                tally.add(call.at, call.usage, call.key)
        followed = ConversationFile(str(file), TRANSLATORS[kind])
        followed.read()
        check_ledger(kind, file)
    said, noted = followed.conversation, followed.conversation.noted
    for text in (said.task, said.doing, *(work.result for work in said.recent)):
        assert text is None or one_line(text) == text
    for number in (noted.context or 0, noted.window or 0, tally.lifetime.total):
        assert type(number) is int
        assert len(count(number)) < 12


@pytest.mark.parametrize("kind", TRANSLATORS)
@times(0.5)
@given(data=st.data())
def test_damaged_record_gives_what_can_be_shown(kind, data):
    check_record(kind, data.draw(one_of(conversations(kind))))


@pytest.mark.parametrize("kind", TRANSLATORS)
@pytest.mark.parametrize("number", ["1" + "0" * 400, "1e308", "true"], ids=["int", "float", "bool"])
def test_number_that_is_no_count_or_time_is_passed_over(kind, number):
    def odd(_):
        return json.loads(number)

    longest = json.dumps(max(conversations(kind), key=len))
    check_record(kind, json.loads(longest, parse_int=odd, parse_float=odd))


@given(damaged(STATUS))
@example({**STATUS, "startedAt": 10**400, "statusUpdatedAt": 10**400})
@example({**STATUS, "cwd": "\0", "sessionId": "\ud800"})
def test_damaged_status_file_gives_a_status_or_none(status):
    with tempfile.TemporaryDirectory() as home:
        Path(home, "sessions").mkdir()
        Path(home, "projects/-w").mkdir(parents=True)
        Path(home, "sessions/7.json").write_text(json.dumps(status))
        records = ClaudeRecords(ProcessStart(7, 500, 1000.0, (), "/"), home)
        facts = records.read(PaneObservation(View(""), Reading(), (), 1001.0))
    check_time(facts.status.at if facts.status else 0)
    for path in (facts.cwd or "", facts.conversation_id or "", *facts.watched):
        assert b"\0" not in os.fsencode(path)


def hook_events():
    scenarios = (s for kind in ("claude", "codex", "gemini") for s in recordings("hooks", kind))
    return one_of([each.get("payload", each) for scenario in scenarios for each in scenario])


@given(st.deferred(hook_events))
@example({"hook_event_name": "SessionStart", "session_id": "s", "transcript_path": "\0"})
@example({"hook_event_name": "SessionStart", "session_id": "s", "transcript_path": "\ud800"})
def test_damaged_hook_event_ties_only_to_what_can_be_a_file(payload):
    for profile in PROFILES.values():
        heard = read_hook(profile.hooks, payload, 5.0)
        if not (heard and heard.tie):
            continue
        assert heard.tie.conversation.replace("-", "").replace("_", "a").isalnum()
        assert b"\0" not in os.fsencode(heard.tie.path or "")


@given(damaged(NFX_STREAM), st.binary(max_size=20), st.sampled_from([0, 1, 130, -9]))
def test_damaged_nfx_stream_ends_and_prints_only_text(events, noise, status):
    notes = []
    with tempfile.TemporaryDirectory() as home:
        file = nfx.path_of(home, 0, 0)
        stream = Stream(nfx.Recorder(file), lambda _: None, notes.append)
        for line in (noise, *(json.dumps(event).encode() for event in events)):
            stream.take(line)
        assert len(JsonLines(str(file)).read()) == file.read_bytes().count(b"\n")
    outcome = stream.outcome(status, signalled=False)
    assert status == 0 or outcome.ending != "finished"
    assert all(one_line(note) == note.strip() for note in notes)
    assert printable(stream.reply or "") == (stream.reply or "")


@given(
    st.lists(st.integers() | st.binary(max_size=9).map(lambda noise: b"!" + noise)),
    st.lists(st.tuples(st.integers(0, 30), st.integers(1, 30))),
)
def test_lines_come_once_and_in_order_however_writes_and_reads_are_cut(rows, steps):
    data = b"".join(
        (row.replace(b"\n", b"") if isinstance(row, bytes) else b'{"n": %d}' % row) + b"\n"
        for row in rows
    )
    found = []
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        lines = JsonLines(file.name, 0)
        for written, at_most in [*steps, (len(data), 1 << 20)]:
            data = data[file.write(data[:written]) :]
            found += lines.read(at_most)
    assert found == [{"n": row} for row in rows if isinstance(row, int)]
