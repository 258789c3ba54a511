"""Which process in a pane is the agent."""

from harness.process_chain import Chain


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
