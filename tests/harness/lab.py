"""A server whose panes run the real agents against a scripted model."""

import contextlib
import json
import os
import re
import shlex
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import psutil

from harness import darwin
from harness.server import ROOT, Server
from harness.tmux import run
from harness.waiting import wait_for

LAB = ROOT / "tests" / "lab"
AGENTS = {
    "claude": "claude",
    "codex-0.144": "codex-0.144",
    "codex-embedded": "codex --no-daemon",
    "codex-daemon": "codex",
    "gemini": "gemini",
    "pi": "pi",
    "pi-1.10": "pi-1.10",
    "opencode": "opencode",
    "cline": "cline",
    "qwen": "qwen",
    "copilot": "copilot",
}
CLAUDE_AND_CODEX = list(AGENTS)[:4]
CODEXES = [agent for agent in AGENTS if agent.startswith("codex")]
# Only a hook or a launch flag ties their files to a pane.
TIED = ["gemini", "pi", "pi-1.10", "opencode"]
# pi runs every command unasked.
ASKING = [agent for agent in AGENTS if not agent.startswith("pi")]
# Ctrl-Z is undo in Gemini CLI and Qwen Code, and does nothing in Cline.
NEVER_SUSPENDED = ["gemini", "cline", "qwen"]
_SAVED_PASTE = re.compile(r'<pasted_content file="([^"]*)"[^>]*/>')
_FIRST_PROMPT = {
    "cline": ["-i"],
    "copilot": ["-i"],
    "gemini": ["-i"],
    "opencode": ["--prompt"],
    "qwen": ["-i"],
}


def kind_of(agent: str) -> str:
    return agent.partition("-")[0]


def in_sandbox() -> bool:
    """Whether loopback is the only network. With any other, agents would contact their makers."""
    links = {name for name, link in psutil.net_if_stats().items() if link.isup}
    return "LAB_DIR" in os.environ and links == {"lo"}


def first_prompt(agent: str, text: str) -> list[str]:
    return [*_FIRST_PROMPT.get(agent, ()), text]


def free_subagents(agent: str) -> list[str]:
    """The flags with which the agent starts a subagent without asking."""
    return ["--auto-approve", "true"] if agent == "cline" else []


def clearing(agent: str) -> str:
    return "/new" if kind_of(agent) in ("pi", "opencode") else "/clear"


class Model:
    """A scripted model for one test alone, so that tests can share a sandbox."""

    def __init__(self, log: Path, env: Mapping[str, str] | None = None) -> None:
        self.log = log
        log.touch()
        command = [sys.executable, "-B", LAB / "model_server.py", "--port", "0", "--log", log]
        self._process = subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env={**os.environ, **(env or {})}
        )
        self.url = self._process.stdout.readline().strip()

    def events(self, kind: str | None = None) -> list[dict[str, Any]]:
        # The last piece is empty, or a line that is still being written.
        events = map(json.loads, self.log.read_text().split("\n")[:-1])
        return [event for event in events if kind in (None, event["event"])]

    def limit(self, vendor: str, seconds: int) -> int:
        """Use up the allowance now, as an agent on another machine would. Return the reset time."""
        body = json.dumps({"vendor": vendor, "seconds": seconds}).encode()
        with urllib.request.urlopen(f"{self.url}/lab/limit", body, 10) as answer:
            return json.load(answer)["reset"]

    def share(self, vendor: str, percent: float, reset: int, minutes: int = 300) -> None:
        """Have the next replies say that this much of a window is used."""
        body = {"vendor": vendor, "percent": percent, "reset": reset, "minutes": minutes}
        urllib.request.urlopen(f"{self.url}/lab/share", json.dumps(body).encode(), 10).close()

    @contextlib.contextmanager
    def holding(self) -> Iterator[None]:
        """No `SLOW` turn ends within this block, however long the block takes."""
        hold = self.log.with_suffix(".hold")
        hold.touch()
        try:
            yield
        finally:
            hold.unlink()

    def close(self) -> None:
        with self._process:
            self._process.kill()


