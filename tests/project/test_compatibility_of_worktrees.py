"""The trash and the records of earlier releases, and the JSON of `worktree`."""

import pytest

from harness import composer
from harness.compatibility import SAVED, assert_kept, shape
from harness.repositories import new_repository, scratch_environment
from harness.worktrees import Worktrees, contents


def test_worktree_in_a_saved_trash_comes_back_with_its_base(tmp_path):
    shop = new_repository(tmp_path / "shop", scratch_environment(tmp_path))
    fix, trash = shop.worktree("fix"), shop.path / ".git/tmux-agents-trash"
    commit, before = fix.commit({"cart": "fixed"}), contents(fix)

    def saved(name):
        text = (SAVED / "worktrees-1" / name).read_text()
        return text.replace("ROOT", str(tmp_path)).replace("COMMIT", commit)

    (shop.path / ".git/worktrees/fix/tmux-agents.json").write_text(saved("record.json"))
    trash.mkdir()
    (fix.path.parent / ".trash").mkdir()
    (trash / "fix-0123abcd.json").write_text(saved("fix-0123abcd.json"))
    (shop.path / ".git/worktrees/fix").rename(trash / "fix-0123abcd")
    fix.path.rename(fix.path.parent / ".trash/fix-0123abcd")
    shop("update-ref", "refs/tmux-agents/trash/fix-0123abcd", commit)
    shop("branch", "-D", "fix")

    Worktrees(shop).undo()

    assert (contents(fix), Worktrees(shop).get("fix").base) == (before, "release")
    assert fix("config", "branch.fix.description") == "kept"
    assert shop("for-each-ref", "refs/tmux-agents") == ""


@pytest.mark.slow
def test_json_of_the_worktree_commands_keeps_its_shape(server):
    composer.install(server)
    shop = new_repository(server.work, server.env)
    for name in ("one", "two"):
        (worktree := shop.worktree(name)).commit({"README": name})
        pane = composer.start(server, server.window(cwd=worktree.path))
    shop.worktree("empty")
    named = {"AGENT": set(agent := server.agent(pane)), "WORKTREE": {"overlaps", "ours"}}
    lines = list(shape("worktree", agent["worktree"], {}))

    for words in ("list", "merge one", "merge two", "clean --empty-trash", "discard two", "undo"):
        answer = server.json("worktree", *words.split(), check=False)
        name = "failure" if "error" in answer else words.split()[0]
        lines += shape(f"worktree {name}", answer, named)

    assert_kept("worktrees.txt", (line for line in lines if not line.startswith("AGENT")))
