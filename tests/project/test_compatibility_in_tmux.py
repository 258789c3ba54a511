"""The JSON, the tmux options and the stores of earlier releases, through the running product."""

import contextlib
import json
import re
import shlex
import shutil
import sqlite3
import sys
import time
from pathlib import Path

import pytest

from harness import wait_for
from harness.asker import Asker
from harness.compatibility import SAVED, assert_kept, shape
from harness.past_conversations import claude_conversation
from harness.puppet import Puppet, install
from harness.reviewing import changed_worktree
from harness.spending import claude_call, stamp, write_lines
from harness.subscriber import Account
from tmux_agents.store.migrations import VERSION

ACTION = '[actions.hello]\nkey = "H"\ncommand = "echo hello"\n'
TEAM = '[teams.crew]\nagents = ["puppet"]\n'
HOST = '[hosts.box]\ncommand = "false"\n'
FORMATS = {
    "#{E:@agents-summary}": "✗1",
    "#{E:@agents-pane-badge}": "build-1 error",
    "#{E:@agents-window-badge}": "✗",
    "#{E:@agents-session-badge}": "✗",
}


def put_saved_store(server, version):
    """With its times moved up to now, since a store forgets what is a week old."""
    path = Path(server.json("sidecar", "status")["log"]).with_name("store.sqlite")
    path.parent.mkdir(parents=True)
    shutil.copy(SAVED / f"store-{version}.sqlite", path)
    with contextlib.closing(sqlite3.connect(path)) as store, store:
        [(latest,)] = store.execute("SELECT max(created) FROM messages")
        later = int(time.time() - latest) - 60

        def moved(text):
            return re.sub(r"(?<=: )\d{10}\b", lambda found: str(int(found[0]) + later), text)

        store.create_function("moved", 1, moved)
        store.execute(
            "UPDATE agents SET exited = exited + ?, info = moved(info), memory = moved(memory),"
            " origin = moved(origin)",
            [later],
        )
        store.execute("UPDATE messages SET created = created + ?, fields = moved(fields)", [later])


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_sidecar_takes_over_a_saved_store(server, version):
    put_saved_store(server, version)

    agents = server.json("list", "--all")["agents"]

    ends = {"lost": "lost", "stopped": "stopped", "live": "lost", "deaf": "lost"}
    assert {agent["name"]: agent["reason"] for agent in agents} == ends
    assert {a["name"]: a["tokens"]["total"] for a in agents}["live"] == 2100
    lost = {
        each["lost"]["name"] for each in server.json("restore", "--dry-run", check=False)["agents"]
    }
    assert lost == {"lost", "live", "deaf"}
    fates = {
        "SAY first": "delivered",
        "never sent": "failed",
        "Held: é ✓": "failed",
        "Queued": "failed",
        "Cancelled": "cancelled",
        "Unconfirmed": "unconfirmed",
        "Sending": "unconfirmed",
        # Their host is not in this config.
        **({"For a host": "failed", "Passed on": "unconfirmed"} if version >= 3 else {}),
    }
    wait_for(
        lambda: (
            fates.items()
            <= {(m["preview"], m["status"]) for m in server.json("outbox")["messages"]}
        ),
        explain=lambda: server.cli("outbox").stdout,
    )


def test_json_of_every_command_tool_and_event_keeps_its_shape(server):
    put_saved_store(server, 1)
    install(server)
    with (server.home / ".config/tmux-agents/agents/puppet.toml").open("a") as profile:
        profile.write('resume = ["--resume", "{}"]\n')
    server.configure("[mcp]\nmax_messages = 1\nallow_spawn = true\n" + ACTION + TEAM + HOST)
    notified = server.folder / "notified"
    server.tmux("set-option", "-g", "@agents-notify-command", f"cat >>{notified}")
    one = Puppet(server, "one")
    watch = server.popen("watch")
    watch.stdout.readline()
    server.cli("send", "one", "fail")
    wait_for(lambda: notified.exists() and notified.read_text().endswith("\n"))
    answers = [*_commands(server), *_tools(one)]
    answers.append(("notification", json.loads(notified.read_text().split("\n")[0])))
    screen = json.dumps({"agent": "puppet", "screen": server.screen(one.pane, ansi=True)})
    answers.append(("classify", json.loads(server.cli("classify", input=screen).stdout)))
    answers.append(("unload", server.json("unload")))
    answers += [(f"watch {event['t']}", event) for event in map(json.loads, watch.stdout)]

    first = dict(reversed(answers))
    # What the evidence holds is for people, and may change.
    first["explain"]["evidence"] = {}
    named = {"AGENT": set(first["list"]["agents"][0]), "MESSAGE": set(first["send"]["message"])}
    assert_kept("json.txt", (line for name, each in answers for line in shape(name, each, named)))


