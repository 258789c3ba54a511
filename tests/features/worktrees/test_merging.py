"""Merging, on real repositories. A merge that is refused has changed nothing."""

import os
import shutil
import sys

import pytest

from harness.repositories import new_repository, scratch_environment
from harness.worktree_creation import opened
from harness.worktrees import Worktrees, contents, files_in, hook
from tmux_agents.core.errors import Failure
from tmux_agents.features.worktrees.merging.merge import Merge, MergeOptions

WAYS = ["merge", "squash", "rebase"]


@pytest.fixture
def shop(tmp_path):
    return new_repository(tmp_path / "shop", scratch_environment(tmp_path))


@pytest.fixture
def fix(shop):
    """A worktree with one commit, whose base has moved on."""
    fix = shop.worktree("fix")
    fix.commit({"cart": "fixed\n"}, "Fix the cart")
    shop.commit({"other": "other\n"}, "Something else")
    return fix


def refused(shop, fix, **options):
    before = contents(shop), contents(fix), shop("for-each-ref"), shop("stash", "list")
    with pytest.raises(Failure) as raised:
        Worktrees(shop).merge("fix", **options)
    assert (contents(shop), contents(fix), shop("for-each-ref"), shop("stash", "list")) == before
    return raised.value


@pytest.mark.parametrize(
    ("how", "subjects"),
    [
        ("merge", ["Mend it", "Something else", "first"]),
        ("squash", ["Mend it", "Something else", "first"]),
        ("rebase", ["Fix the cart", "Something else", "first"]),
    ],
)
def test_merge_leaves_the_users_own_work_in_the_base_as_it_is(shop, fix, how, subjects):
    shop("config", "merge.autoStash", "true")
    shop("config", "branch.main.mergeOptions", "--squash")
    shop.write("README", "staged\n")
    shop("add", "README")
    for name in ("README", "untracked", "my.log"):
        shop.write(name, "mine\n")
    before = contents(shop)

    assert Worktrees(shop).merge("fix", how=how, task="Mend it") is None

    after = contents(shop)
    assert after.files.pop("cart")[0] == b"fixed\n"
    assert (after.files, after.status, shop("show", ":README")) == (
        before.files,
        before.status,
        "staged",
    )
    assert shop("log", "--first-parent", "--format=%s").splitlines() == subjects
    assert len(shop("log", "-1", "--format=%P").split()) == (2 if how == "merge" else 1)
    assert (shop("branch", "--list", "fix"), fix.path.exists(), shop("stash", "list")) == (
        "",
        False,
        "",
    )


def test_base_that_has_not_moved_is_fast_forwarded_unless_a_commit_is_wanted(shop):
    worktrees = Worktrees(shop)
    tip = shop.worktree("one").commit({"one": "1"})
    worktrees.merge("one")
    assert shop("rev-parse", "main") == tip

    shop.worktree("two").commit({"two": "2"})
    worktrees.merge("two", message="\r\nSecond  \r\n\r\n# and why\r\n")
    assert shop("log", "-1", "--format=%B") == "Second\n\n# and why\n"

    shop("config", "merge.ff", "no")
    shop.worktree("three").commit({"three": "3"})
    worktrees.merge("three")
    assert shop("log", "--merges", "--format=%s").split() == ["three", "Second"]


def test_setting_that_forbids_merge_commits_is_obeyed(shop, fix):
    shop("config", "merge.ff", "only")
    assert "--rebase" in str(refused(shop, fix))


@pytest.mark.parametrize("how", WAYS)
def test_conflict_is_found_before_anything_changes_even_the_commit(shop, fix, how):
    shop.commit({"README": "theirs\n", "a b\n": "theirs\n"})
    fix.commit({"README": "ours\n"})
    fix.write("a b\n", "uncommitted\n")

    failure = refused(shop, fix, how=how, commit=True)

    assert (failure.code, failure.detail["files"]) == ("conflict", ["README", "a b\n"])
    assert ("Rebase" if how == "rebase" else "Merge main") in failure.detail["ask"]


def test_uncommitted_work_needs_commit_and_then_is_merged_without_ignored_files(shop, fix):
    shop("config", "status.showUntrackedFiles", "no")
    fix.write("new", "new\n")
    fix.write(".env", "secret\n")
    failure = refused(shop, fix)
    assert (failure.code, failure.detail["files"]) == ("uncommitted", ["new"])

    Worktrees(shop).merge("fix", commit=True, how="rebase")

    assert shop("log", "-1", "--format=%s", "--name-only").split() == ["fix", "new"]
    assert not (shop.path / ".env").exists()


