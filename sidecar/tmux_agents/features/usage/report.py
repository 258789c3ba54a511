"""Adds up the calls in the agents' records, by day, model, repository or kind."""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tmux_agents.agents.config import Config
from tmux_agents.agents.config_dirs import ConfigDir
from tmux_agents.agents.metering import CallSetting
from tmux_agents.agents.price_settings import Price
from tmux_agents.core.errors import Failure
from tmux_agents.features.usage.file_calls import QUARTER, Batch
from tmux_agents.features.usage.prices import PriceList, load_price_list
from tmux_agents.features.usage.repositories import repository_for
from tmux_agents.features.usage.scan import Progress, Scan
from tmux_agents.features.usage.totals import Total, each_call_once, total_of
from tmux_agents.host.paths import cache_folder, make_private
from tmux_agents.store.migrations import is_damage

UNKNOWN = "unknown"
_HOUR = 3600


class Group(NamedTuple):
    """What the calls of a batch share."""

    kind: str
    start: int
    setting: CallSetting


@dataclass
class Report:
    rows: dict[str, Total] = field(default_factory=lambda: defaultdict(Total))
    total: Total = field(default_factory=Total)
    models: set[str] = field(default_factory=set)
    unpriced_models: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)


def row_key(by: str, config: Config) -> Callable[[Group], str]:
    repository_of = functools.cache(functools.partial(repository_for, config))
    keys: dict[str, Callable[[Group], str]] = {
        "day": lambda group: time.strftime("%Y-%m-%d", time.localtime(group.start)),
        "model": lambda group: group.setting.model or UNKNOWN,
        "repo": lambda group: repository_of(group.setting.cwd) or UNKNOWN,
        "kind": lambda group: group.kind,
    }
    return keys[by]


def report_on_all(
    config: Config,
    config_dirs: Sequence[ConfigDir],
    by: str,
    since: float,
    on_progress: Progress,
    meanwhile: Callable[[], object],
) -> Report:
    """`meanwhile` is other work, which may be done while other processes read the records."""
    scan, key = Scan(config_dirs, since, on_progress), row_key(by, config)

    def through(path: str) -> Report:
        with scan.through(path, [meanwhile, load_price_list]) as batches:
            report = add_up(batches, config.prices, key, since)
        report.warnings += scan.warnings
        return report

    path = os.path.join(cache_folder(), "usage", "calls-1.sqlite")
    try:
        make_private(os.path.dirname(path))
        return through(path)
    except (Failure, sqlite3.Error, ValueError) as error:
        # A ValueError comes from a batch that is damaged.
        if not isinstance(error, sqlite3.Error) or is_damage(error):
            for suffix in ("", "-wal", "-shm"):
                with contextlib.suppress(OSError):
                    os.unlink(path + suffix)
        cause = f"the cache in {os.path.dirname(path)} failed, so all was read again: {error}"
    try:
        report = through("")
    except sqlite3.Error as error:
        raise Failure("storage", f"{cause}; a temporary file failed too: {error}") from error
    report.warnings.append(cause)
    return report


def add_up(
    batches: Iterable[tuple[str, Batch]],
    own_prices: Mapping[str, Price],
    key: Callable[[Group], str],
    since: float = 0,
    until: float = math.inf,
) -> Report:
    """Add up batches, each with its kind of agent, that come in the order of their times."""
    report, prices = Report(), PriceList(own_prices)
    # A copy of a call keeps its time, so only one hour's keys have to be in memory.
    for _, batches_of_hour in itertools.groupby(batches, lambda each: each[1].start // _HOUR):
        groups = (
            (Group(kind, each.start, each.setting), each.calls) for kind, each in batches_of_hour
        )
        for group, calls in each_call_once(groups):
            is_whole = since <= group.start and group.start + QUARTER <= until
            counted = calls if is_whole else [call for call in calls if since <= call.at <= until]
            total = total_of(counted, prices.rates(group.setting, group.start))
            if counted:
                report.rows[key(group)].add(total)
                report.models.add(group.setting.model or UNKNOWN)
            if total.unpriced:
                report.unpriced_models.add(group.setting.model or UNKNOWN)
    for total in report.rows.values():
        report.total.add(total)
    return report
