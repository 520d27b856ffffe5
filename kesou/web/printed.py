"""The route that draws a passage as it is printed."""

from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response

from kesou.search.elements import ranges_of
from kesou.search.printed import drawing, printed
from kesou.search.query import MAX_QUERY_LENGTH
from kesou.transforms.reading.document import UnreadableError
from kesou.web.files import INERT, when_screened
from kesou.web.service import service_of

router = APIRouter(generate_unique_id_function=lambda route: route.name)


@router.get(
    "/printed",
    name="printed",
    response_class=Response,
    responses={
        200: {"content": {"image/png": {}}},
        403: {"description": "Its file holds personal data."},
        404: {"description": "There is no such passage or part, or it is not from a PDF or a scan."},
        503: {"description": "Its figures are still being screened: ask again."},
    },
)
async def printed_passage(
    request: Request,
    passage_id: Annotated[str, Query(alias="id", max_length=100)],
    part: Literal["stem", "answer"] = "stem",
    q: Annotated[str, Query(max_length=MAX_QUERY_LENGTH, description="A query, whose words are marked.")] = "",
    width: Annotated[int | None, Query(ge=12, le=80, description="In characters. Wider lines are broken.")] = None,
    only: Annotated[int | None, Query(alias="range", ge=0, description="Only this one of its `ranges`.")] = None,
) -> Response:
    """One PNG of a PDF's or a scan's passage as it is printed."""

    def draw() -> Response:
        library = service_of(request).library()
        own, passage = library.passage(passage_id)
        page, ranges = ranges_of(library.stored, own, passage, part if only is None else only)
        if found := printed(page, ranges):
            marks = library.engine.highlights(q, page, passage.number if page is own else None) if q else ()
            picture = drawing(library.engine.originals, library.stored_url(page.url), found.plan(marks, width))
        if not (found and picture):
            raise HTTPException(404, "This passage has no such part that is printed.")
        headers = {"etag": f'"{picture.name}"', **INERT}
        if request.headers.get("if-none-match") == headers["etag"]:
            return Response(status_code=304, headers=headers)
        with suppress(UnreadableError):
            if png := picture.png():
                return Response(png, media_type="image/png", headers=headers)
        raise HTTPException(404, "This passage's page cannot be drawn.")

    return await when_screened(request, service_of(request).drawers, draw)
