"""Recognizes an agent from its command line, and reads flags from that line."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

# A Mac's framework Python runs as `Python`, or as `PythonT` if it is free-threaded.
_INTERPRETER = re.compile(r"node(js)?|bun|deno|python[\d.]*t?|PythonT?|(ba|da|z|k|fi)?sh|perl|ruby")
# Nix, npm and release archives each add their own prefix or suffix to a program's name.
_DRESSING = re.compile(r"^\.+|(-(un)?wrapped_*|-(x86_64|aarch64).*|\.(exe|[cm]?js|py|sh))+$")
_VERSION = re.compile(r"\d+\.\d")
_TAKES_A_VALUE = frozenset({"-r", "--require", "--import", "-X", "-W"})
# Only the first word counts. A later one could be the value of a flag that the profile lacks.
_ANY_WORD = "*"
_INLINE_CODE = re.compile(r"-[a-z]*c|-e|--eval")


@dataclass(frozen=True)
class ProcessRules:
    """The `[process]` table of a profile."""

    names: tuple[str, ...] = ()
    scripts: tuple[str, ...] = ()
    # Folders in which the program is named for its version.
    version_folders: tuple[str, ...] = ()
    # Names that other programs have too. They count only with one of `scripts` in the command.
    aliases: tuple[str, ...] = ()
    headless_flags: tuple[str, ...] = ()
    headless_commands: tuple[str, ...] = ()
    value_flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Invocation:
    """The program that a command line runs. For an interpreter, that is the script."""

    path: str
    arguments: tuple[str, ...]
    interpreted: bool

    def is_of(self, rules: ProcessRules) -> bool:
        if _program_name(self.path) in rules.names:
            return True
        folder, _, name = self.path.rpartition("/")
        if _VERSION.match(name) and folder.endswith(tuple(f"/{f}" for f in rules.version_folders)):
            return True
        if _program_name(self.path) in rules.aliases:
            return _is_script(self.path, rules) or any(
                _is_own_code(word, rules) for word in self.arguments
            )
        return self.interpreted and _is_script(self.path, rules)

    def is_headless(self, rules: ProcessRules) -> bool:
        """Return whether this is a one-shot run or a subcommand, which has no composer."""
        # An interpreter that runs under the agent's name has the script among its arguments.
        words = [word for word in options(self.arguments) if not _is_own_code(word, rules)]
        if any(word in rules.headless_flags for word in words):
            return True
        if _ANY_WORD in rules.headless_commands and words and not words[0].startswith("-"):
            return True
        for before, word in zip(("", *words), words, strict=False):
            if not word.startswith("-") and before not in rules.value_flags:
                return word in rules.headless_commands
        return False


def invocation(argv: Sequence[str]) -> Invocation | None:
    if not argv:
        return None
    if not _INTERPRETER.fullmatch(_program_name(argv[0])):
        return Invocation(argv[0], tuple(argv[1:]), interpreted=False)
    for index, word in enumerate(argv[1:], 1):
        if _INLINE_CODE.fullmatch(word):
            return None
        if not word.startswith("-") and argv[index - 1] not in _TAKES_A_VALUE:
            return Invocation(word, tuple(argv[index + 1 :]), interpreted=True)
    return None


def options(arguments: Sequence[str]) -> Sequence[str]:
    """Return the arguments before `--`. What follows it is a prompt."""
    return arguments[: arguments.index("--")] if "--" in arguments else arguments


def flag_values(arguments: Sequence[str], *flags: str) -> list[str]:
    """Return the values of `--flag value` and `--flag=value`, in order."""
    words = options(arguments)
    values = []
    for before, word in zip(("", *words), words, strict=False):
        flag, equals, value = word.partition("=")
        if before in flags:
            values.append(word)
        elif equals and flag in flags:
            values.append(value)
    return values


def last_value(arguments: Sequence[str], *flags: str) -> str | None:
    return next(reversed(flag_values(arguments, *flags)), None)


def _is_script(path: str, rules: ProcessRules) -> bool:
    return any(f"/{part}/" in path for part in rules.scripts)


def _is_own_code(argument: str, rules: ProcessRules) -> bool:
    return bool(rules.aliases) and argument.endswith(".js") and _is_script(argument, rules)


def _program_name(path: str) -> str:
    return _DRESSING.sub("", path.rpartition("/")[2])
