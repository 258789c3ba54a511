"""The monitor's terminal application, which handles keys and draws the view."""

from __future__ import annotations

import contextlib
import threading

from rich.style import Style
from rich.text import Text
from textual import events
from textual.app import App, ComposeResult
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from tmux_agents.client.observer import Observer
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.states import State
from tmux_agents.core.text import one_line
from tmux_agents.ui.monitor.feed import Feed, FeedUpdate
from tmux_agents.ui.monitor.view import MonitorView, Page

_FAR = 1 << 30
_PAGES = {"enter": Page.DETAILS, "v": Page.SCREEN}
# How far each key moves down, and to the right.
_STEPS = {
    **dict.fromkeys(("up", "k"), (-1, 0)),
    **dict.fromkeys(("down", "j"), (1, 0)),
    **dict.fromkeys(("left", "h"), (0, -20)),
    **dict.fromkeys(("right", "l"), (0, 20)),
    "home": (-_FAR, 0),
    "end": (_FAR, 0),
}


class FeedMessage(Message):
    def __init__(self, news: FeedUpdate | Failure) -> None:
        super().__init__()
        self.news = news


class GoToResult(Message):
    def __init__(self, problem: str) -> None:
        super().__init__()
        self.problem = problem


class ViewWidget(Widget):
    """Draws the view. It is laid out once per frame, however many changes came before."""

    def __init__(self, view: MonitorView) -> None:
        super().__init__()
        self._view = view
        self._lines: list[Text] | None = None

    def redraw(self) -> None:
        self._lines = None
        self.refresh()

    def render_line(self, y: int) -> Strip:
        console = self.app.console
        if self._lines is None:
            self._lines = self._view.lines(console)
        line = self._lines[y] if y < len(self._lines) else Text()
        # `render` leaves out the style of a line that has no spans.
        base = Style.parse(line.style) if isinstance(line.style, str) else line.style
        return Strip(line.render(console)).adjust_cell_length(self.size.width).apply_style(base)


class Monitor(App[Failure], inherit_bindings=False):
    # The palette can save a screenshot, and a selection is copied to tmux's buffers.
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    CSS = "ViewWidget { height: 100%; }"

    def __init__(self, observer: Observer, first: FeedUpdate, *, in_popup: bool) -> None:
        super().__init__(ansi_color=True)
        self._observer, self._in_popup = observer, in_popup
        self._view = MonitorView(first)
        self._widget = ViewWidget(self._view)
        self._feed = Feed(observer, first, lambda news: self._post_from_thread(FeedMessage(news)))

    def compose(self) -> ComposeResult:
        yield self._widget

    def on_mount(self) -> None:
        self._view.width, self._view.height = self.size
        self._show()
        self._feed.start()
        self.set_interval(1, self._show)

    def on_resize(self, event: events.Resize) -> None:
        self._view.width, self._view.height = event.size
        self._show()

    def on_feed_message(self, message: FeedMessage) -> None:
        if isinstance(message.news, FeedUpdate):
            self._view.take(message.news)
        elif message.news.code == "no_server":
            self.exit(message.news)
        else:
            self._view.trouble = f"Not up to date: {message.news}"
        self._show()

    def on_go_to_result(self, result: GoToResult) -> None:
        if self._in_popup and not result.problem:
            self.exit()
        self._view.notice = result.problem
        self._show()

    def on_key(self, event: events.Key) -> None:
        view, key = self._view, event.key
        view.notice = ""
        if key == "ctrl+c":
            self.exit()
        elif view.typing and event.is_printable:
            view.narrow(view.filter + (event.character or ""))
        elif key in _STEPS:
            view.move(*_STEPS[key])
        elif key in ("pageup", "pagedown"):
            view.move(view.page_rows * (1 if key == "pagedown" else -1))
        elif view.typing:
            self._edit_filter(key)
        else:
            self._command(key)
        self._show()

    def on_paste(self, event: events.Paste) -> None:
        if self._view.typing:
            self._view.narrow(self._view.filter + one_line(event.text[:200]))
            self._show()

    def on_click(self, event: events.Click) -> None:
        self._view.point_at(event.screen_y)
        self._show()

    def on_mouse_scroll_down(self) -> None:
        self._view.move(1)
        self._show()

    def on_mouse_scroll_up(self) -> None:
        self._view.move(-1)
        self._show()

    def _edit_filter(self, key: str) -> None:
        view = self._view
        view.typing = key not in ("enter", "escape")
        if key == "backspace":
            view.narrow(view.filter[:-1])
        elif key in ("escape", "ctrl+u"):
            view.narrow("")

    def _command(self, key: str) -> None:
        view = self._view
        if key in _PAGES:
            view.open(Page.TABLE if view.page is _PAGES[key] else _PAGES[key])
        elif key == "slash":
            view.open(Page.TABLE)
            view.typing = True
        elif key == "g" and view.selected:
            threading.Thread(target=self._go_to, args=[view.selected], daemon=True).start()
        elif key == "escape" and view.page is not Page.TABLE:
            view.open(Page.TABLE)
        elif key == "escape" and view.filter:
            view.narrow("")
        elif key == "q" or (key == "escape" and self._in_popup):
            self.exit()

    def _go_to(self, agent: AgentInfo) -> None:
        problem = ""
        if agent.state is State.EXITED:
            problem = f"{agent.name} has exited; `tmux-agents resume` brings it back"
        else:
            try:
                self._observer.go_to(agent.id)
            except (Failure, OSError) as failure:
                problem = str(failure)
        self._post_from_thread(GoToResult(problem))

    def _post_from_thread(self, message: Message) -> None:
        # The event loop may have closed.
        with contextlib.suppress(RuntimeError):
            self.post_message(message)

    def _show(self) -> None:
        self._feed.look_at(self._view.focus, self._view.depth)
        self._widget.redraw()
