"""The `resume` command."""

from __future__ import annotations

from tmux_agents.core.errors import Failure
from tmux_agents.ui.call import Call, surroundings
from tmux_agents.ui.cli.launch_commands import show_started


def resume(call: Call) -> int:
    request = {**call.arguments, **surroundings(call)}
    if request["target_or_conversation_id"] is not None:
        request["target"] = request["target_or_conversation_id"]
        return show_started(call, call.sidecar.ask("resume", request, timeout=None))
    if request["kind"] is not None:
        raise Failure("usage", "--kind goes with a conversation's id")
    from tmux_agents.ui.cli.attach_commands import attach
    from tmux_agents.ui.resume_picker import pick_resumption

    chosen = pick_resumption(call, request)
    if chosen.op == "go":
        call.arguments = chosen.arguments
        return attach(call)
    return show_started(call, call.sidecar.ask(chosen.op, chosen.arguments, timeout=None))
