"""Which calls `usage` counts, and in which row."""

import csv
import json
import os
import shutil
import sqlite3
import time

import pytest

from harness import RECORDINGS
from harness.spending import NOON, OPUS, SONNET, claude_call, stamp, write_lines
from harness.tmux import run
from tmux_agents.agents.config_dirs import remember_config_dir
from tmux_agents.core.errors import Failure
from tmux_agents.features.usage.period import start_of

RECORDS = RECORDINGS / "records"


def indexed(version):
    lines = (RECORDS / version / "index.tsv").read_text().splitlines()
    return list(csv.DictReader(lines, delimiter="\t"))


def opencode_database(home):
    path = home.folder / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True)
    database = sqlite3.connect(path, isolation_level=None)
    for line in (RECORDS / "opencode-1.19.5/session-rows.jsonl").read_text().splitlines():
        table, row = json.loads(line).values()
        database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(row)})")
        database.execute(
            f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", [*row.values()]
        )
    return database


def test_with_no_records_the_answer_is_empty(home):
    answer = home.usage()
    assert (answer["rows"], answer["quotas"], answer["warnings"]) == ([], [], [])
    assert (answer["total"]["total"], answer["total"]["cost"]) == (0, 0)


@pytest.mark.parametrize("version", ["codex-0.144.6", "codex-0.177.3"])
def test_recorded_rollouts_count_their_own_tokens_by_the_model_of_each_call(home, version):
    # Two recordings can be one thread at two times, and the longer has all the calls of the other.
    threads = {}
    for row in indexed(version):
        data = (RECORDS / version / row["file"]).read_bytes()
        thread = json.loads(data.partition(b"\n")[0])["payload"]["id"]
        threads[thread] = max(threads.get(thread, 0), int(row["own_total_tokens"]))
        home.rollout(row["file"].removesuffix(".jsonl"), data)

    answer = home.usage("--by", "model")

    assert answer["total"]["total"] == sum(threads.values())
    assert not [each for each in answer["warnings"] if "price" not in each]
    assert len(answer["rows"]) >= 2
    assert "unknown" not in [row["key"] for row in answer["rows"]]


def test_recorded_transcripts_count_each_reply_once(home):
    shutil.copytree(RECORDS / "claude-2.1.358", home.folder / ".claude/projects")
    lines = (
        line for file in home.folder.rglob("*.jsonl") for line in file.read_text().splitlines()
    )
    replies = (each["message"] for each in map(json.loads, lines) if each["type"] == "assistant")
    calls = len({reply["id"] for reply in replies if reply["model"] != "<synthetic>"})

    answer = home.usage()

    assert (answer["total"]["calls"], answer["total"]["cached"]) == (calls, 400 * calls)
    assert not [each for each in answer["warnings"] if "price" not in each]


def test_gemini_pi_and_opencode_are_counted_with_their_models_and_directories(home):
    chats = home.folder / ".gemini/tmp/work/chats"
    gemini = (RECORDS / "gemini-0.72.0/session.jsonl").read_bytes()
    write_lines(chats / "session-1.jsonl", gemini)
    chats.with_name(".project_root").write_text("/home/user/work\n")
    pi = (RECORDS / "pi-0.73.1/session.jsonl").read_bytes()
    for name in ("original", "fork"):
        write_lines(home.folder / f".pi/agent/sessions/work/{name}.jsonl", pi)
    opencode_database(home).close()
    replies = {r["id"] for r in map(json.loads, gemini.splitlines()) if r.get("tokens")}

    wanted = {"gemini": len(replies), "pi": pi.count(b'"totalTokens":1050'), "opencode": 1}
    assert home.rows("calls", "--by", "kind") == wanted
    assert home.rows("total", "--by", "repo") == {"/home/user/work": 1050 * sum(wanted.values())}
    assert set(home.rows("total", "--by", "model")) == {"gemini-3.8-flash", "lab-model"}


