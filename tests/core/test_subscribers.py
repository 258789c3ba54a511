import pytest

from tmux_agents.core.subscribers import Subscribers


def test_every_subscriber_hears_each_event_in_the_order_of_subscribing():
    event, heard = Subscribers(), []
    event.subscribe(lambda word: heard.append(("first", word)))
    event.subscribe(lambda word: heard.append(("second", word)))

    event.announce("a")
    event.announce("b")

    assert heard == [("first", "a"), ("second", "a"), ("first", "b"), ("second", "b")]


def test_subscriber_that_fails_is_logged_and_stops_no_other(caplog):
    event, heard = Subscribers(), []
    event.subscribe(lambda word: 1 / 0)
    event.subscribe(heard.append)

    event.announce("a")

    assert heard == ["a"]
    assert "ZeroDivisionError" in caplog.text


def test_subscription_for_a_block_ends_with_it_even_after_a_failure():
    event, heard = Subscribers(), []

    def listen_and_fail():
        with event.subscribed(heard.append):
            event.announce("inside")
            raise KeyError

    with pytest.raises(KeyError):
        listen_and_fail()
    event.announce("after")

    assert heard == ["inside"]


def test_subscriber_that_leaves_during_an_event_makes_no_other_miss_it():
    event, heard = Subscribers(), []
    subscription = event.subscribed(lambda word: subscription.__exit__(None, None, None))
    subscription.__enter__()
    event.subscribe(heard.append)

    event.announce("a")

    assert heard == ["a"]
