"""How the watcher reads the panes from tmux."""

import pytest

from harness import stand_in, wait_for

pytestmark = pytest.mark.every_tmux

# It logs each batch's number of captures, and fails listings while the file `broken` exists.
WRAPPER = """#!/bin/bash
[[ ${{*: -2}} == "source-file -" ]] || exec {tmux} "$@"
script=$(cat)
[[ ! -e {folder}/broken || $script != *list-panes* ]] || exit 1
grep -c capture-pane <<<"$script" >>{folder}/captures
exec {tmux} "$@" <<<"$script"
"""


def wrap_tmux(server):
    link = server.folder / "bin/tmux"
    script = WRAPPER.format(tmux=link.resolve(), folder=server.folder)
    link.unlink()
    link.write_text(script)
    link.chmod(0o755)


@pytest.mark.slow
def test_agent_outlasts_odd_fields_and_a_failed_listing_in_the_c_locale(new_server):
    server = new_server(env={"LC_ALL": "C"})
    wrap_tmux(server)
    server.tmux("set", "-p", "-t", "%0", "@agent-attention", "a\tb\nc|d\x1f")
    server.load()
    pane = stand_in.start(server)
    before = server.agent(pane)["id"]

    (server.folder / "broken").touch()
    assert server.json("list", check=False).get("agents") != []
    (server.folder / "broken").unlink()

    assert server.agent(pane)["id"] == before


def test_panes_are_read_in_one_call_and_only_when_they_change(server):
    panes = [server.window(stand_in.install(server)) for _ in range(4)]
    for pane in panes:
        server.wait_text(pane, "Ask Codex")
    wrap_tmux(server)
    log = server.folder / "captures"

    def captures_of_a_listing():
        log.write_text("")
        assert len(server.json("list")["agents"]) == len(panes)
        return [int(count) for count in log.read_text().split() if count != "0"]

    assert captures_of_a_listing()[0] == len(panes)
    wait_for(lambda: captures_of_a_listing() == [])
