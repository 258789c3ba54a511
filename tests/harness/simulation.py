"""The outbox, its deliveries and its store, with a simulated agent, keyboard and clock."""

import asyncio
import collections
import contextlib
import json
import logging
import os
import selectors
import tempfile
import types
from dataclasses import replace
from pathlib import Path
from unittest import mock

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from tmux_agents.agents.discovery import FoundAgent
from tmux_agents.agents.nfx import record
from tmux_agents.agents.profiles import load_profiles
from tmux_agents.agents.records import RecordFacts
from tmux_agents.core.action_rules import SendRules
from tmux_agents.core.errors import Failure
from tmux_agents.core.evidence import Verdict
from tmux_agents.core.layout import Pane
from tmux_agents.core.message import TROUBLED, WAITING, Message, MessageStatus
from tmux_agents.core.screens.reading import Reading, View
from tmux_agents.core.states import Composer, Source, State
from tmux_agents.features.messages import (
    agent_queue,
    delivery,
    dispatcher,
    interruption,
    outbox,
    receipt,
    take_out,
)
from tmux_agents.features.messages.message_files import MessageFiles
from tmux_agents.features.messages.usage_limits import UsageLimits
from tmux_agents.host.capabilities import process_table
from tmux_agents.host.processes import ProcTable
from tmux_agents.host.tmux_snapshot import Capture
from tmux_agents.store.message_rows import MessageRows
from tmux_agents.store.store import Store
from tmux_agents.watcher import guarded_input
from tmux_agents.watcher.events import Events
from tmux_agents.watcher.live_agent import LiveAgent

PROFILE = load_profiles(Path("/nonexistent"))[0]["nfx"]
TABLE = process_table()
PANE = Pane("%1", "@1", ("$1",), os.getpid(), "", False, True, True, False, 0, False, "")
DRAFT = "<mine>"
TIMED = (agent_queue, delivery, dispatcher, interruption, outbox, receipt, take_out, guarded_input)
# At once, between the sidecar's look and its next paste, or straight after that paste.
WHEN = st.sampled_from(["now", "race", "sequel"])


class Clock(selectors.SelectSelector):
    """Where the event loop would sleep, its time moves on."""

    now = 1000.0

    def select(self, timeout=None):
        self.now += timeout + 1e-5
        return []


class Agent:
    """The program in the pane. Its record has each prompt that it took."""

    def __init__(self, file, clock):
        self.file, self.clock = file, clock
        self.composer, self.prompts, self.misplaced = "", [], []
        self.dialog = self.copy_mode = self.gone = self.drops_a_key = self.refuses = False
        # The texts that it has refused, and each key that was pressed with the draft that it met.
        self.refused, self.pressed = [], []
        self.busy_until = 0.0
        file.touch()

    @property
    def reading(self):
        if self.dialog:
            return Reading(State.BLOCKED, "permission", rule="dialog")
        state = State.RUNNING if self.clock.now < self.busy_until else State.IDLE
        holds = Composer.DRAFT if self.composer else Composer.EMPTY
        ready = state is State.IDLE and not self.composer
        return Reading(state, None, Source.SCREEN, "composer", holds, ready, True, 1, self.composer)

    @property
    def capture(self):
        screen = f"{len(self.refused)} refused\n{self.composer}"
        return Capture(View(screen, f"{self.reading.state} {self.composer}"), self.copy_mode)

    def take(self, text, key):
        if self.reading.state is not State.IDLE or self.copy_mode or DRAFT in self.composer:
            self.misplaced.append((text, key, self.reading))
        self.composer += text
        if key and self.drops_a_key:
            self.drops_a_key = False
        elif key and self.refuses:
            self.refuses = False
            self.refused.append(self.composer.strip())
        elif key:
            self.prompts.append(self.composer.strip())
            with self.file.open("a") as file:
                line = {"t": "prompt", "at": self.clock.now, "text": self.composer}
                print(json.dumps(line), file=file)
            self.composer, self.busy_until = "", self.clock.now + 0.5


