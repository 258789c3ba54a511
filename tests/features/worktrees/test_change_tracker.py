"""When the sidecar runs git by itself, and what it tells the user of overlaps."""

import json

import pytest

from harness import board, stand_in, wait_for
from harness.git_log import GitLog
from harness.repositories import new_repository, scratch_environment


class Shop:
    def __init__(self, server):
        self.server = server
        self.main = new_repository(server.work, scratch_environment(server.folder))
        self.git = GitLog(server.folder / "bin")
        self._told = server.home / "told"
        self._told.touch()
        server.tmux("set-option", "-g", "@agents-notify-command", 'cat >>"$HOME/told"')
        server.load()

    def start(self, checkout):
        return stand_in.start(self.server, cwd=checkout.path)

    def turn(self, pane, end="complete"):
        stand_in.show(self.server, pane, "running")
        stand_in.show(self.server, pane, end)

    def told(self, kind):
        lines = self._told.read_text().split("\n")[:-1]
        return [e for line in lines for e in json.loads(line)["events"] if e["event"] == kind]

    def failing_turn(self, pane):
        """Return once it has been told of. What came before it has been told by then too."""
        count = len(self.told("error"))
        self.turn(pane, "error")
        wait_for(lambda: len(self.told("error")) > count)

    def restart(self):
        self.server.cli("sidecar", "restart")


@pytest.fixture
def shop(server):
    return Shop(server)


def test_git_runs_only_after_a_turn_or_a_request_and_takes_no_lock(server, shop):
    cart = shop.main.worktree("cart")
    cart.write("README", "cart\n")
    pane = shop.start(cart)
    shop.turn(pane)
    tax = shop.main.worktree("tax")
    tax.write("README", "one\ntax\n")
    stand_in.show(server, pane, "running")
    shop.restart()
    for command in ("list", "monitor"):
        server.json(command)
    stand_in.show(server, pane, "blocked")
    wait_for(lambda: shop.told("blocked"))
    assert shop.git.take() == []

    stand_in.show(server, pane, "error")
    (event,) = wait_for(lambda: shop.told("overlap"))
    assert (event["agent"]["pane"], event["overlap"]) == (
        pane,
        {"branch": "tax", "files": ["README"]},
    )
    assert shop.git.take_diffed() == ["cart", "tax"]

    cart.write("new", "1\n2\n")
    (agent,) = server.json("board")["agents"]
    assert agent["changes"] == {"files": 2, "added": 3, "removed": 3}
    assert (agent["overlaps"], agent["shared_with"]) == ([event["overlap"]], [])
    assert {run.optional_locks for run in shop.git.all()} == {"0"}


@pytest.mark.slow
def test_no_git_runs_where_nothing_could_use_its_answer(server, shop):
    cart = shop.main.worktree("cart")
    shop.main.worktree("tax")
    in_main, in_cart = shop.start(shop.main), shop.start(cart)
    shop.failing_turn(in_main)
    server.tmux("set-option", "-g", "@agents-notify-on", "error")
    server.json("list")
    shop.failing_turn(in_cart)
    assert shop.git.take() == []


@pytest.mark.slow
def test_open_board_has_git_run_after_a_turn_but_not_for_a_redraw(server, shop):
    shop.main.write("new", "1\n")
    pane = shop.start(shop.main)
    terminal = board.open_popup(server, 120, 45)
    terminal.wait_text("+1 −0")
    shop.git.take()

    shop.main.write("new", "1\n2\n")
    stand_in.show(server, pane, "blocked")
    terminal.keys("Enter")
    terminal.wait_text("+1 −0 in 1 file, since the last commit")
    assert shop.git.take() == []
    shop.turn(pane, "error")
    terminal.wait_text("+2 −0 in 1 file")

    terminal.keys("q")
    board.wait_gone(terminal, board.OPEN)
    shop.git.take()
    shop.failing_turn(pane)
    assert shop.git.take() == []


@pytest.mark.slow
def test_overlap_is_told_once_and_again_for_a_new_pair_or_after_it_had_gone(server, shop):
    def branches():
        shop.failing_turn(pane)
        # This waits for the measuring, which may have missed that notification.
        server.json("board")
        shop.failing_turn(pane)
        return [event["overlap"]["branch"] for event in shop.told("overlap")]

    cart, tax = shop.main.worktree("cart"), shop.main.worktree("tax")
    pane = shop.start(cart)
    for each in (cart, tax):
        each.write("new", "1\n")
    assert branches() == ["tax"]
    shop.restart()
    for each in (cart, tax):
        each.write("more", "1\n")
    assert branches() == ["tax"]
    shop.main.worktree("docs").write("README", "docs\n")
    cart.write("README", "cart\n")
    assert branches() == ["tax", "docs"]
    cart("checkout", "README")
    assert branches() == ["tax", "docs"]
    cart.write("README", "cart\n")
    assert branches() == ["tax", "docs", "docs"]


@pytest.mark.slow
def test_agents_that_work_in_one_checkout_are_told_once_and_need_no_git(server, shop):
    terminal = server.attach(170, 45)
    (server.work / "sub").mkdir()
    first, second = shop.start(shop.main), shop.start(shop.main.at(server.work / "sub"))
    shop.failing_turn(first)
    assert shop.told("shared") == []

    stand_in.show(server, first, "running")
    stand_in.show(server, second, "running")
    (event,) = wait_for(lambda: shop.told("shared"))
    assert (event["agent"]["name"], event["shared_with"]) == ("codex-2", ["codex-1"])
    terminal.wait_text("codex-2 shares its checkout with codex-1")
    shop.restart()
    shop.failing_turn(first)
    shop.failing_turn(second)
    assert len(shop.told("shared")) == 1
    assert shop.git.take() == []

    terminal.keys("C-b", "B")
    terminal.wait_text("⇉ codex-2: same checkout")
    server.tmux("kill-pane", "-t", second)
    board.wait_gone(terminal, "⇉")
