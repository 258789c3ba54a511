"""`hooks` on a scratch home, with no tmux."""

import json
import os
import re
import resource
import shutil
import stat
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import tomli

from harness.programs import find_shell
from tmux_agents.agents.config import load_config
from tmux_agents.features.integrations import codex, install_targets
from tmux_agents.features.integrations.stored_command import script_of, stored_command
from tmux_agents.host.installation import CONF, SCRIPTS
from tmux_agents.host.paths import heard_stamp
from tmux_agents.ui.cli import main
from tmux_agents.ui.doctor import agent_checks, report, sidecar_checks
from tmux_agents.ui.doctor.hook_checks import check_hooks

PROGRAMS = ("claude", "codex", "gemini", "pi", "opencode", "cursor-agent", "agy")
THEIRS = {"hooks": [{"type": "command", "command": "say done"}]}
SETTINGS = json.dumps({"permissions": {"deny": ["Bash"]}, "hooks": {"Stop": [THEIRS]}}, indent=2)
AGY = ".gemini/config/mcp_config.json"


class Home:
    def __init__(self, folder, monkeypatch, capsys):
        self.folder, self.path = folder, folder / "home"
        self.monkeypatch, self.capsys = monkeypatch, capsys

    def write(self, name, content):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def load(self, name):
        return json.loads((self.path / name).read_bytes())

    def tree(self, *, times=False):
        return {
            path: path.is_file() and (path.read_bytes(), times and path.stat().st_mtime_ns)
            for path in (self.folder if times else self.path).rglob("*")
        }

    def say(self, *words, status=0):
        self.monkeypatch.setattr(sys, "argv", ["tmux-agents", "hooks", *words])
        assert main.main() == status, self.capsys.readouterr()
        return self.capsys.readouterr().out

    def hooks(self, *words, status=0):
        answer = json.loads(self.say(*words, "--json", status=status))
        return {**answer, **{agent["kind"]: agent for agent in answer.get("agents", ())}}

    def install_from_elsewhere(self, *words):
        scripts = f"{self.folder}/old plugin/scripts"
        with self.monkeypatch.context() as patch:
            patch.setattr(install_targets, "SCRIPTS", scripts)
            patch.setattr(install_targets, "launcher", lambda: [f"{scripts}/tmux-agents"])
            self.hooks("install", *words)


@pytest.fixture
def home(tmp_path, monkeypatch, capsys):
    for name in ("home", "bin"):
        (tmp_path / name).mkdir()
    for program in PROGRAMS:
        (tmp_path / "bin" / program).touch(0o755)
    for name in list(os.environ):
        if name.startswith(("XDG_", "CLAUDE_", "CODEX_", "GEMINI_", "PI_", "TMUX")):
            monkeypatch.delenv(name)
    for name, folder in {"HOME": "home", "PATH": "bin", "XDG_STATE_HOME": "state"}.items():
        monkeypatch.setenv(name, str(tmp_path / folder))
    return Home(tmp_path, monkeypatch, capsys)


def test_everything_goes_in_once_and_comes_out_without_a_trace(home):
    home.hooks("install")
    home.hooks("install", "--mcp", "--skill")
    installed = home.tree(times=True)

    again = home.hooks("install")
    assert home.tree(times=True) == installed
    for kind in ("claude", "codex", "gemini", "pi", "opencode", "cursor"):
        assert again[kind]["parts"] == ["hooks", "mcp", "skill"]
        assert again[kind]["state"] == ("untrusted" if kind == "codex" else "installed")
    module = (home.path / ".pi/agent/extensions/tmux-agents.js").read_text()
    assert f'\nconst MCP = ["{SCRIPTS}/tmux-agents", "mcp"];\n' in module
    assert home.load(".cursor/hooks.json")["version"] == 1
    assert script_of(home.load(".cursor/hooks.json")["hooks"]["stop"][0]["command"])
    assert "trusted_hash" not in (home.path / ".codex/config.toml").read_text()

    left = {tuple(agent["parts"]) for agent in home.hooks("uninstall", "--mcp")["agents"]}
    assert left == {("hooks", "skill"), ()}
    home.hooks("uninstall")
    assert home.tree() == {}


def test_it_says_what_changed_and_what_is_left_to_do(home):
    (home.folder / "bin/gemini").unlink()

    said = home.say("install")

    assert f"created  {home.path}/.claude/settings.json\n  note     restart any Claude" in said
    assert "Gemini CLI: skipped: not found" in said
    for words in ("Hooks need review", "blank for about 90 s", "unverified"):
        assert said.count(words) == 1
    assert home.hooks("install", "Gemini", status=1)["error_detail"]["code"] == "not_installed"
    assert "takes no hooks" in home.hooks("install", "kiro", status=1)["error"]


