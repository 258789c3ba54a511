"""Each request is parsed once, and a wrong one gets a `usage` error and changes nothing."""

import dataclasses
import inspect
import json
import socket
from typing import get_type_hints
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import composer
from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Request
from tmux_agents.features.hosts.serving import LinkRequests
from tmux_agents.features.restore.resurrect import SavedPane
from tmux_agents.server import wiring
from tmux_agents.server.request_parser import bind_handler, read_request
from tmux_agents.ui.cli.commands import COMMANDS

with mock.patch.multiple(wiring, MessageRows=mock.DEFAULT, Outbox=mock.DEFAULT):
    _watcher = mock.Mock(**{"roster.pending_launches.held": {}})
    _features = wiring.Features(_watcher, mock.Mock(), mock.Mock(state="/nowhere"))
    # Looking for a request that no feature has makes all of them.
    _features.handler_for("no such request")
HANDLERS = {**_features._handlers, **_features._on_demand._handlers}
HANDLERS |= LinkRequests(mock.Mock(), mock.Mock(), mock.Mock()).handlers
TYPES = {op: get_type_hints(handler)["request"] for op, handler in HANDLERS.items()}
ARGUMENTS = [
    (op, field.name)
    for op, kind in TYPES.items()
    for field in dataclasses.fields(kind)
    if field.name != "peer"
]
REQUIRED = {
    **dict.fromkeys(("target", "text", "client", "pane", "id", "what", "entry", "name"), "x"),
    "choice": "allow",
    "dialog": "x",
    "latest": 1,
    "team": "x",
    "state": "idle",
    "targets": ["x"],
    "asked_at": 1,
    "seats": [],
    "session": "x",
    "candidates": [],
}
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(st.text(max_size=1), inner),
    max_leaves=6,
)


def line_for(op, arguments, **envelope):
    return json.dumps({"id": "a" * 32, "pid": 7, "op": op, "args": arguments, **envelope}).encode()


def handler_for(line, pid=None):
    return bind_handler(read_request(line, pid, print), HANDLERS.get)


def parsed(op, **arguments):
    [request] = handler_for(line_for(op, arguments)).args
    return request


def failure_of(line):
    with pytest.raises(Failure) as caught:
        handler_for(line)
    return caught.value.code, str(caught.value)


@pytest.mark.parametrize("op", TYPES)
def test_every_operation_takes_a_frozen_request(op):
    request = parsed(op, **REQUIRED)

    assert isinstance(request, Request)
    assert inspect.iscoroutinefunction(HANDLERS[op])
    with pytest.raises(dataclasses.FrozenInstanceError):
        request.peer = None


def test_no_argument_of_any_operation_takes_a_value_of_the_wrong_shape():
    for op, name in ARGUMENTS:
        code, message = failure_of(line_for(op, {**REQUIRED, name: [{"wrong": []}]}))
        assert code == "usage", (op, name)
        assert f"`{name}" in message


def test_each_flag_of_a_command_is_a_field_of_its_request_or_is_used_by_the_front_end():
    """Unknown arguments are ignored, so a field with another name would turn a flag off."""
    left_over = {
        f"{op} {name}"
        for op in TYPES.keys() & COMMANDS.keys()
        for argument in COMMANDS[op].arguments
        if (name := argument.name.strip("[]- ").lower().replace("-", "_"))
        not in {field.name for field in dataclasses.fields(TYPES[op])}
    }

    assert left_over == {
        *("send timeout", "wait timeout", "spawn timeout", "outbox id", "outbox to"),
        "send stdin",
        # The router takes this one, from the request `spawn_on_host`.
        "spawn host",
        "outbox text",
        "restore dismiss",
        *("spawn kind_or_preset", "spawn agent_args", "resume target_or_conversation_id"),
    }


def test_null_means_the_default_and_unknown_arguments_are_ignored():
    request = parsed("send", target="a", text="hi", now=None, deadline=5, from_a_later_release=[1])

    assert (request.target, request.text, request.now, request.wait) == ("a", "hi", False, False)
    assert (request.deadline, type(request.deadline)) == (5, float)


