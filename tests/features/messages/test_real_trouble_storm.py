"""The message storm, with trouble drawn at random. `--storm=500` makes the round a long one."""

import collections
import random
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_for
from harness.lab import kind_of
from harness.messages import asked_of_hook, composer_of, outcome, ready_with_refusing_hook, send
from harness.settings import write
from harness.storm import LINGER, Person, shapes
from tmux_agents.features.messages.held_flags import PATIENCE

SENDERS = 3
# This many messages are sent at once, with this many kinds of trouble among them.
WAVE, TROUBLES = 20, 4
TAG = re.compile(r"tag-\d{4}")
OVER = ("delivered", "failed", "unconfirmed")


class Storm:
    """Each trouble returns a run of messages, and may leave something to do when one arrives."""

    def __init__(self, lab, agent, dice):
        self.lab, self.dice, self.is_claude = lab, dice, kind_of(agent) == "claude"
        for folder in ("sub", "other"):
            (lab.work / folder).mkdir(parents=True)
        self.pane = ready_with_refusing_hook(lab, agent)
        self.person = Person(lab, self.pane, pastes=True)
        self.leave()
        self.tags = (f"tag-{number:04}" for number in range(10_000))
        # What the model must get for each message, by its id, and what to do when a tag arrives.
        self.wanted, self.cues = {}, {}
        self.sent_now, self.interrupted, self.released = set(), set(), set()
        self.drawn, self.vim, self.folder = collections.Counter(), False, "other"
        self._sending = threading.Lock()

    def ordinary(self):
        tag = next(self.tags)
        runs = shapes(tag, large=self.dice.random() < 0.3)
        # Texts without a tag cannot be told apart here.
        [(text, wanted)] = self.dice.choice([run for run in runs if tag in run[0][0]])
        return [(text, wanted, ["--now"] if self.dice.random() < 0.15 else [])]

    def own(self, text, cue=None, *flags):
        tag = next(self.tags)
        if cue:
            self.cues[tag] = cue
        return (f"{tag}\n{text}", f"{tag}\n{text}", flags)

    def refusing_hook(self):
        flags = ["--now"] if self.dice.random() < 0.3 else []
        secret = self.dice.choice(["a SECRET", "a SECRET\n" * 9 + "end", "PONDER a SECRET"])
        return [self.own("SLOW 2")] * len(flags) + [self.own(secret, None, *flags)]

    def failed_turn(self):
        return [self.own("FAIL 400")]

    def interrupt(self):
        turn = self.own(self.dice.choice(["SLOW 90", "STALL 90"]), self._interrupt)
        return [turn, *(self.own("queued", None, "--now") for _ in range(self.dice.randrange(3)))]

    def subagent_view(self):
        return [self.own("SUB SLOW 9" if self.is_claude else "SUB SLOW 1", self._look_elsewhere)]

    def change_of_directory(self):
        self.folder = "sub" if self.folder == "other" else "other"
        return [(f"/cd {self.lab.work / self.folder}", None, ["--command"])]

    def vim_mode(self):
        self.vim = not self.vim
        if not self.is_claude:
            return [("/vim", None, ["--command"])]
        mode = {"editorMode": "vim" if self.vim else "normal"}
        return [self.own("ok", lambda: write(self.lab, ".claude/settings.json", mode))]

    def person_in_the_way(self):
        person = self.person
        act = self.dice.choice([person.scrolls_back, person.is_asked_for_permission, person.drafts])

        def visit():
            self.sit_down()
            act(f"n{len(person.said)}")
            self.leave()

        return [self.own("SLOW 1", visit)]

    def _interrupt(self):
        # The messages that follow with --now get the time to reach the agent's queue.
        time.sleep(self.dice.uniform(0, 2))
        answer = self.lab.json("interrupt", self.pane)
        assert answer["interrupted"]
        self.interrupted |= set(re.findall(r"message (\w+) came back", str(answer["warnings"])))

    def _look_elsewhere(self):
        lab, pane, keys = self.lab, self.pane, self.person.terminal.keys
        self.go_there()
        if self.is_claude:
            lab.wait_text(pane, "to manage")
            for key, shown in (("Down", "❯ ● main"), ("Down", "to view"), ("Enter", "◯ main")):
                keys(key)
                lab.wait_text(pane, shown)
            # Only with a key does the composer take the keyboard back from the list.
            keys("a", "BSpace")
        else:
            lab.wait_text(pane, "Main [")
            keys("M-Right")
        wait_for(lambda: lab.json("explain", pane)["evidence"]["reading"]["other_view"])
        self.leave()
        wait_for(lambda: lab.agent(pane)["state"] != "running", 30, lambda: lab.screen(pane))
        time.sleep(1)
        self.go_there()
        if self.is_claude:
            wait_for(lambda: "◯ main" not in lab.screen(pane) or self._nudge("Escape"))
        else:
            keys("M-Left")
        self.leave()

    def _nudge(self, key):
        self.person.terminal.keys(key)
        time.sleep(1)

    def go_there(self):
        self.lab.tmux("select-window", "-t", self.pane)
        self.person.terminal.keys("C-b", "F5")

    def sit_down(self):
        """A text that is refused after a person's key stays in the composer, for them to clear."""

        def is_typed_in():
            self.go_there()
            return all(m["status"] != "sending" or m["reason"] for m in self.outbox())

        def is_empty():
            self.go_there()
            if composer_of(self.lab, self.pane) != "draft":
                return True
            self.drawn["texts left for the person"] += 1
            return self._nudge("C-u" if self.is_claude else "C-c") or self._nudge("C-k")

        wait_for(is_typed_in)
        wait_for(is_empty, 30, lambda: self.lab.screen(self.pane))

    def leave(self):
        # The last key must reach the pane before the client is moved.
        time.sleep(0.3)
        self.lab.tmux("select-window", "-t", ":0")

    def outbox(self):
        return self.lab.json("outbox")["messages"]

    def send_run(self, run):
        with self._sending if len(run) > 1 else threading.Lock():
            for text, wanted, flags in run:
                message = send(self.lab, self.pane, text, *flags)["message"]
                self.wanted[message["id"]] = wanted
                if "--now" in flags:
                    self.sent_now.add(message["id"])

    def attend(self, senders):
        """Do what a person must, until every message is over. A queue must say what it needs."""
        last, progress = None, time.monotonic()
        while True:
            all_sent = all(sender.done() for sender in senders)
            for tag in self.cues.keys() & set(TAG.findall(" ".join(self.lab.prompts()))):
                self.cues.pop(tag)()
            waiting = [m for m in self.outbox() if m["status"] not in OVER]
            agent, reasons = self.lab.agent(self.pane), {m["reason"] for m in waiting}
            if all_sent and not waiting and agent["state"] != "running":
                return
            if "failed_turn" in reasons and agent["attention"]:
                answer = self.lab.json("outbox", "release", self.pane)
                self.released |= {message["id"] for message in answer["messages"]}
            elif "interrupted" in reasons:
                self.sit_down()
                self.person.says(f"carry on n{len(self.person.said)}")
                self.leave()
            elif "draft" in reasons and agent["attention"]:
                self.drawn["flagged drafts"] += 1
                self.person.terminal.keys("C-b", "N")
                wait_for(lambda: self.lab.format("#{window_active}", self.pane) == "1")
                self.person.terminal.keys("C-c")
                self.leave()
            if (now := [m["id"] for m in waiting]) != last:
                last, progress = now, time.monotonic()
            stuck = time.monotonic() - progress > PATIENCE + LINGER + 30
            assert not stuck, f"{waiting[:2]}\n{agent}\n{self.lab.screen(self.pane)}"
            time.sleep(0.2)


