"""Copilot CLI's events, and how the conversation on its screen is found."""

import json
import os
import shutil
from pathlib import Path

import pytest

from harness import RECORDINGS
from tmux_agents.agents.copilot.adapter import CopilotCli
from tmux_agents.agents.profiles import load_profiles
from tmux_agents.agents.records import PaneObservation, ProcessStart
from tmux_agents.agents.token_counter import TokenCounter
from tmux_agents.core.conversation import Ended, Prompt
from tmux_agents.core.screens.classify import classify
from tmux_agents.core.screens.dialog_reading import read_dialog
from tmux_agents.core.screens.reading import Reading, View
from tmux_agents.core.screens.screen import Screen
from tmux_agents.core.states import State
from tmux_agents.features.usage.file_calls import read_calls
from tmux_agents.host.json_lines import SLICE, JsonLines
from tmux_agents.host.line_scan import Damage

COPILOT = CopilotCli()
IDS = {
    "session": "fb83d370-b24d-4eef-9b47-2edb091ca1c9",
    "original": "d9c4103b-88df-4f6b-a756-1d3fcf86bae0",
    "fork": "2767ee5c-13ff-4927-88d9-6b7c0241a035",
}
PID = 7
RULES = load_profiles(Path("/nowhere"))[0]["copilot"].screen


class OpenFiles(list):
    """Stands for the process table. These are the files that the agent has open."""

    def written_files(self, pid):
        return [str(path) for path in self if pid == PID]


@pytest.fixture
def events(tmp_path):
    paths = {name: tmp_path / "session-state" / each / "events.jsonl" for name, each in IDS.items()}
    for name, path in paths.items():
        path.parent.mkdir(parents=True)
        path.with_name(f"inuse.{PID}.hold").touch()
        shutil.copy(RECORDINGS / f"records/copilot-1.0.102/{name}.jsonl", path)
    return paths


def hold(path):
    return path.with_name(f"inuse.{PID}.hold")


def entries(path, wanted):
    found = (e for record in JsonLines(str(path), 0).read() for e in COPILOT.translate(record))
    return [entry for entry in found if isinstance(entry, wanted)]


def append(path, event_type, **data):
    event = {"type": event_type, "data": data, "timestamp": "2026-12-31T21:00:00Z"}
    with path.open("a") as file:
        file.write(json.dumps(event, separators=(",", ":")) + "\n")


def following(home, files):
    records = COPILOT.records(ProcessStart(PID, 1, 0.0, (), None), files, str(home))
    reading = Reading(State.IDLE, rule="composer", ready=True, last_turn="a")
    return lambda: records.read(PaneObservation(View(""), reading, (), 100.0))


def test_each_turn_ends_as_it_did_and_a_subagents_turn_is_not_one(events):
    endings = entries(events["session"], Ended)

    assert [(str(each.ending), each.reply or each.error) for each in endings] == [
        ("finished", "one"),
        ("finished", "done"),
        ("interrupted", None),
        ("interrupted", None),
        ("failed", "400 scripted failure"),
        ("finished", "done"),
        ("finished", "done"),
    ]
    assert entries(events["session"], Prompt)[-1].text == "SUB SAY deep"
    assert entries(events["fork"], Ended)[-1].reply == "all done"


def test_only_the_last_part_of_an_answer_ends_the_turn_and_a_nudge_is_no_prompt(tmp_path):
    path = tmp_path / "events.jsonl"
    append(path, "user.message", content="Go on", isAutopilotContinuation=True)
    append(path, "user.message", content="A skill's text", source="skill-pdf")
    for index in range(2):
        append(path, "assistant.message", content=f"part {index}", chunkIndex=index, chunkCount=2)

    assert [each.reply for each in entries(path, Ended | Prompt)] == ["part 1"]


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        ({"errorType": "query", "statusCode": 529}, "overloaded"),
        ({"errorType": "quota", "statusCode": 402}, "usage_limit"),
        ({"errorType": "authentication"}, "sign_in"),
    ],
)
def test_failure_says_why(tmp_path, error, reason):
    append(tmp_path / "events.jsonl", "session.error", **error)

    assert [each.reason for each in entries(tmp_path / "events.jsonl", Ended)] == [reason]


def test_saved_paste_is_read_from_its_file_while_that_exists(events):
    paste = events["session"].parent / "files/paste-1.txt"
    paste.parent.mkdir()
    paste.write_text("a kumquat")
    mention = f'<pasted_content file="{paste}" size="30 KB" lines="1" />'
    append(events["session"], "user.message", content=mention)

    assert entries(events["session"], Prompt)[-1].text == "a kumquat"
    assert b"kumquat" in list(COPILOT.speech().lines([str(events["session"])], Damage()))[-1]
    paste.unlink()
    os.mkfifo(paste)
    assert entries(events["session"], Prompt)[-1].text == mention