@pytest.mark.parametrize(
    "text",
    [
        SETTINGS,
        "\ufeff" + SETTINGS.replace("\n", "\r\n"),
        "// mine\n" + SETTINGS.replace("\n  }\n}", " // last\n  }\n}\n\n"),
        json.dumps(json.loads(SETTINGS), separators=(",", ":")),
        '{\n\t"hooks": {\n\t\t"Stop": []\n\t}\n}',
        "",
    ],
)
def test_settings_come_back_byte_for_byte_even_with_later_edits_kept(home, text):
    file = home.write(".claude/settings.json", text)

    claude = home.hooks("install", "claude")["claude"]
    (change,) = claude["changes"]
    assert claude["state"] == ("disabled" if "//" in text else "installed")
    assert Path(change["backup"]).read_bytes() == text.encode()
    assert (b"\r" in file.read_bytes()) == ("\r" in text)
    home.hooks("uninstall")
    assert file.read_bytes() == text.encode()

    home.hooks("install", "claude")
    file.write_bytes(file.read_bytes() + b"// later")
    home.hooks("install", "claude")
    home.hooks("uninstall")
    assert file.read_bytes() == (text or "{}\n").encode() + b"// later"


def test_links_and_modes_are_kept(home):
    real = home.write("dotfiles/claude.json", SETTINGS)
    real.chmod(0o640)
    link = home.path / ".claude/settings.json"
    link.parent.mkdir()
    link.symlink_to("../dotfiles/claude.json")
    twin = home.write("dotfiles/servers.json", "{}")
    os.link(twin, home.path / ".claude.json")

    home.hooks("install", "claude", "--mcp")

    assert link.is_symlink()
    assert stat.S_IMODE(real.stat().st_mode) == 0o640
    assert json.loads(real.read_text())["hooks"]["Stop"][0] == THEIRS
    assert "tmux_agents" in twin.read_text()
    home.hooks("uninstall")
    assert (link.is_symlink(), real.read_text(), twin.read_text()) == (True, SETTINGS, "{}")


@pytest.mark.parametrize(
    ("content", "mode", "cause"),
    [
        ('{\n"deny": [],\n}', 0o644, "does not parse"),
        ("[]", 0o644, "the top level is not an object"),
        ('{"hooks": {"Stop": "x"}}', 0o644, "hooks.Stop is not a list"),
        ('{"hooks": {}, "hooks": {}}', 0o644, "twice"),
        (SETTINGS.encode("utf-16"), 0o644, "not UTF-8"),
        (SETTINGS, 0o444, "read-only"),
    ],
)
def test_file_that_cannot_be_edited_is_left_and_the_rest_go_on(home, content, mode, cause):
    file = home.write(".claude/settings.json", content)
    file.chmod(mode)
    before = file.read_bytes()

    answer = home.hooks("install", "claude", "codex", status=1)

    (refusal,) = answer["claude"]["refused"]
    assert cause in refusal["cause"]
    assert "Stop" in json.loads(refusal["by_hand"])["hooks"]
    assert answer["codex"]["parts"] == ["hooks"]
    home.hooks("uninstall")
    assert file.read_bytes() == before


def test_entries_of_a_moved_plugin_are_replaced_where_they_stand(home):
    home.install_from_elsewhere("codex", "--mcp")
    hooks = home.load(".codex/hooks.json")
    hooks["hooks"]["Stop"] += [THEIRS, hooks["hooks"]["Stop"][0]]
    home.write(".codex/hooks.json", json.dumps(hooks))
    config = home.path / ".codex/config.toml"
    config.write_text(config.read_text().replace("3700", "5") + "enabled = true\n")
    assert home.hooks("status")["codex"]["state"] == "gone"

    home.hooks("install", "codex")

    ours, theirs = home.load(".codex/hooks.json")["hooks"]["Stop"]
    assert (script_of(ours["hooks"][0]["command"]), theirs) == (f"{SCRIPTS}/hook", THEIRS)
    server = tomli.loads(config.read_text())["mcp_servers"]["tmux_agents"]
    assert server["command"] == f"{SCRIPTS}/tmux-agents"
    assert (server["tool_timeout_sec"], server["enabled"]) == (5, True)
    assert "trust them again" in home.say("uninstall")
    assert home.load(".codex/hooks.json") == {"hooks": {"Stop": [THEIRS]}}


