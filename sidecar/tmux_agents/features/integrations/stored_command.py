"""The hook command that is stored in an agent's settings.

Any change to it makes Codex ask the user to trust the hooks again.
"""

from __future__ import annotations

import re
import shlex

# Without the script, the payload is still read: a closed pipe would show as a failed hook.
_SCRIPT = '[ -x "$0" ] && exec "$0" --event {}; cat >/dev/null 2>&1; exit 0'
# fish reads a backslash inside single quotes, and Gemini CLI expands $NAME wherever it stands.
_ESCAPES = str.maketrans({"'": "'\"'\"'", "\\": "'\"\\\\\"'", "$": "$'\"\"'"})


def stored_command(script: str, kind: str) -> str:
    """Build the command, in a form that means the same to sh, bash, zsh and fish."""
    return f"/bin/sh -c '{_SCRIPT.format(kind)}' {quoted(script)}"


def quoted(word: str) -> str:
    """Quote a word for any shell, leaving no $NAME or ${NAME} for an agent to expand."""
    return f"'{word.translate(_ESCAPES)}'"


def script_of(command: object) -> str | None:
    """Return the script that a stored command runs, if any copy of the plugin wrote the command."""
    try:
        words = shlex.split(command) if isinstance(command, str) else []
    except ValueError:
        return None
    match words:
        case ["/bin/sh", "-c", line, script] if script.endswith("/scripts/hook"):
            return script if re.search(r'exec "\$0" --event \w', line) else None
    return None
