"""Collects what a hand-over tells of: the conversation's words, and the checkout's changes.

This runs in a short process of its own, since a long record would take the sidecar's time and
leave it holding much memory.
"""

from __future__ import annotations

import contextlib
import json
import sys
from dataclasses import replace

from tmux_agents.agents.config import load_config
from tmux_agents.agents.speech import from_the_task
from tmux_agents.core.errors import Failure
from tmux_agents.core.known_fields import from_known_fields
from tmux_agents.features.fork.hand_over import Words, Work, hand_over
from tmux_agents.features.fork.hand_over_order import HandOverOrder
from tmux_agents.features.worktrees.changes import ChangedFile, read_changes
from tmux_agents.features.worktrees.repository import repository_of
from tmux_agents.host.git import checkout_of
from tmux_agents.host.line_scan import Damage


def answer_on_stdout() -> int:
    """Print the hand-over for the order on stdin, and how many lines of the record were damaged."""
    order, damage = from_known_fields(HandOverOrder, json.load(sys.stdin)), Damage()
    work = _work_of(order, damage)
    text = hand_over(work, order.next_step, order.new_branch) if work.said else None
    print(json.dumps([text, damage.lines.total()]))
    return 0


def _work_of(order: HandOverOrder, damage: Damage) -> Work:
    work = Work(order.label, _words(order, damage), order.directory, unfinished=order.unfinished)
    if checkout := checkout_of(order.directory):
        work = replace(work, branch=checkout.branch)
        with contextlib.suppress(Failure):
            repository = repository_of(order.directory)
            worktree = repository.worktree_at(checkout.root)
            changes = read_changes(repository.git, checkout, worktree.base if worktree else None)
            files = [(each.path, _note(each)) for each in changes.files]
            return replace(work, files=files, base=changes.base)
    return work


def _words(order: HandOverOrder, damage: Damage) -> list[Words]:
    profile = load_config().profiles.get(order.kind)
    adapter = profile.adapter if profile and order.record else None
    said = adapter.speech().said(order.record, damage) if adapter else []
    said = list(from_the_task(said)) or said
    recorded = [Words(each.speaker == "user", each.text) for each in said]
    return recorded or ([Words(by_user=False, text=order.shown)] if order.shown else [])


def _note(file: ChangedFile) -> str:
    lines = file.left_out or ("binary" if file.added is None else f"+{file.added} -{file.removed}")
    return f"was `{file.renamed_from}`, {lines}" if file.renamed_from else lines
