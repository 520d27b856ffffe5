"""Pictures of text."""

import io
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

# Drawn in Noto Serif CJK, which a machine that runs the tests need not have.
CONE_PROBLEM = Image.open(Path(__file__).with_name("cone_problem.png")).convert("RGB")
CONE_TEXT = "圆锥的母线长为5"


def printed(*lines):
    """Latin text, in the font that Pillow brings."""
    image = Image.new("RGB", (40 + 14 * max(map(len, lines)), 30 + 40 * len(lines)), "white")
    for number, line in enumerate(lines):
        ImageDraw.Draw(image).text((20, 20 + 40 * number), line, "black", ImageFont.load_default(24))
    return image


def encoded(image, format="PNG", **options):
    image.save(stream := io.BytesIO(), format, **options)
    return stream.getvalue()
