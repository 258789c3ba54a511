"""Whether an agent's composer holds the text that we pasted."""

from __future__ import annotations

from tmux_agents.core.action_rules import SendRules
from tmux_agents.core.message import comparable
from tmux_agents.core.screens.excerpt import TIMEOUT_SECONDS

_LONGEST_PASTE = 500


def goes_by_file(rules: SendRules, text: str) -> bool:
    has_blank_line = not all(line.strip() for line in text.split("\n"))
    is_long = len(text.encode(errors="replace")) > _LONGEST_PASTE
    return rules.long_by_file and (is_long or has_blank_line)


def is_chip_of(rules: SendRules, draft: str, text: str) -> bool:
    """Whether the draft is one paste chip and nothing else, of the size of our text."""
    if rules.chip is None:
        return False
    try:
        found = rules.chip.expression.fullmatch(" ".join(draft.split()), timeout=TIMEOUT_SECONDS)
    except TimeoutError:
        return False
    sizes = {"lines": text.count("\n"), "chars": len(text)}
    shown = found.groupdict() if found else {}
    if "lines" in shown and not any(shown.values()):
        # A chip that could count lines, and counts nothing, stands for a single line.
        return sizes["lines"] == 0
    return bool(found) and all(shown.get(name) in (None, str(n)) for name, n in sizes.items())


def is_text_of(draft: str, text: str) -> bool:
    return comparable(draft) == comparable(text)


def is_end_of(draft: str, text: str) -> bool:
    """Whether the draft is the end of our text. Its first row may carry a scroll mark."""
    rows = draft.split("\n")[1:]
    shown = comparable("\n".join(rows))
    return len(rows) > 1 and shown != "" and comparable(text).endswith(shown)


def has_text_of(draft: str, text: str) -> bool:
    return comparable(text) in comparable(draft)
