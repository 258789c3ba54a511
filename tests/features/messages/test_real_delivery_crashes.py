"""A delivery is stopped at each of its steps, and then the sidecar dies or a person steps in."""

import contextlib
import signal
import sqlite3

import psutil
import pytest

from harness import AGENTS, ROOT, composer, wait_for

# Stops the sidecar just before or just after the first call to tmux that meets a condition.
WRAPPER = """#!/bin/bash
trap={trap}
[[ -e $trap/when && ${{*: -2}} == "source-file -" ]] || exec {tmux} "$@"
script=$(cat)
read -r when condition <"$trap/when"
if ! eval "$condition" || ! mv "$trap/when" "$trap/used"; then
  exec {tmux} "$@" <<<"$script"
fi
[[ $when == before ]] || {tmux} "$@" <<<"$script"
kill -STOP $PPID
echo $PPID >"$trap/stopped"
"""
PASTE = "[[ $script == *paste-buffer* ]]"
LONG = "\n".join(f"line {number} " + "word " * 20 + "end" for number in range(20))

each_version = pytest.mark.parametrize("agent", ["claude", "codex-0.144", "codex-daemon"])
each_maker = pytest.mark.parametrize("agent", ["claude", "codex-embedded"])


class Rig:
    """One agent, under a sidecar whose `tmux` is the wrapper."""

    def __init__(self, server, agent, *, at_once=True):
        self.server, self.trap = server, server.folder / "trap"
        self.trap.mkdir()
        link = server.folder / "bin/tmux"
        wrapper = WRAPPER.format(trap=self.trap, tmux=link.resolve())
        link.unlink()
        link.write_text(wrapper)
        link.chmod(0o755)
        profiles = server.home / ".config/tmux-agents/agents"
        profiles.mkdir(parents=True, exist_ok=True)
        if agent == "stand-in":
            text = next(ROOT.glob("conf/demo/**/stand-in.toml")).read_text()
            flag = f"at_once = {str(at_once).lower()}"
            (profiles / "fake.toml").write_text(text.replace("at_once = true", flag))
        elif not at_once:
            (profiles / f"{agent.split('-')[0]}.toml").write_text("[send]\nat_once = false\n")
        server.load()
        # Under a shell with no job control, a stopped agent keeps its terminal.
        self.pane = server.window(f"{AGENTS.get(agent, composer.COMMAND)}; :")
        self.pid = server.wait_state(self.pane, "idle", timeout=60)["pid"]
        self.store = next(server.home.glob(".local/state/tmux-agents/**/store.sqlite"))

    def send_until(self, when, condition, text, *flags):
        """Returns the sidecar, stopped."""
        stopped = self.trap / "stopped"
        stopped.write_text("")
        (self.trap / "next").write_text(f"{when} {condition}\n")
        (self.trap / "next").rename(self.trap / "when")
        self.server.popen("send", self.pane, text, *flags)
        return psutil.Process(int(wait_for(stopped.read_text, 20, self.screen)))

    def sql(self, statement):
        with contextlib.closing(sqlite3.connect(self.store, isolation_level=None)) as store:
            return store.execute(statement).fetchall()

    def last(self):
        """From the store, which can be read while the sidecar is stopped."""
        fields = "status, json_extract(fields, '$.reason')"
        return self.sql(f"SELECT {fields} FROM messages ORDER BY place")[-1]

    def wait(self, status, reason=None):
        __tracebackhide__ = True
        wait_for(
            lambda: self.last() == (status, reason), 30, lambda: f"{self.last()}\n{self.screen()}"
        )

    def wait_answered(self):
        __tracebackhide__ = True
        self.wait("delivered")
        assert self.server.json("wait", self.pane, "--timeout", "60")["outcome"] == "done"

    def screen(self):
        return self.server.screen(self.pane)

    def draft(self):
        row = int(self.server.format("#{cursor_y}", self.pane))
        return self.screen().split("\n")[row][2:].strip()


@each_version
def test_message_arrives_once_wherever_the_sidecar_is_killed(lab, agent):
    rig = Rig(lab, agent)

    sidecar = rig.send_until("before", f"grep -q 'SAY stored' {rig.store}-wal", "SAY stored")
    assert rig.last() == ("queued", None)
    sidecar.kill()
    rig.wait_answered()

    program = psutil.Process(rig.pid)
    # The agent is stopped between the sidecar's last look and the paste.
    sidecar = rig.send_until("after", f"{PASTE} && kill -STOP {rig.pid}", "SAY submitted")
    assert (rig.last(), lab.prompts()) == (("sending", None), ["SAY stored"])
    sidecar.kill()
    rig.wait("sending", "paused")
    program.resume()
    rig.wait_answered()

    refusal = "WHEN new.status = 'delivered' BEGIN SELECT RAISE(FAIL, 'receipt refused'); END"
    rig.sql(f"CREATE TRIGGER refusal BEFORE UPDATE ON messages {refusal}")
    sidecar = psutil.Process(lab.json("sidecar", "status")["pid"])
    lab.popen("send", rig.pane, "SAY received")
    wait_for(lambda: "receipt refused" in rig.store.with_name("sidecar.log").read_text(), 20)
    sidecar.kill()
    assert rig.last() == ("sending", None)
    rig.sql("DROP TRIGGER refusal")
    rig.wait_answered()

    assert lab.prompts() == ["SAY stored", "SAY submitted", "SAY received"]


@each_maker
def test_message_that_was_never_pasted_goes_after_all_and_a_persons_paste_stays(lab, agent):
    rig = Rig(lab, agent)
    sidecar = rig.send_until("before", PASTE, LONG)
    assert rig.last() == ("sending", None)
    lab.tmux.paste(rig.pane, "private " * 200)
    lab.wait_text(rig.pane, "[Pasted ")

    sidecar.kill()

    rig.wait("held", "draft")
    assert (rig.draft()[:8], lab.prompts()) == ("[Pasted ", [])
    lab.keys(rig.pane, "C-c")
    rig.wait_answered()
    assert lab.prompts() == [LONG]


