import json
import os
import shlex
import shutil
import signal

import psutil
import pytest

from harness import ROOT, composer, puppet, stand_in, wait_for
from harness.programs import find_shell
from harness.tmux import run

pytestmark = pytest.mark.main_flow


def panes(server):
    return server.tmux("list-panes", "-aF", "#{pane_id}").split()


def repository(server):
    git = ["git", "-C", server.work, "-c", "user.name=t", "-c", "user.email=t@example.org"]
    run([*git, "init", "-q", "-b", "main"], server.env)
    run([*git, "commit", "-q", "--allow-empty", "-m", "first"], server.env)
    return lambda *words: run([*git, *words], server.env).stdout


def test_arguments_and_directories_reach_the_agent_unchanged(server):
    stand_in.install(server)
    folder = server.work / "a b 'c' \"d\" #{host} #(touch x) ;"
    folder.mkdir()
    words = ["", "a b", ";", "x;", "$HOME", "#{host}", "--json", "~", "é\n\\", "y" * 20_000]

    agent = json.loads(
        server.cli("spawn", "Codex", "--json", "--cwd", folder, "--", *words).stdout
    )["agent"]

    process = psutil.Process(agent["pid"])
    assert process.cmdline()[-len(words) :] == words
    assert (agent["state"], process.cwd()) == ("idle", str(folder))
    assert shutil.which("tmux-agents", path=process.environ()["PATH"])
    assert server.format("#{window_name} #{window_active}", agent["pane"]) == "codex-1 0"
    assert "remain-on-exit" not in server.tmux("show", "-p", "-t", agent["pane"])


@pytest.mark.slow
def test_concurrent_spawns_get_the_lowest_free_names(server):
    stand_in.install(server)
    server.cli("spawn", "codex", "--name", "codex-2")

    spawns = [server.popen("spawn", "codex", "--json") for _ in range(4)]

    names = sorted(json.loads(spawn.communicate()[0])["agent"]["name"] for spawn in spawns)
    assert names == ["codex-1", "codex-3", "codex-4", "codex-5"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shell", "file", "line"),
    [
        (
            "bash",
            ".bash_profile",
            'case $- in *i*) echo hello; export PATH="{}:$PATH" MINE=1;; esac',
        ),
        ("fish", ".config/fish/config.fish", "set -gx PATH {} $PATH; set -gx MINE 1"),
        ("nu", ".config/nushell/env.nu", '$env.PATH = ($env.PATH | prepend "{}"); $env.MINE = "1"'),
    ],
)
def test_agent_is_found_on_the_path_of_the_users_shell_once_it_is_there(server, shell, file, line):
    program = find_shell(shell)
    server.tmux("set", "-g", "default-shell", program)
    assert server.json("spawn", "codex", check=False)["error_detail"]["code"] == "not_installed"
    managed = server.home / "managed"
    managed.mkdir()
    (managed / "codex").symlink_to(stand_in.install(server).rename(server.folder / "bin/hidden"))
    (server.home / file).parent.mkdir(parents=True, exist_ok=True)
    (server.home / file).write_text(line.format(managed))

    agent = server.json("spawn", "codex")["agent"]

    assert psutil.Process(agent["pid"]).environ()["MINE"] == "1"


@pytest.mark.slow
def test_bad_input_leaves_nothing_behind(server):
    git = repository(server)
    stand_in.install(server)
    server.cli("spawn", "codex", "--name", "taken")
    before = panes(server), server.json("list", "--all")
    for words, code in (
        (["nobody"], "not_found"),
        (["claude"], "not_installed"),
        (["codex", "--cwd", "nowhere"], "not_found"),
        (["codex", "--name", "Taken"], "name_in_use"),
        (["codex", "--name", "#(x)"], "usage"),
        (["codex", "--role", "none"], "not_found"),
        (["codex", "--effort", "plenty"], "invalid_effort"),
        (["codex", "--prompt", " "], "usage"),
        (["codex", "--wait"], "usage"),
        (["codex", "--worktree", "a..b"], "usage"),
    ):
        failure = server.json("spawn", "--worktree", "new", *words, check=False)
        assert failure["error_detail"]["code"] == code, words
    for command in ("resume", "stop", "interrupt"):
        assert server.json(command, "../x", check=False)["error_detail"]["code"] == "not_found"

    assert (panes(server), server.json("list", "--all")) == before
    assert git("branch") == "* main\n"


