"""Finds a shell's last command and its output in a pane's text, by the look of its prompt.

tmux does not say where prompts are. The one that waits for input shows what the others look like.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

# The sign that ends a prompt, or that begins it as oh-my-zsh's arrow does. `50% ` is not one.
_PROMPT = re.compile(r"(?P<lead>.{0,200}?)(?P<sign>[$#>»λ\u276f\u279c\ue0b0]|(?<!\d)%)(?:\s|$)")
# The start of a prompt that stays when the directory changes, such as `(venv) ann@box`.
_USER_AND_HOST = re.compile(r".*?\w@[\w.-]+")
_ENVIRONMENT = re.compile(r"^\(\S+\) ")


def last_command(lines: Sequence[str]) -> list[str] | None:
    """Return the lines from the last command to the end of its output, or None if it is unclear.

    The last of `lines` must be the one that the cursor is on.
    """
    if not (lines and (prompt := _PROMPT.match(lines[-1]))):
        return None
    end = len(lines) - 1
    for start in reversed(range(end)):
        earlier = _PROMPT.match(lines[start])
        if not (earlier and _look(earlier) == _look(prompt)):
            continue
        output = lines[start + 1 : end]
        if output and _heads_the_prompt(output[-1], lines[start - 1] if start else "", prompt):
            output = output[:-1]
        if _has_command(earlier, prompt) or "".join(output).strip():
            return [lines[start], *output]
        # Someone only pressed Enter here.
        end = start
    return None


def _look(prompt: re.Match[str]) -> tuple[str, str]:
    """Give what the prompts of one shell have in common."""
    lead = _ENVIRONMENT.sub("", prompt["lead"])
    if user := _USER_AND_HOST.match(lead):
        lead = user[0]
    # Directories, clocks and exit statuses change.
    return re.sub(r"\d+", "0", re.sub(r"[~/]\S*", "/", lead)), prompt["sign"]


def _heads_the_prompt(line: str, above_earlier: str, prompt: re.Match[str]) -> bool:
    """Tell whether `line` is the first of a prompt of two lines, whose second is only a sign."""
    is_bare = not any(map(str.isalnum, prompt["lead"]))
    start = line.split()[:1]
    is_place = bool(re.search(r"[~/@]| on ", line))
    return is_bare and is_place and start == above_earlier.split()[:1]


def _has_command(earlier: re.Match[str], prompt: re.Match[str]) -> bool:
    typed = earlier.string[earlier.end() :]
    # What follows a wide gap is a prompt on the right.
    return bool(typed[:3].strip()) and earlier.string.rstrip() != prompt.string.rstrip()
