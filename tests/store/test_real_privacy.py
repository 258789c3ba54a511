"""What is said to an agent stays in its own records."""

import pytest

from harness import wait_for


@pytest.mark.parametrize("agent", ["claude", "codex-embedded"])
def test_store_and_log_hold_no_text_and_the_monitor_no_credential(lab, agent):
    flags = {
        "claude": ["--permission-mode", "manual", "--append-system-prompt", "PRIVATE rule"],
        "codex-embedded": ["-s", "read-only", "-c", "developer_instructions=PRIVATE"],
    }
    lab.load()
    pane = lab.start(agent, *flags[agent], "SAY PRIVATE reply")
    lab.wait_state(pane, "complete", timeout=60)

    lab.prompt(pane, "RUN touch PRIVATE --password hunter2")

    lab.wait_state(pane, "blocked")

    def now():
        return lab.json("monitor")["agents"][0]["now"]

    wait_for(lambda: ": touch PRIVATE --password ***" in now(), explain=now)
    files = [f for f in lab.home.glob(".local/state/tmux-agents/*/*") if f.is_file()]
    assert {".sqlite", ".log"} <= {file.suffix for file in files}
    assert [file.name for file in files if b"PRIVATE" in file.read_bytes()] == []
