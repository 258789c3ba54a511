"""`.worktreeinclude`, and the set-up that follows it."""

import os
import stat
from pathlib import Path

import pytest

from harness.repositories import new_repository, scratch_environment
from harness.worktree_creation import opened, order, repository_at
from tmux_agents.features.worktrees.removing import removal
from tmux_agents.features.worktrees.starting.preparation import prepare


@pytest.fixture
def shop(tmp_path):
    return new_repository(tmp_path / "shop", scratch_environment(tmp_path))


def prepared(repo, branch="fix", base=None, setup=None, **how):
    """Return the worktree's path, the warnings, and the lines of progress."""
    made, lines = opened(repo, branch, base, **how), []
    asked = order(repo, branch, base, **how)
    return Path(made.path), prepare(asked, made.worktree, setup, repo.env, lines.append), lines


def copies(repo, path):
    return set(repo.at(path)("ls-files", "--others", "-z").split("\0")[:-1])


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n\r\n")])
def test_only_files_that_are_both_listed_and_ignored_are_copied(shop, start, end):
    patterns = [".env", "# a comment", "*.log", "!big.log", "notes", "README"]
    shop.write(".worktreeinclude", start + end.join(patterns))
    wanted = {".env", "api/.env", "a b\n'c'.log", ":(top)*.log", "-x.log"}
    for name in (*wanted, "big.log", "notes", "README"):
        shop.write(name, "mine")

    path, warnings, _ = prepared(shop)

    assert (copies(shop, path), warnings) == (wanted, [])
    assert ((path / ".env").read_text(), shop.at(path)("status", "--porcelain")) == ("mine", "")


def test_modes_and_links_are_kept(shop, tmp_path):
    shop.commit({".gitignore": "private/\n", ".worktreeinclude": "private/\n"})
    shop.write("private/run", "")
    (shop.path / "private/run").chmod(0o750)
    (shop.path / "private").chmod(0o700)
    (shop.path / "private/home").symlink_to(tmp_path / "home")
    (shop.path / "private/broken").symlink_to("nowhere")
    os.mkfifo(shop.path / "private/pipe")

    path = prepared(shop)[0] / "private"

    assert [stat.S_IMODE(p.stat().st_mode) for p in (path, path / "run")] == [0o700, 0o750]
    assert [os.readlink(path / n) for n in ("home", "broken")] == [f"{tmp_path}/home", "nowhere"]


def test_nothing_is_overwritten_or_written_through_a_link(shop, tmp_path):
    shop("switch", "-qc", "other")
    (shop.path / "out").symlink_to(tmp_path / "home")
    (shop.path / "link.log").symlink_to(tmp_path / "home/made")
    shop("add", "-f", "out", "link.log")
    shop("commit", "-qm", "links")
    shop.commit({".env": "tracked", ".gitignore": ""})
    shop("switch", "-q", "main")
    for name in (".env", "out/deep/.env", "link.log", "bare.log"):
        shop.write(name, "secret")
    shop.write(".worktreeinclude", "*\n")

    path, warnings, _ = prepared(shop, base="other")

    assert ((path / ".env").read_text(), os.listdir(tmp_path / "home")) == ("tracked", [])
    assert "could not copy out/deep/.env" in warnings[0]
    assert "git does not ignore bare.log on fix" in warnings[1]


def test_other_worktrees_and_the_trash_inside_the_repository_are_not_copied(shop):
    shop.commit({".worktreeinclude": "*\n"})
    shop.write(".env", "")
    prepared(shop, "kept", folder="trees")
    prepared(shop, "removed", folder="trees")
    repository = repository_at(shop, "trees")
    removal.remove(repository, repository.worktrees()[1])

    path, warnings, _ = prepared(shop, folder="trees")

    assert (copies(shop, path), warnings) == ({".env"}, [])


def test_bare_repository_copies_from_the_worktree_of_the_base(shop, tmp_path):
    shop.commit({".worktreeinclude": ".env\n"})
    shop("clone", "-q", "--bare", ".", tmp_path / "web.git")
    bare = shop.at(tmp_path / "web.git")
    bare("worktree", "add", "-q", tmp_path / "main", "main")
    (tmp_path / "main/.env").touch()

    assert copies(shop, prepared(bare)[0]) == {".env"}


def test_set_up_runs_once_after_the_copy_and_each_line_is_passed_on(shop):
    shop.write(".worktreeinclude", ".env")
    shop.write(".env", "one\r\n\n")
    setup = r"cat .env; echo two >&2; printf '50%%\rlast'"

    assert prepared(shop, setup=setup)[2] == [f"$ {setup}", "one", "two", "50%", "last"]
    assert prepared(shop, setup=setup)[2] == []
