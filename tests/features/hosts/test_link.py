"""Links that stall, break or cannot be made, and hosts that send what they should not."""

import re
import signal
import subprocess
import sys

import psutil
import pytest

from harness import ROOT, hosts, stand_in, wait_for
from harness.faults import sidecar_pid
from harness.tmux import run

pytestmark = pytest.mark.slow

# It answers pings, and runs its argument as Python when it is asked for its agents.
_ODD_HOST = r"""
import json, os, sys, time
def send(channel, reply):
    sys.stdout.write(f"\x1etmux-agents {channel} {json.dumps(reply)}\n")
    sys.stdout.flush()
def agent(**fields):
    usual = dict(id="a1", name="one", kind="codex", state="blocked", reason=None, source="screen",
                 since=int(time.time()), started=0, tokens={})
    item = dict(agent={**usual, **fields}, now=None, turn="", dialog=None, earlier_dialogs=[])
    send(channel, {"item": item})
def listed():
    send(channel, {"item": {"listed": True, "unknown": []}})
send(0, {"answer": {}})
for line in sys.stdin:
    _, channel, request = line.split(" ", 2)
    op = request.strip() and json.loads(request)["op"]
    if op == "ping":
        about = dict(protocol=1, version="9", identity=str(os.getpid()))
        send(channel, {"answer": {**about, "time": time.time(), "uptime": 0}})
    elif op == "mirror":
        exec(sys.argv[1])
    elif op:
        send(channel, {"failure": ["nonsense", "\x1b]0;title\x07no\x1b[2J"]})
"""


def odd_host(name, code):
    return hosts.table(name, command=[sys.executable, "-c", _ODD_HOST, code])


def findings(server):
    found = server.json("doctor", check=False)["findings"]
    return [each for each in found if each["check"] == "host"]


def test_stalled_link_is_given_up_delays_nothing_here_and_comes_back(here, box):
    stand_in.start(box, "running")
    near = stand_in.start(here)
    before = hosts.wait_agent(here, "box:codex-1", "running")
    (box.folder / "cut").touch()

    with hosts.stalled(box):
        stand_in.show(here, near, "blocked")
        assert here.json("dialog", "codex-1")["dialog"]
        assert hosts.listed(here, "box:codex-1")["state"] == "running"
        hosts.wait_agent(here, "box:codex-1", "unknown", reason="host_down", timeout=15)
    wait_for(lambda: re.search(r"\?1.* box down", here.format("#{E:@agents-summary}")))
    assert "host box: it has stopped answering" in here.log()
    (box.folder / "cut").unlink()

    # Nothing asks for this: it comes back by itself.
    assert hosts.wait_agent(here, "box:codex-1", "running", timeout=40) == before
    wait_for(lambda: "down" not in here.format("#{E:@agents-summary}"))


def test_sidecar_that_hangs_there_is_a_lost_link(here, box):
    stand_in.start(box, "running")
    hosts.wait_agent(here, "box:codex-1", "running")
    sidecar = psutil.Process(sidecar_pid(box))

    sidecar.suspend()
    try:
        hosts.wait_agent(here, "box:codex-1", "unknown", timeout=15)
    finally:
        sidecar.resume()

    hosts.wait_agent(here, "box:codex-1", "running", timeout=40)


def test_attempts_back_off(server):
    tries = server.folder / "tries"
    server.configure(hosts.table("box", command=["sh", "-c", f"date +%s.%N >>{tries}; exit 255"]))
    server.load()

    wait_for(lambda: tries.exists() and len(tries.read_text().split()) >= 4, 20)

    times = list(map(float, tries.read_text().split()))
    assert times[2] - times[1] >= 1
    assert times[3] - times[2] >= 2


