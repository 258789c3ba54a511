"""Forks while a real Claude Code and a real Codex wait, which they do not do in silence."""

import re
import time
from collections.abc import Iterator

from benchmarks.figures import Figure
from benchmarks.servers import SETTLE, Lab, booted, expect_badges


def measure() -> Iterator[Figure]:
    with booted(Lab()) as lab:
        lab.attach()
        lab.load()
        claude, codex = panes = [lab.start("claude"), lab.start("codex-daemon")]
        badges = dict.fromkeys(panes, "idle")
        expect_badges(lab, badges, 60)
        yield Figure("Real Claude and Codex idle: forks", _forks(lab, badges), "a minute")
        for pane, label in ((claude, "Claude"), (codex, "Codex")):
            lab.prompt(pane, "RUN touch x")
            lab.wait_state(pane, "blocked", reason="permission")
            forks = _forks(lab, badges | {pane: "blocked"})
            yield Figure(f"The same, {label} at a permission dialog: forks", forks, "a minute")
            lab.keys(pane, "Escape")
            expect_badges(lab, badges, 20)


def _forks(lab: Lab, badges: dict[str, str]) -> int:
    """The agents use up pids too, so this counts the clients and shells in tmux's own log."""
    lab.tmux("set-option", "-s", "message-limit", 100_000)
    time.sleep(SETTLE)
    lab.tmux("display-message", "-p", "minute-begins")
    time.sleep(60)
    # Newest first.
    log = lab.tmux("show-messages").partition("minute-begins")[0]
    expect_badges(lab, badges)
    # The agents call tmux too, but only the sidecar does so through `source-file`.
    forks = re.findall(r"^\S+ (?:\S+ )?command: (?:source-file|run-shell)", log, re.MULTILINE)
    assert forks, "tmux logged none of the sidecar's commands"
    return len(forks)
