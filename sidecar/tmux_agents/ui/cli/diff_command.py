"""The `diff` command."""

from __future__ import annotations

import os
import sys

from tmux_agents.core.text import spelled_out
from tmux_agents.features.worktrees.changes import ChangedFile, Changes
from tmux_agents.host.git_program import Git
from tmux_agents.ui.call import Call, surroundings
from tmux_agents.ui.diff.patch_lines import Kind, patch_lines
from tmux_agents.ui.diff.source import HostDiffSource, locate_diff
from tmux_agents.ui.diff.wording import left_out_notes, stat_text, summary
from tmux_agents.ui.pager import page

_COLORS = {Kind.ADDED: 32, Kind.REMOVED: 31, Kind.HUNK: 36, Kind.HEADER: 1}


def diff(call: Call) -> int:
    request = {"target": call.arguments["target"], "here": surroundings(call)["here"]}
    source = locate_diff(call.sidecar, request)
    only_counts, for_person = call.arguments["stat"], sys.stdout.isatty() and not call.as_json
    changes = source.read(patch=not only_counts, binary=not for_person)
    warnings = [*changes.warnings, *([] if only_counts else left_out_notes(changes.files))]
    patch = None if only_counts else "".join(each.patch for each in changes.files)
    if call.as_json:
        files = [_as_json(each) for each in changes.files]
        return call.show(
            {"diff": patch, "files": files, "base": changes.base, "warnings": warnings}
        )
    if for_person:
        text = stat_text(changes) if only_counts else _colored(changes) or summary(changes)
        page(f"{text}\n", Git("/" if isinstance(source, HostDiffSource) else source.checkout.root))
    elif patch is None:
        call.show({}, stat_text(changes))
    else:
        sys.stdout.buffer.write(os.fsencode(patch))
    sys.stdout.flush()
    call.warn(warnings)
    return 0


def _as_json(file: ChangedFile) -> dict[str, object]:
    return {key: getattr(file, key) for key in ("path", "added", "removed", "renamed_from")}


def _colored(changes: Changes) -> str:
    colors = {} if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" else _COLORS
    shown = []
    for line in (line for file in changes.files for line in patch_lines(file.patch)):
        text = spelled_out(line.signed)
        shown.append(f"\x1b[{colors[line.kind]}m{text}\x1b[m" if line.kind in colors else text)
    return "\n".join(shown)
