from tmux_agents.core.recipe import picked


def test_flags_are_picked_with_their_values():
    flags = ["-s", "-c sandbox_mode", "--deny ..."]
    line = "-c a=1 -c sandbox_mode=x -s y prompt --deny A B --deny=C other -- -s z"
    assert " ".join(picked(flags, line.split())) == "-c sandbox_mode=x -s y --deny A B --deny=C"


def test_other_spellings_of_a_flag_are_picked():
    line = "--config mode=x --config=mode=y --config key=secret -sz -cmode=w"
    picks = picked(["-s", "-c mode"], line.split())
    assert " ".join(picks) == "-c mode=x -c mode=y -s z -c mode=w"
