"""A worktree is made, found and described in every layout that git allows."""

import os
import re
from pathlib import Path

import pytest

from harness.repositories import new_repository, scratch_environment
from harness.worktree_creation import opened, repository_at
from tmux_agents.core.text import place_of
from tmux_agents.features.worktrees.removing import removal
from tmux_agents.features.worktrees.repository import repository_of
from tmux_agents.host.git import RECORD_FILE, checkout_of
from tmux_agents.host.reftable import read_ref


@pytest.fixture
def shop(tmp_path):
    return new_repository(tmp_path / "shop", scratch_environment(tmp_path))


def needs_git(repo, *version):
    if tuple(map(int, re.findall(r"\d+", repo("version"))[:2])) < version:
        pytest.skip(f"git {version[0]}.{version[1]} is not on PATH")


def clone(shop, path, *flags):
    shop("clone", "-q", *flags, shop.path, shop.path.parent / path)
    return shop.at(shop.path.parent / path)


def add_submodule(outer, inner, path):
    outer("-c", "protocol.file.allow=always", "submodule", "add", "-q", inner.path, path)
    return outer.at(outer.path / path)


def check(start, repository, folder, name):
    """Make a worktree from `start`, and a second from the first. Return the first."""
    __tracebackhide__ = True
    top = Path(start.env["HOME"]).parent
    first = start.at(opened(start, "fix/cart").path)
    second = opened(first, "next")
    assert (first.path, Path(second.path)) == (top / folder / "fix-cart", top / folder / "next")
    assert first("rev-parse", "--show-toplevel") == str(first.path)
    assert (first("status", "--porcelain"), (first.path / "README").exists()) == ("", True)
    checkout = checkout_of(str(first.path))
    assert (checkout.repository, checkout.head) == (str(top / repository), "fix/cart")
    assert place_of(checkout.root, checkout.head, checkout.repository) == f"{name}@fix/cart"
    for place in (start, first):
        listed = [
            (w.branch, w.base, w.ours, w.is_present) for w in repository_at(place).worktrees()
        ]
        assert listed == [("fix/cart", "main", True, True), ("next", "main", True, True)]
    assert opened(start, "fix/cart").path == str(first.path)
    assert removal.take_back(repository_at(first), second.worktree, with_branch=True)
    return first


def test_subdirectory_reached_through_a_symlink(shop, tmp_path):
    shop.commit({"src/a": ""})
    (tmp_path / "link").symlink_to(shop.path / "src")
    check(shop.at(tmp_path / "link"), "shop", "shop.worktrees", "shop")


@pytest.mark.parametrize("path", ["libs/cart", 'a "b" #c'])
def test_submodule(shop, tmp_path, path):
    inner = add_submodule(shop, new_repository(tmp_path / "far", shop.env), path)
    status, name = shop("status", "--porcelain"), os.path.basename(path)
    first = check(inner, f"shop/{path}", f"shop.worktrees/{name}.worktrees", name)
    assert shop("status", "--porcelain") == status
    assert opened(first, "main").path == str(inner.path)


def test_nested_submodule(shop, tmp_path):
    far = new_repository(tmp_path / "far", shop.env)
    inner = add_submodule(add_submodule(shop, far, "cart"), far, "tax")
    check(inner, "shop/cart/tax", "shop.worktrees/cart.worktrees/tax.worktrees", "tax")


def test_sparse_submodule_is_found_from_a_worktree_without_a_record(shop, tmp_path):
    inner = add_submodule(shop, new_repository(tmp_path / "far", shop.env), "cart")
    inner("sparse-checkout", "set", "src")
    inner("worktree", "add", "-q", tmp_path / "own")
    assert checkout_of(str(tmp_path / "own")).repository == str(inner.path)


@pytest.mark.parametrize("above", ["srv", "shop/inside"])
def test_bare_repository(shop, above):
    bare = clone(shop, f"{above}/web.git", "--bare")
    check(bare, f"{above}/web.git", f"{above}/web.worktrees", "web")
    assert (Path(opened(bare, "main").path) / "README").exists()


def test_bare_repository_behind_a_git_file(shop, tmp_path):
    clone(shop, "web/.bare", "--bare")
    (tmp_path / "web/.git").write_text("gitdir: ./.bare\n")
    check(shop.at(tmp_path / "web"), "web", "web.worktrees", "web")
    assert opened(shop.at(tmp_path / "web"), "main").path == str(tmp_path / "web.worktrees/main")


def test_separate_git_dir(shop, tmp_path):
    web = clone(shop, "web", f"--separate-git-dir={tmp_path}/storage")
    first = check(web, "web", "web.worktrees", "web")
    assert opened(first, "main").path == str(web.path)


def test_sparse_checkout_stays_sparse(shop):
    shop.commit({"in/a": "", "out/b": ""})
    shop("sparse-checkout", "set", "--cone", "in")
    first = check(shop, "shop", "shop.worktrees", "shop")
    assert [(first.path / name).exists() for name in ("in", "out")] == [True, False]


@pytest.mark.slow
def test_relative_worktree_paths(shop):
    needs_git(shop, 2, 48)
    shop("config", "worktree.useRelativePaths", "true")
    first = check(shop, "shop", "shop.worktrees", "shop")
    assert (first.path / ".git").read_text().startswith("gitdir: ..")


