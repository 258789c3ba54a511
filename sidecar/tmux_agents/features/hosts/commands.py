"""The command lines that run tmux-agents on a host."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tmux_agents.core.tmux_options import LAUNCHER

if TYPE_CHECKING:
    from tmux_agents.agents.host_settings import HostSettings

# ssh keeps the first value that it finds for an option, so these win over the user's config.
_ALWAYS = (
    "ServerAliveInterval=5",
    "ServerAliveCountMax=3",
    "ConnectTimeout=15",
    # The user's own logins may forward ports, or start something. Ours must do neither.
    "ClearAllForwardings=yes",
    "RemoteCommand=none",
    "PermitLocalCommand=no",
    # A master that is running is used. One that we began would end, or outlive us, with the link.
    "ControlMaster=no",
)
# ssh would end with "Connection closed".
_ATTENDED = ("LogLevel=ERROR",)
_UNATTENDED = ("BatchMode=yes", "ForwardAgent=no", "ForwardX11=no")
# ssh runs a command without the user's profile, which is where these get on PATH.
_FOLDERS = "$HOME/.local/bin:/usr/local/bin:/opt/homebrew/bin:/home/linuxbrew/.linuxbrew/bin"
_TPM_FOLDERS = (
    "$HOME/.tmux",
    "${XDG_CONFIG_HOME:-$HOME/.config}/tmux",
    "${XDG_DATA_HOME:-$HOME/.local/share}/tmux",
)
_CONTAINERS = ("docker", "podman", "nerdctl", "kubectl")


def command_for(host: HostSettings, words: Sequence[str], *, terminal: bool = False) -> list[str]:
    """Run `tmux-agents for-host WORDS` there. No word may need quotes.

    With `terminal`, a person is there to answer ssh, and the command gets a terminal.
    """
    words = ["for-host", *words]
    if not host.ssh:
        return [*(_with_terminal(host.command) if terminal else host.command), *words]
    program, *rest = host.command or ("tmux-agents",)
    if program == "tmux-agents":
        there = ["sh", "-c", _finding_script(rest, words)]
    else:
        # The login starts in the home folder, and a quoted `~` would not be expanded.
        program = f".{program[1:]}" if program.startswith("~/") else program
        there = [*(_with_terminal([program, *rest]) if terminal else [program, *rest]), *words]
    options = (*_ALWAYS, *(_ATTENDED if terminal else _UNATTENDED))
    flags = [word for option in options for word in ("-o", option)]
    return ["ssh", *flags, *host.ssh, "-t" if terminal else "-T", shlex.join(there)]


def _finding_script(server_flags: Sequence[str], words: Sequence[str]) -> str:
    """Prefer the copy that is loaded in tmux there, wherever it is installed.

    The login shell may be fish or csh, so this has no newline, backslash or `!`.
    """
    flags, arguments = shlex.join(server_flags), " ".join(words)
    copies = " ".join(f'"{each}/plugins/tmux-agents/scripts/tmux-agents"' for each in _TPM_FOLDERS)
    return (
        f'PATH="$PATH:{_FOLDERS}"; export PATH; '
        f"loaded=$(tmux {flags} show-options -gqv {LAUNCHER} 2>/dev/null); "
        f'[ -z "$loaded" ] || eval "exec $loaded {arguments}"; '
        f'for copy in "$(command -v tmux-agents)" {copies}; '
        f'do [ -x "$copy" ] && exec "$copy" {flags} {arguments}; done; exit 127'
    )


def _with_terminal(command: Sequence[str]) -> list[str]:
    """The link's command must not ask for a terminal, so add the flag where we know it."""
    names = [word.rpartition("/")[2] for word in command]
    if "exec" in names and any(name in _CONTAINERS for name in names[: names.index("exec")]):
        at = names.index("exec") + 1
    elif "ssh" in names:
        at = names.index("ssh") + 1
    else:
        return list(command)
    return [*command[:at], "-t", *command[at:]]
