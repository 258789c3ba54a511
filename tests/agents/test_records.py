import csv
import json
import shutil

import pytest

from harness import RECORDINGS
from tmux_agents.agents.claude.records import ClaudeRecords
from tmux_agents.agents.claude.transcript import translate
from tmux_agents.agents.codex.rollout import open_thread
from tmux_agents.agents.records import ConversationFile, PaneObservation, ProcessStart
from tmux_agents.core.screens.reading import Reading, View
from tmux_agents.core.states import Ending, State
from tmux_agents.host import json_lines
from tmux_agents.host.json_lines import JsonLines

RECORDS = RECORDINGS / "records"


def indexed(pattern):
    for index in sorted(RECORDS.glob(f"{pattern}/index.tsv")):
        for row in csv.DictReader(index.read_text().splitlines(), delimiter="\t"):
            name = f"{index.parent.name}/{row['file']}"
            if "/subagents/" not in name:
                yield pytest.param(RECORDS / name, row, id=name)


@pytest.mark.parametrize(("path", "row"), list(indexed("claude-*")))
def test_transcript_says_how_the_last_turn_ended(path, row):
    unusual = {
        "api-error": Ending.FAILED,
        "interrupt-early": None,
        "permission-pending": None,
        **dict.fromkeys(
            ("interrupt", "interrupt-tool", "permission-denied", "permission-escaped"),
            Ending.INTERRUPTED,
        ),
    }
    followed = ConversationFile(str(path), translate)
    followed.read()
    assert followed.conversation.turn.ending is unusual.get(path.parent.name, Ending.FINISHED)
    assert followed.conversation.task


@pytest.mark.parametrize(("path", "row"), list(indexed("codex-*")))
def test_rollout_says_how_the_last_turn_ended(path, row, tmp_path):
    thread = open_thread(shutil.copy(path, tmp_path / "rollout-x.jsonl").as_posix())
    thread.file.read()
    turn = thread.file.conversation.turn
    if row["state"] == "error":
        assert turn.ending is Ending.FAILED or turn.doubtful
    elif path.stem in ("interrupted", "approval-denied"):
        assert turn.ending is Ending.INTERRUPTED
    else:
        assert turn.ending is (Ending.FINISHED if row["state"] == "idle" else None)
    assert thread.file.conversation.noted.model == row["model"]
    assert (thread.root != thread.id) == path.stem.endswith("child")


def test_turn_that_a_subagent_reopens_is_one_piece_of_work():
    followed = ConversationFile(str(next(RECORDS.glob("claude-*/subagent/*.jsonl"))), translate)
    followed.read()
    assert [work.prompt for work in followed.conversation.recent] == ["SUB SLOW 3"]


def test_status_file_counts_only_for_its_own_process_and_bears_a_half_write(tmp_path):
    file = tmp_path / "sessions" / "7.json"
    file.parent.mkdir()
    launch = ProcessStart(7, 500, 1000.0, (), "/")
    records = ClaudeRecords(launch, str(tmp_path))

    def status(text):
        file.write_text(text)
        return records.read(PaneObservation(View(""), Reading(), (), 1001.0)).status

    assert status(json.dumps({"status": "busy", "procStart": "1", "startedAt": 5000})) is None
    assert status(json.dumps({"status": "shell", "procStart": "500"})).background
    assert status('{"status": "bu').state is State.IDLE


def test_lines_are_read_once_and_only_when_whole(tmp_path):
    file = tmp_path / "lines"
    lines = JsonLines(str(file))
    assert lines.read() == []
    file.write_text('{"n": 1}\nnonsense\n[]\n{"n"')
    assert lines.read() == [{"n": 1}]
    with file.open("a") as out:
        out.write(": 2}\n")
    assert lines.read() == [{"n": 2}]
    file.write_text('{"n": 3}\n')
    assert lines.read() == [{"n": 3}]
    assert lines.restarted


@pytest.mark.parametrize(("offset", "found", "reads"), [(None, [2], 1), (0, [1, 2], 5)])
def test_huge_line_is_passed_over_in_bounded_slices(tmp_path, offset, found, reads):
    file = tmp_path / "lines"
    huge = json.dumps({"n": "x" * 2 * json_lines.LONGEST_LINE})
    file.write_text(f'{{"n": 1}}\n{huge}\n{{"n": 2}}\n')
    lines = JsonLines(str(file), offset)
    assert [record["n"] for _ in range(reads) for record in lines.read()] == found
    assert not lines.behind
