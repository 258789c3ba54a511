"""What a checkout has changed, on real repositories."""

import json
import os
import shutil
from pathlib import Path

import pytest

from harness.repositories import new_repository, scratch_environment
from tmux_agents.core.errors import Failure
from tmux_agents.features.worktrees.changes import changed_files, read_changes
from tmux_agents.host.git import RECORD_FILE, checkout_of
from tmux_agents.host.git_program import Git

TEN = "".join(f"line {number}\n" * (number != 4) or "\n" for number in range(10))
ODD_NAMES = ["a b", "new\nline", 'q"uote', "back\\slash", "-dash", "é日本", "*", ":(x)", "t\tab"]
ODD_NAMES += ["x b/x", "\x1b[31m", "end "]


@pytest.fixture
def repo(tmp_path):
    return new_repository(tmp_path / "shop", scratch_environment(tmp_path))


def read(repo, base="main", **form):
    return read_changes(Git("/", repo.env), checkout_of(str(repo.path)), base, **form)


def counts(repo, base="main"):
    files = changed_files(Git("/", repo.env), checkout_of(str(repo.path)), base)
    return {each.path: (each.added, each.removed) for each in files}


def patch_of(repo, base="main"):
    return "".join(each.patch for each in read(repo, base, patch=True, binary=True).files)


def contents(folder):
    return {
        path.relative_to(folder): path.readlink()
        if path.is_symlink()
        else (path.read_bytes(), path.stat().st_mode & 0o100)
        for path in folder.rglob("*")
        if ".git" not in path.relative_to(folder).parts and (path.is_symlink() or path.is_file())
    }


def change_everything(repo):
    names = ("edited", "staged", "gone", "script", "to-link", "to-folder", "touched", "sub/deep")
    repo.commit(
        {name: f"{name}\n{TEN}".replace("line", name) for name in names}
        | {"old name": TEN, "picture": b"\0\1", "crlf": "a\r\nb\r\n", "open": "a\nb"}
    )
    work = repo.worktree("work")
    work.commit({"committed": "one\n"})
    work.write("staged", "staged\n")
    work("add", "staged")
    for name in ("gone", "to-link", "to-folder"):
        (work.path / name).unlink()
    (work.path / "old name").rename(work.path / 'new "name"')
    (work.path / "script").chmod(0o755)
    (work.path / "to-link").symlink_to("edited")
    (work.path / "link").symlink_to("nowhere")
    os.utime(work.path / "touched", (1, 1))
    for name, content in {
        "edited": f"edited\n{TEN}".replace("line", "edited").replace("5", "five"),
        "to-folder/inside": "in\n",
        "sub/deep": "deep\n",
        "picture": b"\0\2",
        "new-picture": b"\0\3",
        "crlf": "a\r\nc\r\n",
        "open": "a\nb\n",
        "empty": "",
        "latin": b"caf\xe9\n",
        "tool": "no newline",
        "a.patch": "diff --git a/x b/x\nrename to y\n@@ -1 +1 @@\n",
        **{name: f"{name!r}\n" for name in ODD_NAMES},
    }.items():
        work.write(name, content)
    (work.path / "tool").chmod(0o755)
    return work


def test_patch_turns_the_base_into_the_worktree_and_each_file_has_its_own_part(repo, tmp_path):
    work = change_everything(repo)
    files = {each.path: each for each in read(work, patch=True, binary=True).files}
    (tmp_path / "patch").write_bytes(os.fsencode(patch_of(work)))

    repo("apply", tmp_path / "patch")

    assert contents(repo.path) == contents(work.path)
    assert all(each.patch.startswith("diff --git ") for each in files.values())
    assert all(f"+{name!r}\n" in files[name].patch for name in ODD_NAMES)
    assert files['new "name"'].renamed_from == "old name"
    assert counts(work) == {
        **dict.fromkeys([*ODD_NAMES, "committed", "latin", "link", "tool"], (1, 0)),
        **dict.fromkeys(["edited", "crlf", "open"], (1, 1)),
        **dict.fromkeys(["picture", "new-picture"], (None, None)),
        **dict.fromkeys(["empty", "script", 'new "name"'], (0, 0)),
        **dict.fromkeys(["gone", "to-folder"], (0, 11)),
        **dict.fromkeys(["to-link", "sub/deep"], (1, 11)),
        "staged": (0, 10),
        "to-folder/inside": (1, 0),
        "a.patch": (3, 0),
    }


