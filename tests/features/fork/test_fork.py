"""`fork` on stand-ins: its targets, its worktrees, its permissions and the board's question."""

import json
import uuid

import psutil
import pytest

from harness import ROOT, board, menu, puppet, stand_in, wait_for
from harness.past_conversations import claude_conversation, claude_line
from harness.puppet import Puppet
from harness.repositories import new_repository
from tmux_agents.core.recipe import ACKNOWLEDGE_ROLE

slow = pytest.mark.slow


@pytest.fixture
def shop(server):
    return new_repository(server.work, server.env)


def answered(server, *flags):
    """A stand-in with no record, whose screen shows a reply."""
    agent = Puppet(server, "ann", *flags)
    server.cli("send", "ann", "Mend the cart", "--wait")
    return agent


def past_codex(server, home=".codex"):
    """The id of a Codex conversation on disk, which asked for permission."""
    stand_in.install(server)
    lines = (ROOT / "tests/recordings/records/codex-0.177.3/turn.jsonl").read_text().splitlines()
    records = [json.loads(line) for line in lines if "thread_settings_applied" not in line]
    records[0]["payload"]["cwd"] = str(server.work)
    conversation = records[0]["payload"]["id"]
    file = server.home / f"{home}/sessions/2026/01/01/rollout-2026-01-01-{conversation}.jsonl"
    file.parent.mkdir(parents=True)
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    return conversation


def arguments(agent):
    return psutil.Process(agent["pid"]).cmdline()


def names(server):
    return sorted(agent["name"] for agent in server.json("list")["agents"])


@pytest.mark.main_flow
def test_an_agent_with_no_fork_is_handed_over_into_a_worktree_with_its_changes(server, shop):
    shop.commit({"api/cart.py": "old"})
    first = shop.worktree("first")
    head = first.commit({"api/tax.py": "committed"})
    first.write("api/cart.py", "edited")
    ann = answered(server, "--cwd", first.path / "api")

    answer = server.json("fork", "ann", "--worktree", "side", "--name", "twin")

    agent, side = answer["agent"], shop.at(f"{shop.path}.worktrees/side")
    assert (agent["name"], agent["forked_from"]) == ("twin", ann.id)
    assert (agent["cwd"], agent["worktree"]["base"]) == (str(side.path / "api"), "main")
    assert (side("rev-parse", "HEAD"), side("status", "--porcelain")) == (head, " M api/cart.py")
    assert "Stand-in has no fork of its own" in answer["warnings"][0]
    text = server.request("message_text", {"id": answer["message"]["id"]})["answer"]["text"]
    assert f"The agent:\n> {server.cli('read', 'ann').stdout.splitlines()[0]}" in text
    assert "- `api/cart.py` (+1 -1)\n- `api/tax.py` (+1 -0)" in text


@slow
def test_a_conversations_id_gets_the_agents_own_fork_once_for_each_request(server):
    conversation = past_codex(server)
    server.cli("list")
    request = {"target": conversation.upper(), "path": server.env["PATH"]}
    key = uuid.uuid4().hex

    first, again = (server.request("fork", request, key)["answer"]["agent"] for _ in range(2))

    assert (first["id"], first["forked_from"]) == (again["id"], conversation)
    assert f"fork {conversation} -C ." in " ".join(arguments(first))
    assert names(server) == ["codex-1"]
    # The fork names the original on its command line, but does not have it open.
    assert server.json("resume", conversation)["agent"]["forked_from"] is None


