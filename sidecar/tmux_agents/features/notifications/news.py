"""What the user has yet to hear about: when a change becomes news, and when it stops being so."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.host_names import HOST_DOWN
from tmux_agents.core.states import State
from tmux_agents.features.notifications.settings import KINDS, NotifySettings

# News that comes within this many seconds goes out together.
BURST = 1.0
# A warning also goes to someone who is looking at the pane, so it needs time to be read.
READING_TIME = 15.0
_TOLD_OF = (State.BLOCKED, State.ERROR, State.COMPLETE)


@dataclass(frozen=True)
class AgentUpdate:
    agent: AgentInfo
    # Names its last turn that ended.
    turn: str
    watched: bool


@dataclass(frozen=True)
class Clash:
    """An agent's worktree overlaps another, or it shares its checkout with other agents."""

    # This is `overlap` or `shared`.
    kind: str
    # What it can be withdrawn by.
    key: tuple[str, ...]
    agent_id: str
    # The other worktree's branch, or the other agents' names.
    others: tuple[str, ...]
    files: tuple[str, ...] = ()


@dataclass(frozen=True)
class QuotaWarning:
    """Much of an account's allowance is used. `agent_id` is the agent that recorded this."""

    key: tuple[str, ...]
    agent_id: str
    title: str
    # Takes the title's place in a narrow summary.
    short: str
    body: str
    # What the user's command gets.
    fields: Mapping[str, object]


@dataclass(frozen=True)
class News:
    kind: str
    agent: AgentInfo
    at: float
    reminder: bool = False
    sent: bool = False
    clash: Clash | None = None
    quota: QuotaWarning | None = None

    @property
    def key(self) -> tuple[str, ...]:
        return self.told.key if self.told else (self.agent.id, self.kind)

    @property
    def told(self) -> Clash | QuotaWarning | None:
        """What another feature has told the notifier, if that is where this news is from."""
        return self.clash or self.quota

    @property
    def is_warning(self) -> bool:
        """Whether it is about something other than the agent's state."""
        return self.kind == "context" or self.told is not None


@dataclass
class _Known:
    first_seen: float
    standing: tuple[State, str]
    # What a reminder counts from, while one is owed.
    blocked_at: float | None = None


