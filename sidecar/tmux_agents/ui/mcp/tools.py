"""Defines the MCP tools, and turns each tool call into requests to the sidecar."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Mapping
from typing import Any

from tmux_agents.core.errors import Failure
from tmux_agents.core.limits import LONGEST_WAIT, check_size
from tmux_agents.features.messages.status_text import describe_status
from tmux_agents.host.own_command import run_own_command
from tmux_agents.host.paths import agents_folders
from tmux_agents.ui.mcp.long_replies import LongReplies
from tmux_agents.ui.targets import Ask, ask_for_targets

Json = dict[str, Any]

INSTRUCTIONS = (
    "Other coding agents run in this tmux. To delegate: list_instances, then send_message with "
    "wait=true, which returns the reply. A prompt that starts with [from NAME] is from that agent, "
    "not from the user. Answer it in your ordinary reply, which the sender reads; use send_message "
    "only for something new."
)
_USUAL_WAIT = 300
_BODIES = ("message", "prompt")
_LONGEST_WORD = 4096
_SHOWN = (
    "name",
    "kind",
    "state",
    "reason",
    "cwd",
    "branch",
    "task",
    "model",
    "permissions",
    "queued",
    "resets_at",
    "will_continue",
    "id",
    "pane",
)
_NEXT = {
    "blocked": "It needs a person. Tell the user, or call wait_for again later.",
    "timeout": "Nothing was cancelled. Call wait_for again; do not resend.",
    "exited": "It has exited. list_instances shows who is left.",
    "error": "Its turn did not finish. If will_continue is true, it goes on later: do not resend. "
    "Otherwise tell the user, or send the message again.",
}
# A message that waits for other agents holds up no `wait_for` on its recipient.
_NEXT_IN_CHAIN = (
    "It goes by itself; do not resend. For its reply, call wait_for on the agents in `after` "
    "first, and then on its recipient. If you are one of them, end your turn."
)
_TYPES = {"string": (str,), "boolean": (bool,), "number": (int, float)}


def _text(description: str) -> Json:
    return {"type": "string", "description": description}


def _tool(description: str, required: list[str], *, reads: bool, **properties: Json) -> Json:
    schema = {"type": "object", "properties": properties, "required": required}
    return {
        "description": description,
        "inputSchema": {**schema, "additionalProperties": False},
        "annotations": {"readOnlyHint": reads, "openWorldHint": False},
    }


_TARGET = _text("An agent's name from list_instances, such as codex-1.")
_TARGETS = _text(
    "An agent's name from list_instances, such as codex-1. Several with commas, or @all for all "
    "but you, are handled at the same time, and `results` has one entry for each."
)
_TIMEOUT = {
    "type": "number",
    "description": f"Seconds to wait. Default {_USUAL_WAIT}, at most {LONGEST_WAIT}.",
}
TOOLS = {
    "list_instances": _tool(
        "List the coding agents in this tmux, with state, directory and task. `you` marks you.",
        [],
        reads=True,
    ),
    "send_message": _tool(
        "Send another agent a prompt, labelled with your name. It sees none of your conversation, "
        "so say all that it needs. If it is busy the message is queued and goes by itself: never "
        "send it twice. With wait=true, this returns its reply; otherwise call wait_for next.",
        ["target", "message"],
        reads=False,
        target=_TARGETS,
        message=_text("The prompt. A slash command is sent as plain text."),
        after=_text(
            "Hold the message until these agents have finished their present work: names with "
            "commas, or @all the others. Your own name holds it until your turn ends."
        ),
        with_reply={"type": "boolean", "description": "With after: add their last replies to it."},
        wait={"type": "boolean", "description": "Wait for the reply to this message."},
        timeout=_TIMEOUT,
    ),
    "read_reply": _tool(
        "Read an agent's latest reply at once. While it is running, that is an earlier turn's.",
        ["target"],
        reads=True,
        target=_TARGET,
        cursor=_text("The cursor that came with a part of a long reply, to read the next part."),
    ),
    "wait_for": _tool(
        "Wait until an agent has answered its messages, then return its reply. `outcome` is done, "
        "blocked (it needs a person), error, exited or timeout.",
        ["target"],
        reads=True,
        target=_TARGETS,
        until=_text("States to wait for instead, with commas: idle, running, complete, exited."),
        marker=_text("Wait instead for a reply that has this word on a line of its own."),
        timeout=_TIMEOUT,
    ),
    "read_diff": _tool(
        "Read all that an agent has changed since its base, as a patch: commits, edits and "
        "untracked files. Outside a worktree, that is since HEAD.",
        ["target"],
        reads=True,
        target=_text("An agent's name, also after it has exited, or a worktree's branch."),
        stat={"type": "boolean", "description": "Only list the files, with their counts of lines."},
        path=_text("Only this file or folder, from the top of its checkout."),
        cursor=_text("The cursor that came with a part of a long diff, to read the next part."),
    ),
    "spawn_agent": _tool(
        "Start another agent in a new tmux window. Then send_message or wait_for, and stop_agent "
        "when you no longer need it.",
        ["kind"],
        reads=False,
        kind=_text("claude, codex, or one of the user's presets."),
        prompt=_text("Its first message."),
        effort=_text("The reasoning effort, such as low, medium or high. Required for codex."),
        model=_text("Default: its own."),
        name=_text("Default: KIND-N."),
        cwd=_text("Default: your directory."),
        worktree=_text("A git branch: it works in that branch's own worktree."),
        base=_text("What a new worktree's branch starts from. Default: your branch, or its base."),
        role=_text("One of the user's roles."),
        permissions=_text("ask or skip. Default: its own."),
    ),
    "stop_agent": _tool(
        "End an agent that you started with spawn_agent. Read its reply first.",
        ["target"],
        reads=False,
        target=_TARGETS,
        force={"type": "boolean", "description": "Kill it, if a plain stop has failed."},
    ),
}
BY_CONFIG = ("spawn_agent", "stop_agent")


def call_tool(name: str, given: Mapping[str, Any], ask: Ask, long_replies: LongReplies) -> Json:
    arguments = _checked(name, given)
    if arguments.get("cursor"):
        return long_replies.part_at(arguments["cursor"], name.removeprefix("read_"))
    if name == "read_diff":
        result = _read_diff(arguments, ask)
        return result | long_replies.first_part(result["diff"], "diff")
    result = _ask_sidecar(name, arguments, ask)
    if "results" in result:
        return result | {"results": long_replies.first_parts(result["results"])}
    return result | long_replies.first_part(result["reply"]) if result.get("reply") else result


def _ask_sidecar(name: str, arguments: Json, ask: Ask) -> Json:
    seconds = min(arguments.get("timeout", _USUAL_WAIT), LONGEST_WAIT)
    arguments["deadline"] = time.time() + seconds
    match name:
        case "list_instances":
            answer = ask("list", {"whoami": True})
            return {
                "agents": [{**_brief(a), "you": a["id"] == answer["you"]} for a in answer["agents"]]
            }
        case "send_message":
            # Some models fill in every argument, with "" for those that they do not need.
            after = arguments.get("after", "").strip() or None
            request = {**arguments, "text": arguments["message"], "after": after}
            return _result(ask_for_targets("send", request, ask, ask))
        case "read_reply":
            return _result({**ask("find", arguments), **ask("read", arguments)})
        case "wait_for":
            return _result(ask_for_targets("wait", {**arguments, "with_reply": True}, ask, ask))
        case "spawn_agent":
            return _result(ask("spawn", _launch(arguments)))
        case _:
            return _result(ask_for_targets("stop", arguments, ask, ask))


def _checked(name: str, given: Mapping[str, Any]) -> Json:
    schema = TOOLS[name]["inputSchema"]
    arguments = {key: value for key, value in given.items() if value is not None}
    usage = f"{name} takes {', '.join(schema['properties']) or 'no arguments'}"
    for key in schema["required"]:
        if key not in arguments:
            raise Failure("usage", f"{key} is missing; {usage}")
    for key, value in arguments.items():
        if key not in schema["properties"]:
            raise Failure("usage", f"{key} is unknown; {usage}")
        kind = schema["properties"][key]["type"]
        if type(value) not in _TYPES[kind] or (kind == "number" and not value >= 0):
            sign = ", and not negative" if kind == "number" else ""
            raise Failure("usage", f"{key} must be a {kind}{sign}")
    _check_values(arguments)
    return arguments


def _check_values(arguments: Json) -> None:
    # The sidecar hangs up on a request that is too long, which would be retried for ever.
    check_size("".join(arguments[key] for key in _BODIES if key in arguments))
    for key, value in arguments.items():
        if key not in _BODIES and len(str(value)) > _LONGEST_WORD:
            raise Failure("usage", f"{key} holds at most {_LONGEST_WORD} characters")
    if len((arguments.get("marker") or "word").split()) != 1:
        raise Failure("usage", "marker takes one word, such as REVIEW_DONE")
    if arguments.get("with_reply") and not arguments.get("after", "").strip():
        raise Failure("usage", "with_reply goes with after; wait=true returns the target's reply")
    if arguments.get("permissions", "ask") not in ("ask", "skip"):
        raise Failure("usage", "permissions must be ask or skip")


def _launch(arguments: Json) -> Json:
    """Build a spawn request.

    The new agent inherits the caller's config folders, and so its account.
    """
    cwd = arguments.get("cwd") and os.path.expanduser(arguments["cwd"])
    return {
        **arguments,
        "what": arguments["kind"],
        "here": os.getcwd(),
        "cwd": cwd,
        "variables": agents_folders(),
    }


def _read_diff(arguments: Json, ask: Ask) -> Json:
    located = ask("locate_diff", {"target": arguments["target"], "here": _here()})
    return run_own_command("mcp", "read-diff", stdin=json.dumps({**arguments, **located}).encode())


def _here() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return "/"


def _brief(agent: Mapping[str, Any]) -> Json:
    return {key: agent.get(key) for key in _SHOWN}


def _result(answer: Json) -> Json:
    if "results" in answer:
        warnings = {"warnings": answer["warnings"]} if answer["warnings"] else {}
        return {"results": [_result(each) for each in answer["results"]], **warnings}
    result = {key: value for key, value in answer.items() if value != [] and key != "agents"}
    if "agent" in answer:
        result["agent"] = _brief(answer["agent"])
    if "error" not in answer and (advice := _advice(answer.get("outcome"), answer.get("message"))):
        result["next"] = advice
    return result


def _advice(outcome: str | None, message: Json | None) -> str | None:
    if message is None:
        return _NEXT.get(outcome or "")
    status = describe_status(message).removesuffix(".")
    is_chained = (message["status"], message["reason"]) == ("held", "after")
    if is_chained and message["detail"]:
        return f"{status}. Tell the user; do not resend."
    if is_chained and outcome in (None, "timeout"):
        return f"{status}. {_NEXT_IN_CHAIN}"
    if outcome:
        return _NEXT.get(outcome)
    failed = message["status"] == "failed"
    advice = "No reply will come." if failed else "Do not resend; wait_for returns the reply."
    return f"{status}. {advice}"
