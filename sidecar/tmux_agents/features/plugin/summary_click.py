"""The mouse bindings with which a click on the summary opens the board.

The summary starts with a fixed style, and ends with the one in the option `END`. How a binding
tells that a click fell between them depends on the version of tmux:

- From 3.4 the styles make a range of their own, and tmux names it.
- 3.3 ignores them, but gives the click's column, which is compared with where they are drawn.
- 3.2a only says that the click was on status-right. So where the summary starts status-right, the
  second style takes what follows out of that range.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from tmux_agents.core.quoting import command
from tmux_agents.core.tmux_options import GLOBAL, assign
from tmux_agents.features.plugin.badge_placement import SUMMARY
from tmux_agents.features.plugin.key_bindings import open_board

END = "@agent-summary-end"
OPTIONS = ("status-left", "status-right", END)
LISTING = "list-keys -T root"

# conf/formats.conf has the style that starts the summary, `#[range=user|agents]`. These patterns
# have dots in place of the characters that a format would take for its own.
_FROM_START = "..range=user.agents.*"
_FROM_END = "..range=user.after-agents.*"
_INERT_END = "#[range=user|after-agents]"
# Expands to nothing, and tells our bindings from the user's.
_OURS = "#{@agent-placed}"

_BINDING = re.compile(r"^bind-key +(-r +)?-T root +(\S+) +(.*)$", re.MULTILINE)
_STRING = r'"(?:[^"\\]|\\.)*"'
_WRAPPED = re.compile(rf'if-shell -F (?="{re.escape(_OURS)}){_STRING} {_STRING}(?: \{{ (.*) \}})?')
_STRING_OR_SEPARATOR = re.compile(rf"""( (?:\\;){{1,2}} )|{_STRING}|'[^']*'|\\.""")


def bind(
    version: tuple[int, int], options: Mapping[str, str], others: str, listing: str
) -> list[str]:
    """Make the commands that bind the click. Any other click runs what the key was bound to.

    `others` is the user's other formats, and `listing` is what `LISTING` prints.
    """
    theirs = _users_bindings(listing)
    if version >= (3, 4):
        # The end of the summary must take up the range that its start has broken off.
        end = _enclosing_range(options, others)
        conditions = {"MouseDown1Status": "#{==:#{mouse_status_range},agents}"}
    elif version >= (3, 3):
        end = _INERT_END
        conditions = {f"MouseDown1Status{side}": _is_within(side) for side in ("Left", "Right")}
    elif options["status-right"].startswith(SUMMARY) and not _would_notice(theirs):
        end = "#[norange]"
        conditions = {"MouseDown1StatusRight": f"#{{m/r:^{_FROM_START},#{{T:status-right}}}}"}
    else:
        end, conditions = "", {}
    commands = unbind(listing)
    for key, condition in conditions.items():
        flags, does = theirs.get(key, ("", ""))
        ours = command("if-shell", "-F", _OURS + condition, open_board())
        commands.append(f"bind-key {flags}-T root {key} {ours}" + (does and f" {{ {does} }}"))
    return commands + ([assign(GLOBAL, END, end)] if end != options[END] else [])


def unbind(listing: str) -> list[str]:
    """Make the commands that give each key that `bind` took back to its earlier binding."""
    return [
        f"bind-key {flags}-T root {key} {{ {wrapped[1]} }}"
        if wrapped[1]
        else f"unbind-key -T root {key}"
        for flags, key, does in _BINDING.findall(listing)
        if (wrapped := _WRAPPED.fullmatch(does))
    ]


def _users_bindings(listing: str) -> dict[str, tuple[str, str]]:
    """Give each key's flags, and its commands as they are written between braces."""
    bindings = {}
    for flags, key, does in _BINDING.findall(listing):
        if not (wrapped := _WRAPPED.fullmatch(does)):
            bindings[key] = flags, _STRING_OR_SEPARATOR.sub(lambda m: " ; " if m[1] else m[0], does)
        elif wrapped[1]:
            bindings[key] = flags, wrapped[1]
    return bindings


def _would_notice(bindings: Mapping[str, object]) -> bool:
    """Tell whether a binding would act differently if the end of status-right were blank space."""
    return any(key.endswith(("StatusRight", "StatusDefault")) for key in bindings)


def _is_within(side: str) -> str:
    """Make the condition that the mouse is on the summary in status-left or status-right."""
    name = f"status-{side.lower()}"
    drawn = f"#{{T;=/#{{{name}-length}}:{name}}}"
    column = "#{mouse_x}"
    if side == "Right":
        # It ends at the client's edge. If it does not fit, its start is what gets cut.
        column = f"#{{e|-:#{{e|+:{column},#{{w:{drawn}}}}},#{{client_width}}}}"
    start, end = (f"#{{w:#{{s/{rest}//:{drawn}}}}}" for rest in (_FROM_START, _FROM_END))
    is_shown = f"#{{m/r:{_FROM_START},{drawn}}}"
    return f"#{{&&:{is_shown},#{{&&:#{{e|>=:{column},{start}}},#{{e|<=:{column},{end}}}}}}}"


def _enclosing_range(options: Mapping[str, str], others: str) -> str:
    """Give the style of the part of the status line that holds the summary."""
    formats = dict(line.partition(" ")[::2] for line in others.split("\n"))
    whole_lines = " ".join(text for name, text in formats.items() if not name.startswith("@"))
    places = {
        "#[range=right]": options["status-right"],
        "#[range=left]": options["status-left"],
        "#[norange]": whole_lines,
    }
    # If it is in none of them, it may be in the status-right of a single session.
    return next((s for s, text in places.items() if _has_summary(text, formats)), "#[range=right]")


def _has_summary(text: str, formats: Mapping[str, str]) -> bool:
    """Look for the summary in a format, and in the options that it uses, such as a theme's."""
    seen: set[str] = set()
    while names := set(re.findall(r"@[\w-]+", text)) - seen:
        seen |= names
        text = " ".join(formats.get(name, "") for name in names)
    return "@agents-summary" in seen
