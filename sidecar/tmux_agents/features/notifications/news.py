"""What the user has yet to hear about: when a change becomes news, and when it stops being so."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.states import State
from tmux_agents.features.notifications.settings import KINDS, NotifySettings

# News that comes within this many seconds goes out together.
BURST = 1.0
# A context warning also goes to someone who is looking at the pane, so it needs time to be read.
READING_TIME = 15.0
_TOLD_OF = (State.BLOCKED, State.ERROR, State.COMPLETE)


@dataclass(frozen=True)
class AgentUpdate:
    agent: AgentInfo
    # Names its last turn that ended.
    turn: str
    watched: bool


@dataclass(frozen=True)
class News:
    kind: str
    agent: AgentInfo
    at: float
    reminder: bool = False
    sent: bool = False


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
        self._news: dict[tuple[str, str], News] = {}

    @property
    def waiting(self) -> list[News]:
        """List the news that is neither seen nor dealt with, the most urgent and latest first."""
        return sorted(self._news.values(), key=lambda news: (KINDS.index(news.kind), -news.at))

    def review(
        self, updates: Collection[AgentUpdate], settings: NotifySettings, now: float
    ) -> list[News]:
        """Take in every live agent, and return what has just become news."""
        live = {each.agent.id: each for each in updates}
        self._known = {key: known for key, known in self._known.items() if key in live}
        self.warned &= live.keys()
        fresh = [
            news
            for each in updates
            for news in (self._of_state(each, settings, now), self._of_context(each, settings, now))
            if news and news.kind in settings.kinds
        ]
        self._news |= {(news.agent.id, news.kind): news for news in fresh}
        self._news = {
            key: replace(news, agent=each.agent)
            for key, news in self._news.items()
            if (each := live.get(news.agent.id)) and self._stands(news, each, now)
        }
        return [news for news in fresh if (news.agent.id, news.kind) in self._news]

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
        times += [news.at + READING_TIME for news in self._news.values() if news.kind == "context"]
        if settings.reminder and "blocked" in settings.kinds:
            owed = (known.blocked_at for known in self._known.values())
            times += [at + settings.reminder for at in owed if at is not None]
        return min((at for at in times if at > now), default=None)

    def _of_state(self, each: AgentUpdate, settings: NotifySettings, now: float) -> News | None:
        agent = each.agent
        standing, blocked = (agent.state, each.turn), agent.state is State.BLOCKED
        known = self._known.get(agent.id)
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

    def _stands(self, news: News, each: AgentUpdate, now: float) -> bool:
        agent = each.agent
        if news.kind == "context":
            return agent.id in self.warned and not (each.watched and now >= news.at + READING_TIME)
        seen = each.watched or (agent.state is State.COMPLETE and not agent.unseen)
        return agent.state == news.kind and not seen
