"""Looks up one ref in a repository that keeps its refs in reftables, without starting git.

git describes the format in Documentation/technical/reftable.
"""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

# The other kinds of record hold that many ids. A deleted ref has none.
_SYMBOLIC = 3


def read_ref(git_dir: str, name: str) -> str:
    """Return what the ref's own file would hold: an id, `ref: NAME`, or nothing."""
    folder = Path(git_dir, "reftable")
    # git may merge the tables between our reading their list and opening one.
    for _ in range(3):
        try:
            newest_first = reversed((folder / "tables.list").read_text().split())
            values = (_value_in(str(folder / table), os.fsencode(name)) for table in newest_first)
            return next((value for value in values if value is not None), "")
        except (OSError, ValueError, IndexError):
            continue
    return ""


# A table never changes.
@functools.lru_cache(maxsize=256)
def _value_in(table: str, name: bytes) -> str | None:
    with open(table, "rb") as file:
        found = next((ref for ref in _refs(file) if ref[0] >= name), None)
    return found[1] if found and found[0] == name else None


def _refs(file: BinaryIO) -> Iterator[tuple[bytes, str]]:
    """Yield each ref's name and value, in the order of the names."""
    header = file.read(24)
    id_size = 32 if header[4] == 2 and file.read(4) == b"s256" else 20
    # The first block includes the header.
    start, block_size = 0, int.from_bytes(header[5:8], "big")
    while file.read(1) == b"r":
        end = start + int.from_bytes(file.read(3), "big")
        block = file.read(max(0, end - file.tell()))
        restarts = 2 + 3 * int.from_bytes(block[-2:], "big")
        yield from _block_refs(block[:-restarts], id_size)
        is_padded = file.read(1) == b"\0"
        start = file.seek(max(end + 1, start + block_size) if is_padded else max(end, start + 4))


def _block_refs(block: bytes, id_size: int) -> Iterator[tuple[bytes, str]]:
    stream, name = BytesIO(block), b""
    while stream.tell() < len(block):
        shared = _number(stream)
        length, kind = divmod(_number(stream), 8)
        name = name[:shared] + stream.read(length)
        _number(stream)
        if kind == _SYMBOLIC:
            yield name, f"ref: {os.fsdecode(stream.read(_number(stream)))}"
        else:
            yield name, stream.read(kind * id_size)[:id_size].hex()


def _number(stream: BytesIO) -> int:
    byte = stream.read(1)[0]
    value = byte & 0x7F
    while byte & 0x80:
        byte = stream.read(1)[0]
        value = (value + 1) << 7 | byte & 0x7F
    return value
