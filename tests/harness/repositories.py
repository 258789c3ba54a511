"""Real git repositories for tests."""

import os
from pathlib import Path

from harness.tmux import run


class Repo:
    """A checkout. Calling it runs git there, and returns the output without its last newline."""

    def __init__(self, path, env):
        self.path, self.env = Path(path), env

    def __call__(self, *words, check=True):
        __tracebackhide__ = True
        return run(["git", *words], self.env, cwd=self.path, check=check).stdout.removesuffix("\n")

    def at(self, path):
        return Repo(path, self.env)

    def write(self, name, content):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files, message="change"):
        """Write these files, commit only them, and return the commit's id."""
        for name, content in files.items():
            self.write(name, content)
        self("--literal-pathspecs", "add", "-f", "--", *files)
        self("--literal-pathspecs", "commit", "-q", "--no-verify", "-m", message, "--", *files)
        return self("rev-parse", "HEAD")

    def worktree(self, branch, base="main"):
        """Add a worktree where `spawn --worktree` would put it, as an earlier release did."""
        path = Path(f"{self.path}.worktrees") / branch.replace("/", "-")
        self("worktree", "add", "-q", "-b", branch, path, base)
        return self.at(path)


def new_repository(path, env):
    """Make a repository on `main`, with an identity of its own and one commit."""
    Path(path).mkdir(parents=True, exist_ok=True)
    repo = Repo(path, env)
    repo("init", "-q", "-b", "main")
    with (repo.path / ".git/config").open("a") as config:
        config.write("[user]\n\tname = Test\n\temail = test@example.org\n")
    repo.commit({"README": "one\ntwo\nthree\n", ".gitignore": "*.log\n.env\n"}, "first")
    return repo


def scratch_environment(folder):
    """The environment for git in a test that has no server."""
    (Path(folder) / "home").mkdir(exist_ok=True)
    return {"PATH": os.environ["PATH"], "HOME": f"{folder}/home", "GIT_CONFIG_NOSYSTEM": "1"}
