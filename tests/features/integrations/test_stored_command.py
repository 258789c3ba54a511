"""The command that `hooks install` writes into an agent's settings."""

import shutil
import subprocess

from tmux_agents.features.integrations.stored_command import stored_command


def test_hook_in_a_folder_with_spaces_runs_and_is_harmless_once_deleted(tmp_path):
    script = tmp_path / "my plugins/scripts/hook"
    script.parent.mkdir(parents=True)
    script.write_text("#!/bin/sh\necho ran\n")
    script.chmod(0o755)

    def outcome():
        command = ["sh", "-c", stored_command(str(script), "claude")]
        done = subprocess.run(command, input=b"{}", capture_output=True, check=False)
        return done.returncode, done.stdout + done.stderr

    assert outcome() == (0, b"ran\n")
    shutil.rmtree(tmp_path / "my plugins")
    assert outcome() == (0, b"")
