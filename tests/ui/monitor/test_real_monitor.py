"""The monitor, on real agents."""

import re

import pytest

from harness import LAUNCHER, wait_for

SECRET = "sk-abcdefghijklmnopqrstuvwx"
UNPROMPTED = {
    "claude": ["--allowedTools", "Bash(sleep:*)"],
    "codex-embedded": ["--dangerously-bypass-approvals-and-sandbox"],
}


@pytest.mark.parametrize("agent", UNPROMPTED)
def test_monitor_shows_tool_call_result_tokens_and_subagents_but_no_credential(lab, agent):
    pane = lab.ready(agent, *UNPROMPTED[agent])
    terminal = lab.attach(140, 40)
    terminal.text(f"clear; {LAUNCHER} monitor\n")

    def shown(pattern):
        wait_for(lambda: re.search(pattern, terminal.screen()), 30, terminal.screen)

    lab.cli("send", pane, "SUB SAY deep", "--wait", "--timeout", "60")
    shown(r"Subagents +finished: .+, 1,050 tokens")
    lab.wait_state(pane, "complete", background=False)
    lab.cli("send", pane, f"Use {SECRET} here\nSAY all is well", "--wait", "--timeout", "60")
    shown(r"Result +all is well")
    shown(r"finished: Use \*\*\* here")
    shown(rf"Tokens +{lab.agent(pane)['tokens']['total']:,} this launch")
    assert SECRET not in terminal.screen()

    lab.cli("send", pane, "RUN sleep 9")
    shown(r"> \S+ +● running .* 0/1 +\w+: .*sleep 9")

    lab.cli("stop", pane)
    shown(r"State +exited")
    shown(r"Directory +/\S+/work")