@pytest.mark.slow
@pytest.mark.parametrize("cwd", [None, "/no/where", "/a\0b", "/a\ud800b"], ids=ascii)
def test_conversation_without_a_usable_directory_is_not_resumed(server, cwd):
    conversation = "00000000-0000-4000-8000-000000000001"
    file = server.home / f".claude/projects/a/{conversation}.jsonl"
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps({"type": "user", "cwd": cwd, "message": {"content": "hi"}}) + "\n")

    failure = server.json("resume", conversation, check=False)

    assert failure["error_detail"]["code"] == "not_found"
    assert "directory" in failure["error"]
    assert panes(server) == ["%0"]


@pytest.mark.slow
def test_last_output_is_kept_though_tmux_hears_of_the_exit_before_it_has_read_it(server):
    tmux = server.format("#{pid}")
    wake = f"(trap '' HUP; sleep 0.5; kill -CONT {tmux}) >/dev/null 2>&1 &"
    script = f"#!/bin/sh\n{wake}\nkill -STOP {tmux}\nsleep 0.1\nseq 1500\nexit 3\n"
    (server.folder / "bin/claude").write_text(script)
    (server.folder / "bin/claude").chmod(0o755)

    failure = server.json("spawn", "claude", check=False)

    assert failure["error"].endswith("1499\n1500\n(exit status 3)")


@pytest.mark.slow
@pytest.mark.parametrize("logged", [False, True])
def test_spawn_leaves_the_panes_pipe_to_the_user(server, logged):
    log = server.folder / "pane.log"
    if logged:
        server.tmux("set-hook", "-g", "after-new-window", f"pipe-pane 'cat >>{log}'")
    puppet.install(server)

    server.cli("spawn", "puppet")
    pane = panes(server)[-1]

    assert server.format("#{pane_pipe}#{@agent-piped}", pane) == str(int(logged))
    if logged:
        wait_for(lambda: log.exists() and log.read_bytes())


@pytest.mark.slow
def test_agent_that_dies_at_launch_fails_with_its_last_output(server):
    git = repository(server)
    (server.folder / "bin/codex").write_text("#!/bin/sh\necho no licence >&2\nsleep 0.2\nexit 3\n")
    (server.folder / "bin/codex").chmod(0o755)

    failure = server.json("spawn", "codex", "--worktree", "new", "--prompt", "hi", check=False)

    assert failure.get("error", "").endswith("no licence\n(exit status 3)")
    assert (panes(server), git("branch")) == (["%0"], "* main\n")
    assert server.json("list", "--all")["agents"] == server.json("outbox")["messages"] == []


def test_model_is_refused_only_by_a_list_that_is_not_the_bundled_one(server):
    program = stand_in.install(server)
    server.configure(f'[agents.codex]\ncommand = "{program}-listing"')
    models = '{"models": [{"slug": "%s", "supported_reasoning_levels": [{"effort": "low"}]}]}'
    listing = program.with_name("codex-listing")
    listing.write_text(f"#!/bin/sh\n[ $1 = debug ] || exec {program}\nprintf '{models}' m$#\n")
    listing.chmod(0o755)

    assert (
        server.json("spawn", "codex", "--model", "m3", check=False)["error_detail"]["code"]
        == "invalid_model"
    )
    assert server.json("spawn", "codex", "--model", "m2")["warnings"] == []


@pytest.mark.slow
def test_worktree_is_made_set_up_reused_and_kept_when_it_has_work(server):
    repository(server)
    stand_in.install(server)
    server.configure(
        f"[repositories.'{server.work}'.worktrees]\n"
        "setup = 'echo ran >>log; [ $(git branch --show-current) != bad ]'"
    )

    first, second = (
        server.json("spawn", "codex", "--worktree", "fix/a")["agent"] for _ in range(2)
    )
    failure = server.json("spawn", "codex", "--worktree", "bad", check=False)

    trees = server.folder / "work.worktrees"
    assert first["cwd"] == second["cwd"] == str(trees / "fix-a")
    assert (first["branch"], (trees / "fix-a/log").read_text()) == ("fix/a", "ran\n")
    assert "has work in it" in failure["error"]
    assert (trees / "bad/log").exists()


