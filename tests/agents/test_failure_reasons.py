"""The reason for a failed turn, from what each agent records."""

import json

import pytest

from tmux_agents.agents.claude import transcript as claude
from tmux_agents.agents.codex import rollout
from tmux_agents.agents.gemini import session as gemini
from tmux_agents.agents.opencode import message_format as opencode
from tmux_agents.agents.pi import session as pi
from tmux_agents.core.conversation import Ended


def reason(entries):
    [ended] = [entry for entry in entries if isinstance(entry, Ended)]
    return ended.reason


def codex_reason(info, message=""):
    error = {"message": message, "codex_error_info": info}
    payload = {"type": "task_complete", "error": error}
    return reason(rollout.translate({"type": "event_msg", "payload": payload}))


@pytest.mark.parametrize(
    ("status", "message", "expected"),
    [
        (400, "too long", "api_error"),
        (401, "bad key", "sign_in"),
        (429, "slow down", "rate_limit"),
        (429, "You exceeded your current quota", "usage_limit"),
        (503, "busy", "overloaded"),
        (529, "busy", "overloaded"),
    ],
)
def test_status_has_the_same_reason_for_every_agent(status, message, expected):
    body = json.dumps({"error": {"code": status, "message": message}})
    of_pi = {"role": "assistant", "stopReason": "error", "errorMessage": f"{status} {message}"}
    error = {"name": "APIError", "data": {"message": message, "statusCode": status}}
    of_claude = {
        "isApiErrorMessage": True,
        "apiErrorStatus": status,
        "message": {"content": message},
    }

    found = [
        reason(claude.translate({"type": "assistant", **of_claude})),
        codex_reason({"http_connection_failed": {"http_status_code": status}}, message),
        reason(gemini.translate({"type": "error", "content": f"[API Error: {body}]"})),
        reason(pi.translate({"type": "message", "message": of_pi})),
        reason(opencode.translate({"role": "assistant", "time": {"completed": 1}, "error": error})),
    ]

    assert found == [expected] * 5


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("unauthorized", "sign_in"),
        ("server_overloaded", "overloaded"),
        ("rate_limit_exceeded", "rate_limit"),
        ("usage_limit_exceeded", "usage_limit"),
        ("project_spend_limit_exceeded", "usage_limit"),
        ("internal_server_error", "api_error"),
        (None, "api_error"),
    ],
)
def test_codex_may_name_the_cause_in_a_word(word, expected):
    assert codex_reason(word) == expected
