"""Many senders and a person at one real agent. `--storm=200` makes the round a long one."""

import itertools
import json
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_for
from harness.lab import CLAUDE_AND_CODEX
from tmux_agents.core.layout import TYPING

SENDERS = 3
# An obstacle must outlast the hold for typing, which would otherwise hide a gate that ignores it.
LINGER = TYPING + 0.4


def shapes(tag, *, large):
    """Runs of messages, each as it is sent and as the model must get it."""
    same = [
        f"one line {tag}",
        f"first {tag}\n\n  indented\n- listed\n\nlast paragraph",
        f"{tag} é ñ 日本語 한글 🙂 שלום ─│❯ ›",
        f"{tag} #{{host}} #(touch ran) $(touch ran) `touch ran` %1 ~ \"a\" 'b' }} {{ ; \\",
        f"-t {tag} Enter C-c y 1 ends in @",
    ]
    if large:
        same.append("\n".join(f"{tag} {n:04} " + "lorem é " * 21 + "end" for n in range(1000)))
    return [
        *([(text, text)] for text in same),
        [(f"{tag} a\x1b[201~\x03\x04\x1a\x00\x7fb\r\nc\rd", f"{tag} a[201~b\nc\nd")],
        [(f"!touch ran {tag}", f"[from user] !touch ran {tag}")],
        [(f"/clear {tag}", f"[from user] /clear {tag}")],
        [("twice over", "twice over")] * 2,
    ]


def plan(count, dice):
    """What each sender sends, in order."""
    lines, left = [[] for _ in range(SENDERS)], count
    turns = itertools.cycle(lines)
    for number in itertools.count():
        runs = shapes(f"round-{number:03}", large=number % 3 == 0)
        for run in dice.sample(runs, len(runs)):
            next(turns).extend(run[:left])
            if (left := left - len(run)) <= 0:
                return lines
    raise AssertionError


class Person:
    """Gets in the way from an attached client, and notes the prompts that are its own."""

    def __init__(self, lab, pane):
        self.lab, self.pane, self.said = lab, pane, []
        self.terminal = lab.attach(120, 41)
        lab.tmux("select-window", "-t", pane)

    def drafts(self, tag):
        self._write(f"half a thought {tag}")
        time.sleep(LINGER)
        self._submit(f"half a thought {tag}")

    def is_asked_for_permission(self, tag):
        self._say(f"RUN touch approved-{tag}")
        self._leave_open("permission")
        self.lab.wait_state(self.pane, "idle")
        self._say(f"carry on {tag}")

    def scrolls_back(self, _tag):
        self.terminal.keys("C-b", "[")
        wait_for(lambda: self.lab.format("#{pane_in_mode}", self.pane) == "1")
        time.sleep(LINGER)
        self.terminal.keys("q")

    def opens_a_picker(self, _tag):
        self._write("/model")
        self.terminal.keys("Enter")
        self._leave_open("model_menu")

    def _write(self, text):
        self.terminal.text(text)

        def alone_at_rest():
            row = int(self.lab.format("#{cursor_y}", self.pane))
            draft = self.lab.screen(self.pane).split("\n")[row][2:].strip()
            return draft == text and self.lab.agent(self.pane)["state"] in ("idle", "complete")

        wait_for(alone_at_rest, 30, lambda: self.lab.screen(self.pane))
        # An Enter that closely follows a burst of keys is taken for a part of a paste.
        time.sleep(0.3)

    def _submit(self, text):
        self.terminal.keys("Enter")
        self.said.append(text)
        wait_for(lambda: text in self.lab.prompts(), 30, lambda: self.lab.screen(self.pane))

    def _say(self, text):
        self._write(text)
        self._submit(text)

    def _leave_open(self, reason):
        until = time.monotonic() + LINGER
        self.lab.wait_state(self.pane, "blocked", reason=reason)
        time.sleep(max(0.5, until - time.monotonic()))
        assert self.lab.agent(self.pane)["reason"] == reason, self.lab.screen(self.pane)
        self.terminal.keys("Escape")


def brief(texts):
    return [text if len(text) < 200 else f"{text[:20]} {len(text)} {hash(text)}" for text in texts]


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("agent", CLAUDE_AND_CODEX)
def test_every_message_arrives_once_whole_and_in_order(lab, agent, pytestconfig):
    count = pytestconfig.getoption("storm")
    dice = random.Random(pytestconfig.getoption("storm_seed"))
    pane = lab.ready(agent)
    person = Person(lab, pane)
    acts = [person.drafts, person.is_asked_for_permission, person.scrolls_back]
    acts = itertools.cycle([*acts, person.opens_a_picker])

    def send_all(line):
        answers = (lab.cli("send", pane, "--json", input=text).stdout for text, _ in line)
        ids = [json.loads(answer)["message"]["id"] for answer in answers]
        return dict(zip(ids, (wanted for _, wanted in line), strict=True))

    def arrived():
        return [text for text in lab.prompts() if text not in person.said]

    def stuck():
        left = [m for m in lab.json("outbox")["messages"] if m["status"] != "delivered"]
        return f"{left[:3]}\n{lab.screen(pane)}"

    def wait_arrived(number):
        while (seen := len(arrived())) < number:
            wait_for(lambda: len(arrived()) > seen, 40, stuck)

    with ThreadPoolExecutor(SENDERS) as pool:
        senders = [pool.submit(send_all, line) for line in plan(count, dice)]
        for number in range(2, count - 2, max(3, count // 12)):
            wait_arrived(number)
            time.sleep(dice.uniform(0, 0.4))
            next(acts)(f"n{number}")
        lines = [sender.result() for sender in senders]
    wait_arrived(count)
    assert lab.json("wait", pane, "--timeout", "60")["outcome"] == "done"

    stored = lab.json("outbox")["messages"]
    order = [message["id"] for message in stored]
    wanted = {key: text for line in lines for key, text in line.items()}
    assert [message["status"] for message in stored] == ["delivered"] * count
    for line in lines:
        assert [key for key in order if key in line] == list(line)
    assert brief(arrived()) == brief(wanted[key] for key in order)
    assert [text for text in lab.prompts() if text in person.said] == person.said
    assert [file.name for file in lab.work.iterdir() if file.name[0] != "."] == []
