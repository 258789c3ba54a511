"""Which keys to bind, given what the user has bound and asked for."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from tmux_agents.core.quoting import command
from tmux_agents.core.tmux_options import ASK_FOR_MENU, LAUNCHER, WAIT_TABLE, is_on
from tmux_agents.features.plugin import early_keys

# action: (default key, what `prefix + ?` says of it)
ACTIONS = {
    "board": ("B", "Open the board, to answer and steer the agents"),
    "next": ("N", "Go to the agent that needs you"),
    "send": ("S", "Send a message to an agent"),
    "spawn": ("A", "Start, resume or stop an agent"),
    "monitor": ("off", "Open the agents' monitor"),
}
# What a new user is told of each key. With the default keys, it all fits in 80 columns.
_IN_BRIEF = {"next": "next agent", "spawn": "start"}
OPTIONS = (*(f"@agents-{action}-key" for action in ACTIONS), "@agents-choose-tree")
LISTINGS = ("list-keys -T prefix", "list-keys -N -P '' -T prefix")
# The start of an option that holds the command to give the user back a key that we took.
DISPLACED = "@agent-displaced-"

_BINDING = re.compile(r"^bind-key +(?:-r +)?-T prefix +(\S+) +(.*)$", re.MULTILINE)
_PREFIXED = re.compile(r" -T prefix +(\S+) ")
_OURS = re.compile(rf"{LAUNCHER}}}'? key ")
_NOTE = re.compile(r"^ *(\S+) +(.*)$", re.MULTILINE)
_TREE_FORMAT = ' -F "#{E:@agents-tree}"'
_PRESSED_IN = "#{q:client_name} #{pane_id}"
_LARGE = "-w #{?#{e|>:#{client_width},100},94%,100%} -h #{?#{e|>:#{client_height},35},90%,100%}"


def bind(options: Mapping[str, str], listing: str, notes: str) -> tuple[list[str], list[str]]:
    """Return the tmux commands to run, and what to tell the user.

    `listing` is from `list-keys`, and `notes` from `list-keys -N`.
    """
    bound = dict(_BINDING.findall(listing))
    ours = [key for key, does in bound.items() if _OURS.search(does)]
    commands = [f"unbind-key -T prefix {key}" for key in ours]
    chosen = {action: options[f"@agents-{action}-key"].strip() for action in ACTIONS}
    openings = {
        "board": open_board(),
        "send": open_prompt(),
        "spawn": _open_menu(),
        "monitor": open_monitor(),
    }
    notices = []
    for action, (default, note) in ACTIONS.items():
        key = chosen[action] or default
        taken = (key in bound and key not in ours) or key in chosen.values()
        if not chosen[action] and taken and is_on(key):
            notices.append(f"prefix + {key} is taken; set @agents-{action}-key to another key")
        elif is_on(key) or key == "0":
            does = openings.get(action) or on_key(action)
            commands.append(command("bind-key", "-N", note, "--", key, does))
    with_badges = is_on(options["@agents-choose-tree"])
    return commands + _trees(bound, dict(_NOTE.findall(notes)), wanted=with_badges), notices


def introduce(prefix: str, notes: str) -> str:
    """Say which keys are bound, from what `list-keys -N` prints. With none, the text is empty."""
    keys = {note.strip(): key for key, note in _NOTE.findall(notes)}
    named = [
        f"{keys[note]} ({_IN_BRIEF.get(action, action)})"
        for action, (_, note) in ACTIONS.items()
        if note in keys
    ]
    if not named or prefix == "None":
        return ""
    listed = " or ".join(filter(None, (", ".join(named[:-1]), named[-1])))
    return f"tmux-agents: press {prefix}, then {listed}"


def is_any_chosen(options: Mapping[str, str]) -> bool:
    return any(options[f"@agents-{action}-key"] for action in ACTIONS)


def remember_displaced(before: str, notes: str, after: str) -> list[str]:
    """Make the commands that save the bindings that ours have replaced, for `unbind`."""
    ours = {key for key, does in _BINDING.findall(after) if _OURS.search(does)}
    noted, commands = dict(_NOTE.findall(notes)), []
    for binding in _BINDING.finditer(before):
        key, does = binding.groups()
        if key in ours and not _OURS.search(does):
            again = _bind_key(key, noted) + binding[0].removeprefix("bind-key")
            commands.append(command("set-option", "-g", DISPLACED + key.encode().hex(), again))
    return commands


def unbind(listing: str, notes: str, displaced: Iterable[str]) -> list[str]:
    """Make the commands that undo `bind`. A key that the user has since rebound is left alone."""
    bound = dict(_BINDING.findall(listing))
    theirs = {key for key, does in bound.items() if not _OURS.search(does)}
    return [
        *(f"unbind-key -T prefix {key}" for key in bound.keys() - theirs),
        *(f"unbind-key -aq -T {table}" for table in (early_keys.TABLE, WAIT_TABLE)),
        *(again for again in displaced if theirs.isdisjoint(_PREFIXED.findall(again)[:1])),
        *_trees(bound, dict(_NOTE.findall(notes)), wanted=False),
    ]


def rebound(options: Mapping[str, str], listing: str) -> dict[str, str]:
    """For each action, give the key that the user chose for it, if that now does something else."""
    theirs = {key for key, does in _BINDING.findall(listing) if not _OURS.search(does)}
    chosen = {action: options[f"@agents-{action}-key"].strip() for action in ACTIONS}
    return {action: key for action, key in chosen.items() if key in theirs}


def explain(complaint: str, options: Mapping[str, str]) -> str:
    """Add the option at fault to tmux's complaint about one of our commands."""
    for action in ACTIONS:
        option = f"@agents-{action}-key"
        if complaint.endswith(f"unknown key: {options[option].strip()}"):
            return f"{complaint}; set {option} to a key such as N or M-n"
    return f"{complaint}; check your @agents-* options"


