"""The command `worktree`: list, merge, discard, clean and undo."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Mapping
from typing import Any

from tmux_agents.core.errors import Failure
from tmux_agents.core.text import one_line
from tmux_agents.ui.call import Call, git_variables, surroundings
from tmux_agents.ui.cli import worktree_text
from tmux_agents.ui.cli.confirmation import confirm, has_terminal

_FLAGS = {
    "merge": ("squash", "rebase", "into", "commit", "message", "keep", "resolve"),
    "discard": ("force",),
    "clean": ("dry_run", "empty_trash"),
}


def worktree(call: Call) -> int:
    arguments, action = call.arguments, call.arguments["action"]
    _check_usage(arguments)
    # A signing program asks for its passphrase on this terminal.
    terminal = {name: os.environ[name] for name in ("GPG_TTY",) if name in os.environ}
    request = {**arguments, **surroundings(call), "git_variables": git_variables() | terminal}
    if action == "merge":
        return _merge(call, request)
    if action == "list":
        answer = call.sidecar.ask("worktree_list", request, timeout=None)
        return call.show(answer, worktree_text.listing(answer))
    answer = call.sidecar.ask_once(f"worktree_{action}", {**request, "branch": request["target"]})
    if action == "clean":
        return call.show(answer, worktree_text.cleaned(answer, dry_run=arguments["dry_run"]))
    words = worktree_text.brought_back if action == "undo" else worktree_text.removed
    return call.show(answer, words(answer))


def _check_usage(arguments: Mapping[str, Any]) -> None:
    action, target = arguments["action"], arguments["target"]
    for owner, flags in _FLAGS.items():
        given = [flag for flag in flags if arguments[flag] not in (None, False)]
        if given and owner != action:
            raise Failure("usage", f"--{given[0].replace('_', '-')} goes with `worktree {owner}`")
    if arguments["squash"] and arguments["rebase"]:
        raise Failure("usage", "choose either --squash or --rebase")
    if arguments["rebase"] and arguments["message"] and not arguments["commit"]:
        raise Failure("usage", "--rebase keeps each commit's message, so --message needs --commit")
    if target is None and action in ("merge", "discard"):
        raise Failure("usage", f"which one? Run `tmux-agents worktree {action} AGENT_OR_BRANCH`")
    if target is not None and action in ("list", "clean"):
        raise Failure("usage", f"`worktree {action}` takes no TARGET; run it in the repository")


def _merge(call: Call, request: dict[str, Any]) -> int:
    how = next((way for way in ("squash", "rebase") if request[way]), "merge")
    try:
        answer = call.sidecar.ask_once("worktree_merge", {**request, "how": how}, _show_progress)
    except Failure as failure:
        if failure.detail.get("agent") and not failure.detail.get("can_commit"):
            raise _offer_to_agent(call, failure) from None
        raise
    return call.show(answer, worktree_text.merged(answer))


def _show_progress(item: Mapping[str, Any]) -> None:
    print(one_line(item["progress"]), file=sys.stderr, flush=True)


def _offer_to_agent(call: Call, failure: Failure) -> Failure:
    """Ask the agent to mend the failure, if the user wants that. Return the failure to report."""
    detail = failure.detail
    agent = call.sidecar.ask("details", {"id": detail["agent"]})["agent"]
    name, said = agent["name"], str(failure)
    if agent["state"] == "exited":
        hint = f"`tmux-agents resume {shlex.quote(name)}` brings back the agent, to mend this"
        return Failure(failure.code, f"{said}\n{hint}", detail)
    wanted = call.arguments["resolve"]
    if not wanted and (call.as_json or not has_terminal()):
        return Failure(
            failure.code, f"{said}\nWith --resolve, {name} is asked to mend this", detail
        )
    if not wanted:
        call.warn([said])
        wanted, said = confirm(f"Ask {name} to mend this?"), "nothing was merged"
    if not wanted:
        return Failure(failure.code, said, detail)
    sent = call.sidecar.ask("send", {"target": agent["id"], "text": detail["ask"]}, timeout=60)
    then = f"{name} has been asked to mend this; merge again when it is done"
    return Failure(failure.code, f"{said}\n{then}", {**detail, "message": sent["message"]})
