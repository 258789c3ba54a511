"""Another host's agents show wherever this server's own do."""

import json
import time

import pytest

from harness import board, composer, hosts, stand_in, wait_for
from harness.asker import Asker


def windows(server):
    return server.tmux("list-windows", "-aF", "#{session_name}:#{window_name}").split()


@pytest.mark.main_flow
@pytest.mark.every_tmux
def test_blocked_agent_is_counted_told_of_visited_and_answered(here, box):
    told = here.home / "told"
    told.touch()
    here.tmux("set-option", "-g", "@agents-notify-command", 'cat >>"$HOME/told"')
    asker, terminal = Asker(box), here.attach(100, 30)
    agent = hosts.wait_agent(here, "box:codex-1", "idle", host="box")
    assert [agent[key] for key in ("pane", "window", "session", "pid")] == [None] * 4

    dialog = asker.ask("touch x")

    terminal.wait_status(r"▲ box:codex-1 <1m +▲1 ")
    [event] = json.loads(wait_for(told.read_text))["events"]
    assert (event["event"], event["agent"]["name"]) == ("blocked", "box:codex-1")
    assert event["dialog"] == dialog
    here.cli("answer", "box:codex-1", "allow", "--dialog", dialog["id"])
    assert asker.answers() == [("allow", "touch x")]

    asker.ask("touch y")
    hosts.wait_agent(here, "box:codex-1", "blocked")
    terminal.keys("C-b", "N")
    terminal.wait_text("$ touch y", 20)
    terminal.wait_status(r"1:box.codex-1▲\*.* ▲1 ")
    terminal.keys("3")
    wait_for(lambda: asker.answers()[1:] == [("deny", "touch y")])
    assert [each["name"] for each in here.json("list")["agents"]] == ["box:codex-1"]
    assert here.json("hosts")["hosts"] == [
        {
            "name": "box",
            "state": "up",
            "error": None,
            "problem": None,
            "version": "0.1.0",
            "agents": 1,
        }
    ]


@pytest.mark.slow
@pytest.mark.every_tmux
def test_window_is_reused_moves_nobody_there_and_leaves_nothing_behind(here, box):
    first, _ = stand_in.start(box), stand_in.start(box)
    box.attach()
    terminal, before = here.attach(), windows(box)
    shown_there = box.format("#{window_id}")
    hosts.wait_agent(here, "box:codex-2", "idle")

    panes = [
        here.request("go", {"target": name})["answer"]["pane"]
        for name in ("box:codex-1", "BOX:Codex-2", "box:codex-1")
    ]

    assert panes[0] == panes[2] != panes[1]
    terminal.wait_text("Codex", 20)
    wait_for(lambda: len(box.tmux("list-clients").splitlines()) == 3)
    assert box.format("#{window_id}") == shown_there
    assert box.agent(first)["session"] == box.format("#{session_id}")
    # A new agent must not land in a view's session, which ends with the view.
    spawned = here.json("spawn", "codex", "--host", "box")["agent"]
    [there] = [a for a in box.json("list")["agents"] if f"box:{a['id']}" == spawned["id"]]
    assert there["session"] == box.format("#{session_id}")
    for pane in panes[:2]:
        here.tmux("kill-pane", "-t", pane)
    wait_for(lambda: windows(box) == [*before, "main:codex-3"], explain=lambda: windows(box))


@pytest.mark.slow
def test_window_whose_connection_ended_is_attached_again(here, box):
    stand_in.start(box)
    terminal = here.attach()
    hosts.wait_agent(here, "box:codex-1", "idle")
    (box.folder / "cut").touch()
    pane = here.request("go", {"target": "box:codex-1"})["answer"]["pane"]
    terminal.wait_text("No route to host")
    (box.folder / "cut").unlink()

    terminal.wait_text("Not connected")

    assert here.request("go", {"target": "box:codex-1"})["answer"]["pane"] == pane
    terminal.wait_text("Codex", 20)

    hosts.cut(here, box)
    [attached] = [p for p in box.processes() if p.info["cmdline"][:2] == ["sh", "-c"]]
    attached.kill()
    terminal.wait_text("Not connected")
    hosts.restore(here, box)
    wait_for(lambda: "Not connected" not in terminal.screen(), 20, terminal.screen)
    terminal.wait_text("Codex", 20)