@pytest.mark.slow
def test_reftable(shop):
    needs_git(shop, 2, 45)
    first = check(clone(shop, "web", "--ref-format=reftable"), "web", "web.worktrees", "web")
    first("switch", "-q", "--detach")
    checkout = checkout_of(str(first.path))
    assert (checkout.branch, checkout.head) == (None, first("rev-parse", "HEAD")[:7])


@pytest.mark.slow
@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_reftable_of_many_blocks_and_tables_reads_as_git_reads_it(shop, tmp_path, hashes):
    needs_git(shop, 2, 45)
    formats = {"GIT_DEFAULT_REF_FORMAT": "reftable", "GIT_DEFAULT_HASH": hashes}
    web = new_repository(tmp_path / "web", {**shop.env, **formats})
    commit, git_dir = web("rev-parse", "HEAD"), str(web.path / ".git")
    names = [f"refs/heads/{n}-{'x' * (n % 200)}" for n in range(600)]
    creations = "".join(f"create {name} {commit}\n" for name in names)
    repository_at(web).git.text("update-ref", "--stdin", stdin=creations)
    web("tag", "-am", "v1", "v1")
    web("pack-refs")
    web("update-ref", "-d", names.pop(300))

    listed = dict(line.split()[::-1] for line in web("show-ref").split("\n"))
    assert {name: read_ref(git_dir, name) for name in listed} == listed
    assert read_ref(git_dir, f"refs/heads/300-{'x' * 100}") == read_ref(git_dir, "zzz") == ""
    assert read_ref(git_dir, "HEAD") == "ref: refs/heads/main"
    for table in (web.path / ".git/reftable").glob("*.ref"):
        table.chmod(0o600)
        table.write_bytes(table.read_bytes()[:30])
    assert read_ref(git_dir, "refs/other") == ""


def test_branches_and_repositories_that_want_one_folder_each_get_their_own(shop, tmp_path):
    web, folder = new_repository(tmp_path / "web", shop.env), str(tmp_path / "trees")
    wanted = [(shop, "a/b"), (shop, "a-b"), (web, "a/b")]

    for _ in range(2):
        paths = [opened(repo, branch, folder=folder).path for repo, branch in wanted]
        assert paths == [f"{folder}/a-b", f"{folder}/a-b-2", f"{folder}/a-b-3"]

    assert [(w.path, w.ours) for w in repository_at(web, folder).worktrees()] == [(paths[2], True)]


def test_folder_inside_the_repository_hides_only_the_worktrees(shop):
    shop.write("my [trees]/notes", "")
    first = shop.at(opened(shop, "a", folder="my [trees]").path)
    second = opened(first, "b", folder="my [trees]")

    assert Path(second.path) == shop.path / "my [trees]/b"
    assert shop("status", "--porcelain", "-uall", "-z") == "?? my [trees]/notes\0"


def test_worktree_of_an_earlier_release_is_ours_and_the_users_own_is_not(shop, tmp_path):
    shop.worktree("old/one")
    shop("worktree", "add", "-qb", "mine", tmp_path / "shop.worktrees/other-name")
    shop("worktree", "add", "-qb", "far", tmp_path / "far")
    shop("switch", "-qc", "topic")
    shop("pack-refs", "--all")

    listed = {w.branch: (w.ours, w.base) for w in repository_at(shop).worktrees()}

    assert listed == {"old/one": (True, "main"), "mine": (False, "main"), "far": (False, "main")}


def test_submodules_worktree_of_an_earlier_release_is_ours(shop, tmp_path):
    inner = add_submodule(shop, new_repository(tmp_path / "far", shop.env), "cart")
    inner("worktree", "add", "-qb", "old", shop.path / ".git/modules/cart.worktrees/old")
    assert [w.ours for w in repository_at(inner).worktrees()] == [True]


@pytest.mark.parametrize("text", ["", "[]", "{}", "{", "\xff"])
def test_damaged_record_counts_as_none(shop, text):
    checkout = opened(shop, "fix").worktree.checkout
    Path(checkout.git_dir, "tmux-agents.json").write_text(text)
    assert (checkout.record, checkout.base) == (None, "main")


@pytest.mark.parametrize("damage", [b"", bytes(40), b"\xff\n", b"worktree = a\0b\n", b"[]"])
def test_no_damaged_file_of_gits_makes_describing_a_checkout_fail(shop, damage):
    fix, own = shop.worktree("fix"), shop.path / ".git/worktrees/fix"
    shared = ("HEAD", "config", "packed-refs", "refs/heads/main")
    files = [own / name for name in ("HEAD", "commondir", "gitdir", RECORD_FILE)]
    for file in [fix.path / ".git", *files, *(shop.path / ".git" / name for name in shared)]:
        whole = file.read_bytes() if file.exists() else b""
        file.write_bytes(damage)

        found = checkout_of(str(fix.path))
        if file == fix.path / ".git":
            assert found is None
        elif found:
            assert "\0" not in f"{found.head}{found.base}{found.repository}", file
        is_nowhere = file.name == "gitdir" and not damage.strip(b"\0")
        assert len(repository_of(str(shop.path), shop.env).worktrees()) == (0 if is_nowhere else 1)
        file.write_bytes(whole)
