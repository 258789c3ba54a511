"""`up`, with stand-in agents."""

import json
import os
import shlex
import signal

import pytest

from harness import LAUNCHER, menu, restoring, wait_for
from harness.faults import restart, sidecar_pid
from harness.manual import blocks
from harness.puppet import Puppet, install
from harness.repositories import new_repository
from harness.resurrect import crash
from harness.tmux import run

slow = pytest.mark.slow


def configure(server, team="", more="", **presets):
    """Write the team `shop`. Each keyword is one of its presets, with that preset's own lines."""
    install(server)
    presets = presets or {"api": 'prompt = "hello"', "reviewer": ""}
    tables = "".join(f'[presets.{name}]\nkind = "puppet"\n{own}\n' for name, own in presets.items())
    server.configure(f"{more}\n{tables}[teams.shop]\nagents = {json.dumps([*presets])}\n{team}\n")


def up(server, team="shop"):
    return {each["preset"]: each["status"] for each in server.json("up", team)["results"]}


def refused(server, team="shop"):
    answer = server.json("up", team, check=False)
    return answer["error"], answer["error_detail"]


def places(server):
    """List each pane outside the session `main`: its session, window and agent."""
    server.cli("list")
    rows = server.tmux("list-panes", "-aF", "#{session_name}:#{window_name}:#{@agent-name}")
    return [row for row in rows.split("\n") if not row.startswith("main:")]


def everything(server):
    panes = "#{session_name} #{window_layout} #{window_active}#{pane_active} #{pane_pid}"
    messages = [each["id"] for each in server.json("outbox")["messages"]]
    return server.tmux("list-panes", "-aF", panes), messages


def wait_delivered(server, *prompts):
    """A prompt is held for a moment if its pane is resized for the next agent just then."""

    def fates():
        return sorted((m["preview"], m["status"]) for m in server.json("outbox")["messages"])

    wait_for(lambda: fates() == [(prompt, "delivered") for prompt in prompts], 20, fates)


def pane_of(server, name):
    return restoring.live(server)[name]["pane"]


@pytest.mark.main_flow
def test_up_starts_what_is_missing_and_nothing_else(server):
    configure(server)

    first = server.json("up", "SHOP")

    assert [agent["name"] for agent in first["agents"]] == ["api", "reviewer"]
    assert {agent["session"] for agent in first["agents"]} == {first["session"]}
    assert first["results"][0]["message"]["to"] == "api"
    wait_delivered(server, "hello")
    assert places(server) == ["shop:shop:api", "shop:shop:reviewer"]
    server.tmux("resize-pane", "-t", first["agents"][0]["pane"], "-D", 2)
    before = everything(server)
    assert up(server) == {"api": "running", "reviewer": "running"}
    assert everything(server) == before
    server.cli("stop", "api")
    assert server.json("up")["teams"][0]["running"] == ["reviewer"]
    assert up(server) == {"api": "started", "reviewer": "running"}
    assert places(server) == ["shop:shop:api", "shop:shop:reviewer"]


@pytest.mark.slow
def test_every_mistake_is_named_at_once_before_anything_is_made(server):
    repo = new_repository(server.work, server.env)
    configure(
        server,
        'layout = "grid"',
        fine='worktree = "fine"',
        absent='command = "no-such-program"',
        astray='cwd = "nowhere"',
        twin='name = "Fine"',
        user="",
    )
    before = everything(server)

    error, detail = refused(server)

    assert (detail["code"], len(detail["mistakes"])) == ("config", 5)
    for cause in ("'grid'", "no-such-program", "/nowhere", "both be called Fine", "`user`"):
        assert cause in error
    assert everything(server) == before
    assert repo("branch", "--format=%(refname:short)") == "main"


@slow
def test_missing_directory_is_named_once_and_hides_no_other_mistake(server):
    configure(server, 'cwd = "/nowhere"', a='worktree = "a"', b='cwd = "b"', c='command = "nope"')

    _, detail = refused(server)

    assert [each["code"] for each in detail["mistakes"]] == ["not_found", "not_installed"]


@slow
def test_broken_team_leaves_the_rest_working_and_doctor_names_it(server):
    configure(server, more='[teams."a.b"]\nagents = ["api"]')

    assert "cannot name a tmux session" in refused(server, "a.b")[0]
    assert "use one of a.b, shop" in refused(server, "blog")[0]
    assert server.json("up", "shop")["warnings"] == []
    findings = server.json("doctor", check=False)["findings"]
    [finding] = (each for each in findings if each["check"] == "config")
    assert (finding["level"], "teams.a.b" in finding["summary"]) == ("problem", True)
    listed = server.cli("up").stdout
    assert "has a mistake" in listed
    assert "2 of 2" in listed