@slow
def test_bad_input_starts_nothing_and_leaves_nothing(server, shop):
    answered(server)
    Puppet(server, "new")
    shop("branch", "taken")
    shop.write("README", "edited")
    shop.write("notes/new", "untracked")
    server.configure("[presets.bad]\nkind = 'puppet'\ncommand = ['sh', '-c', 'echo no licence']")
    for words, saying in (
        (["nobody"], "is no agent and no conversation's id"),
        ([uuid.uuid4()], "no conversation on disk"),
        (["new"], "may have had no turn"),
        (["ann", "--kind", "nothing"], "no kind of agent"),
        (["ann", "--kind", ""], "no kind of agent"),
        (["ann", "--kind", "claude"], "not on PATH"),
        (["ann", "--prompt", " "], "the message is empty"),
        (["ann", "--name", "new", "--worktree", "side"], "new"),
        (["ann", "--worktree", "taken"], "the branch taken exists already"),
        (["ann", "--worktree", "main"], "the branch main exists already"),
        (["ann", "--worktree", "a..b"], "cannot be a git branch's name"),
        (["ann", "--worktree", ""], "cannot be a git branch's name"),
        (["ann", "--worktree", "side", "--kind", "bad"], "no licence"),
    ):
        assert saying in server.json("fork", *map(str, words), check=False)["error"]

    assert names(server) == ["ann", "new"]
    assert shop("branch", "--format=%(refname:short)").split() == ["main", "taken"]
    assert shop("worktree", "list").count("\n") == 0
    assert not list(server.folder.glob("work.worktrees/**/README"))
    assert shop("status", "--porcelain") == " M README\n?? notes/"


@slow
def test_no_setting_gives_a_fork_looser_permissions_but_the_flag_does(server):
    conversation = past_codex(server)
    puppet.install(server)
    with (server.home / ".config/tmux-agents/agents/puppet.toml").open("a") as profile:
        profile.write('ask = ["--careful"]\n')
    server.configure(
        "[agents.puppet]\npermissions = 'skip'\n"
        "[presets.wild]\nkind = 'codex'\npermissions = 'skip'\neffort = 'high'"
    )

    for kind, bypass in (("puppet", "--yolo"), ("wild", "--dangerously-bypass")):
        careful = server.json("fork", conversation, "--kind", kind)
        bold = server.json("fork", conversation, "--kind", kind, "--permissions", "skip")

        assert bypass not in " ".join(arguments(careful["agent"]))
        assert "no looser permissions" in careful["warnings"][0]
        assert bypass in " ".join(arguments(bold["agent"]))
    assert 'model_reasoning_effort="high"' in arguments(careful["agent"])


@slow
def test_an_agent_forks_only_where_it_may_spawn(server):
    ann = answered(server)
    assert "mcp.allow_spawn" in ann.shell("fork", "ann")["error"]

    server.configure("[mcp]\nallow_spawn = true\nmax_spawned = 1")

    assert "mcp.allow_escalation" in ann.shell("fork", "ann", "--permissions", "skip")["error"]
    assert ann.shell("fork", "ann")["agent"]["forked_from"] == ann.id
    assert "mcp.max_spawned" in ann.shell("fork", "ann")["error"]


@slow
def test_the_original_keeps_its_turn_and_its_messages_and_a_warning_says_so(server):
    ann = answered(server)
    server.cli("send", "ann", "slow")
    held = server.json("send", "ann", "later")["message"]["id"]

    warning = server.json("fork", "ann")["warnings"][-1]

    assert warning.startswith("ann is still in its turn, and has 1 message waiting, so both may")
    assert server.agent(ann.pane)["state"] == "running"
    assert held in [each["id"] for each in server.json("outbox", "ann")["messages"]]


@slow
def test_the_board_asks_for_a_branch_until_it_is_usable_and_then_chooses_the_fork(server, shop):
    answered(server)
    server.load()
    terminal = board.open_popup(server)

    board.press(terminal, "f fork")
    terminal.wait_text("Fork ann, in the same directory?")
    board.press(terminal, "w new worktree")
    terminal.wait_text("Fork ann, in a new worktree")
    board.press(terminal, "f fork")
    terminal.wait_text("The new branch for the fork of ann:")
    terminal.text("main\r")
    terminal.wait_text("the branch main exists already")
    terminal.text("ly\r")

    terminal.wait_text("Started puppet-1 from ann", 30)
    wait_for(lambda: any(row.startswith(">puppet-1") for row in board.rows(terminal)))
    assert sorted(each["branch"] for each in server.json("list")["agents"]) == ["main", "mainly"]


