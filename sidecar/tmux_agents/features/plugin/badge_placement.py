"""Where the badges go in the user's status line, as a function of what is there now."""

from __future__ import annotations

import re
from collections.abc import Mapping

from tmux_agents.core.tmux_options import is_on

SUMMARY = "#{E:@agents-summary}"
WINDOW = "#{E:@agents-window-badge}"
PANE = "#{E:@agents-pane-badge}"
_PLACEHOLDERS = {
    "#{agents_summary}": SUMMARY,
    "#{agents_window}": WINDOW,
    "#{agents_pane}": PANE,
    "#{agents_quota}": "#{E:@agents-quota}",
}
# Expands to nothing. It tells what we placed, and may take back, from what the user placed.
_OURS = "#{@agent-placed}"
# The same for a badge that stands for a placeholder, which the user gets back.
_WAS_PLACEHOLDER = "#{@agent-placeholder}"
_STOCK_RIGHT = (
    '#{?window_bigger,[#{window_offset_x}#,#{window_offset_y}] ,}"#{=21:pane_title}" %H:%M %d-%b-%y'
)
_STOCK_OR_CLOCK = f"#{{?#{{E:@agent-f-cramped}},%H:%M,{_STOCK_RIGHT}}}"
_SUMMARY_ROOM = 130
# A blank when there are no flags, which would leave a mark midway between two windows.
_STOCK_FLAGS = "#{?window_flags,#{window_flags}, }"
# The powerline glyphs or blocks that close a theme's tab. What follows them is drawn beside the
# next window's number, in colours that are meant for the edge and hide text.
_STYLE = r"(?<!#)#\[[^]]*\]"
_EDGE = "[\ue0b0-\ue0d7\u2580-\u259f]"
_TAB_END = re.compile(rf" *(?:{_STYLE})*{_EDGE}(?:{_STYLE}|{_EDGE}| )*\Z")
# A mark ends with #[default], which must then mean the tab's colours.
_IN_TAB = (
    f"#{{?@agent-window-marks,#[push-default],}}{WINDOW}{_OURS}"
    "#{?@agent-window-marks,#[pop-default],}"
)

_WINDOW_FORMATS = ("window-status-format", "window-status-current-format")
_FORMATS = ("status-left", "status-right", *_WINDOW_FORMATS, "pane-border-format")
OPTIONS = (
    *_FORMATS,
    *("status-right-length", "@agent-right-length", "pane-border-status", "@agent-border-status"),
    *("@agents-auto-status", "@agents-pane-border"),
)


def other_formats(listing: str) -> str:
    """Pick the lines of `show-options -g` where the user may have placed a badge."""
    return "\n".join(
        line
        for line in listing.split("\n")
        if line.startswith(("@", "status-format")) and not line.startswith("@agent")
    )


def place(options: Mapping[str, str], others: str) -> dict[str, str]:
    """Give new values for the `OPTIONS` that must change. `others` is the user's other formats.

    It takes ours out and puts them in again, so running it twice changes nothing.
    """
    new = {name: _users_part(options[name]) for name in _FORMATS}
    automatic = is_on(options["@agents-auto-status"])

    def is_placed(badge: str, *names: str) -> bool:
        option = badge.removeprefix("#{E:")
        return option in others or any(option in new[name] for name in names)

    with_summary = automatic and not is_placed(SUMMARY, "status-left", "status-right")
    if with_summary:
        right = _STOCK_OR_CLOCK if new["status-right"] == _STOCK_RIGHT else new["status-right"]
        new["status-right"] = SUMMARY + _OURS + right
    if automatic and not is_placed(WINDOW, *_WINDOW_FORMATS):
        new.update({name: _with_marks(new[name]) for name in _WINDOW_FORMATS})
    border = options["@agents-pane-border"].strip().lower()
    if is_on(border) and not is_placed(PANE, "pane-border-format"):
        new["pane-border-format"] = PANE + _OURS + new["pane-border-format"]
    new |= _length(options, with_summary=with_summary) | _border(options, border)
    return {name: value for name, value in new.items() if value != options[name]}


def taken_out(options: Mapping[str, str]) -> dict[str, str]:
    """Give new values for those `OPTIONS` that hold something of ours."""
    new = {name: _users_part(options[name]) for name in _FORMATS}
    for placeholder, badge in _PLACEHOLDERS.items():
        new = {name: new[name].replace(badge + _WAS_PLACEHOLDER, placeholder) for name in new}
    new |= _length(options, with_summary=False) | _border(options, "off")
    return {name: value for name, value in new.items() if value != options[name]}


def _with_marks(value: str) -> str:
    if end := _TAB_END.search(value):
        return value[: end.start()] + _IN_TAB + end[0]
    flags = _STOCK_FLAGS if value.endswith(_STOCK_FLAGS) else ""
    return value.removesuffix(flags) + WINDOW + _OURS + flags


def _users_part(value: str) -> str:
    value = value.replace(_IN_TAB, "")
    for placeholder, badge in _PLACEHOLDERS.items():
        value = value.replace(badge + _OURS, "").replace(placeholder, badge + _WAS_PLACEHOLDER)
    return value.replace(_STOCK_OR_CLOCK, _STOCK_RIGHT)


def _length(options: Mapping[str, str], *, with_summary: bool) -> dict[str, str]:
    """tmux cuts status-right at its length, so the summary brings its own room."""
    length = int(options["status-right-length"])
    if options["@agent-right-length"] == str(length):
        length -= _SUMMARY_ROOM
    wanted = str(length + _SUMMARY_ROOM * with_summary)
    return {"status-right-length": wanted, "@agent-right-length": wanted if with_summary else ""}


def _border(options: Mapping[str, str], wanted: str) -> dict[str, str]:
    shown = options["pane-border-status"]
    if shown not in ("off", options["@agent-border-status"]):
        return {}
    side = ("bottom" if wanted == "bottom" else "top") if is_on(wanted) else ""
    return {"pane-border-status": side or "off", "@agent-border-status": side}
