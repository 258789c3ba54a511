import pytest

from harness.repositories import scratch_environment
from harness.tmux import run
from tmux_agents.features.worktrees.starting.branch_names import first_free, slug

SLUGS = {
    "Please fix the cart total, and then add tests": "fix-cart-total-then",
    "\r\n\r\n## FIX login\r\nMore words": "fix-login",
    "```\n---\nDon't crash": "dont-crash",
    "Größe der Übersicht ändern": "grosse-der-ubersicht-andern",
    "Исправь мой тест": "исправь-мой-тест",
    "修复购物车。谢谢": "修复购物车-谢谢",
    "장바구니 수정": "장바구니-수정",
    "कार्ट ठीक करें": "कार्ट-ठीक-करें",
    "Fix https://example.org/shop/web/issues/12 now": "fix-issues-12-now",
    "Use sk-abcdefghijklmnopqrstuvwx here": "use-here",
    "internationalization localization accessibility": "internationalization",
    "x" * 5000: "x" * 30,
    "--force ../a.lock @{b} #(c)": "force-lock-b-c",
    "this": "this",
    "\u2764\ufe0f ?! \udcff": "task",
    "": "task",
    None: "task",
}


@pytest.mark.parametrize("prompt", SLUGS, ids=lambda prompt: ascii(prompt)[:20])
def test_prompt_gives_a_short_name_that_git_accepts(prompt, tmp_path):
    assert slug(prompt) == SLUGS[prompt]
    run(["git", "check-ref-format", f"refs/heads/{slug(prompt)}"], scratch_environment(tmp_path))


def test_taken_name_gets_the_lowest_free_number():
    assert first_free("Fix", {"fix", "fix-2", "fix-4"}) == "Fix-3"