@pytest.mark.parametrize(
    ("theirs", "mine"),
    [
        ("README", "README"),
        ("new", "new"),
        (".env", ".env"),
        ("a.log/b", "a.log"),
        ("d", "d/x.log"),
    ],
)
def test_merge_overwrites_no_changed_untracked_or_ignored_file(shop, fix, theirs, mine):
    fix.commit({theirs: "theirs\n"})
    shop.write(mine, "mine\n")

    failure = refused(shop, fix)

    assert (failure.code, failure.detail) == ("conflict", {"files": [mine]})


def test_edit_that_git_was_told_to_overlook_is_not_overwritten(shop, fix):
    fix.commit({"README": "theirs\n"})
    shop("update-index", "--assume-unchanged", "README")
    shop.write("README", "mine\n")
    assert "README" in str(refused(shop, fix))


def test_file_and_folder_may_swap_places(shop, fix):
    shop.commit({"d/file": "1"})
    fix("merge", "-q", "main")
    fix("rm", "-qr", "d", "README")
    fix.write("d", "a file")
    fix.write("README/now", "a folder")

    assert Worktrees(shop).merge("fix", commit=True) is None
    assert (shop.path / "README/now").is_file()
    assert (shop.path / "d").is_file()


@pytest.mark.parametrize("operation", ["merge", "rebase", "bisect", "cherry-pick"])
def test_merge_is_refused_while_the_user_is_in_the_middle_of_something(shop, fix, operation):
    shop("switch", "-qc", "side", "HEAD~")
    shop.commit({"other": "clash\n"})
    shop("switch", "-q", "main")
    shop.commit({"third": "3"})
    words = ("start", "HEAD", "HEAD~2") if operation == "bisect" else ("side",)
    shop(operation, *words, check=False)

    assert f"a {operation} is under way" in str(refused(shop, fix))


def test_unfinished_merge_in_the_worktree_is_not_committed(shop, fix):
    shop.commit({"cart": "clash\n"})
    fix("merge", "main", check=False)

    failure = refused(shop, fix, commit=True)

    assert (failure.code, failure.detail["files"]) == ("conflict", ["cart"])


@pytest.mark.parametrize("committed", [True, False])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_conflict_markers_are_never_merged(shop, fix, committed, newline):
    text = newline.join(["<<<<<<< HEAD", "a", "=======", "b", ">>>>>>> main", ""])
    fix.commit({"cart": text}) if committed else fix.write("cart", text)

    failure = refused(shop, fix, commit=True)

    assert (failure.code, failure.detail["files"]) == ("conflict", ["cart"])


def test_headings_and_files_that_quote_markers_on_purpose_are_merged(shop, fix):
    quoted = "<<<<<<< HEAD\n=======\n>>>>>>> main\n"
    shop.commit({"old": quoted, "two": quoted * 2})
    fix("merge", "-q", "main")
    attributes = "sample conflict-marker-size=20\n"
    fix.commit(
        {"old": quoted + "more\n", "two": quoted, "sample": quoted, ".gitattributes": attributes}
    )
    fix.commit({"heading.rst": "Heading\n=======\n"})

    assert Worktrees(shop).merge("fix") is None


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("pre-merge-commit", {}),
        ("commit-msg", {}),
        ("pre-commit", {"how": "squash"}),
        ("pre-rebase", {"how": "rebase"}),
        ("pre-commit", {"commit": True}),
        ("reference-transaction", {}),
    ],
)
def test_hook_that_fails_stops_the_merge_and_is_quoted(shop, fix, name, options):
    if "commit" in options:
        fix.write("cart", "staged\n")
        fix("add", "cart")
        fix.write("cart", "edited\n")
    hook(shop, name, "echo not today >&2; exit 1")

    failure = refused(shop, fix, **options)

    assert failure.code == "git_failed"
    assert "not today" in str(failure)


def test_hook_may_add_to_the_message_and_one_that_fails_afterwards_undoes_nothing(shop, fix):
    hook(shop, "commit-msg", 'printf "\\nTicket: 7\\n" >> "$1"')
    hook(shop, "post-merge", "touch ran.log; exit 1")

    assert Worktrees(shop).merge("fix", how="squash") is None
    assert shop("log", "-1", "--format=%B") == "fix\n\nTicket: 7\n"
    assert (shop.path / "ran.log").exists()


@pytest.mark.parametrize("lock", ["index.lock", "refs/heads/main.lock"])
def test_lock_of_another_git_is_left_alone(shop, fix, lock):
    (shop.path / ".git" / lock).touch()
    assert refused(shop, fix).code == "git_failed"
    assert (shop.path / ".git" / lock).exists()


