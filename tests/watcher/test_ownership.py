"""Only its owner writes to an agent's or the watcher's state."""

import ast

import pytest

from harness import ROOT
from tmux_agents.watcher.live_agent import LiveAgent

SOURCE = ROOT / "sidecar/tmux_agents"
MUTATORS = {"add", "append", "clear", "discard", "extend", "insert", "pop", "remove", "update"}
# A launch's plan has an `origin` too, and is filled in step by step.
NOT_THE_WATCHERS = {"plan"}


def trees(*folders):
    paths = [path for folder in folders for path in (SOURCE / folder).rglob("*.py")]
    return {path.relative_to(SOURCE): ast.parse(path.read_text()) for path in paths}


def writes(tree):
    """Each attribute that is assigned to, deleted, or changed as a collection."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            target = node.value if isinstance(node, ast.Subscript) else node
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", None) in MUTATORS:
            target = node.func.value
        else:
            continue
        if isinstance(target, ast.Attribute):
            yield ast.unparse(target.value), target.attr, node


OWNED = {
    name for tree in trees("watcher").values() for owner, name, _ in writes(tree) if owner == "self"
}


def foreign_writes(tree):
    return [
        ast.unparse(node)
        for owner, name, node in writes(tree)
        if name in OWNED and owner not in {"self", *NOT_THE_WATCHERS}
        # This is the roster's own method, and not that of a dict.
        if not ast.unparse(node).startswith(f"{owner}.roster.update(")
    ]


def test_nothing_writes_to_the_state_of_another_object_of_the_watcher():
    sources = trees("watcher", "features", "server")
    found = {
        str(path): foreign_writes(tree)
        for path, tree in sources.items()
        if "from tmux_agents.watcher" in ast.unparse(tree)
    }

    assert len(found) > 30
    assert {path: lines for path, lines in found.items() if lines} == {}


def test_no_feature_calls_the_setters_of_an_agent():
    setters = {name for name in vars(LiveAgent) if name.startswith(("set_", "mark_"))}
    calls = [
        f"{path}: {ast.unparse(node)}"
        for path, tree in trees("features", "server").items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and node.attr in setters
        # These two have methods of the same names, which also store and announce the change.
        if not ast.unparse(node.value).endswith(("watcher", "roster"))
    ]

    assert "set_name" in setters
    assert calls == []


@pytest.mark.parametrize(
    "line",
    [
        "agent.stopping = True",
        "agent.unseen &= False",
        "x, self._watcher.config = 1, None",
        "watcher.clients.append(client)",
        "watcher.panes[pane.id] = pane",
        "del watcher.roster.infos[agent.id]",
    ],
)
def test_such_a_write_is_found(line):
    assert foreign_writes(ast.parse(line))
