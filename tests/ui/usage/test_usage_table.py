import time

import pytest

from tmux_agents.core.text import width
from tmux_agents.ui.usage import progress
from tmux_agents.ui.usage.table import LIST_PRICES, money, usage_table


def row(key, cost, total=1050, unpriced=0):
    counts = {"input": total - 50, "cached": 400, "output": 50, "total": total}
    return {"key": key, **counts, "cost": cost, "unpriced": unpriced}


def lines_of(rows, columns, by="model", quotas=()):
    answer = {"by": by, "since": None, "rows": rows, "total": row("", 1234.5), "quotas": quotas}
    return [line for part in usage_table(answer, columns) for line in part]


def test_bars_show_the_cost_on_a_terminal_only():
    rows = [row("big", 30.0), row("half", 15.0), row("tiny", 0.00348)]
    assert lines_of(rows, 100) == [
        "MODEL  INPUT  CACHED  OUTPUT  TOTAL       COST",
        "big     1000     400      50   1050     $30.00  " + "█" * 30,
        "half    1000     400      50   1050     $15.00  " + "█" * 15,
        "tiny    1000     400      50   1050    $0.0035  ▏",
        "Total   1000     400      50   1050  $1,234.50",
        LIST_PRICES,
    ]
    assert lines_of(rows, None)[1] == "big     1000     400      50   1050     $30.00"


def test_bars_show_tokens_only_if_no_row_has_a_cost():
    for cost, cells in ((5.0, [30, 0]), (None, [10, 30])):
        lines = lines_of([row("first", cost, 1000), row("local", None, 3000)], 100)
        assert [line.count("█") for line in lines[1:3]] == cells
    assert (money(row("", None)), money(row("", 2.0, unpriced=1))) == ("?", "$2.00+")


@pytest.mark.parametrize("columns", [40, 63, 64, 80, 200])
def test_long_names_give_way_so_that_each_row_fits_with_its_bar(columns):
    key = "/srv/" + "日本語/" * 40 + "\x1b[31mshop\n"
    head, line, total, _ = lines_of([row(key, 1234.5)], columns, "repo")
    assert max(map(width, (head, line, total))) < columns
    assert "shop" in line
    assert line.isprintable()
    assert line.endswith("█")


def test_quotas_name_their_account_only_where_there_are_several():
    quota = {"window_minutes": 300, "used_percent": 42.5, "resets_at": time.time() + 3930}
    accounts = [("codex", "/a", None), ("codex", "/b", None), ("claude", "/c", "opus")]
    quotas = [{"kind": k, "account": a, "model": m, **quota} for k, a, m in accounts]

    assert lines_of([], None, quotas=quotas) == [
        "The agents' records have no model calls.",
        "",
        "codex:a 5h       42% used, resets in 1h05",
        "codex:b 5h       42% used, resets in 1h05",
        "claude opus 5h   42% used, resets in 1h05",
    ]
    assert "████▎·····" in lines_of([], 80, quotas=quotas)[-1]


@pytest.mark.parametrize(
    ("is_terminal", "is_wanted", "seconds", "shown"),
    [
        (True, False, 1, "\rReading the agents' records: 25% of 4 MB\x1b[K\r\x1b[K"),
        (False, True, 1, "Reading the agents' records: 25% of 4 MB\n"),
        (False, False, 1, ""),
        (True, False, 0.1, ""),
    ],
)
def test_progress_shows_on_a_long_scan_and_leaves_no_trace(
    capsys, monkeypatch, is_terminal, is_wanted, seconds, shown
):
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    monkeypatch.setattr(progress.time, "monotonic", lambda: 0)
    meter = progress.ScanProgress(is_wanted=is_wanted)
    monkeypatch.setattr(progress.time, "monotonic", lambda: seconds)
    meter.show(1_000_000, 4_000_000)
    meter.close()
    assert capsys.readouterr().err == shown
