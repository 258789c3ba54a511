"""tmux-resurrect's hooks and its save file, as text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from tmux_agents.core.tmux_options import is_on

SWITCH = "@agents-resurrect"
LOADED = "@resurrect-restore-script-path"
SAVED, RESTORED = "@resurrect-hook-post-save-layout", "@resurrect-hook-post-restore-all"
# A format for `continuum_due_within`.
AUTOMATIC_RESTORE = f"#{{start_time}}\t#{{@continuum-restore}}\t#{{{SWITCH}}}"

# continuum begins a second after the server, and a large save takes a while to restore.
_CONTINUUM_TAKES = 60
_MARK = ": tmux-agents; "
_OUR_HOOK = re.compile(rf"{_MARK}.*? 2>&1(?: &\))? \|\| :\s*;?")
_OUR_LINE = "tmux-agents"
_RECORD = re.compile(r"[\w-]+\t")


class SavedPane(NamedTuple):
    """Where an agent was at a save. Pane ids do not outlive a server."""

    session: str
    window: str
    pane: str
    agent: str
    # Whether a shell would have been left when the agent ended.
    shell: bool

    @property
    def place(self) -> tuple[str, str, str]:
        return self.session, self.window, self.pane


def continuum_due_within(answer: str, now: float) -> float:
    """Return for how many more seconds tmux-continuum may yet bring the agents back by itself."""
    started, restores, switch = answer.split("\t", 2)
    if restores != "on" or not is_on(switch):
        return 0
    return max(0, min(_CONTINUUM_TAKES, int(started) + _CONTINUUM_TAKES - now))


def hooks(launcher: str) -> dict[str, str]:
    """Make our hooks, for bash's `eval`. They succeed silently even if the plugin has gone."""
    quiet = "</dev/null >/dev/null 2>&1"
    return {
        SAVED: f'{_MARK}{launcher} resurrect saved "$1" {quiet} || :',
        RESTORED: f"{_MARK}({launcher} resurrect restored $$ {quiet} &) || :",
    }


def chained(hook: str, ours: str | None) -> str:
    """Join the hooks. The user's goes last, since resurrect adds its arguments at the end."""
    if ours and ours in hook:
        return hook
    theirs = _OUR_HOOK.sub("", hook)
    return "\n".join(filter(None, (ours, theirs)))


def marked(text: str, saved_panes: Sequence[SavedPane]) -> str:
    """Add the agents' panes to the save file, and blank the commands of those panes."""
    places, lines, blanked = {saved_pane.place for saved_pane in saved_panes}, [], False
    for line in text.removesuffix("\n").split("\n"):
        fields = line.split("\t")
        # A pane with several children has a line for each, and a prompt can have many.
        if blanked and not _RECORD.match(line):
            continue
        blanked = _place(fields) in places
        if fields[0] != _OUR_LINE:
            lines.append("\t".join([*fields[:-1], ":"]) if blanked else line)
    lines += ["\t".join((_OUR_LINE, *s.place, s.agent, str(int(s.shell)))) for s in saved_panes]
    return "".join(f"{line}\n" for line in lines)


def saved_panes_in(text: str) -> list[SavedPane]:
    rows = (line.split("\t") for line in text.split("\n"))
    ours = (row for row in rows if row[0] == _OUR_LINE and len(row) == 6)
    return [SavedPane(row[1], row[2], row[3], row[4], row[5] == "1") for row in ours]


def _place(fields: Sequence[str]) -> tuple[str, str, str] | None:
    if fields[0] != "pane" or len(fields) < 8:
        return None
    # Older versions have `:window name` in the fourth field, which moves the pane's index.
    return fields[1], fields[2], fields[6 if fields[3].startswith(":") else 5]
