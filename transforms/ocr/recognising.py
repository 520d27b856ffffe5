"""Having a picture read in a child process, where a bad one can cost no other and stalls nothing."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from kesou.messages import Message
from kesou.storage.errors import KesouError
from kesou.storage.reasons import Reason, code_of
from kesou.storage.wordings import worded
from kesou.transforms.ocr.file_contents import list_enclosures, read_picture
from kesou.transforms.ocr.model import Reading, figure_key, listing_key, released_key, scan_key
from kesou.transforms.ocr.reading_order import text_blocks
from kesou.transforms.ocr.screenshots import has_sentences
from kesou.transforms.reading.archives import member_bytes
from kesou.transforms.reading.document import TimedOutError, UnreadableError
from kesou.transforms.reading.formats import PICTURE_TYPES, sniff
from kesou.transforms.reading.isolation import CrashedError, Limits, run_isolated
from kesou.transforms.reading.personal_data import mask, screen_text
from kesou.transforms.stage import Task

# A dense A3 page takes about 6 seconds and 600 MB.
LIMITS = Limits(cpu_seconds=120, wall_seconds=900, megabytes=3072)
MAX_QUERY_BYTES = 20 << 20
MAX_QUERY_CHARACTERS = 300

Row = dict[str, Any]  # of `RECOGNISED`

# Each kind of request, with its key and the seconds that it usually takes.
_KINDS = {
    "scan": (scan_key, 3.0),
    "released": (released_key, 3.0),
    "figure": (figure_key, 0.5),
    "listing": (listing_key, 0.2),
}


class Request(NamedTuple):
    """One row to be made from a file."""

    kind: Literal["scan", "released", "figure", "listing"]
    name: str  # a picture's, or for a listing the file's digest
    page: int | None = None

    @property
    def key(self) -> int:
        return _KINDS[self.kind][0](self.name)

    def as_task(self, raw_key: int, url: str) -> Task:
        return Task(self.key, raw_key, _KINDS[self.kind][1], (url, self))


def run_tasks(raw: pa.Table, tasks: Sequence[Task]) -> Iterator[Row]:
    """A row for each task of one stored file."""
    files: dict[str, bytes] = {}
    stored, stored_url = raw["body"][0].as_py(), raw["url"][0].as_py()
    for task in tasks:
        url, request = task.details
        try:
            files[url] = files.get(url) or member_bytes(stored, stored_url, url)
        except (UnreadableError, KesouError) as error:
            yield _deferred(request, error)
        else:
            yield answer(request, files[url])


def answer(request: Request, body: bytes) -> Row:
    try:
        if request.kind == "listing":
            return {"key": request.key} | run_isolated(list_enclosures, body, limits=LIMITS)._asdict()
        reading = run_isolated(read_picture, body, request.name, request.page, request.kind == "figure", limits=LIMITS)
    except (TimedOutError, CrashedError, KesouError) as error:
        return _deferred(request, error)
    except UnreadableError as error:
        # A damaged figure shows nothing, but a huge one may show anything.
        is_unscreened = request.kind == "figure" and code_of(str(error)) == Reason.TOO_MANY_PIXELS
        return {"key": request.key, "error": str(error), "redacted": is_unscreened}
    return {"key": request.key} | (_text(reading) if request.kind == "released" else _screened(reading, request))


def _deferred(request: Request, error: Exception) -> Row:
    """Time and memory may have run out for reasons that are not the picture's."""
    return {"key": request.key, "error": str(error), "deferred_at": datetime.now(UTC)}


def _screened(reading: Reading, request: Request) -> Row:
    """A picture's text is stored before its document is screened, so it must hold no personal data itself."""
    texts = [box.text for box in reading.boxes]
    # A figure's cells may come in any order. Two people are enough, since only a download is at stake.
    is_roster = request.kind == "figure" and screen_text("\n".join(texts), few=2) is None
    if is_roster or screen_text("\n".join(block.text for block in text_blocks(reading.boxes))) is None:
        return {"redacted": True, "has_sentences": False}
    masked = mask("\0".join(texts)).split("\0") if texts else []
    boxes = [box._replace(text=text) for box, text in zip(reading.boxes, masked, strict=True)]
    return _text(reading._replace(boxes=boxes)) | {"redacted": masked != texts}


def _text(reading: Reading) -> Row:
    boxes, upright = reading
    return {
        "boxes": [box._asdict() for box in boxes],
        "upright": upright and upright._asdict(),
        "has_sentences": has_sentences(boxes),
    }


def picture_query(picture: bytes) -> str:
    """The start of a picture's text, as a query without operators."""
    if len(picture) > MAX_QUERY_BYTES:
        raise KesouError(Message("The picture is larger than {0} MB. Crop it to the problem.", MAX_QUERY_BYTES >> 20))
    if sniff(picture, "", "") not in PICTURE_TYPES:
        raise KesouError(Message("That is not a picture. Give a JPEG, PNG, HEIC, WebP, TIFF, BMP or GIF file."))
    try:
        reading = run_isolated(read_picture, picture, "", 1, False, limits=LIMITS)
    except UnreadableError as error:
        raise KesouError(Message("The picture cannot be read: {0}.", worded(str(error)))) from None
    text = " ".join(block.text for block in text_blocks(reading.boxes))
    words = [word.lstrip("-−－") for word in text.translate(str.maketrans('"“”:：', "     ")).split()]
    if not (query := " ".join(word for word in words if word not in ("", "OR"))):
        raise KesouError(Message("There is no text in the picture. Take it closer, and in better light."))
    return query[:MAX_QUERY_CHARACTERS]
