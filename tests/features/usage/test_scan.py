"""Damaged records, and a cache that never changes a result."""

import contextlib
import json
import os
import sqlite3
import subprocess
import sys

import pytest

from harness import ROOT
from harness.spending import NOON, claude_call, write_lines
from tmux_agents.features.usage import call_cache, scan

TOOL_OUTPUT = b'{"parentUuid":null,"message":{"role":"user","content":"%s"},"type":"user"}\n'


def line_of(record):
    return json.dumps(record).encode() + b"\n"


@pytest.fixture
def files_read(monkeypatch):
    read, read_calls = [], scan.read_calls

    def noting(metering, path):
        read.append(os.path.basename(path))
        return read_calls(metering, path)

    monkeypatch.setattr(scan, "read_calls", noting)
    return read


@pytest.mark.parametrize(
    "bad",
    [
        line_of(claude_call("cut"))[:70] + b"\n",
        (TOOL_OUTPUT % b"cut")[:57] + b"\n",
        b"\0" * 5000 + b"\n",
        b"\xff\xfe not JSON\n",
        b"[1, 2]\n",
        b'{"format": 2}\n',
        b"[" * 100_000 + b"\n",
        claude_call("text", output_tokens="50"),
        claude_call("negative", input_tokens=-5),
        claude_call("huge", input_tokens=10**30),
        claude_call("no time", at="noon"),
        claude_call("last day", at="9999-12-31T23:59:59Z"),
        {**claude_call("new type"), "type": "model-call"},
        {"type": "assistant", "timestamp": NOON, "message": {"id": "x", "usage": {"tokens": 5}}},
        {"type": "assistant", "timestamp": NOON, "message": {"id": "x"}},
    ],
    ids=lambda bad: repr(bad)[:40],
)
def test_damaged_or_unknown_record_is_counted_in_a_warning_and_stops_nothing(home, bad):
    path = home.transcript("a", claude_call("before"), bad, claude_call("after"))

    for answer in (home.usage(), home.usage()):
        assert answer["total"]["calls"] == 2
        assert answer["warnings"] == [f"1 damaged or unknown record is left out, in {path}"]


@pytest.mark.parametrize(
    "harmless",
    [
        b"\n \r\n",
        line_of(claude_call("a")).replace(b"\n", b"\r\n"),
        line_of({**claude_call("a"), "text": "half an emoji \ud83d"}),
        line_of({"type": "a-note-from-a-later-version", "timestamp": 1798195396000}),
        line_of(claude_call("error", model="<synthetic>")),
        TOOL_OUTPUT % (rb"\"usage\"" * (2 << 20)),
    ],
    ids=lambda line: repr(line[:20]),
)
def test_unusual_but_whole_record_gives_no_warning(home, harmless):
    home.transcript("a", harmless, claude_call("a"))
    answer = home.usage()
    assert (answer["total"]["calls"], answer["warnings"]) == (1, [])


def test_reply_that_is_too_long_to_read_is_counted_in_the_warning(home):
    home.transcript("a", {**claude_call("long"), "text": "x " * (3 << 20)}, claude_call("after"))
    answer = home.usage()
    assert (answer["total"]["calls"], answer["warnings"][0][:9]) == (1, "1 damaged")


def test_last_line_is_damage_only_once_its_file_stands_still(home):
    line = line_of(claude_call("b"))
    path = home.transcript("a", claude_call("a"), line[:50])
    assert home.usage()["warnings"] == []
    os.utime(path, (1e9, 1e9))
    assert home.usage()["warnings"][0].startswith("1 damaged")

    write_lines(path, line[50:-1])

    answer = home.usage()
    assert (answer["total"]["calls"], answer["warnings"]) == (2, [])


def test_odd_files_stop_nothing(home):
    folder = home.transcript(os.fsdecode(b"caf\xe9"), claude_call("a")).parent
    (folder / "folder.jsonl").mkdir()
    (folder / "link.jsonl").symlink_to("nowhere")
    os.mkfifo(folder / "pipe.jsonl")
    (folder / "empty.jsonl").touch()
    database = write_lines(home.folder / ".local/share/opencode/opencode.db", b"no database" * 99)

    answer = home.usage()

    assert answer["total"]["calls"] == 1
    assert [each.partition(",")[0] for each in answer["warnings"]] == [f"cannot read {database}"]


