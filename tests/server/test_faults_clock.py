"""A preloaded library shifts the clock of this tmux server and its children."""

import time

import pytest

from harness import wait_for
from harness.faults import FaultScenario, restart, sidecar_pid, summary

pytestmark = pytest.mark.slow

HOUR, WEEKS = 3600, 14 * 86400


@pytest.fixture
def server(new_server, clock):
    return new_server(env=clock.env)


def test_clock_that_jumps_either_way_keeps_timers_and_holds_up_nothing(server, clock):
    scenario, terminal = FaultScenario(server), server.attach()
    # This key will seem to have been pressed in an hour.
    terminal.keys("C-b", "n")
    wait_for(lambda: server.format("#{window_active}", scenario.pane) == "1")
    pid = sidecar_pid(server)

    clock.shift(-HOUR)

    scenario.check_badges()
    wait_for(lambda: sidecar_pid(server) not in (pid, None), 20)
    scenario.check_kept(clock_moved=-HOUR)
    server.cli("sidecar", "stop")
    clock.shift(-2 * HOUR)
    restart(server)
    scenario.check_kept(clock_moved=-2 * HOUR)
    server.cli("outbox", "cancel", scenario.message)
    server.cli("outbox", "resend", scenario.message)
    scenario.check_arrives_once()
    assert server.wait_state(scenario.pane, "complete")["since"] <= time.time() - 2 * HOUR

    scenario.hold("later")
    clock.shift(WEEKS)
    scenario.check_badges()
    # A sidecar prunes as it starts.
    restart(server)
    assert "?" not in summary(server)
    scenario.check_kept()
    scenario.check_arrives_once()


@pytest.mark.darwin
def test_clock_correction_on_a_mac_retires_nobody_and_holds_up_nothing(server, clock):
    scenario = FaultScenario(server)
    pid = sidecar_pid(server)

    clock.shift(-HOUR)

    scenario.check_badges()
    wait_for(lambda: sidecar_pid(server) not in (pid, None), 20)
    scenario.check_kept(clock_moved=-HOUR)
    server.type(scenario.witness, "blocked")
    server.wait_state(scenario.witness, "blocked")
    server.cli("sidecar", "stop")
    clock.shift(-2 * HOUR)
    restart(server)
    assert server.agent(scenario.witness)["since"] <= time.time() - 2 * HOUR + 5
    assert server.agent(scenario.pane)["id"] == scenario.before["id"]
    scenario.check_arrives_once()
