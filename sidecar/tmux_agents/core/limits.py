"""Limits on messages and waits. Front ends check them too, so that a refusal comes at once."""

from __future__ import annotations

from tmux_agents.core.errors import Failure

MESSAGE_BYTES = 256 << 10
WAITING_MESSAGES = 1000
# The longest that one MCP call may wait, in seconds.
LONGEST_WAIT = 3600


def check_size(text: str) -> None:
    # A lone surrogate stands for a byte that was not UTF-8.
    if len(text.encode(errors="replace")) > MESSAGE_BYTES:
        hint = "put it in a file, and send the file's path"
        raise Failure("prompt_too_large", f"a message holds at most 256 KiB; {hint}")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise Failure("usage", "the message is not UTF-8; convert it, as with iconv") from None
