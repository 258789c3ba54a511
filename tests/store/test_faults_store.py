"""tests/store/test_store.py has each kind of damage. Here, what the user sees of it."""

import pytest

from harness import wait_for
from harness.faults import FaultScenario, connect, restart, sidecar_pid, store_of, summary


@pytest.mark.slow
def test_locked_and_damaged_stores_lose_nothing_and_are_kept(server):
    scenario, store = FaultScenario(server), store_of(server)

    with connect(server) as other:
        other.execute("BEGIN IMMEDIATE")
        scenario.check_badges()
        assert "locked" in server.json("send", scenario.pane, "refused", check=False)["error"]
        assert "cannot save" in summary(server)
    wait_for(lambda: "cannot save" not in summary(server))
    assert not list(store.parent.glob("*damaged*"))

    with connect(server) as other:
        other.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    store.write_bytes(b"\xa5" * store.stat().st_size)
    scenario.check_badges()
    restart(server)
    scenario.check_kept()

    server.cli("sidecar", "stop")
    store.write_bytes(bytes(100) + store.read_bytes()[100:])
    restart(server)

    scenario.check_kept()
    scenario.check_arrives_once()
    assert "store damaged" in summary(server)
    aside = list(store.parent.glob("*damaged*[0-9]"))
    findings = server.cli("doctor", check=False).stdout
    assert [str(file) in findings for file in aside] == [True, True]


@pytest.mark.slow
def test_message_whose_text_is_beyond_saving_fails_and_is_never_typed(server):
    scenario = FaultScenario(server)
    server.cli("sidecar", "stop")
    with connect(server) as store:
        (page,) = store.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = 'texts'"
        ).fetchone()
    with store_of(server).open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xa5" * 4096)
    scenario.release()

    server.load()

    assert scenario.fate() == ("failed", "text_lost")
    scenario.check_kept()
    pid = sidecar_pid(server)
    assert (
        "damaged store" in server.json("outbox", "resend", scenario.message, check=False)["error"]
    )
    assert server.json("send", scenario.pane, "next")["message"]["status"] == "delivered"
    assert (sidecar_pid(server), scenario.text in server.screen(scenario.pane)) == (pid, False)