def test_uninstall_needs_no_memory_of_the_install(home):
    settings = home.write(".claude/settings.json", SETTINGS)
    config = home.write(".codex/config.toml", '\ufeff# mine\r\nmodel = "m"\r\n')
    before = {path: path.read_bytes() for path in (settings, config)}
    home.hooks("install", "--mcp", "--skill")
    shutil.rmtree(home.folder / "state")

    home.hooks("uninstall")

    assert {path: found[0] for path, found in home.tree().items() if found} == before
    assert not list(home.path.rglob("tmux-agents"))


def test_what_the_user_set_up_under_our_names_is_left(home):
    home.write(".claude.json", '{"mcpServers": {"tmux_agents": {"command": "wrapper"}}}')
    home.write(".pi/agent/extensions/tmux-agents.js", "export default () => {}")
    skill = home.write("plugin/conf/skills/tmux-agents/SKILL.md", "name: tmux-agents\n")
    (home.path / ".claude/skills").mkdir(parents=True)
    (home.path / ".claude/skills/tmux-agents").symlink_to(skill.parent)
    before = home.tree()

    answer = home.hooks("install", "claude", "pi", "--mcp", "--skill", status=1)

    assert [len(answer[kind]["refused"]) for kind in ("claude", "pi")] == [2, 1]
    copy = home.path / ".pi/agent/skills/tmux-agents/SKILL.md"
    assert copy.read_text() == Path(CONF, "skills/tmux-agents/SKILL.md").read_text()
    home.hooks("uninstall")
    assert home.tree() == before


def test_namesakes_and_links_into_the_plugin_are_neither_replaced_nor_deleted(home):
    home.write(".claude/skills/tmux-agents/SKILL.md", "---\nname: tmux-agents\n---\nMine.\n")
    manifest = '{"name": "tmux-agents", "version": "1.0.0"}'
    home.write(".gemini/extensions/tmux-agents/gemini-extension.json", manifest)
    source = home.write("plugin/conf/extensions/pi.js", Path(CONF, "extensions/pi.js").read_text())
    (home.path / ".pi/agent/extensions").mkdir(parents=True)
    (home.path / ".pi/agent/extensions/tmux-agents.js").symlink_to(source)
    before = home.tree()

    answer = home.hooks("install", "claude", "gemini", "pi", "--mcp", "--skill", status=1)

    assert [len(answer[kind]["refused"]) for kind in ("claude", "gemini", "pi")] == [1, 1, 1]
    assert (answer["gemini"]["state"], answer["gemini"]["changes"]) == ("absent", [])
    home.hooks("uninstall")
    assert home.tree() == before


@pytest.mark.parametrize("is_linked", [False, True])
def test_write_that_runs_out_of_room_leaves_the_file_whole(home, is_linked):
    text = json.dumps({"hooks": {}, "last": "x" * 3000})
    file = home.write(".claude/settings.json", text)
    if is_linked:
        os.link(file, home.path / "twin")
    before, limits = home.tree(), resource.getrlimit(resource.RLIMIT_FSIZE)

    resource.setrlimit(resource.RLIMIT_FSIZE, (len(text) + 20, limits[1]))
    try:
        home.hooks("install", "claude", status=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert home.tree() == before


def test_special_file_and_read_only_folder_are_refused(home):
    home.write(".codex/hooks.json", "{}").parent.chmod(0o555)
    os.mkfifo(home.path / ".claude.json")

    answer = home.hooks("install", "claude", "codex", "--mcp", status=1)

    (home.path / ".codex").chmod(0o755)
    assert answer["claude"]["refused"][0]["cause"] == "it is not a regular file"
    assert answer["codex"]["refused"][0]["cause"] == f"its folder {home.path}/.codex is read-only"


@pytest.mark.parametrize("text", [SETTINGS, "{}\n"])
def test_damaged_backup_is_not_restored(home, text):
    file = home.write(".claude/settings.json", text)
    Path(home.hooks("install", "claude")["claude"]["changes"][0]["backup"]).write_text("")
    home.hooks("uninstall")
    assert file.read_text() == text


def test_settings_among_the_dotfiles_are_never_deleted(home):
    home.hooks("install", "claude")
    link = home.path / ".claude/settings.json"
    link.rename(home.path / "dotfile")
    link.symlink_to("../dotfile")
    home.hooks("uninstall")
    assert (link.is_symlink(), link.read_text()) == (True, "{}\n")


def test_agents_own_variables_choose_the_folders(home):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "PI_CODING_AGENT_DIR"):
        home.monkeypatch.setenv(name, str(home.folder / name))

    home.hooks("install", "claude", "codex", "gemini", "pi", "--mcp")

    assert home.tree() == {}
    assert (home.folder / "CLAUDE_CONFIG_DIR/.claude.json").exists()