def _commands(server):
    """Each command line, under a name that is its words without the values."""
    inside = {"TMUX": f"{server.socket},0,0", "TMUX_PANE": server.format("#{pane_id}")}

    def ask(line, name=None):
        words = shlex.split(line)
        name = name or " ".join([words[0], *(word for word in words[1:] if word.startswith("--"))])
        return name, json.loads(server.cli("--json", *words, env=inside, check=False).stdout)

    elsewhere = shutil.copy(server.folder / "puppet.py", server.folder / "elsewhere.py")
    remote, shell = server.window(f"{sys.executable} -I {elsewhere}"), server.window()
    server.wait_text(remote, "stand-in: Enter")
    yield from map(
        ask,
        [
            "list",
            "list --all --sessions",
            "restore --dry-run",
            "restore --dismiss",
            "spawn puppet --name two --prompt hello --wait",
            "send two again --wait",
            "wait two",
            "read two",
            "read two --screen",
            "send two slow",
        ],
    )
    yield ask("wait one,two --timeout 0", "wait A,B")
    yield (held := ask("send two later"))
    yield ask(f"outbox edit {held[1]['message']['id']} other", "outbox edit")
    yield ask(f"outbox cancel {held[1]['message']['id']}", "outbox cancel")
    yield ask(f"outbox resend {held[1]['message']['id']}", "outbox resend")
    yield ask("outbox release two", "outbox release")
    claude_conversation(server.home, "a needle")
    yield ask("search needle")
    spent = claude_call("one", stamp(time.time()))
    limit = {"status": "rejected", "resetsAt": time.time() + 600, "rateLimitType": "five_hour"}
    refused = {"isApiErrorMessage": True, "apiErrorStatus": 429, "quotaLimits": limit}
    refusal = claude_call("two", stamp(time.time()), "<synthetic>") | refused
    write_lines(server.home / ".claude/projects/-work/spent.jsonl", spent, refusal)
    yield ask("usage --since 7d", "usage")
    yield ask(f"record codex --check --dir {shlex.quote(str(SAVED / 'screens-1'))}", "record")
    yield ask("action")
    yield ask("action hello two", "action NAME")
    yield ask("up crew", "up TEAM")
    yield ask("up")
    server.cli("stop", "puppet")
    yield ask("stop nobody", "failure")
    yield ask("attention main", "attention SESSION")
    (server.home / ".claude").mkdir(exist_ok=True)
    (server.home / ".claude/settings.json").write_text("{}")
    for action in ("install", "status", "uninstall"):
        yield ask(f"hooks {action} claude", f"hooks {action}")
    yield ask("sidecar status", "sidecar status")
    server.cli("spawn", "puppet", "--name", "coder", "--cwd", changed_worktree(server).path)
    yield ask("fork two --name twin --prompt hello")
    server.cli("stop", "twin")
    yield ask("diff coder")
    yield ask("diff coder --stat")
    yield ask("send coder,coder hello --wait", "send A,B --wait")
    yield ask("stop coder,coder", "stop A,B")
    yield ask("send coder,coder hello", "send A,B failure")
    asker = Asker(server)
    dialog = asker.ask("make")
    yield ask(f"dialog {asker.pane}")
    yield ask(f"answer {asker.pane} deny --dialog {dialog['id']} --text no", "answer")
    server.tmux("kill-pane", "-t", asker.pane)
    limited = _at_a_limit(server)
    yield ask("retry limited")
    yield ask("retry limited,limited", "retry A,B")
    yield ask("send two then --after limited --with-reply")
    server.tmux("kill-pane", "-t", limited)
    server.attach()
    yield from map(
        ask,
        [
            "outbox",
            "hosts",
            "monitor",
            "board",
            "explain two",
            "interrupt two",
            "rename two second",
            "stop second",
            "resume some-id --kind puppet",
            f"adopt {remote} --kind puppet",
            f"report blocked --pane {shell}",
            f"attention {shell}",
            "next",
            "run puppet",
            "attach one",
            "doctor --report",
            "load",
            "link",
            "completions bash",
            "help",
            "--version",
        ],
    )


