"""The commands that show an agent's dialog and answer it."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

from tmux_agents.core.dialog import Dialog
from tmux_agents.core.errors import Failure
from tmux_agents.core.text import one_line, printable
from tmux_agents.features.dialogs.choice import option_for
from tmux_agents.ui.call import Call
from tmux_agents.ui.cli.confirmation import confirm, has_terminal
from tmux_agents.ui.tables import about

_NOTES = {"allow": "this once", "allow_always": "lasts", "deny": "denies"}


def dialog(call: Call) -> int:
    found = call.sidecar.ask("dialog", call.arguments)
    agent, shown = found["agent"], found["dialog"]
    text = _described(agent, Dialog.from_json(shown)) if shown else _no_dialog(agent)
    return call.show({"dialog": shown}, text)


def answer(call: Call) -> int:
    arguments = call.arguments
    if arguments["dialog"] is None:
        arguments = {**arguments, **_confirmed(call)}
    else:
        # This starts a sidecar if none runs, and gives the usual errors if that fails.
        call.sidecar.ask("status")
    given = call.sidecar.answer_dialog(arguments)
    label = one_line(given["answered"]["label"])
    return call.show(given, f"Answered {about(given['agent'])}: {label}")


def _confirmed(call: Call) -> dict[str, str]:
    """Show the dialog, and return the arguments that name it once the person has agreed."""
    found = call.sidecar.ask("dialog", {**call.arguments, "to_answer": True})
    agent, arguments = found["agent"], call.arguments
    if not has_terminal():
        hint = f"`tmux-agents dialog {agent['name']}` gives its id"
        raise Failure("usage", f"with no terminal to ask on, pass --dialog ID; {hint}")
    if found["dialog"] is None:
        raise Failure("dialog_changed", _no_dialog(agent))
    shown = Dialog.from_json(found["dialog"])
    print(_described(agent, shown), file=sys.stderr)
    option = option_for(shown, arguments["choice"], has_text=arguments["text"] is not None)
    if not confirm(f"Choose {option.number}, {one_line(option.label)}?"):
        raise Failure("interrupted", f"{agent['name']} was not answered")
    return {"target": agent["id"], "dialog": shown.id}


def _no_dialog(agent: Mapping[str, Any]) -> str:
    return f"{agent['name']} shows no dialog; it is {agent['state']}"


def _described(agent: Mapping[str, Any], shown: Dialog) -> str:
    lines = [f"{agent['name']} asks ({shown.reason}), dialog {shown.id}:", ""]
    lines += [f"  {line}".rstrip() for line in printable(shown.text).split("\n")]
    if shown.cut:
        lines += ["", "This is cut off: the pane does not show all of it."]
    lines.append("")
    for option in shown.options:
        notes = [_NOTES.get(option.effect or ""), "takes --text" if option.needs_text else None]
        note = f" [{', '.join(filter(None, notes))}]" if any(notes) else ""
        label = " – ".join(filter(None, (option.label, option.description)))
        lines.append(f"{option.number}. {one_line(label)}{note}")
    if not shown.options:
        lines.append("It has no options to choose from. Type into it from the board, with Tab.")
    return "\n".join(lines)
