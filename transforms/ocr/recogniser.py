"""A picture to its pieces of text: find the lines (DBNet), turn them upright, and read each (CTC)."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from kesou.transforms.ocr.blanks import between_blanks, find_blanks
from kesou.transforms.ocr.model import DETECTOR, RECOGNISER, Reading, TextBox, Upright
from kesou.transforms.ocr.networks import network

# PaddleOCR's own.
PIXEL_THRESHOLD = 0.3
BOX_THRESHOLD = 0.5
UNCLIP_RATIO = 1.6
MIN_CONFIDENCE = 0.5
LINE_HEIGHT = 48
MAX_BOXES = 1000
# Chosen with benchmarks/scans.py. Lines are found in a small copy, and in a larger one if they prove too thin there.
DETECTION_PIXELS = 2_000_000
MAX_DETECTION_PIXELS = 4_500_000
MIN_DETECTED_HEIGHT = 11
# Most figures have large text, which a smaller copy shows. The least list of people has a few words, or a long line.
FIGURE_PIXELS, LARGE_TEXT = 250_000, 14
LEAST_WORDS, LEAST_CELLS, WORD_LENGTH, LINE_LENGTH = 3, 10, 1.4, 6  # lengths are in heights
SURE = 0.9
SHORT_TEXT, FRAGMENT = 8, 1.5  # characters that are read surely, for each box
SQUEEZE = 0.8
MAX_LINE_WIDTH = 4000
BLANK_LEVEL, MARGIN = 245, 32
# Which way is up is told from the start of a few long lines.
PROBES, PROBE_WIDTH, SURELY_UPRIGHT = 3, 256, 0.95

Pixels = NDArray[np.uint8]
Point = tuple[float, float]
cv2.setNumThreads(1)


class _Box(NamedTuple):
    x: float
    y: float
    width: float  # along the text
    height: float
    angle: float  # of the text, in radians clockwise

    def turned(self, quarters: int) -> "_Box":
        width, height = (self.height, self.width) if quarters % 2 else (self.width, self.height)
        return _Box(self.x, self.y, width, height, self.angle + quarters * math.pi / 2)

    def part(self, start: float, end: float) -> "_Box":
        """Between these distances from where its text begins."""
        shift = (start + end - self.width) / 2
        x, y = self.x + shift * math.cos(self.angle), self.y + shift * math.sin(self.angle)
        return self._replace(x=x, y=y, width=end - start)


class _Attempt(NamedTuple):
    found: list[TextBox]  # measured from the picture's centre
    angle: float
    sure_characters: int
    is_doubtful: bool


def recognise(image: Image) -> Reading:
    """The text of an RGB picture, placed as it would be were the picture upright."""
    pixels, centre = _without_margins(image)
    return _placed(_best_attempt(pixels, centre, _detect(pixels), _detect), image)


def recognise_figure(image: Image) -> Reading:
    """The same, more quickly; nothing if the figure has only a few labels."""
    pixels, centre = _without_margins(image)
    boxes = _detect_in_figure(pixels)
    lengths = [max(box.width / box.height, box.height / box.width) for box in boxes]
    words = sum(length >= WORD_LENGTH for length in lengths)
    has_words = words >= LEAST_WORDS or len(boxes) >= LEAST_CELLS or max(lengths, default=0) >= LINE_LENGTH
    return _placed(_best_attempt(pixels, centre, boxes if has_words else [], _detect_in_figure), image)


def _placed(attempt: _Attempt, image: Image) -> Reading:
    """Measured from the top left of the upright picture."""
    cos, sin = abs(math.cos(attempt.angle)), abs(math.sin(attempt.angle))
    width, height = image.width * cos + image.height * sin, image.width * sin + image.height * cos
    boxes = [box.moved(width / 2, height / 2) for box in attempt.found]
    return Reading(boxes, Upright(math.degrees(attempt.angle), round(width), round(height)))


def _best_attempt(pixels: Pixels, centre: Point, boxes: list[_Box], detect: Callable[[Pixels], list[_Box]]) -> _Attempt:
    first = _attempt(pixels, centre, boxes)
    # Long lines are found either way round, but a table on its side has its short cells joined across rows.
    if not first.is_doubtful:
        return first
    turned = np.ascontiguousarray(np.rot90(pixels))
    second = _attempt(turned, (centre[1], pixels.shape[1] - centre[0]), detect(turned))
    return max(first, second._replace(angle=second.angle + math.pi / 2), key=lambda each: each.sure_characters)


def _attempt(pixels: Pixels, centre: Point, boxes: list[_Box]) -> _Attempt:
    if not (boxes := _upright(pixels, boxes)):
        return _Attempt([], 0, 0, False)
    angle = _direction(boxes)
    cos, sin = math.cos(angle), math.sin(angle)
    lines = []
    for box in boxes:
        across, down = box.x - centre[0], box.y - centre[1]
        x, y = across * cos + down * sin, down * cos - across * sin
        lines.append(TextBox("", x - box.width / 2, x + box.width / 2, y, min(box.height, 2 * box.width)))
    blanks = _blanks(pixels, centre, angle, lines)
    found, sure = list(blanks), 0
    for box, line in zip(boxes, lines, strict=True):
        for left, right in between_blanks(line, blanks):
            part = box.part(left - line.left, right - line.left)
            text, confidence = _read(_crop(pixels, part.turned(1) if box.height > 2 * box.width else part))
            if text and confidence >= MIN_CONFIDENCE:
                found.append(line._replace(text=text, left=left, right=right))
            sure += len(text) * (confidence >= SURE)
    expected = SHORT_TEXT if abs(sin) > abs(cos) else FRAGMENT if len(boxes) >= LEAST_CELLS else 0
    return _Attempt(found, angle, sure, sure < expected * len(boxes))


def _blanks(pixels: Pixels, centre: Point, angle: float, lines: list[TextBox]) -> list[TextBox]:
    """Looked for in a level copy of the picture."""
    corners = np.array([[x, y] for x in (0, pixels.shape[1]) for y in (0, pixels.shape[0])]) - centre
    turn = cv2.getRotationMatrix2D((0, 0), math.degrees(angle), 1)[:, :2]
    placed = corners @ turn.T
    (x, y), size = placed.min(axis=0).tolist(), np.ceil(np.ptp(placed, axis=0)).astype(int)
    matrix = np.column_stack([turn, -turn @ centre - (x, y)])
    level = cv2.warpAffine(np.ascontiguousarray(pixels[:, :, 1]), matrix, size.tolist(), borderValue=(255,))
    found = find_blanks(level.astype(np.uint8, copy=False), [line.moved(-x, -y) for line in lines])
    return [blank.moved(x, y) for blank in found]


def _without_margins(image: Image) -> tuple[Pixels, Point]:
    """Looking for text takes as long on blank paper as anywhere. Also gives where the picture's centre now is."""
    pixels = cv2.cvtColor(np.asarray(image), cv2.COLOR_RGB2BGR).astype(np.uint8, copy=False)
    left, top, width, height = cv2.boundingRect((pixels[:, :, 1] < BLANK_LEVEL).astype(np.uint8))
    x, y = max(0, left - MARGIN), max(0, top - MARGIN)
    return pixels[y : top + height + MARGIN, x : left + width + MARGIN], (image.width / 2 - x, image.height / 2 - y)


