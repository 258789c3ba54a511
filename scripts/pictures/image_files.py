"""Saves frames as a GIF or a PNG. Each file also holds the text of its screens, as a comment."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from pictures.demo_client import without_colours
from pictures.drawing import Frame, draw

# Fewer colours make a smaller file. One more index is left free for a GIF's unchanged pixels.
_COLOURS = 63


def save_animation(frames: Sequence[Frame], path: Path) -> None:
    images = [draw(frame) for frame in frames]
    # All frames share their colours, so that the file holds only what changes between them.
    whole, (width, height) = _with_few_colours(_stacked(images)), images[0].size
    first, *rest = (
        whole.crop((0, top, width, top + height)) for top in range(0, whole.height, height)
    )
    first.save(
        path,
        save_all=True,
        append_images=rest,
        duration=[int(frame.seconds * 1000) for frame in frames],
        loop=0,
        optimize=True,
        comment=_text(frames).encode(),
    )


def save_stacked(frames: Sequence[Frame], path: Path) -> None:
    info = PngInfo()
    info.add_itxt("comment", _text(frames), zip=True)
    whole = _stacked([draw(frame) for frame in frames])
    _with_few_colours(whole).save(path, optimize=True, pnginfo=info)


def _stacked(images: Sequence[Image.Image]) -> Image.Image:
    size = max(image.width for image in images), sum(image.height for image in images)
    whole, top = Image.new("RGB", size), 0
    for image in images:
        whole.paste(image, (0, top))
        top += image.height
    return whole


def _with_few_colours(image: Image.Image) -> Image.Image:
    return image.quantize(_COLOURS, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)


def _text(frames: Sequence[Frame]) -> str:
    return "\f".join(without_colours(frame.screen) for frame in frames)
