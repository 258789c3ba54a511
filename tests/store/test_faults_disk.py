"""The state folder is a small tmpfs, which only this tmux server and its children see."""

import pytest

from harness import stand_in, wait_for
from harness.faults import FaultScenario, inside, restart, sidecar_pid, summary

pytestmark = pytest.mark.slow

STATE = '"$XDG_STATE_HOME"'


@pytest.fixture
def server(confined):
    inside(confined, f"mkdir -p {STATE}; mount -t tmpfs -o size=2m tmpfs {STATE}")
    return confined


def fill(server):
    inside(server, f"! cat /dev/zero >>{STATE}/filler")


def check_refuses(server, pane, text="refused"):
    failure = server.json("send", pane, text, check=False)
    assert failure["error_detail"] == {"code": "storage", "retryable": True}
    assert "not stored, nor sent" in failure["error"]


def test_disk_that_fills_up_stops_no_badge_and_loses_no_message(server):
    scenario = FaultScenario(server)
    pid = sidecar_pid(server)

    # Closing the file frees its log, so the disk has to be filled twice.
    wait_for(
        lambda: fill(server) or scenario.check_badges() or "cannot save" in summary(server), 30
    )
    fill(server)

    scenario.check_badges()
    check_refuses(server, scenario.pane)
    assert server.json("outbox", "cancel", scenario.message, check=False)["error_detail"][
        "retryable"
    ]
    server.cli("rename", scenario.witness, "meanwhile")
    assert "cannot write" in server.cli("list").stderr
    assert "cannot write" in server.cli("doctor", check=False).stdout
    scenario.release()
    wait_for(lambda: scenario.fate() == ("held", "storage"), explain=scenario.fate)
    assert sidecar_pid(server) == pid

    inside(server, f"rm {STATE}/filler")
    scenario.check_arrives_once()
    assert "cannot save" not in summary(server)
    restart(server)
    assert server.agent(scenario.witness)["name"] == "meanwhile"
    assert len(server.json("outbox")["messages"]) == 1


def test_sidecar_starts_on_a_read_only_disk_with_all_that_it_knew(server):
    scenario = FaultScenario(server)
    server.cli("sidecar", "stop")
    inside(server, f"mount -o remount,ro {STATE}")

    restart(server)

    scenario.check_kept()
    scenario.check_badges()
    check_refuses(server, scenario.pane)
    assert "cannot save" in summary(server)
    inside(server, f"mount -o remount,rw {STATE}")
    scenario.check_arrives_once()
    assert not inside(server, f"find {STATE} -name '*damaged*'")


@pytest.mark.parametrize(
    ("fault", "repair"),
    [
        (f"! cat /dev/zero >{STATE}/filler", f"rm {STATE}/filler"),
        (f"mount -o remount,ro {STATE}", f"mount -o remount,rw {STATE}"),
    ],
    ids=["full", "read-only"],
)
def test_first_start_needs_no_state_folder(server, fault, repair):
    inside(server, fault)
    server.load()
    wait_for(lambda: sidecar_pid(server), 20)

    pane = stand_in.start(server, "blocked")

    check_refuses(server, pane)
    assert "cannot write" in server.json("spawn", "codex", "--prompt", "hi", check=False)["error"]
    assert server.json("spawn", "codex")["agent"]["name"] == "codex-2"
    inside(server, repair)
    wait_for(lambda: "cannot save" not in summary(server))
    assert server.json("send", pane, "kept")["message"]["status"] == "held"
