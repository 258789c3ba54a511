"""From `d` on the board to a drawn diff of 50,000 lines, beside plain `git diff`."""

import subprocess
import time
from collections.abc import Iterator
from statistics import median

from benchmarks.figures import Figure
from benchmarks.servers import SETTLE, Server, Terminal, board, booted, new_repository, stand_in

_LINES, _OPENINGS = 50_000, 7


def measure() -> Iterator[Figure]:
    for name, files in (("one file", 1), ("1,000 files", 1000)):
        with booted(Server()) as server:
            repo = new_repository(server.work / "shop", server.env)
            repo.commit(_contents(files, "old"))
            work = repo.worktree("change")
            for path, text in _contents(files, "new").items():
                work.write(path, text)
            server.load()
            stand_in.start(server, cwd=work.path)
            terminal = server.attach(120, 40)
            time.sleep(SETTLE)
            ours, plain = [], []
            for _ in range(_OPENINGS):
                ours.append(_opening(terminal))
                began = time.monotonic()
                command = ["git", "diff", "main"]
                subprocess.run(
                    command, cwd=work.path, env=server.env, capture_output=True, check=True
                )
                plain.append(1000 * (time.monotonic() - began))
        yield Figure(
            f"`d` to a drawn diff, 50,000 lines in {name}: median", median(ours), "ms", 1000
        )
        yield Figure(f"`d` to a drawn diff, 50,000 lines in {name}: worst", max(ours), "ms")
        yield Figure(f"Plain `git diff`, 50,000 lines in {name}: median", median(plain), "ms")


def _contents(files: int, word: str) -> dict[str, str]:
    """Every other line has the word, so half of the diff's changed lines are removed ones."""
    each = _LINES // files
    return {
        f"src/part{file // 50}/file{file}.py": "".join(
            f"    value_{file}_{n} = compute({word if n % 2 else 'same'}, {n})\n"
            for n in range(each)
        )
        for file in range(files)
    }


def _opening(terminal: Terminal) -> float:
    """Each opening has a new board, so it includes the page's imports."""
    terminal.keys("C-b", "B")
    board.wait_ready(terminal, "d diff")
    began = time.monotonic()
    terminal.keys("d")
    # `wait_for` slows down to a look every 100 ms, which would show in the figure.
    while "compute(new, 1)" not in (screen := terminal.screen()):
        assert time.monotonic() - began < 20, screen
        time.sleep(0.01)
    took = 1000 * (time.monotonic() - began)
    assert f"+{_LINES // 2} \N{MINUS SIGN}{_LINES // 2} since main" in screen, screen
    terminal.keys("q")
    terminal.wait_text("q quit")
    terminal.keys("q")
    board.wait_gone(terminal, "┌")
    return took
