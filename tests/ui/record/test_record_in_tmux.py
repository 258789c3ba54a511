"""`record` in one pane, and a stand-in agent in another."""

import shlex
from pathlib import Path

import pytest

from harness import stand_in, wait_for
from harness.recording import Recording


def start_codex(server):
    """No sidecar runs."""
    pane = server.window(shlex.quote(str(stand_in.install(server))))
    server.wait_text(pane, "Ask Codex")
    return pane


def saved(verdict):
    return sorted(file.name for file in Path(verdict["folder"]).rglob("*.ansi"))


def test_steps_are_captured_skipped_and_retaken_and_the_agent_gets_no_key(server):
    pane = start_codex(server)
    recording = Recording(server, "codex", "--only", "fresh,one-line,permission", "--json")

    recording.answer("Which version", "1.2")
    recording.answer("] fresh:")
    recording.answer("] one-line:", "s")
    recording.answer("] permission:")
    recording.wait_prompt("DANGER")
    server.type(pane, "blocked")
    server.wait_text(pane, "Yes, proceed")
    recording.answer("last step", "r")
    recording.answer("Deleted")
    recording.answer("last step")

    verdict = recording.json()
    assert (recording.status(), verdict["process"]["recognised"]) == (0, True)
    assert saved(verdict) == ["blocked--permission--120x40.ansi", "idle--fresh--120x40.ansi"]
    assert "before you share it" in " ".join(recording.said().split())
    # Any line would have ended the stand-in, or changed its screen.
    assert "Yes, proceed" in server.screen(pane)
    assert server.json("sidecar", "status", check=False)["pid"] is None


@pytest.mark.slow
def test_a_countdown_and_a_film_catch_what_passes(server):
    pane = start_codex(server)
    recording = Recording(server, "codex", "--only", "working,after-turn", "--json")
    recording.answer("Which version")

    recording.answer("] working:", "f")
    wait_for(lambda: "Filming" in recording.said())
    server.type(pane, "running")
    server.wait_text(pane, "Working")
    server.keys(recording.pane, "Enter")
    recording.wait_prompt("The profile says: running")
    server.type(pane, "idle")
    recording.answer("Frame", "99")
    recording.answer("The film has")
    recording.answer("] after-turn:", "4")
    server.type(pane, "complete")
    recording.answer("last step")

    assert [each["read"]["state"] for each in recording.json()["screens"]] == ["running", "idle"]
    assert recording.status() == 0


@pytest.mark.slow
def test_an_agent_with_no_profile_is_chosen_from_a_list_and_ctrl_c_keeps_its_screens(server):
    pane = server.window(f"echo {server.home} token=hunter2; exec tail -F /dev/null '/my plan'")
    server.wait_text(pane, "hunter2")
    recording = Recording(server, "bot", "--json", "--dir", "new/screens")

    recording.answer(f"{pane} (main:1.0) in work: tail -F", "9")
    recording.answer("Type a number", "2")
    recording.answer('names = ["tail"]')
    recording.answer("] fresh:")
    recording.wait_prompt("] one-line:")
    server.keys(recording.pane, "C-c")

    verdict = recording.json()
    assert (recording.status(), verdict["has_profile"]) == (130, False)
    assert verdict["process"]["commands"] == [["tail", "-F", "/dev/null", "…"]]
    [file] = (server.work / "new/screens").rglob("*.ansi")
    assert "token=xxxxxxx" in file.read_text()
    assert str(server.home) not in file.read_text()


@pytest.mark.slow
def test_a_pane_that_closes_ends_the_recording_with_a_verdict(server):
    start_codex(server)
    pane = start_codex(server)
    recording = Recording(server, "codex", "--json")
    recording.answer("several panes", pane)
    recording.answer(f"Recording pane {pane}")
    recording.answer("] fresh:")
    recording.wait_prompt("] one-line:")

    server.tmux("kill-pane", "-t", pane)
    recording.answer("] one-line:")

    assert recording.json()["warnings"] == [f"the recording ended early: pane {pane} has closed"]
    assert (recording.status(), len(saved(recording.json()))) == (1, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["--pane", "%1"], 2, "is this pane"),
        (["--pane", "%99"], 1, "there is no pane"),
        (["--dir", "/dev/null/screens"], 1, "no folder that you can write to"),
    ],
)
def test_a_wrong_pane_or_folder_is_refused_before_the_first_step(server, words, status, said):
    recording = Recording(server, "codex", *words)

    assert recording.status() == status
    assert said in recording.said()


@pytest.mark.slow
def test_a_redaction_that_changes_the_reading_is_reported(server):
    rule = "name = 'any', state = 'running', region = 'screen', match = 'hunter2|xxxxxxx'"
    secret = "name = 'secret', state = 'running', region = 'screen', match = 'hunter2'"
    server.add_profile("tail", f"screen.rule = [{{ {secret} }}, {{ {rule} }}]")
    server.wait_text(server.window("echo token=hunter2; exec tail -f /dev/null"), "hunter2")
    recording = Recording(server, "tail", "--only", "working", "--json")

    for prompt in ("Which version", "] working:", "last step"):
        recording.answer(prompt)

    verdict = recording.json()
    assert (recording.status(), verdict["screens"][0]["read"]["rule"]) == (1, "any")
    assert "differently now that it is redacted" in verdict["warnings"][0]