class Sidecar:
    """One life of it. Nothing but the store and the pane outlasts a crash."""

    tmux, clients = None, ()
    # On a Mac, the real table would start `ps`.
    table = ProcTable()

    def __init__(self, world):
        self.world, self.dead = world, False
        self.store = Store(f"{world.folder}/store.sqlite")
        self.rows = MessageRows(self.store)
        self.rows.update = self.mortal(self.rows.update)
        process = TABLE.get(os.getpid())
        live = self.live = LiveAgent("a", "a-1", "a", PANE, process, TABLE)
        live.found = FoundAgent(replace(PROFILE, send=world.rules), process, None, process.pid)
        live.live_controls.follow(live.profile, world.clock.now)
        live.records, live.facts = record, RecordFacts(record=str(world.agent.file))
        live.check_process = lambda: not world.agent.gone
        self.outbox = outbox.Outbox(self.rows, MessageFiles(world.folder))
        self.events, self.roster = Events(), {live.id: live}
        limits = UsageLimits(self, self.outbox)
        self.dispatcher = dispatcher.Dispatcher(self, self.outbox, limits, lambda *_: False)
        self.outbox.changed.subscribe(self.changed)
        self.dispatcher.stranded.subscribe(world.flags.append)

    def mortal(self, effect):
        """It can die just before, and just after, each thing that it does to the world."""

        def done(*arguments, **named):
            self.may_die()
            result = effect(*arguments, **named)
            self.may_die()
            return result

        return done

    def may_die(self):
        if asyncio.current_task(self.world.loop) and self.world.fuse is not None:
            self.world.fuse -= 1
            if self.world.fuse < 0:
                self.dead, self.world.fuse = True, None
        if self.dead:
            raise asyncio.CancelledError

    def in_background(self, job):
        return asyncio.ensure_future(job)

    def changed(self, _message):
        self.live.wake_waiters()

    async def look(self, _live=None):
        self.see()

    def see(self):
        live, agent = self.live, self.world.agent
        live.screen_history.reading, live.gone = agent.reading, agent.gone
        live.screen_history.capture = agent.capture
        live.verdict = Verdict(agent.reading.state, Source.SCREEN)
        live.wake_waiters()


