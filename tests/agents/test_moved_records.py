"""Following a record that moves, and giving up one that is lost."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from harness import RECORDINGS
from harness.process_chain import Chain
from harness.readings import BUSY, PROFILES, READY
from tmux_agents.agents.claude.metering import ClaudeMetering
from tmux_agents.agents.claude.records import ClaudeRecords
from tmux_agents.agents.codex.footer import directory_shown
from tmux_agents.agents.codex.metering import CodexMetering
from tmux_agents.agents.codex.records import CodexRecords
from tmux_agents.agents.config_dirs import ConfigDir
from tmux_agents.agents.gemini.adapter import GeminiCli
from tmux_agents.agents.record_check import LOST, RecordCheck
from tmux_agents.agents.records import PaneObservation, ProcessStart, RecordFacts, time_of
from tmux_agents.agents.token_counter import TokenCounter
from tmux_agents.core.screens.reading import View
from tmux_agents.core.states import Ending
from tmux_agents.features.launch import conversations

RECORDS = RECORDINGS / "records"
ANSWERED = replace(READY, ending=Ending.FINISHED, last_turn="a")
ANOTHER = replace(ANSWERED, last_turn="b")
THREAD, FORK, REWIND = (f"01a2acd3-0000-7000-8000-00000000000{n}" for n in "123")


def sight(now, reading=ANSWERED, view=None):
    return PaneObservation(view or View(""), reading, (), now)


def counted(counter, *paths):
    counter.follow(map(str, paths))
    while counter.behind:
        counter.step()
    return counter.tokens()


def moved(path, folder):
    folder.mkdir(parents=True, exist_ok=True)
    return path.rename(folder / path.name)


def test_record_that_lacks_a_turn_is_awaited_then_lost_until_it_grows():
    check, facts = RecordCheck(), RecordFacts(record="file")
    check.checked(facts, sight(10), grew_at=10)
    check.checked(facts, sight(20, replace(BUSY, last_turn="b")), grew_at=10)

    assert check.checked(facts, sight(21, ANOTHER), grew_at=10) == replace(facts, awaited=True)
    lost = check.checked(facts, sight(23, ANOTHER), grew_at=10)
    assert (lost.record, lost.lost, lost.warning) == (None, True, LOST)
    assert check.checked(facts, sight(30, replace(BUSY, last_turn="c")), grew_at=10).lost
    assert check.checked(facts, sight(31, BUSY), grew_at=31) == facts


@pytest.mark.parametrize(
    "between", [replace(BUSY, last_turn="a"), ANOTHER], ids=["servers start", "scrolled"]
)
def test_screen_that_changes_without_a_turn_casts_no_doubt_on_the_record(between):
    check, facts = RecordCheck(), RecordFacts(record="file")
    for now, reading in {10: ANSWERED, 20: between, 30: ANOTHER, 40: ANSWERED}.items():
        assert check.checked(facts, sight(now, reading), grew_at=10) == facts


def test_cleared_conversation_has_no_record_to_lose():
    check = RecordCheck()
    readings = {10: READY, 20: ANSWERED, 30: ANSWERED, 40: READY}
    found = [check.checked(RecordFacts(), sight(*each), 0).lost for each in readings.items()]
    assert found == [False, False, True, False]


@pytest.fixture
def transcript(tmp_path):
    [source] = RECORDS.glob("claude-*/normal/*.jsonl")
    (tmp_path / "projects/-work").mkdir(parents=True)
    (tmp_path / "sessions").mkdir()
    status = {"sessionId": source.stem, "cwd": "/work", "status": "idle", "promptedAt": 5000}
    (tmp_path / "sessions/7.json").write_text(json.dumps(status))
    return Path(shutil.copy(source, tmp_path / "projects/-work"))


def test_transcript_is_followed_to_another_folder_before_the_status_file_names_it(
    tmp_path, transcript
):
    records = ClaudeRecords(ProcessStart(7, 1, 0.0, (), "/work"), str(tmp_path))
    before = records.read(sight(10))

    path = moved(transcript, tmp_path / "projects/-work-sub")

    after = records.read(sight(11))
    assert (after.record, after.conversation) == (str(path), before.conversation)
    assert str(path) in after.watched


def test_lost_transcript_is_not_searched_for_while_nothing_happens(
    tmp_path, transcript, monkeypatch
):
    records = ClaudeRecords(ProcessStart(7, 1, 0.0, (), "/work"), str(tmp_path))
    records.read(sight(10))
    away = moved(transcript, tmp_path / "away")
    assert records.read(sight(11)).record is None
    assert records.read(sight(14)).warning == LOST

    monkeypatch.setattr("glob.iglob", lambda pattern: pytest.fail(f"it searched {pattern}"))
    assert records.read(sight(60)).lost
    away.rename(transcript)
    found = records.read(sight(61))
    assert (found.record, found.warning) == (str(transcript), None)


@pytest.mark.parametrize("move", [shutil.move, shutil.copy])
def test_moved_transcript_and_its_subagents_count_once_even_after_a_restart(tmp_path, move):
    old = shutil.copytree(RECORDS / "claude-2.1.358/subagent", tmp_path / "old")
    [first] = old.glob("*.jsonl")
    counter, restarted = (TokenCounter(ClaudeMetering(), "", 0) for _ in range(2))
    before = counted(counter, first)

    shutil.copytree(old, tmp_path / "new", copy_function=move)

    for each in (counter, restarted):
        assert counted(each, first, tmp_path / "new" / first.name) == before
        assert len(each.subagents()) == 1
    assert before.partial is False


def test_running_total_goes_on_in_a_rollout_that_was_emptied(tmp_path):
    lines = (RECORDS / "codex-0.144.6/resume.jsonl").read_text().splitlines(keepends=True)
    last = max(n for n, line in enumerate(lines) if '"task_started"' in line)
    file, counter = tmp_path / "a.jsonl", TokenCounter(CodexMetering(), str(tmp_path), 0)
    file.write_text("".join(lines[:last]))
    counted(counter, file)

    file.write_text("".join(lines[last:]))

    assert counted(counter, file).total == 4200


def test_gemini_is_followed_into_a_new_file_of_the_same_conversation(tmp_path):
    conversation, chats = "50ea9fcf-6066-4985-8394-d30b7c609eae", tmp_path / ".gemini/tmp/w/chats"
    chats.mkdir(parents=True)
    first, second = (chats / f"session-2026-12-25T10-{n}-50ea9fcf.jsonl" for n in (48, 49))
    first.write_text(json.dumps({"sessionId": conversation}) + "\n")
    launch = ProcessStart(1, 1, 0.0, ("--session-id", conversation), None)
    records = GeminiCli().records(launch, None, str(tmp_path))
    assert records.read(sight(10, READY)).record == str(first)

    shutil.copy(RECORDS / "gemini-0.72.0/session.jsonl", second)
    first.unlink()

    facts = records.read(sight(20))
    assert (facts.record, facts.conversation.reply) == (str(second), "bye")


def test_reply_that_gemini_writes_when_it_compresses_is_not_the_last_reply(tmp_path):
    file = Path(shutil.copy(RECORDS / "gemini-0.72.0/session.jsonl", tmp_path))
    with file.open("a") as lines:
        print(json.dumps({"type": "gemini", "content": [{"text": "Got it."}]}), file=lines)

    assert GeminiCli().past("", str(file)).conversation.reply == "bye"


def rollout(home, day, name, source=None, **meta):
    """Write a rollout with a recording's turns, or with none."""
    lines = (RECORDS / f"codex-0.177.3/{source or 'turn'}.jsonl").read_text().splitlines(True)
    first = json.loads(lines[0])
    text = "".join(lines[1:] if source else []).replace(first["payload"]["id"], name[:36])
    first["payload"] |= {"id": name[:36], "timestamp": f"2026-12-{day}T00:00:00Z", **meta}
    path = home / f"sessions/2026/12/{day}/rollout-2026-12-{day}T00-00-00-{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{json.dumps(first)}\n{text}")
    return path


