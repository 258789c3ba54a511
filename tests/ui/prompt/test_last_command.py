"""Telling a shell's last command from its prompts."""

import pytest

from tmux_agents.ui.prompt.last_command import last_command

ARROW, CHEVRON = "\u279c", "\u276f"
# The prompt of the last command, and the one that waits now.
PROMPTS = {
    "debian": ("ann@box:~$ ", "ann@box:~/src$"),
    "fedora": ("[ann@box ~]$ ", "[ann@box src]$"),
    "root": ("root@3f2a:/# ", "root@3f2a:/etc#"),
    "venv": ("ann@box:~$ ", "(.venv) ann@box:~$"),
    "macos": ("ann@Anns-Mac ~ % ", "ann@Anns-Mac src %"),
    "fish": ("ann@box ~/s (main)> ", "ann@box ~/s (main) [2]>"),
    "oh-my-zsh": (f"{ARROW}  src git:(main) ", f"{ARROW}  src git:(main) ✗"),
    "clock": ("[09:59] ~/a $ ", "[10:00] ~/b $"),
    "python": (">>> ", ">>>"),
    "half typed": ("$ ", "$ git sta"),
}
OUTPUT = ["> shop@1.0 test", "", "  50% done", "# a heading", "cost: 5$ each", "FAILED"]


@pytest.mark.parametrize("shell", PROMPTS)
def test_command_and_its_output_are_found(shell):
    earlier, waiting = PROMPTS[shell]
    lines = [f"{earlier}ls", "old", f"{earlier}make", *OUTPUT, waiting]
    assert last_command(lines) == [f"{earlier}make", *OUTPUT]


def test_first_line_of_a_two_line_prompt_is_no_output():
    head = "shop on main"
    lines = [head, f"{CHEVRON} make", "FAILED", f"{head} took 3s", CHEVRON, head, CHEVRON]
    assert last_command(lines) == [f"{CHEVRON} make", "FAILED"]


def test_output_that_repeats_keeps_its_last_line():
    assert last_command(["$ make", "FAILED", "$ make", "FAILED", "$"]) == ["$ make", "FAILED"]


def test_empty_prompts_are_passed_over_but_not_a_silent_command():
    right = " " * 30
    lines = ["% ls", "a", "% touch b", f"%{right}10:00", f"%{right}10:01"]
    assert last_command(lines) == ["% touch b"]


@pytest.mark.parametrize(
    "lines",
    [[], [""], ["$"], ["$", "$"], ["output", "$"], ["$ make", "Password:"], ["10% a", "20% b"]],
)
def test_unclear_text_has_no_last_command(lines):
    assert last_command(lines) is None
