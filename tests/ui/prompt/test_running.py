"""How the prompt ends when its process is told to."""

import signal

from tmux_agents.ui.prompt.running import closing_on_signals


def test_second_signal_does_not_interrupt_closing_and_the_caller_gets_the_first():
    happened = []

    def close():
        happened.append("closing")
        signal.raise_signal(signal.SIGTERM)

    before = signal.signal(signal.SIGHUP, lambda *_: happened.append("caller's handler"))
    try:
        with closing_on_signals(close):
            signal.raise_signal(signal.SIGHUP)
            happened.append("draft kept")
    finally:
        signal.signal(signal.SIGHUP, before)

    assert happened == ["closing", "draft kept", "caller's handler"]