@slow
def test_name_of_an_unrelated_agent_is_a_mistake_until_it_is_renamed(server):
    configure(server, more='[teams.blog]\nagents = ["reviewer"]')
    Puppet(server, "API")
    up(server, "blog")

    error, detail = refused(server)

    assert detail["code"] == "name_in_use"
    assert "another agent is called API" in error
    assert "another agent of the team blog is called reviewer" in error
    server.cli("rename", "api", "mine")
    server.cli("rename", "reviewer", "editor")
    assert up(server) == {"api": "started", "reviewer": "started"}
    assert up(server, "blog") == {"reviewer": "running"}


@slow
def test_two_at_once_start_each_agent_once(server):
    configure(server)

    commands = [server.popen("up", "shop", "--json") for _ in range(2)]

    first, second = (json.loads(each.communicate(timeout=60)[0]) for each in commands)
    assert [a["id"] for a in first["agents"]] == [a["id"] for a in second["agents"]]
    assert places(server) == ["shop:shop:api", "shop:shop:reviewer"]
    assert len(server.json("outbox")["messages"]) == 1


@slow
@pytest.mark.every_tmux
@pytest.mark.parametrize("hook", ["after-new-session", "after-split-window", "after-pipe-pane"])
def test_sidecar_that_is_killed_midway_leaves_each_agent_and_prompt_once(server, hook):
    configure(server, api='prompt = "one"', reviewer='prompt = "two"')
    server.cli("list")
    pid = sidecar_pid(server)
    once = f"mkdir {server.folder}/killed 2>/dev/null && kill -9 {pid}; true"
    server.tmux("set-hook", "-g", f"{hook}[5]", f"run-shell '{once}'")

    server.cli("up", "shop")

    assert sidecar_pid(server) != pid
    assert places(server) == ["shop:shop:api", "shop:shop:reviewer"]
    wait_delivered(server, "one", "two")


@slow
def test_start_goes_on_when_its_command_is_interrupted(server):
    configure(server)
    command = server.popen("up", "shop")
    wait_for(lambda: "shop" in server.tmux("list-sessions"), 20)

    command.send_signal(signal.SIGINT)

    assert up(server) == {"api": "running", "reviewer": "running"}
    assert len(server.json("outbox")["messages"]) == 1


@slow
def test_team_survives_renames_moves_and_a_new_sidecar(server):
    configure(server, api="", reviewer="", docs="")
    up(server)
    server.cli("rename", "api", "backend")
    server.tmux("rename-session", "-t", "shop", "a #b")
    server.tmux("join-pane", "-d", "-s", pane_of(server, "reviewer"), "-t", "%0")
    restart(server)
    before = everything(server)

    assert set(up(server).values()) == {"running"}
    assert everything(server) == before
    server.cli("stop", "docs")
    layout = server.format("#{window_layout}", "%0")
    assert up(server) == {"api": "running", "reviewer": "running", "docs": "started"}
    assert places(server) == ["a #b:shop:backend", "a #b:shop:docs"]
    assert server.format("#{window_layout}", "%0") == layout


@slow
def test_restored_and_resumed_agents_are_still_the_team(server):
    restoring.install(server)
    presets = '[presets.a]\nkind = "codex"\n[presets.b]\nkind = "codex"\n'
    server.configure(presets + '[teams.shop]\nagents = ["a", "b"]')
    up(server)
    wait_for(lambda: all(a["conversation_id"] for a in restoring.live(server).values()))
    server.tmux("rename-session", "-t", "shop", "work")
    server.cli("rename", "a", "first")
    crash(server)

    assert restoring.restore(server) == {"first": "restored", "b": "restored"}
    before = everything(server)
    assert up(server) == {"a": "running", "b": "running"}
    assert everything(server) == before
    server.cli("stop", "b")
    assert up(server) == {"a": "running", "b": "started"}
    assert places(server) == ["work:shop:first", "work:shop:b"]
    server.cli("stop", "first")
    server.cli("resume", "first")
    assert up(server) == {"a": "running", "b": "running"}
    wait_for(lambda: all(a["conversation_id"] for a in restoring.live(server).values()))
    crash(server)
    warnings = server.json("up", "shop")["warnings"]
    assert sum("`tmux-agents restore` brings back" in each for each in warnings) == 2


