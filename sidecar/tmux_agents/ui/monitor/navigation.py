"""The keys that move through the view and edit its filter. The board has them too."""

from __future__ import annotations

from tmux_agents.core.text import one_line
from tmux_agents.ui.monitor.view import MonitorView, Page
from tmux_agents.ui.terminal.input_decoder import Key, Paste

_FAR = 1 << 30
# How far each key moves down, and to the right.
_STEPS = {
    **dict.fromkeys(("Up", "k"), (-1, 0)),
    **dict.fromkeys(("Down", "j"), (1, 0)),
    **dict.fromkeys(("Left", "h"), (0, -20)),
    **dict.fromkeys(("Right", "l"), (0, 20)),
    "Home": (-_FAR, 0),
    "End": (_FAR, 0),
}
MOVING_KEYS = (*_STEPS, "PPage", "NPage")


def move(view: MonitorView, key: str) -> None:
    """Act on one of `MOVING_KEYS`."""
    view.move(*_STEPS.get(key, (view.page_rows * (1 if key == "NPage" else -1), 0)))


def toggle(view: MonitorView, page: Page) -> None:
    view.open(Page.TABLE if view.page is page else page)


def begin_filter(view: MonitorView) -> None:
    view.open(Page.TABLE)
    view.typing = True


def edit_filter(view: MonitorView, event: Key | Paste) -> None:
    if isinstance(event, Paste):
        view.narrow(view.filter + one_line(event.text[:200]))
    elif event.text:
        view.narrow(view.filter + event.text if event.text.isprintable() else view.filter)
    elif event.name in MOVING_KEYS:
        move(view, event.name)
    elif event.name in ("BSpace", "C-h"):
        view.narrow(view.filter[:-1])
    elif event.name in ("Escape", "C-u"):
        view.narrow("")
    view.typing = not (isinstance(event, Key) and event.name in ("Enter", "Escape"))


def go_back(view: MonitorView) -> bool:
    """Close the page, or else clear the filter. Return False if there was neither."""
    if view.page is not Page.TABLE:
        view.open(Page.TABLE)
    elif view.filter:
        view.narrow("")
    else:
        return False
    return True
