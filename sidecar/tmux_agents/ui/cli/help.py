"""The `help` command, which prints text for people or JSON for programs."""

from __future__ import annotations

from tmux_agents import __version__
from tmux_agents.core.errors import CODES
from tmux_agents.core.states import State
from tmux_agents.ui.call import Call
from tmux_agents.ui.cli.commands import COMMANDS, EVENTS, GROUPS, Command
from tmux_agents.ui.cli.parser import parser_for

_USAGE = "usage: tmux-agents [-L NAME | -S PATH] COMMAND [--json]"
_MORE = (
    "`tmux-agents help COMMAND` shows a command's arguments and flags.\n"
    "New here? `tmux-agents demo` lets you try it all on stand-in agents."
)


def show_help(call: Call) -> int:
    if name := call.arguments["command"]:
        text = parser_for(name).format_help().rstrip()
    else:
        text = "\n\n".join([_USAGE, *map(_listed, GROUPS), _MORE])
    everything = {
        "version": __version__,
        "note": "Later releases add commands, flags, fields, codes and events: accept new ones.",
        "flags": ["-L", "-S", "--json", "--version", "--help"],
        "commands": [_describe(name, command) for name, command in COMMANDS.items()],
        "states": list(State),
        "error_codes": [{"code": code, "summary": summary} for code, summary in CODES.items()],
        "events": [{"t": kind, "summary": summary} for kind, summary in EVENTS.items()],
    }
    return call.show(everything, text)


def _listed(group: str) -> str:
    column = max(map(len, COMMANDS))
    members = {name: each for name, each in COMMANDS.items() if each.group == group}
    rows = (f"  {name:<{column}}  {command.summary}" for name, command in members.items())
    return "\n".join([f"{group}:", *rows])


def _describe(name: str, command: Command) -> dict[str, object]:
    described = [vars(argument) for argument in command.arguments]
    return {
        "name": name,
        "group": command.group,
        "summary": command.summary,
        "arguments": [each for each in described if not each["name"].startswith("-")],
        "flags": [each for each in described if each["name"].startswith("-")],
    }
