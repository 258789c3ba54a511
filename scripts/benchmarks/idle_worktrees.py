"""20 idle agents that have changed their worktrees, against 20 in plain folders."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import usage
from benchmarks.figures import Figure
from benchmarks.servers import (
    SETTLE,
    GitLog,
    Server,
    booted,
    expect_badges,
    new_repository,
    scratch_environment,
    stand_in,
    wait_for,
)

_AGENTS, _SECONDS = 20, 120


def measure() -> Iterator[Figure]:
    with booted(Server()) as plain, booted(Server()) as ours:
        git = GitLog(ours.folder / "bin")
        main = new_repository(ours.work, scratch_environment(ours.folder))
        names = [f"task-{number}" for number in range(_AGENTS)]
        badges = {
            plain: _after_a_turn(plain, [plain.work / name for name in names]),
            ours: _after_a_turn(ours, [main.worktree(name).path for name in names]),
        }
        wait_for(lambda: {Path(run.directory).name for run in git.all()} >= set(names), 60)
        time.sleep(SETTLE)
        git.take()
        with ThreadPoolExecutor() as pool:
            without, with_them = pool.map(lambda each: usage.of_plugin(each, _SECONDS), badges)
        runs = len(git.take())
        for server, wanted in badges.items():
            expect_badges(server, wanted)
        assert all(len(each["overlaps"]) == _AGENTS - 1 for each in ours.json("board")["agents"])
    yield Figure("20 idle in plain folders: CPU", without.cpu_ms, "ms/min")
    yield Figure("20 idle in worktrees: CPU", with_them.cpu_ms, "ms/min")
    yield Figure("20 idle: worktrees ÷ plain folders", with_them.cpu_ms / without.cpu_ms, "", 1.25)
    yield Figure("20 idle in worktrees: runs of git", runs, at_most=0)
    yield Figure(
        "20 idle in worktrees: more memory", with_them.memory_mib - without.memory_mib, "MiB"
    )


def _after_a_turn(server: Server, folders: Sequence[Path]) -> dict[str, str]:
    """In each folder, have a stand-in change a file of its own and one that all of them change."""
    server.attach(120, 41)
    server.load()
    panes = []
    for folder in folders:
        folder.mkdir(exist_ok=True)
        panes.append(stand_in.start(server, "running", cwd=folder))
        for name in ("README", folder.name):
            (folder / name).write_text(f"{folder.name}\n")
        stand_in.show(server, panes[-1], "complete")
    return dict.fromkeys(panes, "complete")