class Lab(Server):
    def __init__(
        self, *, like_darwin: bool = darwin.EVERYWHERE, model_env: Mapping[str, str] | None = None
    ) -> None:
        if not in_sandbox():
            raise RuntimeError("real agents run only in the sandbox; use scripts/test PATH")
        super().__init__(like_darwin=like_darwin)
        self.model = Model(self.folder / "model.jsonl", model_env)

    def boot(self, config: str | None = None, env: Mapping[str, str] | None = None) -> None:
        self.env.update(
            PATH=f"{os.environ['LAB_AGENTS']}/bin:{self.env['PATH']}",
            LAB_AGENTS=os.environ["LAB_AGENTS"],
            LAB_DIR=str(self.folder),
            LAB_WORK=str(self.work),
            LAB_URL=self.model.url,
            LAB_LOG=str(self.model.log),
        )
        run(["git", "init", "-q", "-b", "main", self.work], self.env)
        prepare = 'for home; do . "$home"; done; env -0 -u PWD -u SHLVL -u _'
        homes = sorted(LAB.glob("homes/*.sh"))
        exported = run(["bash", "-euc", prepare, "bash", *homes], self.env).stdout
        self.env.update(pair.split("=", 1) for pair in exported.split("\0") if pair)
        super().boot(config, env)

    def subscribe(self) -> None:
        """Sign in the Claude Codes that start from now on to a plan, which has usage limits."""
        self.tmux("set-environment", "-gu", "ANTHROPIC_API_KEY")
        self.tmux("set-environment", "-g", "CLAUDE_CODE_OAUTH_TOKEN", "lab-dummy-token")

    def start(self, agent: str, *args: str, cwd: Path | str | None = None) -> str:
        """Type the agent's command into a new shell, and return its pane without waiting."""
        if agent in TIED:
            self.cli("hooks", "install", kind_of(agent))
        pane = self.window(cwd=cwd)
        self.type(pane, " ".join([AGENTS[agent], *map(shlex.quote, args)]))
        return pane

    def ready(self, agent: str, *args: str) -> str:
        """Load the plugin, start the agent by hand, and wait until it is idle."""
        self.load()
        pane = self.start(agent, *args)
        self.wait_state(pane, "idle", timeout=60)
        return pane

    def trust(self, pane: str) -> None:
        """Answer the trust dialog. Claude starts on No, and drops a key that comes too soon."""
        if "No, exit" in self.screen(pane):
            chosen = re.compile("\u276f (2. )?Yes")
            wait_for(lambda: chosen.search(self.screen(pane)) or self._nudge(pane, "Down"))
        wait_for(
            lambda: self.option(pane, "@agent-reason") != "trust" or self._nudge(pane, "Enter")
        )

    def trust_hooks(self, pane: str) -> None:
        """Answer Codex's review of new hooks, pressing again any key that comes too soon."""
        self.wait_text(pane, "Hooks need review", 60)
        wait_for(
            lambda: "\u203a 2. Trust all" in self.screen(pane) or self._nudge(pane, "Down"), 30
        )
        wait_for(lambda: "2. Trust all" not in self.screen(pane) or self._nudge(pane, "Enter"), 30)

    def approve(self, pane: str) -> None:
        wait_for(
            lambda: self.option(pane, "@agent-state") != "blocked" or self._nudge(pane, "Enter")
        )

    def _nudge(self, pane: str, key: str) -> None:
        before = self.screen(pane)
        self.keys(pane, key)
        with contextlib.suppress(AssertionError):
            wait_for(lambda: self.screen(pane) != before, 2)
        self.cli("explain", pane)

    def screens(self) -> str:
        """Every pane's text, without blank lines. Empty once the server has gone."""
        panes = self.tmux("list-panes", "-aF", "#{pane_id}", check=False).split()
        shown = (self.tmux("capture-pane", "-pt", pane, check=False) for pane in panes)
        return re.sub(r"\n\s*\n", "\n", "\n".join(map("{}\n{}".format, panes, shown)))

    def prompts(self) -> list[str]:
        """What has reached the model. Copilot CLI gives it a very long paste as a file."""
        texts = (event["text"] for event in self.model.events("prompt"))
        return [_SAVED_PASTE.sub(lambda m: Path(m[1]).read_text(), text).rstrip() for text in texts]

    def prompt(self, pane: str, text: str) -> None:
        self.tmux.paste(pane, text)
        if self.option(pane, "@agent-kind") == "gemini":
            self.wait_text(pane, f"> {text}")
            # An Enter is a newline until a timer, set 40 ms after the paste, has taken effect.
            # On a busy machine only the answer to later keys shows that it has.
            self._move_cursor(pane, "Left")
            self._move_cursor(pane, "Right")
        elif self.option(pane, "@agent-kind") == "cline":
            # It drops an Enter that comes before it has drawn the text.
            wait_for(lambda: f"\u276f {text}" in self._cursor_row(pane))
        self.keys(pane, "Enter")

    def _cursor_row(self, pane: str) -> str:
        row = self.format("#{cursor_y}", pane)
        return self.tmux("capture-pane", "-pt", pane, "-S", row, "-E", row)

    def _move_cursor(self, pane: str, key: str) -> None:
        before = self.format("#{cursor_x}", pane)
        self.keys(pane, key)
        wait_for(lambda: self.format("#{cursor_x}", pane) != before, 10, lambda: self.screen(pane))
        # Gemini also takes an Enter right after another key for part of a paste.
        time.sleep(0.1)

    def close(self) -> None:
        # Codex's daemon has this home too, so it ends with the server's other leftovers.
        try:
            super().close()
        finally:
            self.model.close()
