"""Parses one command's arguments, using its declaration in `commands.py`."""

from __future__ import annotations

import argparse
from typing import Any, NoReturn

from tmux_agents.core.errors import Failure
from tmux_agents.ui.cli.commands import COMMANDS, FOR_SEVERAL, PASSED_ON, Command


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Failure("usage", f"{message}; see `{self.prog} --help`")


def command_named(name: str) -> Command:
    if name not in COMMANDS:
        import difflib

        actions = COMMANDS["worktree"].arguments[0].choices
        close = [f"worktree {each}" for each in actions if each == name.lower()]
        close += ["usage"] if name.lower() in ("cost", "costs", "quota", "quotas", "tokens") else []
        close += difflib.get_close_matches(name.lower(), COMMANDS, 1)
        hint = f"did you mean `{close[0]}`?" if close else "`tmux-agents help` lists them"
        raise Failure("usage", f"{name!r} is no command; {hint}")
    return COMMANDS[name]


def parser_for(name: str) -> argparse.ArgumentParser:
    command = command_named(name)
    parser = _Parser(prog=f"tmux-agents {name}", description=command.summary, allow_abbrev=False)
    for argument in command.arguments:
        word = argument.name.strip("[]")
        settings: dict[str, Any] = {"help": argument.summary.replace("%", "%%")}
        if argument.choices:
            settings |= {"choices": argument.choices, "type": str.lower}
        if argument.name in PASSED_ON:
            parser.epilog = f"{word}: {argument.summary}"
        elif word.endswith("..."):
            word = word.removesuffix("...")
            parser.add_argument(word.lower(), metavar=word, nargs="*", default=[], **settings)
        elif not word.startswith("-"):
            settings |= {"nargs": "?" if word != argument.name else None}
            parser.add_argument(
                word.lower(), metavar=None if argument.choices else word, **settings
            )
        elif argument.value or argument.choices:
            parser.add_argument(word, metavar=argument.value, **settings)
        else:
            parser.add_argument(word, action="store_true", **settings)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    return parser


def parse(name: str, words: list[str]) -> dict[str, Any]:
    names = [argument.name for argument in command_named(name).arguments]
    agent_args: list[str] = []
    if PASSED_ON[0] in names and "--" in words:
        words, agent_args = words[: words.index("--")], words[words.index("--") + 1 :]
    elif PASSED_ON[1] in names:
        words, agent_args = words[:1], words[2:] if words[1:2] == ["--"] else words[1:]
    last_words: list[str] = []
    if "WORDS..." in names and "--" in words:
        # When it mixes words and flags, argparse takes `-x` for a flag even after `--`.
        words, last_words = words[: words.index("--")], words[words.index("--") + 1 :]
    parser = parser_for(name)
    parsed, extra = parser.parse_known_intermixed_args(words)
    if last_words:
        parsed.words = [*parsed.words, *last_words]
    if extra:
        is_list = name in FOR_SEVERAL and not any(word.startswith("-") for word in extra)
        hint = "; write several agents as A,B, with no blank" if is_list else ""
        quotes = ", and put the text in quotes" if is_list and name == "send" else ""
        parser.error(f"unrecognized arguments: {' '.join(extra)}{hint}{quotes}")
    return {**vars(parsed), "agent_args": agent_args}
