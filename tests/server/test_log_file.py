"""The sidecar's log stays small and private, and outlasts a disk that refuses it."""

import logging
import resource
import stat

from tmux_agents.server.log_file import LogFile


def write(path, *lines):
    handler = LogFile(str(path))
    for line in lines:
        handler.handle(logging.makeLogRecord({"msg": line}))
    handler.close()


def test_full_log_becomes_the_one_older_file(tmp_path):
    full = 512 << 10

    write(tmp_path / "log", "a" * full, "b" * full, "c", "d \udcff")

    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "log": "c\nd ?\n",
        "log.1": "b" * full + "\n",
    }
    assert {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()} == {0o600}


def test_only_the_lines_that_cannot_be_written_are_lost(tmp_path):
    path = tmp_path / "folder/log"
    handler = LogFile(str(path))

    handler.handle(logging.makeLogRecord({"msg": "lost"}))
    path.parent.mkdir()
    handler.handle(logging.makeLogRecord({"msg": "kept"}))
    handler.close()

    assert path.read_text() == "kept\n"


def test_lines_are_kept_when_no_more_files_can_be_opened(tmp_path):
    handler = LogFile(str(tmp_path / "log"))
    handler.handle(logging.makeLogRecord({"msg": "started"}))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)

    resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
    try:
        handler.handle(logging.makeLogRecord({"msg": "too many open files"}))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    handler.close()

    assert (tmp_path / "log").read_text() == "started\ntoo many open files\n"
