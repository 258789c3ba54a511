"""The skill file teaches only what exists."""

import re
import shlex

from harness import ROOT
from tmux_agents.ui.cli.parser import parse
from tmux_agents.ui.mcp.tools import TOOLS

SKILL = ROOT / "conf/skills/tmux-agents/SKILL.md"


def test_front_matter_names_the_skill_for_its_folder():
    front = rf"---\nname: {SKILL.parent.name}\ndescription: [^:\n]{{1,1024}}\n---\n"
    assert re.match(front, SKILL.read_text())


def test_skill_shows_every_tool_with_arguments_that_it_takes():
    shown = dict(re.findall(r"`(\w+)\((.*?)\)`", SKILL.read_text()))

    assert set(shown) == set(TOOLS)
    for name, listed in shown.items():
        schema, arguments = TOOLS[name]["inputSchema"], set(re.findall(r"\w+", listed))
        assert set(schema["required"]) <= arguments <= set(schema["properties"])


def test_every_command_in_the_skill_parses():
    commands = re.findall(r"`tmux-agents (.*?)`", SKILL.read_text())

    assert commands
    for name, *words in map(shlex.split, commands):
        parse(name, words)
