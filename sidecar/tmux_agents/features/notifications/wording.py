"""Putting news into words, for a narrow status line or for a notification."""

from __future__ import annotations

from collections.abc import Sequence

from tmux_agents.core.text import first_few, one_line, shorten
from tmux_agents.features.notifications.absence import Missed
from tmux_agents.features.notifications.news import Clash, News

_WORDS = {
    "blocked": "blocked",
    "error": "failed",
    "complete": "done",
    "context": "near full",
    "exited": "exited",
    "quota": "near quota",
    "overlap": "overlap",
    "shared": "shared dir",
}
_NAME_CELLS = 9
_LISTED = 5


def in_summary(waiting: Sequence[News], head: str | None) -> tuple[str, str]:
    """Give a short and a long form. The summary itself already describes the agent `head`."""
    others = [news for news in waiting if news.agent.id != head or news.is_warning]
    if not others:
        return "", ": ".join(filter(None, (_cause(waiting[0]), _subject(waiting[0]))))
    first = others[0]
    word = "/compact" if first.kind == "context" else _WORDS[first.kind]
    more = f" (+{len(others) - 1})" if others[1:] else ""
    short = f"{shorten(first.agent.name, _NAME_CELLS, keep_end=True)} {word}"
    short = first.quota.short if first.quota else short
    return short, f"{_what(first)}{more} {_about(first)}".strip()


def in_notification(burst: Sequence[News]) -> tuple[str, str]:
    """Give a title and a body, each on one line."""
    states, told = [n for n in burst if not n.told], [n for n in burst if n.told]
    if states and told:
        title, body = in_notification(states)
        body = "; ".join([shorten(body, 80), *(f"{_what(n)}: {_about(n)}" for n in told)])
    elif len(burst) == 1:
        title, body = _what(burst[0]), _about(burst[0])
    else:
        title = _counted([(news.kind, news.agent.name) for news in burst])
        body = ", ".join(map(_what, burst[:_LISTED]))
        body += ", …" if len(burst) > _LISTED else ""
    return shorten(one_line(title), 80), shorten(one_line(body), 200)


def after_absence(missed: Sequence[Missed]) -> tuple[str, str]:
    """Give a short and a long form."""
    groups = _grouped(missed)
    word, names = groups[0]
    rest = len(missed) - len(names)
    short = f"away: {len(names)} {word}" + (f" +{rest}" if rest else "")
    named = ", ".join(f"{' '.join(names)} {word}" for word, names in groups)
    return short, f"while away: {named if len(missed) <= 2 else _counted(missed)}"


def _grouped(happened: Sequence[Missed]) -> list[tuple[str, list[str]]]:
    groups = ((_WORDS[kind], [name for k, name in happened if k == kind]) for kind in _WORDS)
    return [(word, names) for word, names in groups if names]


def _counted(happened: Sequence[Missed]) -> str:
    return ", ".join(f"{len(names)} {word}" for word, names in _grouped(happened))


def _what(news: News) -> str:
    agent = news.agent
    if news.kind == "context":
        share = f"{agent.context_percent}%" if agent.context_percent else "nearly"
        return f"{agent.name} context {share} full, try /compact"
    if news.quota:
        return news.quota.title
    if news.clash:
        return f"{agent.name} {_clash_with(news.clash)}"
    reason = f" ({agent.reason})" if agent.reason else ""
    return f"{agent.name} {'still ' * news.reminder}{_WORDS[news.kind]}{reason}"


def _clash_with(clash: Clash) -> str:
    verb = "overlaps" if clash.kind == "overlap" else "shares its checkout with"
    return f"{verb} {first_few(clash.others)}"


def _cause(news: News) -> str:
    return ", ".join(filter(None, ("still waiting" if news.reminder else "", news.agent.reason)))


def _subject(news: News) -> str | None:
    return (news.kind == "error" and news.agent.detail) or news.agent.task


def _about(news: News) -> str:
    agent = news.agent
    if news.quota:
        return news.quota.body
    if news.clash:
        return first_few(news.clash.files) or agent.place
    return ": ".join(filter(None, (agent.place, _subject(news))))
