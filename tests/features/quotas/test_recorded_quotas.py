"""The quotas that the ends of the agents' records give, without a sidecar."""

from dataclasses import asdict, replace

import pytest

from harness.quota_records import (
    WEEK,
    claude_refusal,
    claude_turn,
    codex_reading,
    codex_turn,
    line,
    window,
    write_rollout,
    write_transcript,
)
from tmux_agents.agents.config_dirs import ConfigDir
from tmux_agents.agents.profiles import load_profiles
from tmux_agents.features.quotas.recorded import recorded_quotas
from tmux_agents.features.quotas.wording import share, time_left, window_name

NOW = 1_800_000_000
SOON = NOW + 3600


@pytest.fixture(scope="module")
def profiles(tmp_path_factory):
    return load_profiles(tmp_path_factory.mktemp("profiles"))[0]


@pytest.fixture
def shares(profiles, tmp_path):
    def read(kind="codex", now=NOW):
        quotas = recorded_quotas([ConfigDir(profiles[kind], str(tmp_path), chosen=True)], now)
        return {window_name(q.window_minutes, q.model): q.used_percent for q in quotas}

    return read


def test_each_folder_is_one_account(profiles, tmp_path):
    write_rollout(tmp_path / "a", "1", codex_reading(NOW - 9, window(42.5, SOON)))
    write_transcript(tmp_path / "b", "1", claude_refusal(NOW - 9, SOON))
    first = ConfigDir(profiles["codex"], str(tmp_path / "a"), chosen=True)
    alias = replace(first, profile=replace(first.profile, kind="wrapper"))
    others = [ConfigDir(profile, str(tmp_path / "b"), chosen=True) for profile in profiles.values()]

    codex, claude = recorded_quotas([first, alias, *others], NOW)

    assert asdict(codex) == {
        "kind": "codex",
        "account": str(tmp_path / "a"),
        "window_minutes": 300,
        "used_percent": 42.5,
        "resets_at": SOON,
        "model": None,
        "recorded_at": NOW - 9,
    }
    assert (claude.kind, claude.account, claude.used_percent) == ("claude", others[0].home, 100)


def test_latest_reading_of_each_window_counts_whatever_its_slot_or_file(shares, tmp_path):
    both = codex_reading(NOW - 90, window(10, SOON), window(20, SOON, WEEK))
    write_rollout(tmp_path, "1", both, codex_reading(NOW - 1, None))
    write_rollout(tmp_path, "2", codex_reading(NOW - 50, window(0, SOON, WEEK)))

    assert shares() == {"5h": 10, "week": 0}


def test_window_is_left_out_once_it_has_reset(shares, tmp_path):
    write_rollout(tmp_path, "1", codex_reading(NOW, window(90, SOON), window(5, SOON + 1, WEEK)))

    assert shares(now=SOON) == {"week": 5}


def test_limit_on_one_model_is_kept_apart_and_named(shares, tmp_path):
    write_rollout(
        tmp_path,
        "1",
        codex_reading(NOW - 3, window(10, SOON)),
        codex_reading(NOW - 2, window(20, SOON), limit_id="codex_x", limit_name="Spark"),
        codex_reading(NOW - 1, window(30, SOON), limit_id="codex_y"),
    )
    write_transcript(tmp_path, "1", claude_refusal(NOW, SOON, "seven_day_opus"))

    assert shares() == {"5h": 10, "Spark 5h": 20, "codex_y 5h": 30}
    assert shares("claude") == {"opus week": 100}


@pytest.mark.parametrize("padding", [0, 600_000])
def test_copy_in_a_fork_is_no_new_reading(shares, tmp_path, padding):
    write_rollout(tmp_path, "3", codex_reading(NOW - 60, window(70, SOON)))
    output = line("response_item", NOW - 30, payload={"output": "x" * padding})
    copied = [codex_turn(NOW - 30, "2"), output, codex_reading(NOW - 30, window(10, SOON))]
    write_rollout(tmp_path, "5", *copied, forked_from_id="1")
    assert shares() == {"5h": 70}

    own = [codex_turn(NOW - 29, "6"), codex_reading(NOW - 28, window(71, SOON))]
    write_rollout(tmp_path, "5", *copied, *own, forked_from_id="1")
    assert shares() == {"5h": 71}


def test_reading_that_is_recorded_again_without_a_call_is_no_new_one(shares, tmp_path):
    first, again = (codex_reading(at, window(50, SOON)) for at in (NOW - 60, NOW))
    write_rollout(tmp_path, "1", first, again)
    write_rollout(tmp_path, "2", codex_reading(NOW - 30, window(70, SOON)))
    assert shares() == {"5h": 70}

    again["payload"]["info"] = {"total_token_usage": {"total_tokens": 1050}}
    write_rollout(tmp_path, "1", first, again)
    assert shares() == {"5h": 50}


def test_reading_from_before_the_clock_was_set_back_gives_way(shares, tmp_path):
    write_rollout(tmp_path, "1", codex_reading(NOW + 600, window(10, SOON)))
    write_rollout(tmp_path, "2", codex_reading(NOW, window(11, SOON)))

    assert shares() == {"5h": 11}


@pytest.mark.parametrize("odd", ["50", None, True, -1, float("nan"), float("inf"), 10**400, [], {}])
def test_odd_values_leave_the_last_good_reading(shares, tmp_path, odd):
    windows = [window(odd, SOON), window(9, odd), window(9, SOON, odd), window(9, 2**47), odd]
    later = [codex_reading(NOW, each) for each in windows]
    write_rollout(tmp_path, "1", codex_reading(NOW - 5, window(42, SOON)), *later)
    write_transcript(tmp_path, "1", claude_refusal(NOW, odd), claude_refusal(NOW, SOON, odd))

    assert (shares(), shares("claude")) == ({"5h": 42}, {})


def test_refusal_stands_until_a_later_turn_of_a_covered_model_gets_a_reply(shares, tmp_path):
    refusals = claude_refusal(NOW - 51, SOON), claude_refusal(NOW - 50, SOON, "seven_day_opus")
    write_transcript(tmp_path, "1", *refusals)
    write_transcript(tmp_path, "2", *claude_turn(NOW - 60, NOW - 40))
    assert shares("claude") == {"5h": 100, "opus week": 100}

    write_transcript(tmp_path, "3", *claude_turn(NOW - 30, NOW - 20, "claude-sonnet-5-6"))
    assert shares("claude") == {"opus week": 100}


def test_lifted_limit_stays_lifted_while_the_next_turn_runs(shares, tmp_path):
    served, next_prompt = claude_turn(NOW - 30, NOW - 20), claude_turn(NOW - 9, NOW)[0]
    write_transcript(tmp_path, "1", claude_refusal(NOW - 50, SOON), *served, next_prompt)
    assert shares("claude") == {}


def test_words_for_windows_shares_and_resets():
    names = [window_name(minutes) for minutes in (90, 300, 1440, 4320, WEEK)]
    assert names == ["90m", "5h", "day", "3d", "week"]
    assert share(99.9) == "99%"
    assert [time_left(NOW + s, NOW) for s in (720, 3900, 273_600)] == ["12m", "1h05", "3d4h"]