def test_lists_become_tuples_and_saved_panes():
    assert parsed("spawn", what="pi", args=["-a", "b"]).args == ("-a", "b")
    assert parsed("reseat", seats=[["s", "1", "0", "id", True]]).seats == (
        SavedPane("s", "1", "0", "id", shell=True),
    )


def test_text_that_was_not_utf_8_reaches_the_handler_which_says_so():
    assert parsed("send", target="a", text="caf\udce9").text == "caf\udce9"


def test_the_kernel_says_who_is_asking_and_no_argument_can():
    line = line_for("list", {"pid": 1, "request_id": "x", "peer": {}, "via": "mcp"})

    [request] = handler_for(line, 42).args

    assert (request.peer.pid, request.peer.request_id, request.peer.via) == (42, "a" * 32, "mcp")
    assert parsed("list").peer.pid == 7


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (line_for("send", {"target": "a"}), "the request lacks `text`"),
        (line_for("send", {"target": None, "text": ""}), "the request lacks `target`"),
        (line_for("send", {"target": 3, "text": ""}), "`target` must be text"),
        (line_for("stop", {"target": "a", "force": "false"}), "`force` must be true or false"),
        (line_for("stop", {"target": "a", "force": 1}), "`force` must be true or false"),
        (line_for("menu", {**REQUIRED, "page": True}), "`page` must be a whole number"),
        (line_for("wait", {**REQUIRED, "deadline": float("nan")}), "`deadline` must be a finite"),
        (line_for("wait", {**REQUIRED, "deadline": 10**400}), "`deadline` must be a finite"),
        (line_for("compose", {**REQUIRED, "targets": "ab"}), "`targets` must be a list"),
        (line_for("compose", {**REQUIRED, "targets": ["a", None]}), "`targets[1]` must be text"),
        (line_for("restore", {"variables": {"A": 1}}), "`variables.A` must be text"),
        (line_for("reseat", {"seats": [["s"]]}), "`seats[0]` must be a list of session, window"),
        (line_for("list", {"thread": 1}), "`thread` must be text"),
        (line_for("list", []), "`args` must be an object"),
        (line_for(["list"], {}), "`op` must be text"),
        (line_for("list", {}, id=None), "the request lacks `id`"),
        (b"[]", "`request` must be an object"),
        (b"list\n", "a request must be one line of JSON"),
        (b'"\xff"', "a request must be one line of JSON"),
        pytest.param(b"[" * 200_000, "a request must be one line of JSON", id="nested"),
    ],
)
def test_wrong_request_is_a_usage_error_that_names_the_cause(line, message):
    code, said = failure_of(line)

    assert (code, said[: len(message)]) == ("usage", message)


def test_unknown_operation_means_that_the_releases_differ():
    assert failure_of(line_for("teleport", {}))[0] == "version_mismatch"


@given(st.sampled_from(ARGUMENTS), ANY_JSON)
def test_any_value_is_taken_or_is_a_usage_error(argument, value):
    op, name = argument
    code = None
    try:
        parsed(op, **{**REQUIRED, name: value})
    except Failure as failure:
        code = failure.code
    assert code in (None, "usage")


def test_sidecar_refuses_wrong_requests_and_leaves_the_agent_alone(server):
    pane = composer.start(server)
    agent = server.agent(pane)

    for line in (
        line_for("stop", {"target": agent["id"], "force": "no"}),
        line_for("send", {"target": pane}),
        line_for("spawn", {"what": "fake"}, id="1"),
        b"{",
    ):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(server.format("#{TMUX_AGENTS_SOCKET}"))
            connection.sendall(line + b"\n")
            with connection.makefile() as answers:
                assert json.loads(answers.readline())["failure"][0] == "usage"

    assert [(each["id"], each["state"]) for each in server.json("list")["agents"]] == [
        (agent["id"], "idle")
    ]
    assert server.json("outbox")["messages"] == []