@slow
def test_users_own_session_and_panes_are_left_as_they_are(server):
    configure(server)
    server.tmux("new-session", "-d", "-s", "shopping", "-n", "list", "cat")
    server.tmux("new-session", "-d", "-s", "shop", "-n", "editor", "cat")
    shown = server.format("#{window_layout} #{pane_pid}", "=shop:")

    up(server)

    assert server.format("#{window_layout} #{pane_pid}", "=shop:") == shown
    assert places(server) == [
        "shop:editor:",
        "shop:shop:api",
        "shop:shop:reviewer",
        "shopping:list:",
    ]
    server.cli("stop", "api")
    mine = server.tmux("split-window", "-PF", "#D", "-t", pane_of(server, "reviewer"), "cat")
    layout = server.format("#{window_layout}", mine)
    up(server)
    assert server.format("#{window_layout}", mine) == layout
    server.cli("unload")
    assert "@agent" not in server.tmux("show-options", "-t", "=shop:")


@slow
@pytest.mark.every_tmux
@pytest.mark.parametrize("layout", ["windows", "main-vertical"])
def test_presets_keep_their_directories_worktrees_and_order(server, layout):
    repo = new_repository(server.home / "shop #1", server.env)
    repo.commit({"web/index": ""})
    server.tmux("set-option", "-g", "base-index", 1)
    server.tmux("set-option", "-g", "default-size", "82x24")
    configure(
        server,
        f'cwd = "~/shop #1"\nlayout = "{layout}"',
        '[worktrees]\nsetup = "sleep 0.5"',
        api="new_worktree = true",
        web='cwd = "web"\nname = "site"\nsplit = true',
        far=f'cwd = "{server.work}"',
    )

    agents = server.json("up", "shop")["agents"]

    directories = [f"{repo.path}.worktrees/shop-api", f"{repo.path}/web", str(server.work)]
    assert [agent["cwd"] for agent in agents] == directories
    windows = ["shop-api", "site", "far"] if layout == "windows" else ["shop"] * 3
    names = ["api", "site", "far"]
    assert places(server) == [f"shop:{w}:{n}" for w, n in zip(windows, names, strict=True)]
    assert min(int(server.format("#{pane_width}", agent["pane"])) for agent in agents) >= 39


@slow
def test_team_without_a_directory_stays_where_it_began(server):
    configure(server)
    up(server)
    server.cli("stop", "api")

    run([LAUNCHER, "-S", server.socket, "up", "shop"], server.env, cwd=server.home)

    assert restoring.live(server)["api"]["cwd"] == str(server.work)


@slow
@pytest.mark.every_tmux
def test_layout_that_tmux_printed_is_applied(server):
    server.tmux("set-option", "-g", "default-size", "120x40")
    server.tmux("split-window", "-h", "-l", 45, "-t", "%0", "cat")
    server.tmux("split-window", "-v", "-l", 12, "-t", "%1", "cat")
    configure(server, f'layout = "{server.format("#{window_layout}")}"', a="", b="", c="")

    up(server)

    sizes = ["-F", "#{pane_width}x#{pane_height}"]
    assert server.tmux("list-panes", "-t", "shop:", *sizes) == server.tmux(
        "list-panes", "-t", "main:", *sizes
    )


@slow
@pytest.mark.every_tmux
def test_agents_that_do_not_fit_get_another_window(server):
    server.tmux("set-option", "-g", "default-size", "80x20")
    configure(server, 'layout = "even-vertical"', **dict.fromkeys("abcde", 'prompt = "hello"'))

    up(server)

    assert places(server) == [f"shop:shop:{name}" for name in "abcde"]
    wait_delivered(server, *["hello"] * 5)
    assert server.tmux("list-windows", "-t", "shop", "-F", "#{window_panes}").split() == list("221")
    heights = server.tmux("list-panes", "-st", "shop", "-F", "#{pane_height}").split()
    assert min(map(int, heights)) >= 9


@slow
def test_split_that_tmux_refuses_gives_another_window(server):
    configure(server)
    up(server)
    server.cli("stop", "api")
    server.tmux("resize-window", "-t", "shop:", "-x", 2, "-y", 2)

    assert up(server) == {"api": "started", "reviewer": "running"}
    assert len({agent["window"] for agent in restoring.live(server).values()}) == 2


