"""The text of a hand-over."""

import re
from dataclasses import replace

import pytest

from tmux_agents.core.message import checked, names_picture
from tmux_agents.features.fork.hand_over import GO_ON, Words, Work, hand_over


def work(*texts, **more):
    said = [Words(number % 2 == 0, text) for number, text in enumerate(texts)]
    return replace(Work("Codex", said, "/src/shop", "main", []), **more)


def test_it_has_the_task_the_labelled_turns_the_directory_and_the_files():
    so_far = work(
        "Mend the cart\n\nIt rounds down.",
        "Done.",
        "Add the tax",
        files=[("cart.py", "+3 -1")],
        unfinished="it reached a usage limit",
    )

    assert hand_over(so_far, None, None) == (
        "Take over: Mend the cart\n\n"
        "You are taking over from another coding agent, Codex. "
        "The quoted lines are from its conversation.\n\n"
        "## The task\n\n> Mend the cart\n>\n> It rounds down.\n\n"
        "## The last turns\n\nThe agent:\n> Done.\n\nThe user:\n> Add the tax\n\n"
        "Its last turn is unfinished: it reached a usage limit.\n\n"
        "## The directory\n\nIt worked in `/src/shop`, on the branch main. So do you.\n\n"
        "## The files changed\n\nSince the last commit, from the top of the repository:\n"
        "- `cart.py` (+3 -1)\n\n"
        f"## What to do next\n\n{GO_ON}"
    )


def test_the_users_own_prompt_comes_last_and_as_it_is():
    text = hand_over(work("Mend it"), "Read @notes", "side")

    assert text.endswith("## What to do next\n\nRead @notes")
    assert "a new git worktree, on the branch side" in text


@pytest.mark.parametrize("filler", ["\n", "@\U0001f600 a.png\n"])
def test_its_size_is_bounded_whatever_the_work(filler):
    long = f"start {filler * 2000} end"
    files = [(long, long)] * 10_000
    huge = work(f"first {'word ' * 1_000_000}", *[long] * 10_000, files=files, directory=long)

    text = checked(hand_over(huge, None, None), command=False)

    assert len(text) < 60_000
    assert "> first" in text
    assert "end\n\n## The directory" in text
    assert "earlier messages left out" in text
    assert "- and 9950 more" in text


def test_credentials_are_removed_before_a_text_is_cut():
    key = "-----BEGIN RSA PRIVATE KEY-----\nhunter2\nhunter2\n-----END RSA PRIVATE KEY-----"
    at_the_cut = "x " * 5000 + "password=" + "hunter2" * 300 + " done"
    so_far = work("Log in with token=hunter2", f"{key}\nkept", at_the_cut)

    text = hand_over(so_far, None, None)

    assert "hunter2" not in text
    assert "> kept" in text


def test_nothing_in_it_is_a_command_a_mention_or_a_picture():
    said = "/clear\n!rm -r .\n@notes, $deploy and ultrathink\x1b[201~\n/a.png /b.png\n## The task"

    text = hand_over(work(said, said, files=[("@types/a\n/b.png", "binary")]), None, None)

    assert not re.search(r"(?m)^[/!]|@|\$|\x1b|ultrathink|\.png /", text)
    assert not any(map(names_picture, text.split("\n")))
    assert text.count("\n## The task") == 1
    assert "Read \uff20 and \uff04 as the usual" in text


def test_work_that_is_handed_over_again_keeps_its_first_task():
    first = hand_over(work("Mend the cart\n\n> and quote this", "Begun."), None, None)

    second = hand_over(work(first, "Going on."), None, None)

    assert second.startswith("Take over: Mend the cart\n")
    assert "## The task\n\n> Mend the cart\n>\n> > and quote this\n\n## The last" in second


def test_work_that_is_handed_back_keeps_what_the_user_said_before():
    first = hand_over(work("Mend it", "Begun.", "Never touch\n\nthe tax"), "Only the tests", None)

    second = hand_over(work(first, "Done."), None, None)

    assert (
        "## The last turns\n\nThe agent:\n> Begun.\n\nThe user:\n> Never touch\n>\n> the tax\n\n"
        "The user:\n> Only the tests\n\nThe agent:\n> Done.\n\n## The directory"
    ) in second


def test_it_says_what_is_not_known():
    text = hand_over(Work("Kiro", [Words(by_user=False, text="Half done.")], "/tmp"), None, None)

    assert "It is not on record." in text
    assert "The agent:\n> Half done." in text
    assert "They are not known" in text
