"""Makes Codex believe that a newer release is out."""

import json
from datetime import datetime, timezone
from pathlib import Path


def offer_update(home: Path) -> Path:
    """Returns the file in which Codex saves the user's answer."""
    now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    version = home / ".codex" / "version.json"
    offer = {"latest_version": "0.999.0", "last_checked_at": now, "dismissed_version": None}
    version.write_text(json.dumps(offer))
    return version
