"""Originals and the pictures inside them, from the raw pages alone."""

import asyncio
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Annotated, TypeVar
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import RedirectResponse

from kesou.access.audit import Event
from kesou.search.originals import Original, UnscreenedError
from kesou.storage.pictures import picture_store
from kesou.transforms.reading.archives import SEPARATOR
from kesou.transforms.reading.blocks import Crop
from kesou.transforms.reading.cropping import cropped
from kesou.transforms.reading.document import UnreadableError
from kesou.transforms.reading.isolation import background_thread
from kesou.web.public import NotInLibrary
from kesou.web.service import service_of

# Each has threads of its own, so that what is ready waits behind no large archive and no picture that must be drawn.
_downloads, _members = ThreadPoolExecutor(2, "download"), ThreadPoolExecutor(2, "member")
_pictures, _new_pictures = ThreadPoolExecutor(2, "picture"), ThreadPoolExecutor(2, "new picture")
# One thread, so that LibreOffice draws a file once for all its figures.
_drawings = background_thread("drawing")

# What no file system takes, and the marks that can make a name's ending read as another.
_UNFIT_FOR_A_NAME = re.compile(r'[\x00-\x1f\x7f"*/:<>?\\|\u202a-\u202e\u2066-\u2069\ud800-\udfff]')
INERT = {"content-security-policy": "sandbox", "cross-origin-resource-policy": "same-origin"}

_CropParameter = Annotated[
    str,
    Query(
        pattern=r"^((0(\.[0-9]{1,4})?,){4}[0-9]{1,3})?$",
        description="The shares to cut off at the left, top, right and bottom, and the degrees to turn the rest.",
    ),
]

T = TypeVar("T")

router = APIRouter(generate_unique_id_function=lambda route: route.name)


class Download(Response):
    """Its type is never the file's own, since a browser would run a crawled page or drawing on our origin."""

    media_type = "application/octet-stream"


@router.head("/file", include_in_schema=False)
@router.get(
    "/file",
    response_class=Download,
    responses={
        403: {"description": "It holds personal data."},
        404: {"description": "It is not in the library."},
        503: {"description": "Its pictures are still being screened: ask again."},
    },
)
async def file(request: Request, url: str) -> Download:
    """The original of a hit or of one of its copies, as an attachment."""

    def original() -> Original:
        library = service_of(request).library()
        library.stored(url)  # raises unless this viewer can find it
        if found := library.engine.originals.get(library.stored_url(url), wait=False):
            service_of(request).note_use(library, url, Event.DOWNLOAD)
            return found
        raise NotInLibrary

    name, body = await when_screened(request, _members if SEPARATOR in url else _downloads, original)
    return Download(body, headers={"content-disposition": attachment(name), **INERT})


@router.get("/picture", response_class=Response, responses={200: {"content": {"image/*": {}}}})
async def picture(request: Request, url: str, name: str, crop: _CropParameter = "", shapes: bool = False) -> Response:
    """A picture of a file, by the name in its stored page's `spans`. With `shapes`, it may take seconds to draw."""
    is_stored = picture_store(service_of(request).workspace).may_hold(name)
    threads = _pictures if is_stored else _drawings if shapes else _new_pictures
    return await when_screened(request, threads, lambda: _picture(request, url, name, crop))


async def when_screened(request: Request, threads: ThreadPoolExecutor, get: Callable[[], T]) -> T:
    """Call `get` in one of the threads. If it needs OCR first, it gives the thread back while it waits."""
    try:
        return await asyncio.wrap_future(threads.submit(get))
    except UnscreenedError as unscreened:
        await service_of(request).screening.wait(unscreened)
    return await asyncio.wrap_future(threads.submit(get))


def _picture(request: Request, url: str, name: str, crop: str) -> Response:
    library = service_of(request).library()
    page = library.stored(url)
    if not (span := next((span for span in page.spans if span.picture == name), None)):
        raise HTTPException(404, "The file has no such picture.")
    headers = {"etag": f'"{name}"', **INERT}  # the name is a hash of the picture
    if request.headers.get("if-none-match") == headers["etag"] and not library.is_withheld(page.url):
        return Response(status_code=304, headers=headers)
    if found := library.engine.originals.picture(library.stored_url(page.url), name, span.page):
        if not crop:
            return Response(found.body, media_type=found.media_type, headers=headers)
        with suppress(UnreadableError):
            part = cropped(found.body, Crop(*map(float, crop.split(","))))
            return Response(part, media_type="image/png", headers=headers)
    return RedirectResponse("/static/drawing.svg")


def attachment(name: str) -> str:
    """As in RFC 6266."""
    return f"attachment; filename*=UTF-8''{quote(_UNFIT_FOR_A_NAME.sub('_', name), safe='')}"
