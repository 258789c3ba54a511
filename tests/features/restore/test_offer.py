"""After a restart, the summary and the menu offer to restore the lost agents."""

import pytest

from harness import resurrect, wait_for
from harness.menu import choose, close, entries, open_menu
from harness.restoring import PLUGIN, live, restore, start
from harness.resurrect import crash
from tmux_agents.features.restore.resurrect import RESTORED, continuum_due_within
from tmux_agents.watcher.badges import Notice, wanted_options

WITH_RESURRECT = f"{PLUGIN}\nrun-shell 'tmux {resurrect.LOAD}'\n"


@pytest.fixture
def loaded(server):
    server.load()
    return server


def summary(server):
    return server.format("#{E:@agents-summary}")


def wait_notice(server, text):
    __tracebackhide__ = True
    wait_for(lambda: text in summary(server), 20, lambda: summary(server))


def assert_no_offer(server, terminal):
    """The menu waits until the sidecar knows who is lost, so nothing can appear after it."""
    __tracebackhide__ = True
    open_menu(terminal)
    assert not {"R", "D"} & dict(entries(terminal)).keys()
    close(terminal)
    wait_for(lambda: "lost" not in summary(server), explain=lambda: summary(server))


def test_notice_stays_beside_that_of_a_failed_message():
    lost = Notice("2 agents lost", long="2 agents lost (a, b)", stays=True)

    wanted = wanted_options([], [], {}, {}, [], [Notice("1 failed", urgent=True), lost], [])

    assert "1 failed, 2 agents lost#" in wanted["global"]["@agent-notice-roomy"]


@pytest.mark.slow
@pytest.mark.every_tmux
def test_notice_awaits_the_user_and_the_menu_restores(loaded):
    start(loaded, "a"), start(loaded, "b"), start(loaded, "stopped"), start(loaded, "mute", "mute")
    loaded.cli("stop", "stopped", "--force")
    crash(loaded, PLUGIN)
    wait_notice(loaded, "2 agents lost (a, b): C-b A to restore")
    loaded.cli("sidecar", "restart")

    terminal = loaded.attach()
    wait_for(lambda: "2 agents lost: C-b A to restore" in terminal.status(), 20, terminal.screen)
    open_menu(terminal)
    assert entries(terminal)[:2] == [
        ("R", "Restore 2 lost agents: a, b"),
        ("D", "Dismiss this offer"),
    ]
    terminal.keys("R")

    wait_for(lambda: "Restored a, b" in loaded.tmux("show-messages"), 60, terminal.screen)
    assert (sorted(live(loaded)), loaded.format("#I")) == (["a", "b"], "0")
    assert_no_offer(loaded, terminal)
    # The listings have stopped reading the keys.
    wait_for(lambda: loaded.format("#{TMUX_AGENTS_LOST}") == "0")


@pytest.mark.every_tmux
@pytest.mark.slow
def test_notice_names_the_keys_that_really_open_the_menu(loaded):
    start(loaded, "a")
    crash(loaded, f"set -g @agents-spawn-key '#'\n{PLUGIN}\nset -g prefix C-a")
    loaded.attach().wait_text("1 agent lost: C-a # to restore", 20)

    loaded.tmux("set", "-g", "@agents-spawn-key", "off")

    wait_notice(loaded, "1 agent lost: tmux-agents restore")


@pytest.mark.slow
def test_dismissed_agents_stay_out_of_later_offers_and_can_still_be_restored(loaded):
    start(loaded, "a")
    crash(loaded, f"set -g @agents-menu 'D=form, R=send'\n{PLUGIN}")
    terminal = loaded.attach()
    open_menu(terminal)
    assert [key for key, _ in entries(terminal)] == list("LZDR")
    choose(terminal, "Z", "Dismissed")
    assert "lost" not in summary(loaded)
    assert loaded.json("restore", "--dismiss")["dismissed"] == []

    start(loaded, "b")
    crash(loaded, PLUGIN)
    wait_notice(loaded, "1 agent lost (b)")
    terminal = loaded.attach()
    open_menu(terminal)
    terminal.keys("R")
    wait_for(lambda: "Restored b" in loaded.tmux("show-messages"), 60, terminal.screen)

    assert restore(loaded) == {"a": "restored"}


@pytest.mark.slow
def test_notice_follows_agents_that_are_resumed_or_fail(loaded):
    by_hand = start(loaded, "by-hand")
    start(loaded, "resumed"), start(loaded, "bad")
    (loaded.work / "bad/broken").touch()
    crash(loaded, PLUGIN)
    wait_notice(loaded, "3 agents lost")

    loaded.cli("resume", "resumed")
    wait_notice(loaded, "2 agents lost (by-hand, bad)")
    start(loaded, "theirs", "resume", by_hand["conversation_id"])
    wait_notice(loaded, "1 agent lost (bad)")
    assert restore(loaded) == {"bad": "failed"}
    wait_notice(loaded, "1 agent lost (bad)")

    assert [agent["name"] for agent in loaded.json("restore", "--dismiss")["dismissed"]] == ["bad"]
    assert "lost" not in summary(loaded)


@pytest.mark.slow
def test_agent_whose_conversation_is_not_on_disk_is_offered_only_once(loaded):
    start(loaded, "a")
    crash(loaded, PLUGIN)
    next(loaded.home.glob(".codex/sessions/**/*.jsonl")).unlink()
    terminal = loaded.attach()
    open_menu(terminal)

    choose(terminal, "R", "a was not restored: conversation")

    close(terminal)
    assert_no_offer(loaded, terminal)


@pytest.mark.slow
def test_agents_that_continuum_brings_back_are_never_offered(new_server):
    server = new_server(WITH_RESURRECT)
    start(server, "saved")
    wait_for(lambda: server.tmux("show", "-gqv", RESTORED))
    resurrect.save(server)
    start(server, "unsaved")
    crash(server, f"set -g @continuum-restore on\n{WITH_RESURRECT}")
    assert_no_offer(server, server.attach())
    wait_for(lambda: server.tmux("show", "-gqv", RESTORED))

    resurrect.restore(server)

    wait_for(lambda: "lost" in summary(server), 40)
    assert ("1 agent lost" in summary(server), list(live(server))) == (True, ["saved"])


@pytest.mark.parametrize(
    ("answer", "seconds"),
    [("990\ton\ton\n", 50), ("900\ton\ton\n", 0), ("990\t\ton\n", 0), ("990\ton\toff\n", 0)],
)
def test_continuum_is_awaited_only_in_the_servers_first_minute(answer, seconds):
    assert continuum_due_within(answer, 1000) == seconds