def test_agy_gets_one_entry_and_only_with_consent(home):
    home.write(AGY, '{"mcpServers": {"theirs": {"command": "x"}}}')
    before = home.load(AGY)
    home.hooks("install", "agy", "--skill")
    assert "--mcp agy" in home.hooks("install", "--mcp")["agy"]["skipped"]
    assert home.load(AGY) == before

    home.install_from_elsewhere("agy", "--mcp")
    servers = home.load(AGY)
    servers["mcpServers"]["tmux_agents"]["disabledTools"] = ["wait_for"]
    home.write(AGY, json.dumps(servers))
    home.hooks("install", "agy", "--mcp")

    ours = {"command": f"{SCRIPTS}/tmux-agents", "args": ["mcp"], "disabledTools": ["wait_for"]}
    assert home.load(AGY)["mcpServers"] == {**before["mcpServers"], "tmux_agents": ours}
    assert os.listdir(home.path / ".gemini/config") == ["mcp_config.json"]
    home.hooks("uninstall", "agy")
    assert home.load(AGY) == before


@pytest.mark.parametrize(("reply", "added"), [("Y\n", True), ("\n", False)])
def test_at_a_terminal_consent_is_asked_for(home, reply, added):
    keyboard, terminal = os.openpty()
    with open(keyboard, "w") as keys, open(terminal) as stdin, home.monkeypatch.context() as patch:
        print(reply, end="", file=keys, flush=True)
        patch.setattr(sys, "stdin", stdin)
        patch.setattr(sys.stderr, "isatty", lambda: True)
        home.say("install", "--mcp")
    assert (home.path / AGY).exists() == added


@pytest.mark.parametrize("shell", ["sh", "bash", "fish"])
def test_stored_command_survives_any_path_and_the_plugins_removal(tmp_path, shell):
    program = find_shell(shell)
    script = tmp_path / 'it\'s "$HOME" \\\\ `é` (x) !1\\/scripts/hook'
    script.parent.mkdir(parents=True)
    script.write_text('#!/bin/sh\necho "$@" $(($(wc -c)))\n')
    script.chmod(0o755)
    command = stored_command(str(script), "claude")

    def run():
        options = {"env": {"HOME": str(tmp_path), "PATH": os.defpath}, "capture_output": True}
        done = subprocess.run([program, "-c", command], input=b"x" * 99999, check=True, **options)
        return done.stdout + done.stderr

    assert script_of(command) == str(script)
    assert "$HOME" not in command
    assert run() == b"--event claude 99999\n"
    script.unlink()
    assert run() == b""


def test_doctor_names_hooks_that_cannot_work(home):
    def findings(**turns):
        found = check_hooks(load_config(), turns)
        assert all(each.remedy for each in found if each.level != "ok")
        return "\n".join(f"{each.level}: {each.summary}" for each in found)

    assert findings() == ""
    home.hooks("install", "claude")
    assert findings(claude=1) == "ok: Claude Code has hooks"
    assert "warning: Claude Code has had a turn, but" in findings(claude=2**40)
    stamp = Path(heard_stamp("claude"))
    stamp.parent.mkdir()
    stamp.touch()
    os.utime(stamp, (2**32, 2**32))
    assert findings(claude=2**40) == "ok: Claude Code has hooks"

    settings = {**home.load(".claude/settings.json"), "disableAllHooks": True}
    home.write(".claude/settings.json", json.dumps(settings))
    assert "settings.json turns hooks off" in findings()
    home.hooks("install", "codex")
    assert "problem: Codex: the hooks are installed, but not trusted" in findings()
    home.install_from_elsewhere("gemini")
    assert "old plugin/scripts/hook, which is gone" in findings()
    home.write(".claude/settings.json", json.dumps(settings) + "}")
    assert f"problem: Claude Code: {home.path}/.claude/settings.json cannot be read" in findings()


def test_doctor_expects_no_hooks_from_a_remote_agent(tmp_path):
    done = {"state": "complete", "source": "screen", "since": 7}
    answers = {
        "status": {"pid": 1, "version": "", "polling": False},
        "list": {"agents": [{**done, "kind": "claude", "remote": "ssh"}, {**done, "kind": "pi"}]},
    }
    asked = SimpleNamespace(
        paths=SimpleNamespace(store=str(tmp_path / "store.sqlite")),
        ask_if_running=lambda question, *_, **__: answers.get(question),
    )
    assert sidecar_checks.examine(asked).turns == {"pi": 7}


