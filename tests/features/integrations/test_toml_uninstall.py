"""Codex's config.toml comes back byte for byte, however it was saved and edited."""

import json
import os
import sys

import pytest
import tomli

from tmux_agents.ui.cli.main import main

FILES = {
    "empty": "",
    "plain": 'model = "x"\n',
    "byte order mark": '\ufeffmodel = "x"\n',
    "crlf": 'model = "x"\r\n\r\n[tui]\r\na = 1\r\n',
    "mixed line ends": "a = 1\r\nb = 2\n[tui]\r\nc = 1\n",
    "comments": "# top\na = 1 # why\n\n[tui]\nb = 1\n# end\n",
    "blank lines": "\n\na   =   1\n\n\n",
    "dotted keys": "tui.a = 1\nb = 2\ntui.c = 3\n",
    "server in dotted keys": 'mcp_servers.a.command = "x"\nmodel = "x"\n',
    "inline tables": 'tui = { a = 1 }\n[mcp_servers]\na = { command = "x" }\n',
    "server before a comment": '[mcp_servers.a]\ncommand = "x"\n\n# mine\n[tui]\na = 1\n',
    "tables out of order": "[mcp_servers.a]\nb = 1\n\n[tui]\na = 1\n\n[mcp_servers.b]\nb = 2\n",
    "arrays of tables": "[[skills.config]]\na = 1\n\n[[skills.config]]\na = 2\n",
    "arrays of tables apart": "[[hooks.Stop]]\na = 1\n\n[[hooks.Other]]\n\n[[hooks.Stop]]\na = 2\n",
}
UNFINISHED = {"no final newline": 'model = "x"', "comment with no final newline": "a = 1\n# end"}
# What is added before and after the text.
EDITS = {
    "a key on top": ("first = 1\n", ""),
    "a table from Codex": ("", '\n[projects."/work"]\ntrust_level = "trusted"\n'),
    "a comment and a table": ("", "\n# Why I need this.\n[features]\nx = true\n"),
    "a comment at the end": ("", "# To do.\n"),
    "another server": ("", '\n[mcp_servers.later]\ncommand = "y"\n'),
}


@pytest.fixture
def config(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("XDG_", "CODEX_", "TMUX")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".codex").mkdir()
    return tmp_path / ".codex/config.toml"


@pytest.fixture
def hooks(config, monkeypatch, capsys):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["tmux-agents", "hooks", *words, "codex", "--json"])
        return main(), json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def install(config, hooks):
    def run(text):
        config.write_bytes(text.encode())
        assert hooks("install", "--mcp")[0] == 0
        installed = config.read_bytes().decode()
        assert "tmux_agents" in tomli.loads(installed.removeprefix("\ufeff"))["mcp_servers"]
        return installed

    return run


def edited(text: str, edit: str) -> bytes:
    before, after = EDITS[edit]
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    return f"{mark}{before}{text.removeprefix(mark)}{after}".encode()


@pytest.mark.parametrize("name", FILES | UNFINISHED)
def test_untouched_file_comes_back_exactly(config, hooks, install, name):
    text = (FILES | UNFINISHED)[name]
    assert install(text).startswith(text)

    hooks("uninstall")

    assert config.read_bytes() == text.encode()


@pytest.mark.parametrize("name", FILES)
def test_edited_file_loses_only_our_table(config, hooks, install, name):
    for edit in EDITS:
        config.write_bytes(edited(install(FILES[name]), edit))

        hooks("uninstall")

        assert config.read_bytes() == edited(FILES[name], edit), edit


@pytest.mark.parametrize("name", UNFINISHED)
def test_edited_file_keeps_the_final_newline_that_our_table_needed(config, hooks, install, name):
    config.write_bytes(edited(install(UNFINISHED[name]), "a table from Codex"))

    hooks("uninstall")

    assert config.read_bytes() == edited(f"{UNFINISHED[name]}\n", "a table from Codex")


def test_our_table_has_the_files_own_line_ends(install):
    assert "\n" not in install(FILES["crlf"]).replace("\r\n", "")


def test_servers_in_one_inline_table_are_refused_and_left_alone(config, hooks):
    text = b'mcp_servers = { a = { command = "x" } }\n'
    config.write_bytes(text)

    status, answer = hooks("install", "--mcp")

    assert (status, config.read_bytes()) == (1, text)
    assert "[mcp_servers.NAME]" in json.dumps(answer)
