"""Completion, by pressing Tab in the real shells."""

import os
import shutil
from pathlib import Path

import pytest

from harness import LAUNCHER, ROOT, wait_for
from harness.puppet import Puppet
from tmux_agents.ui.cli.commands import COMMANDS
from tmux_agents.ui.cli.completions import complete

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
SHELLS = {
    "bash": "--norc",
    "bash like 3.2": "--norc",
    "zsh": "-f",
    "fish": "--no-config -C 'set fish_autosuggestion_enabled 0'",
}
# macOS's bash has no compopt, and does not split the line at `=`.
LIKE_BASH_3 = (
    'enable -n compopt; old() { read -ra COMP_WORDS <<<"$COMP_LINE";'
    ' COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _tmux_agents "$@"; }; complete -F old tmux-agents'
)
# What is typed before Tab, and what the command then gets.
LINES = {
    "interr": "interrupt",
    "spawn codex --perm": "spawn|codex|--permissions",
    "spawn codex --permissions s": "spawn|codex|--permissions|skip",
    "spawn codex --permissions=a": "spawn|codex|--permissions=ask",
    "spawn --name x revi": "spawn|--name|x|reviewer",
    "up sh": "up|shop",
    "spawn codex --cwd sub": "spawn|codex|--cwd|subfolder",
    "spawn codex --cwd=sub": "spawn|codex|--cwd=subfolder",
    "spawn codex --cwd spa": "spawn|codex|--cwd|spaced folder",
    "-S subfi": "-S|subfile",
    "send --wait wri": "send|--wait|writer",
    "stop other,wri": "stop|other,writer",
    "wait @a": "wait|@all",
    "wait other,@a": "wait|other,@all",
    "send writer sub": "send|writer|sub",
    "wait writer --until idle,bl": "wait|writer|--until|idle,blocked",
    "list --session tw": "list|--session|two words;x",
}
# Completes through the real command, and shows any other line instead of running it.
ECHO = """#!/bin/sh
case $1 in complete | completions) exec '{launcher}' "$@" ;; esac
IFS='|'
echo "got $*" | sed 's,/$,,' >>'{log}'
"""


@pytest.mark.slow
@pytest.mark.parametrize("variant", SHELLS)
def test_tab_completes_in_the_shell_as_the_docs_set_it_up(server, variant):
    shell = variant.split()[0]
    path = os.pathsep.join([os.environ["PATH"], str(CACHE / "tmux-agents-tests/shells/bin")])
    program = shutil.which(shell, path=path) or pytest.skip(f"{shell} is not installed")
    server.configure('[presets.reviewer]\nkind = "claude"\n[teams.shop]\nagents = ["reviewer"]\n')
    Puppet(server, "writer")
    server.tmux("new-session", "-d", "-s", "two words;x", "cat")
    (server.work / "subfolder").mkdir()
    (server.work / "spaced folder").mkdir()
    (server.work / "subfile").touch()
    log, command = server.folder / "log", server.home / ".local/bin/tmux-agents"
    log.touch()
    command.parent.mkdir(parents=True, exist_ok=True)
    command.write_text(ECHO.format(launcher=LAUNCHER, log=log))
    command.chmod(0o755)
    row = next(r for r in (ROOT / "docs/installing.md").open() if r.startswith(f"| {shell} "))
    pane = server.window(f"{program} {SHELLS[variant]}")
    if shell == "zsh":
        server.type(pane, "autoload -U compinit; compinit -uD")
    server.type(pane, row.split("`")[-2].replace("\\|", "|"))
    if variant == "bash like 3.2":
        server.type(pane, LIKE_BASH_3)
    # Debian's ~/.profile reads ~/.bashrc before it puts this folder on PATH.
    server.type(pane, f"export PATH={command.parent}:{server.env['PATH']}; echo set''-up")
    server.wait_text(pane, "set-up")

    for number, typed in enumerate(LINES, 1):
        server.tmux.text(pane, f"tmux-agents {typed}")
        server.keys(pane, "Tab", "Enter")
        wait_for(lambda n=number: log.read_text().count("\n") == n, 20, lambda: server.screen(pane))

    assert log.read_text().splitlines() == [f"got {words}" for words in LINES.values()]


def offered(server, *words):
    done = server.cli("complete", "--", "-S", server.socket, *words)
    assert done.stderr == ""
    return [line.split("\t")[0] for line in done.stdout.splitlines()]


def test_completion_starts_no_sidecar_and_is_silent_without_a_server(server):
    assert offered(server, "send", "") == []
    assert server.plugin_processes() == []
    server.configure("not TOML")
    server.tmux("kill-server")
    assert offered(server, "outbox", "") == ["cancel", "resend", "edit", "release"]
    assert offered(server, "run", "cl") == ["claude", "cline"]


@pytest.mark.slow
def test_exited_agents_panes_and_messages_are_offered_where_they_fit(server):
    gone, busy = Puppet(server, "gone"), Puppet(server, "busy", "--prompt", "slow")
    server.cli("stop", gone.name)
    server.wait_state(busy.pane, "running")
    held = server.json("send", "busy", "later")["message"]

    assert offered(server, "resume", "") == ["gone"]
    assert offered(server, "interrupt", "") == ["busy"]
    assert offered(server, "stop", "") == ["busy", "@all"]
    assert offered(server, "send", "x", "--after=y,b") == ["--after=y,busy"]
    assert offered(server, "stop", "BUSY,") == ["BUSY,@all"]
    assert offered(server, "report", "idle", "--pane", "") == [busy.pane]
    assert held["id"] in offered(server, "outbox", "cancel", "")


def test_every_command_flag_and_choice_is_offered(capsys):
    def words(*line):
        complete(line)
        return {row.split("\t")[0] for row in capsys.readouterr().out.splitlines()}

    assert words("") == words("help", "") == set(COMMANDS)
    for name, command in COMMANDS.items():
        flags = {each.name for each in command.arguments if each.name.startswith("-")}
        assert words(name, "-") == flags | {"--json", "--help"}
        for each in filter(lambda each: each.choices, command.arguments):
            assert words(name, *flags & {each.name}, "") == set(each.choices)
    assert words("run", "claude", "-") == words("spawn", "claude", "--", "-") == set()
    assert "high" in words("spawn", "codex", "--effort", "")
    assert words("record", "kir") == {"kiro"}
    assert words("record", "kiro", "--only", "fresh,f") == {"fresh,failed"}
    assert words("record", "kiro", "--dir", "") == {"<directories>"}
    assert words("hooks", "install", "claude", "cod") == {"codex"}