def test_version_that_is_slow_to_come_is_no_fault(home):
    (home.folder / "bin/claude").write_text("#!/bin/sh\nexec /bin/sleep 60\n")
    home.monkeypatch.setattr(agent_checks, "_PATIENCE", 0.1)
    found = agent_checks.check_agents(load_config(), str(home.folder / "bin"), [])
    (claude,) = (each for each in found if "Claude" in each.summary)
    assert (claude.level, claude.remedy) == ("ok", None)
    assert "version not checked" in claude.summary


def test_report_does_not_quote_an_agents_broken_settings(home):
    home.hooks("install", "codex")
    home.write(".codex/config.toml", '[projects."/srv/zebra"]\n' * 2)
    found = check_hooks(load_config(), {})
    paths = SimpleNamespace(state=f"{home.folder}/state/server", log="")

    text = Path(report.write_report(paths, found, [])).read_text()

    assert "zebra" in found[0].summary
    assert "~/.codex/config.toml cannot be read: line 2 does not parse" in text
    assert "zebra" not in text


def test_server_entry_holds_no_variable_for_the_agent_to_expand(home):
    program = home.write("it's $HOME ${HOME}/scripts/tmux-agents", '#!/bin/sh\necho "$@"\n')
    program.chmod(0o755)
    home.monkeypatch.setattr(install_targets, "launcher", lambda: [str(program)])
    before = home.tree()

    home.hooks("install", "--mcp", "gemini", "claude", "codex")

    for name in (".gemini/extensions/tmux-agents/gemini-extension.json", ".claude.json"):
        entry = home.load(name)["mcpServers"]["tmux_agents"]
        assert not re.search(r"\$[\w{]", json.dumps(entry))
        assert subprocess.check_output([entry["command"], *entry["args"]]) == b"mcp\n"
    again = home.hooks("install", "gemini")["gemini"]
    assert (again["state"], again["parts"], again["changes"]) == ("installed", ["hooks", "mcp"], [])
    home.hooks("uninstall")
    assert home.tree() == before


def test_geminis_settings_can_turn_our_hooks_off(home):
    def state(**switches):
        home.write(".gemini/settings.json", json.dumps({"hooksConfig": switches}))
        return home.hooks("install", "gemini")["gemini"]["state"]

    assert state(enabled=True, disabled=["theirs"]) == "installed"
    assert state(enabled=False) == state(disabled=["tmux-agents"]) == "disabled"


def test_odd_files_are_refused_with_their_cause(home):
    home.write(".cursor/hooks.json", "[" * 200_000)
    (home.path / ".claude").symlink_to(home.folder / "unmounted")

    answer = home.hooks("install", "claude", "cursor", status=1)

    assert answer["claude"]["refused"][0]["cause"].endswith(".claude is a link that leads nowhere")
    assert answer["cursor"]["refused"][0]["cause"] == "it is nested too deeply"
    assert home.hooks("uninstall", "cursor")["cursor"]["state"] == "unreadable"


def test_hook_turned_off_in_codex_is_disabled_and_not_untrusted(home):
    home.hooks("install", "codex")
    key = f"{home.path}/.codex/hooks.json:session_start:0:0"
    home.write(".codex/config.toml", f'[hooks.state."{key}"]\nenabled = false\n')
    assert home.hooks("status", "codex")["codex"]["state"] == "disabled"


def test_trust_in_codex_ends_with_a_hooks_content_or_position(home):
    def state(stop):
        file.write_text(json.dumps({"hooks": {**hooks, "Stop": stop}}))
        return home.hooks("status", "codex")["codex"]["state"]

    home.hooks("install", "codex")
    file, hooks = home.path / ".codex/hooks.json", home.load(".codex/hooks.json")["hooks"]
    with file.with_name("config.toml").open("w") as config:
        for event, [group] in hooks.items():
            name = re.sub("(?<=.)(?=[A-Z])", "_", event).lower()
            digest = codex._digest(name, group["hooks"][0], None)
            config.write(f'[hooks.state."{file}:{name}:0:0"]\ntrusted_hash = "{digest}"\n')
    [ours] = hooks["Stop"]

    assert state([ours, THEIRS]) == "installed"
    assert state([THEIRS, ours]) == "untrusted"
    assert state([{"hooks": [{**ours["hooks"][0], "timeout": 5}]}]) == "untrusted"