@pytest.mark.slow
def test_turn_is_unseen_until_the_user_looks_at_its_window_here(here, box):
    pane, terminal = stand_in.start(box), here.attach(120, 41)
    hosts.wait_agent(here, "box:codex-1", "idle")
    here.request("go", {"target": "box:codex-1"})
    terminal.wait_text("Codex", 20)
    terminal.text("running\n")
    hosts.wait_agent(here, "box:codex-1", "running")
    terminal.keys("C-b", "0")
    wait_for(lambda: here.format("#{window_index}") == "0")

    stand_in.show(box, pane, "complete")
    here.cli("attention", "box:codex-1")

    hosts.wait_agent(here, "box:codex-1", "complete", unseen=True, attention=True)
    terminal.wait_status(r"✓1 !1")
    terminal.keys("C-b", "1")
    hosts.wait_agent(here, "box:codex-1", "complete", unseen=False, attention=False)


@pytest.mark.slow
def test_next_visits_both_machines_and_then_goes_back(here, box):
    far, near = stand_in.start(box, "blocked"), stand_in.start(here, "running", "error")
    here.attach(120, 41)
    origin = here.format("#{pane_id}")
    hosts.wait_agent(here, "box:codex-1", "blocked")

    for _ in range(2):
        stops = [here.json("next") for _ in range(3)]
        assert [each["agent"] and each["agent"]["name"] for each in stops] == [
            "box:codex-1",
            "codex-1",
            None,
        ]
        assert [each["pane"] for each in stops[1:]] == [near, origin]
    assert len(windows(here)) == 3
    assert box.agent(far)["state"] == "blocked"


@pytest.mark.slow
def test_watch_menu_and_prompt_have_them(here, box):
    watch = here.popen("watch")
    pane = composer.start(box)
    event = json.loads(watch.stdout.readline())
    assert (event["t"], event["agent"]["name"], event["agent"]["host"]) == (
        "state",
        "box:fake-1",
        "box",
    )
    terminal = here.attach(100, 30)

    terminal.keys("C-b", "A")
    terminal.wait_text("box:fake-1  idle")
    terminal.keys("1")
    terminal.wait_text("Go to")
    terminal.keys("s")
    terminal.wait_text("Enter", 20)
    terminal.text("from the prompt")
    terminal.wait_text("from the prompt")
    terminal.keys("Enter")

    box.wait_text(pane, "I read this: from the prompt", 20)
    wait_for(lambda: "Delivered to box:fake-1" in here.tmux("show-messages"))


@pytest.mark.slow
def test_board_shows_the_screen_answers_types_and_outlasts_a_stall(here, box):
    asker, near = Asker(box), stand_in.start(here)
    asker.ask("touch x")
    hosts.wait_agent(here, "box:codex-1", "blocked")
    terminal = board.open_popup(here, 100, 40)
    board.wait_rows(terminal, ">box:codex-1 blocked", "codex-1 idle")
    terminal.wait_text("$ touch x")

    board.press(terminal, "y allow")
    wait_for(lambda: asker.answers() == [("allow", "touch x")])
    terminal.wait_text("OpenAI Codex")
    asker.order(frame="running")
    terminal.wait_text("esc to interrupt")
    board.press(terminal, "Tab type")
    terminal.wait_text("Ctrl-]")
    board.type_slowly(terminal, "hi")
    wait_for(lambda: asker.keys()[-2:] == ["h", "i"], explain=terminal.screen)
    terminal.keys("C-]")

    with hosts.stalled(box):
        stand_in.show(here, near, "blocked")
        wait_for(lambda: "codex-1 blocked" in board.rows(terminal), explain=terminal.screen)
        assert hosts.listed(here, "box:codex-1")["state"] == "running"
    hosts.cut(here, box)
    terminal.wait_text("box cannot be reached: ")


@pytest.mark.slow
def test_machines_that_list_each_other_and_themselves_show_each_agent_once(new_server):
    one, two = new_server(), new_server()
    config = "".join(
        hosts.table(name, command=hosts.command_for(server))
        for name, server in (("one", one), ("two", two), ("again", two))
    )
    for server in (one, two):
        server.configure(config)
        server.load()
        stand_in.start(server)

    def names(server):
        return sorted(each["name"] for each in server.json("list")["agents"])

    hosts.wait_host(one, "down", "one", problem="same_server")
    hosts.wait_host(two, "down", "again", problem="same_server")
    wait_for(lambda: names(two) == ["codex-1", "one:codex-1"], explain=lambda: names(two))
    wait_for(lambda: [h["problem"] for h in one.json("hosts")["hosts"]].count("same_server") == 2)
    assert names(one) in (["again:codex-1", "codex-1"], ["codex-1", "two:codex-1"])
    assert "down" not in one.format("#{E:@agents-summary}")
    assert one.json("read", "two:one:codex-1", check=False)["error_detail"]["code"] in (
        "not_found",
        "host_down",
    )
    one.cli("unload")