def test_only_changed_files_are_read_again_and_deleted_ones_are_forgotten(home, files_read):
    paths = {name: home.transcript(name, claude_call(name)) for name in "abcd"}
    home.usage()
    files_read.clear()
    home.transcript("a", claude_call("more"))
    paths["b"].unlink()
    paths["c"].write_bytes(paths["c"].read_bytes().replace(b":50", b":70"))
    os.utime(paths["c"], (1e9, 1e9))

    total = home.usage()["total"]

    assert (sorted(files_read), total["calls"], total["output"]) == (["a.jsonl", "c.jsonl"], 4, 220)


def test_folder_that_only_one_environment_names_stays_cached(home, files_read, monkeypatch):
    write_lines(home.folder / "other/projects/-work/a.jsonl", claude_call("a"))
    counts = []
    for folder in ("other", "", "other"):
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", folder and str(home.folder / folder))
        counts.append(home.usage()["total"]["calls"])
    assert (counts, files_read) == ([1, 0, 1], ["a.jsonl"])


def test_scan_that_is_suspended_while_it_writes_holds_up_no_other(home, monkeypatch):
    monkeypatch.setattr(call_cache, "_PATIENCE", 0.01)
    home.transcript("a", claude_call("a"))
    home.usage()
    with contextlib.closing(sqlite3.connect(home.cache, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert home.usage()["warnings"] == []
        home.transcript("b", claude_call("b"))
        assert home.usage()["total"]["calls"] == 2
    assert home.cache.exists()


def test_cache_is_void_after_an_update(home, files_read, monkeypatch):
    home.transcript("a", claude_call("a"))
    home.usage()
    monkeypatch.setattr(scan, "_code_stamp", lambda: 1)
    home.usage()
    assert files_read == ["a.jsonl"] * 2


def test_cache_is_private_and_holds_nothing_that_was_said(home):
    reply = claude_call("a")
    reply["message"]["content"] = "zeppelin"
    home.transcript("a", TOOL_OUTPUT % b"zeppelin", reply)
    home.usage()

    assert home.cache.stat().st_mode & 0o077 == 0
    assert b"zeppelin" not in b"".join(
        map(type(home.cache).read_bytes, home.cache.parent.iterdir())
    )


@pytest.mark.parametrize("fault", ["file", "batch", "folder"])
def test_cache_that_fails_changes_no_result(home, fault):
    home.transcript("a", claude_call("a"))
    wanted = home.usage()["total"]
    if fault == "file":
        home.cache.write_bytes(b"no database" * 999)
    elif fault == "batch":
        database = sqlite3.connect(home.cache, isolation_level=None)
        database.execute("UPDATE batches SET calls = x'c1'")
        database.close()
    else:
        home.cache.parent.rename(home.folder / "aside")
        home.cache.parent.touch()

    answer = home.usage()

    assert (answer["total"], answer["warnings"][0][:12]) == (wanted, "the cache in")
    assert bool(home.usage()["warnings"]) == (fault == "folder")


# Workers are forked, so this has a process of its own, which has no threads.
WITH_WORKERS = """
import os, sys
sys.path.insert(0, {sidecar!r})
from tmux_agents.features.usage import scan
from tmux_agents.ui.cli.main import main

parent, read_calls = os.getpid(), scan.read_calls

def noting(metering, path):
    if os.getpid() != parent:
        os.write(2, b"in a worker\\n")
        if path.endswith({dies_at!r}):
            os.kill(os.getpid(), 9)
    return read_calls(metering, path)

scan._ONE_STEP, scan.read_calls = 1000, noting
os.cpu_count = lambda: 3
sys.argv[1:] = ["usage", "--json"]
sys.exit(main())
"""


@pytest.mark.parametrize("dies_at", ["never", "/7.jsonl"])
def test_scans_at_the_same_time_agree_even_if_a_worker_dies(home, dies_at):
    for name in range(30):
        home.transcript(str(name), *(claude_call(f"{name}-{n}") for n in range(10)))
    program = WITH_WORKERS.format(sidecar=str(ROOT / "sidecar"), dies_at=dies_at)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    scans = [subprocess.Popen([sys.executable, "-c", program], **pipes) for _ in range(2)]

    printed, errors = zip(*(each.communicate() for each in scans), strict=True)

    assert [json.loads(each)["total"]["calls"] for each in printed] == [300, 300]
    assert set(b"".join(errors).splitlines()) == {b"in a worker"}
