"""The pages, rendered on the server."""

import asyncio
import math
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from kesou.access.audit import Event
from kesou.search.query import MAX_QUERY_LENGTH
from kesou.search.syllabus import Syllabus, syllabus_of
from kesou.web.cards import Source, cards_of
from kesou.web.facets import chosen_filters, class_choices, facet_choices, open_folders
from kesou.web.parameters import MAX_OFFSET, PAGE_SIZE, Number, PageSearch
from kesou.web.picks import Picks
from kesou.web.public import NotInLibrary
from kesou.web.rendering import render
from kesou.web.service import NoLibrary, service_of
from kesou.web.stored_view import StoredView

BESIDE = 5  # hubs beside the results, and similar pages beside a stored text

# A page of results is mostly Python. More threads would only take the GIL from each other and from downloads.
_searching = ThreadPoolExecutor(2, "search")

router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "HEAD"])
def home(request: Request, search: Annotated[PageSearch, Query()]) -> HTMLResponse:
    if search.as_query():
        return _results(request, search)
    try:
        library = service_of(request).library()
    except NoLibrary:
        return render(request, "home.html", syllabus=Syllabus(0, []), folders=[])
    problems = library.search(limit=0, unit="problem", facets=True)
    service_of(request).expect_cards(problems)
    return render(
        request,
        "home.html",
        syllabus=syllabus_of(library.engine),
        problems=problems.total,
        problems_in={each.value: each.count for name in ("course", "chapter") for each in problems.facets[name]},
        folders=open_folders(library.search(limit=0, facets=True).facets["folder"]),
    )


@router.get("/search")
async def results(request: Request, asked: Annotated[PageSearch, Query()]) -> HTMLResponse:
    return await asyncio.wrap_future(_searching.submit(_results, request, asked))


def _results(request: Request, asked: PageSearch) -> HTMLResponse:
    service = service_of(request)
    library = service.library()
    search = asked.changed(q=asked.q[:MAX_QUERY_LENGTH], page=asked.page)
    offset, filters = (search.page - 1) * PAGE_SIZE, search.filters()
    picks = Picks(service)
    had = picks.had_by(search.new_to)
    found = library.search(
        search.q,
        limit=PAGE_SIZE,
        offset=offset,
        sort=search.sort,
        unit=search.unit,
        facets=True,
        leaving_out=had,
        **filters,
    )
    service.expect_cards(found)
    if not offset:
        service.note_search(request, library, search, found.total)
    are_documents = search.unit == "document"
    # A whole course's hubs would be its sites' archives.
    has_subject = search.q.strip() or "chapter" in filters
    return render(
        request,
        "results.html",
        q=search.q,
        is_cut=search.q != asked.q,
        search=search,
        results=found,
        cards=[] if are_documents else cards_of(library, found.hits, search.q),
        offset=offset,
        last_page=math.ceil(min(found.total, MAX_OFFSET) / PAGE_SIZE),
        facets=facet_choices(library.engine, search, found, had) | class_choices(search, picks.classes),
        chosen=chosen_filters(search),
        hubs=library.hubs(search.q, BESIDE, **filters).hubs if found.hits and are_documents and has_subject else [],
    )


@router.get("/guide")
def guide(request: Request) -> HTMLResponse:
    return render(request, "guide.html")


@router.get("/stored")
def stored(
    request: Request,
    url: str,
    q: Annotated[str, Query(max_length=MAX_QUERY_LENGTH)] = "",
    passage: Number | None = None,
    page: Number | None = None,
    back: str = "",
    text: bool = False,
) -> HTMLResponse:
    library = service_of(request).library()
    view = StoredView(library, url, q, passage, page, as_text=text)
    service_of(request).note_use(library, url, Event.OPEN)
    return render(request, "stored.html", q=q, back=back, view=view, similar=library.similar(url, BESIDE).hits)


@router.get("/similar")
def similar(request: Request, url: str, passage: Number | None = None) -> HTMLResponse:
    library = service_of(request).library()
    document, hits = library.stored(url), library.similar(url, PAGE_SIZE, passage).hits
    if not passage:
        return render(request, "similar.html", document=document, hits=hits, own=None)
    if passage > len(document.passages):
        raise NotInLibrary
    own = Source(library, document).card(passage)
    return render(request, "similar.html", document=document, hits=hits, own=own, cards=cards_of(library, hits))
