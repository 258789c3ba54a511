"""Choosing, in the prompt, the agents that a message waits for."""

import pytest

from harness import board, wait_for
from harness.prompt import close, open_on, wait_closed
from harness.puppet import Puppet
from tmux_agents.ui.prompt.chain import Chain
from tmux_agents.ui.prompt.draft import Draft


@pytest.fixture
def agents(server):
    """`api` and `docs` are in a turn until they get a `1`. The prompt starts on `review`."""
    busy = [Puppet(server, name, "--prompt", "deploy") for name in ("api", "docs")]
    for agent in busy:
        server.wait_state(agent.pane, "blocked")
    return [*busy, Puppet(server, "review", "--prompt", "hello")]


def pick(terminal, row, shown):
    terminal.keys("C-q")
    terminal.wait_text("Send after:")
    terminal.text(row)
    terminal.keys("Enter")
    terminal.wait_text(shown)


def last_message(server):
    message = server.json("outbox")["messages"][-1]
    return message["to"], message["status"], message["after"]


def test_chain_is_kept_only_as_long_as_the_text(tmp_path):
    chain = Chain({"id-1": "api"}, with_reply=True)
    Draft(str(tmp_path)).keep("text", ["review"], Chain())

    Draft(str(tmp_path)).keep("text", ["review"], chain)
    assert Draft(str(tmp_path)).chain == chain

    Draft(str(tmp_path)).keep("", ["review"], chain)
    Draft(str(tmp_path)).keep("other", ["review"], Chain())
    assert Draft(str(tmp_path)).chain == Chain()


@pytest.mark.parametrize("damaged", ["", "[]", '{"after": 3, "with_reply": true}', "{"])
def test_damaged_chain_loses_no_text(tmp_path, damaged):
    (tmp_path / "draft.md").write_text("text")
    (tmp_path / "draft-after.json").write_text(damaged)

    assert (Draft(str(tmp_path)).text, Draft(str(tmp_path)).chain) == ("text", Chain())


def test_taking_out_the_last_agent_takes_out_the_replies():
    assert Chain({"id-1": "api"}, with_reply=True).toggled({"id-1": "renamed"}) == Chain()


@pytest.mark.slow
@pytest.mark.every_tmux
def test_message_goes_after_the_chosen_agents_with_their_replies(server, agents):
    *busy, review = agents
    terminal = server.attach()
    open_on(terminal, "To: review")
    terminal.wait_text("^Q after")
    terminal.text("Compare")

    pick(terminal, "all of", "After: api, docs")
    terminal.wait_text("Ctrl-Q again adds their replies")
    pick(terminal, "replies", "After, with replies: api, docs")
    terminal.keys("Enter")

    wait_closed(terminal)
    assert last_message(server) == ("review", "held", ["api", "docs"])
    wait_for(lambda: "it waits for api, docs" in server.tmux("show-messages"))
    open_on(terminal)
    assert "After" not in terminal.screen()
    close(terminal)
    for agent in busy:
        server.keys(agent.pane, "1")
    for word in ("Compare", "api", "docs"):
        server.wait_text(review.pane, word, 20)


@pytest.mark.slow
def test_refusal_shows_and_the_draft_keeps_its_chain(server, agents):
    terminal = server.attach()
    open_on(terminal, "To: review")
    terminal.text("Compare")
    pick(terminal, "docs", "After: docs")
    pick(terminal, "recipient", "After: docs, review")
    terminal.keys("Enter")
    terminal.wait_text("circle: review after review")
    pick(terminal, "recipient", "Ctrl-Q again")
    close(terminal)
    server.cli("stop", "docs")

    open_on(terminal, "After: docs (exited)")
    terminal.keys("Enter")
    terminal.wait_text("docs has exited")
    assert "Compare" in terminal.screen()
    pick(terminal, "api", "After: docs (exited), api")
    pick(terminal, "exited", "After: api")
    terminal.keys("Enter")

    wait_closed(terminal)
    assert last_message(server) == ("review", "held", ["api"])
    assert len(server.json("outbox", "review")["messages"]) == 2


@pytest.mark.slow
def test_small_client_shows_the_chain_and_ctrl_n_clears_it(server, agents):
    terminal = server.attach(30, 14)
    open_on(terminal, "To: review")
    pick(terminal, "api", "After: api")
    terminal.text("Compare")
    terminal.wait_text("Compare")
    assert "After: api" in terminal.screen()

    terminal.keys("C-n")

    board.wait_gone(terminal, "After")


@pytest.mark.slow
def test_prompt_that_the_board_opens_chains_too(server, agents):
    terminal = board.open_popup(server)
    terminal.keys("s")
    terminal.wait_text("To: api", 30)
    pick(terminal, "docs", "After: docs")
    terminal.text("Later")
    terminal.keys("Enter")

    wait_for(lambda: last_message(server) == ("api", "held", ["docs"]), explain=terminal.screen)


@pytest.mark.slow
def test_kept_draft_keeps_its_chain_while_an_earlier_message_is_sent(server):
    server.wait_state(Puppet(server, "api", "--prompt", "deploy").pane, "blocked")
    Puppet(server, "review")
    server.cli("send", "review", "earlier")
    terminal = server.attach()
    open_on(terminal, "To: review")
    terminal.text("Compare")
    terminal.keys("C-q")
    terminal.wait_text("Send after:")
    terminal.text("api")
    terminal.keys("Enter")
    terminal.wait_text("After: api")

    terminal.keys("Up")
    terminal.wait_text("earlier")
    terminal.keys("C-n")
    terminal.text("urgent")
    terminal.wait_text("urgent")
    terminal.keys("Enter")
    wait_closed(terminal)

    open_on(terminal)
    terminal.wait_text("Compare")
    assert "After: api" in terminal.screen()
