"""Names of the tmux options shared with other tools, and the commands that set options."""

from __future__ import annotations

from tmux_agents.core.quoting import command

# An option that holds the shell command for tmux-agents on this server.
LAUNCHER = "@tmux-agents"
# Where a person's keys queue up while a message is pasted.
WAIT_TABLE = "agents-wait"
REPORT = "@agent-report"
REPORT_KIND = "@agent-report-kind"
ATTENTION = "@agent-attention"
SESSION_ATTENTION = "@agent-session-attention"
# The id of the agent that we named a window for, and the name that we gave it.
WINDOW_OWNER = "@agent-window-owner"
WINDOW_NAME = "@agent-window-name"
# The second in which a tmux command last sent keys to a pane that shows a dialog.
KEYS_SENT = "@agent-keys-sent"
JMUX_STATE = "@jmux-agent-state"
JMUX_SINCE = "@jmux-agent-state-since"
JMUX_KIND = "@jmux-agent-kind"
JMUX_ATTENTION = "@jmux-attention"

# Hidden variables of the server's environment. Unlike an option, setting one redraws nothing.
HEARTBEAT = "TMUX_AGENTS_BEAT"
SIDECAR_SOCKET = "TMUX_AGENTS_SOCKET"
# The shell command that asks the running sidecar for the menu, given a time, a client and a pane.
ASK_FOR_MENU = "TMUX_AGENTS_MENU"

_BADGES_HOLD = 50

GLOBAL = "global"
_SCOPES = {"%": ("-p",), "@": ("-w",), "$": ()}


def scope(target: str) -> tuple[str, ...]:
    """Return the flags that select a target, which must be an id or `GLOBAL`.

    Names are not used, because tmux takes an empty or unknown one to mean the active pane.
    """
    return ("-g",) if target == GLOBAL else (*_SCOPES[target[0]], "-t", target)


def assign(target: str, name: str, value: str | None) -> str:
    """Return the command that sets an option on `target`, or unsets it if `value` is None."""
    if value is None:
        return command("set-option", "-qu", *scope(target), name)
    return command("set-option", "-q", *scope(target), "--", name, value)


def assign_hidden(name: str, value: str) -> str:
    return command("set-environment", "-gh", name, value)


def is_on(value: str) -> bool:
    return value.strip().lower() not in ("", "off", "no", "false", "0", "none")


def heartbeat(now: float) -> str:
    """Make the command that vouches for the badges for a while. After that they show `?`."""
    return assign_hidden(HEARTBEAT, str(int(now) + _BADGES_HOLD))
