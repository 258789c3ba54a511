"""Writes the quotas as a tmux format, which is expanded once to give it the user's colours."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping

from tmux_agents.core.quoting import drawn, expanded_once
from tmux_agents.features.quotas.readings import Quota
from tmux_agents.features.quotas.reset_time import reset_time
from tmux_agents.features.quotas.thresholds import HIGH, NEARLY_FULL, threshold_reached
from tmux_agents.features.quotas.wording import share, window_name

_STYLES = {HIGH: "#{E:@agent-f-blocked}", NEARLY_FULL: "#{E:@agent-f-error}"}


def status_text(quotas: Iterable[Quota], names: Mapping[tuple[str, str], str]) -> str:
    """`names` has the name for each kind and account. A text that is not empty ends in a blank."""
    accounts = itertools.groupby(quotas, lambda quota: names[quota.kind, quota.account])
    return "".join(f"{_plain(name)} {' '.join(map(_window, own))} " for name, own in accounts)


def _window(quota: Quota) -> str:
    text = f"{window_name(quota.window_minutes, quota.model)} {share(quota.used_percent)}"
    if threshold := threshold_reached(quota.used_percent):
        return f"{_STYLES[threshold]}{_plain(f'{text} until {reset_time(quota)}')}#[default]"
    return _plain(text)


def _plain(text: str) -> str:
    return expanded_once(drawn(text))