@pytest.mark.slow
def test_flags_beat_a_preset_which_beats_options_which_beat_the_config(server):
    program = stand_in.install(server)
    server.configure(
        "[agents.codex]\nmodel = 'config'\neffort = 'low'\npermissions = 'skip'\nargs = ['one']\n"
        "[presets.Mine]\nkind = 'codex'\npermissions = 'ask'\nargs = 'two'\nenv = { A = 'b' }\n"
        f"name = 'preset'\nsplit = true\n"
        f"[repositories.'{server.work}'.agents.codex]\ncommand = 'env B=c {program}'"
    )
    server.tmux("set", "-g", "@agents-codex-model", "option")

    agent = server.json("spawn", "mine", "--name", "flag")["agent"]

    settings = [agent[key] for key in ("name", "permissions", "model", "effort", "window")]
    assert settings == ["flag", "ask", "option", "low", "@0"]
    process = psutil.Process(agent["pid"])
    assert process.cmdline()[-2:] == ["one", "two"]
    assert (process.environ()["A"], process.environ()["B"]) == ("b", "c")


@pytest.mark.slow
def test_role_is_a_first_message_where_there_is_no_system_prompt(server):
    composer.install(server)
    server.configure(
        f"[agents.fake]\ncommand = '{composer.COMMAND}'\n"
        "[roles.r]\nprompt = 'Be brief.'\ntools = []"
    )

    answer = server.json(
        "spawn", "fake", "--role", "r", "--model", "m", "--prompt", "task", "--wait"
    )

    assert answer["reply"].endswith("task")
    assert "> Be brief." in server.screen(answer["agent"]["pane"])
    assert ["not applied" in answer["warnings"][0], "advisory" in answer["warnings"][1]] == [
        True
    ] * 2


@pytest.mark.slow
def test_sidecar_that_dies_during_a_launch_starts_no_second_agent(server):
    program = stand_in.install(server)
    os.mkfifo(server.work / "gate")
    server.configure(
        f"[agents.codex]\ncommand = ['sh', '-c', 'touch began; read x <gate; exec {program}']"
    )
    spawn = server.popen("spawn", "codex", "--name", "only", "--json")
    wait_for((server.work / "began").exists)

    os.kill(server.json("sidecar", "status")["pid"], signal.SIGKILL)
    (server.work / "gate").write_text("\n")

    assert json.loads(spawn.communicate(timeout=30)[0])["agent"]["name"] == "only"
    assert len(panes(server)) == 2


@pytest.mark.slow
def test_run_outside_tmux_starts_a_server_of_its_own_and_the_agent_outlives_the_terminal(server):
    stand_in.install(server)
    (server.home / ".tmux.conf").write_text("set -g @users-config 1\n")
    outside = f"env -u TMUX {shlex.quote(str(ROOT / 'scripts/tmux-agents'))}"
    own = ["tmux", "-L", "agents"]
    pane = server.window(f"{outside} run codex --flag")
    try:
        server.wait_text(pane, "0:codex-1○", 30)
        server.tmux("kill-pane", "-t", pane)
        assert (
            run([*own, "list-panes", "-aF", "#{@agent-name}#{@users-config}"], server.env).stdout
            == "codex-1\n"
        )
        server.wait_text(server.window(f"{outside} attach codex-1"), "Ask Codex")
    finally:
        run([*own, "kill-server"], server.env, check=False)


def test_run_inside_tmux_goes_to_the_agent(server):
    stand_in.install(server)
    terminal = server.attach()

    server.type("%0", f"{ROOT}/scripts/tmux-agents run codex")

    terminal.wait_text("Ask Codex")


@pytest.mark.slow
def test_second_spawn_does_not_move_into_a_worktree_that_may_be_taken_back(server):
    repository(server)
    stand_in.install(server)
    os.mkfifo(server.folder / "gate")
    server.configure(
        f"[worktrees]\nsetup = 'mkdir {server.folder}/began || exit 0; cat ../../gate; false'"
    )
    first = server.popen("spawn", "codex", "--worktree", "b")
    wait_for((server.folder / "began").exists)
    second = server.popen("spawn", "codex", "--worktree", "b", "--json")
    server.cli("spawn", "codex")

    (server.folder / "gate").write_text("")

    assert first.wait(20) == 1
    assert os.path.isdir(json.loads(second.communicate(timeout=20)[0])["agent"]["cwd"])
