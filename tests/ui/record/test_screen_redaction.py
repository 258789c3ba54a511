import re
import textwrap

import pytest

from tmux_agents.core.screens.reading import View
from tmux_agents.core.screens.screen import Screen
from tmux_agents.core.text import width
from tmux_agents.ui.record import identity
from tmux_agents.ui.record.redaction import Identity, redact_view, redact_words

ME = Identity(homes=("/srv/people/u17",), names=("ann", "Żółć", "山田", "lab-7.corp", "lab-7"))
# It has no digits, so only its start gives it away.
KEY = "sk-ant-" + "QWJ" * 25


def redacted(screen, columns=80, title=""):
    """Every case also checks that the rows' widths and the styles stay."""
    view = redact_view(View(screen, title), columns, ME, lambda view: None).view
    before, after = Screen(screen), Screen(view.screen)
    assert [*map(width, after.text.split("\n"))] == [*map(width, before.text.split("\n"))]
    assert after.styles(0, len(after.text)) == before.styles(0, len(before.text))
    return view


@pytest.mark.parametrize(
    ("shown", "saved"),
    [
        ("key ghp_abcdefghijklmnopqrst here", "key xxxxxxxxxxxxxxxxxxxxxxxx here"),
        ("│ PASSWORD=h!2 │", "│ PASSWORD=xxx │"),
        ("curl -u me:pw https://you:pw@host", "curl -u me:xx https://you:xx@host"),
        ("$ cline -k hunter --key=b-c", "$ cline -k xxxxxx --key=xxx"),
        ("in /srv/people/u17/shop", "in /xxx/xxxxxx/xxx/shop"),
        ("ann@lab-7:~$ ping lab-7.corp", "xxx@xxx-x:~$ ping xxx-x.xxxx"),
        ("Welcome, Ann ŻÓŁĆ 山田!", "Welcome, xxx xxxx ｘｘ!"),
        ("by b.o+b@mail.example.org.", "by x.x+x@xxxx.xxxxxxx.xxx."),
        ("a1b2c3d4e5f6g7h8-rest of a key", "xxxxxxxxxxxxxxxx-xxxx of a key"),
    ],
)
def test_private_text_is_masked_on_the_screen_and_in_the_title(shown, saved):
    assert redacted(f"{shown}\n", title=shown) == View(f"{saved}\n", saved)


def test_other_text_stays():
    text = "\x1b[1mplanning\x1b[0m shop@main pkg@1.2.3 claude-sonnet-4-5 internationalisation\n\n"
    assert redacted(text).screen == text


def test_escapes_inside_a_secret_do_not_hide_it():
    screen = "".join(f"\x1b[3{n % 7}m{letter}" for n, letter in enumerate(f"{KEY} ann"))
    assert Screen(redacted(screen, 200).screen).text == "x" * len(KEY) + " xxx"


@pytest.mark.parametrize("frame", ["{}", "  {}", " +{}", " - {}", "\x1b[2m│\x1b[0m {:<{}} │"])
@pytest.mark.parametrize("at_hyphens", [False, True])
def test_a_wrapped_secret_is_masked_wherever_it_breaks(frame, at_hyphens):
    text = f"Use the key {KEY} or Bearer QWJQWJQWJQWJQ and write to QWJ.QWJ@QWJ.org today"
    for room in range(20, 60, 3):
        rows = textwrap.wrap(text, room, break_on_hyphens=at_hyphens)
        screen = "\n".join(frame.format(row, room) for row in rows)
        saved = redacted(screen, 120 if "│" in frame else room + 3).screen
        assert not re.search("[QWJ]", saved), saved
        assert "Use the" in saved


def test_a_private_key_is_masked_although_its_first_line_has_scrolled_off():
    body = "".join(f"│ {row}\n" for row in ("QWJ" * 8 + "/Q+W/J", "Q/" * 15, "QW=="))
    saved = redacted(f"{body}│ -----END RSA PRIVATE KEY-----\nDone.\n").screen
    assert saved.startswith("│ xxx")
    assert not re.search("[QWJ]", saved), saved
    assert saved.endswith("KEY-----\nDone.\n")


def test_a_row_that_ends_early_does_not_run_on():
    assert redacted("password:\n> hello\n").screen == "password:\n> hello\n"


@pytest.mark.parametrize("end", ["\x07", "\x1b\\"])
def test_a_hyperlink_loses_its_address(end):
    link = f"\x1b]8;id=1;https://intranet/?code=7{end}\x1b[4mthe page\x1b]8;;{end}"
    assert redacted(link).screen == "\x1b[4mthe page"


def test_a_name_stays_only_where_the_profile_needs_it():
    view = View("ann v1\n/home/ann\n")
    result = redact_view(view, 80, ME, lambda view: view.screen.startswith("ann v"))
    assert result.view.screen == "ann v1\n/home/xxx\n"
    assert (result.kept, result.is_faithful) == (("ann",), True)


def test_a_secret_goes_even_if_that_changes_the_reading():
    result = redact_view(View("ann token: >"), 80, ME, lambda view: ">" in view.screen)
    assert (result.view.screen, result.is_faithful) == ("xxx token: x", False)


def test_a_command_line_is_masked_across_its_words():
    words = ["/srv/people/u17/my bin/bot", "--api-key", "abc", "-v"]
    assert redact_words(words, ME) == ["/xxx/xxxxxx/xxx/my bin/bot", "--api-key", "xxx", "-v"]


def test_the_identity_has_the_home_the_user_and_the_host(monkeypatch):
    monkeypatch.setenv("HOME", "/srv/people/u17")
    monkeypatch.setenv("USER", "ann")
    monkeypatch.setattr(identity.socket, "gethostname", lambda: "lab-7.corp")
    found = identity.own_identity()
    assert found.homes == ME.homes
    assert {"ann", "lab-7", "lab-7.corp"} <= set(found.names)
