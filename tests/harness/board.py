"""The board, as a person uses it."""

import re
import time

from rich.text import Text

from harness.server import Server
from harness.terminal import Terminal
from harness.waiting import wait_for

OPEN = "? help"


def open_popup(server: Server, width: int = 80, height: int = 24) -> Terminal:
    __tracebackhide__ = True
    terminal = server.attach(width, height)
    terminal.keys("C-b", "B")
    terminal.wait_text(OPEN, 30)
    return terminal


def open_in_pane(server: Server, width: int = 80, height: int = 24) -> Terminal:
    __tracebackhide__ = True
    terminal = server.attach(width, height)
    terminal.text(f"clear; {server.launcher} board; echo ended with $?\n")
    terminal.wait_text(OPEN, 30)
    return terminal


def rows(terminal: Terminal) -> tuple[str, ...]:
    """Each is the cursor, a name and a state."""
    found = re.findall(r"^│?(?:(>)| ) (\S+) +[▲✗✓●○·] ([a-z]+)", terminal.screen(), re.MULTILINE)
    return tuple(f"{cursor}{name} {state}" for cursor, name, state in found)


def wait_rows(terminal: Terminal, *wanted: str) -> None:
    __tracebackhide__ = True
    wait_for(lambda: rows(terminal) == wanted, 20, terminal.screen)


def wait_gone(terminal: Terminal, text: str) -> None:
    __tracebackhide__ = True
    wait_for(lambda: text not in terminal.screen(), 20, terminal.screen)


def wait_ready(terminal: Terminal, hint: str) -> None:
    """Wait until the footer's `hint`, such as `y allow`, is bold: then its key counts."""
    __tracebackhide__ = True

    def is_bold() -> bool:
        text = Text.from_ansi(terminal.screen(ansi=True))
        at = text.plain.rfind(hint)
        return any(span.start <= at < span.end and span.style.bold for span in text.spans)

    wait_for(is_bold, 20, terminal.screen)


def press(terminal: Terminal, hint: str, key: str | None = None) -> None:
    """Press the key of a hint in the footer, once it counts."""
    __tracebackhide__ = True
    wait_ready(terminal, hint)
    terminal.keys(key or hint.split(maxsplit=1)[0])


def type_slowly(terminal: Terminal, text: str) -> None:
    """Type as a person does, so that each key arrives by itself."""
    for character in text:
        terminal.text(character)
        time.sleep(0.1)


def let_buttons_settle() -> None:
    """Nothing on the screen says when a key that needs no care can be clicked."""
    time.sleep(0.7)


def click(terminal: Terminal, text: str, button: int = 0, times: int = 1) -> None:
    """Click on the last place that shows the text. The buttons 64 and 65 are the wheel."""
    __tracebackhide__ = True
    terminal.wait_text(text)
    lines = terminal.screen().split("\n")
    row = max(number for number, line in enumerate(lines) if text in line)
    place = f"\x1b[<{button};{lines[row].rindex(text) + 1};{row + 1}"
    for number in range(times):
        time.sleep(0.1 * bool(number))
        terminal.text(f"{place}M" + (f"{place}m" if button == 0 else ""))