@pytest.mark.parametrize("options", [*({"how": how} for how in WAYS), {"commit": True}], ids=str)
@pytest.mark.parametrize("fault", ["sign", "identity"])
def test_commit_that_cannot_be_made_merges_and_removes_nothing(shop, fix, options, fault):
    if "commit" in options:
        fix.write("new", "new\n")
    if fault == "sign":
        shop("config", "commit.gpgSign", "true")
        shop("config", "gpg.program", "false")
    else:
        shop("config", "--remove-section", "user")
        shop("config", "user.useConfigOnly", "true")

    failure = refused(shop, fix, **options)

    assert failure.code == "git_failed"
    assert {"sign": "sign", "identity": "user.email"}[fault] in str(failure)


@pytest.mark.parametrize("how", WAYS)
def test_commits_are_signed_where_the_user_signs(shop, fix, how, tmp_path):
    signer = tmp_path / "signer"
    signer.write_text(
        "#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2\n"
        "printf -- '-----BEGIN PGP SIGNATURE-----\\nmark\\n-----END PGP SIGNATURE-----\\n'\n"
    )
    signer.chmod(0o755)
    shop("config", "commit.gpgSign", "true")
    shop("config", "gpg.program", signer)

    Worktrees(shop).merge("fix", how=how)

    assert "gpgsig -----BEGIN PGP" in shop("cat-file", "commit", "main")


@pytest.mark.parametrize("how", WAYS)
def test_binary_files_and_odd_names_arrive_whole(shop, fix, how):
    names = ["-n", "a b", "new\nline", "*", ":(top)x", '"q"\\', "é/日本", "\x1b[31m"]
    names += [os.fsdecode(b"\xff")] if sys.platform == "linux" else []
    for name in names:
        fix.write(name, bytes(range(256)))
    (fix.path / "link").symlink_to("nowhere")
    (fix.path / "cart").chmod(0o755)
    expected = files_in(fix.path) | {"other": files_in(shop.path)["other"]}

    Worktrees(shop).merge("fix", how=how, commit=True)

    assert (files_in(shop.path), shop("status", "--porcelain")) == (expected, "")


def test_binary_file_that_both_changed_is_a_conflict(shop, fix):
    shop.commit({"logo": b"\0one"})
    fix.commit({"logo": b"\0two"})
    assert refused(shop, fix).detail["files"] == ["logo"]


def test_rebase_keeps_authors_and_messages_and_drops_what_the_base_has(shop, fix):
    fix.commit({"other": "other\n"}, "The same as in main")
    fix.write("more", "more\n")
    fix("add", "more")
    author = ("--author=Émile <e@example.org>", "--date=2020-01-02T03:04:05+0530")
    fix("commit", "-q", *author, "-m", "More\n\nwith a body")
    shown = fix("log", "-1", "--format=%an %ae %ai %B")

    Worktrees(shop).merge("fix", how="rebase")

    assert shop("log", "-1", "--format=%an %ae %ai %B") == shown
    assert shop("log", "-3", "--format=%s").splitlines() == [
        "More",
        "Fix the cart",
        "Something else",
    ]


def test_rebase_that_would_lose_a_merge_commits_own_change_is_refused(shop, fix):
    fix("merge", "-q", "--no-commit", "main")
    fix.write("only-in-the-merge", "x")
    fix("add", ".")
    fix("commit", "-qm", "merge")

    assert "merge or squash it instead" in str(refused(shop, fix, how="rebase"))


def test_only_the_commit_that_was_checked_is_merged_and_a_later_one_keeps_the_worktree(shop, fix):
    worktrees = Worktrees(shop)
    merge = Merge(worktrees.repository, worktrees.get("fix"), MergeOptions())
    tip = merge.prepare()
    fix.commit({"late": "unchecked"})
    shop.commit({"meanwhile": "the user's"})

    merged = merge.finish(tip)

    assert {"cart", "meanwhile"} <= set(shop("ls-files").split())
    assert "late" not in shop("ls-files")
    assert "newer commits" in merge.why_to_keep(tip, merged)


@pytest.mark.parametrize("checked_out", [True, False])
def test_base_that_moves_while_the_commit_is_made_is_not_overwritten(shop, fix, checked_out):
    if not checked_out:
        shop("switch", "-qc", "elsewhere")
    theirs = shop("commit-tree", "-p", "main", "-m", "theirs", "main^{tree}")
    hook(shop, "commit-msg", f"git update-ref refs/heads/main {theirs}")

    with pytest.raises(Failure):
        Worktrees(shop).merge("fix")

    assert (shop("rev-parse", "main"), shop("status", "--porcelain")) == (theirs, "")
    assert fix.path.exists()


