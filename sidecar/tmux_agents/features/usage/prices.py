"""Finds what a token costs, in the user's `[prices]` and in the list of genai-prices.

The library takes 0.1 ms to price one call, which is too slow for a long history. So this takes
only the rates from it. It is given no way to fetch newer prices.
"""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Mapping
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any, NamedTuple

from tmux_agents.agents.metering import CallSetting
from tmux_agents.agents.price_settings import Price

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

_LISTED_AS = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cache_read": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "cache_write_1h": "cache_write_1h_mtok",
    "web_search": "web_searches_kcount",
}
_LOCAL = re.compile(r"llama|lm.?studio|vllm|local|^oss$", re.IGNORECASE)
_USUAL = ("standard", "default")


class Rates(NamedTuple):
    """US dollars for one token or one search, in a call with more than `above` input tokens."""

    above: int
    input: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    output: float
    web_search: float


def load_price_list() -> None:
    """Do the slow import now. It takes a fifth of a second and 25 MiB."""
    import genai_prices.data  # noqa: F401


class PriceList:
    def __init__(self, own: Mapping[str, Price]) -> None:
        self._own = own
        self._known: dict[tuple[CallSetting, int], list[Rates]] = {}

    def rates(self, setting: CallSetting, at: float) -> list[Rates]:
        """Return a model's rates at this time, those for the largest calls first, or none."""
        model, provider, service, _ = setting
        info, moment = _find_model(model or "", provider), datetime.fromtimestamp(at, timezone.utc)
        # Anthropic calls it the speed, and OpenAI the tier.
        context = (
            {"speed": service, "service_tier": service}
            if service and service not in _USUAL
            else None
        )
        listed = info.get_prices(moment, context) if info else None
        if context:
            return _tiers(listed, self._own_price(model, provider))
        # Without a context, the library gives the same object for as long as a price holds.
        if (key := (setting, id(listed))) not in self._known:
            self._known[key] = _tiers(listed, self._own_price(model, provider))
        return self._known[key]

    def _own_price(self, model: str | None, provider: str | None) -> Price:
        model = (model or "").lower()
        names = (f"{provider}/{model}".lower(), model, model.rpartition("/")[2])
        return next((self._own[name] for name in names if name in self._own), Price())


@functools.cache
def _find_model(model: str, provider: str | None) -> ModelInfo | None:
    """Try the provider that the record names, and then the model's maker."""
    from genai_prices.data_snapshot import get_snapshot

    # A model on the user's own machine, or a variant such as `:free`, has not its maker's price.
    is_makers = not (_LOCAL.search(provider or "") or ":" in model)
    plain = model.lower().rpartition("/")[2].partition("[")[0]
    # Only Amazon Bedrock puts the maker and a dot before the name.
    seller = "aws" if "anthropic." in model else provider
    ways: list[tuple[str, str | None]] = [(model, seller)] if seller else []
    ways += [(model, None), (plain, None)] if is_makers else []
    for name, its_seller in ways:
        with contextlib.suppress(LookupError):
            return get_snapshot().find_provider_model(name, None, its_seller, None)[1]
    return None


def _tiers(listed: ModelPrice | None, own: Price) -> list[Rates]:
    prices: dict[str, Any] = {name: getattr(listed, key, None) for name, key in _LISTED_AS.items()}
    prices |= {name: value for name, value in vars(own).items() if value is not None}
    if listed is None and None in (own.input, own.output):
        return []
    starts = {tier.start for price in prices.values() for tier in getattr(price, "tiers", ())}
    return [_rates(prices, start) for start in sorted({-1, *starts}, reverse=True)]


def _rates(prices: Mapping[str, Any], above: int) -> Rates:
    def rate(name: str, otherwise: float = 0, per: float = 1e6) -> float:
        price = prices[name]
        if hasattr(price, "tiers"):
            passed = (tier.price for tier in reversed(price.tiers) if tier.start <= above)
            price = next(passed, price.base)
        return otherwise if price is None else float(price) / per

    given = rate("input")
    written = rate("cache_write", given)
    cache = rate("cache_read", given), written, rate("cache_write_1h", written)
    return Rates(above, given, *cache, rate("output"), rate("web_search", per=1e3))
