"""The form that the `prefix + A` menu opens."""

import re

import psutil
import pytest

from harness import composer, stand_in, wait_for
from harness.faults import summary
from harness.menu import FORM, arrived, choose, open_menu, shown_pane, wait_closed
from harness.repositories import new_repository

pytestmark = pytest.mark.every_tmux


def open_form(server, size=(80, 24)):
    server.load()
    terminal = server.attach(*size)
    open_menu(terminal)
    choose(terminal, "n", FORM)
    return terminal


def repository(server):
    return new_repository(server.work, server.env)


def with_composer(server, config=""):
    composer.install(server)
    server.configure(f"[agents.fake]\ncommand = '{composer.COMMAND}'\n{config}")


def wait_field(terminal, label, value):
    __tracebackhide__ = True
    pattern = f"│{label} +{re.escape(value)} *│"
    wait_for(lambda: re.search(pattern, terminal.screen()), 10, terminal.screen)


def places(server):
    return sorted((a["branch"] or "", a["cwd"]) for a in server.json("list")["agents"])


@pytest.mark.slow
@pytest.mark.parametrize("size", [(80, 24), (40, 12)], ids=str)
def test_error_keeps_what_was_typed_and_every_field_applies(server, size):
    stand_in.install(server)
    repository(server)("branch", "develop")
    terminal = open_form(server, size)
    terminal.keys("Tab", "Tab", "Tab", "topic", "Tab", "develop", "Tab", "Tab", "Right")
    terminal.keys("Tab", "mine", "Tab", "m1", "Tab", "lowx")
    choose(terminal, "Enter", "'lowx'")
    assert server.tmux("list-panes", "-aF", "#{pane_id}") == "%0"

    terminal.keys("BSpace", "Tab", "Left", "Enter")

    agent = arrived(server, terminal)
    assert (agent["name"], agent["branch"], agent["permissions"]) == ("mine", "topic", "skip")
    assert agent["worktree"]["base"] == "develop"
    assert {"m1", 'model_reasoning_effort="low"'} <= set(psutil.Process(agent["pid"]).cmdline())
    assert server.format("#{window_panes}") == "2"
    wait_closed(terminal)


@pytest.mark.slow
def test_preset_starts_in_a_recent_directory_with_a_pasted_prompt(server):
    recent = server.work / "recent"
    recent.mkdir()
    composer.install(server)
    stand_in.start(server, cwd=recent)
    server.configure(f'[presets.mine]\nkind = "fake"\ncommand = "{composer.COMMAND}"\n')
    terminal = open_form(server)
    terminal.paste("é #{pid} one\ntwo")
    wait_field(terminal, "Branch", "none: not in a git repository")
    terminal.keys("Tab", "Right", "Down", "Down", "Down", "Down", "C-n", "Enter")

    wait_closed(terminal)
    pane = shown_pane(server, terminal)
    server.wait_text(pane, "> é #{pid} one\n  two")
    assert server.agent(pane)["cwd"] == str(recent)


@pytest.mark.slow
def test_failure_after_the_form_was_hidden_is_still_shown(server):
    stand_in.install(server)
    repository(server)
    wait = f"until [ -e {server.folder}/go ]; do sleep 0.1; done"
    server.configure(f'[worktrees]\nsetup = "echo fetching; {wait}; echo no-disk; exit 1"\n')
    terminal = open_form(server)
    terminal.keys("topic")
    choose(terminal, "Enter", "│topic: fetching")
    terminal.keys("C-c")
    wait_closed(terminal)
    terminal.wait_text("setup: fetching")
    (server.folder / "go").touch()
    terminal.wait_text("│ no-disk", 30)
    wait_for(lambda: "setup:" not in summary(server))


@pytest.mark.slow
def test_only_what_the_users_shell_would_find_is_offered(server):
    (server.home / "tools").mkdir()
    stand_in.install(server).rename(server.home / "tools/codex")
    with (server.home / ".bash_profile").open("a") as profile:
        profile.write("export PATH=$HOME/tools:$PATH\n")
    server.configure(f"""
        [presets.own]
        kind = "claude"
        command = "sh -c true"
        [presets.relative]
        kind = "claude"
        cwd = "{server.home}"
        command = "tools/codex"
        [presets.broken]
        kind = "codex"
        command = "no-such-program"
        [presets.absent]
        kind = "claude"
        [repositories."/srv/shop".agents.pi]
        command = "env pi"
    """)

    terminal = open_form(server)
    choose(terminal, "Tab", "←/→")

    offered = re.search(r"←/→ ([\w, ]+)", terminal.screen())[1]
    assert sorted(offered.strip().split(", ")) == ["codex", "own", "pi", "relative"]


@pytest.mark.slow
def test_form_says_so_when_no_agent_is_installed(server):
    server.load()
    terminal = server.attach()
    open_menu(terminal)
    choose(terminal, "n", "no agent is on your shell's PATH; install one")
    assert FORM not in terminal.screen()


