"""Collects what a hand-over tells of: the conversation's words, and the checkout's changes."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from tmux_agents.core.errors import Failure
from tmux_agents.core.states import USAGE_LIMIT, Ending
from tmux_agents.features.fork.hand_over import Work
from tmux_agents.features.fork.source import Source
from tmux_agents.features.worktrees.changes import ChangedFile, read_changes
from tmux_agents.features.worktrees.repository import repository_of
from tmux_agents.host.git import checkout_of


def work_of(source: Source, directory: str) -> Work:
    """This reads a whole record and runs git, so it can be slow."""
    label = source.found.config_dir.profile.label
    work = Work(label, source.words(), directory, unfinished=_why_unfinished(source))
    if checkout := checkout_of(directory):
        work = replace(work, branch=checkout.branch)
        with contextlib.suppress(Failure):
            repository = repository_of(directory)
            worktree = repository.worktree_at(checkout.root)
            changes = read_changes(repository.git, checkout, worktree.base if worktree else None)
            files = [(each.path, _note(each)) for each in changes.files]
            return replace(work, files=files, base=changes.base)
    return work


def _why_unfinished(source: Source) -> str | None:
    turn, agent = source.found.past.conversation.turn, source.agent
    if USAGE_LIMIT in (turn and turn.reason, agent and agent.reason):
        return "it reached a usage limit"
    reasons = {
        None: "it was still under way",
        Ending.FAILED: "it failed",
        Ending.INTERRUPTED: "it was interrupted",
    }
    return reasons.get(turn.ending) if turn else None


def _note(file: ChangedFile) -> str:
    lines = file.left_out or ("binary" if file.added is None else f"+{file.added} -{file.removed}")
    return f"was `{file.renamed_from}`, {lines}" if file.renamed_from else lines
