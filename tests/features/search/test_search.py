"""What a search finds in the agents' records, with no tmux server."""

import contextlib
import json
import shutil
import sqlite3
import tracemalloc
import unicodedata
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import RECORDINGS
from harness.past_conversations import (
    claude_conversation,
    claude_line,
    codex_conversation,
    write_record,
)
from tmux_agents.agents.config import load_config
from tmux_agents.agents.config_dirs import find_config_dirs
from tmux_agents.features.launch import conversations
from tmux_agents.features.search.query import may_hold, terms_in, terms_said
from tmux_agents.features.search.scan import Scan

RECORDS = RECORDINGS / "records"
SECRET = "sk-ant-api03-" + "Zq8x" * 20


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        return load_config()


@pytest.fixture
def config_dirs(config, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return find_config_dirs(config, {"HOME": str(tmp_path)})


@pytest.fixture
def search(config_dirs):
    def run(query, **scope):
        scan = Scan(terms_in(query), config_dirs, **scope)
        found = list(scan.matches())
        run.warnings = scan.warnings
        return found

    return run


def copy(recording, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(next(RECORDS.glob(recording)), path)


def opencode_database(home):
    path = home / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True)
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        for line in (RECORDS / "opencode-1.19.5/session-rows.jsonl").read_text().splitlines():
            table, row = json.loads(line).values()
            database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(row)})")
            marks = ",".join("?" * len(row))
            database.execute(f"INSERT INTO {table} VALUES ({marks})", [*row.values()])
    return path


def test_every_agents_record_is_searched(tmp_path, search):
    name = str(uuid.uuid4())
    copy("claude*/long-paste/*", tmp_path / f".claude/projects/p/{name}.jsonl")
    copy("codex-0.177.3/turn*", tmp_path / f".codex/sessions/1/2/3/rollout-1-{name}.jsonl")
    copy("gemini*/*", tmp_path / ".gemini/tmp/work/chats/session-1-50ea9fcf.jsonl")
    (tmp_path / ".gemini/tmp/work/.project_root").write_text("/home/user/work")
    copy("pi*/*", tmp_path / f".pi/agent/sessions/work/1_{name}.jsonl")
    opencode_database(tmp_path)
    prompt = {"t": "prompt", "cwd": "/home/user/work", "text": "SAY nfx"}
    write_record(tmp_path / ".local/state/tmux-agents/nfx/sess_1.session", [prompt])

    found = {m.kind: (m.conversation_id[:8], m.cwd, m.title, m.excerpt) for m in search("say")}

    assert found == {
        "claude": (name[:8], "/home/user/work", "Lab session", "one two SAY three"),
        "codex": (name[:8], "/home/user/work", "SAY hello there", "SAY hello there"),
        "gemini": ("50ea9fcf", "/home/user/work", "SAY hello", "SAY hello"),
        "pi": ("01a2acd5", "/home/user/work", "SAY hello", "SAY hello"),
        "opencode": ("ses_d532", "/home/user/work", "Lab session", "SAY hi"),
        "nfx": ("sess_1", "/home/user/work", "SAY nfx", "SAY nfx"),
    }
    assert search.warnings == []
    for boilerplate in ("environment_context", "session_context", "PGID", "timestamp", "work"):
        assert (search(boilerplate), search.warnings) == ([], [])


def test_no_recorded_line_is_taken_for_damaged_or_unknown(config):
    for kind in ("claude", "codex", "gemini", "pi"):
        speech = config.profiles[kind].adapter.speech()
        for path in RECORDS.glob(f"{kind}*/**/*.jsonl"):
            assert speech.opening(str(path)) is not None
            assert all(speech.is_known(json.loads(line)) for line in path.read_bytes().splitlines())


def test_words_may_be_in_different_messages_but_all_in_one_conversation(tmp_path, search):
    reply = claude_line("assistant", [{"type": "text", "text": "The cache is stale"}])
    both = claude_conversation(tmp_path, "Why is the parser slow?", reply)
    claude_conversation(tmp_path, "the parser")
    claude_conversation(tmp_path, "the cache")
    [match] = search("PARSER stale cach")
    assert (match.conversation_id, match.excerpt) == (both.stem, "The cache is stale")
    assert (match.title, match.branch) == ("Why is the parser slow?", "main")


