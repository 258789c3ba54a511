"""Says whether a profile recognises the programs in a pane, and what to change if it does not."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tmux_agents.core.identify import Invocation, ProcessRules, invocation
from tmux_agents.core.screens.remote import gateway_of


@dataclass(frozen=True)
class ProcessVerdict:
    # The command lines of the pane's foreground job, from the top down.
    commands: Sequence[Sequence[str]]
    # It is None where the agent's process cannot be seen, as behind ssh.
    recognised: bool | None
    summary: str


def judge_process(
    kinds: Mapping[str, ProcessRules], kind: str, commands: Sequence[Sequence[str]]
) -> ProcessVerdict:
    """The topmost program that any profile knows decides, as it does for a badge."""
    calls = [called for called in map(invocation, commands) if called]
    for called in calls:
        found = next((name for name, rules in kinds.items() if called.is_of(rules)), None)
        if found and called.is_headless(kinds[found]):
            summary = f"is taken for a run of {found} with no screen, and is ignored"
            keys = "`headless_flags`, `headless_commands` and `value_flags`"
            return ProcessVerdict(commands, False, f"{summary}; see {keys} in [process]")
        if found == kind:
            return ProcessVerdict(commands, True, f"is recognised as {kind}")
        if found:
            return ProcessVerdict(commands, False, f"is recognised as {found}, and not as {kind}")
        if gateway := gateway_of(called):
            summary = f"is behind {gateway}, where only [screen.signature] can recognise it"
            return ProcessVerdict(commands, None, summary)
    return ProcessVerdict(commands, False, f"is not recognised{_advice(kinds, kind, calls)}")


def _advice(kinds: Mapping[str, ProcessRules], kind: str, calls: Sequence[Invocation]) -> str:
    if not calls:
        return ""
    if kind not in kinds and any(called.is_of(ProcessRules((kind,))) for called in calls):
        return f" yet; an empty {kind}.toml is enough for that"
    folder, name = posixpath.split(calls[0].path)
    stem = name.lstrip(".").partition(".")[0]
    # Many packages call their script `cli.js` or `index.js`.
    if calls[0].interpreted and stem in ("cli", "index", "main", "__main__") and folder.strip("/"):
        key, value = "scripts", "/".join(folder.strip("/").split("/")[-2:])
    else:
        key, value = "names", stem if calls[0].is_of(ProcessRules((stem,))) else name
    values = [*getattr(kinds.get(kind, ProcessRules()), key), value]
    return f"; try `{key} = {json.dumps(values, ensure_ascii=False)}` in [process]"
