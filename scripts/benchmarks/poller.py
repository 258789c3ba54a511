"""The yardstick: list and capture every pane once a second, and do nothing with the text."""

import subprocess
import sys
import time


def poll(socket: str) -> None:
    def tmux(*words: str) -> str:
        return subprocess.check_output(["tmux", "-u", "-S", socket, *words], encoding="utf-8")

    began = time.monotonic()
    while True:
        rows = tmux("list-panes", "-a", "-F", "#{pane_id} #{pane_pid} #{pane_title}").splitlines()
        tmux(*(word for row in rows for word in ("capture-pane", "-p", "-t", row.split()[0], ";")))
        print(flush=True)
        time.sleep(1 - (time.monotonic() - began) % 1)


if __name__ == "__main__":
    poll(sys.argv[1])
