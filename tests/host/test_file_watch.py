import asyncio
import os
from pathlib import Path

from tmux_agents.host.file_watch import FileWatches
from tmux_agents.host.timeouts import within

QUEUE = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())


def test_overflow_wakes_every_owner_and_a_file_replaced_unheard_is_watched_again(tmp_path):
    quiet, noisy = tmp_path / "quiet", [tmp_path / "a", tmp_path / "b"]
    for file in (quiet, *noisy):
        file.touch()

    async def play():
        rung = asyncio.Queue()
        alarms = FileWatches(rung.put_nowait)
        alarms.watch("quiet", [str(quiet)])
        alarms.watch("noisy", map(str, noisy))
        # In turns, since the kernel merges an event with one like it.
        with noisy[0].open("wb") as a, noisy[1].open("wb") as b:
            for file in (a, b) * QUEUE:
                os.pwrite(file.fileno(), b".", 0)
        quiet.unlink()
        quiet.touch()
        assert {await rung.get(), await rung.get()} == {"quiet", "noisy"}

        alarms.watch("quiet", [str(quiet)])
        quiet.write_text("news")
        assert await rung.get() == "quiet"

    assert asyncio.run(within(10, play()))
