"""Removing worktrees and bringing them back, on real repositories."""

import json
import os
import shutil
import time

import pytest

from harness.repositories import new_repository, scratch_environment
from harness.worktree_creation import opened
from harness.worktrees import Worktrees, collect_garbage, contents, files_in, hook
from tmux_agents.core.errors import Failure
from tmux_agents.features.worktrees.removing.cleaning import empty_trash
from tmux_agents.features.worktrees.removing.removal import forget_missing, take_back
from tmux_agents.host.git import RECORD_FILE


@pytest.fixture
def shop(tmp_path):
    return new_repository(tmp_path / "shop", scratch_environment(tmp_path))


def record(shop, worktree, branch, base):
    """Make it a worktree that this release made."""
    noted = {"repository": str(shop.path), "branch": branch, "base": base}
    (shop.path / ".git/worktrees" / worktree.path.name / RECORD_FILE).write_text(json.dumps(noted))


def stays(shop, name):
    before = files_in(shop.path.parent), shop("for-each-ref"), shop("worktree", "list")
    with pytest.raises(Failure) as raised:
        Worktrees(shop).discard(name)
    assert (files_in(shop.path.parent), shop("for-each-ref"), shop("worktree", "list")) == before
    return str(raised.value)


def test_undo_after_gc_brings_back_every_version_of_every_file(shop):
    fix, worktrees = shop.worktree("fix/ünï"), Worktrees(shop)
    dropped = fix.commit({"dropped": "only in the reflog\n"})
    fix("reset", "-q", "--hard", "HEAD~")
    fix.commit({"cart": "committed\n"})
    fix("branch", "-q", "--set-upstream-to", "main")
    fix.write("cart", "only staged\n")
    fix("add", "cart")
    for name in ("cart", "new\nfile", ".env", "deep/er/x.log"):
        fix.write(name, b"\0 only on disk")
    (fix.path / "link").symlink_to("/nowhere")
    (fix.path / "empty").mkdir()
    before = contents(fix)

    entry = worktrees.discard("fix/ünï")
    assert (fix.path.exists(), shop("branch", "--format=%(refname:short)")) == (False, "main")
    assert "fix" not in shop("worktree", "list") + shop("config", "--local", "--list")
    assert entry.size >= 4 * len(b"\0 only on disk")
    collect_garbage(shop)
    worktrees.undo()

    assert contents(fix) == before
    assert fix("rev-parse", "--abbrev-ref", "@{upstream}") == "main"
    assert shop("show", f"{dropped}:dropped") == "only in the reflog"
    assert (shop("for-each-ref", "refs/tmux-agents"), worktrees.trash.entries()) == ("", [])
    assert os.listdir(fix.path.parent) == [fix.path.name]
    shop("fsck", "--no-dangling")


@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_unfinished_operation_can_be_continued_after_undo(shop, operation):
    fix, side = shop.worktree("fix"), shop.worktree("side")
    record(shop, fix, "fix", "main")
    fix.commit({"README": "ours\n"})
    theirs = side.commit({"README": "theirs\n"})
    fix(operation, theirs, check=False)
    shop("worktree", "remove", side.path)
    shop("branch", "-qD", "side")
    before = contents(fix)

    Worktrees(shop).discard("fix")
    collect_garbage(shop)
    Worktrees(shop).undo("fix")

    assert contents(fix) == before
    fix.write("README", "both\n")
    fix("add", "README")
    fix("-c", "core.editor=true", operation, "--continue")
    assert theirs in fix("rev-list", "fix")


def test_submodules_own_commits_survive(shop, tmp_path):
    library, fix = new_repository(tmp_path / "library", shop.env), shop.worktree("fix")
    fix("-c", "protocol.file.allow=always", "submodule", "-q", "add", library.path, "library")
    inner = fix.at(fix.path / "library")
    inner(
        "-c", "user.name=t", "-c", "user.email=t@t", "commit", "--allow-empty", "-qm", "only here"
    )

    Worktrees(shop).discard("fix")
    collect_garbage(shop)
    Worktrees(shop).undo()

    assert inner("log", "-1", "--format=%s") == "only here"


def test_discard_needs_no_identity_and_no_signature(shop):
    fix = shop.worktree("fix")
    shop("config", "--remove-section", "user")
    for key, value in (
        ("user.useConfigOnly", "1"),
        ("commit.gpgSign", "1"),
        ("gpg.program", "false"),
    ):
        shop("config", key, value)

    Worktrees(shop).discard("fix")

    assert not fix.path.exists()


def test_worktree_that_we_did_not_make_stays(shop):
    shop("worktree", "add", "-q", shop.path.parent / "mine")
    shop("worktree", "add", "-q", "-b", "other", f"{shop.path}.worktrees/named-by-hand")
    assert "did not make it" in stays(shop, "mine")
    assert "did not make it" in stays(shop, "other")


def test_locked_worktree_stays(shop):
    shop("worktree", "lock", shop.worktree("fix").path)
    assert "locked" in stays(shop, "fix")


