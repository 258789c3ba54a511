"""Start a real agent with some setting changed, and try the things that must still work."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pytest

from harness.lab import AGENTS, TIED, Lab, kind_of
from harness.waiting import wait_for


@dataclass(frozen=True)
class Setting:
    """A way to run an agent. In every text, `{home}` and `{work}` stand for those folders."""

    name: str
    agents: Sequence[str]
    args: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    # The files to write, by their path from the home folder. A dict is written as JSON, and its
    # keys join those that the file has. A text goes before what the file has, or before its
    # first TOML table.
    files: Mapping[str, str | Mapping[str, object]] = field(default_factory=dict)
    # The program to run in place of the agent's usual one.
    program: str | None = None
    # The keys to press once it is idle.
    keys: Sequence[str] = ()
    # The fields that `list` must show before the first turn.
    listed: Mapping[str, object] = field(default_factory=dict)


def cases(*settings: Setting) -> pytest.MarkDecorator:
    """Parametrize a test's `agent` and `setting`."""
    pairs = [(agent, setting) for setting in settings for agent in setting.agents]
    ids = [f"{agent}-{setting.name}" for agent, setting in pairs]
    return pytest.mark.parametrize(("agent", "setting"), pairs, ids=ids)


def write(lab: Lab, name: str, content: str | Mapping[str, object]) -> None:
    """Add to one of the agent's files, as `Setting.files` does."""
    file = lab.home / _filled(lab, name)
    file.parent.mkdir(parents=True, exist_ok=True)
    old = file.read_text() if file.exists() else ""
    if isinstance(content, str):
        table = re.search(r"^\[", old, re.MULTILINE)
        at = table.start() if table else 0
        file.write_text(old[:at] + _filled(lab, content) + old[at:])
    else:
        file.write_text(_filled(lab, json.dumps(json.loads(old or "{}") | dict(content))))


def launch(lab: Lab, agent: str, setting: Setting) -> str:
    """Start the agent from a shell, and return its pane without waiting."""
    lab.load()
    if agent in TIED:
        lab.cli("hooks", "install", kind_of(agent))
    for name, content in setting.files.items():
        write(lab, name, content)
    variables = [f"{name}={shlex.quote(_filled(lab, text))}" for name, text in setting.env.items()]
    arguments = [shlex.quote(_filled(lab, word)) for word in setting.args]
    pane = lab.window()
    program = _filled(lab, setting.program or AGENTS[agent])
    lab.type(pane, " ".join([*variables, program, *arguments]))
    return pane


def start(lab: Lab, agent: str, setting: Setting) -> str:
    """Start the agent from a shell, and return its pane once its badge says `idle`."""
    pane = launch(lab, agent, setting)
    lab.wait_state(pane, "idle", timeout=60, **setting.listed)
    if setting.keys:
        lab.keys(pane, *setting.keys)
    return pane


def check_send(lab: Lab, pane: str, word: str = "arrived") -> None:
    """A message reaches the model once and whole, and the badge ends as `complete`."""
    lab.cli("send", pane, f"Please\nSAY {word}", "--wait", "--timeout", 60)
    assert sum(prompt.endswith(f"Please\nSAY {word}") for prompt in lab.prompts()) == 1
    lab.wait_state(pane, "complete")


def begin_turn(lab: Lab, pane: str) -> None:
    """Start a long turn, and wait until the model has it."""
    before = len(lab.prompts())
    lab.cli("send", pane, "SLOW 90")
    wait_for(lambda: len(lab.prompts()) > before, 20, lambda: lab.screen(pane))
    lab.wait_state(pane, "running")


def check_interrupt(lab: Lab, pane: str) -> None:
    """`interrupt` ends a turn, and leaves no dialog open."""
    begin_turn(lab, pane)
    assert lab.json("interrupt", pane)["interrupted"]
    lab.wait_state(pane, "idle")


def check_stop(lab: Lab, pane: str) -> None:
    """`stop` ends the agent, and gives the model nothing."""
    before = lab.prompts()
    assert lab.json("stop", pane)["agent"]["state"] == "exited"
    assert lab.prompts() == before


def check_all(lab: Lab, agent: str, setting: Setting) -> None:
    """Try a badge, a send, an interrupt and a stop."""
    pane = start(lab, agent, setting)
    check_send(lab, pane)
    check_interrupt(lab, pane)
    check_stop(lab, pane)


def check_held(lab: Lab, pane: str, cause: str) -> None:
    """A message is held and not typed, and both `warning` and `doctor` give the cause."""
    lab.cli("send", pane, "SAY held-text", check=False)
    message = lab.json("outbox")["messages"][-1]
    assert (message["status"], message["reason"]) == ("held", "settings")
    assert cause in lab.agent(pane)["warning"]
    findings = lab.json("doctor", check=False)["findings"]
    assert any(cause in each["summary"] for each in findings if each["check"] == "agent")
    assert "held-text" not in lab.screen(pane)


def _filled(lab: Lab, text: str) -> str:
    return text.replace("{home}", str(lab.home)).replace("{work}", str(lab.work))
