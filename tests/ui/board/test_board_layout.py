"""How the board lays out dialogs, screens, rows and texts."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from tmux_agents.client.observer import OverviewRow
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.dialog import Dialog, Effect, Option
from tmux_agents.core.states import Source, State
from tmux_agents.ui.board.answering import obstacle_to_text
from tmux_agents.ui.board.dialog_lines import lay_out_dialog
from tmux_agents.ui.board.fitted_screen import fitted_screen
from tmux_agents.ui.board.frame import wrapped
from tmux_agents.ui.board.text_field import TextField
from tmux_agents.ui.board.view import BoardView
from tmux_agents.ui.monitor.feed import FeedUpdate
from tmux_agents.ui.terminal.input_decoder import Key, Paste

OPTIONS = (
    Option(1, "Yes", Effect.ALLOW),
    Option(2, "Yes, and do not ask again for any of these commands", Effect.ALLOW_ALWAYS),
    Option(3, "No", Effect.DENY),
)


def dialog(text, **more):
    return Dialog("d", "permission", text, OPTIONS, **more)


def row(name, state=State.IDLE, asking=None):
    fields = (name, name, "codex", state, None, Source.FILE, 0, 0, "%1", 1)
    return OverviewRow(AgentInfo(*fields, model="a-long-model-name"), None, asking)


def texts(lines):
    return [line.text.plain.rstrip() for line in lines]


def names(view):
    return [line[:1].strip() + line[2:].split()[0] for line in texts(view.list_lines())[1:]]


@given(st.text("ab  深é"), st.integers(2, 12))
def test_wrapping_drops_nothing_and_fits(text, cells):
    lines = wrapped(text, cells)

    assert "".join(lines) == text
    assert max(map(cell_len, lines)) <= cells


def test_options_show_their_effects_and_each_of_their_lines_is_theirs_to_click():
    lines = lay_out_dialog(dialog("Run [bold]it?"), 40, 12, 0).lines

    assert texts(lines) == [
        " Run [bold]it?",
        "",
        " 1 once  Yes",
        " 2 LASTS Yes, and do not ask again for",
        "         any of these commands",
        " 3 deny  No",
    ]
    assert [line.target_at(5).key for line in lines[2:]] == ["1", "2", "2", "3"]


@pytest.mark.parametrize("cells", [28, 78])
def test_long_text_is_marked_and_scrolling_reaches_every_line(cells):
    long = dialog("\n".join(f"step-{n}" for n in range(30)))
    seen, top = set(), 0

    for _ in range(30):
        layout = lay_out_dialog(long, cells, 10, top)
        shown = texts(layout.lines)
        assert len(shown) == 10
        assert any("more lines" in line for line in shown)
        assert shown[-1] == " 3 deny  No"
        seen.update(line.strip() for line in shown if "step" in line)
        top = layout.top + layout.page

    assert seen == set(long.text.split())


def test_narrow_dialog_gives_its_room_to_the_command_rather_than_to_the_options():
    shown = texts(lay_out_dialog(dialog("\n".join("abcdef")), 24, 10, 0).lines)

    assert shown[5:] == [
        " f",
        " 1 once  Yes",
        " 2 LASTS Yes, and do",
        "         not ask again …",
        " 3 deny  No",
    ]


def test_cut_dialog_says_so_and_one_without_room_is_not_drawn_at_all():
    assert "CUT OFF" in "".join(texts(lay_out_dialog(dialog("rm", cut=True), 28, 10, 0).lines))
    assert lay_out_dialog(dialog("rm\n-rf"), 28, 4, 0) is None


def test_control_characters_cannot_hide_a_part_of_a_command():
    shown = texts(lay_out_dialog(dialog("ls \x1b]0; rm x\x07\r\u202e"), 78, 10, 0).lines)

    assert shown[0] == r" ls \x1b]0; rm x\x07\r\u202e"


def test_screen_loses_no_word_when_it_is_fitted():
    screen = f"{'─' * 120}\n\n\n\nleft{' ' * 90}right\n\x1b[31m{'word ' * 8}\x1b[0m\n\n"

    lines = fitted_screen(screen, None, 30)

    assert [line.plain.split() for line in lines] == [
        ["─" * 30],
        [],
        ["left", "right"],
        ["word"] * 6,
        ["word"] * 2,
    ]
    assert str(lines[-1].spans[0].style) == "color(1)"


def test_cursor_is_marked_in_its_cell():
    (line,) = fitted_screen("深い x", (5, 0), 30)

    assert [(line.plain[s.start : s.end], s.style) for s in line.spans] == [("x", "reverse")]


@pytest.mark.parametrize("width", [30, 78])
def test_row_has_the_command_rather_than_the_model(width):
    view = BoardView(FeedUpdate([row("api", State.BLOCKED, dialog("?", summary="git push -f"))]))
    view.fit(width, 19, 19)

    line = texts(view.list_lines())[1]

    assert ("git push -f" in line, "model" in line, cell_len(line) <= width) == (True, False, True)


def test_no_row_moves_and_blocked_agents_out_of_sight_are_counted():
    rows = [row(f"a{n}") for n in range(8)]
    view = BoardView(FeedUpdate(rows))
    view.fit(78, 19, 19)
    view.move(2)
    before = names(view)

    view.take(FeedUpdate([row("a7", State.BLOCKED), row("new", State.BLOCKED), *rows[6::-1]]))

    assert names(view) == before == ["a0", "a1", ">a2", "a3", "a4"]
    assert "▲ 2 below" in texts(view.list_lines())[0]


def test_row_stays_when_its_state_no_longer_matches_the_filter():
    view = BoardView(FeedUpdate([row("a", State.BLOCKED), row("b", State.BLOCKED), row("c")]))
    view.narrow("blocked")

    view.take(FeedUpdate([row("b", State.BLOCKED), row("a"), row("c")]))

    assert names(view) == [">a", "b"]


def test_it_opens_on_a_flagged_agent_rather_than_a_running_one():
    flagged = OverviewRow(replace(row("flagged").agent, attention=True), None)

    assert BoardView(FeedUpdate([row("busy", State.RUNNING), flagged])).selected.name == "flagged"


def test_next_dialog_is_shown_from_its_first_line():
    long = dialog("\n".join(f"step-{n}" for n in range(30)))
    view = BoardView(FeedUpdate([row("a", State.BLOCKED, long)]))
    view.body_lines(12, Console())
    view.scroll_body(pages=1)
    assert texts(view.body_lines(12, Console()))[1] != " step-0"

    view.take(FeedUpdate([row("a", State.BLOCKED, replace(long, id="next"))]))

    assert texts(view.body_lines(12, Console()))[1] == " step-0"


def test_text_field_edits_and_keeps_its_cursor_in_sight():
    field = TextField("one two\nthree")
    for name in ("C-w", "4", "Up", "C-e", "BSpace", "Home", "DC", "C-j"):
        field.take(Key(name))
    field.take(Paste("\x1b[31m\r" + "x" * 500 + "end"))

    assert field.text == f"\n[31m\n{'x' * 500}endne tw\n4"
    (line,) = (line for line in field.lines(30, 3) if line.spans)
    assert line.plain[line.spans[0].start :].startswith("n")


@pytest.mark.parametrize(("steps", "listed"), [(2, 5), (11, 3), (13, 1)])
def test_list_gives_its_rows_to_a_dialog_that_needs_them(steps, listed):
    asking = dialog("Run it?\n\n" + "\n".join(f"step-{n}" for n in range(steps)))
    rows = [row(f"a{n}") for n in range(8)]
    rows[3] = row("asks", State.BLOCKED, asking)
    view = BoardView(FeedUpdate(rows))
    view.fit(78, 20, 20)

    assert (len(names(view)), ">asks" in names(view)) == (listed, True)
    body = texts(view.body_lines(20 - 1 - listed, Console()))
    assert sum("step-" in line for line in body) == steps
    view.move(1)
    assert names(view) == ["a0", "a1", "a2", "asks", ">a4"]


@pytest.mark.parametrize("summary", ["make one two three", "make one tw…"])
def test_dialog_that_does_not_fit_starts_at_its_command_without_blank_lines(summary):
    reason = "Reason: I have to make one two three because the tests need all of them built"
    text = f"Would you like to run this?\n\nWhere: here\n\n{reason}\n\n$ make one\n two\n three"
    asking = dialog(text, summary=summary)

    shown = texts(lay_out_dialog(asking, 28, 8, None).lines)

    assert shown[:3] == [" $ make one", "  two", "  three"]
    assert "" not in shown
    assert texts(lay_out_dialog(asking, 28, 8, 0).lines)[0].startswith(" Would you")


def test_spare_lines_go_to_a_lasting_label_and_then_to_descriptions():
    described = (replace(OPTIONS[0], description="only " * 20), *OPTIONS[1:])
    asking = replace(dialog("Run it?"), options=described)

    def shown(height):
        lines = texts(lay_out_dialog(asking, 28, height, None).lines)
        assert len(lines) == height
        return " ".join(" ".join(lines).split())

    assert OPTIONS[1].label in shown(7)
    assert OPTIONS[1].label in shown(9)
    assert shown(9).count("only") > shown(7).count("only")


@pytest.mark.parametrize("width", [30, 78])
@pytest.mark.parametrize("reason", ["lost", "stopped"])
def test_exited_row_says_where_it_worked_and_whether_it_was_lost(width, reason):
    exited = row("a", State.EXITED).agent
    agent = replace(exited, id="042c21b1", reason=reason, cwd="/src/shop", branch="main")
    view = BoardView(FeedUpdate([OverviewRow(agent, None)]))
    view.fit(width, 19, 19)

    line = texts(view.list_lines())[1]

    assert ("shop@main" in line, agent.id in line) == (True, False)
    assert ("lost" in line) == (reason == "lost")


def test_seen_turn_is_idle_in_the_counts_the_row_and_the_title():
    view = BoardView(FeedUpdate([row("a", State.COMPLETE)]))

    lines = texts([*view.list_lines(), view.body_lines(5, Console())[0]])

    assert ["idle" in line for line in lines] == [True] * 3


@pytest.mark.parametrize("reason", ["permission", "question", "trust"])
def test_denial_with_a_text_is_not_offered_for_folder_trust(reason):
    view = BoardView(FeedUpdate([row("a", State.BLOCKED, replace(dialog("?"), reason=reason))]))
    view.body_lines(12, Console())

    obstacle = obstacle_to_text(SimpleNamespace(view=view, answered=set()))

    assert bool(obstacle) == (reason == "trust")
