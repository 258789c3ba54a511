"""Why a host cannot be reached, and what the user can do about it."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tmux_agents.core.errors import Failure
from tmux_agents.core.text import one_line, shorten

if TYPE_CHECKING:
    from tmux_agents.agents.host_settings import HostSettings

_SSH_FAILED, _NOT_FOUND = 255, 127
_UPDATE = "update the plugin there, with TPM's prefix + U"


@dataclass(frozen=True)
class Trouble:
    # This is `problem` in the JSON of `hosts`.
    code: str
    cause: str
    remedy: str | None = None

    def __str__(self) -> str:
        return "; ".join(filter(None, (self.cause, self.remedy)))

    @property
    def is_refused_login(self) -> bool:
        """Servers lock out an address that keeps failing to log in."""
        return self.code in ("key", "host_key")


CONNECTING = Trouble("connecting", "the first connection is still being made")
SILENT = Trouble("lost", "it has stopped answering")
RECONFIGURED = Trouble("lost", "its table in config.toml has changed")
NEVER_READY = Trouble(
    "unreachable",
    "tmux-agents did not answer there",
    "check that its login scripts end, and ask nothing",
)
TOO_OLD = Trouble("too_old", "its tmux-agents is too old to be a host", _UPDATE)
TOO_NEW = Trouble("too_new", "its tmux-agents is too new for this one", "update the plugin here")


def same_server(other: str | None) -> Trouble:
    """`other` is the host that already shows its agents, or None for this very server."""
    which = f"the same tmux server as {other}" if other else "this tmux server"
    return Trouble("same_server", f"it is {which}, so its agents are shown only once")


def unreadable(what: object) -> Trouble:
    return Trouble("unreadable", f"it sent something that cannot be used: {_short(what)}", _UPDATE)


def of_refusal(failure: Failure) -> Trouble:
    """Explain a failure that the host's own tmux-agents has reported."""
    if failure.code == "version_mismatch":
        return TOO_OLD
    if failure.code == "no_server":
        return Trouble("no_server", "tmux is not running there", "start it there")
    if failure.code == "host_down":
        return Trouble("lost", "its sidecar has ended")
    return Trouble("no_sidecar", _short(failure))


def of_exit(host: HostSettings, status: int | None, errors: str, *, was_up: bool) -> Trouble:
    """Explain why the link's command has ended, from its status and the end of its stderr."""
    said = _short(errors.strip().rpartition("\n")[2])
    if was_up:
        why = f": {said}" if status == _SSH_FAILED and said else ""
        return Trouble("lost", f"the connection has closed{why}")
    login = f"`{shlex.join(('ssh', *host.ssh))}`" if host.ssh else "ssh"
    if "'for-host' is no command" in errors:
        return TOO_OLD
    if status == _NOT_FOUND:
        remedy = "install the plugin there, or name it with `command`"
        missing = _short(f"`{shlex.join(host.command)}`") if host.command else "tmux-agents"
        return Trouble("no_plugin", f"{missing} was not found there", remedy)
    if "IDENTIFICATION HAS CHANGED" in errors:
        return Trouble("host_key", "its host key has changed", f"run {login} to see ssh's warning")
    if "Host key verification failed" in errors:
        return Trouble("host_key", "its host key is not known", f"run {login} once, and check it")
    if re.search(r"Permission denied \(|Too many authentication failures", errors):
        remedy = f"make {login} work without a password or a passphrase, as with ssh-add"
        return Trouble("key", "it accepts no key of yours", remedy)
    if found := re.search(r"Could not resolve hostname (\S+):", errors):
        remedy = "check the name in config.toml and in ~/.ssh/config"
        return Trouble("unknown_host", f"the name {_short(found[1])} is unknown", remedy)
    return Trouble("unreachable", said or f"its command ended with status {status}")


def _short(what: object) -> str:
    return shorten(one_line(str(what)[:2000]), 200)
