"""The pages, rendered on the server."""

import math
from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from msgspec.structs import replace

from kesou.search.query import MAX_QUERY_LENGTH
from kesou.search.web import links
from kesou.search.web.facets import chosen_filters, facet_choices
from kesou.search.web.parameters import MAX_OFFSET, PAGE_SIZE, PageSearch
from kesou.search.web.service import NoLibrary, service_of, stored_page
from kesou.search.web.syllabus import Syllabus, syllabus_of
from kesou.search.web.typesetting import typeset, typeset_snippet

BESIDE = 5  # hubs beside the results, and similar pages beside a stored text
SHEET_LENGTH = 30_000  # characters of stored text. A whole book's formulas would hold up server and browser.

router = APIRouter(include_in_schema=False)

_templates = Environment(
    loader=PackageLoader("kesou.search.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals.update(
    links=links, typeset=typeset, typeset_snippet=typeset_snippet, MAX_QUERY_LENGTH=MAX_QUERY_LENGTH, q=""
)
_templates.filters["grouped"] = "{:,}".format


@router.api_route("/", methods=["GET", "HEAD"])
def home(request: Request, search: Annotated[PageSearch, Query()]) -> HTMLResponse:
    if search.as_query():
        return results(request, search)
    try:
        syllabus = syllabus_of(service_of(request).engine())
    except NoLibrary:
        syllabus = Syllabus(0, [])
    return _render("home.html", syllabus=syllabus)


@router.get("/search")
def results(request: Request, search: Annotated[PageSearch, Query()]) -> HTMLResponse:
    service = service_of(request)
    engine = service.engine()
    offset = (search.page - 1) * PAGE_SIZE
    found = engine.search(search.q, limit=PAGE_SIZE, offset=offset, sort=search.sort, facets=True, **search.filters())
    if not offset:
        service.note_search(request, engine, search, found.total)
    subject = search.q.strip() or search.as_query()[:MAX_QUERY_LENGTH]
    return _render(
        "results.html",
        q=search.q,
        search=search,
        results=found,
        offset=offset,
        last_page=math.ceil(min(found.total, MAX_OFFSET) / PAGE_SIZE),
        facets=facet_choices(engine, search, found),
        chosen=chosen_filters(search),
        hubs=engine.hits(subject, BESIDE).hubs if found.hits else [],
    )


@router.get("/stored")
def stored(
    request: Request,
    url: str,
    q: Annotated[str, Query(max_length=MAX_QUERY_LENGTH)] = "",
    page: Annotated[int, Query(ge=1)] = 1,
) -> HTMLResponse:
    engine = service_of(request).engine()
    document = stored_page(engine, url)
    sheets = _split_into_sheets(document.text.removeprefix(f"{document.title}\n"))
    if page > len(sheets):
        raise HTTPException(404)
    paragraphs = [line for line in sheets[page - 1].split("\n") if line.strip()]
    return _render(
        "stored.html",
        q=q,
        document=document,
        paragraphs=[(line, engine.highlights(q, replace(document, text=line)) if q else ()) for line in paragraphs],
        page=page,
        last_page=len(sheets),
        similar=engine.similar(document.url, BESIDE).hits,
    )


@router.get("/similar")
def similar(request: Request, url: str) -> HTMLResponse:
    engine = service_of(request).engine()
    document = stored_page(engine, url)
    return _render("similar.html", document=document, hits=engine.similar(document.url, PAGE_SIZE).hits)


def refusal(status: int, parameters: Sequence[str] = ()) -> HTMLResponse:
    return _render("refusal.html", status, code=status, parameters=parameters)


def _split_into_sheets(text: str) -> list[str]:
    sheets, start = [], 0
    while len(text) - start > SHEET_LENGTH:
        limit = start + SHEET_LENGTH
        end = text.rfind("\n", start + SHEET_LENGTH // 2, limit) + 1 or limit
        sheets.append(text[start:end])
        start = end
    return [*sheets, text[start:]]


def _render(template: str, status: int = 200, **values: object) -> HTMLResponse:
    return HTMLResponse(_templates.get_template(template).render(values), status)
