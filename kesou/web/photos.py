"""A photo's text as a query. The photo is held in memory while it is read, and is written nowhere."""

import asyncio

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from kesou.storage.errors import KesouError
from kesou.transforms.ocr.recognising import MAX_QUERY_BYTES, picture_query
from kesou.transforms.reading.isolation import background_thread

MAX_IN_HAND = 8  # photos that one worker is receiving, holding or reading
UPLOAD_SECONDS = 60


class PhotoReader:
    """Reads one at a time, in a child process of low priority: the models take a core and most of a gigabyte."""

    def __init__(self) -> None:
        self._thread = background_thread("photo")
        self._in_hand = 0

    async def query(self, request: Request) -> str:
        if request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            raise HTTPException(403, "Another site may not send photos here.")
        _check_size(int(request.headers.get("content-length", 0)))
        if self._in_hand >= MAX_IN_HAND:
            raise HTTPException(429, "Too many photos are being read. Try again shortly.", {"retry-after": "5"})
        self._in_hand += 1
        try:
            return await asyncio.wrap_future(self._thread.submit(picture_query, await _received(request)))
        except KesouError as error:
            raise HTTPException(422, str(error)) from None
        finally:
            self._in_hand -= 1


async def _received(request: Request) -> bytes:
    photo = bytearray()
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            async for chunk in request.stream():
                photo += chunk
                _check_size(len(photo))
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"The photo did not arrive within {UPLOAD_SECONDS} seconds.") from None
    return bytes(photo)


def _check_size(size: int) -> None:
    if size > MAX_QUERY_BYTES:
        raise HTTPException(413, f"The picture is larger than {MAX_QUERY_BYTES >> 20} MB. Crop it to the problem.")