@slow
def test_completion_offers_exited_agents_and_presets(server):
    answered(server)
    server.cli("stop", "ann")
    server.configure("[presets.spare]\nkind = 'codex'")

    def offered(*words):
        return server.cli("complete", "--", "-S", server.socket, "fork", *words).stdout

    assert offered("a") == "ann\texited\n"
    assert offered("ann", "--kind", "sp") == "spare\ta preset for codex\n"
    assert offered("ann", "--kind", "spare", "--effort", "h") == "high\t\n"


@slow
def test_an_agents_menu_opens_the_question(server):
    answered(server)
    server.load()
    terminal = server.attach()

    menu.open_menu(terminal)
    menu.choose(terminal, "1", "Fork or hand over…")
    menu.choose(terminal, "f", "Fork ann, in the same directory?")
    board.press(terminal, "f fork")

    terminal.wait_text("Started puppet-1 from ann", 30)


@slow
def test_a_teams_member_is_forked_into_no_team(server):
    puppet.install(server)
    server.configure("[presets.api]\nkind = 'puppet'\nname = 'api'\n[teams.shop]\nagents = ['api']")
    server.cli("up", "shop")
    server.cli("send", "api", "Mend the cart", "--wait")

    server.cli("fork", "api")
    server.cli("stop", "api")
    server.cli("up", "shop")

    assert names(server) == ["api", "puppet-1"]


@slow
def test_chosen_model_and_effort_are_checked_as_for_spawn(server):
    conversation = past_codex(server)
    for flag, code in (("--model=--search", "invalid_model"), ("--effort=odd", "invalid_effort")):
        assert server.json("fork", conversation, flag, check=False)["error_detail"]["code"] == code
    assert names(server) == []


@slow
def test_worktree_that_lacks_an_ignored_settings_file_gets_no_looser_permissions(server, shop):
    shop.commit({".gitignore": ".codex/\n"})
    conversation = past_codex(server)
    (server.home / ".codex/config.toml").write_text(
        'approval_policy = "never"\nsandbox_mode = "danger-full-access"\n'
        f'[projects."{server.work}"]\ntrust_level = "trusted"\n'
    )
    shop.write(".codex/config.toml", 'approval_policy = "on-request"\nsandbox_mode = "read-only"')
    server.configure("[mcp]\nallow_spawn = true")

    assert server.json("fork", conversation, "--worktree", "side")["agent"]["permissions"] == "ask"
    refusal = Puppet(server, "ann").shell("spawn", "codex", "--effort", "low", "--worktree", "own")
    assert refusal["error_detail"]["code"] == "not_permitted"


@slow
def test_preset_that_names_no_account_keeps_the_originals(server):
    conversation = past_codex(server, "second")
    server.configure(
        f"[presets.second]\nkind = 'codex'\nenv.CODEX_HOME = '{server.home}/second'\n"
        "[presets.deep]\nkind = 'codex'\neffort = 'high'"
    )

    agent = server.json("fork", conversation, "--kind", "deep")["agent"]

    assert conversation in arguments(agent)
    assert psutil.Process(agent["pid"]).environ()["CODEX_HOME"] == f"{server.home}/second"


@slow
def test_hand_over_of_an_odd_record_has_the_real_task_warns_and_does_not_skip(server):
    puppet.install(server)
    with (server.home / ".config/tmux-agents/agents/puppet.toml").open("a") as profile:
        profile.write('ask = ["--careful"]\n')
    server.configure("[agents.puppet]\npermissions = 'skip'")
    said = [
        ("user", f"You review code.\n\n{ACKNOWLEDGE_ROLE}"),
        ("assistant", "Understood."),
        ("user", "<command-name>/model</command-name> <command-args>opus</command-args>"),
        ("user", "Why is <system-reminder> in the cart?"),
    ]
    lines = (claude_line(who, text, cwd=str(server.work)) for who, text in said)
    conversation = claude_conversation(server.home, b'{"type":"user","cut\n', *lines).stem

    answer = server.json("fork", conversation, "--kind", "puppet")

    text = server.request("message_text", {"id": answer["message"]["id"]})["answer"]["text"]
    assert text.startswith(f"Take over: {said[-1][1]}\n")
    assert server.json("search", "cart")["matches"][0]["title"] == said[-1][1]
    assert "--careful" in arguments(answer["agent"])
    assert any("skips 1 damaged line" in each for each in answer["warnings"])
