"""The JSON API. Answers are the engine's own types, and the OpenAPI document is derived from them."""

from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Query, Request, Response

from kesou.access.audit import Event
from kesou.search.query import MAX_QUERY_LENGTH
from kesou.search.results import LinkAnalysis, Results, StoredPage
from kesou.search.syllabus import Syllabus, syllabus_of
from kesou.web.parameters import MAX_LIMIT, ApiSearch, Click, Number
from kesou.web.service import service_of

Text = Annotated[str, Query(max_length=MAX_QUERY_LENGTH)]
Limit = Annotated[int, Query(ge=0, le=MAX_LIMIT)]

_SCHEMAS = "#/components/schemas/{name}"


class Suggestions(msgspec.Struct):
    suggestions: list[str]


class PhotoText(msgspec.Struct):
    query: str


class Refusal(msgspec.Struct):
    detail: str


def _answer(kind: type, description: str) -> dict[str, Any]:
    schema = {"$ref": _SCHEMAS.format(name=kind.__name__)}
    return {"description": description, "content": {"application/json": {"schema": schema}}}


_UNKNOWN = _answer(Refusal, "The page is not in the library.")

router = APIRouter(
    prefix="/api",
    responses={503: _answer(Refusal, "There is no library yet.")},
    generate_unique_id_function=lambda route: route.name,
)


# A search takes milliseconds, so it runs on the event loop: threads would lose more than that to the GIL.
@router.get("/search", responses={200: _answer(Results, "The pages found.")})
async def search(request: Request, asked: Annotated[ApiSearch, Query()]) -> Response:
    """Find documents, passages or problems or, with no query, browse them. Marks are [start, end) in code points."""
    service = service_of(request)
    library = service.library()
    results = library.search(
        asked.q,
        limit=asked.limit,
        offset=asked.offset,
        sort=asked.sort,
        unit=asked.unit,
        facets=asked.facets,
        explain=asked.explain,
        **asked.filters(),
    )
    if not asked.offset:
        service.note_search(request, library, asked, results.total)
    return _json(results)


@router.get("/suggest", responses={200: _answer(Suggestions, "Completions, the best first.")})
def suggest(request: Request, q: Text, limit: Limit = 8) -> Response:
    """Complete a prefix, pinyin or initials."""
    return _json(Suggestions(service_of(request).library().engine.suggest(q, limit)))


@router.get("/hubs", responses={200: _answer(LinkAnalysis, "The best of each, by HITS.")})
def hubs(request: Request, q: Text, limit: Limit = 10) -> Response:
    """A query's hubs and authorities."""
    return _json(service_of(request).library().hubs(q, limit))


@router.get("/similar", responses={200: _answer(Results, "The closest first."), 404: _UNKNOWN})
def similar(request: Request, url: str, limit: Limit = 10, passage: Number | None = None) -> Response:
    """The pages most like this one, or the problems most like one of its passages."""
    return _json(service_of(request).library().similar(url, limit, passage))


@router.get("/stored", responses={200: _answer(StoredPage, "The page, or its original."), 404: _UNKNOWN})
def stored(request: Request, url: str) -> Response:
    """A page's stored text, with formulas as TeX between dollar signs."""
    service = service_of(request)
    page = (library := service.library()).stored(url)
    service.note_use(library, url, Event.OPEN)
    return _json(page)


@router.get("/directory", responses={200: _answer(Syllabus, "Courses, and their chapters in teaching order.")})
def directory(request: Request) -> Response:
    """The courses and chapters that have pages."""
    return _json(syllabus_of(service_of(request).library().engine))


@router.post("/click", status_code=204, responses={404: _UNKNOWN})
def click(request: Request, clicked: Annotated[Click, Query()]) -> None:
    """Log that a result of this search was opened."""
    service = service_of(request)
    library = service.library()
    service.note_click(request, library, clicked, library.stored(clicked.url).url, clicked.rank)


@router.post(
    "/photo",
    responses={
        200: _answer(PhotoText, "The start of the picture's text, without operators."),
        413: _answer(Refusal, "The picture is too large."),
        422: _answer(Refusal, "It is no picture, or has no text."),
        429: _answer(Refusal, "Too many are being read."),
    },
    openapi_extra={"requestBody": {"required": True, "content": {"image/*": {}}}},
)
async def photo(request: Request) -> Response:
    """Read the picture that is the request's body, to search with its text."""
    return _json(PhotoText(await service_of(request).photos.query(request)))


def describe_answers(document: dict[str, Any]) -> None:
    """Add the answers' schemas to an OpenAPI document: FastAPI derives only those of pydantic's models."""
    kinds = (Results, Suggestions, LinkAnalysis, StoredPage, Syllabus, PhotoText, Refusal)
    document["components"]["schemas"] |= msgspec.json.schema_components(kinds, ref_template=_SCHEMAS)[1]


def _json(answer: msgspec.Struct) -> Response:
    return Response(msgspec.json.encode(answer), media_type="application/json")
