"""Copying a checkout's uncommitted changes into a fork's worktree."""

import os
import shutil

import pytest

from harness.repositories import new_repository, scratch_environment
from tmux_agents.features.worktrees.starting.uncommitted import copy_uncommitted, drop_copies
from tmux_agents.host.git import checkout_of
from tmux_agents.host.git_program import Git


@pytest.fixture
def shop(tmp_path):
    return new_repository(tmp_path / "shop", scratch_environment(tmp_path))


def run(action, shop, side):
    return action(Git(str(shop.path), shop.env), checkout_of(str(shop.path)), str(side.path))


def files(repo):
    found = (each for each in repo.path.rglob("*") if ".git" not in each.parts)
    return {
        str(each.relative_to(repo.path)): os.readlink(each)
        if each.is_symlink()
        else (each.read_bytes(), each.stat().st_mode)
        for each in found
        if each.is_symlink() or each.is_file()
    }


def change_in_every_way(shop):
    names = ["both", "gone", "removed", "moved", "file", "folder/a", "linked/a", "run", "old.log"]
    shop.commit({name: name for name in names} | {"picture": b"\0\1"})
    shop.write("both", "staged")
    shop.write("added", "staged, and then deleted")
    shop("add", "both", "added")
    shop("rm", "-q", "removed")
    shop("rm", "-q", "--cached", "old.log")
    shop("mv", "moved", "renamed")
    for name in ("added", "gone", "file"):
        (shop.path / name).unlink()
    for name in ("folder", "linked"):
        shutil.rmtree(shop.path / name)
    (shop.path / "linked").symlink_to("file")
    (shop.path / "run").chmod(0o755)
    for name in ("both", "file/a", "folder", "picture", "new/deep/:odd *\nname\udcff"):
        shop.write(name, b"\0\xffnew\r\n")


def test_the_worktree_gets_every_kind_of_change_and_the_source_stays_as_it_is(shop):
    change_in_every_way(shop)
    side, index = shop.worktree("side"), shop.path / ".git/index"
    before = files(shop), index.read_bytes(), index.stat().st_mtime_ns

    assert run(copy_uncommitted, shop, side) == []

    assert (files(shop), index.read_bytes(), index.stat().st_mtime_ns) == before
    assert files(side) == files(shop)
    assert side("status", "--porcelain=v2", "-uall") == shop("status", "--porcelain=v2", "-uall")


def test_a_commit_since_the_worktree_was_made_is_not_lost(shop):
    side = shop.worktree("side")
    head = shop.commit({"late": "work"})

    run(copy_uncommitted, shop, side)

    assert (side("rev-parse", "HEAD"), files(side)) == (head, files(shop))


def test_what_is_not_copied_is_named_unless_git_ignores_it(shop):
    shop.worktree("other").commit({"README": "theirs\n"})
    shop.commit({"README": "ours\n", "local": "a"})
    shop("merge", "other", check=False)
    shop("update-index", "--assume-unchanged", "local")
    shop.write("local", "b")
    shop.write(".env", "KEY")
    new_repository(shop.path / "inner", shop.env)
    side = shop.worktree("side")

    nested, hidden, merge = run(copy_uncommitted, shop, side)

    assert (nested[-6:], hidden[-5:], "unfinished merge" in merge) == ("inner/", "local", True)
    assert "<<<<<<<" in (side.path / "README").read_text()
    assert sorted(files(side)) == [".gitignore", "README", "local"]


def test_copies_are_dropped_only_while_the_source_has_them_all(shop):
    change_in_every_way(shop)
    side = shop.worktree("side")
    run(copy_uncommitted, shop, side)
    side.write("both", "work of its own")
    before = files(side)

    run(drop_copies, shop, side)
    assert files(side) == before

    shop.write("both", "work of its own")
    run(drop_copies, shop, side)
    assert side("status", "--porcelain") == ""
