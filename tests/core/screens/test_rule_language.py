"""The rule language: styles, regions, and what a wrong profile is told."""

import random
import re

import pytest
import tomli

from harness import ROOT
from tmux_agents.agents.screen_rules import parse
from tmux_agents.core.errors import BadSetting
from tmux_agents.core.screens.classify import classify, last_reply
from tmux_agents.core.screens.reading import Reading, View
from tmux_agents.core.screens.screen import Screen, Style

COMPOSER = {"match": r"^> ?(?P<text>.*)\Z"}
RULE = {"name": "busy", "state": "running", "region": "screen", "match": "busy"}


def with_rule(**changes):
    return {"rule": [RULE | changes]}


def test_escapes_and_links_leave_only_their_text():
    capture = "\x1b[1ma \x1b]8;id=1;https://example.com\x1b\\b\x1b]8;;\x07\x1b[0m  \n\n"
    assert Screen(capture).text == "a b"


@pytest.mark.parametrize(
    ("before", "style", "holds"),
    [
        ("\x1b[2ma\nb\n", Style.FAINT, True),
        ("\x1b[2ma\n\x1b[22m", Style.FAINT, False),
        ("\x1b[2ma\x1b[m\n", Style.FAINT, False),
        ("\x1b[38;2;2;2;2m", Style.FAINT, False),
        ("\x1b[48;5;2m", Style.PLAIN, True),
        ("\x1b[4:3m", Style.ITALIC, False),
        ("\x1b[38:2::204:102:102m", Style.RED, True),
        ("\x1b[33m", Style.RED, False),
        ("\x1b[38;5;244m", Style.GREY, True),
        ("\x1b[38;5;231m", Style.GREY, False),
        ("\x1b[38;5;239m", Style.DARK, True),
        ("\x1b[90m", Style.DARK, False),
        ("", Style.DARK, False),
    ],
)
def test_a_character_has_the_style_left_by_all_before_it(before, style, holds):
    screen = Screen(before + "x")
    assert screen.has_style(len(screen.text) - 1, len(screen.text), style) is holds


def test_a_scrollbar_is_no_part_of_a_reply():
    turn = {"reply": r"^\* (?P<text>.*(?:\n+  .*)*)"}
    rules = parse({"composer": COMPOSER, "turn": turn, "sidebar": {"scrollbar": "█$"}})
    assert last_reply(rules, View("* a █ b  █\n         █\n  c\n> ")) == "a █ b\n\nc"


def test_no_capture_is_too_garbled_to_read():
    pieces = [*"\x1b[];:28m \n\r\x0e>é²", "\x1b[2m", "\x1b[38;5;999m", "> "]
    rules = parse({"composer": COMPOSER, **with_rule(match="(?P<faint>(?s:.+))")})
    chance = random.Random(0)
    for _ in range(3000):
        classify(rules, View("".join(chance.choices(pieces, k=20))))


def test_no_match_is_unknown():
    assert classify(parse({"composer": COMPOSER, **with_rule()}), View("hello")) == Reading()


def test_screen_with_only_a_background_is_blank():
    view = View("\x1b[48;5;232m    \n    \x1b[0m\n")
    assert classify(parse({"composer": COMPOSER}), view) == Reading(blank=True)


def test_a_group_named_after_a_style_must_have_it():
    rules = parse(with_rule(match="(?P<red>busy)"))
    assert classify(rules, View("\x1b[31mbusy\x1b[0m\nbusy")).state == "running"
    assert classify(rules, View("\x1b[31mbu\x1b[0msy")).state == "unknown"


def test_a_rule_can_be_switched_off_or_excepted():
    for changes in ({"enabled": False}, {"unless": "not"}, {"title": "x"}, {"without": "screen"}):
        assert classify(parse(with_rule(**changes)), View("not busy")).state == "unknown"


def test_a_title_rule_names_its_source():
    assert classify(parse(with_rule(region="title")), View("", "busy")).source == "title"


def test_idle_without_a_composer_takes_no_message():
    assert not classify(parse(with_rule(state="idle")), View("busy")).ready


def test_typed_spaces_are_a_draft():
    rules = parse({"composer": COMPOSER})
    assert classify(rules, View("> ", cursor=(2, 0))).ready
    assert not classify(rules, View(">   ", cursor=(4, 0))).ready


def test_a_hint_after_typed_text_is_not_part_of_the_draft():
    assert classify(parse({"composer": COMPOSER}), View("> /go \x1b[2m[where]")).draft == "/go"


def test_a_slow_pattern_means_unknown():
    slow = "^(a|aa)+$"
    rules = parse({"composer": COMPOSER, "turn": {"reply": slow}})
    view = View("a" * 80 + "!\n> ")
    assert classify(rules, view) == Reading(rule="pattern-timeout")
    assert last_reply(rules, view) is None


@pytest.mark.parametrize(
    ("table", "where"),
    [
        ({"rules": []}, ("rules",)),
        ({"rule": {}}, ("rule",)),
        ({"rule": ["busy"]}, ("rule", 0)),
        ({"rule": [{"state": "idle"}]}, ("rule", 0, "name")),
        ({"rule": [RULE, RULE]}, ("rule", 1, "name")),
        (with_rule(pattern="x"), ("rule", 0, "pattern")),
        (with_rule(state="complete"), ("rule", 0, "state")),
        (with_rule(state="blocked", reason="tea"), ("rule", 0, "reason")),
        (with_rule(region="left"), ("rule", 0, "region")),
        (with_rule(without=["left"]), ("rule", 0, "without")),
        (with_rule(match="("), ("rule", 0, "match")),
        (with_rule(match=[1]), ("rule", 0, "match")),
        (with_rule(match=[]), ("rule", 0, "match")),
        (with_rule(match="(?P<dim>x)"), ("rule", 0, "match")),
        (with_rule(ready=True), ("rule", 0, "ready")),
        (with_rule(enabled="no"), ("rule", 0, "enabled")),
        ({"composer": {"match": "^>"}}, ("composer", "match")),
        ({"composer": {"placeholder": "pale"}}, ("composer", "placeholder")),
        ({"turn": "x"}, ("turn",)),
    ],
)
def test_a_wrong_setting_says_where_it_is(table, where):
    with pytest.raises(BadSetting) as raised:
        parse(table)
    assert raised.value.where == ("screen", *where)


def test_the_documented_example_works():
    page = (ROOT / "docs/profiles.md").read_text("utf-8")
    example = re.search(r"```toml\n(\[screen\.composer\].*?)```", page, re.DOTALL)[1]
    rules = parse(tomli.loads(example)["screen"])
    box = "\n────────\n> \n────────\n  main"
    assert classify(rules, View("Done." + box)).ready
    assert classify(rules, View("⠋ Thinking \x1b[2m(3s)\x1b[0m" + box)).state == "running"
    assert classify(rules, View("Run ls? [y/n]")).reason == "permission"