def test_users_settings_change_nothing_and_none_of_their_programs_runs(repo, tmp_path):
    work = change_everything(repo)
    plain, ran = patch_of(work), tmp_path / "ran"
    repo.write(".git/hooks/post-index-change", f"#!/bin/sh\ntouch {ran}\n")
    (program := repo.path / ".git/hooks/post-index-change").chmod(0o755)
    repo.write(".git/order", "tool\n")
    repo.write(".git/info/attributes", "edited diff=own\n")
    for setting in (
        *("diff.noprefix=true", "diff.mnemonicPrefix=true", "diff.relative=true", "diff.context=0"),
        *("diff.srcPrefix=x/", "diff.suppressBlankEmpty=true", "diff.renames=false"),
        *("diff.autoRefreshIndex=false", "color.ui=always", "core.quotePath=true"),
        *("core.ignoreStat=true", "core.splitIndex=true", "status.showUntrackedFiles=no"),
        f"diff.orderFile={repo.path}/.git/order",
        *(f"{key}={program}" for key in ("diff.external", "diff.own.textconv", "core.fsmonitor")),
    ):
        repo("config", *setting.split("="))
    work.env = {**work.env, "GIT_EXTERNAL_DIFF": str(program), "GIT_DIFF_OPTS": "-u0"}

    assert patch_of(work) == plain
    assert not ran.exists()


def test_nothing_in_the_repository_is_written_and_a_held_lock_is_no_obstacle(repo):
    work = change_everything(repo)
    Path(checkout_of(str(work.path)).git_dir, "index.lock").touch()

    def stored():
        return {path: path.stat().st_mtime_ns for path in (repo.path / ".git").rglob("*")}

    before = stored()
    assert "+edited five" in patch_of(work)
    assert stored() == before


def test_bases_later_commits_are_never_the_agents(repo):
    work = repo.worktree("work")
    work.commit({"README": "one\nmine\nthree\n"})
    work.write("debug.log", "ignored\n")
    repo.commit({"theirs": "x\n", "README": "one\ntheirs\nthree\n"})
    assert counts(work) == {"README": (1, 1)}

    work("merge", "main", check=False)
    assert counts(work) == {"README": (4, 0)}
    assert "+<<<<<<< HEAD" in patch_of(work)

    work.write("README", "one\nboth\nthree\n")
    work("commit", "-qam", "merged")
    assert counts(work) == {"README": (1, 1)}

    repo("merge", "work")
    assert counts(work) == {}


def test_base_that_is_gone_gives_way_to_the_recorded_start_or_else_to_head(repo):
    start, work = repo("rev-parse", "HEAD"), repo.worktree("work")
    work.commit({"committed": "x\n"})
    work.write("loose", "x\n")

    changes = read(work, "gone")
    assert ([each.path for each in changes.files], changes.base) == (["loose"], None)
    assert "only the changes since HEAD" in changes.warnings[0]

    record = {"repository": str(repo.path), "branch": "work", "base": "gone", "start": start}
    Path(checkout_of(str(work.path)).git_dir, RECORD_FILE).write_text(json.dumps(record))
    assert list(counts(work, "gone")) == ["committed", "loose"]
    assert list(counts(work, None)) == ["loose"]


def test_repository_without_commits_has_only_new_files(repo, tmp_path):
    repo("init", "-q", tmp_path / "new")
    new = repo.at(tmp_path / "new")
    assert counts(new, None) == {}
    new.write("staged", "a\n")
    new("add", "staged")
    new.write("loose", "a\nb\n")

    assert counts(new, None) == {"loose": (2, 0), "staged": (1, 0)}


