"""The basket and the kept worksheets: their pages, and the forms that change them."""

from collections.abc import Callable
from datetime import date
from functools import cache
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from msgspec.structs import replace
from pydantic import BaseModel, Field

from kesou.access.accounts import User, group_names, plain_name
from kesou.access.visibility import Viewer, today
from kesou.search.syllabus import syllabus_of
from kesou.storage.wordings import Refusal, worded
from kesou.transforms.text.school import PROBLEM_TYPES
from kesou.web.cards import Card, Source
from kesou.web.links import link_to
from kesou.web.picks import Picks
from kesou.web.public import PublicEngine
from kesou.web.rendering import render
from kesou.web.service import Service, for_a_teacher
from kesou.worksheets import editing, store
from kesou.worksheets.arrangement import Entry, arrange
from kesou.worksheets.model import MAX_LINES, MAX_MARKS, MAX_PROBLEMS, Worksheet
from kesou.worksheets.picking import Picker
from kesou.worksheets.warnings import warnings

BASKET = "basket"  # in the place of an id

Ids = Annotated[list[str], Field(max_length=MAX_PROBLEMS)]
Change = Callable[[Worksheet], Worksheet]
Told = dict[str, str | int]  # the parameters of the page that then tells her what came of it

router = APIRouter(include_in_schema=False)


class Asked(BaseModel):
    id: Ids = []
    url: str = ""  # a paper, for all its problems
    marks: float | None = Field(None, ge=0, le=MAX_MARKS, multiple_of=0.5)
    lines: int | None = Field(None, ge=0, le=MAX_LINES)
    title: str = Field("", max_length=100)
    day: date | None = None
    school_class: str = Field("", max_length=40)
    groups: str = Field("", max_length=400)
    chapter: Annotated[list[str], Field(max_length=20)] = []
    problem_type: Annotated[list[str], Field(max_length=len(PROBLEM_TYPES))] = []
    count: list[Annotated[int, Field(ge=0, le=MAX_PROBLEMS)] | Literal[""]] = []
    with_answers: bool = False


def opened(request: Request, worksheet_id: str) -> tuple[PublicEngine, Worksheet]:
    """In another's worksheet, a problem that the viewer may not see is not there at all."""
    service = for_a_teacher(request)
    library, viewer = service.library(), service.viewer
    if worksheet_id == BASKET:
        return library, store.basket_of(service.workspace, viewer.name or "")
    worksheet = store.find_worksheet(service.workspace, worksheet_id)
    if not (worksheet and store.may_open(viewer, worksheet)):
        raise HTTPException(404)
    if not store.may_edit(viewer, worksheet):
        ids, whole = frozenset(worksheet.ids), service.as_seen_by(Viewer(User("", is_admin=True))).library().engine
        worksheet = editing.removed(worksheet, whole.wordings(ids).keys() - library.engine.wordings(ids).keys())
    return library, worksheet


@router.get("/worksheets")
def worksheets(request: Request) -> HTMLResponse:
    service = for_a_teacher(request)
    basket = store.basket_of(service.workspace, service.viewer.name or "")
    kept = [each for each in store.worksheets_for(service.workspace, service.viewer) if each.items or each.title]
    return render(request, "worksheets.html", worksheets=kept, basket=basket)


@router.get("/basket")
def basket(request: Request) -> HTMLResponse:
    return page(request, BASKET)


@router.get("/worksheets/{worksheet_id}")
def page(request: Request, worksheet_id: str, told: str = "", lacking: int = 0) -> HTMLResponse:
    service, (library, worksheet) = for_a_teacher(request), opened(request, worksheet_id)
    arrangement, engine = arrange(worksheet, cache(library.engine.passage)), library.engine
    source_at = cache(lambda url: Source(library, library.stored(engine.originals.public_url(url))))

    def card(entry: Entry) -> Card:
        numbers = [problem.passage.number for problem in entry.problems]
        return source_at(entry.page.url).card(numbers[0], numbers if len(numbers) > 1 else ())

    cards = {entry.item: card(entry) for entry in arrangement.entries}
    return render(
        request,
        "worksheet.html",
        worksheet=worksheet,
        address=f"/worksheets/{worksheet.id or BASKET}",
        arrangement=arrangement,
        cards=cards,
        warnings={item: [worded(each, "zh") for each in own] for item, own in warnings(engine, arrangement).items()},
        may_edit=store.may_edit(service.viewer, worksheet),
        is_basket=worksheet.id == store.basket_of(service.workspace, service.viewer.name or "").id,
        syllabus=syllabus_of(engine),
        problem_types=_types_held(library),
        told=told,
        lacking=lacking,
        today=today(service.workspace),
        limits={"marks": MAX_MARKS, "lines": MAX_LINES, "problems": MAX_PROBLEMS},
    )