def _detect(pixels: Pixels) -> list[_Box]:
    area = pixels.shape[0] * pixels.shape[1]
    scale = min(math.sqrt(DETECTION_PIXELS / area), 1)
    boxes = _detect_at(pixels, scale)
    if not boxes:
        return []
    thickness = scale * float(np.median([min(box.width, box.height) for box in boxes]))
    larger = min(math.sqrt(MAX_DETECTION_PIXELS / area), 2, scale * 1.5 * MIN_DETECTED_HEIGHT / thickness)
    return _detect_at(pixels, larger) if thickness < MIN_DETECTED_HEIGHT and larger > 1.2 * scale else boxes


def _detect_in_figure(pixels: Pixels) -> list[_Box]:
    if (scale := math.sqrt(FIGURE_PIXELS / (pixels.shape[0] * pixels.shape[1]))) < 1:
        boxes = _detect_at(pixels, scale)
        if boxes and scale * np.percentile([min(box.width, box.height) for box in boxes], 25) >= LARGE_TEXT:
            # Small print in close lines makes one thick box too, which cannot be read.
            strips = (_crop(pixels, boxes[0].turned(quarters))[:, :PROBE_WIDTH] for quarters in range(4))
            if any(_read(strip)[1] >= SURE for strip in strips):
                return boxes
    return _detect(pixels)


