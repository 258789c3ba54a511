"""Finds the paths and the names that would identify the user on a screen."""

from __future__ import annotations

import contextlib
import os
import pwd
import socket

from tmux_agents.ui.record.redaction import Identity


def own_identity() -> Identity:
    host, home = socket.gethostname(), os.path.expanduser("~")
    names = {host, host.partition(".")[0], os.environ.get("USER"), os.environ.get("LOGNAME")}
    homes = {home, os.path.realpath(home)}
    with contextlib.suppress(KeyError):
        account = pwd.getpwuid(os.getuid())
        # An agent may greet the user by name. Initials and particles identify nobody.
        full_name = account.pw_gecos.partition(",")[0]
        names |= {account.pw_name, *(word for word in full_name.split() if len(word) > 2)}
    return Identity(tuple(sorted(homes - {"/"})), tuple(sorted(filter(None, names))))
