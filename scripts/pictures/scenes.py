"""The keys that each picture presses in the demo, and what each of its frames must show."""

from __future__ import annotations

from collections.abc import Iterator

from pictures.demo_client import DemoClient
from pictures.drawing import Frame
from pictures.palettes import LIGHT

_DARK_THEME = {
    "status-style": "bg=colour237,fg=colour252",
    "window-status-format": " #I #W ",
    "window-status-current-format": "#[bg=colour111,fg=colour16] #I #W ",
    "window-status-separator": "",
    "mode-style": "bg=colour239,fg=colour255",
    "pane-active-border-style": "fg=colour250",
}


def board(client: DemoClient) -> Iterator[Frame]:
    def frame(key: str, caption: str, seconds: float, *patterns: str) -> Frame:
        return Frame(client.screen_with(*patterns), key=key, caption=caption, seconds=seconds)

    client.set_options(_DARK_THEME)
    client.press("C-b", "3", "C-b", "B")
    opening = "See every agent, and what each one asks."
    yield frame("prefix + B", opening, 4, "> limiter +▲", "2 LASTS", "y allow")
    client.press("y")
    allowing = "Allow that command once. The next question comes up."
    yield frame("y", allowing, 3.5, "limiter +●", "> checkout +▲", "signed cookie")
    client.press("2")
    for step in ("▸ Bash: pytest", "✓ Finished"):
        yield frame("2", "Pick an answer, and watch the agent go on.", 2, "> checkout", step)
    client.press("Down")
    yield frame("↓", "See why a turn failed.", 2.8, "> links +✗", "overloaded")
    client.press("s")
    client.screen_with("Enter send")
    client.type("Try again")
    yield frame("s", "Write it a message.", 1.8, "Try again")
    client.press("Enter")
    yield frame("Enter", "Send it, without leaving the board.", 2.2, "> links", "> Try again")
    client.press("q")
    yield frame("q", "Back at work, the status line keeps count.", 3, "0 start", "1 api +[●▲]")


def monitor(client: DemoClient) -> Iterator[Frame]:
    client.command("send", "guide", "Now deploy the guide")
    client.screen_with("▲3")
    client.command("send", "guide", "Then update the changelog")
    client.resize(120, 30)
    client.tmux("set-option", "-g", "status", "off")
    client.tmux("new-window", str(client.folder / "bin/tmux-agents"), "monitor")
    client.tmux("set-option", "-w", "pane-border-status", "off")
    client.screen_with("limiter: details")
    client.press("Down", "Down")
    yield Frame(client.screen_with("guide: details", "~/docs", "update the changelog", "q quit"))


def status_line(client: DemoClient) -> Iterator[Frame]:
    client.resize(80, 13)
    client.press("C-b", "1")
    blocked = Frame(client.screen_with("▲ limiter blocked", "Allow this", r"1:api▲\*"), LIGHT)
    client.resize(80, 9)
    client.set_options(_DARK_THEME)
    client.press("C-b", "w")
    yield Frame(client.screen_with("api@rate-limits", "1 api +▲", "4 docs"))
    yield blocked
