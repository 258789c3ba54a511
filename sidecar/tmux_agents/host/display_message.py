"""Shows a line in tmux's message area.

That freezes the panes, so it is only used in answer to a key or a reload.
"""

from __future__ import annotations

from tmux_agents.core.quoting import command, drawn
from tmux_agents.core.text import one_line
from tmux_agents.host.tmux import Tmux


def display_message(tmux: Tmux, text: str, client: str | None = None, seconds: float = 3) -> None:
    # The text goes through an option, because tmux expands the message itself as a format.
    store = command("set-option", "-g", "--", "@agent-message", drawn(one_line(text)))
    words = ["-d", str(int(seconds * 1000)), "#{@agent-message}"]
    # tmux 3.2a has no -c, and shows it to the client that last pressed a key.
    if not client or tmux.batch([store, command("display-message", "-c", client, *words)]):
        tmux.batch([store, command("display-message", *words)])
