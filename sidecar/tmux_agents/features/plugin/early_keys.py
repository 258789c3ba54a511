"""Keys that were pressed before the popup of the prompt or the board could read them.

tmux queues the keys that it reads together with a binding's key, and gives them to the pane, not
to the popup. A key table collects those in a variable. Later ones wait in the popup's terminal.
"""

from __future__ import annotations

import re

TABLE = "agents-early"
VARIABLE = "TMUX_AGENTS_EARLY"
# Stands for a key that the table has no binding for; tmux does not say which it was.
LOST = "\ufffd"

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_NAMED = {
    "Space": " ",
    "Enter": "\r",
    "Tab": "\t",
    "BTab": "\x1b[Z",
    "BSpace": "\x7f",
    "Escape": "\x1b",
    "Up": "\x1b[A",
    "C-c": "\x03",
    "C-j": "\x1b\r",
    "M-Enter": "\x1b\r",
    "Any": LOST,
}


def table() -> list[str]:
    """Make the commands that define the key table."""
    printable = {f'"\\{code:03o}"': chr(code) for code in range(0x21, 0x7F)}
    # Newer tmux gives the pane all that follows a paste's opening bracket, whatever the table.
    shield = {"Any": " ; select-pane -d"}
    return [
        f"bind-key -T {TABLE} -- {key} {{ set-environment -Fgh {VARIABLE} "
        f"'#{{{VARIABLE}}}{text.encode().hex()}' ; switch-client -T {TABLE}"
        f"{shield.get(key, '')} }}"
        for key, text in (printable | _NAMED).items()
    ]


def collected(shown: str) -> bytes:
    """Read the keys from what `show-environment` prints."""
    found = re.fullmatch(rf"{VARIABLE}=((?:[0-9a-f]{{2}})*)\s*", shown)
    return bytes.fromhex(found[1]) if found else b""


def as_meant(typed: str, *, after_draft: bool, with_selection: bool = False) -> str:
    """Give what the terminal would have sent if the prompt had read from the start."""
    before, start, after = typed.partition(_PASTE_START)
    # A paste that began this early has no opening bracket, and only its lines give it away.
    text = before.replace(_PASTE_END, "")
    if _PASTE_END in before or re.search(r"(?<!\x1b)[\r\n].", text, re.DOTALL):
        return _PASTE_START + text + _PASTE_END + start + after
    # A terminal in cooked mode has turned Enter into a line feed.
    typed = re.sub(r"\n\Z", "\r", typed)
    if LOST in before or with_selection or (after_draft and typed != "\r"):
        # The message is not what was typed, so it is shown before it goes.
        return re.sub(r"(?<!\x1b)\r\Z", "", typed)
    return typed
