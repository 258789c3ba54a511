"""The architecture page must name what exists, and its examples must work as they are printed."""

import re

import pytest

from harness import ROOT, wait_for
from harness.manual import FENCED
from harness.plugin import copy_of_the_plugin
from harness.tmux import run

PAGE = (ROOT / "docs/development/architecture.md").read_text()
SOURCE = ROOT / "sidecar/tmux_agents"


def test_each_class_is_in_the_file_that_the_page_names():
    rows = re.findall(r"^\| `([A-Z]\w+)` \| `(\S+\.py)` \|", PAGE, re.MULTILINE)

    assert len(rows) > 10
    assert [name for name, file in rows if f"class {name}" not in (SOURCE / file).read_text()] == []


def test_each_module_that_the_page_names_exists():
    named = set(re.findall(r"`([\w/]+\.py)`", PAGE))

    assert len(named) > 20
    assert [name for name in named if not any(SOURCE.glob(f"**/{name}"))] == []


def test_the_page_lists_every_feature():
    features = [path.parent.name for path in SOURCE.glob("features/*/__init__.py")]
    cells = " ".join(re.findall(r"^\| (`.*?) \|", PAGE, re.MULTILINE))

    assert [name for name in features if f"`{name}`" not in cells] == []


def with_hunks(text, diff):
    for hunk in diff.strip("\n").split("\n\n"):
        lines = hunk.split("\n")
        before = "".join(f"{line[1:]}\n" for line in lines if line[0] == " ")
        assert text.count(before) == 1, before
        text = text.replace(before, "".join(f"{line[1:]}\n" for line in lines))
    return text


@pytest.fixture
def extended_plugin(server):
    """A copy of the plugin, changed as the page's examples say."""
    copy = copy_of_the_plugin(server.folder / "plugin")
    for language, block in FENCED.findall(PAGE):
        heading, code = block.split("\n", 1)
        file = copy / "sidecar/tmux_agents" / heading.removeprefix("# ")
        file.write_text(with_hunks(file.read_text(), code) if language == "diff" else code)
    return copy


def test_the_example_command_and_the_example_subscriber_work(server, extended_plugin):
    def command(*words):
        launcher = extended_plugin / "scripts/tmux-agents"
        return run([launcher, "-S", server.socket, *words], server.env).stdout

    server.load(extended_plugin)
    busy, failing = server.window(), server.window()
    command("report", "running", "--pane", busy)
    command("report", "error", "--pane", failing)

    assert command("count") == "2\n"
    assert command("count", "--state", "error", "--json") == '{"v": 1, "count": 1}\n'
    wait_for(lambda: server.agent(failing)["attention"])
    assert not server.agent(busy)["attention"]