def test_tools_thoughts_and_subagents_are_not_searched(tmp_path, search):
    claude_conversation(
        tmp_path,
        "hello <system-reminder>needle</system-reminder>",
        claude_line("user", [{"type": "tool_result", "content": [{"text": "needle"}]}]),
        claude_line("assistant", [{"type": "tool_use", "input": {"text": "needle"}}]),
        claude_line("assistant", [{"type": "thinking", "thinking": "needle"}]),
        claude_line("user", "needle", isCompactSummary=True),
        claude_line("user", "needle", isSidechain=True),
    )
    codex_conversation(tmp_path, "needle", thread_source="subagent")
    assert (search("needle"), len(search("hello")), search.warnings) == ([], 1, [])


@pytest.mark.parametrize("ensure_ascii", [False, True])
@pytest.mark.parametrize(
    ("query", "text", "is_found"),
    [
        ("überlauf", "ÜBERLAUF", True),
        ("ОШИБКА", "ошибка", True),
        ("doesn't", "it doesn’t", True),
        ("doesn’t", "it doesn't", True),
        ("“slow parser”", "a slow parser", True),
        ("strasse", "Straße", True),
        ("Straße", "STRASSE", True),
        ("istanbul", "İSTANBUL", True),
        ("café", unicodedata.normalize("NFD", "CAFÉ"), True),
        (unicodedata.normalize("NFD", "café"), "café", True),
        ("解析", "これは解析です 🎉", True),
        ("C:\\temp\\new", "in c:\\temp\\new", True),
        ('name="x"', 'set NAME="x"', True),
        ("a.*b", "a.*b", True),
        ("a.*b", "a to b", False),
        ('"slow parser"', "a slow\n  Parser", True),
        ('"slow parser', "a slow parser", True),
        ('"slow parser"', "the parser is slow", False),
        ("never", "line\never", False),
        ("content", "hello", False),
        ("u00fc", "ü", False),
    ],
)
def test_query_matches_the_text_and_not_its_json(
    tmp_path, search, query, text, is_found, ensure_ascii
):
    claude_conversation(tmp_path, text, ensure_ascii=ensure_ascii)
    assert len(search(query)) == is_found


@given(st.text(st.sampled_from("aSsßKk\u212aİiıﬁf’'üÜu\u0308я\"\\/\n <")), st.data(), st.booleans())
def test_quick_check_of_a_line_never_hides_a_match(config, text, data, ensure_ascii):
    start = data.draw(st.integers(0, len(text)))
    terms = terms_in(text[start : start + 4].swapcase())
    line = json.dumps({"text": text}, ensure_ascii=ensure_ascii).encode()
    narrowed = config.profiles["claude"].adapter.speech().texts_of(line)
    for term in terms_said(terms, text):
        assert may_hold(line, [term])
        assert may_hold(narrowed, [term])


@pytest.mark.parametrize("may_fork", [False, True])
def test_matches_come_newest_first_with_all_the_warnings(tmp_path, search, may_fork):
    paths = [claude_conversation(tmp_path, b"{cut\n", "needle", age=60 * n) for n in range(40)]
    found = search("needle", may_fork=may_fork)
    assert [match.conversation_id for match in found] == [path.stem for path in paths]
    assert search.warnings[0].startswith("skipped 40 damaged")


def test_first_match_comes_before_the_next_record_is_read(tmp_path, config_dirs):
    claude_conversation(tmp_path, "needle")
    older = claude_conversation(tmp_path, "needle", age=60)
    matches = Scan(terms_in("needle"), config_dirs).matches()
    next(matches)
    older.unlink()
    assert list(matches) == []


def test_codex_thread_in_several_files_is_one_conversation(tmp_path, search):
    thread = codex_conversation(tmp_path, "alpha", age=60)
    base = {"thread_id": thread, "end_byte_offset": 10_000}
    git = {"branch": "fix"}
    codex_conversation(tmp_path, "beta", id=thread, rollout="0" * 36, history_base=base, git=git)
    fork = codex_conversation(tmp_path, "gamma", age=30, history_base=base)
    write_record(tmp_path / ".codex/session_index.jsonl", [{"id": thread, "thread_name": "Greek"}])

    [match] = search("alpha beta")

    assert (match.conversation_id, match.branch, match.title) == (thread, "fix", "Greek")
    assert [match.conversation_id for match in search("alpha")] == [thread, fork]


