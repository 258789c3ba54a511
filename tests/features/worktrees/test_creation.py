"""Which branch a worktree gets, and what that starts from."""

import shutil
from pathlib import Path

import pytest

from harness.repositories import new_repository, scratch_environment
from harness.worktree_creation import opened, order, repository_at
from tmux_agents.core.errors import Failure
from tmux_agents.features.worktrees.removing import removal
from tmux_agents.features.worktrees.starting import records
from tmux_agents.host.git import WorktreeRecord


@pytest.fixture
def shop(tmp_path):
    return new_repository(tmp_path / "shop", scratch_environment(tmp_path))


def add_remote(shop, name, *branches):
    """Fetch a remote that has these branches, and return the commit that they are at."""
    far = shop.at(shop.path.with_name(name))
    shop("clone", "-q", "-c", "user.name=T", "-c", "user.email=t@example.org", ".", far.path)
    commit = far.commit({name: ""})
    for branch in branches:
        far("branch", branch)
    shop("remote", "add", "-f", name, far.path)
    return commit


def based_on(made):
    record = made.worktree.checkout.record
    return record.base, record.start


def upstream(shop, branch):
    return shop("for-each-ref", "--format=%(upstream:short)", f"refs/heads/{branch}")


def test_worktree_made_from_another_of_ours_starts_from_the_base_without_its_commits(shop):
    shop("switch", "-qc", "develop")
    start = shop.commit({"d": ""})
    first = shop.at(opened(shop, "first").path)
    first.commit({"unreviewed": ""})
    shop("switch", "-q", "main")

    second = opened(first, "second")

    assert based_on(second) == ("develop", start)
    assert shop("rev-parse", "second") == start
    shop("branch", "-D", "develop")
    assert based_on(opened(first, "third"))[0] == "main"


def test_users_own_worktree_and_a_detached_head_are_their_own_base(shop, tmp_path):
    shop("worktree", "add", "-qb", "mine", tmp_path / "mine")
    mine = shop.at(tmp_path / "mine")
    commit = mine.commit({"m": ""})
    assert based_on(opened(mine, "a")) == ("mine", commit)

    mine("switch", "-q", "--detach")
    assert based_on(opened(mine, "b")) == (commit, commit)


def test_named_base_is_recorded_by_a_lasting_name_and_is_never_the_upstream(shop):
    first = shop("rev-parse", "HEAD")
    shop("tag", "-am", "v1", "v1")
    far = add_remote(shop, "origin", "next")
    shop("tag", "main")
    last = shop.commit({"a": ""})
    shop("config", "branch.autoSetupMerge", "always")

    for number, (ref, name, commit) in enumerate(
        (
            ("main", "main", last),
            ("refs/heads/main", "main", last),
            ("v1", "v1", first),
            ("origin/next", "origin/next", far),
            ("HEAD~1", first, first),
            (first[:8], first, first),
        )
    ):
        assert based_on(opened(shop, f"b{number}", ref)) == (name, commit)
        assert (shop("rev-parse", f"b{number}"), upstream(shop, f"b{number}")) == (commit, "")
    with pytest.raises(Failure, match="did you mean origin/next"):
        order(shop, "c", "next")


@pytest.mark.parametrize(
    ("branch", "base"),
    [("HEAD", None), ("-b", None), ("", None), ("a\0b", None), ("a", ""), ("a", "--all")],
)
def test_bad_branch_or_base_is_refused_before_anything_is_made(shop, branch, base):
    with pytest.raises(Failure, match=r"cannot be a git branch|to start from"):
        order(shop, branch, base)


def test_existing_branch_stays_where_it_is_and_base_warns(shop):
    shop("branch", "old")
    was = shop("rev-parse", "old")
    shop.commit({"a": ""})
    shop("tag", "old")

    made = opened(shop, "old", "main")

    assert made.warnings == ["old exists already, so it does not start from main"]
    assert (made.worktree.branch, shop.at(made.path)("rev-parse", "HEAD")) == ("old", was)
    assert (made.made_branch, opened(shop, "main").path) == (False, str(shop.path))


def test_branch_without_a_commit_needs_a_base(shop):
    shop("switch", "-q", "--orphan", "empty")
    with pytest.raises(Failure, match=r"no commit.*--base"):
        order(shop, "a")
    assert based_on(opened(shop, "a", "main"))[0] == "main"