def after_first_turn(path):
    text = path.read_bytes()
    end = text.index(b"\n", text.index(b'"task_complete"')) + 1
    reply = json.loads(text[:end].splitlines()[-1])["payload"]["last_agent_message"]
    return {"thread_id": THREAD, "end_byte_offset": end}, reply


def test_rewound_thread_keeps_its_earlier_reply_and_tokens_and_is_listed_once(tmp_path):
    first = rollout(tmp_path, 24, THREAD, "model-change")
    base, reply = after_first_turn(first)
    second = rollout(tmp_path, 25, f"{THREAD}_{REWIND}", history_base=base)
    records = CodexRecords(ProcessStart(1, 0, 0, (), "/"), Chain(writes=[second]), str(tmp_path))

    facts = records.read(sight(10))

    assert (facts.conversation_id, facts.record) == (THREAD, str(second))
    assert (facts.conversation.reply, facts.conversation.turn) == (reply, None)
    assert counted(TokenCounter(CodexMetering(), str(tmp_path), 0), second).lifetime_total == 2100
    folders = [ConfigDir(PROFILES["codex"], str(tmp_path), chosen=False)]
    assert [found.past.path for found in conversations.recent(folders, [])] == [str(second)]
    assert conversations.find(THREAD, folders, []).past.path == str(second)


