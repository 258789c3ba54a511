"""Numbering agents, and adding up their tokens."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.damage import TEXTS, times
from tmux_agents.agents.claude.metering import ClaudeMetering
from tmux_agents.agents.codex.metering import CodexMetering
from tmux_agents.agents.token_counter import TokenCounter
from tmux_agents.core import names
from tmux_agents.core.errors import Failure

COUNTS = st.tuples(*[st.integers(0, 10**6)] * 3)


@given(st.sampled_from(["codex", "Pi", "a-1"]), st.sets(st.integers(1, 6)), st.lists(TEXTS))
def test_name_is_the_lowest_that_is_free_in_any_letter_case(kind, numbers, others):
    taken = [*(f"{kind.upper() if n % 2 else kind}-{n}" for n in numbers), *others]

    name = names.lowest_free(kind, taken)

    assert name == f"{kind}-{min(set(range(1, 8)) - numbers)}"
    names.check_free(name, taken)
    with pytest.raises(Failure, match="already called"):
        names.check_free(name.swapcase(), [*taken, name])


@times(3)
@given(TEXTS)
def test_name_that_is_accepted_means_nothing_to_tmux_a_shell_or_a_terminal(text):
    if names.is_name(f"a{text}"):
        assert all(c.isalnum() or c in "_.-" for c in text)


def stamp(second):
    return f"1970-01-01T00:{second // 60:02}:{second % 60:02}Z"


def counted(metering, files, launched, cut):
    """The first file is the conversation's. Each is written in two parts, cut anywhere."""
    with tempfile.TemporaryDirectory() as home:
        counter = TokenCounter(metering, home, launched)
        for share in (cut, 1):
            for name, records in files.items():
                text = "".join(f"{json.dumps(record)}\n" for record in records) + "\n"
                Path(home, name).parent.mkdir(parents=True, exist_ok=True)
                Path(home, name).write_text(text[: int(len(text) * share)])
            counter.follow([f"{home}/{next(iter(files))}"])
            while counter.behind:
                counter.step()
        return counter.tokens()


def check(tokens, calls, launched):
    fresh, cached, output = (sum(call[n] for call in calls[launched:]) for n in range(3))
    assert (tokens.input, tokens.cached, tokens.output) == (fresh + cached, cached, output)
    assert tokens.total == fresh + cached + output
    assert tokens.lifetime_total == sum(map(sum, calls))
    assert tokens.partial is False


@given(st.lists(COUNTS, max_size=8), st.integers(0, 8), st.floats(0, 1), st.randoms())
def test_call_counts_once_however_it_is_repeated_and_copied(calls, launched, cut, random):
    def record(n, fresh, cached, output):
        usage = {"input_tokens": fresh, "cache_read_input_tokens": cached, "output_tokens": output}
        return {
            "type": "assistant",
            "timestamp": stamp(n),
            "message": {"id": f"{n}", "usage": usage},
        }

    files = {"a.jsonl": [], "a/subagents/agent-1.jsonl": []}
    for n, (fresh, cached, output) in enumerate(calls):
        for so_far in (output // 2, output, output):
            random.choice(list(files.values())).append(record(n, fresh, cached, so_far))

    check(counted(ClaudeMetering(), files, launched, cut), calls, launched)


@given(st.lists(COUNTS, max_size=8), st.integers(0, 8), st.floats(0, 1), st.integers(1, 3))
def test_running_totals_add_up_to_their_calls(calls, launched, cut, repeats):
    records = []
    for n in range(len(calls)):
        fresh, cached, output = map(sum, zip(*calls[: n + 1], strict=True))
        total = {"input_tokens": fresh + cached, "cached_input_tokens": cached}
        info = {"total_token_usage": {**total, "output_tokens": output}}
        payload = {"type": "token_count", "info": info}
        records += [{"type": "event_msg", "timestamp": stamp(n), "payload": payload}] * repeats

    check(counted(CodexMetering(), {"a.jsonl": records}, launched, cut), calls, launched)
