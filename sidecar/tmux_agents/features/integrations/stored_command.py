"""The command in an agent's settings. Any change to it makes Codex ask for trust again."""

from __future__ import annotations

import re
import shlex

# Without the script, the payload is still read: a closed pipe would show as a failed hook.
_SCRIPT = '[ -x "$0" ] && exec "$0" --event {}; cat >/dev/null 2>&1; exit 0'
# fish reads a backslash inside single quotes, and Gemini CLI expands $NAME wherever it stands.
_ESCAPES = str.maketrans({"'": "'\"'\"'", "\\": "'\"\\\\\"'", "$": "$'\"\"'"})


def stored_command(script: str, kind: str) -> str:
    """It means the same to sh, bash, zsh and fish."""
    return f"/bin/sh -c '{_SCRIPT.format(kind)}' {quoted(script)}"


def quoted(word: str) -> str:
    """For any shell, and with no $NAME or ${NAME} left for an agent to expand."""
    return f"'{word.translate(_ESCAPES)}'"


def script_of(command: object) -> str | None:
    """The script that it runs, if it is ours: from this copy of the plugin, or another."""
    try:
        words = shlex.split(command) if isinstance(command, str) else []
    except ValueError:
        return None
    match words:
        case ["/bin/sh", "-c", line, script] if script.endswith("/scripts/hook"):
            return script if re.search(r'exec "\$0" --event \w', line) else None
    return None
