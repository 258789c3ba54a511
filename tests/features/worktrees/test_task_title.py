from tmux_agents.core.conversation import Conversation, Ending, TurnSummary
from tmux_agents.core.text import headline
from tmux_agents.features.worktrees.merging.merge_failures import check_failed, conflict
from tmux_agents.features.worktrees.task_title import task_title
from tmux_agents.ui.board.review.message import review_message


def after(*prompts):
    turns = tuple(TurnSummary(0, next(iter(Ending)), headline(each), None) for each in prompts)
    return Conversation(prompt=turns[-1].prompt, recent=turns)


def test_commit_is_not_named_for_a_message_of_our_own():
    failures = conflict("fix", "main", ["a"]), check_failed("fix", "make", "")
    own = [review_message([], "/shop", "/shop/src"), *(each.detail["ask"] for each in failures)]

    assert task_title(after("An earlier task", "Fix the cart", *own)) == "Fix the cart"
    assert task_title(after(*own)) is None