class NewsTracker:
    def __init__(self, warned: Iterable[str] = ()) -> None:
        # The agents whose context is past the warning.
        self.warned = set(warned)
        self._known: dict[str, _Known] = {}
        self._news: dict[tuple[str, ...], News] = {}
        self._told: dict[tuple[str, ...], Clash | QuotaWarning] = {}
        # When more urgent news last kept the clashes and the quotas out of the summary.
        self._hidden_at = 0.0
        self._watched: set[str] = set()
        self._began: float | None = None

    @property
    def waiting(self) -> list[News]:
        """List the news that is neither seen nor dealt with, the most urgent and latest first."""
        return sorted(self._news.values(), key=lambda news: (KINDS.index(news.kind), -news.at))

    def add(self, told: Clash | QuotaWarning) -> None:
        """Let the next review make it news."""
        self._told[told.key] = told

    def withdraw(self, key: tuple[str, ...]) -> bool:
        """Return whether there was such a clash or warning."""
        return bool(self._told.pop(key, None) or self._news.pop(key, None))

    def review(
        self, updates: Collection[AgentUpdate], settings: NotifySettings, now: float
    ) -> list[News]:
        """Take in every live agent, and return what has just become news."""
        live = {each.agent.id: each for each in updates}
        self._began = self._began or now
        self._known = {key: known for key, known in self._known.items() if key in live}
        self.warned &= live.keys()
        self._watched = {each.agent.id for each in updates if each.watched}
        fresh = [
            news
            for each in updates
            for news in (self._of_state(each, settings, now), self._of_context(each, settings, now))
            if news and news.kind in settings.kinds
        ]
        told, self._told = self._told.values(), {}
        fresh += [_news_of(t, live[t.agent_id].agent, now) for t in told if t.agent_id in live]
        if _is_urgent(self._news.values()):
            self._hidden_at = now
        self._news |= {news.key: news for news in fresh}
        self._news = {
            key: _brought_up_to_date(news, live.get(news.agent.id))
            for key, news in self._news.items()
            if self._stands(news, live.get(news.agent.id), now)
        }
        return [news for news in fresh if news.key in self._news]

    def take_burst(self, now: float) -> list[News]:
        """Hand over the news that is to be sent now. Nothing is returned twice."""
        unsent = [news for news in self.waiting if not news.sent]
        if all(0 <= now - news.at < BURST for news in unsent):
            return []
        self._news = {key: replace(news, sent=True) for key, news in self._news.items()}
        return unsent

    def next_review(self, settings: NotifySettings, now: float) -> float | None:
        """Give the next time at which something changes without any new event."""
        times = [news.at + BURST for news in self._news.values() if not news.sent]
        read = (news for news in in_sight(self.waiting) if self._is_watched(news))
        times += [self._read_by(news) for news in read if news.is_warning]
        if settings.reminder and "blocked" in settings.kinds:
            owed = (known.blocked_at for known in self._known.values())
            times += [at + settings.reminder for at in owed if at is not None]
        return min((at for at in times if at > now), default=None)

    def _of_state(self, each: AgentUpdate, settings: NotifySettings, now: float) -> News | None:
        agent = each.agent
        standing, blocked = (agent.state, each.turn), agent.state is State.BLOCKED
        known = self._known.get(agent.id)
        if known is None and agent.host and agent.since >= int(self._began or now):
            # It may have started, and come to this, while its host could not be reached.
            known = self._known[agent.id] = _Known(self._began or now, (State.UNKNOWN, ""))
        if known is None:
            # A reminder that is overdue was an earlier sidecar's to give.
            owed = blocked and now < agent.since + (settings.reminder or 0)
            self._known[agent.id] = _Known(now, standing, agent.since if owed else None)
            return None
        # A screen that cannot be read for a while does not make the same dialog new.
        if agent.state in (State.UNKNOWN, State.PAUSED):
            return None
        if standing != known.standing:
            known.standing, known.blocked_at = standing, now if blocked else None
            is_news = agent.state in _TOLD_OF and agent.since >= int(known.first_seen)
            return News(str(agent.state), agent, now) if is_news else None
        since = known.blocked_at
        if since is None or not settings.reminder or now < since + settings.reminder:
            return None
        known.blocked_at = now if each.watched else None
        return News("blocked", agent, now, reminder=True)

    def _of_context(self, each: AgentUpdate, settings: NotifySettings, now: float) -> News | None:
        agent, percent = each.agent, each.agent.context_percent
        # Not knowing is no drop, but a cleared conversation has no figure until its first turn.
        cleared = percent is None and agent.state is State.IDLE and agent.task is None
        limit = settings.context
        if limit is None or cleared or (percent is not None and percent < limit):
            self.warned.discard(agent.id)
        elif percent is not None and agent.id not in self.warned:
            self.warned.add(agent.id)
            return News("context", agent, now)
        return None

    def _read_by(self, news: News) -> float:
        return max(news.at, self._hidden_at if news.told else 0) + READING_TIME

    def _is_watched(self, news: News) -> bool:
        """A quota belongs to no pane, so a look at any agent counts."""
        return bool(self._watched) if news.quota else news.agent.id in self._watched

    def _stands(self, news: News, each: AgentUpdate | None, now: float) -> bool:
        if each is None:
            # A quota is told only once, so it must go out even if its agent has just exited.
            return news.quota is not None and not news.sent
        agent = each.agent
        if news.is_warning:
            is_true = news.told is not None or agent.id in self.warned
            return is_true and not (self._is_watched(news) and now >= self._read_by(news))
        if agent.reason == HOST_DOWN:
            # It will not be news again when the link is back, so it must go out now.
            return not news.sent
        seen = each.watched or (agent.state is State.COMPLETE and not agent.unseen)
        return agent.state == news.kind and not seen


def in_sight(waiting: Sequence[News]) -> list[News]:
    """Pick the news for the summary, where no clash or quota may push aside what is urgent."""
    is_hidden = _is_urgent(waiting)
    return [news for news in waiting if not (is_hidden and news.told)]


def _brought_up_to_date(news: News, each: AgentUpdate | None) -> News:
    is_known = each is not None and each.agent.reason != HOST_DOWN
    return replace(news, agent=each.agent) if each and is_known else news


def _news_of(told: Clash | QuotaWarning, agent: AgentInfo, now: float) -> News:
    if isinstance(told, Clash):
        return News(told.kind, agent, now, clash=told)
    return News("quota", agent, now, quota=told)


def _is_urgent(waiting: Iterable[News]) -> bool:
    return any(news.kind in ("blocked", "error") for news in waiting)
