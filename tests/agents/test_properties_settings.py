"""What people and other programs write, damaged. It is understood, or refused with a reason."""

import contextlib
import functools
import json
import os
import re
import tempfile
from pathlib import Path
from unittest import mock

import tomli
from hypothesis import example, given
from hypothesis import strategies as st

from harness import ROOT
from harness.damage import TEXTS, damaged, damaged_text, times
from tmux_agents.agents import config, profiles
from tmux_agents.agents.nfx import command_line as nfx_command
from tmux_agents.agents.settings_file import read_settings
from tmux_agents.core import launch_flags
from tmux_agents.core.errors import Failure
from tmux_agents.core.identify import invocation
from tmux_agents.core.recipe import LaunchChoice
from tmux_agents.features.integrations import json_text, toml_text
from tmux_agents.features.menu import entries
from tmux_agents.features.plugin import early_keys
from tmux_agents.features.restore import resurrect
from tmux_agents.host.paths import ServerPaths
from tmux_agents.ui.mcp import server as mcp

PROFILES = profiles.load_profiles(Path("/nonexistent"))[0]
CONFIG = """
[agents.codex]
command = "my-codex --flag"
env = { A = "1" }
[presets.reviewer]
kind = "claude"
role = "reviewer"
cwd = "~/work"
key = "r"
args = ["-x"]
split = true
[roles.reviewer]
prompt = "Review."
tools = ["Read"]
mcp_servers.docs = { command = "docs", args = ["-v"], env = { B = "2" } }
[repositories."~/work".worktrees]
setup = "make"
folder = "../trees"
[teams.shop]
cwd = "~/work"
agents = ["reviewer", "codex"]
layout = "tiled"
[mcp]
allow_spawn = false
"""
TOML_VALUES = TEXTS | st.sampled_from(
    [True, 0, -1, 10**400, 1.5, "", "~\0", "(?P<", [], [[]], [1], ["\0"], [{}], {}, {"name": 1}]
)
JSON_FILE = '\ufeff{\n  // mine\n  "hooks": {"Stop": [{"a": 1}, 2]}, /* too */\n  "b": [null]\n}\n'
TOML_FILE = 'a = """\n[s.ours]\n"""\n[s.ours]\nx = 1 # mine\n[s.ours.env]\ny = 2\n[[list]]\nx = 4\n'
SYNTAX = TEXTS | st.sampled_from(
    ["[s]\n", "s = 1\n", "\n[s]\nours = 1\n", "[[s.ours]]\n", "null", "//", "[" * 2000, "9" * 5000]
)


def toml_of(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml_of(k)} = {toml_of(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml_of, value)) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def damaged_file(text):
    def written(table):
        return "".join(f"{toml_of(key)} = {toml_of(value)}\n" for key, value in table.items())

    return damaged_text([text], SYNTAX) | damaged(tomli.loads(text), TOML_VALUES).map(written)


def loaded(text, parse):
    """None if it was refused, with its file and line."""
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(text.encode())
        try:
            return read_settings(Path(file.name), parse)
        except Failure as failure:
            refusal = str(failure)
    assert re.match(rf"{file.name}(:\d+: .|: a number is too long)", refusal)
    return None


@times(2)
@given(damaged_file(CONFIG))
@example("a = " + "[" * 2000)
@example("a = " + "9" * 5000)
@example('agents.codex.args = ["\\u0000"]')
@example('[repositories."~\\u0000"]')
def test_damaged_config_is_usable_or_refused_with_its_line(text):
    if found := loaded(text, functools.partial(config._config, PROFILES)):
        for recipe in (*found.presets.values(), *found.at("/").agents.values()):
            words = (*(recipe.command or ()), *recipe.args, *recipe.env.values(), recipe.cwd or "")
            assert "\0" not in "".join(words)


@given(st.sampled_from(sorted(PROFILES)), st.booleans(), st.data())
def test_damaged_profile_is_usable_or_refused_with_its_line(kind, built_in, data):
    whole = (ROOT / f"conf/agents/{kind}.toml").read_text()
    base = tomli.loads(whole) if built_in else {}
    parse = functools.partial(profiles._profile, kind, base)
    if profile := loaded(data.draw(damaged_file(whole)), parse):
        assert profile.label
        assert "\0" not in "".join(profile.launch.command)


@times(2)
@given(damaged_text([JSON_FILE, "{}", ""], SYNTAX))
@example("[" * 20000)
def test_damaged_json_is_edited_rightly_or_refused(text):
    try:
        before = json_text.value_at(text)
        added = json_text.put(text, ("hooks", "New", 0), {"k": "v"})
    except ValueError:
        return
    hooks = before.get("hooks", {})
    assert json_text.value_at(added) == {**before, "hooks": {**hooks, "New": [{"k": "v"}]}}
    dropped = json_text.drop(added, ("hooks", "New"))
    assert json_text.value_at(dropped) == {**before, "hooks": hooks}


@times(2)
@given(damaged_text([TOML_FILE, ""], SYNTAX))
@example("a = " + "[" * 2000)
@example("[s]\nours = 1\n")
def test_damaged_toml_is_edited_rightly_or_refused(text):
    with contextlib.suppress(ValueError):
        added = toml_text.put(text, ("s", "ours"), {"x": 5})
        assert toml_text.value_at(added, ("s", "ours", "x")) == 5
        assert toml_text.value_at(added, ("list",)) == toml_text.value_at(text, ("list",))
    with contextlib.suppress(ValueError):
        dropped = toml_text.drop(text, ("s", "ours"))
        assert toml_text.value_at(dropped, ("s", "ours")) is None
        assert toml_text.value_at(dropped, ("a",)) == toml_text.value_at(text, ("a",))


