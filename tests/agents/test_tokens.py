import csv
import json
import shutil

import pytest

from harness import RECORDINGS
from tmux_agents.agents.claude.metering import ClaudeMetering
from tmux_agents.agents.codex.metering import CodexMetering
from tmux_agents.agents.records import time_of
from tmux_agents.agents.token_counter import TokenCounter
from tmux_agents.core.tokens import Tokens

RECORDS = RECORDINGS / "records"


def rows(pattern):
    for index in sorted(RECORDS.glob(f"{pattern}/index.tsv")):
        for row in csv.DictReader(index.read_text().splitlines(), delimiter="\t"):
            yield pytest.param(
                index.parent / row["file"], row, id=f"{index.parent.name}/{row['file']}"
            )


def counted(counter, *paths):
    counter.follow(map(str, paths))
    while counter.behind:
        counter.step()
    return counter.tokens()


def call(key, output):
    usage = {"input_tokens": 1, "cache_read_input_tokens": 2, "cache_creation_input_tokens": 4}
    message = {"id": key, "usage": {**usage, "output_tokens": output}}
    return (
        json.dumps({"type": "assistant", "timestamp": "2026-01-01T00:00:00Z", "message": message})
        + "\n"
    )


@pytest.mark.parametrize(("path", "row"), list(rows("codex-*")))
def test_rollout_counts_its_own_tokens_and_none_inherited(path, row):
    tokens = counted(TokenCounter(CodexMetering(), "/nowhere", 0), path)
    assert tokens.total == int(row["own_total_tokens"])


@pytest.mark.parametrize(("path", "row"), list(rows("claude-*")))
def test_transcript_counts_each_call_once(path, row, tmp_path):
    tokens = counted(TokenCounter(ClaudeMetering(), "", 0), shutil.copy(path, tmp_path))
    fresh, cached = int(row["input_tokens"]), int(row["cache_read_input_tokens"])
    assert (tokens.input, tokens.cached, tokens.output) == (
        fresh + cached,
        cached,
        int(row["output_tokens"]),
    )


@pytest.mark.parametrize("version", ["0.144.6", "0.177.3"])
def test_descendants_are_found_on_disk_and_strangers_are_not(version, tmp_path):
    day = tmp_path / "sessions/2026/12/25"
    day.mkdir(parents=True)
    paths = {}
    for name in ("subagent-root", "subagent-child", "subagent-grandchild", "fork"):
        source = RECORDS / f"codex-{version}/{name}.jsonl"
        thread = json.loads(source.read_text().partition("\n")[0])["payload"]["id"]
        paths[name] = shutil.copy(source, day / f"rollout-x-{thread}.jsonl")
    counter = TokenCounter(CodexMetering(), str(tmp_path), 0)

    assert counted(counter, paths["subagent-root"]).total == 8400
    assert sorted((each.state, used.total) for each, used in counter.subagents()) == [
        ("finished", 1050),
        ("finished", 3150),
    ]


def test_resumed_launch_counts_from_its_start_and_the_lifetime_all():
    path = RECORDS / "codex-0.144.6/resume.jsonl"
    starts = [time_of(json.loads(line)) for line in path.open() if '"task_started"' in line]
    tokens = counted(TokenCounter(CodexMetering(), "/nowhere", starts[-1]), path)
    assert (tokens.total, tokens.lifetime_total) == (2100, 4200)


def test_call_that_grows_and_is_copied_counts_once_at_its_largest(tmp_path):
    root, copy = tmp_path / "a.jsonl", tmp_path / "a/subagents/agent-1.jsonl"
    copy.parent.mkdir(parents=True)
    root.write_text(call("m", 9) + call("m", 9) + call("m", 159))
    copy.write_text(call("m", 9) + call("m", 159))
    assert counted(TokenCounter(ClaudeMetering(), "", 0), root) == Tokens(
        7, 2, 159, 166, 166, False
    )


def test_count_bears_odd_records_and_says_when_it_is_not_whole(tmp_path):
    file, counter = tmp_path / "a.jsonl", TokenCounter(ClaudeMetering(), "", 0)
    odd = '{"type": "assistant", "message": {"usage": {"input_tokens": "x"}}}\n{"usage": 1}\n'
    file.write_text(call("a", 1) + odd + call("b", 1)[:30])
    assert counted(counter, file) == Tokens(7, 2, 1, 8, 8, False)

    file.write_text(call("a", 1))
    assert counted(counter, file) == Tokens(7, 2, 1, 8, 8, True)

    file.rename(tmp_path / "a.jsonl.zst")
    assert counted(counter, file).total == 8
    assert counted(TokenCounter(ClaudeMetering(), "", 0), file) == Tokens()


def test_line_too_long_to_read_makes_the_count_partial(tmp_path):
    file = tmp_path / "a.jsonl"
    file.write_text(call("a", 1) + "x" * (9 << 20) + "\n" + call("b", 1))
    assert counted(TokenCounter(ClaudeMetering(), "", 0), file) == Tokens(14, 4, 2, 16, 16, True)
