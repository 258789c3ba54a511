"""Completing a path after `@`."""

import os

import pytest

from tmux_agents.core.errors import Failure
from tmux_agents.ui.prompt.path_completion import PathCompletion, mention_at_end


@pytest.fixture
def complete(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "my docs"))
    for name in ("src/a.py", "my docs/plan.md", "README.md", ".env", "bad\x1b[2J", "bad\nline"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    os.symlink("src", tmp_path / "link")
    return lambda text: PathCompletion(mention_at_end(text), str(tmp_path))


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("see @s", "@src/"),
        ("(@src/", "@src/a.py"),
        ("@li", "@link/"),
        ("@read", "@README.md"),
        ("@.e", "@.env"),
        ("@my", '@"my docs/'),
        ('@"my docs/', '@"my docs/plan.md"'),
        ("@~/p", "@~/plan.md"),
        ("@src/..", "@src/../"),
        ("@/de", "@/dev/"),
    ],
)
def test_single_match_is_completed(complete, typed, completed):
    assert complete(typed).text == completed


def test_hidden_files_and_names_with_control_codes_are_not_offered(complete):
    assert [each.name for each in complete("@").matches] == [
        "link/",
        "my docs/",
        "README.md",
        "src/",
    ]


@pytest.mark.parametrize("typed", ["@bad", "@gone/", "@README.md/", "@\0/"])
def test_no_match_is_a_failure_that_names_the_directory(complete, tmp_path, typed):
    with pytest.raises(Failure, match=str(tmp_path)):
        complete(typed)


@pytest.mark.parametrize("text", ["", "ann@box", "@src ", "@src\n", '@"a b" c'])
def test_other_text_is_no_mention(text):
    assert mention_at_end(text) is None
