"""The real Claude Code and Codex on another machine, behind a real sshd."""

import json
import random
import time
from collections import Counter

import pytest

from harness import hosts, wait_for

KINDS = ("claude", "codex")


@pytest.fixture
def linked(new_server, lab):
    """A server whose host `box` is the lab, and the network between them."""
    with hosts.behind_ssh(lab) as (keys, network):
        lab.load()
        here = new_server()
        here.configure(hosts.table("box", **keys))
        here.load()
        hosts.wait_host(here, "up")
        yield here, network
        here.cli("unload")


def spawn(here, lab, kind, *flags):
    agent = here.json("spawn", kind, "--host", "box", "--cwd", lab.work, *flags)["agent"]
    return hosts.wait_agent(here, agent["name"], "idle", timeout=60)["name"]


def dialog_of(here, name):
    """Claude's status file can tell of a dialog before its options are drawn."""

    def drawn():
        dialog = here.json("dialog", name)["dialog"]
        return dialog if dialog and dialog["options"] else None

    return wait_for(drawn)


@pytest.mark.main_flow
@pytest.mark.parametrize("kind", KINDS)
def test_agent_is_spawned_shown_answered_and_visited(linked, lab, kind):
    here, _ = linked
    terminal = here.attach(120, 41)
    name = spawn(here, lab, kind, "--permissions", "ask")
    terminal.wait_status("○1")

    with lab.model.holding():
        here.cli("send", name, "SLOW 1")
        terminal.wait_status("●1")
    terminal.wait_status(f"✓ {name} ")
    here.cli("send", name, f"RUN touch {lab.home}/made")
    terminal.wait_status(f"▲ {name} ")
    dialog = dialog_of(here, name)
    assert "made" in dialog["text"]
    assert not (lab.home / "made").exists()
    here.cli("answer", name, "allow", "--dialog", dialog["id"])
    wait_for((lab.home / "made").exists, 30)
    assert here.cli("send", name, "SAY from afar", "--wait").stdout == "from afar\n"

    terminal.keys("C-b", "N")
    terminal.wait_text("SAY from afar", 30)
    terminal.wait_status(r"(?<!\d)○1 ")
    assert [each["name"] for each in here.json("list")["agents"]] == [name]
    assert here.json("stop", name)["agent"]["state"] == "exited"
    wait_for(lambda: here.tmux("list-windows").count("\n") == 0)


@pytest.mark.parametrize("kind", KINDS)
def test_agent_is_priced_forked_and_resumed(linked, lab, kind):
    here, _ = linked
    name = spawn(here, lab, kind)
    here.cli("send", name, "SAY one", "--wait")

    total = here.json("usage", "--agent", name)["total"]
    assert total == lab.json("usage", "--agent", name.removeprefix("box:"))["total"]
    assert total["total"] > 0
    fork = here.json("fork", name, "--name", "twin")["agent"]
    stopped = here.json("stop", name)["agent"]
    resumed = here.json("resume", name)["agent"]

    assert (fork["name"], fork["forked_from"]) == ("box:twin", stopped["id"])
    assert (resumed["name"], resumed["resumed_from"]) == (name, stopped["id"])
    assert here.cli("send", name, "SAY two", "--wait").stdout == "two\n"


def test_answer_that_the_network_delivers_after_the_link_was_given_up_is_refused(linked, lab):
    here, network = linked
    name = spawn(here, lab, "claude", "--permissions", "ask")
    here.cli("send", name, f"RUN touch {lab.home}/made")
    hosts.wait_agent(here, name, "blocked")
    dialog = dialog_of(here, name)

    network.stall()
    answering = here.popen("answer", name, "allow", "--dialog", dialog["id"], "--json")
    assert json.loads(answering.communicate(timeout=60)[0])["error_detail"]["code"] == "host_down"
    assert hosts.listed(here, name)["reason"] == "host_down"
    network.restore()

    hosts.wait_agent(here, name, "blocked")
    time.sleep(3)
    assert here.json("dialog", name)["dialog"] == dialog
    assert not (lab.home / "made").exists()


@pytest.mark.timeout(1500)
def test_200_messages_arrive_once_and_in_order_through_cuts_stalls_and_kills(linked, lab, request):
    here, network = linked
    chance = random.Random(request.config.getoption("--storm-seed"))
    names = [spawn(here, lab, kind) for kind in KINDS]
    faults = {
        "cut": network.cut,
        "stall": network.stall,
        "kill here": lambda: hosts.kill_sidecar(here),
        "kill there": lambda: hosts.kill_sidecar(lab),
    }
    sent, statuses = {name: [] for name in names}, Counter()
    order = list(faults) * 5
    chance.shuffle(order)

    for number in range(200):
        name, text = names[number % 2], f"SAY message {number}"
        sending = here.popen("send", name, text, "--json")
        if number % 10 == 2:
            # This lands before, during or after the message's way across.
            time.sleep(chance.uniform(0.05, 0.3))
            faults[order[number // 10]]()
        statuses[json.loads(sending.communicate(timeout=120)[0])["message"]["reason"]] += 1
        sent[name].append(text)
        if number % 10 == 6:
            network.restore()
            hosts.wait_host(here, "up")

    def fates():
        return Counter(each["status"] for each in here.json("outbox")["messages"])

    wait_for(lambda: not {"queued", "held", "sending"} & fates().keys(), 300, fates)
    print(f"first reasons: {dict(statuses)}; links lost: {here.log().count('host box: up') - 1}")
    assert fates() == {"delivered": 200}, [
        line for line in lab.log().splitlines() if "unconfirmed" in line or "failed" in line
    ]
    here.cli("wait", ",".join(names))
    prompts = [each for each in lab.prompts() if each.startswith("SAY message")]
    assert len(prompts) == 200
    for texts in sent.values():
        assert [each for each in prompts if each in texts] == texts
    assert statuses["host_down"] >= 30
    ids = [{m["id"] for m in server.json("outbox")["messages"]} for server in (here, lab)]
    assert ids[0] == ids[1]
