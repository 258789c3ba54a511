"""Run every check and show the findings."""

from __future__ import annotations

import platform

from tmux_agents import __version__
from tmux_agents.agents.config import Config, load_config
from tmux_agents.core.text import one_line
from tmux_agents.ui.call import Call
from tmux_agents.ui.doctor.agent_checks import check_agents, check_warnings
from tmux_agents.ui.doctor.findings import Finding, Level
from tmux_agents.ui.doctor.hook_checks import check_hooks
from tmux_agents.ui.doctor.host_checks import check_hosts
from tmux_agents.ui.doctor.program_checks import check_programs
from tmux_agents.ui.doctor.report import write_report
from tmux_agents.ui.doctor.sidecar_checks import examine
from tmux_agents.ui.doctor.team_checks import check_teams
from tmux_agents.ui.doctor.tmux_checks import check_server


def doctor(call: Call) -> int:
    config = load_config()
    server = check_server(call.paths.tmux_socket)
    has_tmux = not any(each.check == "tmux" and each.level is Level.PROBLEM for each in server)
    sidecar = examine(call.sidecar, is_expected=has_tmux)
    findings = [
        Finding(
            "python", Level.OK, f"tmux-agents {__version__}, Python {platform.python_version()}"
        ),
        *server,
        *sidecar.findings,
        *check_programs(call.paths.tmux_socket),
        *_check_config(config),
        *check_teams(config, sidecar.path),
        *check_hosts(config, call.sidecar),
        *check_agents(config, sidecar.path, sidecar.agents),
        *check_warnings(config, sidecar.agents, sidecar.warnings),
        *check_hooks(config, sidecar.turns),
    ]
    is_well = all(finding.level is not Level.PROBLEM for finding in findings)
    answer: dict[str, object] = {"ok": is_well, "findings": [vars(each) for each in findings]}
    lines = [_shown(finding) for finding in findings]
    if call.arguments["report"]:
        answer["report"] = write_report(call.paths, findings, sidecar.agents)
        lines.append(f"\nReport: {answer['report']}")
    call.show(answer, "\n".join(lines))
    return 0 if is_well else 1


def _check_config(config: Config) -> list[Finding]:
    remedy = "correct it; until then the whole file is left out"
    found = [Finding("config", Level.PROBLEM, problem, remedy) for problem in config.problems]
    remedy = "correct it; until then `up` does not start that team"
    found += [Finding("config", Level.PROBLEM, each, remedy) for each in config.team_mistakes]
    return found or [Finding("config", Level.OK, "the config files have no mistake")]


def _shown(finding: Finding) -> str:
    line = f"{finding.level:<9}{one_line(finding.summary)}"
    return f"{line}\n{'':<9}fix: {one_line(finding.remedy)}" if finding.remedy else line
