"""When the watcher looks at a pane."""

import asyncio
import os
from types import SimpleNamespace

import pytest

from tmux_agents.host.timeouts import within
from tmux_agents.host.watches import Watches
from tmux_agents.watcher.schedule import Schedule


def test_ticks_missed_in_a_stall_are_not_made_up():
    async def looks():
        schedule = Schedule(Watches())
        for seconds in range(60):
            schedule.look("%1", -seconds)
        first = await schedule.next()
        schedule.publish()
        return [first[0], (await schedule.next())[0]]

    assert asyncio.run(looks()) == [{"%1"}, set()]


@pytest.mark.parametrize("polling", ["", "1"])
def test_followed_pane_is_read_after_each_output_however_patient_the_watcher(monkeypatch, polling):
    monkeypatch.setenv("TMUX_AGENTS_POLL", polling)
    master, slave = os.openpty()
    pane = SimpleNamespace(id="%1", tty=os.ttyname(slave))

    async def looks():
        schedule, found = Schedule(Watches()), []
        await schedule.next()
        schedule.be_patient(pane.id, 3600)
        with schedule.following(pane.id, 0.01):
            for _ in range(3):
                schedule.arm([pane])
                os.write(slave, b".")
                found.append(await within(20, schedule.next()))
        return found

    try:
        assert asyncio.run(looks()) == [True] * 3
    finally:
        os.close(master)
        os.close(slave)
