"""Finds the last turn in the transcript above the composer, and how it ended."""

from __future__ import annotations

import zlib
from dataclasses import dataclass

from tmux_agents.core.screens.excerpt import TIMEOUT_SECONDS, Excerpt, ExcerptMatch, lowest
from tmux_agents.core.screens.rules import TurnRules
from tmux_agents.core.states import Ending
from tmux_agents.core.text import error_line

# Only the end of a turn is compared, since that is what a small pane still shows.
_COMPARED_CHARACTERS = 120


@dataclass(frozen=True)
class LastTurn:
    excerpt: Excerpt
    # None for a prompt that has no answer yet.
    ending: Ending | None
    fingerprint: str
    reply: Excerpt | None
    # The screen row where it ends.
    row: int
    # The words with which the agent turned down the last input, if it did.
    refusal: str | None = None
    # The text of the error, if it has failed.
    error: str | None = None


def find_turn(rules: TurnRules, above: Excerpt) -> LastTurn | None:
    banner = above.lowest_of(rules.fresh)
    excerpt = above.since(banner.end) if banner else above
    prompt = excerpt.lowest_of(rules.prompt)
    if prompt:
        excerpt = excerpt.since(prompt.start)
    reply = excerpt.lowest_of(rules.reply)
    finished = excerpt.lowest_of(rules.finished)
    interrupted = excerpt.lowest_of(rules.interrupted)
    failed = excerpt.lowest_of(rules.failed)
    last = lowest((interrupted, failed, finished, reply))
    refused = excerpt.lowest_of(rules.refused)
    # A refusal can also look like a reply or a failure, and the line with a turn's time may follow.
    if refused and lowest((refused, interrupted, failed, reply)) is refused:
        row, _ = above.screen.place(refused.end)
        fingerprint = _fingerprint(refused, prompt)
        return LastTurn(excerpt, Ending.INTERRUPTED, fingerprint, None, row, refused.content.text)
    # Under a banner no prompt has scrolled away, so what looks like a reply is a notice.
    if not (prompt or finished or (last and not banner)):
        return None
    ending = Ending.FINISHED if last else None
    if last and last is interrupted:
        ending = Ending.INTERRUPTED
    elif last and last is failed:
        ending = Ending.FAILED
    if prompt and reply and reply.content.start < prompt.end:
        prompt = None
    fingerprint = _fingerprint(prompt, reply, None if last is reply else last)
    row, _ = above.screen.place(max(found.end for found in (prompt, last) if found))
    error = error_line(failed.content.text) if failed and last is failed else None
    return LastTurn(
        excerpt, ending, fingerprint, reply.content if reply else None, row, error=error
    )


def retry_shown(rules: TurnRules, screen: Excerpt) -> str | None:
    """Say which attempt at a call is under way, as in `retrying 6/10`."""
    found = screen.first_of(rules.retrying)
    if found is None:
        return None
    counts = (found.group(name) for name in ("attempt", "limit"))
    return f"retrying {'/'.join(count.text for count in counts if count)}".strip()


def reply_text(rules: TurnRules, reply: Excerpt) -> str:
    """Return the reply without the indentation that lines it up after its bullet."""
    _, indent = reply.screen.place(reply.start)
    text = reply.text
    for aside in rules.aside:
        text = aside.expression.sub("", text, timeout=TIMEOUT_SECONDS)
    first, *rest = text.split("\n")
    lines = [line[:indent].lstrip(" ") + line[indent:] for line in rest]
    return "\n".join([first, *lines]).strip()


def _fingerprint(*parts: ExcerptMatch | None) -> str:
    # Spaces and line breaks move with the pane's width.
    words = "".join(part.content.text for part in parts if part)[-20 * _COMPARED_CHARACTERS :]
    tail = "".join(words.split())[-_COMPARED_CHARACTERS:]
    return f"{zlib.crc32(tail.encode(errors='replace')):08x}"
