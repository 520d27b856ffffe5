"""The screen of figures: how many drawn lists of made-up people it withholds, and how many real papers.

python benchmarks/rosters.py PAPERS FONTS [--seeds FIRST END]

PAPERS is a folder of teaching files with no personal data, and FONTS one of Chinese fonts. Seeds under 320 served in
development.
"""

import argparse
import io
import random
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageDraw, ImageFont

# The root comes first, or tests/kesou would be taken for the package.
sys.path += [str(Path(__file__).parents[1] / folder) for folder in (".", "tests")]

from kesou.storage.workspace import Workspace
from kesou.transforms.ocr.enclosure_screen import EnclosureScreen
from support.people import roster

SIZES = (3, 4, 6, 12, 30, 50)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("papers", type=Path)
    parser.add_argument("fonts", type=Path)
    parser.add_argument("--seeds", type=int, nargs=2, default=(320, 440))
    options = parser.parse_args()
    fonts = sorted(options.fonts.glob("*.[ot]t[cf]"))
    with TemporaryDirectory() as root:
        screen, withheld = EnclosureScreen(Workspace.open(root)), Counter[int]()
        sizes = {seed: SIZES[seed % len(SIZES)] for seed in range(*options.seeds)}
        for seed, size in sizes.items():
            withheld[size] += not screen.passes(drawn_roster(random.Random(seed), size, fonts))
        for size, count in sorted(Counter(sizes.values()).items()):
            print(f"{size} people: {withheld[size]} of {count} withheld")
        papers, started = [file for file in options.papers.iterdir() if file.suffix != ".parquet"], time.perf_counter()
        held = [file.name for file in papers if not screen.passes(file.read_bytes())]
        print(f"{len(held)} of {len(papers)} papers withheld, in {time.perf_counter() - started:.0f} s: {held}")


def drawn_roster(rng: random.Random, people: int, fonts: list[Path]) -> bytes:
    """With or without a grid; some are tiny, light on dark, skewed or on their side."""
    rows, size = roster(rng, people), rng.choice([12, 14, 16, 24, 48])
    font = ImageFont.truetype(rng.choice(fonts), size)
    height, width, margin = int(size * rng.uniform(1.3, 2)), size * 12, rng.choice([1, 1, 3, 15]) * size
    paper, ink = rng.choice([("white", "black")] * 3 + [("#224", "white"), ("#cba", "#333")])
    image = Image.new("RGB", (2 * width + 2 * margin, height * len(rows) + 2 * margin), paper)
    draw, has_grid = ImageDraw.Draw(image), rng.random() < 0.6
    for line, row in enumerate(rows):
        for column, cell in enumerate(row):
            x, y = margin + column * width, margin + line * height
            draw.text((x + 3, y), str(cell), ink, font)
            if has_grid:
                draw.rectangle((x, y, x + width, y + height), outline="gray")
    if rng.random() < 0.3:
        image = image.rotate(rng.uniform(-3, 3), Image.Resampling.BICUBIC, expand=True, fillcolor=paper)
    if rng.random() < 0.15:
        image = image.rotate(90, expand=True)
    image.save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


if __name__ == "__main__":
    main()
