"""Handles OpenCode's launch line, settings and past conversations."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tmux_agents.agents.adapter import LaunchExtras, Setup
from tmux_agents.agents.opencode.config_layers import CONTENT_VARIABLE, config_folder, tui_files
from tmux_agents.agents.opencode.database import Messages, session_of
from tmux_agents.agents.opencode.grey_theme import RecordsWithThemeWarning
from tmux_agents.agents.opencode.keybinds import rebound_controls
from tmux_agents.agents.opencode.message_format import translate
from tmux_agents.agents.opencode.permissions import configured_permissions
from tmux_agents.agents.records import ProcessStart, table_at, text_at
from tmux_agents.agents.tied import TiedAdapter, TiedRecords
from tmux_agents.core.action_rules import Controls
from tmux_agents.core.conversation import Entry, RunDetails
from tmux_agents.core.identify import last_value, options
from tmux_agents.core.recipe import McpServer
from tmux_agents.host.databases import query
from tmux_agents.host.installation import CONF
from tmux_agents.host.json_lines import Record, parse
from tmux_agents.host.processes import ProcessTable

if TYPE_CHECKING:
    from tmux_agents.agents.metering import Metering
    from tmux_agents.agents.speech import Speech

_MINI = (
    "tmux-agents cannot read OpenCode's minimal interface, so it types nothing there; "
    "start it without --mini"
)
_SESSIONS = """
    SELECT time_updated, id FROM session
    WHERE parent_id IS NULL AND ? IN ('*', id) ORDER BY time_updated DESC
"""
# A fork does not name its original, but its messages keep their times.
_FORKS = """
    SELECT copy.time_created / 1000.0, copy.id FROM session AS copy
    WHERE copy.title LIKE '%(fork #%)' AND copy.id != ?1
    AND (SELECT min(time_created) FROM message WHERE session_id = copy.id)
      = (SELECT min(time_created) FROM message WHERE session_id = ?1)
"""


class OpenCode(TiedAdapter):
    home_variable, default_home = "XDG_DATA_HOME", ".local/share"
    id_form = r"ses_[0-9A-Za-z]+"
    lines = Messages
    marker = "opencode"
    # After a change of conversation, no hook event comes until the next message.
    tells_of_changes = False

    def __init__(self, database: str | None = None) -> None:
        self._database = database or "opencode.db"

    def named(self, arguments: Sequence[str]) -> str | None:
        forks = "--fork" in options(arguments)
        return None if forks else last_value(arguments, "-s", "--session")

    def forked(self, arguments: Sequence[str]) -> str | None:
        return last_value(arguments, "-s", "--session") if "--fork" in options(arguments) else None

    def copies(self, home: str, original: str) -> Iterable[tuple[float, str]]:
        return query(os.path.join(home, "opencode", self._database), _FORKS, original)

    def records(self, launch: ProcessStart, table: ProcessTable, home: str) -> TiedRecords:
        with_its_database = OpenCode(table.environment(launch.pid).get("OPENCODE_DB"))
        return RecordsWithThemeWarning(with_its_database, launch, home)

    def translate(self, record: Record) -> Iterable[Entry]:
        return translate(record)

    def header(self, path: str) -> tuple[str, str | None] | None:
        session = session_of(path)
        is_root = session and not session["parent_id"]
        return (session["id"], text_at(session, "directory")) if is_root else None

    def version(self, path: str) -> str | None:
        return text_at(session_of(path), "version")

    @property
    def metering(self) -> Metering:
        from tmux_agents.agents.opencode.metering import OpenCodeMetering

        return OpenCodeMetering()

    def speech(self) -> Speech:
        from tmux_agents.agents.opencode.speech import OpenCodeSpeech

        return OpenCodeSpeech(self._database)

    def conversations(self, home: str, conversation: str = "*") -> Iterator[tuple[float, str]]:
        database = os.path.join(home, "opencode", self._database)
        for updated, name in query(database, _SESSIONS, conversation):
            yield updated / 1000, f"{database}#{name}"

    def flagged(self, arguments: Sequence[str]) -> RunDetails:
        permissions = "skip" if "--auto" in options(arguments) else None
        return RunDetails(model=last_value(arguments, "-m", "--model"), permissions=permissions)

    def configured(self, setup: Setup) -> RunDetails:
        return RunDetails(permissions=configured_permissions(setup))

    def control_files(self, setup: Setup) -> Sequence[str]:
        return tui_files(setup)

    def controls(self, setup: Setup, usual: Controls) -> Controls:
        if "--mini" in options(setup.arguments):
            return usual.without_keys(_MINI)
        return rebound_controls(setup, usual)

    def additions(
        self, servers: Mapping[str, McpServer], environment: Mapping[str, str]
    ) -> LaunchExtras:
        settings = parse(os.fsencode(environment.get(CONTENT_VARIABLE) or "{}"))
        if settings is None:
            return LaunchExtras()
        settings["mcp"] = table_at(settings, "mcp") | {
            name: {
                "type": "local",
                "command": [server.command, *server.args],
                "environment": server.env,
                **({"timeout": server.patience * 1000} if server.patience else {}),
            }
            for name, server in servers.items()
        }
        if _plugins_load_at_once(environment):
            plugin = Path(CONF, "extensions", "opencode.js").as_uri()
            settings["plugin"] = [*(settings.get("plugin") or ()), plugin]
        return LaunchExtras(variables={CONTENT_VARIABLE: json.dumps(settings)}, with_tools=True)


def _plugins_load_at_once(environment: Mapping[str, str]) -> bool:
    """Return whether OpenCode can load a plugin without the network.

    With any plugin it first installs a package, which takes 90 s to fail with no network.
    """
    folder = Path(config_folder(environment))
    try:
        installed = (folder / "node_modules" / "@opencode-ai" / "plugin").exists()
        return installed or b"offline=true" in (folder / ".npmrc").read_bytes()
    except OSError:
        return False
