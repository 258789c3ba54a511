"""Reads the agents' records, newest first, and yields the conversations that have every term."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from tmux_agents.agents.config_dirs import ConfigDir
from tmux_agents.agents.speech import Speech, from_the_task, parsed
from tmux_agents.core.text import counted, first_few, headline, one_line
from tmux_agents.features.search.excerpt import excerpt_around
from tmux_agents.features.search.match import Match
from tmux_agents.features.search.query import Term, may_hold, terms_said
from tmux_agents.host.forked_work import map_in_two_processes
from tmux_agents.host.json_lines import parse
from tmux_agents.host.line_scan import Damage

# With fewer conversations, one process is about as fast.
_WORTH_A_FORK = 32


@dataclass(slots=True)
class _Conversation:
    id: str
    config_dir: ConfigDir
    speech: Speech
    # The modification time and the path of each of its records.
    records: list[tuple[float, str]] = field(default_factory=list)

    @property
    def time(self) -> float:
        return max(self.records)[0]

    @property
    def paths(self) -> list[str]:
        """The newest comes last."""
        return [path for _, path in sorted(self.records)]


class Scan:
    """One search. It keeps nothing of a conversation once it has moved on to the next."""

    def __init__(
        self,
        terms: Sequence[Term],
        config_dirs: Sequence[ConfigDir],
        *,
        under: str | None = None,
        is_cancelled: Callable[[], bool] = bool,
        may_fork: bool = False,
    ) -> None:
        """`under` limits it to a directory. `may_fork` needs a caller with no other threads."""
        self._may_fork = may_fork
        self._terms, self._config_dirs, self._is_cancelled = terms, config_dirs, is_cancelled
        # An agent may have recorded the directory with its links resolved, or without.
        self._roots = {os.path.abspath(under), os.path.realpath(under)} if under else None
        self._damage = Damage()

    @property
    def warnings(self) -> list[str]:
        """Say what the scan has had to pass over so far."""
        files, lines = sorted(self._damage.files), self._damage.lines
        warnings = []
        if files:
            what = counted(len(files), "record")
            warnings.append(
                f"skipped {what} of an unknown format or unreadable: {first_few(files)}"
            )
        if lines:
            what = counted(lines.total(), "damaged, unknown or oversized line")
            warnings.append(f"skipped {what} in {first_few(list(lines))}")
        return warnings

    def matches(self) -> Iterator[Match]:
        conversations = sorted(self._conversations(), key=lambda each: -each.time)
        is_shared = self._may_fork and len(conversations) >= _WORTH_A_FORK
        each_outcome = map_in_two_processes if is_shared else map
        for match, damage in each_outcome(self._outcome, conversations):
            if self._is_cancelled():
                return
            self._damage.add(damage)
            if match:
                yield match

    def _conversations(self) -> Iterable[_Conversation]:
        found: dict[tuple[type, str], _Conversation] = {}
        for config_dir in self._config_dirs:
            if adapter := config_dir.profile.adapter:
                speech = adapter.speech()
                self._damage.files.update(speech.unreadable(config_dir.home))
                for time, path in adapter.conversations(config_dir.home):
                    name = speech.conversation_id(path)
                    # Two kinds can share a folder, and one folder can have two names.
                    key = (type(adapter), name)
                    new = _Conversation(name, config_dir, speech)
                    found.setdefault(key, new).records.append((time, path))
        return found.values()

    def _outcome(self, conversation: _Conversation) -> tuple[Match | None, Damage]:
        damage = Damage()
        return self._match(conversation, damage), damage

    def _match(self, conversation: _Conversation, damage: Damage) -> Match | None:
        speech, paths = conversation.speech, list(dict.fromkeys(conversation.paths))
        opening = next(filter(None, map(speech.opening, reversed(paths))), None)
        if opening is None:
            # An agent that has just started may have written nothing yet.
            damage.files.update(filter(_has_content, paths))
            return None
        if opening.is_subagent or not self._is_in_scope(opening.cwd):
            return None
        excerpt = self._excerpt(speech, paths, damage)
        if excerpt is None:
            return None
        labels = speech.labels(conversation.config_dir.home, paths[-1])
        return Match(
            conversation_id=conversation.id,
            kind=conversation.config_dir.profile.kind,
            name=None,
            cwd=opening.cwd,
            branch=one_line(labels.branch or "") or None,
            time=int(conversation.time),
            title=headline(labels.title or "") or headline(_first_prompt(speech, paths)),
            excerpt=excerpt,
        )

    def _is_in_scope(self, cwd: str | None) -> bool:
        if self._roots is None:
            return True
        return any(f"{cwd}/".startswith(os.path.join(root, "")) for root in self._roots)

    def _excerpt(self, speech: Speech, paths: Sequence[str], damage: Damage) -> str | None:
        """Read until every term has been said, and quote the message that had most of them."""
        missing, best, most = set(self._terms), "", 0
        for line in speech.lines(paths, damage):
            if self._is_cancelled():
                break
            if not (may_hold(line, missing) and may_hold(speech.texts_of(line), missing)):
                continue
            record = parse(line)
            if record is None or not speech.is_known(record):
                damage.lines[paths[-1]] += 1
            elif said := speech.said_in(record):
                terms = terms_said(self._terms, said.text)
                if len(terms) > most:
                    best, most = said.text, len(terms)
                missing.difference_update(terms)
                if not missing:
                    return excerpt_around(self._terms, best)
        return None


def _first_prompt(speech: Speech, paths: Sequence[str]) -> str:
    messages = filter(None, map(speech.said_in, parsed(speech.lines(paths, Damage()))))
    return next((each.text for each in from_the_task(messages)), "")


def _has_content(path: str) -> bool:
    try:
        return os.path.getsize(path) > 0
    except OSError:
        return False