def _detect_at(pixels: Pixels, scale: float) -> list[_Box]:
    height, width = (max(1, round(side * scale)) for side in pixels.shape[:2])
    small = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    padded = cv2.copyMakeBorder(small, 0, -height % 32, 0, -width % 32, cv2.BORDER_REPLICATE)
    chances = _run(DETECTOR, padded.astype(np.uint8, copy=False))[0, :height, :width]
    mask = cv2.dilate((chances > PIXEL_THRESHOLD).astype(np.uint8), np.ones((2, 2), np.uint8))
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes = []
    for contour in sorted(contours, key=cv2.contourArea, reverse=True)[:MAX_BOXES]:
        (x, y), (across, down), degrees = cv2.minAreaRect(contour)
        left, top, columns, rows = cv2.boundingRect(contour)
        inside = cv2.fillPoly(np.zeros((rows, columns), np.uint8), [contour - (left, top)], (1,))
        if min(across, down) < 2 or chances[top : top + rows, left : left + columns][inside > 0].mean() < BOX_THRESHOLD:
            continue
        # The network marks a shrunken core of each line.
        margin = UNCLIP_RATIO * across * down / (across + down)
        across, down = (across + margin) / scale, (down + margin) / scale
        boxes.append(_Box(x / scale, y / scale, across, down, math.radians(degrees)))
    return boxes


def _upright(pixels: Pixels, boxes: list[_Box]) -> list[_Box]:
    """The boxes, each turned to run the way that most of the text does."""
    if not boxes:
        return []
    lying = [box.turned(box.height > box.width) for box in boxes]
    # Doubled angles make a line and its reverse the same.
    pull = sum((box.width - box.height) * np.exp(2j * box.angle) for box in lying)
    axis = float(np.angle(pull)) / 2 if any(box.width > 2 * box.height for box in lying) else 0
    boxes = [box.turned(round((axis - box.angle) / (math.pi / 2))) for box in boxes]
    longest = sorted(boxes, key=lambda box: box.height / box.width)[:PROBES]
    probes = [_crop(pixels, box)[:, :PROBE_WIDTH] for box in longest]
    as_it_is = np.mean([_read(probe)[1] for probe in probes])
    if as_it_is < SURELY_UPRIGHT and np.mean([_read(probe[::-1, ::-1])[1] for probe in probes]) > as_it_is:
        return [box.turned(2) for box in boxes]
    return boxes


def _direction(boxes: list[_Box]) -> float:
    return float(np.angle(sum(box.width**2 * np.exp(1j * box.angle) for box in boxes)))


def _crop(pixels: Pixels, box: _Box) -> Pixels:
    """The box as a level strip of the network's height."""
    cos, sin = math.cos(box.angle), math.sin(box.angle)
    width, height = max(1, round(box.width)), max(1, round(box.height))
    along, down = (width - 1) / 2, (height - 1) / 2
    source = np.array([[cos, -sin, box.x - along * cos + down * sin], [sin, cos, box.y - along * sin - down * cos]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    strip = cv2.warpAffine(pixels, source, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    columns = min(max(16, round(SQUEEZE * LINE_HEIGHT * width / height / 8) * 8), MAX_LINE_WIDTH)
    method = cv2.INTER_AREA if height > LINE_HEIGHT else cv2.INTER_LINEAR
    return cv2.resize(strip, (columns, LINE_HEIGHT), interpolation=method).astype(np.uint8, copy=False)


def _read(strip: Pixels) -> tuple[str, float]:
    """The likeliest character at each step, less blanks and repeats, and their mean probability."""
    chances = _run(RECOGNISER, strip)
    best = chances.argmax(axis=1)
    steps = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
    text = "".join(_alphabet()[code] for code in best[steps]).strip()
    return text, float(chances[steps, best[steps]].mean()) if text else 0


def _run(name: str, pixels: Pixels) -> NDArray[np.float32]:
    planes = pixels.transpose(2, 0, 1)[None].astype(np.float32, order="C") / 127.5 - 1
    output: NDArray[np.float32] = network(name).run(None, {"x": planes})[0][0]
    return output


@cache
def _alphabet() -> list[str]:
    return ["", *network(RECOGNISER).get_modelmeta().custom_metadata_map["character"].splitlines(), " "]
