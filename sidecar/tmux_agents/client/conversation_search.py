"""Searches conversations in this process, and adds what a running sidecar knows of their agents."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from tmux_agents.agents.config import load_config
from tmux_agents.agents.config_dirs import ConfigDir, find_config_dirs
from tmux_agents.client.sidecar_client import SidecarClient
from tmux_agents.core.errors import Failure
from tmux_agents.features.search.match import Match
from tmux_agents.features.search.query import terms_in
from tmux_agents.features.search.scan import Scan
from tmux_agents.host.paths import ServerPaths

_PATIENCE = 5.0


class ConversationSearch:
    """It starts no sidecar, and needs none."""

    def __init__(self, paths: ServerPaths, *, with_shell: bool = False) -> None:
        """`with_shell` adds the folders that the user's shell names, which a popup may lack."""
        config = load_config()
        self.warnings = list(config.problems)
        known: dict[str, Any] = {}
        try:
            sidecar, request = SidecarClient(paths), {"with_shell": with_shell}
            known = sidecar.ask_if_running("known_conversations", _PATIENCE, request) or {}
        except Failure as failure:
            self.warnings.append(f"the agents' names are missing: {failure}")
        self._agents = known.get("agents", {})
        self._config_dirs = find_config_dirs(config, os.environ, known.get("config_dirs", ()))

    def scan(
        self,
        query: str,
        *,
        kind: str | None = None,
        under: str | None = None,
        is_cancelled: Callable[[], bool] = bool,
        may_fork: bool = False,
    ) -> Scan:
        terms = terms_in(query)
        if not terms:
            raise Failure("usage", "give at least one word to search for")
        config_dirs = self._of_kind(kind)
        return Scan(terms, config_dirs, under=under, is_cancelled=is_cancelled, may_fork=may_fork)

    def named_matches(self, scan: Scan) -> Iterator[Match]:
        for match in scan.matches():
            if agent := self._agents.get(match.conversation_id):
                branch = agent["branch"] or match.branch
                yield replace(match, name=agent["name"], branch=branch, is_live=agent["is_live"])
            else:
                yield match

    def _of_kind(self, kind: str | None) -> list[ConfigDir]:
        readable = [each for each in self._config_dirs if each.profile.adapter]
        if kind is None:
            return readable
        if own := [each for each in readable if each.profile.kind == kind.lower()]:
            return own
        kinds = ", ".join(dict.fromkeys(each.profile.kind for each in readable))
        raise Failure("not_found", f"{kind!r} is no kind that can be searched; use one of {kinds}")
