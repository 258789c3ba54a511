"""The commands that send messages and wait for answers."""

from __future__ import annotations

import contextlib
import fcntl
import math
import os
import stat
import sys
import termios
import time
from collections.abc import Mapping
from typing import Any

from tmux_agents.core.errors import Failure
from tmux_agents.core.limits import MESSAGE_BYTES, check_size
from tmux_agents.features.messages.status_text import describe_status, time_of_day, why_of
from tmux_agents.ui.call import Call
from tmux_agents.ui.cli import each_target

_DELIVERED_SHOWN = 10
LOST = ("failed", "unconfirmed")


def send(call: Call) -> int:
    arguments = call.arguments
    if arguments["timeout"] is not None and not arguments["wait"]:
        raise Failure("usage", "--timeout goes with --wait")
    if arguments["with_reply"]:
        from tmux_agents.core.message import check_with_reply

        check_with_reply(has_after=arguments["after"] is not None, command=arguments["command"])
    deadline_of(call)
    if arguments["target"] is None:
        from tmux_agents.ui.picker import pick_target

        arguments["target"] = pick_target(call)
    text = _text_of(call)
    check_size(text)
    request = {**arguments, "text": text, "deadline": deadline_of(call)}
    answer = each_target.ask(call, "send", request, timeout=None if arguments["wait"] else 60)
    if text == arguments["text"] and (warning := _unread_stdin()):
        answer["warnings"] = [*answer.get("warnings", ()), warning]
    if arguments["wait"]:
        return each_target.show(call, answer, show_reply, label=True)
    return each_target.show(call, answer, _show_status)


def outbox(call: Call) -> int:
    action, message_id = call.arguments["target"], call.arguments["id"]
    if message_id is not None and action == "edit" and not call.arguments["to"]:
        return _edit(call, message_id)
    if call.arguments["text"] is not None and action != "edit":
        raise Failure("usage", "a text goes with `outbox edit ID TEXT`")
    if message_id is None and action in ("cancel", "resend"):
        raise Failure("usage", f"which message? Run `tmux-agents outbox {action} ID`")
    if message_id is not None and action not in ("cancel", "edit", "resend", "release"):
        raise Failure("usage", f"{action!r} is not cancel, edit, resend or release")
    if call.arguments["to"] and action != "resend":
        raise Failure("usage", "--to goes with `outbox resend ID`")
    if message_id is not None and action == "release":
        answer = call.sidecar.ask(action, {"target": message_id}, timeout=60)
        return call.show(answer, "\n".join(map(_status_line, answer["messages"])))
    if message_id is not None:
        request = {**call.arguments, "asked_at": time.time()}
        return _show_status(call, call.sidecar.ask(action, request, timeout=60))
    latest = None if call.as_json else _DELIVERED_SHOWN
    answer = call.sidecar.ask("outbox", {**call.arguments, "latest": latest})
    messages, left_out = answer["messages"], answer.get("left_out", 0)
    return call.show(answer, _table(messages, left_out) if messages else "No messages.")


def _edit(call: Call, message_id: str) -> int:
    text = call.arguments["text"]
    text = _typed_or_piped() if text in (None, "-") else text
    check_size(text)
    answer = call.sidecar.ask("edit", {"id": message_id, "text": text}, timeout=60)
    return call.show(answer, f"Edited. {_status_line(answer['message'])}")


def wait(call: Call) -> int:
    deadline, marker = deadline_of(call), call.arguments["marker"]
    if marker is not None and len(marker.split()) != 1:
        raise Failure("usage", "--marker takes one word, such as REVIEW_DONE")
    answer = each_target.ask(call, "wait", {**call.arguments, "deadline": deadline}, timeout=None)
    return each_target.show(call, answer, _show_outcome)


def read(call: Call) -> int:
    answer = call.sidecar.ask("read", call.arguments)
    if answer["reply"] is None:
        call.warn([f"{call.arguments['target']} has not replied yet"])
    return call.show(answer, _printable_reply(answer["reply"]))


