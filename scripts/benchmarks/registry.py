"""Every scenario. To add one, write a module with `measure`, and name it here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from benchmarks import (
    big_rollout,
    board,
    busy,
    diff,
    flood,
    history,
    hook,
    hosts,
    idle,
    idle_worktrees,
    keys,
    load,
    mcp_server,
    monitor,
    polling,
    report,
    scale,
    search,
    send,
    soak,
    spawn,
    turn_end,
    unattended,
    usage_scan,
    waiting,
)
from benchmarks.figures import Figure


@dataclass(frozen=True)
class Scenario:
    measure: Callable[[], Iterable[Figure]]
    real_agents: bool = False
    only_by_name: bool = False


SCENARIOS = {
    "idle": Scenario(idle.measure),
    "idle-worktrees": Scenario(idle_worktrees.measure),
    "unattended": Scenario(unattended.measure),
    "busy": Scenario(busy.measure),
    "scale": Scenario(scale.measure),
    "flood": Scenario(flood.measure),
    "hosts": Scenario(hosts.measure),
    "soak": Scenario(soak.measure, only_by_name=True),
    "turn-end": Scenario(turn_end.measure, real_agents=True),
    "polling": Scenario(polling.measure_idle),
    "polling-turn-end": Scenario(polling.measure_turn_end, real_agents=True),
    "report": Scenario(report.measure),
    "hook": Scenario(hook.measure),
    "big-rollout": Scenario(big_rollout.measure),
    "usage": Scenario(usage_scan.measure, real_agents=True),
    "usage-tenfold": Scenario(usage_scan.measure_tenfold, real_agents=True, only_by_name=True),
    "search": Scenario(search.measure),
    "search-tenfold": Scenario(search.measure_tenfold, only_by_name=True),
    "load": Scenario(load.measure),
    "keys": Scenario(keys.measure),
    "monitor": Scenario(monitor.measure),
    "board": Scenario(board.measure),
    "diff": Scenario(diff.measure),
    "history": Scenario(history.measure),
    "spawn": Scenario(spawn.measure, real_agents=True),
    "mcp": Scenario(mcp_server.measure),
    "send": Scenario(send.measure, real_agents=True),
    "waiting": Scenario(waiting.measure, real_agents=True),
}
