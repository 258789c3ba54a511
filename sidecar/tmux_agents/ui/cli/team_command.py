"""The `up` command, which starts a team or lists the teams."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from tmux_agents.features.messages.status_text import describe_status
from tmux_agents.host.paths import config_folder
from tmux_agents.ui.call import Call, own_pane, surroundings
from tmux_agents.ui.cli.attach_commands import attach_to, server_running
from tmux_agents.ui.cli.launch_commands import show_progress
from tmux_agents.ui.own_server import answers, choose_server
from tmux_agents.ui.tables import about, directory, state_of, table

_NO_TEAMS = "No teams. Add [teams.NAME] to {}/config.toml, with a list of presets as its agents."


def up(call: Call) -> int:
    if call.arguments["team"] is None:
        return _list_teams(call)
    goes = not call.as_json and sys.stdin.isatty() and sys.stdout.isatty()
    inside = own_pane(call) is not None
    request = {**surroundings(call), "team": call.arguments["team"], "go": goes and inside}
    if inside or not goes:
        if not inside:
            choose_server(call, may_start=False)
        _start(call, request)
        return 0
    tmux = choose_server(call)
    columns, lines = shutil.get_terminal_size()
    with server_running(tmux):
        target = _start(call, {**request, "columns": columns, "lines": lines})
    return attach_to(tmux, target)


def _start(call: Call, request: Mapping[str, Any]) -> str | None:
    """Start the team, say how that went, and return the target to attach to."""
    try:
        answer = call.sidecar.ask("up", dict(request), timeout=None, on_item=show_progress)
    except KeyboardInterrupt:
        call.warn(["a start that has begun goes on; `list` shows the agents"])
        raise
    shown = {key: value for key, value in answer.items() if key not in ("target", "went")}
    call.show(shown, "\n".join(line for each in answer["results"] for line in _lines(each)))
    target: str | None = answer["target"]
    return target


def _lines(result: Mapping[str, Any]) -> Iterator[str]:
    agent = result["agent"]
    verb = "has started" if result["status"] == "started" else "was already running"
    yield f"{about(agent)} {verb}, and is {state_of(agent)}, in pane {agent['pane']}"
    if "message" in result:
        yield describe_status(result["message"])


def _list_teams(call: Call) -> int:
    """List the teams, which needs no tmux."""
    from tmux_agents.agents.config import load_config

    config = load_config()
    is_up = config.teams and answers(choose_server(call, may_start=False))
    members = call.sidecar.ask("team_members")["members"] if is_up else []
    teams, rows = [], []
    for team in config.teams.values():
        running = [each for each in team.agents if [team.key, each] in members]
        teams.append({**vars(team), "running": running})
        count = "has a mistake" if team.mistakes else f"{len(running)} of {len(team.agents)}"
        rows.append((team.name, count, ", ".join(team.agents), directory(team.cwd)))
    warnings = [*config.problems, *config.team_mistakes]
    head = ("TEAM", "RUNNING", "AGENTS", "DIRECTORY")
    text = table(head, rows, head[2:]) if rows else ""
    if not (rows or warnings):
        text = _NO_TEAMS.format(directory(config_folder()))
    return call.show({"teams": teams, "warnings": warnings}, text)