def test_host_says_that_it_is_unloaded_or_has_no_tmux_and_is_left_so(here, box):
    stand_in.start(box)
    hosts.wait_agent(here, "box:codex-1", "idle")

    box.cli("unload")
    assert "unloaded there" in hosts.wait_host(here, "down", problem="no_sidecar")["error"]
    assert box.format("#{@agents-summary}") == ""
    assert hosts.listed(here, "box:codex-1")["state"] == "unknown"
    box.tmux("kill-server")

    assert hosts.wait_host(here, "down", problem="no_server")["agents"] == 0
    assert here.json("list")["agents"] == []


def test_release_from_before_hosts_is_called_too_old(server, tmp_path):
    archive = subprocess.run(
        ["git", "-C", ROOT, "archive", "7772db9", "sidecar"], capture_output=True, check=False
    )
    if archive.returncode:
        pytest.skip("this needs the repository's history")
    subprocess.run(["tar", "-xC", tmp_path], input=archive.stdout, check=True)
    old = ["env", f"PYTHONPATH={tmp_path}/sidecar", sys.executable, "-m", "tmux_agents"]
    server.configure(hosts.table("box", command=old))

    assert "update the plugin there" in hosts.wait_host(server, "down", problem="too_old")["error"]


def test_what_a_host_sends_stays_text(server):
    text = f"#(touch {server.folder}/ran) #[bg=red]\x1b]0;x\x07\x1b[2J\n"
    fields = dict.fromkeys(
        ("kind", "reason", "task", "cwd", "branch", "permissions", "model"), text
    )
    server.configure(odd_host("box", f"agent(**{fields!r}, pid=1, pane='%0', later=[]); listed()"))
    terminal = server.attach(200, 24)

    hosts.wait_host(server, "up")

    terminal.wait_text("▲ box:one ")
    terminal.keys("C-b", "A")
    terminal.wait_text("#[bg=red]")
    printed = [server.cli(*words, check=False) for words in (["list"], ["read", "box:one"])]
    assert not any("\x1b" in each.stdout + each.stderr for each in printed)
    assert printed[1].stderr == "tmux-agents: on box: no\n"
    assert (server.option("%0", "@agent-state"), (server.folder / "ran").exists()) == ("", False)


def test_host_that_sends_too_much_or_nonsense_loses_its_link_and_harms_nothing(server):
    odd = {
        "endless": "while True: sys.stdout.write('x' * 65536)",
        "crowd": "for n in range(10 ** 6): agent(id=f'a{n}', task='x' * 5000)",
        "name": "agent(name='a;b')",
        "id": "agent(id='a; kill-server')",
        "type": "agent(since='now')",
        "number": "agent(since=10 ** 400)",
        "deep": "print('\\x1etmux-agents', channel, '[' * 100000, flush=True)",
    }
    timeless = odd_host("timeless", "").replace('"time\\": time.time()', '"time\\": 1e999')
    flood = odd_host("flood", "listed()\nwhile True: agent(queued=int(time.time() * 1000) % 99)")
    server.configure("".join(odd_host(name, code) for name, code in odd.items()) + flood + timeless)
    server.load()

    for name in (*odd, "timeless"):
        hosts.wait_host(server, "down", name, problem="unreadable")

    stand_in.start(server, "blocked", "running")
    assert hosts.described(server, "flood")["state"] == "up"
    assert psutil.Process(sidecar_pid(server)).memory_info().rss < 100 << 20


@pytest.fixture
def ssh(box):
    with hosts.behind_ssh(box) as found:
        yield found


