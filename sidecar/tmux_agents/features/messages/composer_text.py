"""Whether an agent's composer, or a prompt in its record, holds the text that we pasted."""

from __future__ import annotations

from tmux_agents.core.action_rules import SendRules
from tmux_agents.core.message import comparable, names_picture
from tmux_agents.core.screens.excerpt import TIMEOUT_SECONDS

_LONGEST_PASTE = 500


def goes_by_file(rules: SendRules, text: str) -> bool:
    has_blank_line = not all(line.strip() for line in text.split("\n"))
    is_long = len(text.encode(errors="replace")) > _LONGEST_PASTE
    return rules.long_by_file and (is_long or has_blank_line)


def may_attach_picture(rules: SendRules, text: str) -> bool:
    """Whether the agent will look for a picture's file. It takes no key until it has."""
    return rules.picture is not None and any(map(names_picture, text.split("\n")))


def is_chip_of(rules: SendRules, draft: str, text: str) -> bool:
    """Whether the draft is one paste chip and nothing else, of the size of our text."""
    if rules.chip is None:
        return False
    has_picture = may_attach_picture(rules, text)
    try:
        shown = " ".join((_without_pictures(rules, draft) if has_picture else draft).split())
        found = rules.chip.expression.fullmatch(shown, timeout=TIMEOUT_SECONDS)
    except TimeoutError:
        return False
    if found is None or has_picture:
        # The lines that name pictures are not counted, and nor are some others.
        return found is not None
    sizes, given = {"lines": text.count("\n"), "chars": len(text)}, found.groupdict()
    if "lines" in given and not any(given.values()):
        # A chip that could count lines, and counts nothing, stands for a single line.
        return sizes["lines"] == 0
    return all(given.get(name) in (None, str(n)) for name, n in sizes.items())


def is_text_of(rules: SendRules, shown: str, text: str) -> bool:
    """Whether the agent shows our text and nothing else. It may have attached our pictures."""
    if comparable(shown) == comparable(text):
        return True
    if not may_attach_picture(rules, text):
        return False
    rest = comparable(_without_pictures(rules, " ".join(shown.split())))
    attached = rest != comparable(shown)
    for line in _without_pictures(rules, text).split("\n"):
        if rest.startswith(comparable(line)):
            rest = rest.removeprefix(comparable(line))
        elif not names_picture(line):
            return False
    return attached and not rest


def is_end_of(draft: str, text: str) -> bool:
    """Whether the draft is the end of our text. Its first row may carry a scroll mark."""
    rows = draft.split("\n")[1:]
    shown = comparable("\n".join(rows))
    return len(rows) > 1 and shown != "" and comparable(text).endswith(shown)


def has_text_of(draft: str, text: str) -> bool:
    return comparable(text) in comparable(draft)


def is_remnant_of(draft: str, text: str) -> bool:
    """Whether the draft is a part of the text. Vim's normal mode also keeps the last character."""
    return comparable(draft)[:-1] in comparable(text)


def times_joined_in(prompt: str, text: str) -> int:
    """Count our text in a prompt that the agent has joined from several, each on its own lines."""
    ours, theirs = (
        [line for line in map(comparable, each.split("\n")) if line] for each in (text, prompt)
    )
    return ("\n" + "\n\n".join(theirs) + "\n").count("\n" + "\n\n".join(ours) + "\n")


def _without_pictures(rules: SendRules, text: str) -> str:
    return rules.picture.expression.sub("", text) if rules.picture else text
