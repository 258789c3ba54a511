"""The rules for hosts that need no second server."""

import shlex
import subprocess

import pytest

from harness.programs import find_shell
from tmux_agents.agents.config import load_config
from tmux_agents.agents.host_settings import HostSettings
from tmux_agents.features.hosts import troubles, wire
from tmux_agents.features.hosts.commands import command_for
from tmux_agents.features.hosts.host_clock import HostClock
from tmux_agents.features.hosts.translation import Translation


@pytest.fixture
def config_of(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "tmux-agents").mkdir()

    def read(text):
        (tmp_path / "tmux-agents/config.toml").write_bytes(text.encode())
        return load_config()

    return read


@pytest.mark.parametrize(
    "text",
    [
        '[hosts.box]\nssh = "-p 2222 me@build"',
        '\ufeff[hosts.Box]\r\n\r\nssh = " ssh -p 2222 me@build "\r\n',
        '[hosts]\nbox = { ssh = ["-p", "2222", "me@build"] }',
    ],
)
def test_host_is_read_as_people_write_it(config_of, text):
    assert config_of(text).hosts == {"box": HostSettings("box", ("-p", "2222", "me@build"))}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[hosts.box]", 'needs a destination, as in ssh = "box"'),
        ('[hosts.box]\nhost = "b"', "ssh"),
        ('[hosts.box.example.com]\nssh = "b"', "choose a name without dots"),
        ('[hosts."a:b"]\nssh = "b"', "plain word"),
        ('[hosts]\nbox = "build"', "must be a table"),
    ],
)
def test_wrong_host_is_named_with_its_cause(config_of, text, cause):
    [problem] = config_of(text).problems
    assert cause in problem


@pytest.mark.parametrize("shell", ["sh", "zsh", "fish"])
def test_any_login_shell_runs_the_copy_that_tpm_installed(shell, tmp_path):
    copy = tmp_path / ".config/tmux/plugins/tmux-agents/scripts/tmux-agents"
    copy.parent.mkdir(parents=True)
    copy.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    copy.chmod(0o755)
    socket = f"{tmp_path}/it's $here"
    there = command_for(HostSettings("box", ("b",), ("tmux-agents", "-S", socket)), ["link"])[-1]

    env = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
    ran = subprocess.run(
        [find_shell(shell), "-c", there], env=env, capture_output=True, text=True, check=True
    )

    assert ran.stdout.splitlines() == ["-S", socket, "for-host", "link"]


@pytest.mark.parametrize(
    ("command", "with_terminal"),
    [
        ("docker exec -i dev tmux-agents", "docker exec -t -i dev tmux-agents"),
        ("sudo kubectl -n a exec -i p -- ta", "sudo kubectl -n a exec -t -i p -- ta"),
        ("/usr/bin/ssh box ta", "/usr/bin/ssh -t box ta"),
        ("tmux-agents -L exec", "tmux-agents -L exec"),
    ],
)
def test_only_a_person_gets_a_terminal(command, with_terminal):
    host = HostSettings("box", command=tuple(command.split()))
    assert shlex.join(command_for(host, ["link"])) == f"{command} for-host link"
    assert (
        shlex.join(command_for(host, ["view"], terminal=True)) == f"{with_terminal} for-host view"
    )


def test_unknown_name_is_told_from_other_failures():
    said = "ssh: Could not resolve hostname biuld: Name or service not known\r\n"
    found = troubles.of_exit(HostSettings("box", ("biuld",)), 255, said, was_up=False)
    assert (found.code, found.cause) == ("unknown_host", "the name biuld is unknown")


def test_line_is_ours_even_behind_unfinished_chatter():
    assert wire.unframed(b"Welcome" + wire.framed(7, b"{}")[:-1]) == (7, b"{}")
    assert wire.unframed(b"tmux-agents 7 {}") is None


def test_slow_answer_moves_no_timer_and_makes_no_request_last_longer():
    clock = HostClock().after_ping((1000.0, 50.0), (400.0, 7.0), took=0.02)
    assert (clock.shift, clock.uptime_there(55.0)) == (600, 12.0)

    # This answer was on its way back for four seconds.
    slow = clock.after_ping((1008.0, 58.0), (404.0, 11.0), took=4.0)
    assert slow.shift == 600
    assert slow.uptime_there(58.0) <= clock.uptime_there(58.0)


@pytest.mark.parametrize(
    ("there", "here"),
    [
        ("`tmux-agents retry api` plans that", "`tmux-agents retry box:api` plans that"),
        ("`tmux-agents outbox release api`", "`tmux-agents outbox release box:api`"),
        (
            "`tmux-agents outbox resend 0123456789ab`",
            "`tmux-agents outbox resend box:0123456789ab`",
        ),
        ("`tmux-agents diff fix/login` shows", "`tmux-agents diff box:fix/login` shows"),
        ("`attach api` goes there", "`attach box:api` goes there"),
        ("see `tmux-agents doctor`", "see `tmux-agents doctor`"),
    ],
)
def test_command_that_a_host_suggests_names_that_host(there, here):
    assert Translation("box", 0, lambda _: False, "api".__eq__).note(there) == f"on box: {here}"
