"""Merges a worktree's branch. The base is either left untouched or gets all of the branch."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.features.worktrees.checkout_state import (
    operation_in,
    submodule_work,
    uncommitted_paths,
)
from tmux_agents.features.worktrees.merged import (
    GIT_FOR_MERGING,
    has_content,
    is_merged,
    merge_trees,
    tree_of,
)
from tmux_agents.features.worktrees.merging import base_branch, merge_failures, merged_content
from tmux_agents.features.worktrees.merging.merge_commits import (
    merge_commit,
    rebased,
    run_hook,
)
from tmux_agents.features.worktrees.repository import Repository, Worktree

WAYS = ("merge", "squash", "rebase")


@dataclass(frozen=True)
class MergeOptions:
    how: str = "merge"
    into: str | None = None
    commit: bool = False
    # The message that the user gave, and the agent's task, which stands in for it.
    message: str | None = None
    task: str | None = None


@dataclass(frozen=True)
class Merged:
    # The base's commit before and after. They are the same if it had everything already.
    before: str
    after: str


class Merge:
    """Call `prepare`, run the user's check, and then call `finish` with the commit that passed."""

    def __init__(self, repository: Repository, worktree: Worktree, options: MergeOptions) -> None:
        repository.git.require(GIT_FOR_MERGING, "merging")
        if not worktree.is_present:
            raise Failure("not_found", f"the worktree of {worktree.name} is not at {worktree.path}")
        self._repository, self._worktree, self._options = repository, worktree, options
        self._git = repository.git.at(worktree.path)
        self._refuse_if_unfinished()
        if worktree.branch is None:
            hint = "`git switch -c NAME` there makes one"
            raise Failure("usage", f"the worktree {worktree.path} is on no branch; {hint}")
        self.branch, self.into = worktree.branch, self._target()
        self._message = options.message or options.task or self.branch
        self.warnings: list[str] = []

    def prepare(self) -> str:
        """Find whatever is in the way, commit if that was asked for, and return the tip."""
        tip, changed = self._tip_of(self.branch), uncommitted_paths(self._git)
        if changed and not self._options.commit:
            raise merge_failures.uncommitted(self.branch, changed, self._message)
        self._check_other_commits(tip)
        if not changed:
            self._try(tip)
            return tip
        with self._git.with_scratch_index(self._worktree.checkout.git_dir) as scratch:
            scratch.text("add", "--all", "--sparse")
            tree = scratch.text("write-tree")
            self._try(self._git.scratch_commit(tree, tip))
            if tree != tree_of(self._git, tip):
                made = scratch.run("commit", "--quiet", "--file=-", stdin=self._message)
                if not made.ok:
                    raise merge_failures.commit_refused(self.branch, made.last_words)
        # Only now does the real index follow, so a commit that failed has changed nothing.
        self._git.text("add", "--all", "--sparse")
        if left := uncommitted_paths(self._git):
            # They are inside a submodule, or a hook has just made them.
            raise merge_failures.uncommitted(self.branch, left, None)
        return self._tip_of(self.branch)

    def finish(self, tip: str) -> Merged:
        """Merge exactly this commit, whatever has happened to the branch since."""
        with self._repository.locked():
            before, tree = self._try(tip)
            after = self._result(before, tip, tree)
            if after != before:
                merged_content.try_filters(self._git, before, after)
                reason = f"tmux-agents: {self._options.how} {self.branch}"
                base_branch.move(self._repository, self.into, before, after, reason)
            return Merged(before, after)

    def why_to_keep(self, tip: str, merged: Merged) -> str | None:
        """Say why the worktree still holds something that the base lacks, if it does."""
        if self._tip_of(self.branch) != tip:
            return f"{self.branch} has newer commits, which were not merged"
        if changed := uncommitted_paths(self._git, untracked=False):
            return f"it has new changes in {merge_failures.listed(changed)}"
        is_there = self._git.is_ancestor(merged.after, f"refs/heads/{self.into}")
        if not (is_there and has_content(self._git, merged.after, tip)):
            return f"it is not certain that {self.into} has all of it"
        return submodule_work(self._git)

    def refuse_if_edited(self, command: str) -> None:
        """A check that edits files, as `eslint --fix` does, has not tested the commit."""
        if changed := uncommitted_paths(self._git, untracked=False):
            raise merge_failures.edited_during_check(self.branch, command, changed, self._message)

    def _check_other_commits(self, tip: str) -> None:
        """The branch also carries the commits that it began from, which `into` may lack."""
        git, record, base = self._git, self._worktree.checkout.record, self._worktree.base
        base_tip, ours = git.commit(base) if base else None, self._tip_of(self.into)
        parted = git.run("merge-base", base_tip, tip).output.strip() if base_tip else None
        for start in filter(None, (parted, record.start if record else None)):
            if git.is_ancestor(start, tip) and not is_merged(git, ours, start):
                cause = f"{self.branch} began from commits of {base} that {self.into} lacks"
                if start == parted and self._options.how != "merge" and not self._options.into:
                    hint = f"bring {self.into} up to date first, so that they are not rewritten"
                    raise Failure("conflict", f"{cause}; {hint}", {"files": []})
                self.warnings.append(f"{cause}, and they were merged too")
                return

    def _try(self, tip: str) -> tuple[str, str]:
        """Return the base's commit and the tree that the merge gives, or raise what prevents it."""
        base = self._tip_of(self.into)
        merged = merge_trees(self._git, base, tip)
        if not merged.is_clean:
            rebase = self._options.how == "rebase"
            raise merge_failures.conflict(self.branch, self.into, merged.conflicts, rebase=rebase)
        if marked := merged_content.new_conflict_markers(self._git, base, merged.tree):
            raise merge_failures.conflict_markers(self.branch, marked)
        if nested := merged_content.new_nested_repositories(self._git, base, merged.tree):
            raise merge_failures.nested_repositories(self.branch, nested)
        base_branch.check_can_move(self._repository, self.into, base, merged.tree)
        return base, merged.tree

    def _result(self, base: str, tip: str, tree: str) -> str:
        git, how = self._git, self._options.how
        is_ahead = git.is_ancestor(base, tip)
        if git.is_ancestor(tip, base) or (
            tree == tree_of(git, base) and (how == "squash" or not is_ahead)
        ):
            return base
        if how == "squash":
            return merge_commit(git, tree, [base], self._message)
        if how == "rebase":
            is_straight = is_ahead and not git.text("rev-list", "--merges", f"{base}..{tip}")
            return tip if is_straight else self._rebased(base, tip, tree)
        allowed = git.run("config", "--type=bool-or-str", "merge.ff").output.strip()
        wants_commit = allowed == "false" or (self._options.message and not self._options.commit)
        if is_ahead and (allowed == "only" or not wants_commit):
            return tip
        if allowed == "only":
            cause = f"{self.into} has moved on, and merge.ff is `only`"
            raise Failure("git_failed", f"{cause}; pass --rebase or --squash")
        origin = (
            "" if self._options.message else f"\n\nMerge branch '{self.branch}' into {self.into}"
        )
        return merge_commit(git, tree, [base, tip], self._message + origin)

    def _rebased(self, base: str, tip: str, tree: str) -> str:
        run_hook(self._git, "pre-rebase", self.into, self.branch)
        head = rebased(self._git, base, tip, self.branch, self.into)
        if tree_of(self._git, head) != tree:
            cause = f"a rebase would lose what the merge commits of {self.branch} changed"
            raise Failure("conflict", f"{cause}; merge or squash it instead", {"files": []})
        return head

    def _refuse_if_unfinished(self) -> None:
        unmerged = self._git.fields("ls-files", "--unmerged", "-z")
        files = list(dict.fromkeys(entry.partition("\t")[2] for entry in unmerged))
        if operation := operation_in(self._worktree.checkout) or (files and "merge"):
            raise merge_failures.unfinished(self._worktree.name, str(operation), files)

    def _target(self) -> str:
        """Return the local branch to merge into. For a base such as `origin/main` it is `main`."""
        asked, base = self._options.into, self._worktree.base
        into = asked or (base and self._local_branch(base))
        if not into:
            cause = (
                f"the base of {self._worktree.name} is {base or 'unknown'}, which is no branch here"
            )
            raise Failure("usage", f"{cause}; pass --into BRANCH")
        if not self._repository.has_branch(into):
            raise Failure("not_found", f"there is no branch {into!r} to merge into")
        if into == self._worktree.branch:
            raise Failure("usage", f"{into} cannot be merged into itself; pass --into BRANCH")
        return into

    def _local_branch(self, base: str) -> str | None:
        if self._repository.has_branch(base):
            return base
        name = base.partition("/")[2]
        upstream = self._git.run("rev-parse", "--symbolic-full-name", f"{name}@{{upstream}}")
        return name if name and upstream.output.strip() == f"refs/remotes/{base}" else None

    def _tip_of(self, branch: str) -> str:
        found = self._git.run("rev-parse", "-q", "--verify", f"refs/heads/{branch}")
        if not found.ok:
            raise Failure("not_found", f"the branch {branch} has no commit")
        return found.output.strip()
