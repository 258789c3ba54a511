"""The lines on a link. Each has a channel, which stands for one connection to the host's sidecar.

The first line on a channel is a request, and the lines that come back are that sidecar's own. An
empty line closes the channel.
"""

from __future__ import annotations

# This grows when two releases can no longer work together. A new request or field needs no change.
PROTOCOL = 1
# On this channel the host says that it is ready, or why it cannot be, and that it is still reading.
CONTROL = 0
LONGEST_LINE = 4 << 20
# This tells our lines from whatever a login script prints. JSON never has its first byte.
MARK = b"\x1etmux-agents "


def framed(channel: int, line: bytes = b"") -> bytes:
    return b"%s%d %s\n" % (MARK, channel, line)


def unframed(line: bytes) -> tuple[int, bytes] | None:
    """Return the channel and what it carries, or None for a line that is not ours."""
    _, mark, rest = line.rpartition(MARK)
    channel, _, payload = rest.partition(b" ")
    return (int(channel), payload) if mark and channel.isdigit() and len(channel) < 20 else None
