"""The markers that collection sets, by which scripts/test chooses tests."""

import zlib
from collections import defaultdict

import pytest

from harness.lab import AGENTS, kind_of


def mark(item: pytest.Function) -> None:
    if item.path.name.startswith("test_real_"):
        item.add_marker("real")
    elif {"new_server", "confined"} & set(item.fixturenames):
        item.add_marker("tmux")


def keep_one_version(config: pytest.Config, items: list[pytest.Function]) -> None:
    """Where a case runs on several versions of one agent, its name picks the one that stays."""
    versions = defaultdict(list)
    for item in items:
        if (case := _case(item)) and not item.get_closest_marker("every_version"):
            versions[case].append(item)
    others = []
    for case, group in versions.items():
        group.pop(zlib.crc32(case.encode()) % len(group))
        others += group
    config.hook.pytest_deselected(items=others)
    items[:] = [item for item in items if item not in others]


def _case(item):
    values = list(item.callspec.params.values()) if hasattr(item, "callspec") else []
    agents = [value for value in values if value in (*AGENTS, "codex")]
    rest = [value for value in values if value not in agents]
    return (
        item.get_closest_marker("real")
        and agents
        and f"{item.originalname} {kind_of(agents[0])} {rest}"
    )
