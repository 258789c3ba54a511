"""Random work, merges and removals on real repositories, with `kill -9` at any step.

No file of a removed worktree is lost, and the base is either untouched or fully merged.
"""

import itertools
import os
import random
import shutil
import signal
import sys
import traceback
from collections import Counter

import pytest

from harness.repositories import new_repository, scratch_environment
from harness.worktrees import Worktrees, collect_garbage, contents, files_in
from tmux_agents.core.errors import Failure

BRANCHES = ["one", "fix/two", "three"]
FILES = ["README", "a", "b c", "dir/d", "-é\n"]
STEPS = {"subprocess.Popen", "os.rename", "os.remove", "os.rmdir"}
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


class InChildProcess:
    """Runs each action in a process that is killed before a git command or a file's move."""

    def __init__(self, shop):
        self._shop = shop

    def run(self, action, name, options, kill_at):
        if pid := os.fork():
            status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            return {0: "done", 1: "refused", -signal.SIGKILL: "killed"}[status]
        steps = itertools.count(1)

        def count(event, arguments):
            if event in STEPS and next(steps) == kill_at:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            worktrees = Worktrees(self._shop)
            sys.addaudithook(count)
            getattr(worktrees, action)(*filter(None, [name]), **options)
            os._exit(0)
        except Failure:
            os._exit(1)
        except BaseException:
            traceback.print_exc()
            os._exit(2)

    def recover(self):
        Worktrees(self._shop).trash.settle()


class ThroughSidecar:
    """Runs the real command. A `git` on the sidecar's PATH kills it, before or after its work."""

    def __init__(self, server):
        self._server, self._left = server, server.folder / "steps-left"
        wrapper = server.folder / "bin/git"
        wrapper.write_text(
            f"""#!/bin/sh
step() {{
  [ "$GIT_TERMINAL_PROMPT" = 0 ] && read left < {self._left} || return 0
  echo $((left - 1)) > {self._left}
  [ "$left" = 1 ] || return 0
  kill -9 $PPID; exit 1
}}
step; {shutil.which("git")} "$@"; status=$?; step; exit $status
"""
        )
        wrapper.chmod(0o755)
        self._left.write_text("0\n")
        server.load()

    def run(self, action, name, options, kill_at):
        flags = [
            f"--{v if k == 'how' else k}" for k, v in options.items() if v not in (False, "merge")
        ]
        self._left.write_text(f"{2 * kill_at - kill_at % 2 if kill_at else 0}\n")
        answer = self._server.json("worktree", action, *filter(None, [name]), *flags, check=False)
        self._left.write_text("0\n")
        code = answer.get("error_detail", {}).get("code")
        assert code != "internal", answer
        return {None: "done", "no_sidecar": "killed"}.get(code, "refused")

    def recover(self):
        self._server.cli("worktree", "list")


class Day:
    """A repository, and a record of what each worktree held when it was removed."""

    def __init__(self, shop, runner):
        self.shop, self.runner, self.worktrees = shop, runner, Worktrees(shop)
        self.removed, self.outcomes = {}, Counter()

    def present(self):
        return {
            each.name: self.shop.at(each.path) for each in self.worktrees.repository.worktrees()
        }

    def act(self, action, name=None, kill_at=None, **options):
        shop = self.shop
        base, held = contents(shop), {name: contents(w) for name, w in self.present().items()}
        outcome = self.runner.run(action, name, options, kill_at)
        self.outcomes[action, outcome] += 1
        if outcome == "killed":
            self._check_files_are_on_disk(held)
            # The user's git may tidy up before we run again.
            collect_garbage(shop)
            self.runner.recover()
        now, entries = self.present(), {e.id: e for e in self.worktrees.trash.entries()}
        for entry in (entries[key] for key in entries.keys() - self.removed.keys()):
            assert action != "undo"
            assert action != "clean" or not held[entry.name].status.replace("!! x.log", "").strip()
            before = held.pop(entry.name)
            self.removed[entry.id] = (entry, before, options.get("commit") and before.status)
        for key in self.removed.keys() - entries.keys():
            entry, before, was_committed = self.removed.pop(key)
            self._check_same(contents(now.pop(entry.name)), before, was_committed)
        assert now.keys() == held.keys()
        for branch, worktree in now.items():
            self._check_same(contents(worktree), held[branch], options.get("commit"))
        self._check_base(base, action, name, outcome)
        return outcome

    def _check_files_are_on_disk(self, held):
        folder = self.shop.path.with_name(f"{self.shop.path.name}.worktrees")
        places = [*folder.glob("[!.]*"), *folder.glob(".trash/[!.]*")]
        found = [files_in(place).items() for place in places]
        for each in (*held.values(), *(before for _, before, _ in self.removed.values())):
            assert any(each.files.items() <= files for files in found)

    def _check_same(self, now, before, was_committed):
        if was_committed:
            assert now.files == before.files
            self.shop("merge-base", "--is-ancestor", before.head, now.head)
        else:
            assert now == before

    def _check_base(self, before, action, name, outcome):
        shop, now = self.shop, contents(self.shop)
        tips = (e.commit for e in self.worktrees.trash.entries() if e.name == name)
        if action == "merge" and (outcome == "done" or now.head != before.head):
            tip = shop("rev-parse", "-q", "--verify", name, check=False) or next(tips)
            merged = shop("merge-tree", "--write-tree", before.head, tip)
            assert shop("rev-parse", "HEAD^{tree}") == merged
            shop("merge-base", "--is-ancestor", before.head, "HEAD")
            taken = shop("diff", "-z", "--name-only", "--no-renames", before.head, "HEAD").split(
                "\0"
            )
            own = {path: file for path, file in before.files.items() if file and path not in taken}
            assert (own.items() <= now.files.items(), now.status) == (True, before.status)
        else:
            assert now == before

    def bring_everything_back(self):
        collect_garbage(self.shop)
        for entry, _, _ in list(self.removed.values()):
            if entry.name in self.present():
                assert self.act("discard", entry.name) == "done"
            assert self.act("undo", entry.id) == "done"
        self.shop("fsck", "--no-dangling")


