"""Runs the entries of the `prefix + A` menu. Their arguments are ids."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any

from tmux_agents.core.errors import Failure
from tmux_agents.core.names import is_name
from tmux_agents.features.menu.action_rows import action_row
from tmux_agents.features.menu.tmux_menu import RULE, Row, dismissal
from tmux_agents.features.plugin.key_bindings import on_key, open_board, open_prompt
from tmux_agents.ui.menu.detached_request import DetachedRequest, run_detached
from tmux_agents.ui.menu.keypress import Keypress
from tmux_agents.ui.tables import about, directory, state_of


def choose(press: Keypress, action: str, words: list[str]) -> None:
    try:
        _ACTIONS[action](press, *words)
    except Failure as failure:
        if action in ("form", "resume", "action"):
            # tmux shows no menu until this popup has closed.
            DetachedRequest(press, {"warnings": [str(failure)]})
        else:
            press.warn([str(failure)])


def _start(press: Keypress, entry: str, page: str = "0") -> None:
    label, request = _spawn_of(press, entry)
    found = press.ask("efforts", request, timeout=60)
    efforts = list(filter(is_name, found["efforts"])) if found["ask"] else []
    if not efforts:
        press.warn(press.ask("spawn", request, timeout=None)["warnings"])
        return
    rows, taken = [], {"d"}
    for effort in efforts:
        key = next((c for c in effort if c.isascii() and c.isalpha() and c not in taken), "")
        taken.add(key)
        rows.append(Row(effort, key, on_key("start-with", entry, effort)))
    rows += [RULE, Row("Its default", "d", on_key("start-with", entry))]
    press.offer(f"{label}: effort", rows, int(page), lambda n: on_key("start", entry, str(n)))


def _start_with(press: Keypress, entry: str, effort: str | None = None) -> None:
    request = {**_spawn_of(press, entry)[1], "effort": effort}
    press.warn(press.ask("spawn", request, timeout=None)["warnings"])


def _spawn_of(press: Keypress, entry: str) -> tuple[str, dict[str, Any]]:
    found = press.ask("menu_entry", {**press.place, "entry": entry})
    request = {**found["spawn"], **press.place}
    if "cwd" in request:
        request["cwd"] = os.path.expanduser(request["cwd"])
    return found["label"], request


def _up(press: Keypress, entry: str) -> None:
    request = press.ask("menu_team", {**press.place, "entry": entry})
    press.say(f"Starting the team {request['team']}…")
    answer = press.ask("up", {**request, **press.place}, timeout=None)
    hint = "" if answer["went"] else " Choose it again to go there."
    press.say(f"The team {answer['team']} is running.{hint}")
    press.warn(answer["warnings"])


def _agent(press: Keypress, agent_id: str, page: str = "0") -> None:
    agent = _find(press, agent_id)
    rows = [Row("Go to", "g", on_key("go", agent_id))]
    if agent["state"] == "blocked" and agent["source"] != "report":
        rows.insert(0, Row("Answer on the board…", "a", open_board(agent_id)))
    if agent["source"] != "report":
        rows.append(Row("Send…", "s", open_prompt(agent_id)))
    if agent["state"] == "error" and agent["takes_messages"]:
        rows.append(Row("Retry", "r", on_key("retry", agent_id)))
    rows.append(Row("Interrupt", "i", on_key("interrupt", agent_id)))
    rows.append(Row("Stop", "x", on_key("stop", agent_id)))
    rows += [RULE, *_work_rows(press, agent)]
    actions = press.ask("actions")["actions"]
    rows += [RULE, *(action_row(each["name"], each["key"], agent_id) for each in actions)]
    rows += [RULE, *_details(agent)]
    press.offer(agent["name"], rows, int(page), lambda n: on_key("agent", agent_id, str(n)))


def _work_rows(press: Keypress, agent: Mapping[str, Any]) -> list[Row]:
    """Each of these opens the board on the agent, with that key's action begun."""
    labels = {"d": "Diff…"} if agent.get("repository") else {}
    path = agent["worktree"]["path"] if agent.get("worktree") else None
    if path and agent.get("host"):
        # The menu must not wait for another machine. The board asks it before anything is done.
        labels |= {"M": "Merge…", "X": "Discard…"}
    elif path and os.path.isdir(path):
        labels |= {"M": "Merge…"} if agent["worktree"]["branch"] else {}
        stays = press.ask("worktree_stays", {"target": agent["id"]})["reason"]
        labels |= {} if stays else {"X": "Discard…"}
    if agent["source"] != "report" and not agent.get("remote"):
        labels["f"] = "Fork or hand over…"
    return [Row(label, key, open_board(agent["id"], key)) for key, label in labels.items()]


