"""`Adapter.said` gives what the user and the agent said, and nothing else."""

import contextlib
import json
import sqlite3

import pytest

from harness import RECORDINGS
from tmux_agents.agents.claude.adapter import ClaudeCode
from tmux_agents.agents.codex.adapter import Codex
from tmux_agents.agents.gemini.adapter import GeminiCli
from tmux_agents.agents.nfx.adapter import Nfx
from tmux_agents.agents.opencode.adapter import OpenCode
from tmux_agents.agents.pi.adapter import Pi
from tmux_agents.host.line_scan import Damage

RECORDS = RECORDINGS / "records"
CLAUDE, CODEX = ClaudeCode(), Codex()


def said(adapter, path):
    return [f"{each.speaker}: {each.text}" for each in adapter.speech().said(str(path), Damage())]


def write(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(each, separators=(",", ":")) + "\n" for each in records))
    return path


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


@pytest.mark.parametrize(
    ("adapter", "recording", "expected"),
    [
        (CLAUDE, "claude*/clear/2f98*", "user: SAY two|agent: two"),
        (CLAUDE, "claude*/subagent/*l", "user: SUB SLOW 3|agent: On it.|agent: done|agent: done"),
        (CLAUDE, "claude*/subagent/*/subagents/*l", ""),
        (CLAUDE, "claude*/interrupt-tool/*", "user: RUN sleep 20|agent: On it."),
        (CLAUDE, "claude*/api-error/*", "user: FAIL 400"),
        (CLAUDE, "claude*/long-paste/*", "user: one\n\ntwo\n\nSAY three|agent: three"),
        (
            CLAUDE,
            "claude*/compact/*",
            "user: SAY one|agent: one|user: SAY two|agent: two|user: SAY three|agent: three",
        ),
        (CODEX, "codex-0.144.6/approval-approved*", "user: RUN touch approved.txt|agent: done"),
        (CODEX, "codex-0.177.3/approval-approved*", "user: RUN touch approved.txt|agent: done"),
        (
            GeminiCli(),
            "gemini*/*",
            (
                "user: SAY hello|agent: hello|user: RUN touch a.txt|agent: done|user: SLOW 20|"
                "user: SAY bye|agent: bye"
            ),
        ),
        (
            Pi(),
            "pi*/*",
            (
                "user: SAY hello|agent: hello|user: RUN touch a.txt|agent: done|user: SLOW 20|"
                "agent: tick tick tick tick|user: FAIL 400|user: SAY bye|agent: bye"
            ),
        ),
    ],
)
def test_recording_gives_its_messages(adapter, recording, expected):
    assert "|".join(said(adapter, next(RECORDS.glob(recording)))) == expected


def test_no_line_that_is_ruled_out_unparsed_holds_speech():
    for adapter, pattern in ((CLAUDE, "claude*/*/*.jsonl"), (CODEX, "codex*/*.jsonl")):
        speech = adapter.speech()
        lines = [line for path in RECORDS.glob(pattern) for line in path.read_bytes().splitlines()]
        ruled_out = [line for line in lines if speech.noise.begins(line)]
        assert len(ruled_out) > len(lines) / 3
        assert not any(speech.said_in(json.loads(line)) for line in ruled_out)


def test_claude_keeps_what_was_typed_around_its_own_additions(tmp_path):
    texts = (
        "<system-reminder>rules</system-reminder>\nfix it",
        (
            "<command-message>r</command-message><command-name>/review</command-name>"
            "<command-args>the parser</command-args>"
        ),
        "<bash-stdout>output</bash-stdout>",
    )
    path = write(tmp_path / "a", *({"type": "user", "message": {"content": t}} for t in texts))
    assert said(CLAUDE, path) == ["user: fix it", "user: /review the parser"]


def test_claude_rewind_undoes_the_later_turns(tmp_path):
    lines = [("user", "a", None), ("assistant", "b", "a"), ("user", "c", "b"), ("user", "d", "b")]
    records = [
        {"type": kind, "uuid": text, "parentUuid": parent, "message": {"content": text}}
        for kind, text, parent in lines
    ]
    assert said(CLAUDE, write(tmp_path / "a", *records)) == ["user: a", "agent: b", "user: d"]


def test_codex_fork_has_the_part_of_the_earlier_file_that_it_points_to(tmp_path):
    day = tmp_path / "sessions/2026/01/02"
    kept = event("user_message", message="kept")
    end = write(day / "rollout-1-a.jsonl", kept).stat().st_size
    write(day / "rollout-1-a.jsonl", kept, event("user_message", message="later"))
    meta = {"payload": {"history_base": {"thread_id": "a", "end_byte_offset": end}}}
    fork = write(day / "rollout-2-b.jsonl", meta, event("agent_message", message="own"))
    assert said(CODEX, fork) == ["user: kept", "agent: own"]


def test_codex_rollback_undoes_that_many_turns(tmp_path):
    prompts = [event("user_message", message=text) for text in "abc"]
    path = write(tmp_path / "a", *prompts, event("thread_rolled_back", num_turns=2))
    assert said(CODEX, path) == ["user: a"]


def test_nfx_gives_prompts_and_replies(tmp_path):
    path = write(tmp_path / "a", *({"t": t, "text": t} for t in ("prompt", "tool", "end")))
    assert said(Nfx(), path) == ["user: prompt", "agent: end"]


def test_opencode_gives_its_text_parts(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "db")) as database, database:
        for line in (RECORDS / "opencode-1.19.5/session-rows.jsonl").read_text().splitlines():
            table, row = json.loads(line).values()
            database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(row)})")
            marks = ",".join("?" * len(row))
            database.execute(f"INSERT INTO {table} VALUES ({marks})", [*row.values()])
    messages = OpenCode().speech().said(f"{tmp_path}/db#{row['session_id']}", Damage())
    assert [(each.speaker, each.text, int(each.at)) for each in messages] == [
        ("user", "SAY hi", 1798196572),
        ("agent", "hi", 1798196572),
    ]
