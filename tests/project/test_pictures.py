"""The pictures in docs/ show the product, and scripts/make-pictures can make them again."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from PIL import Image, ImageFont, ImageSequence

from harness import ROOT

SCRIPT = ROOT / "scripts/make-pictures"
# What each picture's screens show, in order.
SHOWN = {
    "board.gif": [
        r"> limiter +▲ blocked.*npm run deploy.*once +Yes.*LASTS.*deny +No.*y allow",
        r"limiter +● running.*> checkout +▲ blocked.*In a signed cookie",
        r"> checkout +✓ complete.*In the database",
        r"> links +✗ error.*overloaded",
        r"> links.*> Try again",
    ],
    "monitor.png": [r"TOKENS.*: details.*held"],
    "status-line.png": [r"api@rate-limits.*▲2 ✗1 ✓1 ●1", r"Allow this command.*1:api▲"],
}


def check_picture(path: Path) -> None:
    assert path.stat().st_size < 400_000
    with Image.open(path) as image:
        comment = image.info["comment"]
        text = comment.decode() if isinstance(comment, bytes) else comment
        frames = [frame.convert("RGB") for frame in ImageSequence.Iterator(image)]
    screens = iter(text.split("\f"))
    for pattern in SHOWN[path.name]:
        assert any(re.search(pattern, screen, re.DOTALL) for screen in screens), (pattern, text)
    assert not re.search(r"/tmp|/home|/Users|tmux-agents-demo-", text)
    if path.suffix == ".gif":
        assert len({frame.tobytes() for frame in frames}) == text.count("\f") + 1
    for frame in frames:
        # Text was drawn in the top half, which has no caption.
        assert len(frame.crop((0, 0, frame.width, frame.height // 2)).getcolors()) > 8


@pytest.mark.parametrize("name", SHOWN)
def test_committed_picture_shows_the_product(name):
    check_picture(ROOT / "docs" / name)


def test_readme_opens_with_the_board():
    opening = (ROOT / "README.md").read_text().partition("\n## ")[0]
    assert re.search(r'<img src="docs/board.gif"[^>]* alt="[^"]+"', opening)


@pytest.mark.slow
@pytest.mark.parametrize("name", SHOWN)
def test_script_makes_the_picture_from_the_demo(name, tmp_path):
    try:
        ImageFont.truetype("DejaVuSansMono.ttf")
    except OSError:
        pytest.skip("this needs the font DejaVu Sans Mono")
    command = [SCRIPT, "--into", tmp_path, Path(name).stem]

    done = subprocess.run(command, env=os.environ, capture_output=True, text=True, check=False)

    assert done.returncode == 0, done.stderr
    assert [path.name for path in tmp_path.iterdir()] == [name]
    check_picture(tmp_path / name)
