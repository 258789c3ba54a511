"""Brings the cache up to date with the records in every config folder, on several processors."""

from __future__ import annotations

import contextlib
import glob
import itertools
import os
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from tmux_agents.agents.config_dirs import ConfigDir
from tmux_agents.agents.metering import Metering, RecordFile
from tmux_agents.features.usage.call_cache import CachedFile, CallCache
from tmux_agents.features.usage.file_calls import QUARTER, Batch, FileCalls, read_calls
from tmux_agents.features.usage.scan_warnings import about_damage, about_unopened
from tmux_agents.host.forked_work import MOST_STEPS, shared_steps
from tmux_agents.host.installation import PACKAGE

# A process takes files of about this many bytes at a time.
_ONE_STEP = 8 << 20
# An incomplete last line is damage once its file has stood still for this many seconds.
_STILL = 10

# This is told how many bytes have been read, and of how many.
Progress = Callable[[int, int], object]
Jobs = Iterable[Callable[[], object]]


class Folder(NamedTuple):
    """What the records of one config folder share."""

    metering: Metering
    kind: str
    name: str
    code_stamp: int


class Source(NamedTuple):
    folder: Folder
    file: RecordFile

    @property
    def cached_as(self) -> CachedFile:
        folder, file = self
        return CachedFile(
            file.path, folder.name, f"{folder.code_stamp} {file.size} {file.modified}"
        )


def list_sources(config_dirs: Sequence[ConfigDir]) -> dict[str, Source]:
    """Return the records by their paths."""
    code, found = _code_stamp(), dict[str, Source]()
    for each in config_dirs:
        if metering := each.profile.adapter and each.profile.adapter.metering:
            folder = Folder(metering, each.profile.kind, _name_of(each), code)
            for file in metering.files(each.home):
                # Of two kinds that share a folder, the built-in one comes first.
                found.setdefault(file.path, Source(folder, file))
    return found


def _name_of(folder: ConfigDir) -> str:
    return ascii((folder.profile.kind, folder.home))


def _code_stamp() -> int:
    """After an update a record may be read differently, so what the cache has is void."""
    folders = ("agents", "agents/*", "features/usage", "host")
    paths = (p for f in folders for p in glob.glob(os.path.join(glob.escape(PACKAGE), f, "*.py")))
    return zlib.crc32(repr(sorted(map(os.path.getmtime, paths))).encode())


class Scan:
    def __init__(
        self, config_dirs: Sequence[ConfigDir], since: float, on_progress: Progress
    ) -> None:
        self._folders, self._since = set(map(_name_of, config_dirs)), since
        self._sources = list_sources(config_dirs)
        # A file that was last written before that time has no later call.
        self._wanted = {p: each for p, each in self._sources.items() if each.file.modified >= since}
        self._total, self._on_progress = 0, on_progress
        self.warnings: list[str] = []

    @contextlib.contextmanager
    def through(self, path: str, meanwhile: Jobs) -> Iterator[Iterable[tuple[str, Batch]]]:
        """Update the cache at this path, and give the batches in order, each with its kind.

        The jobs run while other processes read.
        """
        if path:
            with contextlib.closing(CallCache(path)) as cache:
                self._forget_deleted(cache)
                missing = self._missing(cache)
            # A connection must not be carried into a child process.
            self._read_in_parallel(path, missing, meanwhile)
        with contextlib.closing(CallCache(path)) as cache:
            # This also covers a worker that has died.
            unopened = self._read_here(cache, self._missing(cache))
            for unread, _ in unopened:
                del self._wanted[unread]
            self.warnings = [*about_damage(self._unread(cache)), *about_unopened(unopened)]
            found = cache.batches(self._since - QUARTER)
            yield ((self._wanted[p].folder.kind, batch) for p, batch in found if p in self._wanted)

    def _forget_deleted(self, cache: CallCache) -> None:
        """Another environment may lead to other folders, so their files are kept."""
        own = (each.path for each in cache.files() if each.folder in self._folders)
        if deleted := [path for path in own if path not in self._sources]:
            cache.forget(deleted)

    def _missing(self, cache: CallCache) -> list[Source]:
        missing = dict(self._wanted)
        for cached in cache.files():
            if cached.path in missing and missing[cached.path].cached_as == cached:
                del missing[cached.path]
        return list(missing.values())

    def _read_here(self, cache: CallCache, sources: Sequence[Source]) -> list[tuple[str, OSError]]:
        """Return the paths that could not be read, each with its error."""
        unopened, left = [], _size(sources)
        self._total = max(self._total, left)
        for source in sources:
            self._on_progress(self._total - left, self._total)
            left -= source.file.size
            try:
                cache.save([(source.cached_as, _read(source))])
            except OSError as error:
                unopened.append((source.file.path, error))
        return unopened

    def _read_in_parallel(self, path: str, sources: Sequence[Source], meanwhile: Jobs) -> None:
        self._total, steps = _size(sources), _in_steps(sources)
        done_before = [0, *itertools.accumulate(map(_size, steps))]

        def work(numbers: Iterable[int], *, is_parent: bool) -> None:
            with contextlib.closing(CallCache(path)) as cache:
                for number in numbers:
                    if is_parent:
                        self._on_progress(done_before[number], self._total)
                    _read_step(cache, steps[number])

        with shared_steps(len(steps), partial(work, is_parent=False)) as own_numbers:
            for job in meanwhile:
                job()
            work(own_numbers, is_parent=True)

    def _unread(self, cache: CallCache) -> dict[str, int]:
        counts = {}
        for path, unread, is_cut in cache.damage():
            if source := self._wanted.get(path):
                counts[path] = unread + (is_cut and source.file.modified < time.time() - _STILL)
        return counts


def _size(sources: Iterable[Source]) -> int:
    return sum(each.file.size for each in sources)


def _in_steps(sources: Sequence[Source]) -> list[list[Source]]:
    """The largest files come first, so that the processes end at about the same time."""
    step_size, room = max(_ONE_STEP, _size(sources) // (MOST_STEPS - 1) + 1), 0
    steps: list[list[Source]] = []
    for source in sorted(sources, key=lambda each: each.file.size, reverse=True):
        if room <= 0:
            steps.append([])
            room = step_size
        steps[-1].append(source)
        room -= source.file.size
    return steps


def _read_step(cache: CallCache, sources: Sequence[Source]) -> None:
    """A file that cannot be read is tried again at the end, and reported then."""
    found = []
    for source in sources:
        with contextlib.suppress(OSError):
            found.append((source.cached_as, _read(source)))
    cache.save(found)


def _read(source: Source) -> FileCalls:
    if not source.file.is_readable:
        raise OSError("its format is not known")
    return read_calls(source.folder.metering, source.file.path)
