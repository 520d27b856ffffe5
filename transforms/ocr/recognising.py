"""Having a picture read in a child process, where a bad one can cost no other and stalls nothing."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec
import pyarrow as pa

from kesou.storage.errors import KesouError
from kesou.transforms.ocr.model import TextBox
from kesou.transforms.ocr.reading_order import text_blocks
from kesou.transforms.reading.archives import member_bytes
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.formats import PICTURE_TYPES, sniff
from kesou.transforms.reading.isolation import Limits, call_isolated
from kesou.transforms.reading.personal_data import LIST_OF_PEOPLE, lists_people, mask
from kesou.transforms.stage import Need

# A dense A3 page takes about 6 seconds and 600 MB.
LIMITS = Limits(cpu_seconds=120, wall_seconds=900, megabytes=3072)
MAX_QUERY_BYTES = 20 << 20
MAX_QUERY_CHARACTERS = 300

_RECOGNISER = "kesou.transforms.ocr.recogniser:answer"
_ANSWERS = msgspec.msgpack.Decoder(list[TextBox] | str)


def read_pictures(raw: pa.Table, needs: Sequence[Need]) -> Iterator[dict[str, Any]]:
    """A row of `RECOGNISED` for each picture of one stored file."""
    files: dict[str, bytes] = {}
    stored, stored_url = raw["body"][0].as_py(), raw["url"][0].as_py()
    for need in needs:
        url, filetype, picture, page = need.details
        row: dict[str, Any] = {"key": need.key}
        try:
            files[url] = files.get(url) or member_bytes(stored, stored_url, url)
            answer = _ask(files[url], filetype, picture, page)
            row |= {"error": answer} if isinstance(answer, str) else screened_text(answer)
        except (UnreadableError, KesouError) as error:
            # Time and memory may have run out for reasons that are not the picture's.
            row |= {"error": str(error), "deferred_at": datetime.now(UTC)}
        yield row


def screened_text(boxes: list[TextBox]) -> dict[str, Any]:
    """A picture's text is stored before its document is screened, so it must hold no personal data itself."""
    if lists_people("\n".join(block.text for block in text_blocks(boxes))):
        return {"error": LIST_OF_PEOPLE}
    texts = [box.text for box in boxes]
    masked = mask("\0".join(texts)).split("\0") if texts else []
    kept = [box._replace(text=text)._asdict() for box, text in zip(boxes, masked, strict=True)]
    return {"boxes": kept, "redacted": masked != texts}


def picture_query(picture: bytes) -> str:
    """The start of a picture's text, as a query without operators."""
    if len(picture) > MAX_QUERY_BYTES:
        raise KesouError(f"The picture is larger than {MAX_QUERY_BYTES >> 20} MB. Crop it to the problem.")
    if (filetype := sniff(picture, "", "")) not in PICTURE_TYPES:
        raise KesouError("That is not a picture. Give a JPEG, PNG, HEIC, WebP, TIFF, BMP or GIF file.")
    try:
        answer = _ask(picture, filetype, "", None)
    except UnreadableError as error:
        answer = str(error)
    if isinstance(answer, str):
        raise KesouError(f"The picture cannot be read: {answer}.")
    text = " ".join(block.text for block in text_blocks(answer))
    words = [word.lstrip("-−－") for word in text.translate(str.maketrans('"“”:：', "     ")).split()]
    if not (query := " ".join(word for word in words if word not in ("", "OR"))):
        raise KesouError("There is no text in the picture. Take it closer, and in better light.")
    return query[:MAX_QUERY_CHARACTERS]


def _ask(body: bytes, filetype: str | None, picture: str, page: int | None) -> list[TextBox] | str:
    return _ANSWERS.decode(call_isolated(_RECOGNISER, msgspec.msgpack.encode((body, filetype, picture, page)), LIMITS))
