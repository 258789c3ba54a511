"""The reset times and the agents' own waits, as their records give them."""

import pytest

from tmux_agents.agents.claude import transcript
from tmux_agents.agents.codex import rollout
from tmux_agents.core.conversation import Conversation, UsageLimit

THROTTLE = "API Error: Server is temporarily limiting requests (not your usage limit)"


def read(translate, *records):
    conversation = Conversation()
    for record in records:
        for entry in translate({"timestamp": "2026-12-31T05:44:22.768Z", **record}):
            conversation = conversation.after(entry)
    return conversation


def refusal(text="You've hit your limit", **quota):
    error = {"isApiErrorMessage": True, "apiErrorStatus": 429, "quotaLimits": quota}
    return {"type": "assistant", "message": {"content": text}, **error}


def notice(content):
    return {"type": "system", "subtype": "informational", "content": content}


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def window(used_percent, resets_at):
    return {"used_percent": used_percent, "resets_at": resets_at}


@pytest.mark.parametrize(
    ("record", "reason", "limit"),
    [
        (
            refusal(status="rejected", resetsAt=9, rateLimitType="seven_day"),
            "usage_limit",
            (9, None),
        ),
        (
            refusal(status="rejected", resetsAt=9, rateLimitType="seven_day_opus"),
            "usage_limit",
            (9, "opus"),
        ),
        (refusal("You've hit your limit · resets 3am"), "usage_limit", None),
        (refusal(status="rejected", resetsAt="soon"), "usage_limit", None),
        (refusal(THROTTLE), "rate_limit", None),
        (refusal(THROTTLE, status="allowed", resetsAt=9), "rate_limit", None),
    ],
)
def test_claude_records_a_time_only_for_a_plans_limit(record, reason, limit):
    conversation = read(transcript.translate, record)

    assert conversation.turn.reason == reason
    assert conversation.limit == (limit and UsageLimit(*limit))


@pytest.mark.parametrize(
    ("words", "waits", "is_cancelled"),
    [
        ("Usage limit reached again · set to continue automatically at 5:45am", True, False),
        ("Automatic continue cancelled · /rate-limit-options to wait again", False, True),
        ("Automatic continue was turned off · this task will not resume on its own", False, True),
        ("Automatic continue stopped after repeated usage-limit hits", False, False),
    ],
)
def test_claude_records_its_own_wait(words, waits, is_cancelled):
    begun = notice("Usage limit reached · set to continue automatically at 5:45am")

    conversation = read(transcript.translate, refusal(), begun, notice(words))

    assert conversation.has_own_wait == waits
    assert bool(conversation.wait_cancelled_at) == is_cancelled


@pytest.mark.parametrize(
    ("limits", "limit"),
    [
        (None, None),
        ({"primary": window(99.0, 5), "secondary": None}, None),
        ({"primary": window(100.0, None)}, None),
        ({"primary": window(100.0, 5), "secondary": window(40.0, 9)}, UsageLimit(5)),
        ({"primary": window(100.0, 9), "secondary": window(100, 5)}, UsageLimit(9)),
        ({"limit_id": "codex_spark", "primary": window(100.0, 5)}, UsageLimit(5, "spark")),
    ],
)
def test_codex_resets_when_its_last_full_window_does(limits, limit):
    count = event("token_count", rate_limits=limits)
    models = [{"type": "turn_context", "payload": {"model": name}} for name in ("spark", "next")]

    records = [event("task_started"), models[0], count, models[1]]

    assert read(rollout.translate, *records).limit == limit
    assert read(rollout.translate, count, event("task_started")).limit is None