def test_old_opencode_conversation_is_found_behind_many_newer_ones(tmp_path, search):
    with contextlib.closing(sqlite3.connect(opencode_database(tmp_path))) as database, database:
        newer = [(f"ses_{number}", 2 * 10**12) for number in range(201)]
        database.executemany("INSERT INTO session (id, time_updated) VALUES (?, ?)", newer)
    assert [match.excerpt for match in search("say")] == ["SAY hi"]


def test_directory_limits_the_search_to_itself_and_what_is_below(tmp_path, search):
    (tmp_path / "link").symlink_to("/src/api")
    for cwd in ("/src/api", "/src/api/docs", "/src/api-2"):
        codex_conversation(tmp_path, "needle", cwd=cwd)
    for under in ("/src/api/", str(tmp_path / "link")):
        assert {m.cwd for m in search("needle", under=under)} == {"/src/api", "/src/api/docs"}
    assert len(search("needle", under="/")) == 3


@pytest.mark.parametrize("padding", ["", "wörd " * 20_000, "ß" * 50], ids=len)
def test_excerpt_shows_the_word_and_no_part_of_a_secret(tmp_path, search, padding):
    text = f"{padding} {SECRET} \x1b]0;title\x07\x1b[31mneedle\u202e\npassword: hunter2 {padding}"
    claude_conversation(tmp_path, text)
    [match] = search("needle")
    assert "*** needle password: ***" in match.excerpt
    assert len(match.excerpt) <= 200
    assert not any(part in f"{match}" for part in ("Zq8x", "hunter2", "x1b"))


def test_phrase_is_found_where_two_pieces_of_a_long_message_meet(tmp_path, search):
    claude_conversation(tmp_path, "x" * 65_530 + " slow parser")
    [match] = search('"slow parser"')
    assert match.excerpt == "…slow parser"


def test_damage_is_counted_and_stops_nothing(tmp_path, search):
    newer_format = {"type": "utterance", "message": {"text": "needle"}}
    bad = (b"\xff\x00\n", b'{"text":"needle"]}\n', b"[1]\n", b"\n", newer_format)
    path = claude_conversation(tmp_path, *bad, "needle")
    claude_conversation(tmp_path, "hello", b'{"still":"being writ')
    claude_conversation(tmp_path)
    claude_conversation(tmp_path, {"format": 2})
    (tmp_path / ".claude/projects/p/folder.jsonl").mkdir()
    write_record(tmp_path / ".codex/sessions/1/2/3/rollout-1-a.jsonl.zst", [b"\x28\xb5"])
    write_record(tmp_path / ".local/share/opencode/opencode.db", [b"no database" * 100])

    assert [match.conversation_id for match in search("needle")] == [path.stem]

    files, lines = search.warnings
    assert files.startswith("skipped 3 records")
    assert lines == f"skipped 4 damaged, unknown or oversized lines in {path}"


@pytest.mark.slow
def test_very_long_lines_are_read_in_bounded_memory(tmp_path, search):
    image = {"type": "image", "source": {"data": "iVBOR+/w" * (1 << 20)}}
    claude_conversation(
        tmp_path,
        claude_line("user", "first"),
        claude_line("user", [{"type": "tool_result", "content": "needle " * (6 << 20)}]),
        claude_line("user", [image, {"type": "text", "text": "a needle in this picture"}]),
    )
    tracemalloc.start()
    try:
        [match] = search("needle")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (match.excerpt, search.warnings) == ("a needle in this picture", [])
    assert peak < 30 << 20


def test_scripted_claude_run_is_found_and_resumable_but_not_among_the_recent(
    tmp_path, search, config_dirs
):
    path = claude_conversation(tmp_path, claude_line("user", "needle", entrypoint="sdk-cli"))
    assert [match.conversation_id for match in search("needle")] == [path.stem]
    assert conversations.find(path.stem, config_dirs, []).past.path == str(path)
    assert list(conversations.recent(config_dirs, [])) == []
