"""Keeps the source of the modules that the sidecar has not imported yet.

An update replaces the files while the sidecar runs, and the sidecar goes on if the new code is
broken. Without this copy, a feature that it first needs after that would come from another release.
"""

from __future__ import annotations

import importlib
import marshal
import os
import sys
import zlib
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from types import CodeType, ModuleType

from tmux_agents.host.installation import PACKAGE

# The sidecar imports nothing from the front ends' folders, and all of `server` as it starts.
_FOLDERS = ("features", "watcher", "agents", "store", "host", "core")


def keep_code() -> None:
    """From now on, import our modules as they are at this moment."""
    sys.meta_path.insert(0, _Finder())


def import_everything() -> None:
    """Import all that a sidecar may come to need, to find out whether it can."""
    for name, _ in _not_imported():
        importlib.import_module(name)


def _not_imported() -> Iterator[tuple[str, str]]:
    for top in _FOLDERS:
        for folder, subfolders, files in os.walk(os.path.join(PACKAGE, top)):
            subfolders[:] = [each for each in subfolders if each.isidentifier()]
            package = "tmux_agents" + folder.removeprefix(PACKAGE).replace(os.sep, ".")
            for stem, ending in map(os.path.splitext, files):
                name = f"{package}.{stem}".removesuffix(".__init__")
                if ending == ".py" and stem.isidentifier() and name not in sys.modules:
                    yield name, os.path.join(folder, stem + ending)


class _Finder:
    def __init__(self) -> None:
        sources, self._newest = {}, 0
        for name, path in _not_imported():
            with open(path, "rb") as file:
                sources[name] = (path, file.read())
                self._newest = max(self._newest, os.fstat(file.fileno()).st_ctime_ns)
        self._packed = zlib.compress(marshal.dumps(sources), 1)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith("tmux_agents."):
            return None
        on_disk = PathFinder.find_spec(name, path)
        if on_disk and on_disk.origin and os.stat(on_disk.origin).st_ctime_ns <= self._newest:
            # Its cached bytecode loads many times faster than its source compiles.
            return on_disk
        kept = marshal.loads(zlib.decompress(self._packed)).get(name)
        return kept and spec_from_file_location(name, kept[0], loader=_Loader(name, *kept))


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, source: bytes) -> None:
        super().__init__(name, path)
        self._source = source

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._source, self.path, "exec", dont_inherit=True)
