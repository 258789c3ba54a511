"""Runs each scenario in a namespace of its own, and prints one table."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import astuple
from pathlib import Path

from benchmarks.figures import Figure, table
from benchmarks.registry import SCENARIOS
from benchmarks.servers import LAB


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SCENARIO", help=", ".join(SCENARIOS))
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    usual = [name for name, scenario in SCENARIOS.items() if not scenario.only_by_name]
    names: list[str] = arguments.names or usual
    if unknown := [name for name in names if name not in SCENARIOS]:
        parser.error(f"{unknown[0]!r} is no scenario; choose from {', '.join(SCENARIOS)}")
    if arguments.inside:
        rows = [astuple(figure) for figure in SCENARIOS[names[0]].measure()]
        arguments.inside.write_text(json.dumps(rows))
        return 0
    figures = [figure for name in names for figure in _isolated(name)]
    print(table(figures))
    return int(any(figure.missed for figure in figures))


def _isolated(name: str) -> list[Figure]:
    """A scenario that fails is a miss, and the others still run."""
    print(f"bench: {name}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "figures.json")
        tmux = os.environ.get("TEST_TMUX") or shutil.which("tmux")
        settings = [f"PYTHONPATH={os.environ['PYTHONPATH']}", f"TEST_TMUX={tmux}"]
        scenario = [sys.executable, "-m", "benchmarks", "--inside", str(result), name]
        try:
            if SCENARIOS[name].real_agents:
                subprocess.run([LAB / "install"], stdout=sys.stderr, check=True)
                wrapper = [str(LAB / "sandbox"), folder]
            else:
                wrapper = _own_pids()
            subprocess.run([*wrapper, "env", *settings, *scenario], check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"bench: {name} failed: {error}", file=sys.stderr)
            return [Figure(f"Scenario `{name}`", None)]
        return [Figure(*row) for row in json.loads(result.read_text())]


def _own_pids() -> list[str]:
    as_root = ["--map-root-user"] if os.geteuid() else []
    # The shell stays as the first process, because that one has to reap the orphans.
    reaper = ["bash", "-c", '"$@"; exit', "bash"]
    return ["unshare", *as_root, "--pid", "--fork", "--kill-child", "--mount-proc", *reaper]


if __name__ == "__main__":
    sys.exit(main())