def test_default_branch_and_a_base_stay(shop):
    shop("switch", "-qc", "elsewhere")
    shop("worktree", "add", "-q", f"{shop.path}.worktrees/main", "main")
    shop.worktree("feature")
    record(shop, shop.worktree("on-top", "feature"), "on-top", "feature")

    assert "default branch" in stays(shop, "main")
    assert "is the base of" in stays(shop, "feature")


def test_another_clone_at_the_registered_path_stays(shop):
    fix = shop.worktree("fix")
    shutil.rmtree(fix.path)
    shop("clone", "-q", ".", fix.path)

    assert "is not that worktree" in stays(shop, "fix")
    assert Worktrees(shop).clean()["fix"]


def test_worktree_that_contains_another_stays(shop):
    shop("worktree", "add", "-q", shop.worktree("fix").path / "inner")
    assert "contains" in stays(shop, "fix")


def test_worktree_that_is_not_mounted_stays_registered_through_every_removal(shop, tmp_path):
    shop("worktree", "add", "-q", tmp_path / "disk/away")
    ours = shop.worktree("ours-away")
    (tmp_path / "disk").rename(tmp_path / "unmounted")
    ours.path.rename(tmp_path / "unmounted/ours")
    worktrees, gone = Worktrees(shop), shop.worktree("gone")
    shop.worktree("one"), shop.worktree("two")
    shutil.rmtree(gone.path)

    forget_missing(worktrees.repository, worktrees.get("gone"))
    worktrees.discard("one")
    worktrees.clean()

    assert [each.name for each in worktrees.repository.worktrees()] == ["away", "ours-away"]
    assert shop("branch", "--list", "gone")


def test_refusal_by_git_is_final_and_puts_everything_back(shop):
    fix = shop.worktree("fix")
    fix.write("new", "work")
    before = contents(fix)
    hook(shop, "reference-transaction", 'if [ "$1" = prepared ]; then ! grep -q refs/heads/fix; fi')

    assert "update-ref" in stays(shop, "fix")
    assert contents(fix) == before


def test_branch_that_moves_during_the_removal_is_not_deleted(shop):
    fix = shop.worktree("fix")
    late = shop("commit-tree", "-p", "fix", "-m", "late", "fix^{tree}")
    moving = f"grep -q refs/tmux-agents && git update-ref refs/heads/fix {late}"
    hook(shop, "reference-transaction", f'[ "$1" = committed ] && {moving}; true')

    with pytest.raises(Failure):
        Worktrees(shop).discard("fix")

    assert (fix("branch", "--show-current"), fix("rev-parse", "HEAD")) == ("fix", late)


def test_folder_that_cannot_move_stays_whole(shop):
    fix = shop.worktree("fix")
    (fix.path.parent / ".trash").write_text("a file of the user's")
    assert "cannot move" in stays(shop, "fix")
    assert fix("branch", "--show-current") == "fix"


def test_undo_overwrites_no_branch_and_no_folder_and_says_where_the_work_is(shop):
    fix, worktrees = shop.worktree("fix"), Worktrees(shop)
    fix.write("new", "work")
    entry = worktrees.discard("fix")

    fix.path.mkdir()
    with pytest.raises(Failure, match=f"exists again.*{entry.folder}"):
        worktrees.undo()
    fix.path.rmdir()
    shop("branch", "fix")
    with pytest.raises(Failure, match="the branch fix exists again"):
        worktrees.undo()
    shop("branch", "-D", "fix")

    worktrees.undo()
    assert (fix.path / "new").read_text() == "work"
    with pytest.raises(Failure, match="nothing to undo"):
        worktrees.undo()


def test_git_in_the_trash_does_not_act_on_a_new_worktree_of_that_name(shop):
    shop.worktree("fix").write("old", "old")
    entry = Worktrees(shop).discard("fix")
    new = shop.worktree("fix")

    shop.at(entry.folder)("add", "old")

    assert new("status", "--porcelain") == ""


def test_undo_finds_another_name_for_a_registration_that_is_taken(shop, tmp_path):
    fix = shop.worktree("fix")
    Worktrees(shop).discard("fix")
    shop("worktree", "add", "-q", "-b", "theirs", tmp_path / "fix")

    Worktrees(shop).undo()

    assert fix("branch", "--show-current") == "fix"
    assert shop.at(tmp_path / "fix")("branch", "--show-current") == "theirs"


def test_trash_keeps_for_14_days_and_erases_nothing_outside_itself(shop, monkeypatch, tmp_path):
    fix, worktrees, now = shop.worktree("fix"), Worktrees(shop), time.time()
    fix.write("cache/module/file", "read-only")
    (fix.path / "cache/module").chmod(0o555)
    (fix.path / "link").symlink_to(shop.path)
    entry, before = worktrees.discard("fix"), contents(shop)

    monkeypatch.setattr(time, "time", lambda: now + 13.9 * 86400)
    worktrees.trash.settle()
    assert os.path.isdir(entry.folder)
    monkeypatch.setattr(time, "time", lambda: now + 14.1 * 86400)
    worktrees.trash.settle()

    assert (fix.path.parent.exists(), worktrees.trash.entries()) == (False, [])
    assert (shop("for-each-ref", "refs/tmux-agents"), contents(shop)) == ("", before)