def test_huge_files_and_nested_repositories_are_listed_with_the_reason(repo):
    repo("init", "-q", "unborn")
    new_repository(repo.path / "nested", repo.env)
    repo.write("huge", "")
    os.truncate(repo.path / "huge", 40 << 30)
    repo.write("small", "x\n")

    assert [(f.path, f.added, f.left_out) for f in read(repo, None, patch=True).files] == [
        ("huge", None, "larger than 16 MiB"),
        ("nested/", None, "a repository of its own"),
        ("small", 1, None),
        ("unborn/", None, "a repository of its own"),
    ]


def test_submodule_is_one_line_whatever_the_settings(repo, tmp_path):
    new_repository(tmp_path / "library", repo.env)
    repo("-c", "protocol.file.allow=always", "submodule", "add", "-q", tmp_path / "library", "lib")
    repo("commit", "-qm", "library")
    repo("config", "diff.submodule", "diff")
    repo("config", "diff.ignoreSubmodules", "all")
    repo("config", "--global", "status.showUntrackedFiles", "no")
    repo.write("lib/new", "x\n")
    head = repo.at(repo.path / "lib")("rev-parse", "HEAD")
    index = (repo.path / ".git/modules/lib/index").stat().st_mtime_ns

    assert list(counts(repo, None)) == ["lib"]
    assert patch_of(repo, None).endswith(f"+Subproject commit {head}-dirty\n")
    assert (repo.path / ".git/modules/lib/index").stat().st_mtime_ns == index


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_sparse_checkout_has_deleted_nothing_and_shows_new_files_outside_it(repo, index):
    repo.commit({"in/a": "a\n", "out/b": "b\n", "far/c": "c\n"})
    work = repo.worktree("work")
    work("sparse-checkout", "set", "--cone", index, "in")
    work.write("in/a", "changed\n")
    work.write("out/new", "new\n")

    assert counts(work) == {"in/a": (1, 1), "out/new": (1, 0)}


def test_line_ends_that_git_converts_are_no_change(repo):
    repo("config", "core.autocrlf", "true")
    repo("config", "core.safecrlf", "true")
    repo.write("README", "one\r\n2\r\nthree\r\n")
    repo.write("mixed", "a\r\nb\n")

    assert counts(repo, None) == {"README": (1, 1), "mixed": (2, 0)}


def test_damaged_repository_is_an_error_and_not_an_empty_diff(repo):
    shutil.copy(repo.path / "README", repo.path / ".git/index")

    with pytest.raises(Failure, match=r"git ls-files failed: .*index"):
        counts(repo)


@pytest.mark.parametrize("home", [".", "users/me"])
def test_checkout_that_holds_the_home_folder_shows_no_untracked_file(repo, home):
    repo("config", "status.showUntrackedFiles", "no")
    repo.write(f"{home}/.ssh/id", "secret\n")
    repo.write("README", "edited\n")
    assert len(counts(repo, None)) == 2

    repo.env["HOME"] = str(repo.path / home)

    assert list(counts(repo, None)) == ["README"]
    assert "untracked files are left out" in read(repo, None).warnings[0]


def test_edits_that_git_overlooks_and_names_that_it_refuses_are_named(repo):
    assumed, skipped = ("assumed", "both", "same"), ("both", "skipped", "sparse")
    repo.commit(dict.fromkeys((*assumed, *skipped), "1\n"))
    repo("update-index", "--assume-unchanged", *assumed)
    repo("update-index", "--skip-worktree", *skipped)
    (repo.path / "sparse").unlink()
    assert not read(repo, None).warnings
    for name in ("assumed", "both", "skipped", "git~1/x", "README"):
        repo.write(name, "edited\n")
    index = (repo.path / ".git/index").read_bytes()

    changes = read(repo, None, patch=True)

    assert [(each.path, each.left_out) for each in changes.files] == [
        ("README", None),
        ("git~1/x", "named in a way that git refuses"),
    ]
    assert "the edits to assumed, both, skipped, which" in changes.warnings[0]
    assert (repo.path / ".git/index").read_bytes() == index
