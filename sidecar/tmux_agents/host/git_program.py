"""Runs git with no terminal, no editor and none of its optional locks."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from tmux_agents.core.errors import Failure
from tmux_agents.host.programs import RunResult, run

# git that is killed leaves its work half done, and hooks and LFS can take very long.
PATIENCE = 3600
# These would point git at another repository than the directory's, or change what it prints.
_NOT_PASSED_ON = re.compile(
    r"GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|NAMESPACE|DIFF_OPTS|.*_PATHSPECS)"
)
_ALWAYS = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_EDITOR": "true"}
# A file monitor would stay running, and a split index would write beside the real one.
_SETTINGS = ("-c", "core.fsmonitor=", "-c", "core.splitIndex=false")


@dataclass(frozen=True)
class Git:
    directory: str
    # The user's environment, which hooks and signing programs need. None is this process's.
    inherited: Mapping[str, str] | None = None
    variables: Mapping[str, str] = field(default_factory=dict)

    @property
    def environment(self) -> dict[str, str]:
        inherited = os.environ if self.inherited is None else self.inherited
        kept = {k: v for k, v in inherited.items() if not _NOT_PASSED_ON.fullmatch(k)}
        return {**kept, **_ALWAYS, **self.variables}

    def at(self, directory: str) -> Git:
        return Git(directory, self.inherited)

    def with_variables(self, **variables: str) -> Git:
        return replace(self, variables={**self.variables, **variables})

    def argv(self, *arguments: str) -> list[str]:
        return ["git", *_SETTINGS, *arguments]

    def run(self, *arguments: str, stdin: str = "") -> RunResult:
        with tempfile.TemporaryFile() as text:
            text.write(os.fsencode(stdin))
            text.seek(0)
            argv = self.argv(*arguments)
            return run(argv, self.directory, self.environment, PATIENCE, text.fileno())

    def text(self, *arguments: str, stdin: str = "") -> str:
        """Return the output without its last newline. If git fails, raise with git's own words."""
        ran = self.run(*arguments, stdin=stdin)
        if not ran.ok:
            raise Failure("git_failed", f"git {arguments[0]} failed: {ran.last_words}")
        return ran.output.removesuffix("\n")

    def fields(self, *arguments: str) -> list[str]:
        """Return the output of a command that was given `-z`."""
        return self.text(*arguments).split("\0")[:-1]

    def commit(self, name: str) -> str | None:
        """Return the id of the commit with this name. A branch wins over a tag of the same name."""
        for each in (f"refs/heads/{name}", name) if name != "HEAD" else (name,):
            ran = self.run("rev-parse", "-q", "--verify", "--end-of-options", f"{each}^{{commit}}")
            if ran.ok:
                return ran.output.strip()
        return None

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.run("merge-base", "--is-ancestor", older, newer).ok

    def scratch_commit(self, tree: str, *parents: str) -> str:
        """Make a commit that goes on no branch, and so needs no identity of the user's."""
        names = (
            f"GIT_{who}_{part}" for who in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")
        )
        flags = [word for parent in parents for word in ("-p", parent)]
        named = self.with_variables(**dict.fromkeys(names, "tmux-agents"))
        return named.text("commit-tree", *flags, "-m", "Made by tmux-agents", tree)

    def require(self, version: tuple[int, int], purpose: str) -> None:
        found = re.search(r"(\d+)\.(\d+)", self.run("version").output)
        needs = f"{purpose} needs git {version[0]}.{version[1]} or later"
        if found is None:
            raise Failure("not_installed", f"{needs}, and git is not on PATH")
        if (int(found[1]), int(found[2])) < version:
            raise Failure("version_mismatch", f"{needs}, and this is git {found[0]}")

    @contextlib.contextmanager
    def with_scratch_index(self, git_dir: str | None = None) -> Iterator[Git]:
        """Yield a Git with an index of its own: a copy of the one in `git_dir`, or an empty one."""
        with tempfile.TemporaryDirectory() as folder:
            index = os.path.join(folder, "index")
            if git_dir and os.path.exists(real := os.path.join(git_dir, "index")):
                # git compares the index's time with the files' to find edits of the same instant.
                shutil.copy2(real, index)
            yield self.with_variables(GIT_INDEX_FILE=index)


def offline_environment() -> dict[str, str]:
    """Return the environment for git that nobody asked for. A partial clone would fetch in it."""
    # git before 2.45 lacks the first variable, and then fails for want of a protocol.
    return {**os.environ, "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
