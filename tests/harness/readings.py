"""The shipped profiles, and the readings and verdicts that tests of pure rules start from."""

from dataclasses import replace
from pathlib import Path

from tmux_agents.agents.profiles import load_profiles
from tmux_agents.core.evidence import Verdict
from tmux_agents.core.screens.reading import Composer, Reading
from tmux_agents.core.states import Source, State

PROFILES = load_profiles(Path("/nonexistent"))[0]
READY = Reading(State.IDLE, rule="composer", composer=Composer.EMPTY, ready=True, takes_keys=True)
BUSY = replace(READY, state=State.RUNNING, rule="spinner", ready=False)
RUNNING = Verdict(State.RUNNING, Source.SCREEN, resting_screen="")