def _go(press: Keypress, agent_id: str) -> None:
    press.ask("go", {"target": _find(press, agent_id)["id"], "client": press.client})


def _interrupt(press: Keypress, agent_id: str) -> None:
    answer = press.ask("interrupt", {"target": _find(press, agent_id)["id"]}, timeout=60)
    if answer["interrupted"]:
        press.say(f"Interrupted {about(answer['agent'])}")
    press.warn(answer["warnings"])


def _retry(press: Keypress, agent_id: str) -> None:
    from tmux_agents.features.messages.status_text import describe_retry

    answer = press.ask("retry", {"target": _find(press, agent_id)["id"]}, timeout=60)
    press.say(describe_retry(answer["message"]))


def _stop(press: Keypress, agent_id: str, page: str = "0") -> None:
    agent = _find(press, agent_id)
    if agent["state"] not in ("running", "blocked") and not agent["background"]:
        _stop_anyway(press, agent_id)
        return
    rows = [dismissal("Leave it", "n"), Row("Stop it", "y", on_key("stop-anyway", agent_id))]
    rows += [RULE, *_details(agent)]
    title = f"Stop {agent['name']}?"
    press.offer(title, rows, int(page), lambda n: on_key("stop", agent_id, str(n)))


def _stop_anyway(press: Keypress, agent_id: str) -> None:
    answer = press.ask("stop", {"target": agent_id}, timeout=90)
    press.say(f"Stopped {about(answer['agent'])}")
    press.warn(answer["warnings"])


def _action(press: Keypress, name: str, agent_id: str) -> None:
    from tmux_agents.ui.user_actions import run_action

    run_action(press.call.sidecar, name, agent_id)


def _restore(press: Keypress) -> None:
    press.say("Restoring…")
    request = {**press.place, "go": False, "only_offered": True}
    answer = press.ask("restore", request, timeout=None)
    back = [each["agent"]["name"] for each in answer["agents"] if each["agent"]]
    left = [each for each in answer["agents"] if not each["agent"]]
    if back or not left:
        press.say(f"Restored {', '.join(back)}" if back else "No agent is lost.")
    causes = [f"{each['lost']['name']} was not restored: {each['reason']}" for each in left]
    press.warn([*causes, *answer["warnings"]])


def _dismiss_lost(press: Keypress) -> None:
    press.ask("dismiss_lost")
    press.say("Dismissed. `tmux-agents restore` still works.")


def _problems(press: Keypress) -> None:
    press.warn(press.ask("menu_problems", press.place)["warnings"])


def _form(press: Keypress) -> None:
    from tmux_agents.ui.menu.form import Form

    Form(press).run()


def _resume(press: Keypress) -> None:
    from tmux_agents.ui.resume_picker import pick_resumption

    try:
        chosen = pick_resumption(press.call, {**press.place, "here": press.directory})
    except KeyboardInterrupt:
        return
    if chosen.op == "go":
        press.ask(chosen.op, chosen.arguments)
    else:
        DetachedRequest(press, {"op": chosen.op, "arguments": chosen.arguments})


def _find(press: Keypress, agent_id: str) -> dict[str, Any]:
    try:
        return dict(press.ask("find", {"target": agent_id})["agent"])
    except Failure as failure:
        if failure.code == "not_found":
            raise Failure("agent_exited", "that agent has exited") from None
        raise


def _details(agent: Mapping[str, Any]) -> list[Row]:
    facts = (state_of(agent), directory(agent["cwd"]), agent["branch"], agent["task"])
    return [Row(fact) for fact in facts if fact]


_ACTIONS: dict[str, Callable[..., None]] = {
    "start": _start,
    "start-with": _start_with,
    "up": _up,
    "agent": _agent,
    "go": _go,
    "interrupt": _interrupt,
    "retry": _retry,
    "stop": _stop,
    "stop-anyway": _stop_anyway,
    "action": _action,
    "restore": _restore,
    "dismiss-lost": _dismiss_lost,
    "problems": _problems,
    "form": _form,
    "resume": _resume,
    "errand": run_detached,
}
