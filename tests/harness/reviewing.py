"""An agent with changes to review, and the board's page of its diff."""

from harness import board, composer
from harness.repositories import Repo, new_repository
from harness.server import Server
from harness.terminal import Terminal

CART = "def total(items):\n    price = sum(items)\n    return price\n"


def changed_worktree(server: Server) -> Repo:
    """The branch `fix` has committed a change to cart.py, and has an untracked notes.txt."""
    repo = new_repository(server.work / "shop", server.env)
    repo.commit({"cart.py": CART})
    work = repo.worktree("fix")
    work.commit({"cart.py": CART.replace("return price", "return price * 2")})
    work.write("notes.txt", "first\nsecond\n")
    return work


def start_in(server: Server, work: Repo) -> str:
    return composer.start(server, server.window(cwd=work.path))


def open_diff(server: Server, width: int = 80, height: int = 24) -> Terminal:
    terminal = board.open_popup(server, width, height)
    terminal.keys("d")
    terminal.wait_text("c comment", 30)
    return terminal


def begin_comment(terminal: Terminal, on: str, text: str) -> None:
    board.click(terminal, on)
    terminal.text(f"c{text}")
    terminal.wait_text("Esc later")


def comment(terminal: Terminal, on: str, text: str) -> None:
    begin_comment(terminal, on, text)
    terminal.keys("Enter")
    board.wait_gone(terminal, "Esc later")


def send(terminal: Terminal, count: int) -> None:
    board.press(terminal, f"Ctrl-S send {count}", "C-s")
