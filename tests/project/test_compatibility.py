"""What earlier releases promised or stored, from tests/compatibility/, must still hold."""

import contextlib
import hashlib
import json
import os
import shutil
import sqlite3
from dataclasses import asdict

import pytest

from harness import LAUNCHER, ROOT
from harness.compatibility import SAVED, assert_kept, user_options
from harness.tmux import run
from tmux_agents.agents.config import load_config
from tmux_agents.features.integrations.stored_command import stored_command
from tmux_agents.features.restore import resurrect
from tmux_agents.host.hook_events import take_events
from tmux_agents.store.agent_rows import AgentRows
from tmux_agents.store.message_rows import MessageRows
from tmux_agents.store.migrations import VERSION
from tmux_agents.store.pending_launches import PendingLaunches
from tmux_agents.store.store import Store
from tmux_agents.ui.mcp.tools import TOOLS

PLUGIN = "/home/user/.tmux/plugins/tmux-agents"
pytestmark = pytest.mark.usefixtures("_plugin_environment")


def cli(home, *words):
    done = run([LAUNCHER, *words, "--json"], {"PATH": "/usr/bin:/bin", "HOME": str(home)})
    return json.loads(done.stdout)


def assert_holds(saved, now):
    """Every saved field, with its value."""
    now = json.loads(json.dumps(now))
    if isinstance(saved, dict):
        for key in saved:
            assert_holds(saved[key], now[key])
    else:
        assert now == saved


def test_commands_flags_codes_and_events_stay(tmp_path):
    said = cli(tmp_path, "help")
    facts = [f"flag {flag}" for flag in said["flags"]]
    facts += [f"state {state}" for state in said["states"]]
    facts += [f"code {each['code']}" for each in said["error_codes"]]
    facts += [f"event {each['t']}" for each in said["events"]]
    for command in said["commands"]:
        needed = sum(not each["name"].startswith("[") for each in command["arguments"])
        own = [f"needs {needed} arguments"]
        places = [(f"argument {n}", each) for n, each in enumerate(command["arguments"], 1)]
        for name, each in [*places, *((each["name"], each) for each in command["flags"])]:
            if name.startswith("-"):
                own.append(
                    f"{name} takes {'a' if each['value'] or each['choices'] else 'no'} value"
                )
            else:
                own.append(f"{name} is {each['name']}")
            own += [f"{name} may be {choice}" for choice in each["choices"]]
        facts += [f"command {command['name']}: {fact}" for fact in own]

    assert_kept("help.txt", facts)


def test_mcp_tools_and_their_arguments_stay():
    facts = []
    for name, tool in TOOLS.items():
        schema = tool["inputSchema"]
        facts.append(f"{name} needs ({', '.join(sorted(schema['required']))})")
        facts += [f"{name}.{key}: {each['type']}" for key, each in schema["properties"].items()]

    assert_kept("mcp.txt", facts)


def test_settings_in_tmux_stay():
    assert_kept("settings.txt", user_options())


def test_config_and_profile_with_every_key_still_load(tmp_path, monkeypatch):
    shutil.copytree(SAVED / "config-1", tmp_path / "tmux-agents")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))

    config = load_config()

    assert config.problems == config.team_mistakes == ()
    assert config.at("/srv/shop").agents["claude"].model == "sonnet"
    assert_kept("kinds.txt", config.profiles.keys() - {"mine"})


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_saved_store_of_each_format_opens_whole(tmp_path, version):
    path = shutil.copy(SAVED / f"store-{version}.sqlite", tmp_path)
    with contextlib.closing(sqlite3.connect(path)) as old:
        agents = old.execute("SELECT id, server, born, info, memory, origin FROM agents").fetchall()
        messages = [json.loads(fields) for (fields,) in old.execute("SELECT fields FROM messages")]
        texts = dict(old.execute("SELECT id, text FROM texts"))
        [(booking, server, booked)] = old.execute("SELECT id, server, fields FROM bookings")
    assert len(agents) >= 4
    assert len({message["status"] for message in messages}) >= 7

    with contextlib.closing(Store(path)) as store:
        for agent_id, *whose, info, memory, origin in agents:
            agent = AgentRows(store).get(agent_id)
            assert [agent.server, agent.born] == whose
            assert_holds(json.loads(info), asdict(agent.info))
            assert_holds(json.loads(memory), asdict(agent.verdict))
            assert_holds(json.loads(origin), asdict(agent.origin))
        rows = MessageRows(store)
        for saved, message in zip(messages, rows.having(), strict=True):
            assert_holds(saved, asdict(message))
            assert rows.text(message.id) == texts[message.id]
        assert_holds(json.loads(booked), asdict(PendingLaunches(store, server).held[booking]))
        assert (store.trouble, store.times_damaged) == (None, 0)
    with contextlib.closing(sqlite3.connect(path)) as migrated:
        assert migrated.execute("PRAGMA user_version").fetchall() == [(VERSION,)]


