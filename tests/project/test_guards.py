"""tests/guards.toml stays true of the code. scripts/check-guards is what runs it."""

import ast
import re

import tomli

from harness import ROOT

KINDS = tomli.loads((ROOT / "tests/guards.toml").read_text("utf-8"))["kind"]
GUARDS = [guard for kind in KINDS for guard in kind["guard"]]


def text_of(name):
    return (ROOT / name).read_text("utf-8") if (ROOT / name).exists() else ""


def test_each_kind_that_does_harm_has_a_guard():
    assert [kind["number"] for kind in KINDS if kind["guard"]] == [
        6,
        7,
        *range(12, 27),
        28,
        29,
        33,
        34,
        35,
    ]


def test_each_guard_is_in_its_file_once():
    moved = [
        f"kind {kind['number']}, {guard['name']}: {guard['old']!r} in {guard['file']}"
        for kind in KINDS
        for guard in kind["guard"]
        if text_of(guard["file"]).count(guard["old"]) != 1
    ]
    assert not moved, "\n".join(["update these, and run scripts/check-guards KIND", *moved])


def test_each_file_still_parses_without_its_guard():
    for guard in GUARDS:
        before = text_of(guard["file"])
        after = before.replace(guard["old"], guard["new"])
        assert guard["old"] != guard["new"], guard
        if guard["file"].endswith(".py"):
            ast.parse(after, guard["name"])
        elif guard["file"].endswith(".toml"):
            tomli.loads(after)


def test_each_named_test_exists():
    named = (re.match(r"(.*?)::(\w+)", guard["test"]).groups() for guard in GUARDS)
    assert [name for file, name in named if f"\ndef {name}(" not in text_of(file)] == []


def test_the_page_has_each_kind_with_one_of_its_tests():
    page = text_of("docs/development/faults.md")
    rows = re.findall(r"^\| (\d+) \| (.*?) \|.*`(test_\w+)` \|$", page, re.MULTILINE)
    names = {int(number): name for number, name, _ in rows}
    sources = "".join(file.read_text("utf-8") for file in ROOT.glob("tests/**/test_*.py"))

    assert list(names) == list(range(1, 36))
    assert [names[kind["number"]] for kind in KINDS] == [kind["name"] for kind in KINDS]
    assert [test for _, _, test in rows if f"\ndef {test}(" not in sources] == []
    for kind in KINDS:
        tests = {re.search(r"::(\w+)", guard["test"])[1] for guard in kind["guard"]}
        assert rows[kind["number"] - 1][2] in tests
