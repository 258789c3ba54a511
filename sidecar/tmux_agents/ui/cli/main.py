"""The command line's entry point. It imports only what the chosen command needs."""

from __future__ import annotations

import gc
import importlib
import os
import sys

from tmux_agents import __version__
from tmux_agents.core.errors import Failure
from tmux_agents.host.paths import ServerPaths, server_socket
from tmux_agents.ui.call import Call


def main() -> int:
    words = sys.argv[1:]
    options = words[: words.index("--")] if "--" in words else words
    as_json = "--json" in options
    try:
        status = _run(words, as_json=as_json)
        sys.stdout.flush()
    except Failure as failure:
        return _fail(failure, as_json=as_json)
    except KeyboardInterrupt:
        _fail(Failure("interrupted", "interrupted"), as_json=as_json)
        return 130
    except BrokenPipeError:
        # The reader has what it wanted. Python must not complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        return _fail(Failure("internal", str(error)), as_json=as_json)
    # This skips the garbage collection at exit, which tmux would wait 4 ms for.
    gc.freeze()
    return status


def _server_flags(words: list[str]) -> tuple[dict[str, str], list[str]]:
    """Return the values of `-L` and `-S`, and the words from the command on."""
    server: dict[str, str] = {}
    while words and words[0].startswith(("-L", "-S", "--json")):
        flag, *words = words
        if flag != "--json":
            if not flag[2:] and not words:
                raise Failure("usage", f"{flag} needs a value")
            server[flag[:2]] = flag[2:] or words.pop(0)
    return server, words


def _run(words: list[str], *, as_json: bool) -> int:
    server, words = _server_flags(words)
    paths = ServerPaths(server_socket(server.get("-L"), server.get("-S")))
    call = Call(paths, as_json=as_json, server_named=bool(server))
    match words:
        case ["--version" | "-V", *_]:
            return call.show({"version": __version__}, f"tmux-agents {__version__}")
        # The next ones are not for people: keys, hooks, shells and tmux-agents itself call them.
        case ["key", action, client, pane, *rest]:
            from tmux_agents.ui.cli.key_actions import on_key

            return on_key(call, action, client, pane, rest)
        case ["sidecar", "check"]:
            from tmux_agents.server.main import check_sidecar

            return check_sidecar()
        case ["sidecar", "run"]:
            # The standard library and msgspec load these if they can. The sidecar uses none of
            # them, and they would take a sixth of its memory.
            for unused in ("ssl", "bz2", "lzma", "_uuid", "typing_extensions"):
                sys.modules[unused] = None  # type: ignore[assignment]
            from tmux_agents.server.main import run_sidecar

            return run_sidecar(paths)
        case ["resurrect", "saved" | "restored" | "changed" as event, argument]:
            from tmux_agents.ui.cli.resurrect_hooks import on_hook

            return on_hook(call, event, argument)
        case ["for-host", *rest]:
            from tmux_agents.ui.hosts.for_host import run_for_host

            return run_for_host(call, rest)
        case ["mcp", "read-diff"]:
            from tmux_agents.ui.mcp.read_diff import answer_on_stdout

            return answer_on_stdout()
        case ["fork", "--write-hand-over"]:
            from tmux_agents.features.fork import work_so_far

            return work_so_far.answer_on_stdout()
        case ["complete", "--", *typed] if typed:
            from tmux_agents.ui.cli.completions import complete

            return complete(typed)
        case [] | ["-h" | "--help", *_]:
            words = ["help"]
    handler = _parse(call, words)
    module, _, function = handler.rpartition(".")
    # What an import makes lives to the end, so collecting it meanwhile or later is wasted time.
    gc.disable()
    run = getattr(importlib.import_module(f"tmux_agents.ui.{module}"), function)
    gc.freeze()
    gc.enable()
    return int(run(call))


def _parse(call: Call, words: list[str]) -> str:
    from tmux_agents.ui.cli.commands import COMMANDS

    name, *rest = words
    if rest or name not in COMMANDS or COMMANDS[name].arguments:
        from tmux_agents.ui.cli.parser import parse

        call.arguments = parse(name, rest)
    return COMMANDS[name].handler


def _fail(failure: Failure, *, as_json: bool) -> int:
    from tmux_agents.core.text import one_line
    from tmux_agents.ui.call import print_json

    if as_json:
        print_json(failure.as_json())
    print("tmux-agents:", "\n".join(map(one_line, str(failure).split("\n"))), file=sys.stderr)
    return 2 if failure.code == "usage" else 1
