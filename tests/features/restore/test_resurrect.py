import pytest

from tmux_agents.features.restore.resurrect import SavedPane, marked, saved_panes_in


@pytest.mark.parametrize(
    "row",
    [
        "pane\tmy work\t3\t1\t:*\t{}\ttitle\t:/src\t1\tnode\t:",
        "pane\tmy work\t3\t:name\t1\t:*\t{}\t:/src\t1\tnode\t:",
    ],
    ids=["with titles", "with window names"],
)
def test_only_the_agents_command_is_blanked(row):
    saved_pane = SavedPane("my work", "3", "2", "id", shell=True)
    editor = row.format(1) + "vim notes\n"

    text = marked(f"{row.format(2)}claude fix it\nand more\n{editor}", [saved_pane])

    assert text.startswith(f"{row.format(2)}\n{editor}")
    assert saved_panes_in(text) == [saved_pane]
    assert marked(text, [saved_pane]) == text
