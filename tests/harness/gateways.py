"""For remote agents: stand-ins for docker and similar programs, and a real sshd on loopback."""

import contextlib
import getpass
import shlex
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness.server import Server
from harness.tmux import run
from harness.waiting import wait_for

# Runs what follows the word `box` on a terminal of its own, and notes any signal that it gets.
_RELAY = r"""#!/usr/bin/env python3
import os, pty, signal, sys
def note(number, _):
    open(os.path.join(os.environ["HOME"], "signals"), "a").write(f"{number}\n")
for number in (signal.SIGTERM, signal.SIGINT, signal.SIGCONT):
    signal.signal(number, note)
words, size = sys.argv[sys.argv.index("box") + 1 :], os.get_terminal_size()
if os.path.basename(sys.argv[0]) == "ssh":
    words = ["sh", "-c", " ".join(words)]
pty.spawn(["sh", "-c", f'stty cols {size[0]} rows {size[1]}; exec "$@"', "sh", *words])
"""
_SSHD = Path("/usr/sbin/sshd")


def install(server: Server, *names: str) -> None:
    for name in names:
        (server.folder / "bin" / name).write_text(_RELAY)
        (server.folder / "bin" / name).chmod(0o755)


@contextlib.contextmanager
def sshd(server: Server) -> Iterator[list[str]]:
    """Gives the `ssh` command that logs in, with the server's environment and scratch home."""
    if not (_SSHD.exists() and Path("/run/sshd").is_dir()):
        pytest.skip("needs openssh-server, and its folder /run/sshd")
    if Path("/proc/self/uid_map").read_text().split()[2] == "1":
        pytest.skip("sshd cannot drop its privileges in a sandbox that only a user made; use root")
    folder = server.folder / "ssh"
    folder.mkdir()
    for key in ("host", "user"):
        run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], server.env)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    variables = shlex.join("=".join(pair) for pair in server.env.items())
    (folder / "login").write_text(
        f"cd {server.work}\nexec env -i {variables} TERM=$TERM "
        'bash -c "${SSH_ORIGINAL_COMMAND:-exec bash -l}"\n'
    )
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "sshd").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {folder}/user.pub\nAuthenticationMethods publickey\nPermitUserRC no\n"
        f"SetEnv HOME={server.home}\nForceCommand sh {folder}/login\n"
    )
    (folder / "client").write_text(
        f"HostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\nBatchMode yes\n"
        f"IdentityFile {folder}/user\nIdentitiesOnly yes\nUserKnownHostsFile {folder}/known\n"
    )
    log = folder / "log"
    log.touch()
    with subprocess.Popen([_SSHD, "-D", "-f", folder / "sshd", "-E", log], env={}) as daemon:
        try:
            wait_for(lambda: "listening" in log.read_text(), 20, log.read_text)
            yield ["ssh", "-F", str(folder / "client"), "-t", "box"]
        finally:
            daemon.terminate()