@pytest.mark.slow
@pytest.mark.parametrize("seconds", [7200, -7200])
def test_timers_and_timeouts_are_right_when_the_clocks_differ(new_server, clock, seconds):
    clock.shift(seconds)
    box, here = new_server(env=clock.env), new_server()
    hosts.link(here, box)
    began = int(time.time())
    asker = Asker(box)
    dialog = asker.ask("touch x")

    agent = hosts.wait_agent(here, "box:codex-1", "blocked")

    assert abs(box.agent(asker.pane)["since"] - seconds - agent["since"]) <= 1
    assert began - 1 <= agent["since"] <= time.time() + 1
    assert here.format("#{@agent-top-since}") == str(agent["since"])
    here.cli("answer", "box:codex-1", "allow", "--dialog", dialog["id"])
    began = time.time()
    waited = here.json("wait", "box:codex-1", "--until", "error", "--timeout", "1", check=False)
    assert (waited["outcome"], time.time() - began >= 1) == ("timeout", True)

    before = hosts.wait_agent(here, "box:codex-1", "idle")["since"]
    clock.jump(600)
    # The host's own timer has gained ten minutes, and so does ours.
    wait_for(lambda: abs(hosts.listed(here, "box:codex-1")["since"] + 600 - before) <= 1, 20)


@pytest.mark.slow
@pytest.mark.every_tmux
def test_each_window_types_into_its_own_agent_and_moves_no_cursor_there(here, box):
    first = composer.start(box)
    second = composer.start(box, box.tmux("split-window", "-hP", "-F", "#{pane_id}", "-t", first))
    terminal = here.attach(160, 41)
    hosts.wait_agent(here, "box:fake-2", "idle")
    for count, name in enumerate(("box:fake-2", "box:fake-1"), 1):
        here.request("go", {"target": name})
        wait_for(lambda: len(box.tmux("list-clients").splitlines()) == count)  # noqa: B023
    assert box.format("#{pane_active}", second) == "1"

    terminal.text("one")
    box.wait_text(first, "> one")
    box.tmux("select-pane", "-t", first)
    terminal.keys("C-b", "p")
    terminal.text("two")
    box.wait_text(second, "> two")

    # tmux takes the first pane for this client's, but its keys hold a message for the second.
    terminal.keys("C-u")
    assert here.json("send", "box:fake-2", "later")["message"]["reason"] in ("typing", "draft")
    wait_for(lambda: "typing" in box.log())


@pytest.mark.slow
def test_prompt_and_board_start_on_the_agent_whose_window_shows(here, box):
    near, asker = stand_in.start(here, "blocked"), Asker(box)
    asker.ask("touch x")
    terminal = here.attach(100, 41)
    hosts.wait_agent(here, "box:codex-1", "blocked")
    here.cli("send", near, "the last message")
    here.request("go", {"target": "box:codex-1"})
    terminal.wait_text("$ touch x", 20)

    terminal.keys("C-b", "S")
    terminal.wait_text("Enter", 20)
    terminal.text("for the one I see")
    terminal.wait_text("for the one I see")
    terminal.keys("Enter")

    wait_for(
        lambda: [m["to"] for m in here.json("outbox")["messages"]] == ["codex-1", "box:codex-1"]
    )
    board.wait_gone(terminal, "for the one I see")
    terminal.keys("C-b", "B")
    wait_for(lambda: ">box:codex-1 blocked" in board.rows(terminal), 20, terminal.screen)


@pytest.mark.slow
def test_dialog_is_told_of_once_whenever_the_link_breaks(here, box):
    told = here.home / "told"
    told.touch()
    here.tmux("set-option", "-g", "@agents-notify-command", 'cat >>"$HOME/told"')

    def names():
        lines = map(json.loads, told.read_text().splitlines())
        return [(e["agent"]["name"], e["agent"]["state"]) for line in lines for e in line["events"]]

    hosts.cut(here, box)
    Asker(box).ask("touch x")
    hosts.restore(here, box)
    wait_for(names)
    second = Asker(box)
    [bridge] = hosts.bridges(box)
    second.order(ask=["touch y"])
    hosts.wait_agent(here, "box:codex-2", "blocked")
    # This is within the second for which news is collected.
    bridge.kill()

    wait_for(lambda: names()[1:])
    hosts.wait_agent(here, "box:codex-2", "blocked")
    time.sleep(2)
    assert names() == [("box:codex-1", "blocked"), ("box:codex-2", "blocked")]