@router.post("/worksheets/{worksheet_id}/{action}")
def act(request: Request, worksheet_id: str, action: str, asked: Annotated[Asked, Form()]) -> Response:
    service, (library, worksheet) = for_a_teacher(request), opened(request, worksheet_id)
    workspace, owner = service.workspace, service.viewer.name or ""
    if action == "copy":
        store.make_basket(workspace, owner, Worksheet(worksheet.items, worksheet.title))
        return RedirectResponse("/basket", 303)
    if not store.may_edit(service.viewer, worksheet):
        raise HTTPException(404)
    if action in ("reopen", "finish", "delete"):
        if action == "delete":
            store.delete_worksheet(workspace, worksheet.id)
        else:
            store.make_basket(workspace, owner, worksheet if action == "reopen" else None)
        return RedirectResponse("/basket" if action == "reopen" else "/worksheets", 303)
    is_script = "application/json" in request.headers.get("accept", "")
    try:
        change, told = _change(service, library, worksheet, action, asked)
        worksheet = (
            store.change_worksheet(workspace, owner, None if worksheet_id == BASKET else worksheet.id, change)
            or worksheet
        )
    except Refusal as refusal:
        if is_script:
            return JSONResponse({"detail": refusal.in_chinese()}, 422)
        told = {"told": "refused"}
    if is_script:
        return JSONResponse({"ids": worksheet.ids})
    return RedirectResponse(
        link_to(f"/worksheets/{worksheet.id}", **told) + "".join(f"#q{each}" for each in asked.id[:1] if not told),
        303,
    )


def _change(
    service: Service, library: PublicEngine, worksheet: Worksheet, action: str, asked: Asked
) -> tuple[Change, Told]:
    """Searching is done here, so that the change itself is quick."""
    lookup, one = cache(library.engine.passage), "".join(asked.id[:1])

    def picker() -> Picker:
        had = Picks(service).had_by(plain_name(asked.school_class) or worksheet.school_class)
        return Picker(library.engine, had.union(worksheet.ids, worksheet.passed))

    match action:
        case "add":
            ids = (
                [each.id for each in library.stored(asked.url).passages if each.type == "problem"]
                if asked.url
                else asked.id
            )
            if not all(map(lookup, ids)):
                raise HTTPException(404)
            return lambda old: editing.added(old, ids, lookup), {}
        case "remove":
            return lambda old: editing.removed(old, asked.id), {}
        case "up" | "down":
            return lambda old: editing.moved(old, one, 1 if action == "down" else -1, lookup), {}
        case "room":
            return lambda old: editing.with_room(old, asked.id, asked.marks, asked.lines), {}
        case "describe":
            name, groups = plain_name(asked.school_class), group_names([asked.groups])
            day = asked.day or today(service.workspace)
            return lambda old: replace(
                old, title=" ".join(asked.title.split()), day=day, school_class=name, groups=groups
            ), {"told": "saved"}
        case "swap":
            if not (other := picker().alternative(one)):
                return lambda old: old, {"told": "no-alternative"}
            asked.id = list(other.ids)  # the page then opens at the new problem
            return lambda old: editing.swapped(old, one, asked.id), {}
        case "fill":
            counts = {name: count for name, count in zip(asked.problem_type, asked.count, strict=False) if count}
            if not (asked.chapter and counts):
                return lambda old: old, {"told": "unasked"}
            picked = picker().fill(asked.chapter, counts, asked.with_answers)
            filled, lacking = [each for item in picked for each in item.ids], sum(counts.values()) - len(picked)
            told: Told = {"told": "too-few", "lacking": lacking} if lacking else {"told": "filled"}
            return lambda old: editing.added(old, filled, lookup), told
    raise HTTPException(404)


def _types_held(library: PublicEngine) -> list[str]:
    held = {each.value for each in library.search(limit=0, unit="problem", facets=True).facets["problem_type"]}
    return [name for name in PROBLEM_TYPES if name in held]
