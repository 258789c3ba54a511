"""Any text, through each of tmux's readers."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from harness import wait_for
from harness.damage import TEXTS, times
from tmux_agents.core.quoting import command, drawn, expanded_once
from tmux_agents.core.text import one_line
from tmux_agents.core.tmux_options import GLOBAL, assign
from tmux_agents.host.tmux import Tmux

pytestmark = pytest.mark.every_tmux

# No argument of any program can hold a NUL.
ANY = st.tuples(TEXTS, st.sampled_from(["", "\udcff", "\udce6"]), TEXTS).map(
    lambda parts: "".join(parts).replace("\0", "")
)
# tmux has its own opinion of how wide other characters are.
DRAWABLE = st.lists(
    st.sampled_from([*"#[]{}(),%;\\'\" a漢", "#[bold]", "#{pid}", "%H"]), max_size=6
)
SHARED = [HealthCheck.function_scoped_fixture, HealthCheck.too_slow]


@pytest.fixture
def tmux(server, monkeypatch):
    monkeypatch.setenv("PATH", server.env["PATH"])
    return Tmux(str(server.socket))


@settings(times(0.25), suppress_health_check=SHARED)
@given(st.lists(ANY, min_size=10, max_size=10))
@example(["", ";", "a;", "-x", "~", "$HOME", "\\", "#[", "##[", "#", "}", "%if", "a\n#b", "\\\n"])
@example(["\udcff"])
def test_word_arrives_exactly_and_survives_one_expansion(tmux, texts):
    commands = [
        line
        for text in texts
        for line in (
            assign(GLOBAL, "@plain", text),
            command("set-option", "-gF", "--", "@expanded", expanded_once(text)),
            # A buffer is printed as it is, which an option is not.
            command("set-buffer", "-ab", "all", "--", f"<{text}>"),
            "display-message -p '#{==:#{@plain},#{@expanded}} #{n:@plain}'",
        )
    ]
    answers = tmux.ask(commands)[3::4]
    kept = tmux.call(["save-buffer", "-b", "all", "-", ";", "delete-buffer", "-b", "all"]).stdout

    assert kept == os.fsencode("".join(f"<{text}>" for text in texts))
    assert answers == [f"1 {len(os.fsencode(text))}\n" for text in texts]


def test_drawn_text_shows_as_it_is(server, tmux):
    terminal = server.attach(200, 5)
    tmux.run("set-option", "-g", "status-format[0]", "#{@text}")

    @times(0.25)
    @given(st.lists(DRAWABLE.map("".join), min_size=4, max_size=4))
    @example(["#[bold]", "##[bold]", "###[", "#", "##", "#,", "#}", "#(x)"])
    def check(texts):
        text = one_line(f"<{'|'.join(texts)}>")
        tmux.batch([assign(GLOBAL, "@text", drawn(text))])
        wait_for(lambda: terminal.status() == text, 10, terminal.status)

    check()


def test_line_that_tmux_cannot_read_is_an_error_also_among_other_clients(tmux):
    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(tmux.batch, [["no-such-command"]] * 200))
