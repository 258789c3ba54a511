"""Foresees Gemini CLI's trust dialog, which opens just after a composer has been drawn."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from tmux_agents.agents.adapter import Setup
from tmux_agents.agents.gemini.settings_layers import SETTINGS
from tmux_agents.agents.jsonc import merged, read_jsonc
from tmux_agents.agents.records import PaneObservation, ProcessStart, RecordFacts, table_at
from tmux_agents.agents.system_paths import comparable
from tmux_agents.agents.tied import TiedAdapter, TiedRecords
from tmux_agents.core.errors import Failure
from tmux_agents.core.identify import options
from tmux_agents.core.states import Composer

# An editor or a `.env` file can also grant trust, so the dialog may never come.
_DIALOG_SECONDS = 10.0
# A process that is older than this when its composer is first seen has long since started.
_START_SECONDS = 120.0


def will_ask_for_trust(setup: Setup) -> bool:
    """Return whether nothing says yet if the working directory is trusted."""
    variables = setup.environment
    if (
        setup.cwd is None
        or "--skip-trust" in options(setup.arguments)
        or variables.get("GEMINI_CLI_TRUST_WORKSPACE") in ("true", "false")
        or variables.get("GEMINI_RESTRICTED_MODE") == "true"
    ):
        return False
    # A project's own settings cannot make it trusted.
    settings = SETTINGS.merged(replace(setup, cwd=None))
    if table_at(settings, "security", "folderTrust").get("enabled") is False:
        return False
    usual = os.path.join(setup.home, ".gemini", "trustedFolders.json")
    try:
        rules = merged([read_jsonc(variables.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or usual)])
        folders = [
            os.path.realpath(os.path.dirname(path) if level == "TRUST_PARENT" else path)
            for path, level in rules.items()
        ]
    except (Failure, ValueError):
        return False
    # On macOS, Gemini CLI saves these folders in lower case.
    return not any(map(Path(comparable(setup.cwd)).is_relative_to, map(comparable, folders)))


class RecordsAfterTrust(TiedRecords):
    """Reports the agent as loading until its trust dialog, which would swallow a message."""

    def __init__(self, adapter: TiedAdapter, launch: ProcessStart, setup: Setup) -> None:
        super().__init__(adapter, launch, setup.home)
        self._setup, self._started = setup, launch.started
        self._may_ask = True
        self._composer_at: float | None = None

    def read(self, sight: PaneObservation) -> RecordFacts:
        facts = super().read(sight)
        if not self._may_ask or sight.reading.composer is Composer.ABSENT:
            return facts
        self._composer_at = self._composer_at or sight.now
        self._may_ask = (
            self._composer_at - self._started < _START_SECONDS
            and 0 <= sight.now - self._composer_at < _DIALOG_SECONDS
            and will_ask_for_trust(self._setup)
        )
        return replace(facts, loading=True) if self._may_ask else facts
