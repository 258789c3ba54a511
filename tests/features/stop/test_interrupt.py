"""The keys that `interrupt` presses."""

from harness.quirky import logged, start_quirky


def test_interrupt_presses_nothing_at_rest_and_the_agents_own_keys_until_they_work(server):
    pane = start_quirky(server, at_once=True)

    server.cli("interrupt", pane)
    server.cli("send", pane, "slow")
    assert logged(server, "key") == ["\r"]

    server.wait_state(pane, "running")
    answer = server.json("interrupt", pane, check=False)
    assert logged(server, "key") == ["\r", "\x1b", "\x1b"]
    assert answer["agent"]["state"] == "idle"
