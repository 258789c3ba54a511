"""The manual agrees with the product."""

import json
import os
import re
import shlex
from dataclasses import fields

import pytest
import tomli

from harness import LAUNCHER, ROOT
from harness.compatibility import user_options
from harness.manual import FENCED, PAGES, blocks
from harness.tmux import run
from tmux_agents.agents.config import load_config
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.message import Message
from tmux_agents.core.tokens import Tokens
from tmux_agents.ui.cli.commands import COMMANDS
from tmux_agents.ui.cli.parser import parse

REFERENCE = (ROOT / "docs/reference.md").read_text()
MANUAL = "\n".join(page.read_text() for page in PAGES)


@pytest.fixture(scope="module")
def described(_plugin_environment):
    return json.loads(run([LAUNCHER, "help", "--json"], os.environ).stdout)


def table(heading):
    """The rows of the reference's table with that first heading, as lists of cells."""
    lines = REFERENCE.split(f"\n| {heading} |")[1].split("\n\n")[0].splitlines()[2:]
    return [re.split(r"(?<!\\)\|", line)[1:-1] for line in lines]


def spans(text):
    return re.findall(r"`([^`]+)`", text)


def named_in(heading):
    return {span for row in table(heading) for span in spans(row[0])}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_reference_has_every_command_flag_and_choice_and_no_other(described):
    documented = {}
    for usage in named_in("Command") - {"--version"}:
        name, *rest = usage.replace("\\|", " ").split()
        documented.setdefault(name, set()).update(word.strip("[].…") for word in rest)

    assert documented.keys() == {command["name"] for command in described["commands"]}
    for command in described["commands"]:
        words = documented[command["name"]]
        flags = {flag["name"] for flag in command["flags"]}
        assert {word for word in words if re.match(r"--\w", word)} == flags, command["name"]
        for each in (*command["arguments"], *command["flags"]):
            assert set(each["choices"]) <= words


def test_reference_has_every_state_code_and_event_and_no_other(described):
    assert named_in("State") == set(described["states"])
    assert named_in("Code") == {each["code"] for each in described["error_codes"]}
    events = set(re.findall(r'\{"t": "(\w+)"', REFERENCE))
    assert events == {each["t"] for each in described["events"]}


def test_reference_has_every_field_and_no_other():
    assert named_in("AGENT field") == {each.name for each in fields(AgentInfo)}
    [tokens] = (row[1] for row in table("AGENT field") if "`tokens`" in row[0])
    assert set(spans(tokens)) == {each.name for each in fields(Tokens)}
    message = re.sub(r"\(.*?\)", "", REFERENCE.split("A MESSAGE has")[1].split("\n\n")[0])
    assert set(spans(message)) == set(Message("", "", "", "", 0).as_json())


def test_documented_options_are_those_that_exist():
    def names(text):
        found = re.findall(r"@agents-[\w-]*\w(?![\w*…-])", text)
        return {re.sub(r"-(claude|codex)-", "-KIND-", name) for name in found}

    listed = names((ROOT / "conf/defaults.conf").read_text())
    formats = set(re.findall(r"#\{E:(@agents-[\w-]+)\}", MANUAL))

    assert listed | formats == user_options()
    assert names(MANUAL + (ROOT / "conf/example.tmux.conf").read_text()) <= user_options()


def test_links_lead_somewhere_and_the_readme_leads_to_every_page():
    broken = []
    for page in PAGES:
        prose = re.sub(r"`[^`\n]*`", "code", FENCED.sub("", page.read_text()))
        for link in re.findall(r"\]\((?!https://)([^)]+)\)", prose):
            path, _, anchor = link.partition("#")
            target = page.parent / (path or page.name)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")

    assert broken == []
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"]({page.relative_to(ROOT)})" not in readme] == []


def test_files_named_in_the_pages_for_contributors_exist():
    bases = (ROOT, ROOT / "sidecar/tmux_agents", ROOT / "tests")
    missing = [
        f"{page.name}: {path}"
        for page in ROOT.glob("docs/development/*.md")
        for path in re.findall(r"`((?:\w+/)+\w+\.(?:py|toml))`", page.read_text())
        if not any((base / path).exists() for base in bases)
    ]
    assert missing == []


def test_toml_examples_load_without_a_problem(tmp_path, monkeypatch):
    examples = [*blocks("toml"), (ROOT / "conf/example.config.toml").read_text()]
    for number, text in enumerate(examples):
        name = "agents/example.toml" if "screen" in tomli.loads(text) else "config.toml"
        (tmp_path / f"{number}/tmux-agents/agents").mkdir(parents=True)
        (tmp_path / f"{number}/tmux-agents" / name).write_text(text)
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / str(number)))
        config = load_config()
        assert config.problems == config.team_mistakes == ()


def test_shell_examples_and_their_command_lines_parse():
    typed = re.findall(r"^\$ (.*)", "".join(blocks("console")), re.MULTILINE)
    indented = re.findall(r"^    (tmux-agents .*)", MANUAL, re.MULTILINE)
    lines = []
    for script in (*blocks("sh"), *typed, *indented):
        run(["sh", "-n"], os.environ, stdin=script)
        word = r"""(?:'[^']*'|"[^"]*"|[^\s|;)>#'"])+"""
        lines += re.findall(rf"(?:^|[\s(/])tmux-agents((?: +{word})+)", script)

    assert len(lines) > 30
    for line in lines:
        name, *words = shlex.split(line)
        parse(name, words)


def test_commands_and_flags_named_in_the_text_exist():
    # architecture.md shows how to add this command, and test_architecture_examples.py runs it.
    text = FENCED.sub("", MANUAL).replace("`tmux-agents count", "`")
    for span in spans(text):
        name, *words = span.removeprefix("tmux-agents ").split() or [""]
        if name in COMMANDS or re.match(r"tmux-agents [a-z]", span):
            known = {each.name for each in COMMANDS[name].arguments} | {"--json", "--help"}
            assert {word for word in words if re.fullmatch(r"--[a-z-]+", word)} <= known, span