def test_remote_branch_becomes_a_local_one_that_tracks_it(shop):
    add_remote(shop, "origin", "x", "y", "z/z", "only")
    theirs = add_remote(shop, "fork", "x", "y", "z/z")
    with pytest.raises(Failure, match="--worktree fork/x or --worktree origin/x"):
        order(shop, "x")
    with pytest.raises(Failure, match="git fetch origin"):
        order(shop, "origin/typo")

    made = [opened(shop, name) for name in ("fork/x", "origin/z/z", "only")]
    shop("config", "checkout.defaultRemote", "fork")
    made.append(opened(shop, "y"))

    tracked = {each.branch: upstream(shop, each.branch) for each in made}
    assert tracked == {"x": "fork/x", "z/z": "origin/z/z", "only": "origin/only", "y": "fork/y"}
    assert shop("rev-parse", "x") == theirs
    assert opened(shop, "fork/x").path == made[0].path
    with pytest.raises(Failure, match="your branch x is not origin/x"):
        order(shop, "origin/x")


def test_folder_that_was_deleted_by_hand_is_made_again_and_no_other_is_pruned(shop, tmp_path):
    shop("branch", "develop")
    first = opened(shop, "fix", "develop")
    commit = shop.at(first.path).commit({"work": ""})
    shop("worktree", "add", "-qb", "unmounted", tmp_path / "disk")
    shutil.rmtree(first.path)
    shutil.rmtree(tmp_path / "disk")

    again = opened(shop, "fix")

    assert (again.path, based_on(again)) == (first.path, based_on(first))
    assert shop.at(again.path)("rev-parse", "HEAD") == commit
    with pytest.raises(Failure, match=r"which is missing.*did not make it"):
        opened(shop, "unmounted")
    assert str(tmp_path / "disk") in shop("worktree", "list")


def test_worktree_in_the_middle_of_a_rebase_is_still_that_branchs(shop):
    first = opened(shop, "fix")
    shop.at(first.path).commit({"README": "mine"})
    shop.commit({"README": "theirs"})
    shop.at(first.path)("rebase", "main", check=False)

    assert opened(shop, "fix").path == first.path


def test_new_branch_avoids_every_name_that_is_in_use(shop):
    shop("branch", "FIX")
    add_remote(shop, "origin", "fix-2")
    shop("branch", "fix-3/part")
    shop("tag", "fix-4")
    removal.remove(repository_at(shop), opened(shop, "fix-5").worktree)
    Path(f"{shop.path}.worktrees/fix-6").mkdir()

    assert opened(shop, "fix", is_new=True, promised=["fix-7"]).branch == "fix-8"
    assert "in the trash" in opened(shop, "fix-5").warnings[0]


def test_retry_finds_its_worktree_even_if_the_record_had_not_been_moved_in(shop):
    record = WorktreeRecord(str(shop.path), "fix", "main", launch="one", made_branch=True)
    records.write_ahead(repository_at(shop), record)
    path = shop.worktree("fix").path

    again = opened(shop, "fix", is_new=True, launch="one")

    assert (again.path, again.worktree.checkout.record) == (str(path), record)
    assert opened(shop, "fix", is_new=True, launch="two").branch == "fix-2"


@pytest.mark.parametrize("branch", ["fix", "main/under"])
def test_refusal_by_git_or_its_hook_leaves_nothing(shop, branch):
    shop.write(".git/hooks/post-checkout", "#!/bin/sh\necho no way >&2; exit 1\n")
    (shop.path / ".git/hooks/post-checkout").chmod(0o755)

    with pytest.raises(Failure, match=r"no way|'refs/heads/main' exists"):
        opened(shop, branch)

    assert (shop("branch"), len(shop("worktree", "list").split("\n"))) == ("* main", 1)
    assert not Path(f"{shop.path}.worktrees").exists()


def test_checkout_that_fails_leaves_no_branch(shop):
    shop.commit({".gitattributes": "*.bin filter=big\n", "m.bin": "large"})
    for key, value in (("clean", "cat"), ("smudge", "false"), ("required", "true")):
        shop("config", f"filter.big.{key}", value)

    with pytest.raises(Failure, match="filter"):
        opened(shop, "fix")

    assert shop("branch", "--list", "fix") == ""


def test_checkout_that_git_never_finished_is_not_used(shop):
    shop("worktree", "lock", "--reason", "initializing", opened(shop, "fix").path)
    with pytest.raises(Failure, match="never finished"):
        opened(shop, "fix")
