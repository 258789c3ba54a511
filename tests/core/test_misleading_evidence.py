"""Evidence that suggests the wrong state."""

from dataclasses import replace

from harness.readings import BUSY, PROFILES, READY, RUNNING
from tmux_agents.core.decide import decide
from tmux_agents.core.evidence import Evidence, Turn, Verdict
from tmux_agents.core.hook_reports import read_hook
from tmux_agents.core.screens.reading import Reading
from tmux_agents.core.states import Ending, Source, State


def test_approved_command_is_running_long_before_it_ends():
    blocked = Verdict(State.BLOCKED, Source.SCREEN, "permission", resting_screen="")
    asked = Turn(100, reason="permission", source=Source.HOOK)

    for reading in (BUSY, Reading()):
        evidence = Evidence(0, reading=reading, heard=asked, changed_at=102.9)
        assert decide(evidence, blocked, 103).state is State.RUNNING


def test_idle_reminder_is_no_dialog():
    reminder = {"hook_event_name": "Notification", "notification_type": "idle_prompt"}
    assert read_hook(PROFILES["claude"].hooks, reminder, 70) is None


def test_agent_runs_while_its_subagent_works():
    yielded = Evidence(0, reading=READY, turn=Turn(90, Ending.FINISHED))
    assert decide(yielded, RUNNING, 100).state is State.COMPLETE
    assert decide(replace(yielded, subagents=1), RUNNING, 100).state is State.RUNNING


def test_one_idle_frame_does_not_end_a_turn():
    answered = replace(READY, ending=Ending.FINISHED, last_turn="a")
    evidence = Evidence(0, reading=answered, reading_since=100)
    assert decide(evidence, RUNNING, 100.01).state is State.RUNNING
    assert decide(evidence, RUNNING, 101).state is State.COMPLETE