def edit(repo, chance):
    name = chance.choice(FILES)
    # Each version is unlike any other, and some are binary.
    text = chance.randbytes(8) if chance.random() < 0.2 else f"{chance.random()}\n"
    match chance.choice(["write", "stage", "commit", "commit", "commit", "delete", "ignored"]):
        case "write":
            repo.write(name, text)
        case "stage":
            repo.write(name, text)
            repo("add", "--", name)
            repo.write(name, "changed again\n")
        case "commit":
            repo.commit({name: text})
        case "delete":
            (repo.path / name).unlink(missing_ok=True)
        case "ignored":
            repo.write("x.log", text)


def live(day, seed, length):
    chance = random.Random(seed)
    for _ in range(length):
        branch = chance.choice(BRANCHES)
        worktree = day.present().get(branch) or day.shop.worktree(branch)
        for _ in range(chance.randrange(3)):
            edit(worktree, chance)
        if chance.random() < 0.3:
            edit(day.shop, chance)
        elif chance.random() < 0.3:
            day.shop("add", "--all")
            day.shop("commit", "-qm", "the user's", check=False)
        action = chance.choice(["merge", "merge", "merge", "discard", "clean", "undo", "undo"])
        options, name = {}, None if action == "clean" else branch
        if action == "merge":
            how = chance.choice(["merge", "squash", "rebase"])
            options = {"how": how, "commit": chance.random() < 0.7, "keep": chance.random() < 0.2}
        elif action == "undo":
            if chance.random() < 0.7:
                day.act("discard", branch)
            name = chance.choice([None, branch])
        most = {"merge": 100, "undo": 15}.get(action, 40)
        day.act(action, name, chance.choice([None, chance.randint(1, most)]), **options)
    day.bring_everything_back()
    print(dict(sorted(day.outcomes.items())))


@pytest.fixture
def shop(tmp_path):
    return new_repository(tmp_path / "shop", scratch_environment(tmp_path))


def test_short_day_loses_nothing(shop):
    day = Day(shop, InChildProcess(shop))
    live(day, 1, 10)
    assert {outcome for _, outcome in day.outcomes} == {"done", "refused", "killed"}


@pytest.mark.slow
@pytest.mark.parametrize("round_", range(10))
def test_long_day_loses_nothing(shop, round_, pytestconfig):
    live(Day(shop, InChildProcess(shop)), f"{pytestconfig.getoption('--storm-seed')}-{round_}", 40)


@pytest.mark.slow
@pytest.mark.parametrize("round_", range(2))
def test_day_with_a_sidecar_that_is_killed_loses_nothing(server, round_, pytestconfig):
    day = Day(new_repository(server.work, server.env), ThroughSidecar(server))
    live(day, f"{pytestconfig.getoption('--storm-seed')}-{round_}", 25)
    assert any(outcome == "killed" for _, outcome in day.outcomes)


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("what", ["merge", "squash", "rebase", "discard", "clean", "undo"])
def test_kill_before_every_single_step_loses_nothing(tmp_path, what):
    environment = scratch_environment(tmp_path)
    action = "merge" if what in ("squash", "rebase") else what
    options = {"how": what, "commit": True} if action == "merge" else {}
    for kill_at in itertools.count(1):
        shop = new_repository(tmp_path / f"{kill_at}/shop", environment)
        fix, day = shop.worktree("fix"), Day(shop, InChildProcess(shop))
        fix("branch", "-q", "--set-upstream-to", "main")
        fix.write("x.log", "ignored")
        if action != "clean":
            fix.commit({"a": "committed"})
            fix.write("a", "staged")
            fix("add", "a")
            fix.write("a", "edited")
        shop.commit({"b c": "the base has moved"})
        shop.write("README", "the user's own")
        if action == "undo":
            day.act("discard", "fix")
        name = None if action == "clean" else "fix"

        outcome = day.act(action, name, kill_at, **options)

        # The same command finishes the job.
        if outcome == "killed" and (action == "undo") != ("fix" in day.present()):
            assert day.act(action, name, **options) == "done"
        day.bring_everything_back()
        assert fix("rev-parse", "--abbrev-ref", "@{upstream}") == "main"
        if outcome != "killed":
            break
    print(f"{what}: killed before each of {kill_at - 1} steps")
    assert (outcome, kill_at > 5) == ("done", True)