@times(2)
@given(damaged_text([entries.DEFAULT, "o=claude --model 'a b' --split, r=review, t=up a, x=send"]))
def test_damaged_menu_has_entries_and_no_key_twice(option):
    offers = [
        LaunchChoice(name, "claude", name, "c", True, name != "claude")
        for name in ("claude", "review")
    ]
    listed, _ = entries.entries(option, offers, ["a", "form"])
    keys = [entry.key for entry in listed if entry.key]
    assert listed
    assert len(set(keys)) == len(keys)
    assert all(entry.label and entry.id for entry in listed if entry.key)


SAVE_FILE = (
    "pane\tmain\t0\t1\t:*\t0\tt\t:/w\t1\tclaude\t:claude a\nb\n"
    "pane\tmain\t1\t0\t:\t0\tt\t:/w\t1\tvim\t:vim\nwindow\tmain\t0\t:sh\nstate\tmain\t\n"
)


@given(damaged_text([SAVE_FILE]))
def test_damaged_save_file_gains_the_seats_once_and_keeps_other_panes(text):
    seats = [resurrect.SavedPane("main", "0", "0", "id", True)]
    marked = resurrect.marked(text, seats)
    assert resurrect.saved_panes_in(marked) == seats
    assert resurrect.marked(marked, seats) == marked
    others = ("pane\tmain\t1\t", "window\t", "state\t")
    assert all(line in marked.split("\n") for line in text.split("\n") if line.startswith(others))


@times(2)
@given(st.sampled_from(sorted(PROFILES)), st.data())
def test_any_launch_line_keeps_its_prompt_and_addresses_out_of_the_store(kind, data):
    profile = PROFILES[kind]
    rules = profile.launch
    known = [*rules.repeated, *rules.switches, *rules.model, *rules.effort, "-c", "--config", "-"]
    names = st.sampled_from([word for flag in known for word in flag.split()])
    values = TEXTS | st.sampled_from(["https://a:SECRET@b", '{"a": "SECRET"}'])
    words = data.draw(st.lists(names | values | st.tuples(names, values).map("=".join)))
    arguments = [*words, "--", "--model", "PROMPT"]

    kept = launch_flags.repeatable(rules, arguments)

    assert not re.search("SECRET|PROMPT", f"{kept} {launch_flags.withheld(rules, arguments)}")
    assert profile.flagged(arguments).model != "PROMPT"
    assert invocation([kind, *arguments]).arguments == tuple(arguments)
    assert nfx_command.parse(["1", "nfx", *arguments]).prompt.endswith("PROMPT")


def test_inline_table_as_the_value_of_a_setting_is_withheld():
    rules, arguments = PROFILES["codex"].launch, ["-c", 'model_provider={key = "SECRET"}']
    assert launch_flags.repeatable(rules, arguments) == ()
    assert launch_flags.withheld(rules, arguments) == ("-c model_provider",)


@given(
    st.lists(TEXTS | st.sampled_from(["\r", "\n", "\x1b[200~", "\x1b[201~", early_keys.LOST])),
    st.booleans(),
)
def test_early_keys_lose_no_letter_and_gain_no_enter(pieces, after_draft):
    def letters(text):
        return re.sub(r"\x1b\[20[01]~|[\r\n]", "", text)

    typed = "".join(pieces)
    shown = f"{early_keys.VARIABLE}={typed.encode().hex()}\n"
    meant = early_keys.as_meant(early_keys.collected(shown).decode(), after_draft=after_draft)
    assert letters(meant) == letters(typed)
    assert len(re.findall("[\r\n]", meant)) <= len(re.findall("[\r\n]", typed))


REQUESTS = [
    {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    for method, params in [
        ("initialize", {"protocolVersion": "2025-06-18"}),
        ("tools/list", {}),
        *(
            ("tools/call", {"name": name, "arguments": arguments, "_meta": {"threadId": "t"}})
            for name, arguments in [
                ("send_message", {"target": "a", "message": "b", "wait": True, "timeout": 1}),
                ("wait_for", {"target": "a", "marker": "DONE", "until": "idle", "timeout": 1}),
                ("spawn_agent", {"kind": "a", "cwd": "~", "prompt": "b", "permissions": "ask"}),
            ]
        ),
    ]
]


@times(4)
@given(st.sampled_from(REQUESTS).flatmap(damaged))
def test_damaged_mcp_request_gets_one_answer_and_never_an_internal_error(request_):
    answers = []
    server = mcp.Server(ServerPaths(os.devnull))
    absent = Failure("not_found", "no such agent")
    with (
        mock.patch.object(mcp.SidecarClient, "ask", side_effect=absent),
        mock.patch.object(mcp.threading.Thread, "start", mcp.threading.Thread.run),
        mock.patch.object(server, "write", lambda answer: answer and answers.append(answer)),
    ):
        server.take(json.dumps(request_).encode())

    is_notification = "id" not in request_ and isinstance(request_.get("method"), str)
    assert len(answers) == (not is_notification)
    assert all(answer.get("error", {}).get("code") != -32603 for answer in answers)
