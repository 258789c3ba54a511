"""Makes the result of `read_diff`, in a short process of its own.

Every agent runs an MCP server all day, and these imports would add a fifth to its memory.
"""

from __future__ import annotations

import json
import os
import sys
from dataclasses import asdict, replace

from tmux_agents.core.errors import Failure
from tmux_agents.features.worktrees.changes import ChangedFile, totals
from tmux_agents.ui.diff.source import DiffSource, source_of
from tmux_agents.ui.diff.wording import left_out_notes, stat_text


def answer_on_stdout() -> int:
    """stdin has the answer to `locate_diff`, with the tool's arguments."""
    asked = json.load(sys.stdin)
    print(json.dumps(_result(source_of(asked), stat=asked.get("stat"), path=asked.get("path"))))
    return 0


def _result(source: DiffSource, *, stat: bool, path: str | None) -> dict[str, object]:
    """The list of files is text too, so that a long one can come in parts."""
    root, changes = source.checkout.root, source.read(patch=not stat)
    wanted = os.path.relpath(os.path.join(root, path or ""), root)
    if wanted != ".":
        changes = replace(changes, files=[each for each in changes.files if _is_in(each, wanted)])
        if not changes.files:
            cause = f"nothing has changed in {path!r}"
            hint = f"paths start at {root}, and stat=true lists them"
            raise Failure("not_found", "; ".join([cause, *changes.warnings, hint]))
    patch = [*(each.patch for each in changes.files), "\n".join(left_out_notes(changes.files))]
    return {
        "checkout": root,
        "base": changes.base,
        "changes": asdict(totals(changes.files)),
        **({"warnings": changes.warnings} if changes.warnings else {}),
        "diff": stat_text(changes) if stat else "".join(patch),
    }


def _is_in(file: ChangedFile, path: str) -> bool:
    return any(f"{name}/".startswith(f"{path}/") for name in (file.path, file.renamed_from) if name)
