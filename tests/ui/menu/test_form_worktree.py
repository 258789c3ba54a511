"""What the form proposes, and asks for, about a worktree."""

import pytest

from tmux_agents.features.launch.worktree_outlook import WorktreeOutlook
from tmux_agents.ui.menu.form_worktree import WorktreeAnswers, propose

NEW = {"new_worktree": True}


@pytest.mark.parametrize(
    ("typed", "outlook", "shown", "asked"),
    [
        ({}, {"taken": ["cart"]}, "cart-2", NEW),
        ({"entries": ["a", "a"]}, {}, "cart-a, cart-a-2", NEW),
        ({"branch": "x"}, {}, "", {"worktree": "x"}),
        ({"branch": "x", "entries": ["a", "b"]}, {}, "", {**NEW, "stem": "x"}),
        ({"branch": "x", "is_retry": True}, {}, "", {**NEW, "stem": "x-a"}),
        ({"is_retry": True}, {"taken": ["cart-a"]}, "cart-a-2", {**NEW, "stem": "cart-a"}),
        ({"prompt": "", "base": "v1"}, {}, "task", {**NEW, "base": "v1"}),
        ({"prompt": ""}, {"new_worktree": True, "prompt": "Review"}, "review", NEW),
        ({}, {"new_worktree": False}, "none, as the preset says", {}),
        ({}, {"worktree": "own"}, "own, as the preset says", {}),
        ({"entries": ["a", "b"]}, {"worktree": "own"}, "cart-a, cart-b", NEW),
        ({"wanted": False, "branch": "x"}, {"worktree": "own"}, "none", {"no_worktree": True}),
        ({}, {"obstacle": "no commit"}, "none: no commit", {}),
    ],
)
def test_request_is_what_the_form_shows(typed, outlook, shown, asked):
    usual = {"entries": ["a"], "prompt": "The cart", "wanted": True, "branch": "", "base": ""}

    proposal = propose(WorktreeAnswers(**usual | typed), WorktreeOutlook(**outlook))

    assert proposal.branch == shown
    assert {key: value for key, value in proposal.request.items() if value} == asked
