"""Answers that race with a person, a second client, the next dialog and the sidecar's death.

Each command appends a line to its own file, so the files say what ran, and how often.
"""

import os
import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.faults import sidecar_pid
from harness.waiting import wait_for

RACES = ("none", "person", "script", "second client", "again", "kill")
OPPOSITE = {"allow": "deny", "deny": "allow"}
# We answer with digits, so any text in a composer is ours. Neither of these leaves any there.
PERSONS_KEYS = {"allow": "Enter", "deny": "Escape"}


class Races:
    def __init__(self, lab, pane, seed):
        self.lab, self.pane, self.random = lab, pane, random.Random(seed)
        lab.tmux("select-window", "-t", pane)
        lab.tmux("set-option", "-s", "escape-time", 0)
        self.terminal = lab.attach(100, 31)
        self.prompts, self.tally, self.story = [], Counter(), []
        # How often each file may have been written, and how often it must have been.
        self.most, self.least = Counter(), Counter()

    def round(self):
        """Have the agent ask about up to three commands at once, of which two can be the same."""
        number = len(self.prompts)
        files = [f"f{number}{self.random.choice('abc')}" for _ in range(self.random.randint(1, 3))]
        self.prompts.append("RUN " + " ||| ".join(f"echo x >>{file}" for file in files))
        self.story, allowed = [self.prompts[-1]], []
        self.lab.cli("send", self.pane, self.prompts[-1])
        dialog = self._next_dialog(is_first=True)
        while dialog:
            allowed.append(self._race(dialog, files))
            dialog = self._next_dialog(is_first=False)
        # A denial ends the turn, and can cut short what was allowed before it.
        if all(allowed):
            self.least.update(allowed)
        self.check()

    def check(self):
        ran = Counter({f.name: f.read_text().count("x") for f in self.lab.work.glob("f*")})
        story = (self.story, self.lab.screen(self.pane))
        assert not ran - self.most, ("denied or unseen, but it ran", story)
        assert not self.least - ran, ("allowed, but it did not run", story)
        reading = self.lab.json("explain", self.pane)["evidence"]["reading"]
        assert reading["composer"] == "empty", story
        assert self.lab.prompts() == self.prompts, story

    def _next_dialog(self, *, is_first):
        """Return the next dialog, or None once the turn is over."""

        def found():
            arguments = {"target": self.pane}
            reply = self.lab.request("dialog", arguments).get("answer")
            if reply is None:
                self.lab.cli("list")
                return None
            is_over = not is_first and reply["agent"]["state"] in ("idle", "complete")
            return reply if is_over or (reply["dialog"] and reply["dialog"]["options"]) else None

        return wait_for(found, 30, lambda: (self.story, self.lab.screen(self.pane)))["dialog"]

    def _race(self, dialog, files):
        """Answer one dialog. Return its file if it was certainly allowed, and otherwise None."""
        file = dialog["summary"].removeprefix("echo x >>")
        assert file in files, dialog
        race = self.random.choice(RACES)
        ours = self.random.choices(("allow", "deny"), (3, 1))[0]
        # Until these have passed, no answer would get as far as its key.
        wait_for(lambda: time.time() > int(self.lab.format("#{session_activity}")) + 4)
        time.sleep(self.random.choice((0, 0.6, 0.6, 0.6)))
        with ThreadPoolExecutor() as pool:
            offset = self.random.uniform(-0.03, 0.05)
            first = pool.submit(self._answer, dialog, ours, delay=max(0, -offset))
            time.sleep(max(0, offset))
            theirs = self._interfere(race, dialog, ours, first)
            result = first.result()
        self.story.append((file, race, ours, result, theirs, round(offset, 3)))
        self.tally[race, result] += 1
        self.tally["answers"] += 1

        if race in ("second client", "again"):
            assert "answered" not in (result, theirs) or result != theirs, self.story
        taken = ours if result == "answered" else None
        if race == "second client" and theirs == "answered":
            taken = OPPOSITE[ours]
        if race in ("person", "script") and result != "answered":
            # The person was first. Their key can have come too early for the agent, though.
            self.most[file] += theirs == "allow"
            time.sleep(1)
        elif race == "kill" and result != "answered":
            self.most[file] += ours == "allow"
        self.most[file] += taken == "allow"
        is_disturbed = race in ("person", "script")
        return file if taken == "allow" and not is_disturbed else None

    def _interfere(self, race, dialog, ours, first):
        if race in ("person", "script"):
            key = PERSONS_KEYS[OPPOSITE[ours]]
            self.terminal.keys(key) if race == "person" else self.lab.keys(self.pane, key)
            return OPPOSITE[ours]
        if race == "second client":
            return self._answer(dialog, OPPOSITE[ours])
        if race == "again" and first.result() == "answered":
            return self._answer(dialog, "allow")
        if race == "kill":
            os.kill(self.sidecar, signal.SIGKILL)
            first.result()
            # This is what a front end does when its sidecar dies.
            again = ["answer", self.pane, ours, "--dialog", dialog["id"]]
            assert self.lab.json(*again, check=False)["error_detail"]["code"] == "dialog_changed"
            self.find_sidecar()
        return None

    def find_sidecar(self):
        self.sidecar = wait_for(lambda: sidecar_pid(self.lab))

    def _answer(self, dialog, choice, delay=0.0):
        time.sleep(delay)
        arguments = {"target": self.pane, "choice": choice, "dialog": dialog["id"]}
        reply = self.lab.request("answer", arguments)
        return "answered" if "answer" in reply else reply.get("failure", ["died"])[0]


@pytest.mark.timeout(0)
@pytest.mark.parametrize("agent", ["claude", "codex-daemon", "codex-embedded", "codex-0.144"])
def test_nothing_runs_that_was_denied_or_unseen(lab, agent, request):
    # This model's calls are asked about all at once, with no gap between their dialogs.
    pane = lab.ready(agent, *(["-m", "lab-model"] if agent == "codex-embedded" else []))
    races = Races(lab, pane, request.config.getoption("--storm-seed"))
    races.find_sidecar()

    while races.tally["answers"] < request.config.getoption("--answers"):
        races.round()

    ran = sum(file.read_text().count("x") for file in lab.work.glob("f*"))
    print(agent, sorted(races.tally.items(), key=str), "ran", ran)
    assert races.least