@slow
def test_failed_agents_leave_no_pane_and_each_has_a_result(server):
    new_repository(server.work, server.env)
    dies = "command = ['sh', '-c', 'echo no licence; exit 3']"
    setup = '[worktrees]\nsetup = "exit 1"'
    configure(server, more=setup, dies=dies, fine="", unready='worktree = "w"')

    error, detail = refused(server)

    assert [each["status"] for each in detail["results"]] == ["failed", "started", "failed"]
    assert (detail["code"], detail["failed"]) == ("spawn_failed", ["dies", "unready"])
    assert "no licence" in error
    assert "fine has started" in error
    assert places(server) == ["shop:shop:fine"]
    configure(server, dies="", fine="", unready="")
    assert up(server) == {"dies": "started", "fine": "running", "unready": "started"}


@slow
def test_agent_is_held_to_the_rules_of_spawn(server):
    boss = Puppet(server, "boss")

    def refusal(rules, **presets):
        configure(server, more=f"[mcp]\n{rules}", **presets)
        answer = boss.shell("up", "shop")
        assert (answer["error_detail"]["code"], places(server)) == ("not_permitted", [])
        return answer["error"]

    assert "allow_spawn" in refusal("")
    assert "max_spawned" in refusal("allow_spawn = true\nmax_spawned = 1")
    assert "allow_escalation" in refusal("allow_spawn = true", a="", b='permissions = "skip"')
    configure(server, more="[mcp]\nallow_spawn = true")
    assert boss.shell("up", "shop")["results"][0]["message"]["from"] == "boss"
    assert boss.shell("stop", "reviewer")["agent"]["state"] == "exited"


@slow
@pytest.mark.every_tmux
def test_up_goes_there_only_on_a_terminal_and_without_json(server):
    configure(server)
    terminal = server.attach(100, 30)

    server.type("%0", f"{LAUNCHER} up shop --json; {LAUNCHER} up shop | cat; echo done$?")
    server.wait_text("%0", "done0", 30)
    assert menu.shown_pane(server, terminal) == "%0"
    server.tmux("select-pane", "-t", reviewer := pane_of(server, "reviewer"))
    server.type("%0", f"{LAUNCHER} up shop")

    wait_for(lambda: menu.shown_pane(server, terminal) == reviewer, 20, terminal.screen)


@slow
def test_up_outside_tmux_starts_a_server_and_attaches(server):
    configure(server, more='[teams.bad]\nagents = ["nobody"]')
    outside, own = f"env -u TMUX {shlex.quote(str(LAUNCHER))}", ["tmux", "-L", "agents"]
    pane = server.window()
    try:
        assert "0 of 2" in run([LAUNCHER, "up"], server.env).stdout
        assert (
            "no_server" in run([LAUNCHER, "up", "shop", "--json"], server.env, check=False).stdout
        )
        server.type(pane, f"{outside} up bad; echo status$?")
        server.wait_text(pane, "status1", 30)
        wait_for(lambda: run([*own, "list-sessions"], server.env, check=False).returncode)

        server.type(pane, f"{outside} up shop")

        server.wait_text(pane, "[shop]", 30)
        listed = run([*own, "list-panes", "-aF", "#S #{@agent-name}"], server.env).stdout
        assert listed == "shop api\nshop reviewer\n"
        assert "2 of 2" in run([LAUNCHER, "up"], server.env).stdout
    finally:
        run([*own, "kill-server"], server.env, check=False)


@slow
def test_menu_starts_a_team_goes_there_and_shows_mistakes(server):
    configure(server, more='[teams."x #{y}"]\nagents = ["api"]')
    server.load()
    terminal = server.attach(100, 30)

    menu.open_menu(terminal)
    keys = {label: key for key, label in menu.entries(terminal)}
    menu.choose(terminal, keys["Team x #{y}"], "nothing was started")
    menu.close(terminal)
    menu.open_menu(terminal)
    terminal.keys(keys["Team shop"])

    wait_for(lambda: menu.shown_pane(server, terminal) != "%0", 30, terminal.screen)
    assert menu.shown_pane(server, terminal) == pane_of(server, "api")
    assert restoring.live(server)["api"]["cwd"] == str(server.work)