def test_chip_that_a_person_may_have_pasted_unseen_is_not_submitted(lab):
    rig = Rig(lab, "claude")
    terminal = lab.attach(120, 41)
    sidecar = rig.send_until("before", PASTE, LONG)
    lab.tmux("select-window", "-t", rig.pane)
    terminal.paste(LONG.replace("word", "mine"))
    lab.wait_text(rig.pane, "[Pasted ")
    terminal.keys("C-b", "p")
    wait_for(lambda: lab.format("#{window_active}", rig.pane) == "0")

    sidecar.kill()

    rig.wait("held", "draft")
    assert (rig.draft()[:8], lab.prompts()) == ("[Pasted ", [])


@each_version
def test_paste_that_a_dead_sidecar_left_is_submitted_by_the_next(lab, agent):
    rig = Rig(lab, agent, at_once=False)

    for text, shown in (("SAY pasted", "SAY pasted"), (LONG, "[Pasted ")):
        sidecar = rig.send_until("after", PASTE, text)
        lab.wait_text(rig.pane, shown)
        assert text not in lab.prompts()
        sidecar.kill()
        rig.wait_answered()

    assert lab.prompts() == ["SAY pasted", LONG]


@each_maker
def test_submit_waits_for_copy_mode_and_for_a_letter_to_be_taken_back(lab, agent):
    rig = Rig(lab, agent, at_once=False)

    sidecar = rig.send_until("after", PASTE, "SAY one")
    lab.tmux("copy-mode", "-t", rig.pane)
    sidecar.resume()
    rig.wait("sending", "copy_mode")
    assert (rig.draft(), lab.prompts()) == ("SAY one", [])
    lab.keys(rig.pane, "-X", "cancel")
    rig.wait_answered()

    for carry_on in (signal.SIGCONT, signal.SIGKILL):
        text = f"SAY {carry_on.name}"
        sidecar = rig.send_until("after", PASTE, text)
        lab.keys(rig.pane, "x")
        lab.wait_text(rig.pane, f"{text} x")
        sidecar.send_signal(carry_on)
        rig.wait("sending", "draft")
        assert rig.draft() == f"{text} x"
        lab.keys(rig.pane, "BSpace")
        rig.wait_answered()

    assert lab.prompts() == ["SAY one", "SAY SIGCONT", "SAY SIGKILL"]


@each_maker
def test_submit_does_not_answer_a_dialog_that_opened_over_the_paste(lab, agent):
    rig = Rig(lab, agent, at_once=False)
    children = psutil.Process().children()
    model = next(child for child in children if str(lab.model.log) in child.cmdline())
    model.suspend()
    lab.cli("send", rig.pane, "RUN touch approved")
    lab.wait_state(rig.pane, "running")

    sidecar = rig.send_until("after", PASTE, "SAY later", "--now")
    lab.wait_text(rig.pane, "SAY later")
    model.resume()
    lab.wait_text(rig.pane, "1. Yes", 20)
    sidecar.resume()

    rig.wait("sending", "blocked")
    assert "1. Yes" in rig.screen()
    lab.keys(rig.pane, "Escape")
    rig.wait_answered()
    assert lab.prompts() == ["RUN touch approved", "SAY later"]
    assert not (lab.work / "approved").exists()


def test_paste_waits_in_a_stopped_agent(server):
    rig = Rig(server, "stand-in")

    rig.send_until("after", f"{PASTE} && kill -STOP {rig.pid}", "hello").resume()

    rig.wait("sending", "paused")
    psutil.Process(rig.pid).resume()
    rig.wait_answered()


def test_screen_is_the_receipt_for_a_paste_that_the_next_sidecar_submits(server):
    rig = Rig(server, "stand-in", at_once=False)

    rig.send_until("after", PASTE, "hello").kill()

    rig.wait_answered()
    assert rig.screen().count("> hello") == 1


def test_paste_with_no_receipt_is_repeated_only_if_tmux_never_made_it(server):
    rig = Rig(server, "stand-in")

    rig.send_until("before", PASTE, "first").kill()
    rig.wait_answered()
    rig.send_until("after", PASTE, "second").kill()

    rig.wait("unconfirmed", "no_receipt")
    assert (rig.screen().count("> first"), rig.screen().count("> second")) == (1, 1)


def test_paste_waits_out_a_turn_that_began_before_its_submit(server):
    rig = Rig(server, "stand-in", at_once=False)
    sidecar = rig.send_until("after", PASTE, "hello")
    server.keys(rig.pane, "C-u", "slow", "Enter", "hello")
    server.wait_text(rig.pane, "Working")
    sidecar.resume()

    rig.wait("sending", "busy")
    server.keys(rig.pane, "Escape")

    rig.wait_answered()
    assert rig.screen().count("> hello") == 1


def test_paste_that_tmux_keeps_refusing_is_tried_less_and_less_often(server):
    rig = Rig(server, "stand-in")
    tries = server.folder / "tries"
    tries.touch()
    # Every guard is made to ask for something that no pane has.
    spoil = f"{PASTE} && date +%s.%N >>{tries} && script=${{script/pane_pid/pane_tty}}; false"
    (rig.trap / "when").write_text(f"before {spoil}\n")

    server.cli("send", rig.pane, "hello")

    wait_for(lambda: len(tries.read_text().split()) >= 7, 20)
    times = [float(line) for line in tries.read_text().split()]
    assert times[6] - times[5] > 0.9
    (rig.trap / "when").unlink()
    rig.wait_answered()
