"""Draws a captured screen as an image, cell by cell."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from PIL import Image, ImageDraw, ImageFont
from rich.ansi import AnsiDecoder
from rich.cells import cell_len
from rich.color import blend_rgb
from rich.color_triplet import ColorTriplet
from rich.console import Console
from rich.style import Style
from rich.terminal_theme import TerminalTheme

from pictures.demo_client import PictureError
from pictures.palettes import DARK, colour

# In pixels. A page shows the picture smaller than this, which keeps it sharp on a dense display.
_FONT_SIZE, _CELL_WIDTH, _CELL_HEIGHT, _BASELINE = 21, 13, 26, 20
_MARGIN, _CAPTION_HEIGHT = 14, 64
# The edge sets the picture off from a page of the same colour.
_EDGE, _CAPTION_BAR, _KEY_CAP = colour("6e7681"), colour("2b3342"), colour("f2cc60")
# A font's lines do not meet between cells. These are drawn from the centre to the sides named.
_LINES = {
    "─": "lr", "│": "ud", "┌": "rd", "┐": "ld", "└": "ru", "┘": "lu", "├": "udr", "┤": "udl",
    "┬": "lrd", "┴": "lru", "┼": "lrud",
}  # fmt: skip


@dataclass(frozen=True)
class Frame:
    # As `tmux capture-pane -e` prints it.
    screen: str
    palette: TerminalTheme = DARK
    # In an animation: the key that led here, what it did, and how long the frame stays.
    key: str = ""
    caption: str = ""
    seconds: float = 0.0


@cache
def fonts() -> tuple[ImageFont.FreeTypeFont, ImageFont.FreeTypeFont]:
    """Return the regular font and the bold one."""
    try:
        regular = ImageFont.truetype("DejaVuSansMono.ttf", _FONT_SIZE)
        return regular, ImageFont.truetype("DejaVuSansMono-Bold.ttf", _FONT_SIZE)
    except OSError:
        hint = "Debian has it in fonts-dejavu-core, and Homebrew in font-dejavu"
        raise PictureError(f"install the font DejaVu Sans Mono; {hint}") from None


def draw(frame: Frame) -> Image.Image:
    decoder, console = AnsiDecoder(), Console()
    lines = [decoder.decode_line(line) for line in frame.screen.removesuffix("\n").split("\n")]
    width = max(line.cell_len for line in lines) * _CELL_WIDTH + 2 * _MARGIN
    bottom = len(lines) * _CELL_HEIGHT + 2 * _MARGIN
    height = bottom + (_CAPTION_HEIGHT if frame.caption else 0)
    image = Image.new("RGB", (width, height), frame.palette.background_color)
    pen = ImageDraw.Draw(image)
    for row, line in enumerate(lines):
        x, y = _MARGIN, _MARGIN + row * _CELL_HEIGHT
        for segment in line.render(console):
            _draw_text(pen, x, y, segment.text, segment.style or Style(), frame.palette)
            x += cell_len(segment.text) * _CELL_WIDTH
    if frame.caption:
        pen.rectangle((0, bottom, width, height), _CAPTION_BAR)
        _draw_caption(pen, bottom + _CAPTION_HEIGHT // 2, frame)
    pen.rectangle((0, 0, width - 1, height - 1), outline=_EDGE, width=2)
    return image


def _colours(style: Style, palette: TerminalTheme) -> tuple[ColorTriplet, ColorTriplet]:
    ink = style.color.get_truecolor(palette) if style.color else palette.foreground_color
    paper = palette.background_color
    if style.bgcolor:
        paper = style.bgcolor.get_truecolor(palette, foreground=False)
    if style.reverse:
        ink, paper = paper, ink
    return blend_rgb(ink, paper, 0.4) if style.dim else ink, paper


def _draw_text(
    pen: ImageDraw.ImageDraw, x: int, y: int, text: str, style: Style, palette: TerminalTheme
) -> None:
    if not text:
        return
    ink, paper = _colours(style, palette)
    pen.rectangle((x, y, x + cell_len(text) * _CELL_WIDTH - 1, y + _CELL_HEIGHT - 1), paper)
    for character in text:
        if sides := _LINES.get(character):
            _draw_lines(pen, x, y, sides, blend_rgb(ink, paper, 0.35))
        else:
            pen.text((x, y + _BASELINE), character, ink, fonts()[bool(style.bold)], anchor="ls")
        x += cell_len(character) * _CELL_WIDTH


def _draw_lines(pen: ImageDraw.ImageDraw, x: int, y: int, sides: str, ink: ColorTriplet) -> None:
    across, down = x + _CELL_WIDTH // 2, y + _CELL_HEIGHT // 2
    strokes = {
        "l": (x, down, across + 1, down + 1),
        "r": (across, down, x + _CELL_WIDTH - 1, down + 1),
        "u": (across, y, across + 1, down + 1),
        "d": (across, down, across + 1, y + _CELL_HEIGHT - 1),
    }
    for side in sides:
        pen.rectangle(strokes[side], ink)


def _draw_caption(pen: ImageDraw.ImageDraw, middle: int, frame: Frame) -> None:
    regular, bold = fonts()
    left = _MARGIN + _CELL_WIDTH // 2
    right = left + (len(frame.key) + 2) * _CELL_WIDTH
    pen.rounded_rectangle((left, middle - 19, right, middle + 19), 8, _KEY_CAP)
    pen.text(((left + right) // 2, middle), frame.key, DARK.background_color, bold, anchor="mm")
    pen.text((right + _MARGIN, middle), frame.caption, "white", regular, anchor="lm")
