"""Gives memory that Python has freed back to the system."""

from __future__ import annotations

import ctypes

# Only glibc has this function. It keeps what has been freed below anything that is still in use.
_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None)


def release_free_memory() -> None:
    if _TRIM:
        _TRIM(0)
