"""Keeps the C library from holding on to memory that Python has freed."""

from __future__ import annotations

import ctypes

_LIBRARY = ctypes.CDLL(None)
# Only glibc has this function. It keeps what has been freed below anything that is still in use.
_TRIM = getattr(_LIBRARY, "malloc_trim", None)
# From glibc's <malloc.h>.
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Each thread would get a heap of its own, whose free end is never given back."""
    if _TRIM:
        _LIBRARY.mallopt(_M_ARENA_MAX, 1)


def release_free_memory() -> None:
    if _TRIM:
        _TRIM(0)
