"""Which process in a pane is the agent."""

from harness.process_chain import Chain

CASKS = "/opt/homebrew/Caskroom"
CURSOR = f"cursor-agent|--use-system-ca|{CASKS}/cursor-cli/2026.05.28/dist-package/index.js"


def test_agent_under_an_agent_is_none_and_a_launcher_is_one_with_its_program():
    assert Chain("bash", "claude", "bash|-c|codex", "codex").agents() == [("claude", 2)]
    assert Chain("bash", "node|/bin/codex", "/vendor/codex").agents() == [("codex", 3)]


def test_agent_is_recognised_however_it_is_packaged():
    for commands, kind in (
        (["node|/lib/node_modules/@anthropic-ai/claude-code/cli.js"], "claude"),
        (["/nix/store/x/bin/.claude-unwrapped"], "claude"),
        (["/home/me/.local/share/claude/versions/2.1.358|--agent-name|doctor"], "claude"),
        ([".codex-wrapped"], "codex"),
        (["codex-aarch64-apple-darwin"], "codex"),
        (["opencode.exe"], "opencode"),
        (["zsh (kiro-cli-term)", "zsh", "script|-qc|claude", "claude"], "claude"),
    ):
        assert Chain(*commands).agents() == [(kind, len(commands))], commands
    for command in ("vim|claude.md", "less|claude", "fx|data.json", "/opt/other/versions/2.1.358"):
        assert Chain(command).agents() == [], command


def test_copilot_is_the_program_behind_its_loader_unless_it_runs_headless():
    loader, program = "node|/usr/lib/node_modules/@github/copilot/npm-loader.js", "/x64/copilot"
    assert Chain(loader, program).agents() == [("copilot", 2)]
    assert Chain("copilot|-i|update").agents() == [("copilot", 1)]
    for arguments in ("-p|hi", "--acp", "login", "--model|x|mcp|list", "svc|deploy"):
        assert Chain(f"copilot|{arguments}").agents() == [], arguments


def test_cline_is_the_program_behind_its_script_and_never_its_hub():
    script, program = "node|/usr/lib/node_modules/cline/bin/cline", "/cline/bin/.cline"
    assert Chain(script, program, f"{program}|--cline-hub-daemon").agents() == [("cline", 2)]
    for arguments in ("--json|hi", "--acp", "-y|hi", "-m|x|hub|stop"):
        assert Chain(f"{program}|{arguments}").agents() == [], arguments


def test_qwen_is_no_agent_with_a_bare_prompt_or_a_subcommand():
    for arguments in ("-i|fix it", "--model|x", "--resume|abc"):
        assert Chain(f"node|/usr/bin/qwen|{arguments}").agents() == [("qwen", 1)], arguments
    for arguments in ("fix it", "mcp|list", "--model|x|-p|hi", "--acp"):
        assert Chain(f"node|/usr/bin/qwen|{arguments}").agents() == [], arguments


def test_agent_is_recognised_however_it_is_installed_on_a_mac():
    python = "/opt/homebrew/Frameworks/{0}.framework/Resources/Python.app/Contents/MacOS/{0}".format
    for command, kind in (
        (f"{python('Python')}|-I|/plugin/nfx_runner.py|1|nfx", "nfx"),
        (f"{python('PythonT')}|-I|/plugin/nfx_runner.py|1|nfx", "nfx"),
        ("python3.14t|-I|/plugin/nfx_runner.py|1|nfx", "nfx"),
        ("/opt/homebrew/bin/claude", "claude"),
        (f"{CASKS}/codex/0.177.3/bin/codex", "codex"),
        ("/opt/homebrew/opt/node/bin/node|/opt/homebrew/bin/gemini", "gemini"),
        ("node|/opt/homebrew/Cellar/pi-coding-agent/1.10.0/libexec/bin/pi", "pi"),
        ("pi||", "pi"),
        ("/Applications/Kiro CLI.app/Contents/MacOS/kiro-cli|chat", "kiro"),
        (f"{CASKS}/antigravity-cli/1.5.14,5302690847260672/antigravity", "agy"),
        (CURSOR, "cursor"),
    ):
        assert Chain("-zsh", command).agents() == [(kind, 2)], command


def test_editors_and_subcommands_on_a_mac_are_no_agents():
    for command in (
        f"{CURSOR}|login",
        "/Applications/Antigravity.app/Contents/Resources/app/bin/antigravity|.",
        "python3|/Users/me/.gemini/antigravity-cli/scratch/try.py",
    ):
        assert Chain("-zsh", command).agents() == [], command