@pytest.mark.parametrize("change", [{"format": 2}, {"id": ".."}], ids=str)
def test_entry_that_is_damaged_or_from_a_later_release_is_never_erased(shop, change):
    shop.worktree("fix")
    worktrees = Worktrees(shop)
    entry = worktrees.discard("fix")
    file = shop.path / f".git/tmux-agents-trash/{entry.id}.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))

    assert empty_trash(worktrees.repository, dry_run=False) == []
    assert os.path.isdir(entry.folder)


def test_clean_removes_only_what_is_merged_and_clean(shop):
    made = {}
    for name in ("merged", "squashed", "squashed-then-changed", "unpushed", "dirty", "more"):
        made[name] = shop.worktree(name)
        made[name].commit({name: "one\n"})
        made[name].commit({name: "two\n"})
        if name != "unpushed":
            shop(
                "merge",
                "-q",
                *(["--squash"] if name != "merged" else ["--no-commit", "--no-ff"]),
                name,
            )
            shop("commit", "-qm", name)
    shop.commit({"squashed-then-changed": "three\n"})
    made["more"].commit({"more": "after the squash\n"})
    shop("config", "status.showUntrackedFiles", "no")
    made["dirty"].write("untracked", "work")
    made["merged"].write("build.log", "ignored")
    detached = shop.worktree("detached")
    record(shop, detached, "detached", "main")
    detached("switch", "-q", "--detach")
    shop.worktree("bisecting")("bisect", "start")
    shop.worktree("empty")
    expected = {
        **dict.fromkeys(("merged", "squashed", "squashed-then-changed", "empty")),
        **dict.fromkeys(("unpushed", "more"), "it is not merged into main"),
        "dirty": "it has uncommitted changes",
        "detached": "it is on no branch",
        "bisecting": "a bisect is under way in it",
    }

    assert Worktrees(shop).clean(dry_run=True) == expected
    assert len(Worktrees(shop).repository.worktrees()) == len(expected)
    assert Worktrees(shop).clean() == expected

    left = {each.name for each in Worktrees(shop).repository.worktrees()}
    assert left == {name for name, reason in expected.items() if reason}
    Worktrees(shop).undo("merged")
    assert (made["merged"].path / "build.log").read_text() == "ignored"


def test_branch_that_we_did_not_make_for_the_worktree_stays(shop):
    shop("branch", "release")
    shop("branch", "theirs")
    opened(shop, "release")
    shop.at(opened(shop, "fix").path)("switch", "-q", "theirs")

    Worktrees(shop).discard("theirs")
    assert Worktrees(shop).clean() == {"release": None}

    assert shop("branch", "--format=%(refname:short)").split() == [
        "fix",
        "main",
        "release",
        "theirs",
    ]
    Worktrees(shop).undo("release")
    assert Worktrees(shop).get("release").is_present


def test_failed_launch_leaves_ignored_files_in_the_trash_and_undo_passes_it_by(shop):
    worktrees = Worktrees(shop)
    shop.worktree("earlier")
    worktrees.discard("earlier")
    shop.at(opened(shop, "fix").path).write(".env", "typed by hand")

    assert take_back(worktrees.repository, worktrees.get("fix"), with_branch=True)

    assert worktrees.undo().name == "earlier"
    assert shop.at(worktrees.undo("fix").path).path.joinpath(".env").read_text() == "typed by hand"


def test_copy_of_the_repository_neither_erases_nor_takes_the_originals_trash(shop, tmp_path):
    shop.worktree("fix").write("new", "work")
    Worktrees(shop).discard("fix")
    copy = Worktrees(shop.at(shutil.copytree(shop.path, tmp_path / "copy")))

    with pytest.raises(Failure, match="copied from"):
        copy.undo()
    empty_trash(copy.repository, dry_run=False)

    assert os.path.exists(f"{Worktrees(shop).undo().path}/new")


def test_worktree_with_a_damaged_index_can_be_discarded(shop):
    fix = shop.worktree("fix")
    (shop.path / ".git/worktrees/fix/index").write_text("cut")
    Worktrees(shop).discard("fix")
    assert not fix.path.exists()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="this needs /dev/full")
def test_trash_is_emptied_on_a_full_disk_and_past_what_cannot_be_deleted(shop):
    worktrees = Worktrees(shop)
    shop.worktree("full"), shop.worktree("stuck")
    full, stuck = worktrees.discard("full"), worktrees.discard("stuck")
    (shop.path / f".git/tmux-agents-trash/{full.id}.json.tmux-agents-new").symlink_to("/dev/full")
    # Not even root deletes a tree through a link.
    os.rename(stuck.folder, shop.path.parent / "moved")
    os.symlink(shop.path.parent / "moved", stuck.folder)

    assert empty_trash(worktrees.repository, dry_run=False) == [full]
    assert [each.id for each in worktrees.trash.undeletable()] == [stuck.id]
