"""The limits are those of the tmux server's own user namespace."""

import json

import pytest

from harness import stand_in, wait_for
from harness.faults import FaultScenario, inside, restart, sidecar_pid, wait_badge

pytestmark = pytest.mark.slow


def limit(server, what, count):
    inside(server, f"echo {count} >/proc/sys/user/max_inotify_{what}")


def is_short(server):
    return server.json("sidecar", "status")["short_of_watches"]


def start_unasked(server):
    """No command makes the sidecar look."""
    pane = server.window(str(stand_in.install(server)))
    wait_badge(server, pane, "idle")
    return pane


def test_badges_and_messages_go_on_with_no_watches_or_instances_left(confined):
    server = confined
    scenario = FaultScenario(server)

    limit(server, "watches", 0)
    scenario.check_badges()
    start_unasked(server)
    assert "max_user_watches" in server.cli("doctor", check=False).stdout
    limit(server, "watches", 1000)
    wait_for(lambda: not is_short(server))

    # With one, the sidecar finds that inotify works, and then runs out.
    for instances in (0, 1):
        limit(server, "instances", instances)
        restart(server)
        status = server.json("sidecar", "status")
        assert status["short_of_watches" if instances else "polling"]
        scenario.check_badges()
    start_unasked(server)
    scenario.check_kept()
    scenario.check_arrives_once()
    limit(server, "instances", 100)
    wait_for(lambda: not is_short(server))
    assert sidecar_pid(server) == status["pid"]


def test_status_file_that_cannot_be_watched_is_polled(confined):
    server = confined
    server.load()
    wait_for(lambda: sidecar_pid(server))
    limit(server, "watches", 0)
    pane = server.window("exec -a claude sleep 600")
    pid = int(server.format("#{pane_pid}", pane))
    file = server.home / f".claude/sessions/{pid}.json"
    file.parent.mkdir(parents=True)

    for status, state in (("busy", "running"), ("waiting", "blocked")) * 2:
        file.write_text(json.dumps({"pid": pid, "sessionId": "s", "status": status}))
        wait_badge(server, pane, state)