@pytest.mark.slow
def test_escape_starts_nothing(server):
    stand_in.install(server)
    terminal = open_form(server)
    terminal.keys("Escape")
    wait_closed(terminal)
    wait_for(lambda: not any("key" in p.info["cmdline"] for p in server.plugin_processes()))
    assert server.json("list", "--all")["agents"] == []


def test_prompt_and_enter_start_a_task_on_the_branch_that_was_proposed(server):
    repository(server)("branch", "fix-cart")
    with_composer(server)
    terminal = open_form(server)
    wait_field(terminal, "Base", "main")

    terminal.paste("Fix the cart\n" + "more\n" * 30 + "end")
    wait_field(terminal, "Branch", "fix-cart-2")
    terminal.keys("Enter")

    wait_closed(terminal)
    server.wait_text(shown_pane(server, terminal), "  more\n  end")
    assert places(server) == [("fix-cart-2", f"{server.work}.worktrees/fix-cart-2")]


@pytest.mark.slow
@pytest.mark.parametrize("keys", [(), ("hello", "C-t")], ids=["no prompt", "turned off"])
def test_agent_starts_without_a_worktree(server, keys):
    repository(server)
    with_composer(server)
    terminal = open_form(server)

    terminal.keys(*keys, "Enter")

    wait_closed(terminal)
    assert places(server) == [("main", str(server.work))]


@pytest.mark.slow
def test_several_start_and_enter_tries_again_only_the_one_that_failed(server):
    repository(server)
    late = f"['sh', '-c', 'test -e {server.folder}/go && exec {composer.COMMAND}']"
    with_composer(server, f"[presets.late]\nkind = 'fake'\ncommand = {late}")
    terminal = open_form(server)
    terminal.keys("cart", "Tab", "+", "+", "BSpace")
    wait_field(terminal, "Branch", "cart-fake, cart-late")
    choose(terminal, "Enter", "late did not start")
    wait_field(terminal, "Agent", "late")
    (server.folder / "go").touch()

    terminal.keys("Enter")

    wait_closed(terminal)
    assert [branch for branch, _ in places(server)] == ["cart-fake", "cart-late"]


@pytest.mark.slow
def test_menu_entry_shows_a_long_set_up_and_then_leaves_the_user_where_they_are(server):
    stand_in.install(server)
    repository(server)
    wait = f"until [ -e {server.folder}/go ]; do sleep 0.1; done; sleep 3"
    server.configure(f"[worktrees]\nsetup = \"echo '#[x]#{{pid}}'; {wait}\"")
    server.tmux("set", "-g", "@agents-menu", "w=codex --new-worktree --base main --effort low")
    server.load()
    terminal = server.attach()
    open_menu(terminal)

    choose(terminal, "w", "setup: #[x]#{pid}")
    (server.folder / "go").touch()

    [agent] = wait_for(
        lambda: [a for a in server.json("list")["agents"] if a["state"] == "idle"], 30
    )
    assert (agent["branch"], server.format("#{window_active}", agent["pane"])) == ("task", "0")


@pytest.mark.slow
def test_broken_repository_is_an_error_until_the_worktree_is_turned_off(server):
    repository(server).write(".git/config", "[broken")
    with_composer(server, "[presets.own]\nkind = 'fake'\nworktree = 'own'")
    terminal = open_form(server)
    terminal.keys("hello")
    choose(terminal, "Enter", "bad config")
    assert places(server) == []

    terminal.keys("Tab", "Right", "C-t", "Enter")

    wait_closed(terminal)
    assert places(server) == [("main", str(server.work))]


@pytest.mark.slow
def test_agent_that_is_tried_again_keeps_its_own_form_of_the_branch(server):
    repository(server)
    presets = "[presets.aa]\nkind = 'fake'\n[presets.bb]\nkind = 'fake'\n"
    setup = "case $PWD in *-bb) test -e ~/mended;; esac"
    with_composer(server, f"{presets}[worktrees]\nsetup = '{setup}'\n")
    terminal = open_form(server, (100, 30))
    terminal.keys("Tab", "Right", "+", "Tab", "Tab", "topic")
    wait_field(terminal, "Agent", "aa, bb")
    terminal.keys("Enter")
    terminal.wait_text("bb did not start", 40)

    (server.home / "mended").touch()
    terminal.keys("Enter")

    wait_closed(terminal)
    assert [branch for branch, _ in places(server)] == ["topic-aa", "topic-bb"]


@pytest.mark.slow
def test_escape_cancels_while_the_sidecar_is_slow_to_answer(server):
    with_composer(server)
    terminal = open_form(server)
    sidecar = psutil.Process(server.json("sidecar", "status")["pid"])
    sidecar.suspend()
    try:
        choose(terminal, "Enter", "Looking at the directory")
        terminal.keys("Escape")
        wait_closed(terminal)
    finally:
        sidecar.resume()

    assert places(server) == []
