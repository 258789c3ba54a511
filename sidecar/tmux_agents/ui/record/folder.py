"""Saves and loads a folder of screens, which has the layout of `tests/recordings/screens`."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from tmux_agents.core.errors import Failure
from tmux_agents.core.screens.reading import View
from tmux_agents.host.paths import make_private, state_folder
from tmux_agents.host.private_files import replace_private
from tmux_agents.ui.record.labels import LABELS
from tmux_agents.ui.record.steps import step_for
from tmux_agents.ui.record.verdict import Shot

_HEAD = "path\tlabel\ttitle\tcursor\tcursor_visible"
_ROW = re.compile(
    r"(?P<path>[^\t]+)\t(?P<label>[^\t]*)\t(?P<title>[^\t]*)"
    r"\t(?:(?P<x>\d{1,5}),(?P<y>\d{1,5}))?\t(?P<visible>[01]?)"
)
_NAME = re.compile(r"\w+--(?P<scenario>.+?)(?:-\d+)?--(?P<columns>\d{1,5})x(?P<rows>\d{1,5})\.ansi")


def new_folder(kind: str) -> Path:
    """Name a folder for this run, so that the screens of two releases do not mix."""
    parent = Path(state_folder(), "screens", kind)
    make_private(str(parent))
    names = _numbered(time.strftime("%Y%m%d-%H%M%S"))
    return next(parent / name for name in names if not (parent / name).exists())


def latest_folder(kind: str) -> Path:
    parent = Path(state_folder(), "screens", kind)
    if runs := {file.relative_to(parent).parts[0] for file in parent.glob("*/*/*/*.ansi")}:
        return parent / max(runs)
    advice = f"run `tmux-agents record {kind}`, or name a folder with --dir"
    raise Failure("not_found", f"no screens of {kind} have been recorded; {advice}")


class Folder:
    """The screens of one kind in a folder, which can also hold those of other kinds."""

    def __init__(self, path: Path, kind: str) -> None:
        self.path, self._kind = path, kind
        self._index, self._processes = path / "index.tsv", path / kind / "processes.json"

    def check_writable(self) -> None:
        """Fail before the user has gone to any trouble. Nothing is made until a screen is saved."""
        with self._errors("write to"):
            nearest = next(each for each in (self.path, *self.path.parents) if each.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
            raise Failure("not_permitted", f"{nearest} is no folder that you can write to")
        if self._index.exists():
            self.load()

    def save(self, shot: Shot, version: str) -> str:
        """Add a screen under a name that is free, and return its path inside the folder."""
        step, view, lines = shot.step, shot.view, self._lines()
        taken = {line.partition("\t")[0] for line in lines}
        paths = (
            f"{self._kind}/{version}/{step.label}--{name}--{shot.columns}x{shot.rows}.ansi"
            for name in _numbered(step.name)
        )
        path = next(p for p in paths if p not in taken and not os.path.lexists(self.path / p))
        cursor = ",".join(map(str, view.cursor or ()))
        visible = {None: "", False: "0", True: "1"}[view.cursor_visible]
        self._write(self.path / path, view.screen)
        self._write_index([*lines, "\t".join((path, step.label, view.title, cursor, visible))])
        return path

    def remove(self, path: str) -> None:
        self._write_index([line for line in self._lines() if not line.startswith(f"{path}\t")])
        (self.path / path).unlink(missing_ok=True)

    def load(self) -> tuple[dict[str, Shot], list[str]]:
        """Return the screens by their paths, and a warning for each file that has been deleted."""
        if not self._index.exists():
            raise Failure("not_found", f"{self.path} has no index.tsv, so it holds no screens")
        shots, warnings = {}, []
        for number, line in enumerate(self._lines(), 2):
            if not line.strip():
                continue
            row = self._row(line, number)
            if row["path"].partition("/")[0] != self._kind:
                continue
            if (self.path / row["path"]).is_file():
                shots[row["path"]] = self._shot(row)
            else:
                warnings.append(f"{row['path']} is gone; delete line {number} of {self._index} too")
        return shots, warnings

    def save_commands(self, commands: Sequence[Sequence[str]]) -> None:
        self._write(self._processes, json.dumps(commands, ensure_ascii=False) + "\n")

    def load_commands(self) -> list[list[str]]:
        """Return the command lines that ran in the pane, or none if they were not saved."""
        if not self._processes.exists():
            return []
        with self._errors("read"), contextlib.suppress(ValueError, RecursionError):
            found = json.loads(self._processes.read_bytes())
            if isinstance(found, list) and all(map(_is_command, found)):
                return found
        raise Failure("usage", f"{self._processes} is no list of command lines; delete it")

    def _row(self, line: str, number: int) -> re.Match[str]:
        where, row = f"{self._index}, line {number}", _ROW.fullmatch(line)
        if row is None:
            raise Failure("usage", f"{where}: expected {', '.join(_HEAD.split())}, with tabs")
        if row["label"] not in LABELS:
            raise Failure("usage", f"{where}: the label must be one of {', '.join(LABELS)}")
        if ".." in row["path"].split("/"):
            raise Failure("usage", f"{where}: the path must stay inside the folder")
        return row

    def _shot(self, row: re.Match[str]) -> Shot:
        file = self.path / row["path"]
        with self._errors("read"):
            screen = file.read_text("utf-8", errors="replace")
        cursor = (int(row["x"]), int(row["y"])) if row["x"] else None
        view = View(screen, row["title"], cursor, row["visible"] == "1" if row["visible"] else None)
        name = _NAME.fullmatch(file.name)
        if name is None:
            return Shot(step_for(row["label"], ""), view, 0, 0)
        step = step_for(row["label"], name["scenario"])
        return Shot(step, view, int(name["columns"]), int(name["rows"]))

    def _lines(self) -> list[str]:
        """Return the rows of the index, without its heading."""
        if not self._index.exists():
            return []
        with self._errors("read"):
            text = self._index.read_text("utf-8", errors="replace")
        head, *lines = text.removesuffix("\n").split("\n")
        if head != _HEAD:
            raise Failure("usage", f"{self._index} is no index of screens; choose another folder")
        return lines

    def _write_index(self, lines: Sequence[str]) -> None:
        self._write(self._index, "".join(f"{line}\n" for line in (_HEAD, *lines)))

    def _write(self, file: Path, text: str) -> None:
        with self._errors("write to"):
            # `parents=True` would leave the parents' modes to the umask.
            for folder in reversed(file.parents):
                if not folder.is_dir():
                    folder.mkdir(mode=0o700)
            replace_private(str(file), text)

    @contextlib.contextmanager
    def _errors(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            code = "not_permitted" if isinstance(error, PermissionError) else "storage"
            raise Failure(code, f"cannot {action} {self.path}: {error.strerror}") from error


def _numbered(name: str) -> Iterator[str]:
    return itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))


def _is_command(words: object) -> bool:
    return isinstance(words, list) and all(isinstance(word, str) for word in words)
