"""Writes the first message for an agent that takes over another's work. Its size is bounded."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tmux_agents.core.message import names_picture
from tmux_agents.core.text import counted, headline, one_line, printable, redact

GO_ON = (
    "Look at the present state of the files, and then continue the task from where it was left. "
    "Do not repeat work that is done. If it is finished, say so and wait."
)
# These count characters, with the marks that quote them.
_TASK, _ONE_TURN, _ALL_TURNS, _PATH = 4000, 3000, 12_000, 200
_MOST_TURNS, _MOST_FILES = 12, 50
# Of a longer text only the start is used, since a cut could hide that its end is a secret.
_LONGEST_REDACTED = 100_000
# Agents attach the file after an `@`, load the skill after a `$`, and change mode at these words.
_MENTION = re.compile(r"@(?=\S)|\$(?=[A-Za-z])")
_KEYWORD = re.compile(r"\b(ultra)(?=think|plan|review|code)", re.IGNORECASE)
_WIDE = {"@": "\uff20", "$": "\uff04"}
# Claude Code also looks for a picture's name before each path that follows on the same line.
_PICTURE_BEFORE_PATH = re.compile(r"(?i:\.(?:png|jpe?g|gif|webp))['\"]?(?= +/)")
_TITLE, _OPENING = "Take over", "You are taking over from another coding agent"
_NEXT = "\n\n## What to do next\n\n"
_EARLIER = re.compile(rf"{_TITLE}: .*\n\n{_OPENING}")
_QUOTE = re.compile(
    r"^(?:## The task\n|The user:|(?P<agent>The agent:))(?P<text>(?:\n>.*)+)", re.MULTILINE
)


@dataclass(frozen=True)
class Words:
    """What the user or the agent said at one time."""

    by_user: bool
    text: str


@dataclass(frozen=True)
class Work:
    """What another agent has done so far."""

    label: str
    said: Sequence[Words]
    directory: str
    branch: str | None = None
    # Each changed file's path with a note on it, or None if git cannot tell.
    files: Sequence[tuple[str, str]] | None = None
    # What they are compared with, if not the last commit.
    base: str | None = None
    # Why its last turn is unfinished.
    unfinished: str | None = None


def hand_over(work: Work, next_step: str | None, new_branch: str | None) -> str:
    """`next_step` is the user's own text, and stays as it is. All else is made harmless."""
    said = _unfolded(work.said)
    first = next((n for n, each in enumerate(said) if each.by_user), None)
    task = "" if first is None else said[first].text
    on_branch = f", on the branch {_line(work.branch)}" if work.branch else ""
    place = f"It worked in `{_line(work.directory, 1000)}`{on_branch}."
    sections = {
        "The task": _quoted(task, _TASK) if task else "It is not on record.",
        "The last turns": _last_turns(said[0 if first is None else first + 1 :], work),
        "The directory": f"{place} {moved(new_branch) if new_branch else 'So do you.'}",
        "The files changed": _files(work),
    }
    body = "\n\n".join(f"## {title}\n\n{text}" for title, text in sections.items() if text)
    inert = _inert(body)
    opening = f"{_OPENING}, {_line(work.label)}. The quoted lines are from its conversation."
    if any(wide in inert for wide in _WIDE.values()):
        opening += " Read \uff20 and \uff04 as the usual at sign and dollar sign."
    # The first line becomes the new agent's task in `list`, and so a merge's commit message.
    title = _inert(f"{_TITLE}: {headline(task) or 'unfinished work'}")
    return f"{title}\n\n{opening}\n\n{inert}{_NEXT}{next_step or GO_ON}"


def moved(branch: str) -> str:
    """Tell an agent in a new worktree to leave the paths alone that earlier turns name."""
    return _inert(
        f"You now work in a new git worktree, on the branch {_line(branch)}, which has a copy of "
        "the changes so far. Use your current directory, and change nothing in the earlier one."
    )


def _unfolded(said: Sequence[Words]) -> list[Words]:
    """If the work began with a hand-over, put the messages that it quotes in its place."""
    if not (said and _EARLIER.match(said[0].text)):
        return list(said)
    body, _, next_step = said[0].text.partition(_NEXT)
    quoted = [
        Words(not each["agent"], re.sub(r"(?m)^> ?", "", each["text"]).strip())
        for each in _QUOTE.finditer(body)
    ]
    own = [] if next_step.strip() in ("", GO_ON) else [Words(by_user=True, text=next_step)]
    return [*quoted, *own, *said[1:]]


def _last_turns(said: Sequence[Words], work: Work) -> str:
    parts: list[str] = []
    for each in reversed(said[-_MOST_TURNS:]):
        part = f"{'The user' if each.by_user else 'The agent'}:\n{_quoted(each.text, _ONE_TURN)}"
        if sum(map(len, parts)) + len(part) > _ALL_TURNS:
            break
        parts.insert(0, part)
    if left_out := len(said) - len(parts):
        parts.insert(0, f"({counted(left_out, 'earlier message')} left out.)")
    if work.unfinished:
        parts.append(f"Its last turn is unfinished: {work.unfinished}.")
    return "\n\n".join(parts)


def _files(work: Work) -> str:
    if work.files is None:
        return "They are not known, since git does not tell of that directory."
    since = f"the branch left {_line(work.base)}" if work.base else "the last commit"
    if not work.files:
        return f"None, since {since}."
    lines = [f"- `{_line(path)}` ({_line(note)})" for path, note in work.files[:_MOST_FILES]]
    if len(work.files) > _MOST_FILES:
        lines.append(f"- and {len(work.files) - _MOST_FILES} more")
    return "\n".join([f"Since {since}, from the top of the repository:", *lines])


def _quoted(text: str, limit: int) -> str:
    """Quote a text without its credentials. Of one that is too long, keep the start and the end."""
    clean = redact(printable(text[:_LONGEST_REDACTED])).strip()
    quoted = "\n".join(f"> {line}".rstrip() for line in clean.split("\n"))
    if len(text) > _LONGEST_REDACTED:
        return f"{quoted[:limit]}\n> [The rest is left out.]"
    if len(quoted) <= limit:
        return quoted
    return f"{quoted[: limit // 2]}\n> [A part is left out.]\n> {quoted[-limit // 2 :]}"


def _line(text: str, limit: int = _PATH) -> str:
    line = redact(one_line(text[: 10 * limit]))
    return line if len(line) <= limit else f"{line[:limit]}…"


def _inert(text: str) -> str:
    """Keep an agent from acting on what the text only mentions."""
    text = _KEYWORD.sub(r"\1-", _MENTION.sub(lambda found: _WIDE[found[0]], text))
    lines = _PICTURE_BEFORE_PATH.sub(r"\g<0>,", text).split("\n")
    return "\n".join(f"{line} (a file)" if names_picture(line) else line for line in lines)
