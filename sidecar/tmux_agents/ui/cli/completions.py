"""Computes shell completions. The shells' scripts only pass the line on, so they never go stale."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from typing import Any

from tmux_agents.client.sidecar_client import SidecarClient
from tmux_agents.core.errors import Failure
from tmux_agents.core.states import State
from tmux_agents.core.text import one_line
from tmux_agents.features.teamwork.target_lists import ALL
from tmux_agents.host.installation import CONF
from tmux_agents.host.paths import ServerPaths, server_socket
from tmux_agents.ui.call import Call
from tmux_agents.ui.cli.commands import COMMANDS, FOR_SEVERAL, PASSED_ON, Argument

# Maps each possible word to its description.
Offers = dict[str, str]
# These markers tell the shell's script to complete files or directories itself.
_FILES, _DIRECTORIES = "<files>", "<directories>"
_EVERYWHERE = (Argument("--json", "print one JSON object"), Argument("--help", "say how to use it"))
_BEFORE_COMMAND = (
    Argument("-L", "the tmux server with this socket name", "SOCKET_NAME"),
    Argument("-S", "the tmux server at this socket", "PATH"),
    Argument("--version", "print the version"),
)


def completions(call: Call) -> int:
    path = os.path.join(CONF, "completions", f"tmux-agents.{call.arguments['shell']}")
    with open(path, encoding="utf-8") as file:
        script = file.read()
    return call.show({"script": script}, script.rstrip())


_EXAMPLES = {"--since": ("today", "yesterday", "7d", "30d")}


def complete(words: Sequence[str]) -> int:
    """Print each word that could replace the last one, with a tab and its summary."""
    *before, current = _rejoined(words)
    # bash makes three words of `--flag=value`; the others leave it as one.
    before = [part for word in before if word != "=" for part in _split(word)]
    *flag, current = _split("" if current == "=" else current)
    line = _Line([*before, *flag])
    argument = line.awaiting or line.next_argument
    kept = "".join(f"{name}=" for name in flag)
    if line.is_passed_on:
        return 0
    if current.startswith("-") and not line.awaiting:
        offers = {name: each.summary for name, each in line.flags.items()}
    else:
        offers = _values(line, argument) if argument else {}
    if argument and _takes_list(line, argument):
        done, comma, current = current.rpartition(",")
        kept += done + comma
        listed = done.casefold().split(",")
        offers = {word: said for word, said in offers.items() if word.casefold() not in listed}
    for word, summary in offers.items():
        if word in (_FILES, _DIRECTORIES):
            print(word)
        elif word.startswith(current):
            print(f"{kept}{word}\t{one_line(summary)}")
    return 0


def _rejoined(words: Sequence[str]) -> list[str]:
    """bash makes three words of `api,@all`, and replaces only what starts at the `@`.

    It does the same with `box:api`, whose parts belong together.
    """
    joined: list[str] = []
    for word in words:
        if joined and (joined[-1] == "@" or word == ":" or (word and joined[-1].endswith(":"))):
            joined[-1] += word
        elif joined and joined[-1].endswith(",") and word == "@":
            joined[-1] = word
        else:
            joined.append(word)
    return joined


def _takes_list(line: _Line, argument: Argument) -> bool:
    name = argument.name.strip("[]")
    return name in ("--until", "--after", "--only") or (
        name == "TARGET" and line.given[0] in FOR_SEVERAL
    )


def _split(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]


class _Line:
    """A lenient parse of the words before the cursor."""

    def __init__(self, words: Sequence[str]) -> None:
        self.given: list[str] = []
        self.values: dict[str, str] = {}
        # The flag whose value comes next.
        self.awaiting: Argument | None = None
        self.is_passed_on = "--" in words
        for word in words:
            if self.awaiting:
                self.values[self.awaiting.name], self.awaiting = word, None
            elif flag := self.flags.get(word):
                self.awaiting = flag if flag.value or flag.choices else None
            elif not self.given and word.startswith(("-L", "-S")):
                self.values[word[:2]] = word[2:]
            else:
                self.given.append(word)
        following = self.next_argument
        self.is_passed_on |= following is not None and following.name == PASSED_ON[1]

    @property
    def _arguments(self) -> Sequence[Argument]:
        if not self.given:
            return _BEFORE_COMMAND
        return COMMANDS[self.given[0]].arguments if self.given[0] in COMMANDS else ()

    @property
    def flags(self) -> dict[str, Argument]:
        return {a.name: a for a in (*self._arguments, *_EVERYWHERE) if a.name.startswith("-")}

    @property
    def next_argument(self) -> Argument | None:
        if not self.given:
            return Argument("COMMAND", "")
        plain = [each for each in self._arguments if not each.name.startswith("-")]
        repeated = [each for each in plain if each.name.endswith("...]")]
        return next(iter(plain[len(self.given) - 1 :] + repeated), None)

    def ask(self, op: str, key: str, **arguments: object) -> list[dict[str, Any]]:
        """Ask a running sidecar for a list, which is empty if none answers soon.

        None is started.
        """
        path = self.values.get("-S")
        paths = ServerPaths(server_socket(self.values.get("-L"), path and os.path.expanduser(path)))
        with contextlib.suppress(Failure):
            return list((SidecarClient(paths).ask_if_running(op, 2, arguments) or {}).get(key, ()))
        return []


def _values(line: _Line, argument: Argument) -> Offers:
    command = line.given[0] if line.given else ""
    match command, argument.name.strip("[.]"):
        case _, "COMMAND":
            return {name: each.summary for name, each in COMMANDS.items()}
        case _, "-S" | "--cwd" | "--dir" as flag:
            return {_FILES if flag == "-S" else _DIRECTORIES: ""}
        case _, "--until":
            return dict.fromkeys(State, "")
        case _, "STATE":
            return dict.fromkeys([*(s for s in State if s is not State.EXITED), "clear"], "")
        case "action", "NAME":
            from tmux_agents.agents.config import load_config

            return {name: each.command for name, each in load_config().actions.items()}
        case "worktree", "TARGET":
            return _worktrees(line, line.given[1].lower())
        case "fork", "--kind":
            return _configured(line, "KIND_OR_PRESET")
        case "record", "KIND" | "--only" as name:
            return _for_record(line, name)
        case "hooks", "KIND":
            from tmux_agents.features.integrations.catalog import INTEGRATIONS

            return dict.fromkeys(INTEGRATIONS, "")
        case (
            _,
            "KIND"
            | "KIND_OR_PRESET"
            | "TEAM"
            | "--kind"
            | "--role"
            | "--effort"
            | "--host" as name,
        ):
            return _configured(line, name)
        case _, name:
            return dict.fromkeys(_EXAMPLES.get(name, argument.choices), "") or _live(
                line, command, name
            )
    return {}


def _configured(line: _Line, name: str) -> Offers:
    from tmux_agents.agents.config import load_config

    config = load_config()
    kinds = {kind: profile.label for kind, profile in config.profiles.items()}
    if name == "TEAM":
        return {team.name: ", ".join(team.agents) for team in config.teams.values()}
    if name == "--host":
        return {each.name: " ".join(each.ssh or each.command) for each in config.hosts.values()}
    if name == "--role":
        return dict.fromkeys(config.roles, "")
    if name == "--effort":
        # Without `--kind`, the name of a fork's target usually begins with its kind.
        what = line.values.get("--kind", "".join(line.given[1:2])).lower()
        what = what if what in config.presets or what in kinds else what.rpartition("-")[0]
        kind = config.presets[what].kind if what in config.presets else what
        return dict.fromkeys(config.profiles[kind].launch.efforts if kind in kinds else (), "")
    presets = {preset: f"a preset for {each.kind}" for preset, each in config.presets.items()}
    return kinds if name == "--kind" else kinds | presets


def _for_record(line: _Line, name: str) -> Offers:
    from tmux_agents.ui.record.steps import STEPS

    if name == "--only":
        return {step.name: step.label for step in STEPS}
    return _configured(line, "--kind")


def _worktrees(line: _Line, action: str) -> Offers:
    from tmux_agents.features.worktrees.removing.trash import Trash
    from tmux_agents.features.worktrees.repository import repository_of

    offers: Offers = {}
    with contextlib.suppress(Failure, OSError):
        repository = repository_of(os.getcwd())
        found = Trash(repository).entries() if action == "undo" else repository.worktrees()
        offers = {each.name: each.path for each in found}
    if action == "undo":
        return offers
    agents = {a["name"]: a["state"] for a in line.ask("list", "agents") if a.get("worktree")}
    return offers | agents if action in ("merge", "discard") else {}


def _live(line: _Line, command: str, name: str) -> Offers:
    match name:
        case "TARGET" if command == "fork":
            agents = line.ask("list", "agents", all=True)
            return {a["name"]: a["state"] for a in reversed(agents)}
        case "TARGET" | "--to" | "--after" | "--agent":
            offers = {a["name"]: a["state"] for a in line.ask("list", "agents")}
            if offers and command in FOR_SEVERAL:
                offers[ALL] = "every live agent"
            if (command, name) == ("outbox", "TARGET"):
                offers |= {"cancel": "cancel a message", "resend": "send a message again"}
                offers["edit"] = "change a message's text"
                offers["release"] = "let the messages go that a failed turn holds"
            return offers
        case "TARGET_OR_CONVERSATION_ID":
            agents = line.ask("list", "agents", all=True)
            return {a["name"]: a["cwd"] or "" for a in agents if a["state"] == State.EXITED}
        case "PANE" | "--pane":
            return {a["pane"]: a["name"] for a in line.ask("list", "agents") if a["pane"]}
        case "--session":
            return {s["name"]: "" for s in line.ask("list", "sessions", sessions=True)}
        case "ID" if line.given[1] == "release":
            held = (m for m in line.ask("outbox", "messages") if m["reason"] == "failed_turn")
            return {m["to"]: "" for m in held}
        case "ID" if line.given[1] in ("cancel", "edit", "resend"):
            open_ones = (m for m in line.ask("outbox", "messages") if m["status"] != "delivered")
            return {m["id"]: f"{m['status']}, to {m['to']}" for m in open_ones}
    return {}
