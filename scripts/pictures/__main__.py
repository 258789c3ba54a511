"""The command line of scripts/make-pictures."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from pictures import scenes
from pictures.demo_client import ROOT, PictureError, running_demo
from pictures.drawing import fonts
from pictures.image_files import save_animation, save_stacked

_PICTURES = {
    "board": ("board.gif", scenes.board, save_animation),
    "monitor": ("monitor.png", scenes.monitor, save_stacked),
    "status-line": ("status-line.png", scenes.status_line, save_stacked),
}


def main() -> None:
    parser = argparse.ArgumentParser("make-pictures")
    parser.add_argument("--into", type=Path, default=ROOT / "docs", metavar="FOLDER")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(_PICTURES)}")
    given = parser.parse_args()
    if unknown := [name for name in given.names if name not in _PICTURES]:
        parser.error(f"there is no picture {unknown[0]!r}; use any of {', '.join(_PICTURES)}")
    if not given.into.is_dir():
        parser.error(f"there is no folder {given.into}")
    # Without the font, fail before any demo is started.
    fonts()
    for name in given.names or _PICTURES:
        file, scene, save = _PICTURES[name]
        with running_demo() as client:
            frames = list(scene(client))
        save(frames, path := given.into / file)
        print(f"{path}: {path.stat().st_size // 1000} kB")


try:
    main()
except PictureError as error:
    sys.exit(f"make-pictures: {error}")
