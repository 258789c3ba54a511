"""The recorded hook scenarios, replayed on a screen that no rule knows: only hooks speak there."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import ROOT
from tmux_agents.agents.profiles import load_profiles
from tmux_agents.core.decide import decide
from tmux_agents.core.evidence import Evidence
from tmux_agents.core.hook_reports import read_hook
from tmux_agents.core.screens.reading import Reading
from tmux_agents.core.states import Source, State
from tmux_agents.host.hook_events import take_events

HOOKS = ROOT / "tests/recordings/hooks"
PROFILES = load_profiles(Path("/nonexistent"))[0]
# Where no hook tells how the turn ended, the badge must not stay on `running` or `blocked`.
SILENT = {
    "claude-2.1.358": "interrupt interrupt-early interrupt-tool permission-denied "
    "permission-escaped",
    "codex-0.144.6": "approval-denied error interrupted compact exit",
    "codex-0.177.3": "error compact exit",
    "gemini-0.72.0": "interrupt permission-denied clear exit start",
    "pi-0.73.1": "exit new-session start",
}
TOLD = {
    "claude-2.1.358": {"api-error": "error", "permission-pending": "blocked"},
    "codex-0.177.3": {"approval-denied": "idle", "interrupted": "idle"},
    "pi-0.73.1": {"error": "error", "retries": "error", "interrupt": "idle"},
    "pi-1.10.0": {"error": "error", "interrupt": "idle", "retry-cancelled": "error"},
    "opencode-1.19.5": {
        "error": "error",
        **dict.fromkeys(("interrupt", "permission-denied", "retry-cancelled"), "idle"),
    },
}


def payloads(recording, folder):
    kind = recording.parent.name.partition("-")[0]
    module = ROOT / f"conf/extensions/{kind}.js"
    if not module.exists():
        records = map(json.loads, recording.read_text().splitlines())
        return kind, [record.get("payload", record) for record in records]
    if not shutil.which("node"):
        pytest.skip("the extensions need Node")
    (folder / ".socket.agents").mkdir()
    replay = [shutil.which("node"), ROOT / "tests/harness/replay_extension.mjs", module, recording]
    subprocess.run(replay, env={"TMUX": f"{folder}/socket,1,0"}, check=True)
    return kind, [event.payload for event in take_events(str(folder / ".socket.agents"))]


def look(verdict, heard, changed_at, now):
    evidence = Evidence(0.0, reading=Reading(), heard=heard, changed_at=changed_at)
    return decide(evidence, verdict, now)


@pytest.mark.parametrize(
    "recording", sorted(HOOKS.glob("*/*.jsonl")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_scenario_ends_in_the_true_state_or_in_unknown(recording, tmp_path):
    kind, events = payloads(recording, tmp_path)
    version, name = recording.parent.name, recording.stem
    verdict, turn, now = None, None, 100.0

    for payload in events:
        now += 1
        heard = read_hook(PROFILES[kind].hooks, payload, now)
        turn = (heard and heard.turn) or turn
        verdict = look(verdict, turn, now, now + 0.9)
        if heard and heard.turn and not heard.turn.ending:
            assert verdict.state is (State.BLOCKED if turn.reason else State.RUNNING)
    silent = name in SILENT.get(version, "").split()
    # A person's Esc changes the screen.
    verdict = look(verdict, turn, now + 3 * silent, now + 10)

    assert verdict.state == ("unknown" if silent else TOLD.get(version, {}).get(name, "complete"))
    assert silent or verdict.source is Source.HOOK


def test_subagents_stop_does_not_finish_its_parent():
    stop = {"hook_event_name": "Stop", "session_id": "root"}
    assert read_hook(PROFILES["codex"].hooks, stop, 1.0).turn.ending == "finished"
    assert read_hook(PROFILES["codex"].hooks, {**stop, "agent_id": "child"}, 1.0) is None


def test_request_that_is_answered_at_once_raises_no_alarm():
    asked = read_hook(PROFILES["codex"].hooks, {"hook_event_name": "PermissionRequest"}, 100.0).turn
    running = look(
        None,
        read_hook(PROFILES["codex"].hooks, {"hook_event_name": "UserPromptSubmit"}, 99.0).turn,
        99.5,
        99.6,
    )

    early = look(running, asked, 100.1, 100.2)

    assert (early.state, look(early, asked, 101.0, 101.1).state) == (State.RUNNING, State.RUNNING)


@pytest.mark.parametrize("name", ["../x", "a b", "", "*", "--yolo", 7, None])
def test_id_that_could_be_a_path_or_a_flag_ties_nothing(name):
    payload = {"hook_event_name": "SessionStart", "session_id": name}
    assert read_hook(PROFILES["gemini"].hooks, payload, 1.0).tie is None
