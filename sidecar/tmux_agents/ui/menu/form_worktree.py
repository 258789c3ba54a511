"""Turns the form's answers about a worktree into a request, and says what that will do."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tmux_agents.features.launch.worktree_outlook import WorktreeOutlook
from tmux_agents.features.worktrees.starting.branch_names import first_free, slug, stems


@dataclass(frozen=True)
class WorktreeAnswers:
    entries: Sequence[str]
    prompt: str
    wanted: bool
    branch: str
    base: str
    # Whether these entries are the ones that failed, of several that were started together.
    is_retry: bool = False


@dataclass(frozen=True)
class Proposal:
    # What the empty fields for the branch and the base show.
    branch: str
    base: str = ""
    request: dict[str, object] = field(default_factory=dict)


def propose(answers: WorktreeAnswers, outlook: WorktreeOutlook) -> Proposal:
    if not answers.wanted:
        return Proposal("none", request={"no_worktree": True})
    request: dict[str, object] = {"base": answers.base or None}
    base = re.sub("^([0-9a-f]{7})[0-9a-f]{33,}$", r"\1", outlook.base or "")
    of_several = answers.is_retry or len(answers.entries) > 1
    stem = answers.branch or slug(answers.prompt or outlook.prompt)
    wanted = stems(stem, answers.entries, of_several=of_several)
    # The sidecar adds an entry's name only when it is given several.
    named = wanted[0] if answers.is_retry and len(wanted) == 1 else answers.branch or None
    new = {**request, "new_worktree": True, "stem": named}
    if answers.branch:
        return Proposal("", base, new if of_several else {**request, "worktree": answers.branch})
    if of_several:
        # The first one's preset does not speak for the others.
        outlook = replace(outlook, worktree=None, new_worktree=None)
    if outlook.worktree:
        return Proposal(f"{outlook.worktree}, as the preset says", base, request)
    if not (answers.base or outlook.new_worktree):
        if outlook.obstacle:
            return Proposal(f"none: {outlook.obstacle}")
        if outlook.new_worktree is False:
            return Proposal("none, as the preset says", base)
        if not answers.prompt:
            return Proposal("none, until you type a prompt or a branch", base)
    taken, names = set(outlook.taken), []
    for each in wanted:
        names.append(first_free(each, taken))
        taken.add(names[-1].casefold())
    return Proposal(", ".join(names), base, new)
