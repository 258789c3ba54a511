"""Types that describe how to start an agent, and functions that fill in and read its flags."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from tmux_agents.core.identify import last_value, options

PERMISSIONS = ("ask", "skip")
_STRICTNESS = ("skip", "auto", "ask")
# This ends the first message of an agent that takes its role in no other way.
ACKNOWLEDGE_ROLE = (
    "That is your role from now on. Acknowledge it in one line, then wait for your task."
)
# The flags of `spawn` that take a value.
SPAWN_FLAGS = (
    "cwd",
    "name",
    "model",
    "effort",
    "permissions",
    "prompt",
    "role",
    "worktree",
    "base",
)
Words = tuple[str, ...]


@dataclass(frozen=True)
class Recipe:
    """Launch settings from `spawn`'s flags, a preset or a kind's defaults. None means unset."""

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
    new_worktree: bool | None = None
    base: str | None = None
    split: bool | None = None
    key: str | None = None
    args: Words = ()
    env: Mapping[str, str] = field(default_factory=dict)

    def over(self, base: Recipe) -> Recipe:
        """Merge this recipe over `base`. Arguments and variables add up; other values replace."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        given |= {"args": base.args + self.args, "env": {**base.env, **self.env}}
        if self.worktree is not None or self.new_worktree is not None:
            # These two answer one question.
            given |= {"worktree": self.worktree, "new_worktree": self.new_worktree}
        return replace(base, **given)

    @property
    def wants_worktree(self) -> bool:
        return self.worktree is not None or bool(self.new_worktree)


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
    """Read a flag's value back from `arguments`. This is the reverse of `filled`."""
    words = [part for flag in flags for part in flag.split("=")]
    value = last_value(arguments, words[0]) if words[1:] == ["{}"] else None
    return value if value and not value.startswith("-") else None


def picked(flags: Sequence[str], arguments: Sequence[str]) -> Words:
    """Return the listed flags that occur in `arguments`, with their values.

    In `flags`, `-c key` matches only that key, and `--flag ...` takes several values.
    """
    words = [part for word in options(arguments) for part in _normalize_flag(word, flags)]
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


def _normalize_flag(word: str, flags: Sequence[str]) -> Words:
    """Rewrite `--config` as `-c`, and split a short flag from a value that is joined to it."""
    name, equals, value = word.partition("=")
    if name == "--config" and name not in flags:
        return ("-c", value) if equals else ("-c",)
    joined = word[2:] and any(flag.partition(" ")[0] == word[:2] for flag in flags)
    return (word[:2], word[2:].removeprefix("=")) if joined and " " not in word else (word,)


def is_looser(permissions: str | None, than: str | None) -> bool:
    """Whether both are known, and the first lets an agent do more without asking."""
    return bool(permissions and than and _STRICTNESS.index(permissions) < _STRICTNESS.index(than))


def briefing(role: Role, *, with_tools: bool) -> str:
    """Return the text that tells an agent its role.

    `with_tools` also lists the allowed tools, for an agent that cannot be restricted to them.
    """
    parts = [role.prompt]
    if with_tools and role.tools is not None:
        parts.append(f"Use only these tools: {', '.join(role.tools) or 'none'}.")
    return "\n\n".join(filter(None, parts))


@dataclass(frozen=True)
class LaunchChoice:
    """A kind or a preset that the user can choose to launch."""

    name: str
    kind: str
    label: str
    key: str | None
    installed: bool
    preset: bool
