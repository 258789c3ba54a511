"""Reads the quotas from the ends of the agents' newest records. This needs no sidecar."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence

from tmux_agents.agents.adapter import Adapter
from tmux_agents.agents.config_dirs import ConfigDir
from tmux_agents.core.conversation import Conversation, Ended
from tmux_agents.features.quotas.readings import AccountReadings, Quota
from tmux_agents.host.json_lines import parse
from tmux_agents.host.line_scan import end_of

# How many bytes are read from the end of each record, starting with the newest. The newest get
# more, since a long output of a tool may follow their last reading.
_ENDS = (*[512 << 10] * 3, *[48 << 10] * 37)
# A record that is older than this many seconds has no window that is still open.
_OLDEST = 32 * 86400


def recorded_quotas(config_dirs: Sequence[ConfigDir], now: float) -> list[Quota]:
    """Return the latest reading of each window that has not reset yet."""
    quotas = []
    for account, adapter in accounts_in(config_dirs):
        for conversation in newest_conversations(adapter, account.account, now):
            account.take_in(conversation, now)
        quotas += account.quotas(now)
    return quotas


def accounts_in(config_dirs: Sequence[ConfigDir]) -> list[tuple[AccountReadings, Adapter]]:
    """A folder is one account, even if several kinds of agent use it."""
    found: dict[tuple[type, str], tuple[AccountReadings, Adapter]] = {}
    for each in config_dirs:
        if (adapter := each.profile.adapter) and adapter.quota_needle:
            account = AccountReadings(each.profile.kind, each.home)
            found.setdefault((type(adapter), each.home), (account, adapter))
    return list(found.values())


def newest_conversations(adapter: Adapter, home: str, now: float) -> Iterator[Conversation]:
    """Yield what the ends of a folder's newest records add up to, turn by turn.

    If none of them has a quota, this yields nothing.
    """
    recent = (each for each in adapter.conversations(home) if each[0] > now - _OLDEST)
    newest = (path for _, path in heapq.nlargest(len(_ENDS), recent))
    ends, needle = list(zip(newest, _ENDS, strict=False)), adapter.quota_needle
    if not any(needle and needle in end_of(*end) for end in ends):
        return
    for path, length in ends:
        conversation, translate = Conversation(), adapter.translator(path)
        for record in filter(None, map(parse, end_of(path, length).split(b"\n"))):
            for entry in translate(record):
                conversation = conversation.after(entry)
                # A reply lifts an earlier refusal, and the next turn forgets that there was one.
                if isinstance(entry, Ended):
                    yield conversation
        yield conversation
