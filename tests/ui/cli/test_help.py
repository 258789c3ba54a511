import json
import re
import sys

import pytest

from tmux_agents.ui.cli import main
from tmux_agents.ui.cli.commands import COMMANDS


@pytest.fixture
def printed(monkeypatch, capsys):
    monkeypatch.setattr(main.gc, "freeze", lambda: None)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["tmux-agents", "-S", "/nonexistent/socket", *words])
        assert main.main() == 0
        return capsys.readouterr().out

    return run


def test_every_command_is_listed_once_under_its_task(printed):
    groups = re.findall(r"^(\S.*):\n((?:  .*\n)*)", printed("help"), re.MULTILINE)

    listed = [(row.split()[0], group) for group, rows in groups for row in rows.splitlines()]
    described = json.loads(printed("help", "--json"))["commands"]
    assert sorted(listed) == sorted((each["name"], each["group"]) for each in described)
    assert len(listed) == len(COMMANDS)
    assert listed[0] == ("spawn", "Start agents")
    assert all(rows for _, rows in groups)


def test_help_fits_in_80_columns(printed):
    assert [line for line in printed("help").splitlines() if len(line) > 80] == []


def test_a_bare_call_and_the_flags_print_the_same_help(printed):
    assert printed() == printed("--help") == printed("-h") == printed("help")
