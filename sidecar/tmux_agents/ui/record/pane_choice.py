"""Chooses the pane to record: the one that is named, the one with that agent, or from a list."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from tmux_agents.core.errors import Failure
from tmux_agents.core.text import one_line, redact, shorten
from tmux_agents.ui.record.asking import ask, columns, say, say_wrapped
from tmux_agents.ui.record.panes import Candidate

_LONGEST_WORD = 24


def choose_pane(
    candidates: Mapping[str, Candidate], kind: str, named: str | None, own: str | None
) -> Candidate:
    if named is not None:
        if named == own:
            raise Failure("usage", f"{named} is this pane; run the agent in another one")
        if named not in candidates:
            raise Failure("not_found", f"there is no pane {named!r}; give a pane id, such as %3")
        return candidates[named]
    others = [each for pane, each in candidates.items() if pane != own]
    if not others:
        raise Failure("not_found", f"there is no other pane; start {kind} in one, and try again")
    matching = [each for each in others if kind in each.kinds]
    if len(matching) == 1:
        return matching[0]
    say_wrapped(
        f"{kind} runs in several panes." if matching else f"No pane is recognised as {kind}."
    )
    return _from_list(matching or others)


def described(candidate: Candidate) -> str:
    """Say where a pane is, and what runs in it."""
    pane, place = candidate.pane.id, candidate.pane.place
    where = f" ({place.session}:{place.index}.{place.pane_index})" if place else ""
    words = candidate.commands[0] if candidate.commands else ["a shell"]
    # The longer arguments are paths, prompts and settings.
    short = [os.path.basename(word) or word if word.startswith("/") else word for word in words]
    running = " ".join(word for word in short if len(word) <= _LONGEST_WORD)
    where += f" in {candidate.folder}" if candidate.folder else ""
    return one_line(f"{pane}{where}: {redact(running)}")


def _from_list(candidates: Sequence[Candidate]) -> Candidate:
    answers = {each.pane.id: each for each in candidates}
    for number, each in enumerate(candidates, 1):
        say(shorten(f"{number:>3}  {described(each)}", columns()))
        answers[str(number)] = each
    while (answer := ask("Which one is to be recorded? (a number, or q to quit) ")) not in answers:
        if answer.lower() == "q":
            raise EOFError
        say(f"Type a number from 1 to {len(candidates)}.")
    return answers[answer]