class Deliveries(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack, self.clock = contextlib.ExitStack(), Clock()
        self.folder = self.stack.enter_context(tempfile.TemporaryDirectory())
        self.loop = asyncio.SelectorEventLoop(self.clock)
        self.loop.time = lambda: self.clock.now
        self.stack.callback(self.loop.close)
        self.agent = Agent(Path(self.folder, "record.jsonl"), self.clock)
        self.fuse = self.sidecar = self.race = self.sequel = self.stamp = None
        # Each time that a message was sent or resent, in order, less those cancelled in time.
        self.asked, self.ids, self.faults, self.flags = [], [], [], []
        self.disturbed = False
        time = types.SimpleNamespace(time=self.loop.time, monotonic=self.loop.time)
        faults = logging.Handler(logging.ERROR)
        faults.emit = self.faults.append
        for holder, name, value in (
            *((each, "time", time) for each in TIMED),
            (take_out, "press", self.press),
            (dispatcher.log, "handlers", [faults]),
            (delivery.keyboard, "paste", self.paste),
            (delivery.keyboard, "last_stamp", lambda _tmux, _pane: self.stamp),
            (asyncio, "to_thread", self.in_place),
        ):
            self.stack.enter_context(mock.patch.object(holder, name, value))

    async def in_place(self, function, *arguments):
        await asyncio.sleep(0.01)
        return self.sidecar.mortal(function)(*arguments)

    def paste(self, _tmux, guard, text, key, _watchers, _pause):
        """As tmux's guard does, it refuses a pane that is not as it was at the last look."""
        if self.race:
            self.race, _ = None, self.race()
        if self.agent.gone or self.agent.capture != guard.capture:
            return False
        self.stamp = guard.stamp or self.stamp
        self.agent.take(text, key)
        if self.sequel:
            self.sequel, _ = None, self.sequel()
        return True

    async def press(self, _watcher, live, key, _row):
        if self.agent.gone or self.agent.capture != live.capture:
            return False
        self.agent.pressed.append((key, self.agent.composer))
        self.agent.composer = ""
        return True

    def call(self, function, *arguments):
        self.loop.call_soon(self.loop.stop)
        asyncio.events._set_running_loop(self.loop)
        try:
            return function(*arguments)
        finally:
            asyncio.events._set_running_loop(None)
            self.loop.run_forever()

    def kill(self):
        self.sidecar.dead = True
        for task in asyncio.all_tasks(self.loop):
            task.cancel()
        while asyncio.all_tasks(self.loop):
            self.call(list)
        self.sidecar.store.close()

    def start(self):
        self.sidecar = Sidecar(self)
        self.sidecar.see()
        self.call(self.sidecar.outbox.recover, [] if self.agent.gone else [self.sidecar.live])

    def messages(self, statuses=tuple(MessageStatus)):
        return self.sidecar.rows.having(statuses)

    def post(self, name):
        message = Message(name, "a", "a-1", "user", self.clock.now)
        self.sidecar.see()
        with contextlib.suppress(Failure):
            self.call(self.sidecar.outbox.post, self.sidecar.live, message, f"<{name}>")
            self.asked.append(name)
            self.ids += [name] * (name not in self.ids)
        self.wait(0)

    @initialize(at_once=st.booleans())
    def begin(self, at_once):
        self.rules = SendRules(at_once=at_once, clear=("C-u",))
        self.start()
        self.send()

    @rule()
    def send(self):
        self.post(f"m{len(self.ids)}")

    @rule(seconds=st.sampled_from([0.02, 0.1, 1, 12]))
    def wait(self, seconds):
        end = self.clock.now + seconds
        while True:
            self.loop.call_later(min(0.5, max(0, end - self.clock.now)), self.loop.stop)
            self.loop.run_forever()
            if self.sidecar.dead:
                self.crash()
            self.sidecar.see()
            if self.clock.now >= end - 1e-6:
                return

    @rule()
    def crash(self):
        self.disturbed = True
        self.kill()
        self.start()

    @rule(effects=st.integers(0, 7))
    def crash_during_a_delivery(self, effects):
        self.fuse = effects
        self.send()
        self.wait(1)

    @rule(
        what=st.sampled_from(["dialog", "copy_mode", "draft", "drops_a_key", "refuses"]), when=WHEN
    )
    def toggle(self, what, when):

        def act():
            agent = self.agent
            if what == "draft":
                self.disturbed |= agent.composer not in ("", DRAFT)
                agent.composer = "" if DRAFT in agent.composer else agent.composer + DRAFT
            else:
                setattr(agent, what, not getattr(agent, what))

        if when == "now":
            act()
        else:
            setattr(self, when, act)
            self.send()
            self.wait(2)

    @precondition(lambda self: len(self.ids) > 3)
    @rule()
    def exit(self):
        self.agent.gone = self.disturbed = True

    @rule(index=st.integers(0, 9))
    def cancel(self, index):
        message = self.sidecar.rows.get(self.ids[-1 - index % len(self.ids)])
        with contextlib.suppress(Failure):
            self.call(self.sidecar.outbox.cancel, message)
            if message.status in WAITING:
                del self.asked[-1 - self.asked[::-1].index(message.id)]
        self.wait(0)

    @precondition(lambda self: self.messages((*TROUBLED, MessageStatus.CANCELLED)))
    @rule(index=st.integers(0, 9))
    def resend(self, index):
        lost = self.messages((*TROUBLED, MessageStatus.CANCELLED))
        self.post(lost[index % len(lost)].id)

    @invariant()
    def prompts_are_whole_in_order_and_no_more_often_than_asked(self):
        submitted = collections.Counter(self.agent.prompts + self.agent.refused)
        assert submitted <= collections.Counter(f"<{name}>" for name in self.asked)
        asked = (f"<{name}>" for name in self.asked)
        assert all(prompt in asked for prompt in self.agent.prompts), (
            self.agent.prompts,
            self.asked,
        )

    @invariant()
    def no_key_reaches_a_dialog_a_draft_a_turn_or_copy_mode(self):
        assert self.agent.misplaced == []
        assert all(draft and DRAFT not in draft for _, draft in self.agent.pressed)

    @invariant()
    def every_message_is_stored_and_delivered_is_true(self):
        assert sorted(message.id for message in self.messages()) == sorted(self.ids)
        assert all(
            f"<{m.id}>" in self.agent.prompts for m in self.messages([MessageStatus.DELIVERED])
        )
        assert set(self.sidecar.outbox.troubled) == {m.id for m in self.messages(TROUBLED)}
        assert self.faults == []

    def teardown(self):
        """Once nothing is in the way, every message arrives or its sender is told."""
        with self.stack:
            if self.sidecar is None:
                return
            try:
                self.drain()
            finally:
                self.kill()

    def drain(self):
        agent, self.fuse, self.race, self.sequel = self.agent, None, None, None
        agent.dialog = agent.copy_mode = False
        agent.composer = "" if DRAFT in agent.composer else agent.composer
        for _ in range(15 * len(self.ids)):
            if self.messages(WAITING):
                self.wait(1)
            if agent.composer and not self.messages([MessageStatus.SENDING]):
                # A dialog or a crash has kept a refused text from being taken out.
                assert self.flags or self.disturbed
                agent.composer = ""
        assert self.messages(WAITING) == []
        wanted = [f"<{name}>" for name in self.asked]
        for text in agent.refused:
            wanted.remove(text)
        assert self.disturbed or agent.prompts == wanted
        self.prompts_are_whole_in_order_and_no_more_often_than_asked()
        self.no_key_reaches_a_dialog_a_draft_a_turn_or_copy_mode()
        self.every_message_is_stored_and_delivered_is_true()
