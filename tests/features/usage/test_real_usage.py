"""`usage` on the real agents, against the scripted model's own log and against ccusage."""

import json
import re
from datetime import datetime, timedelta

import pytest

from harness import AGENTS, RECORDINGS, wait_for
from harness.lab import ASKING, CLAUDE_AND_CODEX, TIED, clearing, free_subagents, kind_of
from harness.rewinding import rewind
from harness.spending import OPUS, SONNET, claude_call, write_lines
from harness.tmux import run

# A lab call has 600 new tokens of input, 400 from the cache and 50 of output.
LAB_PRICE = "[prices.lab-model]\ninput = 1\ncache_read = 0.5\noutput = 4\n"
DOLLARS = {"claude-opus-5-6": 0.00348, "gpt-6.3-astra": 0.00696, "lab-model": 0.001}
# Gemini's introductory price, which is half of this, holds for calls before 2027.
DOLLARS |= {"gpt-5.6-sol": 0.0047, "gemini-3.8-flash": 0.001335}
FORKS = {
    "claude": ["--fork-session", "--resume"],
    "codex": ["fork"],
    "pi": ["--fork"],
    "opencode": ["--fork", "--session"],
    "qwen": ["--fork-session", "--resume"],
}


def billed(lab):
    """The calls that name a conversation are recorded nowhere, and only Codex's are logged."""
    calls = lab.model.events("usage") + lab.model.events("subagent_usage")
    return sum(call.get("source", "user") in ("user", "subagent", "compaction") for call in calls)


def say(lab, pane, text):
    return lab.json("send", pane, text, "--wait", "--timeout", "90")["agent"]


def expect_the_log(lab, agent, unlogged=0):
    def counted():
        answer, calls = lab.json("usage", "--by", "kind"), billed(lab) + unlogged
        found = [(r["key"], r["input"], r["cached"], r["output"]) for r in answer["rows"]]
        return found == [(kind_of(agent), 1000 * calls, 400 * calls, 50 * calls)] and answer

    answer = wait_for(counted, 30, lambda: (billed(lab), lab.json("usage")))
    assert answer["warnings"] == []
    return answer["total"]


def ccusage(lab, agent):
    printed = run(["ccusage", kind_of(agent), "daily", "--json", "--offline"], lab.env).stdout
    return json.loads(printed)["totals"]


@pytest.mark.parametrize("agent", AGENTS)
def test_totals_equal_the_models_log_through_subagents_clears_resumes_and_forks(lab, agent):
    kind = kind_of(agent)
    lab.configure(f'{LAB_PRICE}[agents.{kind}]\ncommand = "{AGENTS[agent]}"')
    pane = lab.ready(agent, *free_subagents(agent))
    say(lab, pane, "SAY one")
    lab.cli("send", pane, clearing(agent), "--command")
    lab.wait_state(pane, "idle")
    subagents = 0 if agent in TIED else 2
    say(lab, pane, "SUB " * subagents + "SAY deep")
    # Copilot CLI's subagents have no records of their own. They are counted, but not listed.
    lab.wait_state(
        pane, "complete", subagents=0 if agent == "copilot" else subagents, subagents_running=0
    )
    expect_the_log(lab, agent)

    again = lab.json("resume", lab.json("stop", pane)["agent"]["id"])["agent"]
    conversation = say(lab, again["pane"], "SAY resumed")["conversation_id"]
    own = lab.json("usage", "--agent", again["name"])
    assert (own["launch"]["calls"], own["total"]["calls"]) == (1, billed(lab) - 1)
    lab.cli("stop", again["pane"])
    if kind in FORKS:
        say(lab, lab.ready(agent, *FORKS[kind], conversation), "SAY forked")

    total = expect_the_log(lab, agent)
    assert [row["key"] for row in lab.json("usage", "--by", "repo")["rows"]] == [str(lab.work)]
    for row in lab.json("usage", "--by", "model")["rows"]:
        assert row["cost"] == pytest.approx(row["calls"] * DOLLARS[row["key"]]), row
    if kind == "claude":
        assert ccusage(lab, agent)["totalTokens"] == total["total"]
    elif kind == "codex":
        # Every lab call has the same counts, so ccusage takes a new thread's first for a copy.
        assert 0 < total["total"] - ccusage(lab, agent)["totalTokens"] <= 1050 * 4


