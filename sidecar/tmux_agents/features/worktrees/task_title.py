"""Chooses the task that a commit is named for. A message of our own is no task."""

from __future__ import annotations

from tmux_agents.core.conversation import Conversation

# The first words of the messages that tmux-agents writes for the user.
REVIEW_OPENING = "Please address these review comments on your changes."
MENDING_OPENING = "Your branch cannot be merged yet."


def task_title(conversation: Conversation) -> str | None:
    tasks = (conversation.task, *(turn.prompt for turn in reversed(conversation.recent)))
    # An agent may cut a prompt short to make a title of it.
    own = (REVIEW_OPENING[:30], MENDING_OPENING[:30])
    return next((task for task in tasks if task and not task.startswith(own)), None)