def test_opencode_reply_that_grows_in_place_is_read_again(home):
    database = opencode_database(home)
    assert home.usage()["total"]["output"] == 50
    database.execute(
        "UPDATE message SET data = json_set(data, '$.tokens.output', 70), "
        "time_updated = time_updated + 9000 WHERE instr(data, 'tokens')"
    )
    database.close()
    assert home.usage()["total"]["output"] == 70


def test_pi_counts_its_summaries_and_the_calls_that_warm_its_cache(home):
    counts = {"input": 1, "output": 2, "cacheRead": 4, "cacheWrite": 8, "cacheWrite1h": 8}
    reply = {"role": "assistant", "model": OPUS, "provider": "anthropic", "usage": counts}
    lines = [{"message": reply}, {"type": "compaction", "usage": counts}]
    lines.append({"type": "usage", "model": SONNET, "usage": counts})
    records = ({"id": str(n), "timestamp": NOON, **line} for n, line in enumerate(lines))
    write_lines(home.folder / ".pi/agent/sessions/work/a.jsonl", *records)

    assert home.rows("total", "--by", "model") == {OPUS: 30, SONNET: 15}
    assert home.rows("cost", "--by", "model")[SONNET] == pytest.approx((3 + 30 + 1.2 + 48) / 1e6)


def test_copies_count_once_and_the_finished_one_wins(home):
    home.transcript("fork", claude_call("a"), claude_call("b", output_tokens=1), claude_call("c"))
    home.transcript("first", *(claude_call(key, output_tokens=n) for key in "ab" for n in (1, 50)))
    home.transcript("first/subagents/workflows/x/agent-1", claude_call("d"), claude_call("a"))

    total = home.usage()["total"]

    assert (total["calls"], total["input"], total["output"]) == (4, 4000, 200)


def test_archived_rollout_counts_and_a_compressed_one_is_named(home):
    archive = home.folder / ".codex/archived_sessions"
    write_lines(archive / "rollout-1.jsonl", (RECORDS / "codex-0.144.6/turn.jsonl").read_bytes())
    packed = write_lines(archive / "rollout-2.jsonl.zst", b"\x28\xb5\x2f\xfd")

    answer = home.usage()

    assert answer["total"]["total"] == 1050
    assert f"cannot read {packed}" in answer["warnings"][0]


def test_every_config_folder_that_was_seen_or_is_configured_counts_once(home, monkeypatch):
    for name in ("seen", "preset", "repository", "variable", "stranger"):
        write_lines(home.folder / name / "projects/-work/a.jsonl", claude_call(name, model=name))
    remember_config_dir("claude", str(home.folder / "seen"))
    (home.folder / "link").symlink_to("seen")
    remember_config_dir("claude", str(home.folder / "link"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home.folder / "variable"))
    home.transcript("usual", claude_call("usual", model="usual"))
    home.configure(
        '[presets.other]\nkind = "claude"\nenv.CLAUDE_CONFIG_DIR = "~/preset"\n'
        '[repositories."~/x".agents.claude]\nenv.CLAUDE_CONFIG_DIR = "$HOME/repository"'
    )

    wanted = dict.fromkeys(("seen", "preset", "repository", "variable", "usual"), 1)
    assert home.rows("calls", "--by", "model") == wanted


@pytest.mark.parametrize(
    ("zone", "days"),
    [
        ("UTC", {"2026-12-20": 2}),
        ("NPT-5:45", {"2026-12-20": 1, "2026-12-21": 1}),
        ("HST10", {"2026-12-20": 2}),
        ("LINT-14", {"2026-12-21": 2}),
    ],
)
def test_days_are_local_also_when_they_come_from_the_cache(home, time_zone, zone, days):
    late, early = "2026-12-20T18:14:59.999Z", "2026-12-20T18:15:00Z"
    home.transcript("a", claude_call("late", late), claude_call("early", early))
    home.usage()
    time_zone(zone)
    assert home.rows("calls") == days


