"""Builds the command line of one nfx run from the runner's own arguments."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from tmux_agents.core.identify import options

# Linux takes at most 128 KiB in one argument.
_LONGEST_ARGUMENT = 100_000
_SWITCHES = ("--auto", "--yolo", "--no-save")
_RUNNERS_OWN = ("ask", "--stream-json")


@dataclass(frozen=True)
class NfxCommand:
    # The words before `ask`, and after it.
    program: tuple[str, ...]
    flags: tuple[str, ...]
    session: str | None
    # The first message, if the user's arguments give one.
    prompt: str

    def asking(self, session: str | None, prompt: str | None) -> tuple[list[str], bytes]:
        """Return a run's arguments and stdin. With no prompt, it continues a paused recovery."""
        argv = [*self.program, "ask", "--stream-json", *self.flags]
        argv += ["--resume-id", session] if session else []
        if prompt is None:
            return [*argv, "--continue-recovery"], b""
        data = prompt.encode(errors="replace")
        if prompt.startswith("-") or len(data) > _LONGEST_ARGUMENT:
            return argv, data
        return [*argv, prompt], b""


def parse(arguments: Sequence[str]) -> NfxCommand:
    """Parse the runner's arguments.

    They are a count, that many words of nfx's command, and then what `spawn` and the user added.
    """
    count, words = int(arguments[0]), arguments[1:]
    program: list[str] = []
    flags: list[str] = []
    prompt: list[str] = []
    session = None
    rest = iter(enumerate(options(words)))
    before = ""
    for index, word in rest:
        name, equals, value = word.partition("=")
        if name in ("--resume-id", "--add-dir"):
            value = value if equals else next(rest, (0, ""))[1]
            if name == "--add-dir":
                program += [name, value]
            else:
                session = value or None
        elif word in _SWITCHES:
            flags.append(word)
        elif word in _RUNNERS_OWN and not prompt:
            pass
        elif index < count:
            program.append(word)
        elif word.startswith("-") or (flags[-1:] == [before] and _may_take_a_value(before)):
            flags.append(word)
        else:
            prompt.append(word)
        before = word
    prompt += words[len(options(words)) + 1 :]
    return NfxCommand(tuple(program), tuple(flags), session, " ".join(prompt))


def _may_take_a_value(flag: str) -> bool:
    return flag.startswith("-") and "=" not in flag and flag not in _SWITCHES
