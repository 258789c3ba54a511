import zlib
from collections import defaultdict

from harness.lab import AGENTS, kind_of


def pytest_addoption(parser):
    parser.addoption("--storm", type=int, default=12, help="messages in a round of the storm test")
    parser.addoption("--storm-seed", type=int, default=1, help="another seed gives another round")


def pytest_collection_modifyitems(config, items):
    """Where a case runs on several versions of one agent, its name picks the one that stays."""
    if not config.getoption("--one-version"):
        return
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
    return agents and f"{item.originalname} {kind_of(agents[0])} {rest}"
