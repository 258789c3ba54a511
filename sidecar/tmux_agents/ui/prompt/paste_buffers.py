"""Lists and reads tmux's paste buffers, without changing them or their order."""

from __future__ import annotations

import os
import re
from functools import partial

from tmux_agents.core.errors import Failure
from tmux_agents.core.quoting import command
from tmux_agents.core.text import one_line, shorten, size_of
from tmux_agents.features.plugin.setup import ask_exactly
from tmux_agents.host.tmux import Tmux
from tmux_agents.ui.prompt.insertion import Insertion, Source, check_room

_NAME_CELLS = 16


def list_buffers(tmux: Tmux) -> list[Source]:
    """List the buffers, the latest first."""
    # A name can hold any character, while tmux escapes the tabs and newlines of a sample.
    end = os.urandom(8).hex()
    row = f"#{{buffer_size}}\t#{{buffer_sample}}\t#{{buffer_name}}{end}"
    [listing] = ask_exactly(tmux, [command("list-buffers", "-F", row)])
    sources = []
    for line in listing.split(end)[:-1]:
        size, sample, name = line.lstrip("\n").split("\t", 2)
        start = re.sub(r"\\(.)", lambda m: " " if m[1] in "nrt" else m[0], sample)
        cells = (shorten(one_line(name), _NAME_CELLS), size_of(int(size)), start)
        sources.append(Source(cells, partial(_read, tmux, name, int(size))))
    if not sources:
        raise Failure("not_found", "tmux has no buffers. Copy some text in copy mode first.")
    return sources


def _read(tmux: Tmux, name: str, size: int) -> Insertion:
    origin = f"the buffer {shorten(one_line(name), _NAME_CELLS)}"
    check_room(origin, size)
    # tmux takes a final semicolon for the end of the command.
    done = tmux.call(["save-buffer", "-b", re.sub(r";\Z", r"\\;", name), "-"])
    if done.returncode:
        raise Failure("not_found", f"tmux no longer has {origin}.")
    return Insertion(origin, done.stdout.decode(errors="replace"), is_block=False)