def test_branch_that_is_not_checked_out_is_merged_into_with_no_file_touched(shop, fix):
    shop("branch", "release")
    shop("tag", "release", "main~")
    before = contents(shop)

    Worktrees(shop).merge("fix", into="release")

    assert (shop("show", "refs/heads/release:cart"), contents(shop)) == ("fixed", before)


@pytest.mark.parametrize(
    ("into", "code"), [("fix", "usage"), ("nope", "not_found"), ("-x", "not_found")]
)
def test_wrong_branch_to_merge_into_is_named(shop, fix, into, code):
    assert refused(shop, fix, into=into).code == code


def add_submodule(repo, tmp_path):
    library = new_repository(tmp_path / "library", repo.env)
    repo("-c", "protocol.file.allow=always", "submodule", "-q", "add", library.path, "library")
    repo("commit", "-qm", "Add the library")
    return repo.at(repo.path / "library")


def test_worktree_stays_for_as_long_as_its_submodule_has_commits_of_its_own(shop, fix, tmp_path):
    inner = add_submodule(fix, tmp_path)
    inner(
        "-c", "user.name=t", "-c", "user.email=t@t", "commit", "--allow-empty", "-qm", "only here"
    )

    for _ in range(2):
        assert "submodule" in Worktrees(shop).merge("fix", commit=True)
        assert "submodule" in Worktrees(shop).clean()["fix"]
    inner("push", "-q", "origin", "HEAD:refs/heads/pushed")
    assert Worktrees(shop).clean() == {"fix": None}


def test_submodules_checkout_is_not_replaced_by_a_file(shop, tmp_path):
    add_submodule(shop, tmp_path).write("notes", "mine")
    fix = shop.worktree("fix")
    fix("rm", "-q", "library")
    fix.write("library", "a file")

    assert refused(shop, fix, commit=True).detail["files"] == ["library"]


def test_staged_file_in_a_folder_that_becomes_a_file_is_not_dropped(shop):
    shop.commit({"d/old": "old"})
    fix = shop.worktree("fix")
    fix("rm", "-qr", "d")
    fix.write("d", "a file")
    shop.write("d/staged", "mine")
    shop("add", "d/staged")

    assert refused(shop, fix, commit=True).detail["files"] == ["d/staged"]


def test_nested_repository_is_not_merged_as_an_empty_folder(shop, fix):
    new_repository(fix.path / "webapp", shop.env)
    assert refused(shop, fix, commit=True).detail["files"] == ["webapp"]


def test_filter_that_fails_does_so_before_the_base_changes(shop, fix):
    fix.commit({".gitattributes": "*.bin filter=big\n", "m.bin": "large", "README": "new"})
    for key, value in (("clean", "cat"), ("smudge", "false"), ("required", "true")):
        shop("config", f"filter.big.{key}", value)

    assert "a filter fails" in str(refused(shop, fix))
    shop("config", "filter.big.smudge", "cat")
    assert Worktrees(shop).merge("fix") is None


def test_new_file_outside_a_sparse_checkout_is_committed(shop, fix):
    fix("sparse-checkout", "set", "inside")
    fix.write("outside/new", "new")
    Worktrees(shop).merge("fix", commit=True)
    assert shop("show", "main:outside/new") == "new"


@pytest.mark.parametrize("how", WAYS)
def test_colleagues_commits_under_the_branch_are_never_rewritten(shop, tmp_path, how):
    shop("clone", "-q", ".", tmp_path / "mine")
    mine = shop.at(tmp_path / "mine")
    theirs = shop.commit({"theirs": "1"})
    mine("fetch", "-q")
    mine("config", "include.path", shop.path / ".git/config")
    fix = shop.at(opened(mine, "fix", "origin/main").path)
    fix.commit({"cart": "fixed"})

    if how == "merge":
        worktrees = Worktrees(mine)
        merge = Merge(worktrees.repository, worktrees.get("fix"), MergeOptions())
        merge.finish(merge.prepare())
        assert "commits of origin/main that main lacks" in merge.warnings[0]
    else:
        assert "bring main up to date" in str(refused(mine, fix, how=how))
        mine("merge", "-q", "origin/main")
        Worktrees(mine).merge("fix", how=how)
    assert mine("rev-parse", "main~") == theirs


def test_old_git_is_told_which_version_merging_needs(shop, fix, tmp_path):
    (tmp_path / "bin").mkdir()
    old = tmp_path / "bin/git"
    real = shutil.which("git")
    old.write_text(
        f'#!/bin/sh\n[ "$5" = version ] && exec echo git version 2.34.1\nexec {real} "$@"'
    )
    old.chmod(0o755)
    shop.env["PATH"] = f"{old.parent}:{shop.env['PATH']}"

    assert str(refused(shop, fix)) == "merging needs git 2.38 or later, and this is git 2.34"
