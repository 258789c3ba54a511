"""`tmux-agents demo`, run from a pane of another tmux, which is also its terminal."""

import json
import shlex
import signal
from pathlib import Path
from typing import Any

import psutil
import pytest

from harness import LAUNCHER, Server, stand_in, wait_for
from harness.tmux import Tmux, run


class Demo:
    def __init__(self, server: Server, flags: str = "") -> None:
        self.server, self.pane = server, server.window()
        server.tmux.resize(self.pane, 80, 24)
        self.files_before = self.files()
        server.type(self.pane, f"{shlex.quote(str(LAUNCHER))} demo {flags}; echo status=$?")
        server.wait_text(self.pane, "0:start", timeout=30)
        (socket,) = server.folder.glob("tmp/tmux-agents-demo-*/tmux")
        self.tmux = Tmux(socket, server.env)
        self.tmux("set-option", "-g", "assume-paste-time", "0")
        # After a slow start, "away: 1 failed" would cover the last windows for 20 s.
        self.tmux("set-option", "-g", "@agents-notify", "off")

    def files(self) -> set[Path]:
        folders = (self.server.home, self.server.folder / "tmp", self.server.folder / "run")
        return {path for folder in folders for path in folder.rglob("*")}

    def json(self, *words: str, check: bool = True) -> dict[str, Any]:
        command = [self.tmux.socket.parent / "bin/tmux-agents", "-S", self.tmux.socket, "--json"]
        return json.loads(run([*command, *words], self.server.env, check=check).stdout)

    def agents(self) -> list[dict[str, Any]]:
        return self.json("list")["agents"]

    def dialog(self, name: str) -> dict[str, Any]:
        return wait_for(lambda: self.json("dialog", name, check=False).get("dialog"), 40)

    def answer(self, name: str, *choice: str) -> None:
        self.json("answer", name, *choice, "--dialog", self.dialog(name)["id"])

    def reply(self, name: str) -> str:
        self.json("wait", name, "--until", "complete", "--timeout", "60")
        return self.json("read", name)["reply"]

    def keys(self, *keys: str) -> None:
        self.server.keys(self.pane, *keys)

    def wait_state(self, window: str, state: str) -> None:
        __tracebackhide__ = True
        wait_for(
            lambda: self.tmux("display-message", "-p", "-t", window, "#{@agent-state}") == state,
            explain=lambda: self.tmux.screen(window),
        )

    def wait_gone(self) -> None:
        def left() -> list[list[str]]:
            commands = (process.info["cmdline"] or [] for process in self.server.processes())
            return [words for words in commands if "demo" in " ".join(words)]

        self.server.wait_text(self.pane, "\nstatus=")
        wait_for(lambda: not left(), explain=left)
        assert self.files() == self.files_before


def test_demo_needs_a_terminal(server):
    done = run([LAUNCHER, "demo"], server.env, check=False)
    assert done.returncode == 2
    assert "needs a terminal" in done.stderr


def test_demo_says_when_tmux_cannot_use_the_terminal(server):
    pane = server.window()
    server.type(pane, f"TERM=no-such-terminal {shlex.quote(str(LAUNCHER))} demo; echo status=$?")
    server.wait_text(pane, "status=1", timeout=30)
    assert "tmux-agents: the demo's tmux did not start" in server.screen(pane)
    assert not list(server.folder.glob("tmp/tmux-agents-demo-*"))


def test_labelled_stand_ins_ask_work_finish_and_fail(server):
    (server.home / ".tmux.conf").write_text("set -g @users-config read\n")
    demo = Demo(server)
    for text in ("all of it is removed", "then:\n  B ", "STAND-INS", "1:api▲", "▲2 ✗1 ✓1 ●1"):
        server.wait_text(demo.pane, text)
    agents = demo.agents()
    assert {a["name"]: (a["state"], a["reason"], a["branch"]) for a in agents} == {
        "limiter": ("blocked", "permission", "rate-limits"),
        "checkout": ("blocked", "question", "guest-checkout"),
        "queries": ("running", None, "order-index"),
        "links": ("error", "api_error", "main"),
        "guide": ("complete", None, "main"),
    }
    assert all("STAND-IN" in demo.tmux.screen(agent["pane"]) for agent in agents)
    assert all(agent["task"] for agent in agents)
    assert demo.tmux("show-options", "-gqv", "@users-config") == ""
    assert server.format("#{@tmux-agents}") == ""

    permission = demo.dialog("limiter")
    assert (permission["summary"], permission["cut"]) == ("npm run deploy -- --env staging", False)
    assert [each["effect"] for each in permission["options"]] == ["allow", "allow_always", "deny"]
    demo.keys("C-a", "B")
    for text in ("LASTS", "Where should a guest's cart be kept?", "Bash: make benchmark"):
        server.wait_text(demo.pane, text)
    demo.answer("limiter", "allow")
    demo.wait_state(":api", "running")