@slow
def test_user_who_types_after_the_menu_is_not_taken_to_an_agent(server):
    new_repository(server.work, server.env)
    os.mkfifo(gate := server.folder / "gate")
    configure(server, more=f'[worktrees]\nsetup = "cat {gate}"', api='worktree = "w"')
    server.load()
    terminal = server.attach(100, 30)
    menu.open_menu(terminal)
    terminal.keys({label: key for key, label in menu.entries(terminal)}["Team shop"])

    with gate.open("w"):
        began = server.tmux("list-clients", "-F", "#{client_activity}")
        wait_for(
            lambda: (
                terminal.keys("y")
                or server.tmux("list-clients", "-F", "#{client_activity}") != began
            )
        )

    terminal.wait_text("Choose it again to go there", 30)
    assert menu.shown_pane(server, terminal) == "%0"


@slow
def test_recipe_in_the_manual_runs(server):
    install(server)
    new_repository(server.home / "src/shop", server.env)
    with (server.home / ".config/tmux-agents/agents/puppet.toml").open("a") as profile:
        profile.write('effort = ["--effort", "{}"]\nefforts = ["high"]\nask = ["--ask"]\n')
    [recipe], [commands] = blocks("toml", "teams.md"), blocks("sh", "teams.md")
    server.configure(recipe.replace('"codex"', '"puppet"').replace('"claude"', '"puppet"'))
    (server.folder / "bin/tmux-agents").symlink_to(LAUNCHER)

    said = run(["sh", "-ec", commands], {**server.env, "TMUX": f"{server.socket},0,0"}).stdout

    assert (said.count("has started"), said.count("was already running")) == (3, 1)
    assert "2 of 2" in said
    assert places(server) == ["shop:shop:api", "shop:shop:reviewer"]
    assert restoring.live(server)["api"]["branch"] == "api"


@slow
def test_client_that_shows_another_pane_than_the_commands_stays_there(server):
    configure(server)
    terminal, other = server.attach(100, 30), server.window("exec cat")
    server.tmux("select-window", "-t", other)
    wait_for(lambda: menu.shown_pane(server, terminal) == other)

    server.type("%0", f"{LAUNCHER} up shop; echo done$?")

    server.wait_text("%0", "done0", 30)
    assert menu.shown_pane(server, terminal) == other


@slow
def test_member_returns_to_the_directory_that_the_others_began_in(server):
    configure(server)
    server.tmux("new-session", "-d", "-s", "shop", "cat")
    up(server)
    server.cli("stop", "api")

    run([LAUNCHER, "-S", server.socket, "up", "shop"], server.env, cwd=server.home)

    assert restoring.live(server)["api"]["cwd"] == str(server.work)


@slow
def test_window_with_a_dead_pane_of_the_users_is_left_as_it_is(server):
    configure(server)
    up(server)
    server.cli("stop", "api")
    beside = restoring.live(server)["reviewer"]["pane"]
    mine = server.tmux("split-window", "-PF", "#D", "-t", beside, "cat")
    server.tmux("set-option", "-p", "-t", mine, "remain-on-exit", "on")
    server.keys(mine, "C-d")
    wait_for(lambda: server.format("#{pane_dead}", mine) == "1")
    layout = server.format("#{window_layout}", mine)

    assert up(server)["api"] == "started"

    assert server.format("#{window_layout}", mine) == layout


@slow
def test_members_are_checked_against_each_other(server):
    new_repository(server.work, server.env)
    configure(server, a='worktree = "w"', b='worktree = "w/x"')
    assert "git cannot have both w and w/x" in refused(server)[0]
    assert places(server) == []

    configure(server, a='prompt = "one"', b='prompt = "two"')

    assert "the same files" in server.cli("up", "shop").stderr


@slow
def test_member_that_is_late_is_not_started_twice(server):
    configure(server, api='command = ["sleep", "300"]', reviewer="")
    first = json.loads(server.popen("up", "shop", "--json").communicate(timeout=150)[0])
    assert first["error_detail"]["failed"] == ["api"]
    panes = places(server)

    assert "api did not start: its last start still runs in pane" in refused(server)[0]

    assert places(server) == panes


@slow
@pytest.mark.parametrize(("members", "target"), [("a", "a"), ("abc", "@all")])
def test_stopping_the_servers_last_panes_succeeds(server, members, target):
    configure(server, **dict.fromkeys(members, ""))
    up(server)
    server.tmux("kill-session", "-t", "main")

    stopped = server.cli("stop", target).stdout.splitlines()

    assert [line.split()[:2] for line in stopped] == [["Stopped", name] for name in members]


@slow
def test_client_stays_in_tmux_when_its_team_is_stopped(server):
    configure(server)
    up(server)
    server.attach(100, 30, session="shop")

    server.cli("stop", "@all")

    wait_for(lambda: server.tmux("list-clients", "-F", "#{session_name}") == "main")
