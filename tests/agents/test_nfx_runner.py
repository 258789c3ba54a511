"""The nfx runner's command lines, its reading of the stream, and its record."""

import json
import os
import time

import pytest

from tmux_agents.agents.nfx import record
from tmux_agents.agents.nfx.adapter import Nfx, NfxRecords
from tmux_agents.agents.nfx.command_line import parse
from tmux_agents.agents.nfx.stream import RunOutcome, Stream
from tmux_agents.core.states import Ending
from tmux_agents.host.capabilities import process_table

ASK = ["nfx", "ask", "--stream-json"]
PAUSED = {"t": "recovery", "state": "paused"}
END = {"t": "run_end", "exit_code": 0, "output": "done"}


def failure(code):
    return {"t": "run_end", "exit_code": 1, "error_detail": {"code": code}}


def play(folder, *events, saves=True):
    shown = []
    recorder = record.Recorder(record.path_of(str(folder), 0, 0), saves=saves)
    stream = Stream(recorder, shown.append, shown.append)
    for event in events:
        stream.take(json.dumps(event).encode())
    return stream, shown, NfxRecords(str(record.path_of(str(folder), 0, 0))).facts()


@pytest.mark.parametrize(
    ("arguments", "argv", "session", "prompt"),
    [
        ("1 nfx", ASK, None, ""),
        ("3 npx nfx --yolo", ["npx", *ASK, "--yolo"], None, ""),
        ("1 nfx --resume-id=s --add-dir /a", ["nfx", "--add-dir", "/a", *ASK[1:]], "s", ""),
        ("1 nfx ask --auto just ask", [*ASK, "--auto"], None, "just ask"),
        ("1 nfx --image a.png look -- --yolo", [*ASK, "--image", "a.png"], None, "look --yolo"),
    ],
)
def test_users_arguments_go_where_nfx_takes_them(arguments, argv, session, prompt):
    command = parse(arguments.split())
    assert command.asking(None, "hi") == ([*argv, "hi"], b"")
    assert (command.session, command.prompt) == (session, prompt)


@pytest.mark.parametrize("prompt", ["--yolo", "- a list", "é" * 70_000], ids=len)
def test_prompt_that_is_no_safe_argument_goes_to_stdin(prompt):
    assert parse(["1", "nfx"]).asking(None, prompt) == (ASK, prompt.encode())


@pytest.mark.parametrize(
    ("events", "status", "signalled", "expected"),
    [
        ([END], 0, False, RunOutcome(Ending.FINISHED)),
        ([], 0, False, RunOutcome(Ending.FINISHED)),
        ([END], 0, True, RunOutcome(Ending.FINISHED)),
        ([END], 1, False, RunOutcome(Ending.FAILED, "failed")),
        ([], 130, False, RunOutcome(Ending.INTERRUPTED)),
        ([], -9, True, RunOutcome(Ending.INTERRUPTED)),
        ([failure("interrupted")], 1, False, RunOutcome(Ending.INTERRUPTED)),
        ([failure("auth")], 1, False, RunOutcome(Ending.FAILED, "auth")),
        ([failure("#(date)")], 1, False, RunOutcome(Ending.FAILED, "failed")),
        ([PAUSED, END], 0, False, RunOutcome(None, "recovery")),
        ([PAUSED], 1, False, RunOutcome(None, "recovery")),
        ([PAUSED, {**PAUSED, "state": "recovered"}, END], 0, False, RunOutcome(Ending.FINISHED)),
    ],
)
def test_exit_status_and_stream_give_the_outcome(tmp_path, events, status, signalled, expected):
    assert play(tmp_path, *events)[0].outcome(status, signalled=signalled) == expected


def test_current_tool_is_recorded_and_shown_without_control_sequences(tmp_path):
    call = {"t": "tool_start", "name": "shell\x1b[2J", "args": {"command": "make\x07\nall"}}
    _, shown, facts = play(tmp_path, {"t": "tool_start", "args_omitted": True}, call)
    assert (shown[-1], facts.conversation.doing) == ("● shell make", "shell: make")


@pytest.mark.parametrize(
    ("session", "saves", "kept"),
    [("sess_a", True, True), ("sess_a", False, False), ("../a", True, False), ("-a", True, False)],
)
def test_only_a_saved_session_with_a_plain_id_is_resumed(tmp_path, session, saves, kept):
    facts = play(tmp_path, {"t": "run_start", "session_id": session}, saves=saves)[2]
    assert facts.conversation_id == (session if kept else None)
    assert len(list(Nfx().record_files(str(tmp_path)))) == kept


def test_records_go_after_seven_days_unless_their_runner_lives(tmp_path):
    table, home, now = process_table(), str(tmp_path), time.time()
    own = table.get(os.getpid())
    for name, born, days in (("old", 1, 7.1), ("new", 2, 6.9), ("live", own.born, 30)):
        path = record.path_of(home, own.pid, born)
        record.Recorder(path).claim(name)
        os.utime(path, (0, now - days * 86400))
    Nfx().prune(home, table, now)
    left = list(record.folder_in(home).iterdir())
    assert (len(left), {p.stem for p in left if p.is_symlink()}) == (4, {"new", "live"})
