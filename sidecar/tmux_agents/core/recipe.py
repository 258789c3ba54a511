"""How to start an agent: what was asked for, and the command line that it comes to."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from tmux_agents.core.identify import last_value, options

PERMISSIONS = ("ask", "skip")
# Those of `spawn` that take a value.
SPAWN_FLAGS = ("cwd", "name", "model", "effort", "permissions", "prompt", "role", "worktree")
Words = tuple[str, ...]


@dataclass(frozen=True)
class Recipe:
    """`spawn`'s flags, a preset and a kind's defaults all have this shape. None leaves it open."""

    kind: str | None = None
    command: Words | None = None
    cwd: str | None = None
    name: str | None = None
    model: str | None = None
    effort: str | None = None
    permissions: str | None = None
    prompt: str | None = None
    role: str | None = None
    worktree: str | None = None
    split: bool | None = None
    key: str | None = None
    args: Words = ()
    env: Mapping[str, str] = field(default_factory=dict)

    def over(self, base: Recipe) -> Recipe:
        """Arguments and variables add up; anything else that is given here wins."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        given |= {"args": base.args + self.args, "env": {**base.env, **self.env}}
        return replace(base, **given)


@dataclass(frozen=True)
class McpServer:
    command: str
    args: Words = ()
    env: Mapping[str, str] = field(default_factory=dict)
    # The tools that need no approval, and the seconds that a call may take.
    approved: Words = ()
    patience: int | None = None


@dataclass(frozen=True)
class Role:
    prompt: str = ""
    # None sets no limit; empty allows no tool.
    tools: Words | None = None
    mcp_servers: Mapping[str, McpServer] = field(default_factory=dict)


def filled(flags: Sequence[str], value: str) -> list[str]:
    return [flag.replace("{}", value) for flag in flags]


def value_in(arguments: Sequence[str], flags: Sequence[str]) -> str | None:
    """The reverse of `filled`, for one flag and its value."""
    words = [part for flag in flags for part in flag.split("=")]
    value = last_value(arguments, words[0]) if words[1:] == ["{}"] else None
    return value if value and not value.startswith("-") else None


def picked(flags: Sequence[str], arguments: Sequence[str]) -> Words:
    """These flags, with their values. `-c key` wants that key; `--flag ...` takes several."""
    words = [part for word in options(arguments) for part in _spelled_out(word, flags)]
    found: list[str] = []
    for index, word in enumerate(words):
        name, equals, _ = word.partition("=")
        following = list(itertools.takewhile(lambda each: each[:1] != "-", words[index + 1 :]))
        key = "".join(following[:1]).partition("=")[0].strip()
        if f"{name} ..." in flags:
            found += [word] if equals else [word, *following]
        elif name in flags or f"{name} {key}" in flags:
            found += [word] if equals else [word, *following[:1]]
    return tuple(found)


def _spelled_out(word: str, flags: Sequence[str]) -> Words:
    """`--config` is `-c`, and a short flag's value may be joined to it."""
    name, equals, value = word.partition("=")
    if name == "--config" and name not in flags:
        return ("-c", value) if equals else ("-c",)
    joined = word[2:] and any(flag.partition(" ")[0] == word[:2] for flag in flags)
    return (word[:2], word[2:].removeprefix("=")) if joined and " " not in word else (word,)


def briefing(role: Role, *, with_tools: bool) -> str:
    """What to tell an agent of its role. `with_tools` where it cannot be made to keep to them."""
    parts = [role.prompt]
    if with_tools and role.tools is not None:
        parts.append(f"Use only these tools: {', '.join(role.tools) or 'none'}.")
    return "\n\n".join(filter(None, parts))


@dataclass(frozen=True)
class LaunchChoice:
    """A kind or a preset."""

    name: str
    kind: str
    label: str
    key: str | None
    installed: bool
    preset: bool
