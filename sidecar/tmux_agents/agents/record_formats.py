"""Names the adapter for each format of record. It is imported when an agent first needs it."""

from __future__ import annotations

import importlib
from dataclasses import dataclass
from functools import cached_property

from tmux_agents.agents.adapter import Adapter


@dataclass(frozen=True)
class RecordFormat:
    # The adapter is this class, in the `adapter.py` of this folder.
    folder: str
    class_name: str
    # Its records say how much of a plan's allowance is used. Its adapter has a `quota_needle`.
    has_quotas: bool = False
    # We write the records ourselves, so the agent may have conversations that they lack.
    is_ours: bool = False

    @cached_property
    def adapter(self) -> Adapter:
        module = importlib.import_module(f"tmux_agents.agents.{self.folder}.adapter")
        made: Adapter = getattr(module, self.class_name)()
        return made


# A profile chooses one by its folder, with the key `records`.
RECORD_FORMATS = {
    each.folder: each
    for each in (
        RecordFormat("claude", "ClaudeCode", has_quotas=True),
        RecordFormat("cline", "Cline"),
        RecordFormat("codex", "Codex", has_quotas=True),
        RecordFormat("copilot", "CopilotCli"),
        RecordFormat("gemini", "GeminiCli"),
        RecordFormat("nfx", "Nfx", is_ours=True),
        RecordFormat("opencode", "OpenCode"),
        RecordFormat("pi", "Pi"),
        RecordFormat("qwen", "QwenCode"),
    )
}