def show_reply(call: Call, answer: Mapping[str, Any]) -> int:
    message = answer["message"]
    if answer["outcome"] == "error" and message["status"] != "delivered":
        # The agent's state says nothing about a message that it never got.
        call.warn([_status_line(message)])
    elif answer["outcome"] != "done":
        call.warn([_how_it_ended(answer), describe_status(message)])
    call.show(answer, _printable_reply(answer["reply"]))
    return 0 if answer["outcome"] == "done" else 1


def deadline_of(call: Call) -> float | None:
    text = call.arguments["timeout"]
    try:
        seconds = 0.0 if text is None else float(text)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise Failure("usage", f"--timeout takes seconds, such as 90 or 0.5, not {text!r}")
    return None if text is None else time.time() + seconds


def _text_of(call: Call) -> str:
    text: str | None = call.arguments["text"]
    if text is None or text == "-":
        return _typed_or_piped()
    return f"{text.rstrip()}\n\n{_typed_or_piped()}" if call.arguments["stdin"] else text


def _unread_stdin() -> str | None:
    """Warn of data on stdin. It is not read, since it may be for a loop around this command."""
    with contextlib.suppress(OSError):
        # In a pipeline that a person has typed, a slow program may have printed nothing yet.
        is_piped = os.isatty(2) and stat.S_ISFIFO(os.fstat(0).st_mode)
        if is_piped or (not os.isatty(0) and any(fcntl.ioctl(0, termios.FIONREAD, bytes(4)))):
            return "what is on stdin was not sent; add --stdin to send it after the text"
    return None


def _typed_or_piped() -> str:
    if sys.stdin.isatty():
        print("Type the message, then Ctrl-D on an empty line:", file=sys.stderr)
    # Read only just enough to tell that the message is too large.
    return sys.stdin.buffer.read(MESSAGE_BYTES + 8).decode("utf-8-sig", "surrogateescape")


def _show_status(call: Call, answer: Mapping[str, Any]) -> int:
    message = answer["message"]
    call.show(answer, _status_line(message))
    return 1 if message["status"] in LOST else 0


def _show_outcome(call: Call, answer: Mapping[str, Any]) -> int:
    call.show(answer, _how_it_ended(answer))
    return 0 if answer["outcome"] == "done" else 1


def _status_line(message: Mapping[str, Any]) -> str:
    hint = f"; `tmux-agents outbox resend {message['id']}` sends it again"
    line = f"{describe_status(message)} [{message['id']}]"
    return line + hint if message["status"] in LOST else line


def _how_it_ended(answer: Mapping[str, Any]) -> str:
    from tmux_agents.ui.tables import state_of

    agent = answer["agent"]
    return f"{answer['outcome']}: {agent['name']} is {state_of(agent)}"


def _printable_reply(reply: str | None) -> str:
    from tmux_agents.core.message import without_controls

    return without_controls(reply or "")


def _reason(message: Mapping[str, Any]) -> str | None:
    is_chained = message["reason"] == "after"
    return f"after {','.join(message['after'])}" if is_chained else message["reason"]


def _table(messages: list[dict[str, Any]], left_out: int) -> str:
    from tmux_agents.ui.tables import age, table

    over = [m["id"] for m in messages if m["status"] in ("delivered", "cancelled")]
    hidden = set(over[:-_DELIVERED_SHOWN])
    rows = [
        (m["id"], m["to"], m["from"], m["status"], _reason(m), age(m["created"]), m["preview"])
        for m in messages
        if m["id"] not in hidden
    ]
    text = table(("ID", "TO", "FROM", "STATUS", "REASON", "AGE", "TEXT"), rows, ["TEXT"])
    notes = [f"{m['id']}: {why_of(m)}" for m in messages if m.get("detail")]
    # All of an agent's messages that a limit holds wait for the same time.
    times = (f"{m['to']}: held until {time_of_day(m['until'])}" for m in messages if m.get("until"))
    notes += dict.fromkeys(times)
    if older := len(hidden) + left_out:
        notes.append(f"{older} older messages are not shown; --json lists them.")
    return "\n".join([text, *notes])