# Copilot CLI deletes those calls from its record.
@pytest.mark.parametrize("agent", [a for a in AGENTS if a not in ("codex-0.144", "copilot")])
def test_calls_that_a_rewind_takes_back_were_still_paid_for(lab, agent):
    lab.configure(LAB_PRICE)
    if agent == "cline":
        # It has checkpoints only in a repository that has a commit.
        author = ["-c", "user.name=Lab", "-c", "user.email=lab@example.org"]
        run(["git", *author, "commit", "--allow-empty", "-m", "Start"], lab.env, cwd=lab.work)
    pane = lab.ready(agent)
    say(lab, pane, "SAY one")
    say(lab, pane, "SAY two")

    rewind(lab, pane, "SAY two")
    lab.prompt(pane, "SAY three")

    wait_for(lambda: billed(lab) == 3, 30, lambda: lab.screen(pane))
    expect_the_log(lab, agent)


@pytest.mark.parametrize("agent", AGENTS)
def test_tool_calls_and_summaries_count_as_far_as_the_agent_records_them(lab, agent):
    lab.configure(LAB_PRICE)
    pane = lab.ready(agent)
    lab.cli("send", pane, "RUN touch made")
    if agent in ASKING:
        lab.wait_state(pane, "blocked", timeout=60)
        lab.approve(pane)
    lab.wait_state(pane, "complete", timeout=60)
    total = expect_the_log(lab, agent)
    assert total["calls"] == 2
    if agent in CLAUDE_AND_CODEX:
        assert ccusage(lab, agent)["totalTokens"] == total["total"]

    if kind_of(agent) in ("codex", "opencode"):
        lab.cli("send", pane, "/compact", "--command")
        wait_for(lambda: lab.json("usage")["total"]["calls"] == 3, 30)
        # The log leaves out a request that has no tools, as OpenCode's summary is.
        expect_the_log(lab, agent, unlogged=agent == "opencode")


@pytest.mark.main_flow
def test_tokens_and_cost_agree_with_ccusage_for_models_that_both_can_price(lab):
    """These run outside tmux, and no sidecar ever sees them."""
    started = {"claude": ["-p", "--model", "claude-sonnet-4-5"], "codex": ["exec", "-m", "gpt-5.5"]}
    for program, flags in started.items():
        run([program, *flags, "SAY one"], lab.env, cwd=lab.work, stdin="")

    rows = {row["key"]: row for row in lab.json("usage", "--by", "kind")["rows"]}

    for agent in started:
        ours, theirs = rows[kind_of(agent)], ccusage(lab, agent)
        assert ours["total"] == theirs["totalTokens"] == 1050
        assert ours["cost"] == pytest.approx(theirs.get("totalCost") or theirs["costUSD"])


def test_codex_subagent_agrees_with_ccusage_once_its_calls_are_slow_and_differ(lab):
    def as_in_life(text):
        calls = 0
        for line in re.sub(r'("(?:input|total)_tokens":)', r"\g<1>7", text).splitlines():
            record = json.loads(line)
            calls += record["type"] == "token_usage_record"
            at = datetime.fromisoformat(record["timestamp"][:-1]) + timedelta(seconds=4 * calls)
            yield {**record, "timestamp": at.isoformat(timespec="milliseconds") + "Z"}

    for name in ("root", "child"):
        text = (RECORDINGS / f"records/codex-0.177.3/subagent-{name}.jsonl").read_text()
        thread = json.loads(text.partition("\n")[0])["payload"]["id"]
        path = lab.home / f".codex/sessions/2026/12/25/rollout-2026-12-25T10-00-00-{thread}.jsonl"
        write_lines(path, *(as_in_life(text) if name == "child" else [text.encode()]))

    total = lab.json("usage")["total"]

    assert (total["calls"], total["total"]) == (7, ccusage(lab, "codex")["totalTokens"])


def test_claudes_advisor_and_cache_writes_agree_with_ccusage(lab):
    advice = {"type": "advisor_message", "model": OPUS, "input_tokens": 9000, "output_tokens": 90}
    writes = {"ephemeral_5m_input_tokens": 200, "ephemeral_1h_input_tokens": 100}
    counts = {"cache_creation_input_tokens": 300, "cache_creation": writes, "iterations": [advice]}
    reply = claude_call("a", model=SONNET, **counts)
    write_lines(lab.home / ".claude/projects/-work/a.jsonl", reply)

    ours, theirs = lab.json("usage")["total"], ccusage(lab, "claude")

    assert ours["total"] == theirs["totalTokens"] == 1350 + 9090
    assert ours["cost"] == pytest.approx(theirs["totalCost"])
