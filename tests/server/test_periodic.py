import asyncio
from types import SimpleNamespace
from unittest import mock

import pytest

from tmux_agents.host.timeouts import within
from tmux_agents.server.periodic import run_periodic_checks


def test_within_tells_an_end_from_a_time_out_and_passes_errors_on():
    async def fail():
        raise KeyError

    assert asyncio.run(within(None, asyncio.sleep(0)))
    assert not asyncio.run(within(0.01, asyncio.sleep(60)))
    with pytest.raises(KeyError):
        asyncio.run(within(60, fail()))


@pytest.mark.parametrize("steps", range(4))
def test_periodic_checks_end_though_the_terminals_vanish_at_that_moment(steps):
    """A server's death does both at once."""

    async def play():
        blinded = asyncio.Event()
        watcher = mock.Mock(is_blind=False, schedule=SimpleNamespace(blinded=blinded))
        checks = asyncio.ensure_future(run_periodic_checks(watcher, mock.Mock(), mock.Mock()))
        await asyncio.sleep(0.01)
        blinded.set()
        for _ in range(steps):
            await asyncio.sleep(0)
        checks.cancel()
        await asyncio.wait([checks], timeout=0.5)
        return checks.cancelled()

    assert asyncio.run(play())
