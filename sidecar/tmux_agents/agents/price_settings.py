"""Reads `[prices]` in config.toml."""

from __future__ import annotations

from dataclasses import dataclass, fields

from tmux_agents.agents.settings_file import SettingsTable
from tmux_agents.core.errors import BadSetting

_HIGHEST = 1_000_000


@dataclass(frozen=True)
class Price:
    """US dollars for a million tokens of each sort. None leaves the list price as it is."""

    input: float | None = None
    output: float | None = None
    cache_read: float | None = None
    cache_write: float | None = None
    cache_write_1h: float | None = None


def prices_in(top: SettingsTable) -> dict[str, Price]:
    if dotted := top.dotted_name("prices"):
        name, rest = dotted
        hint = f'put a name that has a dot in quotes, as in [prices."{name}.{rest}"]'
        raise BadSetting(("prices", name, rest), f"is not read as one model; {hint}")
    tables = top.named_tables("prices", [each.name for each in fields(Price)])
    return {
        model.strip(): Price(**{key: _dollars(table, key) for key in table.values})
        for model, table in tables.items()
    }


def _dollars(table: SettingsTable, key: str) -> float:
    value = table.values[key]
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < _HIGHEST:
        raise table.wrong(key, "must be dollars for a million tokens, without quotes, as in 2.5")
    return float(value)
