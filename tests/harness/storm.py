"""The texts of a message storm, and the person who gets in its way."""

import time

from harness.waiting import wait_for
from tmux_agents.core.layout import TYPING

# An obstacle must outlast the hold for typing, which would otherwise hide a gate that ignores it.
LINGER = TYPING + 0.4


def shapes(tag, *, large):
    """Runs of messages, each as it is sent and as the model must get it."""
    same = [
        f"one line {tag}",
        f"first {tag}\n\n  indented\n- listed\n\nlast paragraph",
        f"{tag} é ñ 日本語 한글 🙂 שלום ─│❯ ›",
        f"{tag} #{{host}} #(touch ran) $(touch ran) `touch ran` %1 ~ \"a\" 'b' }} {{ ; \\",
        f"-t {tag} Enter C-c y 1 ends in @",
    ]
    if large:
        same.append("\n".join(f"{tag} {n:04} " + "lorem é " * 21 + "end" for n in range(1000)))
    return [
        *([(text, text)] for text in same),
        [(f"{tag} a\x1b[201~\x03\x04\x1a\x00\x7fb\r\nc\rd", f"{tag} a[201~b\nc\nd")],
        [(f"!touch ran {tag}", f"[from user] !touch ran {tag}")],
        [(f"/clear {tag}", f"[from user] /clear {tag}")],
        [("twice over", "twice over")] * 2,
    ]


class Person:
    """Gets in the way from an attached client, and notes the prompts that are its own."""

    def __init__(self, lab, pane, *, pastes=False):
        self.lab, self.pane, self.said = lab, pane, []
        self.terminal = lab.attach(120, 41)
        # In vim's normal mode, typed letters would be commands.
        self._enter = self.terminal.paste if pastes else self.terminal.text
        lab.tmux("select-window", "-t", pane)

    def drafts(self, tag):
        self._write(f"half a thought {tag}")
        time.sleep(LINGER)
        self._submit(f"half a thought {tag}")

    def is_asked_for_permission(self, tag):
        self.says(f"RUN touch approved-{tag}")
        self._leave_open("permission")
        self.lab.wait_state(self.pane, "idle")
        self.says(f"carry on {tag}")

    def scrolls_back(self, _tag):
        self.terminal.keys("C-b", "[")
        wait_for(lambda: self.lab.format("#{pane_in_mode}", self.pane) == "1")
        time.sleep(LINGER)
        self.terminal.keys("q")

    def opens_a_picker(self, _tag):
        self._write("/model")
        self.terminal.keys("Enter")
        self._leave_open("model_menu")

    def _write(self, text):
        self._enter(text)

        def alone_at_rest():
            row = int(self.lab.format("#{cursor_y}", self.pane))
            draft = self.lab.screen(self.pane).split("\n")[row][2:].strip()
            return draft == text and self.lab.agent(self.pane)["state"] in ("idle", "complete")

        wait_for(alone_at_rest, 30, lambda: self.lab.screen(self.pane))
        # An Enter that closely follows a burst of keys is taken for a part of a paste.
        time.sleep(0.3)

    def _submit(self, text):
        self.terminal.keys("Enter")
        self.said.append(text)
        wait_for(lambda: text in self.lab.prompts(), 30, lambda: self.lab.screen(self.pane))

    def says(self, text):
        self._write(text)
        self._submit(text)

    def _leave_open(self, reason):
        until = time.monotonic() + LINGER
        self.lab.wait_state(self.pane, "blocked", reason=reason)
        time.sleep(max(0.5, until - time.monotonic()))
        assert self.lab.agent(self.pane)["reason"] == reason, self.lab.screen(self.pane)
        self.terminal.keys("Escape")