@pytest.mark.slow
def test_stand_in_asks_again_after_an_answer_for_once_and_stops_when_denied(server):
    demo = Demo(server)
    demo.answer("limiter", "allow")
    assert demo.dialog("limiter")["summary"].endswith("--workers")
    demo.answer("limiter", "deny")
    demo.wait_state(":api", "idle")
    assert "Staging runs build 812" in demo.tmux.screen(":api")
    assert "4 workers" not in demo.tmux.screen(":api")


@pytest.mark.slow
def test_stand_ins_act_on_a_lasting_answer_and_on_the_answers_to_questions(server):
    demo = Demo(server)
    demo.answer("limiter", "2")
    demo.answer("checkout", "3", "--text", "In {Redis} 1")
    assert demo.reply("checkout") == "Guests have a cart: In {Redis} 1."
    demo.json("send", "checkout", "choose {one}")
    demo.answer("checkout", "2")
    assert demo.reply("checkout").endswith("I read this: choose {one}")
    assert "└ The thorough one" in demo.tmux.screen(":shop")
    assert demo.reply("limiter").startswith("Staging now allows")


@pytest.mark.slow
def test_stand_in_takes_a_paste_and_replies_and_obeys_esc_and_ctrl_c(server):
    demo = Demo(server)
    demo.wait_state(":api", "blocked")
    demo.keys("C-b", "1", "n")
    demo.wait_state(":api", "idle")
    demo.tmux.paste(":api", "héllo\n✗ Failed 世界")
    server.wait_text(demo.pane, "> héllo\n  ✗ Failed 世界\n──")
    demo.keys("Enter")
    demo.wait_state(":api", "complete")
    server.wait_text(demo.pane, "I read this: héllo\n  ✗ Failed 世界")
    server.type(demo.pane, "be slow")
    demo.wait_state(":api", "running")
    demo.keys("Escape")
    demo.wait_state(":api", "idle")
    demo.keys("C-c")
    demo.wait_state(":api", "")


@pytest.mark.slow
def test_no_real_agent_is_started_or_offered_unless_asked_for(server):
    stand_in.install(server)
    demo = Demo(server)
    demo.keys("C-b", "A")
    server.wait_text(demo.pane, "Stand-in")
    assert "Codex" not in server.screen(demo.pane)
    demo.keys("t")
    wait_for(lambda: len(demo.agents()) == 6, 20)
    demo.keys("C-b", "B")
    server.wait_text(demo.pane, "a new")
    demo.keys("a")
    server.wait_text(demo.pane, "Enter start")
    demo.keys("Tab")
    server.wait_text(demo.pane, "←/→ stand-in")
    assert "codex" not in server.screen(demo.pane)
    assert "--real" in demo.json("spawn", "codex", check=False)["error"]
    assert {agent["kind"] for agent in demo.agents()} == {"stand-in"}


@pytest.mark.slow
def test_sidecar_that_a_key_starts_again_offers_no_real_agent(server):
    stand_in.install(server)
    demo = Demo(server)
    demo.json("sidecar", "stop")
    demo.keys("C-b", "A")
    server.wait_text(demo.pane, "New agent", 20)
    assert "Codex" not in server.screen(demo.pane)


@pytest.mark.slow
def test_with_real_an_installed_agent_gets_a_window_and_the_users_environment(server):
    stand_in.install(server)
    demo = Demo(server, "--real")
    server.wait_text(demo.pane, "REAL agents, in the later windows: codex.")
    demo.keys("C-b", "A")
    server.wait_text(demo.pane, "Codex")
    agent = wait_for(lambda: next((a for a in demo.agents() if a["kind"] == "codex"), None))
    environment = psutil.Process(agent["pid"]).environ()
    assert agent["cwd"] == str(server.work)
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"):
        assert environment[name] == server.env[name]


@pytest.mark.slow
@pytest.mark.parametrize("keys", [("C-b", "d"), ("exit", "Enter")], ids=" ".join)
def test_leaving_removes_everything(server, keys):
    (server.home / ".bashrc").write_text("unset HISTFILE\n")
    demo = Demo(server)
    demo.keys(*keys)
    demo.wait_gone()
    assert "status=0" in server.screen(demo.pane)


@pytest.mark.slow
def test_hang_up_removes_everything(server):
    (server.home / ".bashrc").write_text("unset HISTFILE\n")
    demo = Demo(server)
    (process,) = psutil.Process(int(server.format("#{pane_pid}", demo.pane))).children()
    process.send_signal(signal.SIGHUP)
    demo.wait_gone()
