"""The shape of the JSON events that `watch` prints and a notification command reads."""

from __future__ import annotations

import time


def json_event(kind: str, **fields: object) -> dict[str, object]:
    return {"t": kind, "time": round(time.time(), 3), **fields}
