"""The `usage` command. It reads the agents' records itself, so it needs no tmux server."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import shutil
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from tmux_agents.agents.config import Config, load_config
from tmux_agents.agents.config_dirs import find_config_dirs
from tmux_agents.core.host_names import host_of
from tmux_agents.core.known_fields import from_known_fields
from tmux_agents.features.quotas.recorded import recorded_quotas
from tmux_agents.features.usage.agent_report import AgentRecords, report_on_agent
from tmux_agents.features.usage.period import start_of
from tmux_agents.features.usage.report import UNKNOWN, Report, report_on_all
from tmux_agents.ui.call import Call
from tmux_agents.ui.usage.progress import ScanProgress
from tmux_agents.ui.usage.table import usage_table


def usage(call: Call) -> int:
    by, when, target = (call.arguments[name] for name in ("by", "since", "agent"))
    by, since = by or "day", 0.0 if when is None else start_of(when, time.time())
    if target and host_of(target):
        request = {"target": target, "by": by, "since": when}
        return _show(call, call.sidecar.ask("host_usage", request, timeout=None))
    config = load_config()
    config_dirs = find_config_dirs(config, os.environ)
    launch, quotas = {}, functools.cache(lambda: recorded_quotas(config_dirs, time.time()))
    if target is None:
        with contextlib.closing(ScanProgress(is_wanted=call.arguments["progress"])) as progress:
            report = report_on_all(config, config_dirs, by, since, progress.show, quotas)
    else:
        found = call.sidecar.ask("agent_records", {"target": target})
        agent = from_known_fields(AgentRecords, found)
        report, since_its_start = report_on_agent(config, agent, by, since)
        launch = {"launch": since_its_start.total.as_json()}
        config_dirs = [
            each
            for each in config_dirs
            if (each.profile.kind, each.home) == (agent.kind, agent.home or each.profile.usual_home)
        ]
    answer = {
        "by": by,
        "since": None if when is None else int(since),
        "rows": _rows(report, by),
        "total": report.total.as_json(),
        **launch,
        "quotas": list(map(asdict, quotas())),
        "warnings": [
            *config.problems,
            *report.warnings,
            *_about_prices(report),
            *_about_misspelt_models(config, report),
        ],
    }
    return _show(call, answer)


def _show(call: Call, answer: dict[str, Any]) -> int:
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    table = usage_table(answer, columns)
    return call.show(answer, "\n".join([*table.head, *table.rows, *table.foot]))


def _rows(report: Report, by: str) -> list[dict[str, Any]]:
    """Days are in their order. Otherwise the most expensive comes first."""
    rows = sorted(report.rows.items())
    if by != "day":
        rows.sort(key=lambda row: (row[1].dollars, row[1].input + row[1].output), reverse=True)
    return [{"key": key, **total.as_json()} for key, total in rows]


def _about_misspelt_models(config: Config, report: Report) -> Iterator[str]:
    """A price may be for a model that was not used, so only a near miss is named."""
    used = {model.lower() for model in report.models}
    by_letters = {re.sub(r"[\W_]", "", model): model for model in used}
    for name in config.prices.keys() - used:
        if meant := by_letters.get(re.sub(r"[\W_]", "", name)):
            yield f'[prices."{name}"] in config.toml matches no model; did you mean {meant}?'


def _about_prices(report: Report) -> list[str]:
    if not report.unpriced_models:
        return []
    named = sorted(report.unpriced_models - {UNKNOWN})
    models = [*named, *["calls that name no model"] * (UNKNOWN in report.unpriced_models)]
    hint = f'; give `input` and `output` in [prices."{named[0]}"] in config.toml' if named else ""
    return [f"no price is known for {', '.join(models)}{hint}"]
