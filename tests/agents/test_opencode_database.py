"""A reader that rebuilds the database's index locks out an OpenCode that is starting."""

import subprocess
import sys

import pytest

from tmux_agents.host.databases import query

WRITER = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE t(x); INSERT INTO t VALUES (7)")
print(flush=True)
input()
database.close()
"""


@pytest.mark.parametrize("writer_is", ["running", "killed", "closed"])
def test_reading_finds_every_row_and_writes_to_no_file(tmp_path, writer_is):
    def files():
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in tmp_path.iterdir()}

    database = tmp_path / "opencode.db"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITER, database], **pipes) as writer:
        writer.stdout.readline()
        if writer_is == "killed":
            writer.kill()
            writer.wait()
        elif writer_is == "closed":
            writer.communicate(b"\n")
        before = files()

        rows = query(str(database), "SELECT x FROM t")

        after = files()
        writer.kill()
    assert (rows, after) == ([(7,)], before)