def test_since_leaves_out_earlier_calls_and_a_later_run_has_them_all(home):
    now = time.time()
    old = home.transcript("old", claude_call("old", stamp(now - 40 * 86400)))
    os.utime(old, (now - 40 * 86400,) * 2)
    home.transcript("new", claude_call("a", stamp(now - 7300)), claude_call("b", stamp(now - 7100)))

    spans = (["--since", "2h"], ["--since", "7d"], [], ["--since", "2999-01-01"])
    assert [home.usage(*span)["total"]["calls"] for span in spans] == [1, 2, 3, 0]


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("today", "2026-03-10 00:00"),
        (" Yesterday\r\n", "2026-03-09 00:00"),
        ("1d", "2026-03-10 00:00"),
        ("7D", "2026-03-04 00:00"),
        ("2 weeks", "2026-02-25 00:00"),
        ("12h", "2026-03-10 03:30"),
        ("2026-1-5", "2026-01-05 00:00"),
        ("20260105", "2026-01-05 00:00"),
        ("999999w", "1969-12-31 19:00"),
        ("0001-01-01", "1969-12-31 19:00"),
    ],
)
def test_periods_are_whole_local_days_across_a_change_of_the_clocks(time_zone, text, start):
    time_zone("EST5EDT,M3.2.0,M11.1.0")
    now = time.mktime((2026, 3, 10, 15, 30, 0, 0, 0, -1))
    assert time.strftime("%Y-%m-%d %H:%M", time.localtime(start_of(text, now))) == start


@pytest.mark.parametrize("text", ["", "7", "0d", "-1d", "1m", "2026-02-30", "٧d", "last week"])
def test_unclear_period_is_refused_with_the_forms_that_work(text):
    with pytest.raises(Failure, match="use today, yesterday, 12h, 7d"):
        start_of(text, time.time())


def test_worktrees_count_for_their_repository_even_after_they_are_removed(home):
    shop, site, loose = (home.folder / name for name in ("shop", "site", "loose"))
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for repository in (shop, site):
        run([*git, "init", "-q", repository], os.environ)
        run([*git, "-C", repository, "commit", "-qm", "Start", "--allow-empty"], os.environ)
    run([*git, "-C", shop, "worktree", "add", "-q", home.folder / "by-hand"], os.environ)
    home.configure('[repositories."~/site".worktrees]\nfolder = "~/trees"')
    of_shop = ["shop", "shop/src", "by-hand", "shop.worktrees/gone/src", "shop/.claude/worktrees/x"]
    places = [*of_shop, "trees/gone", "loose"]
    home.transcript("a", *(claude_call(each, cwd=home.folder / each) for each in places))
    home.transcript("b", claude_call("odd", cwd="nul\0"))

    wanted = {str(shop): 5, str(site): 1, str(loose): 1, "unknown": 1}
    assert home.rows("calls", "--by", "repo") == wanted


def test_reply_that_grows_across_midnight_counts_once(home):
    blocks = (("2026-12-20T23:59:58Z", 1), ("2026-12-21T00:00:03Z", 500))
    for name in ("first", "fork"):
        home.transcript(name, *(claude_call("a", at, output_tokens=n) for at, n in blocks))
    assert home.usage()["total"]["total"] == 1500


def test_advisor_counts_under_its_own_model(home):
    steps = [{"type": "message", "input_tokens": 600, "output_tokens": 50}]
    steps.append(
        {"type": "advisor_message", "model": OPUS, "input_tokens": 9000, "output_tokens": 9}
    )
    for name in ("first", "fork"):
        home.transcript(name, claude_call("a", model=SONNET, iterations=steps), claude_call("b"))
    assert home.rows("total", "--by", "model") == {SONNET: 1050, OPUS: 9009 + 1050}


@pytest.mark.parametrize("has_records", [True, False])
@pytest.mark.parametrize("name", ["compact.jsonl", "fork.jsonl"])
def test_numbered_rollout_of_an_earlier_codex_counts_the_same(home, name, has_records):
    text = (RECORDS / "codex-0.177.3" / name).read_bytes().replace(b"0.177.3", b"0.150.0")
    lines = text.splitlines(keepends=True)
    home.rollout("a", *(each for each in lines if has_records or b"token_usage_record" not in each))

    [row] = [row for row in indexed("codex-0.177.3") if row["file"] == name]
    assert home.usage()["total"]["total"] == int(row["own_total_tokens"])
