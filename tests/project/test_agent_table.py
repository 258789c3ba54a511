"""docs/agents.md says what each agent can do. Its profile and its tests must agree."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from harness import ROOT
from tmux_agents.agents.profiles import load_profiles
from tmux_agents.agents.tied import TiedAdapter
from tmux_agents.core.recipe import McpServer
from tmux_agents.features.integrations.catalog import INTEGRATIONS
from tmux_agents.features.integrations.pieces import InstallSpec, Part

PROFILES = load_profiles(Path("/nonexistent"))[0]
# Each of their processes says which conversation it has open.
SELF_TIED = ["copilot", "qwen"]
BASICS = "Badge, send, spawn, interrupt, stop"
# For each column, the tests that must run on every real program for which it is not `no`.
PROOFS = {
    BASICS: [
        "test_badge_goes_through_a_life_without_flicker",
        "test_message_is_always_a_prompt_and_gets_its_own_reply",
        "test_interrupt_ends_a_turn_and_nothing_else",
        "test_stop_ends_the_agent_and_its_command_and_spares_the_rest",
    ],
    "Resume": ["test_conversation_is_intact_after_stop_and_resume"],
    "Tokens": ["test_tokens_equal_the_models_log_through_subagents_clear_restart_and_resume"],
    "MCP": [
        "test_spawned_agent_asks_claude_under_its_own_name|test_agent_takes_what_was_installed_.*"
    ],
}


def table():
    lines = (ROOT / "docs/agents.md").read_text().split("\n\n")[2].splitlines()
    cells = [
        [re.sub(r"\[(.*?)\]\(.*?\)|`", r"\1", cell).strip() for cell in line.split("|")[1:-1]]
        for line in lines
    ]
    return {row[1]: dict(zip(cells[0], row, strict=True)) for row in cells[2:]}


def installable(kind):
    offer = InstallSpec(kind, ["Event"], "hook", "server", ["serve"], 1)
    pieces = INTEGRATIONS[kind](offer, {"HOME": "/home"}).pieces if kind in INTEGRATIONS else ()
    return {part for piece in pieces for part in piece.offers}


def row_of(profile):
    adapter, launch, parts = profile.adapter, profile.launch, installable(profile.kind)
    at_spawn = adapter and adapter.additions({"server": McpServer("serve")}, {}).with_tools
    can_work = profile.screen.composer.match and profile.stop.interrupt and launch.command
    return {
        "Agent": f"{profile.label} {', '.join(profile.tested)}".strip(),
        "KIND": profile.kind,
        "Key": launch.key,
        BASICS: "yes" if can_work else "no",
        "Read": "tied record"
        if isinstance(adapter, TiedAdapter) and profile.kind not in SELF_TIED
        else "record"
        if adapter
        else "screen",
        "Resume": "no" if not launch.resume else "yes" if adapter else "by id",
        "Tokens": "yes" if adapter and adapter.metering else "no",
        "MCP": "spawn" if at_spawn else "install" if Part.MCP in parts else "no",
        "--permissions": ", ".join(word for word in ("ask", "skip") if getattr(launch, word)),
        "Hooks": "yes" if Part.HOOKS in parts else "no",
        "Verified on": "the real program" if profile.verified else "a stand-in: unverified",
    }


def test_table_has_each_profile_as_it_is():
    assert table() == {kind: row_of(profile) for kind, profile in PROFILES.items()}


@pytest.mark.slow
def test_each_claim_has_its_test():
    collect = [sys.executable, "-m", "pytest", "--collect-only", "-q", "-m", "real or tmux"]
    tests = subprocess.run(collect, cwd=ROOT, capture_output=True, text=True, check=True).stdout

    for kind, row in table().items():
        if row["Verified on"] == "the real program":
            names = [name for column in PROOFS if row[column] != "no" for name in PROOFS[column]]
            wanted = [rf"::({name})\[(\w+-)?{kind}\b" for name in names]
        else:
            wanted = [rf"_stop_and_resume\[{kind}-|/test_{kind}\.py::"]
        assert [pattern for pattern in wanted if not re.search(pattern, tests)] == []