@pytest.mark.timeout(3600)
@pytest.mark.parametrize("agent", ["claude", "codex-embedded", "codex-daemon"])
def test_no_message_is_lost_repeated_or_misdirected(lab, agent, pytestconfig):
    count = max(pytestconfig.getoption("storm"), 2 * WAVE)
    storm = Storm(lab, agent, dice := random.Random(pytestconfig.getoption("storm_seed")))
    kinds = [storm.vim_mode, storm.refusing_hook, storm.failed_turn, storm.interrupt]
    kinds += [storm.subagent_view, storm.change_of_directory, storm.person_in_the_way]
    deck = []

    with ThreadPoolExecutor(SENDERS) as pool:
        while len(storm.wanted) < count:
            deck += dice.sample(kinds, len(kinds)) if len(deck) < TROUBLES else []
            troubles = [deck.pop(0) for _ in range(TROUBLES)]
            storm.drawn.update(trouble.__name__ for trouble in troubles)
            runs = [trouble() for trouble in troubles]
            runs += [storm.ordinary() for _ in range(WAVE - sum(map(len, runs)))]
            senders = [pool.submit(storm.send_run, run) for run in dice.sample(runs, len(runs))]
            storm.attend(senders)
            for sender in senders:
                sender.result()

    check(lab, storm)


def check(lab, storm):
    stored = storm.outbox()
    print(dict(storm.drawn), collections.Counter(map(outcome, stored)))
    assert {message["id"] for message in stored} == storm.wanted.keys()
    prompts = [text for text in lab.prompts() if TAG.search(text)]
    arrivals = collections.Counter(tag for text in prompts for tag in set(TAG.findall(text)))
    submissions = collections.Counter(TAG.search(t)[0] for t in asked_of_hook(lab) if TAG.search(t))
    assert max(arrivals.values()) == max(submissions.values()) == 1
    for message in stored:
        wanted = storm.wanted[message["id"]]
        if wanted and "SECRET" in wanted:
            assert not arrivals[TAG.search(wanted)[0]]
            expected = [("failed", "refused"), *withdrawn(storm, message)]
            assert outcome(message) in expected, story(lab, message, arrived=False)
        elif message["status"] == "delivered":
            assert wanted is None or wanted in prompts, message
        else:
            assert outcome(message) in withdrawn(storm, message), story(
                lab, message, wanted in prompts
            )
    for group in (storm.released, storm.wanted.keys() - storm.released):
        sent = [storm.wanted[m["id"]] for m in stored if m["id"] in group]
        places = [prompts.index(text) for text in sent if text in prompts]
        assert places == sorted(places)
    assert arrivals.keys() <= tags_in_main_conversations(lab)
    assert not any(TAG.search(file.read_text()) for file in lab.home.rglob("subagents/*.jsonl"))
    assert not list(lab.work.rglob("ran"))


def story(lab, message, arrived):
    """The sidecar's log from just before the message was pasted."""
    lines = lab.log().splitlines()
    pasted = next(
        n for n, line in enumerate(lines) if re.search(f"{message['id']}.* sending", line)
    )
    return "\n".join([f"{message}, arrived: {arrived}", *lines[max(0, pasted - 12) : pasted + 30]])


def withdrawn(storm, message):
    """A person who refuses a permission also empties Codex's queue into its composer."""
    return [("failed", "withdrawn")] * (message["id"] in storm.interrupted | storm.sent_now)


def tags_in_main_conversations(lab):
    """Claude keeps its subagents' records a folder deeper. Codex says what each one is."""
    files = [*lab.home.glob(".claude/projects/*/*.jsonl"), *lab.home.rglob("rollout-*.jsonl")]
    records = [file.read_text() for file in files]
    main = [text for text in records if '"thread_source":"subagent"' not in text.partition("\n")[0]]
    return set(TAG.findall(" ".join(main)))
