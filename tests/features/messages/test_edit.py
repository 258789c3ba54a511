"""`outbox edit`."""

import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import ROOT, composer, wait_for
from harness.messages import listed, send, wait_status
from harness.puppet import Puppet


def behind_a_draft(server, pane, *texts):
    server.tmux.text(pane, "draft")
    server.wait_text(pane, "> draft")
    return [send(server, pane, text)["message"] for text in texts]


@pytest.mark.slow
def test_edited_message_keeps_its_place_across_a_restart_and_only_its_new_text_goes(server):
    pane = composer.start(server)
    first, second = behind_a_draft(server, pane, "old words", "second")

    edited = server.json("outbox", "edit", first["id"], "new words")["message"]
    os.kill(server.json("sidecar", "status")["pid"], signal.SIGKILL)
    server.keys(pane, "C-u")

    assert edited == {**first, "preview": "new words"}
    wait_status(server, pane, second, "delivered")
    assert re.findall(r"^> (\w.*?) *$", server.screen(pane), re.MULTILINE)[:2] == [
        "new words",
        "second",
    ]


@pytest.mark.slow
def test_text_that_comes_too_late_is_kept_and_can_be_sent(server):
    pane = composer.start(server)
    message = send(server, pane, "early")["message"]

    late = server.cli("outbox", "edit", message["id"], input="too late", check=False)

    assert (late.returncode, listed(server, message)["preview"]) == (1, "early")
    kept = {"id": re.search(r"outbox resend (\w+)", late.stderr)[1]}
    assert listed(server, kept)["status"] == "cancelled"
    server.cli("outbox", "resend", kept["id"])
    server.wait_text(pane, "> too late")


@pytest.mark.slow
def test_of_edits_that_race_with_the_delivery_the_last_accepted_one_goes(server):
    pane = composer.start(server)
    (message,) = behind_a_draft(server, pane, "version-0")

    def edit_until_refused():
        for number in range(1, 1000):
            if "error" in server.json(
                "outbox", "edit", message["id"], f"version-{number}", check=False
            ):
                return number - 1
        return None

    with ThreadPoolExecutor(1) as pool:
        last = pool.submit(edit_until_refused)
        wait_for(lambda: listed(server, message)["preview"] != "version-0")
        server.keys(pane, "C-u")

    wait_status(server, pane, message, "delivered")
    assert set(re.findall(r"version-\d+", server.screen(pane))) == {f"version-{last.result()}"}


@pytest.mark.slow
def test_file_of_a_long_message_follows_its_text(server):
    profile = next(ROOT.glob("conf/demo/**/stand-in.toml")).read_text()
    profile += "" if "[send]" in profile else "\n[send]\n"
    server.add_profile("fake", profile.replace("[send]", "[send]\nlong_by_file = true"))
    server.load()
    pane = composer.start(server)
    (message,) = behind_a_draft(server, pane, "short")
    folder = Path(server.json("sidecar", "status")["log"]).with_name("messages")

    for text, in_files in (("a\n\nb", ["a\n\nb\n"]), ("c\n\nd", ["c\n\nd\n"]), ("brief", [])):
        server.cli("outbox", "edit", message["id"], text)
        assert [file.read_text() for file in folder.iterdir()] == in_files

    server.keys(pane, "C-u")
    server.wait_text(pane, "> brief")


def test_bad_text_changes_nothing(server):
    pane = composer.start(server)
    behind_a_draft(server, pane)
    message = send(server, pane, "/compact", "--command")["message"]

    for text in (" ", "no command"):
        refused = server.json("outbox", "edit", message["id"], text, check=False)
        assert refused["error_detail"]["code"] == "usage"

    assert listed(server, message)["preview"] == "/compact"
    assert server.cli("outbox", "cancel", message["id"], "text", check=False).returncode == 2


@pytest.mark.slow
def test_agent_edits_only_its_own_messages(server):
    pane = composer.start(server)
    agent = Puppet(server, "writer")
    (users,) = behind_a_draft(server, pane, "from the user")
    own = agent.shell("send", pane, "from the agent")["message"]

    refused = agent.shell("outbox", "edit", users["id"], "changed")
    agent.shell("outbox", "edit", own["id"], "changed")

    assert refused["error_detail"]["code"] == "not_permitted"
    assert [m["preview"] for m in server.json("outbox")["messages"]] == ["from the user", "changed"]