def test_tpm_install_is_found_behind_a_login_that_prints_and_no_port_is_opened(
    new_server, box, ssh
):
    (keys, _), here = ssh, new_server()
    login, client = box.folder / "ssh/login", box.folder / "ssh/client"
    login.write_text("printf 'Welcome \\377'; echo hm >&2\n" + login.read_text())
    habits = "RequestTTY force\nRemoteCommand false\nDynamicForward 127.0.0.1:39871\n"
    client.write_text(client.read_text() + habits)
    here.configure(hosts.table("box", **keys))
    assert "not found there" in hosts.wait_host(here, "down", problem="no_plugin")["error"]

    login.write_text("(while sleep 0.05; do echo tick || exit; done) &\n" + login.read_text())
    (box.home / ".tmux/plugins").mkdir(parents=True)
    (box.home / ".tmux/plugins/tmux-agents").symlink_to(ROOT)
    hosts.wait_host(here, "up")

    stand_in.start(box, "blocked")
    hosts.wait_agent(here, "box:codex-1", "blocked")
    [process] = [p for p in here.processes() if p.info["cmdline"][:1] == ["ssh"]]
    assert [each.status for each in process.net_connections()] == ["ESTABLISHED"]
    assert [(f["level"], f["summary"]) for f in findings(here)] == [
        ("ok", "box is up, with version 0.1.0 and 1 agent")
    ]


def test_hosts_and_doctor_name_a_refused_key_and_an_unknown_or_changed_host_key(
    new_server, box, ssh
):
    (keys, network), here, folder = ssh, new_server(), box.folder / "ssh"
    box.load()
    known, allowed = (folder / "known").read_text(), (folder / "user.pub").read_text()
    (folder / "known").write_text("")
    here.configure(hosts.table("box", **keys))

    assert "is not known" in hosts.wait_host(here, "down", problem="host_key")["error"]
    assert (folder / "known").read_text() == ""
    (folder / "known").write_text(f"{known.split()[0]} {allowed}")
    wait_for(lambda: "has changed" in hosts.described(here)["error"])
    (folder / "known").write_text(known)
    (folder / "user.pub").write_text("")
    hosts.wait_host(here, "down", problem="key")
    [finding] = findings(here)
    assert (finding["level"], finding["summary"]) == (
        "problem",
        "box is down: it accepts no key of yours",
    )
    assert "ssh-add" in finding["remedy"]
    (folder / "user.pub").write_text(allowed)
    hosts.wait_host(here, "up")
    network.cut()
    hosts.wait_host(here, "down", problem="unreachable")
    assert findings(here)[0]["level"] == "warning"


def test_key_agent_of_a_later_login_is_used_and_a_jump_host_is_passed(new_server, box, ssh):
    (keys, _), here, folder = ssh, new_server(), box.folder / "ssh"
    box.load()
    (folder / "user").rename(folder / "elsewhere")
    client = (folder / "client").read_text()
    (folder / "client").write_text(f"Host box\nProxyJump gate\nHost *\n{client}")
    here.configure(hosts.table("box", **keys))
    hosts.wait_host(here, "down", problem="key")
    agent = str(here.folder / "agent")

    with subprocess.Popen(
        ["ssh-agent", "-Da", agent], env=here.env, stdout=subprocess.DEVNULL
    ) as keeper:
        try:
            wait_for((here.folder / "agent").exists)
            run(["ssh-add", folder / "elsewhere"], {**here.env, "SSH_AUTH_SOCK": agent})
            here.tmux("set-environment", "-t", "main", "SSH_AUTH_SOCK", agent)
            hosts.wait_host(here, "up")
        finally:
            keeper.terminate()

    here.cli("sidecar", "stop")
    wait_for(lambda: not [p for p in here.processes() if "ssh" in p.info["cmdline"][:1]])


def test_sidecar_without_hosts_loads_none_of_the_links_code():
    code = (
        "import sys; from tmux_agents.server import main; "
        "print(*sorted(m.rpartition('.')[2] for m in sys.modules if '.features.hosts.' in m))"
    )
    found = run([sys.executable, "-c", code], {"PYTHONPATH": str(ROOT / "sidecar")})
    assert found.stdout.split() == ["requests"]


def test_hosts_end_of_a_link_that_has_gone_silent_ends_by_itself(box):
    box.load()
    bridge = box.popen("for-host", "link")
    assert "answer" in bridge.stdout.readline() + bridge.stdout.readline()

    assert bridge.wait(40) == -signal.SIGALRM