def _at_a_limit(server):
    [pane] = Account(server).start("limited")
    server.type(pane, "limit 9000")
    return server.wait_state(pane, "error")["pane"]


def _tools(agent):
    calls = [
        ("list_instances", {}),
        ("spawn_agent", {"kind": "puppet", "name": "child"}),
        ("send_message", {"target": "child", "message": "hello", "wait": True}),
        ("wait_for", {"target": "child"}),
        ("read_reply", {"target": "child"}),
        ("read_diff", {"target": "coder"}),
    ]
    yield from ((f"mcp {tool}", agent.mcp.call(tool, **arguments)) for tool, arguments in calls)
    yield "mcp wait_for A,B", agent.mcp.call("wait_for", target="child,child")
    yield "mcp failure", agent.mcp.call("send_message", target="child", message="one too many")
    yield "mcp stop_agent", agent.mcp.call("stop_agent", target="child")


def test_options_formats_and_placeholders_keep_their_meaning(new_server):
    server = new_server("set -g status-left '#{agents_summary}|#{agents_pane}|#{agents_window}'")
    busy = Puppet(server, "busy", "--permissions", "skip", "--prompt", "deploy").pane
    server.load()
    server.wait_state(busy, "blocked")
    server.cli("send", busy, "later")
    pane, done, jmux, ignored = (server.window("exec cat") for _ in range(4))
    for target, options in {
        ignored: {"@agent-ignore": "1", "@agent-report": "blocked"},
        pane: {"@agent-report-kind": "build", "@agent-report": "error", "@agent-attention": "1"},
        done: {"@agent-report": "complete"},
        jmux: {"@jmux-agent-kind": "old", "@jmux-agent-state": "running", "@jmux-attention": "1"},
    }.items():
        for name, value in options.items():
            server.tmux("set-option", "-p", "-t", target, name, value)

    server.wait_state(pane, "error", kind="build", attention=True)
    server.wait_state(done, "complete")
    server.wait_state(jmux, "running", kind="old", attention=True)
    assert server.agent(ignored) is None
    for badge, shown in FORMATS.items():
        assert shown in server.format(badge, pane)
    placed = "|".join(server.format(badge, pane) for badge in list(FORMATS)[:3])
    assert server.format("#{E:status-left}", pane) == placed
    targets = (busy, pane, done, limited := _at_a_limit(server))
    server.request("retry", {"target": limited})
    wait_for(lambda: server.option(limited, "@agent-will-continue"))
    public = r"^(@agent-(?!extras|window-(?:marks|owner|name))\S+) (.*)"
    facts = [
        f"{scope} {name}: {_kind_of(value)}"
        for scope, flags in {"pane": ["-p"], "window": ["-w"], "session": []}.items()
        for target in targets
        for name, value in re.findall(
            public, server.tmux("show-options", *flags, "-t", target), re.MULTILINE
        )
    ]
    assert_kept("options.txt", facts)


def _kind_of(value):
    kinds = {r"\d{10}": "epoch seconds", r"\d+": "number", r'"?%\d+"?': "pane id"}
    return next((kind for pattern, kind in kinds.items() if re.fullmatch(pattern, value)), "text")