def test_speech_leaves_out_tools_and_subagents(events):
    said = COPILOT.speech().said(str(events["fork"]), Damage())

    assert [each.text for each in said if each.speaker == "agent"] == [
        "one",
        "done",
        "forked",
        "all done",
    ]
    assert [each.text[:8] for each in said if each.speaker == "user"] == [
        "SAY one",
        "MCP task",
        "SAY fork",
        "MCP task",
    ]


@pytest.mark.parametrize(
    ("names", "calls"), [(["session"], 10), (["original", "fork"], 7), (IDS, 17)]
)
def test_tokens_include_subagents_and_summaries_and_no_forked_call_twice(events, names, calls):
    counter = TokenCounter(COPILOT.metering, "", 0.0)
    counter.follow([str(events[name]) for name in names])
    while counter.behind:
        counter.step()

    found = counter.tokens()
    assert (found.input, found.cached, found.output) == (1000 * calls, 400 * calls, 50 * calls)


def test_reply_without_counts_is_reported_as_unread(events, tmp_path):
    append(tmp_path / "events.jsonl", "assistant.message", content="one")

    assert read_calls(COPILOT.metering, str(tmp_path / "events.jsonl")).unread == 1
    assert read_calls(COPILOT.metering, str(events["session"])).unread == 0


def test_log_says_which_of_the_open_conversations_is_shown(events, tmp_path):
    log = tmp_path / f"process-1-{PID}.log"
    log.touch()
    read = following(tmp_path, OpenFiles([log, *map(hold, events.values())]))
    assert read().untied

    for name in ("original", "fork", "original"):
        with log.open("a", buffering=1) as file:
            file.write(f"T [INFO] Registering foreground session: {IDS[name][:9]}")
            file.flush()
            assert read().conversation_id != IDS[name]
            file.write(
                f"{IDS[name][9:]}\nT [INFO] Unregistering foreground session: {IDS['session']}\n"
            )
        assert (read().conversation_id, read().record) == (IDS[name], str(events[name]))


def test_long_log_is_read_to_its_end_before_it_is_believed(events, tmp_path):
    log = tmp_path / f"process-1-{PID}.log"
    first, last = (
        f"T [INFO] Registering foreground session: {IDS[n]}\n" for n in ("session", "fork")
    )
    log.write_text(f"{first}{'x' * SLICE}\n{last}")
    read = following(tmp_path, OpenFiles([log]))

    found = [read() for _ in range(3)]

    assert [(each.behind, each.conversation_id) for each in found] == [
        (True, None),
        (True, None),
        (False, IDS["fork"]),
    ]


def test_without_a_log_only_a_single_open_conversation_is_followed(events, tmp_path):
    files = OpenFiles([hold(events["original"])])
    read = following(tmp_path, files)
    assert read().conversation_id == IDS["original"]

    files.append(hold(events["fork"]))
    assert (read().untied, read().record) == (True, None)

    del files[0]
    assert read().conversation.reply == "all done"


def test_conversation_is_open_only_while_a_process_holds_its_marker(events, tmp_path):
    past = COPILOT.past(str(tmp_path), str(events["session"]))

    assert (past.id, past.cwd) == (IDS["session"], "/home/me/work")
    assert COPILOT.holder(str(tmp_path), past, OpenFiles([hold(events["session"])])) == "agent"
    assert COPILOT.holder(str(tmp_path), past, OpenFiles([hold(events["fork"])])) is None


def screen_of(name, old, new):
    text = Screen((RECORDINGS / f"screens/copilot/1.0.102/{name}.ansi").read_text()).text
    assert old in text
    return View(text.replace(old, new))


def test_menu_may_have_an_empty_row_after_a_wrapped_option():
    row = "│  3. No"
    view = screen_of("blocked--permission-shell--40x15", row, f"│{' ' * 38}│\n{row}")

    options = read_dialog(RULES, "permission", view, 40).options

    assert [each.effect for each in options] == ["allow", "allow_always", "deny", "deny"]


@pytest.mark.parametrize(("below", "is_ready"), [(" mine\n and more", True), ("mine", False)])
def test_only_a_padded_status_line_may_follow_the_footer(below, is_ready):
    view = screen_of("idle--fresh--120x40", "lab-model", f"lab-model\n{below}")

    assert classify(RULES, view).ready == is_ready
