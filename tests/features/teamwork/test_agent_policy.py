import pytest
from hypothesis import given
from hypothesis import strategies as st

from tmux_agents.core.errors import Failure
from tmux_agents.core.mcp import AgentPolicy
from tmux_agents.core.message import USER, Message
from tmux_agents.features.teamwork import agent_policy
from tmux_agents.features.teamwork.agent_policy import Caller

ANN, BOLD = Caller("a", "ann"), Caller("b", "bold", skips=True)


def limited(exchange, most=3):
    """Whether a is refused b, after such as "ab ba -a": from and to, with - for a person."""
    recent = [
        Message("id", to, to, USER, 0, sender_id=None if sender == "-" else sender)
        for sender, to in exchange.split()
    ]
    try:
        agent_policy.check_rate(AgentPolicy(max_messages=most), ANN, "b", recent)
    except Failure as failure:
        return failure.code == "rate_limited" and "mcp.max_messages" in str(failure)
    return False


def test_only_a_skipping_caller_or_the_setting_reaches_a_skipping_agent():
    for caller in (ANN, BOLD):
        agent_policy.check_reach(AgentPolicy(), caller, "x", target_skips=False)
    agent_policy.check_reach(AgentPolicy(), BOLD, "x", target_skips=True)
    agent_policy.check_reach(AgentPolicy(allow_escalation=True), ANN, "x", target_skips=True)
    with pytest.raises(Failure, match=r"x skips.*mcp\.allow_escalation"):
        agent_policy.check_reach(AgentPolicy(allow_spawn=True), ANN, "x", target_skips=True)


def test_an_agents_own_flags_count_as_escalation():
    agent_policy.check_arguments(AgentPolicy(), BOLD)
    agent_policy.check_arguments(AgentPolicy(allow_escalation=True), ANN)
    with pytest.raises(Failure, match=r"mcp\.allow_escalation"):
        agent_policy.check_arguments(AgentPolicy(allow_spawn=True), ANN)


def test_spawning_needs_its_setting_and_room():
    agent_policy.check_spawn(AgentPolicy(allow_spawn=True), 3)
    with pytest.raises(Failure, match=r"mcp\.allow_spawn"):
        agent_policy.check_spawn(AgentPolicy(allow_escalation=True), 0)
    with pytest.raises(Failure, match=r"mcp\.max_spawned"):
        agent_policy.check_spawn(AgentPolicy(allow_spawn=True), 4)


@pytest.mark.parametrize(("allowed", "parent"), [(False, "b"), (True, "a"), (True, None)])
def test_stopping_needs_the_setting_and_ones_own_child(allowed, parent):
    agent_policy.check_stop(AgentPolicy(allow_spawn=True), BOLD, "x", "b")
    with pytest.raises(Failure, match=r"mcp\.allow_spawn"):
        agent_policy.check_stop(AgentPolicy(allow_spawn=allowed), BOLD, "x", parent)


@pytest.mark.parametrize(
    ("exchange", "refused"),
    [
        ("ab ba", False),
        ("ab ba ab", True),
        ("ba ba ba", True),
        ("ab ba ab -a", False),
        ("ab ba ab -b ab ba", False),
        ("-a ab ba ab", True),
    ],
)
def test_rate_counts_both_directions_since_a_person_last_spoke(exchange, refused):
    assert limited(exchange) == refused


@given(st.lists(st.sampled_from(["ab", "ba", "ac", "ca", "bc", "cb", "-c"])), st.integers(1, 5))
def test_messages_to_or_from_a_third_agent_change_nothing(exchange, most):
    between = sum(pair in ("ab", "ba") for pair in exchange)
    assert limited(" ".join(exchange), most) == (between >= most)
