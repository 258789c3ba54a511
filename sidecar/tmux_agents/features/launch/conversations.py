"""Finding past conversations in the agents' config folders."""

from __future__ import annotations

import heapq
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tmux_agents.agents.adapter import PastConversation
from tmux_agents.agents.config_dirs import ConfigDir
from tmux_agents.core.conversation import Conversation, RunDetails
from tmux_agents.core.errors import Failure
from tmux_agents.core.text import as_path
from tmux_agents.store.agent_rows import StoredAgent

# It becomes the value of a flag.
_ANY_ID = re.compile(r"\w[\w.:-]{0,199}")


@dataclass(frozen=True)
class Resumable:
    config_dir: ConfigDir
    past: PastConversation
    updated: float
    # The last agent of ours that had it.
    agent: StoredAgent | None

    @property
    def details(self) -> RunDetails:
        """Its last model, effort and permissions. The agent can know of a later change."""
        noted, info = self.past.conversation.noted, self.agent.info if self.agent else None
        return (
            RunDetails(None, info.model, info.effort, info.permissions).over(noted)
            if info
            else noted
        )


def recent(config_dirs: Sequence[ConfigDir], exited: Sequence[StoredAgent]) -> Iterator[Resumable]:
    """Yield each conversation once, the latest first. A file is opened only when it is reached."""
    files = [
        (at, path, config_dir) for config_dir in config_dirs for at, path in _files(config_dir, "*")
    ]
    files.sort(key=lambda file: file[:2], reverse=True)
    opened = filter(None, (_opened(config_dir, path, at, exited) for at, path, config_dir in files))
    latest = {row.info.conversation_id: row for row in reversed(exited)}
    unread = [_remembered(config_dirs, row) for row in latest.values()]
    known = sorted(filter(None, unread), key=lambda found: -found.updated)
    # A conversation can have several files, of which the latest is the one that goes on.
    listed: set[tuple[str, str, str]] = set()
    for found in heapq.merge(opened, known, key=lambda found: -found.updated):
        # Read from its record where it has one, since that says what it was about.
        is_on_disk = not found.past.path and any(_files(found.config_dir, found.past.id))
        key = (found.config_dir.profile.kind, found.config_dir.home, found.past.id)
        if not (is_on_disk or found.past.is_scripted) and key not in listed:
            listed.add(key)
            yield found


def find(target: str, config_dirs: Sequence[ConfigDir], exited: Sequence[StoredAgent]) -> Resumable:
    """Find a conversation by an exited agent's name or id, or by its own id."""
    wanted = target.strip().lower()
    agent = next((row for row in exited if wanted in (row.info.id, row.info.name.lower())), None)
    if agent and agent.info.remote:
        cause = f"{agent.info.name} ran behind {agent.info.remote}, where its conversation is"
        raise Failure("not_found", f"{cause}; resume it there")
    if agent and not agent.info.conversation_id:
        raise Failure("not_found", f"{agent.info.name} had no conversation that we know of")
    conversation = (agent and agent.info.conversation_id) or target.strip()
    # A UUID may be typed in capitals, and other ids mix the cases.
    spelled = [
        (config_dir, name)
        for config_dir in config_dirs
        for name in dict.fromkeys((conversation, conversation.lower()))
        if config_dir.profile.adapter and re.fullmatch(config_dir.profile.adapter.id_form, name)
    ]
    for config_dir, name in spelled:
        for updated, path in sorted(_files(config_dir, name), reverse=True):
            if found := _opened(config_dir, path, updated, [agent] if agent else exited):
                return found
    agent = agent or next((row for row in exited if row.info.conversation_id == conversation), None)
    if agent and (found := _remembered(config_dirs, agent)):
        return found
    hint = "`list --all` shows the exited, and --kind takes an id that only its agent knows"
    if not spelled:
        raise Failure(
            "not_found", f"{target!r} is no exited agent and no conversation's id; {hint}"
        )
    raise Failure(
        "not_found", f"conversation {conversation} is not on disk; it may have had no turn"
    )


def find_of_kind(
    target: str,
    kind: str,
    here: str,
    config_dirs: Sequence[ConfigDir],
    exited: Sequence[StoredAgent],
) -> Resumable:
    """Find one of this kind. If its files cannot be read, trust the id and use `here`."""
    own = [config_dir for config_dir in config_dirs if config_dir.profile.kind == kind.lower()]
    if not own:
        kinds = ", ".join(dict.fromkeys(config_dir.profile.kind for config_dir in config_dirs))
        raise Failure("not_found", f"{kind!r} is no kind that can be resumed; use one of {kinds}")
    wanted = target.strip()
    try:
        return find(wanted, own, [row for row in exited if row.info.kind == kind.lower()])
    except Failure:
        is_agent = any(wanted.lower() in (row.info.id, row.info.name.lower()) for row in exited)
        if is_agent or own[0].is_complete or not _ANY_ID.fullmatch(wanted):
            raise
    return Resumable(own[0], PastConversation(wanted, "", here, Conversation()), 0, None)


def _files(config_dir: ConfigDir, conversation: str) -> Iterator[tuple[float, str]]:
    adapter = config_dir.profile.adapter
    return adapter.conversations(config_dir.home, conversation) if adapter else iter(())


def _remembered(config_dirs: Sequence[ConfigDir], agent: StoredAgent) -> Resumable | None:
    """Without reading files, make one from the id that the launch line or a hook gave."""
    info = agent.info
    config_dir = next((each for each in config_dirs if each.profile.kind == info.kind), None)
    conversation = info.conversation_id or ""
    if (
        config_dir is None
        or config_dir.is_complete
        or info.remote
        or not _ANY_ID.fullmatch(conversation)
    ):
        return None
    return Resumable(
        config_dir, PastConversation(conversation, "", info.cwd, Conversation()), info.since, agent
    )


def _opened(
    config_dir: ConfigDir, path: str, updated: float, exited: Sequence[StoredAgent]
) -> Resumable | None:
    assert config_dir.profile.adapter is not None
    past = config_dir.profile.adapter.past(config_dir.home, path)
    if past is None:
        return None
    agent = next((row for row in exited if row.info.conversation_id == past.id), None)
    return Resumable(config_dir, replace(past, cwd=as_path(past.cwd)), updated, agent)