def with_later_keys(text):
    """Add a key to every object in the JSON, at any depth."""
    return json.dumps(json.loads(text, object_hook=lambda found: {**found, "later": {"a": [1]}}))


def test_keys_that_a_later_release_stores_are_no_damage(tmp_path):
    def everything(path):
        with contextlib.closing(Store(path)) as store:
            agents = [AgentRows(store).get(agent_id) for agent_id in ids]
            rows = agents, MessageRows(store).having(), PendingLaunches(store, server).held
            assert (store.trouble, store.times_damaged) == (None, 0)
            return rows

    saved = SAVED / f"store-{VERSION}.sqlite"
    plain, later = (str(shutil.copy(saved, tmp_path / name)) for name in ("plain", "later"))
    with contextlib.closing(sqlite3.connect(later)) as store, store:
        ids = [agent_id for (agent_id,) in store.execute("SELECT id FROM agents")]
        [(server,)] = store.execute("SELECT server FROM bookings")
        store.create_function("later", 1, with_later_keys)
        store.execute(
            "UPDATE agents SET info = later(info), memory = later(memory), origin = later(origin)"
        )
        store.execute("UPDATE messages SET fields = later(fields)")
        store.execute("UPDATE bookings SET fields = later(fields)")

    expected = everything(plain)
    assert all(expected)
    assert everything(later) == expected


@pytest.mark.parametrize("changed", [str, with_later_keys], ids=["as saved", "with later keys"])
def test_saved_receipt_gives_back_the_users_file(tmp_path, changed):
    settings = tmp_path / ".claude/settings.json"
    backups = tmp_path / ".local/state/tmux-agents/backups"
    for folder in (settings.parent, backups):
        folder.mkdir(parents=True)
    receipt = (SAVED / "hooks-1/receipt.json").read_text().replace("/home/user", str(tmp_path))
    name = hashlib.sha256(bytes(settings.resolve())).hexdigest()[:16]
    (backups / f".{name}.json").write_text(changed(receipt))
    shutil.copy(SAVED / "hooks-1/original.json", json.loads(receipt)["original"])
    shutil.copy(SAVED / "hooks-1/settings.json", settings)

    [claude] = cli(tmp_path, "hooks", "uninstall", "claude")["agents"]

    assert [change["action"] for change in claude["changes"]] == ["restored"]
    assert settings.read_bytes() == (SAVED / "hooks-1/original.json").read_bytes()


def test_saved_screens_are_still_judged(tmp_path):
    words = ["record", "codex", "--check", "--dir", SAVED / "screens-1", "--json"]
    done = run([LAUNCHER, *words], {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}, check=False)

    verdict = json.loads(done.stdout)
    # The last screen is an idle one, which was captured for the wrong step.
    steps = [(each["step"], each["ok"]) for each in verdict["screens"]]
    assert steps == [("after-turn", True), ("permission", True), ("question", False)]
    assert verdict["process"]["recognised"]


def test_stored_hook_command_is_unchanged_and_still_heard(tmp_path):
    settings = json.loads((SAVED / "hooks-1/settings.json").read_text())
    command = settings["hooks"]["Stop"][0]["hooks"][0]["command"]
    (tmp_path / ".default.agents").mkdir()
    env = {"PATH": os.defpath, "TMUX": f"{tmp_path}/default,1,0"}

    run(["sh", "-c", command.replace(PLUGIN, str(ROOT))], env, stdin='{"hook_event_name": "Stop"}')

    [event] = take_events(str(tmp_path / ".default.agents"))
    assert (event.kind, event.payload) == ("claude", {"hook_event_name": "Stop"})
    # Any other text would make Codex ask its users for trust again.
    assert stored_command(f"{PLUGIN}/scripts/hook", "claude") == command


def test_line_in_a_saved_resurrect_file_is_still_read():
    [saved_pane] = resurrect.saved_panes_in((SAVED / "resurrect-1.txt").read_text())

    assert saved_pane.place == ("main", "1", "0")
    assert (saved_pane.agent, saved_pane.shell) == ("4abe46ca-8f99-4515-8297-173613f21671", True)