def test_rollout_whose_history_points_to_itself_or_nowhere_has_none(tmp_path):
    for earlier in (REWIND, FORK):
        base = {"thread_id": earlier, "end_byte_offset": 10}
        path = rollout(tmp_path, 25, f"{THREAD}_{REWIND}", history_base=base)
        past = PROFILES["codex"].adapter.past(str(tmp_path), str(path))
        assert (past.id, past.conversation.reply) == (THREAD, None)


@pytest.mark.parametrize(("reading", "thread"), [(ANOTHER, FORK), (ANSWERED, THREAD)])
def test_fork_under_the_daemon_belongs_to_the_pane_whose_screen_changed(tmp_path, reading, thread):
    first = rollout(tmp_path, 25, THREAD, "turn", cwd="/")
    names = [json.dumps({"id": each, "thread_name": "Fix"}) + "\n" for each in (THREAD, FORK)]
    (tmp_path / "session_index.jsonl").write_text("".join(names))
    (tmp_path / "app-server-daemon").mkdir()
    (tmp_path / "app-server-daemon/daemon.pid").write_text('{"pid": 2}')
    table, held = Chain("codex", "codex|app-server"), [str(first)]
    table.written_files = lambda pid: list(held) if pid == 2 else []
    records = CodexRecords(ProcessStart(1, 0, 0, (), "/"), table, str(tmp_path))
    forked_at = time_of({"timestamp": "2026-12-26T00:00:00Z"})
    prompt = records.read(sight(forked_at - 9, view=View("", "Fix | work"))).conversation.prompt
    view = View(prompt, "Fix | work")
    assert records.read(sight(forked_at - 1, view=view)).conversation_id == THREAD

    base, _ = after_first_turn(first)
    held.append(str(rollout(tmp_path, 26, FORK, cwd="/", forked_from_id=THREAD, history_base=base)))

    assert records.read(sight(forked_at + 1, reading, view)).conversation_id == thread


@pytest.mark.parametrize(
    ("line", "columns", "is_whole"),
    [
        ("  GPT default · {}", 200, True),
        ("  GPT default · {} · Fix tests", 0, True),
        ("  a  Archive │   GPT default · {} · Fix tests", 200, True),
        ("  GPT default · {}", 0, False),
        ("  GPT default · {}…", 200, False),
    ],
)
def test_directory_in_the_status_line_counts_only_if_it_is_whole(tmp_path, line, columns, is_whole):
    rule = "─" * columns
    view = View("\n".join([rule, "\u203a ", rule, line.format(tmp_path), "  ? for shortcuts"]))

    found = directory_shown(sight(1, replace(READY, composer_row=1), view))

    assert found == (str(tmp_path.resolve()) if is_whole else None)
