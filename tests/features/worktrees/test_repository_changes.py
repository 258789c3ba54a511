"""Which worktrees are measured again, and what counts as an overlap."""

import asyncio
import os
import shutil

import pytest

from harness.git_log import GitLog
from harness.repositories import new_repository, scratch_environment
from tmux_agents.core.worktree_info import ChangeTotals
from tmux_agents.features.worktrees.tracking.repository_changes import RepositoryChanges
from tmux_agents.host.git import checkout_of


class Shop:
    """A repository with the worktrees `a`, `b` and `c`."""

    def __init__(self, folder, monkeypatch):
        environment = scratch_environment(folder)
        self.main = new_repository(folder / "shop", environment)
        self.a, self.b, self.c = map(self.main.worktree, "abc")
        self.git = GitLog(folder / "home")
        for name, value in {**environment, "PATH": f"{folder}/home:{os.environ['PATH']}"}.items():
            monkeypatch.setenv(name, value)
        self.changes = RepositoryChanges(str(self.main.path / ".git"), lambda: None)

    def update(self, *asked, everything=False):
        """Return the folders that it diffs."""
        checkouts = [checkout_of(str(each.path)) for each in asked]
        self.changes.ask_for(checkouts, everything=everything)
        asyncio.run(self.changes.update())
        return self.git.take_diffed()

    def overlaps(self, worktree):
        return {o.branch: list(o.files) for o in self.changes.overlaps[str(worktree.path)]}


@pytest.fixture
def shop(tmp_path, monkeypatch):
    return Shop(tmp_path.resolve(), monkeypatch)


def test_only_what_may_have_changed_is_diffed_again(shop):
    shop.b.commit({"README": "b\n"})
    shop.c.write("c", "c\n")
    assert shop.update(shop.a) == ["a", "b", "c"]
    assert shop.update(shop.a) == ["a"]

    shop.a.write("README", "a\n")
    assert shop.update(shop.a) == ["a", "b"]
    assert shop.overlaps(shop.a) == {"b": ["README"]}
    assert shop.update(shop.a) == ["a"]

    shop.main.commit({"other": "1\n"})
    assert shop.update(shop.a) == ["a", "b"]
    shop.c.commit({"c": "c\n"})
    assert shop.update(shop.a) == ["a", "c"]
    assert shop.update(shop.main, everything=True) == ["a", "b", "c", "shop"]


def test_edit_that_was_taken_back_by_hand_is_no_overlap(shop):
    shop.b.write("new", "b\n")
    shop.update()
    (shop.b.path / "new").unlink()
    shop.a.write("new", "a\n")

    shop.update(shop.a)

    assert shop.overlaps(shop.a) == {}


def test_work_that_the_base_has_by_a_squash_does_not_count_but_later_edits_do(shop):
    shop.b.commit({"README": "b\n", "cart": "b\n"})
    shop.a.write("README", "a\n")
    shop.a.write("cart", "a\n")
    shop.update()
    assert shop.overlaps(shop.a) == {"b": ["README", "cart"]}

    shop.main.commit({"README": "b\n", "cart": "b\n"}, "squashed")
    shop.update()
    assert shop.overlaps(shop.a) == {}

    shop.b.write("cart", "more\n")
    shop.update(shop.b)
    assert shop.overlaps(shop.a) == {"b": ["cart"]}


def test_main_checkout_has_totals_and_no_overlaps(shop):
    for each in (shop.main, shop.a):
        each.write("README", "one\nfour\n")

    shop.update(shop.main)

    assert shop.changes.measurements[str(shop.main.path)].totals == ChangeTotals(1, 1, 2)
    assert shop.overlaps(shop.a) == {}


@pytest.mark.parametrize("how", ["deleted", "switched", "made again"])
def test_totals_and_overlaps_go_with_their_worktree_and_without_git(shop, how):
    for each in (shop.a, shop.b):
        each.write("new", "1\n")
    shop.update()
    if how == "switched":
        shop.b("switch", "-qc", "other")
    else:
        shutil.rmtree(shop.b.path)
    if how == "made again":
        shop.main("worktree", "prune")
        shop.main("worktree", "add", shop.b.path, "b")

    shop.changes.forget_the_removed()

    assert str(shop.b.path) not in shop.changes.measurements
    assert shop.overlaps(shop.a) == {}
    assert shop.git.take() == []


def test_worktree_that_git_has_yet_to_fill_has_not_deleted_every_file(shop):
    shop.main("worktree", "add", "--no-checkout", "-b", "d", shop.a.path.with_name("d"))
    shop.a.write("README", "a\n")

    shop.update(shop.a)

    assert shop.overlaps(shop.a) == {}


def test_partial_clone_is_measured_without_its_remote(shop, tmp_path):
    def numbers(*limits):
        return {"f": "".join(f"{number}\n" for number in range(*limits))}

    remote, log = shop.main, tmp_path / "remote.log"
    remote("config", "uploadpack.allowFilter", "true")
    remote.commit(numbers(30))
    clone = remote.at(tmp_path.resolve() / "clone")
    remote("clone", "-q", "--filter=blob:none", f"file://{remote.path}", clone.path)
    clone("config", "include.path", remote.path / ".git/config")
    work = clone.worktree("work")
    work.commit(numbers(31))
    remote.commit(numbers(-1, 30))
    clone("fetch", "-q", "--update-head-ok", "origin", "main:main")
    clone("config", "remote.origin.uploadpack", f"touch {log}; git-upload-pack")
    shop.changes = RepositoryChanges(str(clone.path / ".git"), lambda: None)

    shop.update(work)

    assert shop.changes.measurements[str(work.path)].totals == ChangeTotals(1, 1, 0)
    assert not log.exists()
