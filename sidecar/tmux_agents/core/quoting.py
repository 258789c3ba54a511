"""Escapes text for tmux's command parser, formats and styles."""

from __future__ import annotations

import re

# All of ASCII but letters, digits, space and `_./-`; and the bytes that are not UTF-8, since tmux
# takes 0xFF for the end of its input.
_SPECIAL = re.compile(r"[\x00-\x1f!-,:-@\[-^`{-\x7f\udc80-\udcff]")


def quoted(text: str) -> str:
    """Quote text so that tmux reads it unchanged, as one word of a command."""
    return '"' + _SPECIAL.sub(lambda m: f"\\{ord(m[0]) & 0xFF:03o}", text) + '"'


def command(*words: str) -> str:
    return " ".join((words[0], *map(quoted, words[1:])))


def drawn(text: str) -> str:
    """Escape text that tmux will draw, where `#[…]` would change the style."""
    return text.replace("#", "##")


def expanded_once(text: str) -> str:
    """Escape an argument that tmux expands as a format. Expansion leaves `##[` as it is."""
    return re.sub(r"#+(\[?)", lambda m: m[0] if m[1] else m[0] * 2, text)