def on_key(action: str, *words: str) -> str:
    """Make the tmux command that runs an action for the client that pressed a key."""
    return command("run-shell", "-b", _run_action(action, *words))


def _run_action(action: str, *words: str) -> str:
    # Any output or failure would put the pane in view mode.
    arguments = " ".join(("key", action, _PRESSED_IN, *words))
    return f"#{{{LAUNCHER}}} {arguments} >/dev/null 2>&1 || true"


def _open_menu() -> str:
    """Ask a sidecar that is known to be well directly. See `server/menu_pipe.py`."""
    asking = f"#{{{ASK_FOR_MENU}}}"
    ask = f"#{{?#{{&&:#{{T:@agent-f-up}},{asking}}},{asking},false}} #{{T:@agent-f-now}}"
    either = f"{ask} {_PRESSED_IN} >/dev/null 2>&1 || {_run_action('spawn')}"
    return command("run-shell", "-b", either)


def open_popup(action: str) -> str:
    """Make a menu entry's tmux command, which runs `action` in a popup."""
    size = "-w #{?#{e|>:#{client_width},100},96,100%} -h #{?#{e|>:#{client_height},22},19,100%}"
    return _popup(action, size)


def open_monitor() -> str:
    return _popup("monitor", _LARGE)


def open_board(first: str = "", key: str = "") -> str:
    """Make the tmux commands that open the board. `first` is the id of the agent to start on,
    and `key` is the board's letter for an action to begin on that agent.

    Keys that came before its popup are dropped: they cannot be meant for a dialog that it shows.
    """
    drop = f"set-environment -gu {early_keys.VARIABLE}"
    return _shielding_the_pane(f"{drop} ; {_display_popup('board', _LARGE, first, *key)}")


def open_prompt(first: str = "") -> str:
    """Make the tmux commands that open the prompt. `first` is the id of the chosen agent."""
    size = "-w #{?#{e|>:#{client_width},100},96,100%} -h #{?#{e|>:#{client_height},23},20,100%}"
    return _shielding_the_pane(_display_popup("send", size, first))


def _popup(action: str, size: str) -> str:
    return command("run-shell", "-b", "-C", _display_popup(action, size))


def _display_popup(action: str, size: str, *words: str) -> str:
    """tmux opens the popup itself: while Python started, keys would go to the pane."""
    arguments = " ".join(("key", action, "#{client_name}", "#{pane_id}", *words))
    # In cooked mode, a terminal drops the end of a long line.
    program = f"'stty -icanon -icrnl -isig -ixon -echo; exec '#{{q:{LAUNCHER}}}' {arguments}'"
    return f"display-popup -E {size} {program}"


def _shielding_the_pane(opening: str) -> str:
    """Make the commands that collect a client's keys until `opening` has opened a popup."""
    popup = (
        "#{?pane_input_off,,select-pane -e -t '#{pane_id}' ; }"
        "set-option -u -t '#{session_id}' assume-paste-time ; switch-client -T '#{key-table}' ; "
        f"{opening}"
    )
    steps = (
        # The timer puts the popup behind every key that tmux has read, for the table to collect.
        command("run-shell", "-b", "-d", "0.001", "-C", popup),
        command("set-environment", "-gh", early_keys.VARIABLE, ""),
        # Keys in a burst would pass for a paste, which skips key tables.
        "set-option assume-paste-time 0",
        f"switch-client -T {early_keys.TABLE}",
    )
    return " ; ".join(steps)


def _trees(bound: Mapping[str, str], notes: Mapping[str, str], *, wanted: bool) -> list[str]:
    """Only plain `choose-tree` bindings are touched; one with the user's own format is not."""
    commands = []
    for key, does in bound.items():
        plain = does.replace(_TREE_FORMAT, "")
        new = plain + _TREE_FORMAT * wanted
        if re.fullmatch(r"choose-tree( -[GNrswZ]+)*", plain) and new != does:
            commands.append(f"{_bind_key(key, notes)} -T prefix {key} {new}")
    return commands


def _bind_key(key: str, notes: Mapping[str, str]) -> str:
    # `list-keys` quotes a key such as `#` or `M-{`, and `list-keys -N` does not.
    note = notes.get(key) or notes.get(re.sub(r"""^\\(.)$|^["'](.+)["']$""", r"\1\2", key))
    return command("bind-key", "-N", note) if note else "bind-key"
