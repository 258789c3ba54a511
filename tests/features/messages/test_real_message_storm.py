"""Many senders and a person at one real agent. `--storm=200` makes the round a long one."""

import itertools
import json
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_for
from harness.lab import CLAUDE_AND_CODEX
from harness.storm import Person, shapes

SENDERS = 3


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
