"""Telling an agent's own records from those of its subagents and its neighbours."""

import shutil

import pytest

from harness import RECORDINGS
from harness.process_chain import Chain
from harness.readings import READY
from tmux_agents.agents.claude.transcript import translate
from tmux_agents.agents.codex.daemon import single_out
from tmux_agents.agents.codex.metering import CodexMetering
from tmux_agents.agents.codex.records import CodexRecords
from tmux_agents.agents.codex.rollout import open_thread
from tmux_agents.agents.records import PaneObservation, ProcessStart
from tmux_agents.agents.token_counter import TokenCounter
from tmux_agents.core.screens.reading import Reading, View
from tmux_agents.core.states import Ending


def test_subagents_last_reply_ends_no_turn():
    reply = {"type": "assistant", "message": {"stop_reason": "end_turn", "content": "done"}}
    assert list(translate(reply))[-1].ending is Ending.FINISHED
    assert list(translate({**reply, "isSidechain": True})) == []


@pytest.fixture
def rollouts(tmp_path):
    """Three threads of one directory, in the order in which they were last written."""
    day = tmp_path / "sessions/2026/12/25"
    day.mkdir(parents=True)
    names = ("subagent-root", "subagent-child", "turn")
    source = RECORDINGS / "records/codex-0.144.6"
    return [shutil.copy(source / f"{name}.jsonl", day / f"rollout-{name}.jsonl") for name in names]


def test_pane_has_its_own_thread_and_not_a_siblings_or_a_subagents(rollouts, tmp_path):
    root, child, sibling = rollouts

    def record(*held):
        records = CodexRecords(ProcessStart(1, 0, 0, (), "/"), Chain(writes=held), str(tmp_path))
        records.read(PaneObservation(View(""), Reading(), (), 1))
        with child.open("a") as file:
            file.write('{"type": "later"}\n')
        return records.read(PaneObservation(View(""), Reading(), (), 2)).record

    assert [record(root, child), record(sibling), record()] == [str(root), str(sibling), None]


def test_two_threads_that_fit_a_pane_are_both_refused(rollouts):
    threads = [open_thread(str(path)) for path in rollouts[::2]]
    names = {thread.id: "Fix tests" for thread in threads}
    sight = PaneObservation(View("", "Fix tests | work"), READY, (), 1)

    assert single_out(threads[:1], names, sight, None) is threads[0]
    assert single_out(threads, names, sight, None) is None


def test_calls_that_a_child_repeats_from_its_parent_count_once(tmp_path):
    folder = RECORDINGS / "records/codex-0.177.3"
    meta, *own = (folder / "subagent-grandchild.jsonl").read_text().splitlines(keepends=True)
    parents = (folder / "subagent-child.jsonl").read_text().splitlines(keepends=True)
    repeated = [line for line in parents if '"token_usage_record"' in line]
    file = tmp_path / "child.jsonl"
    file.write_text("".join([meta, *repeated, *own]))
    counter = TokenCounter(CodexMetering(), str(tmp_path), 0)

    counter.follow([str(file)])
    counter.step()

    assert (len(repeated), counter.tokens().total) == (3, 1050)
