"""The page on which a teacher corrects a problem's chapter, type or difficulty, or reports a fault in it."""

from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from kesou.courses import correct
from kesou.inputs.amendments import DESCRIBED, FAULTS, amend, report_fault
from kesou.samples import read_training_set
from kesou.storage.views import Views
from kesou.transforms.text.school import DIFFICULTIES, PROBLEM_TYPES
from kesou.web.cards import Source
from kesou.web.rendering import render
from kesou.web.service import Service, for_a_teacher

MAX_NOTE_CHARACTERS = 500

router = APIRouter(include_in_schema=False)


class Amendment(BaseModel):
    """A field that is left out stays as it is, and an empty one is cleared."""

    id: str
    chapter: str | None = None  # COURSE/CHAPTER
    problem_type: str | None = None
    difficulty: str | None = None
    fault: str = ""
    note: str = Field("", max_length=MAX_NOTE_CHARACTERS)


@router.get("/amend")
def form(request: Request, id: str) -> HTMLResponse:
    return _page(request, id)


@router.post("/amend")
def submit(request: Request, asked: Annotated[Amendment, Form()]) -> HTMLResponse:
    service = for_a_teacher(request)
    library, user, workspace = service.library(), service.viewer.name, service.workspace
    page, passage = library.passage(asked.id)
    now = {name: getattr(passage, name) for name in DESCRIBED}
    now["chapter"] = passage.chapter and f"{passage.course}/{passage.chapter}"
    given = asked.model_dump(include=set(now), exclude_none=True)
    changes = {name: value or None for name, value in given.items() if (value or None) != now[name]}
    choices = _choices(service)
    if any(value and value not in choices[name] for name, value in changes.items()) or asked.fault not in ("", *FAULTS):
        raise HTTPException(422)
    if "chapter" in changes:
        with Views(workspace, library.engine.snapshot) as views:
            correct(views, library.stored_url(page.url), [changes["chapter"] or "none"], passage.number, user or "")
    if changes:
        amend(workspace, user, asked.id, changes)
    if is_reported := bool(asked.fault or asked.note.strip()):
        report_fault(workspace, user, asked.id, asked.fault or "other", asked.note.strip())
    return _page(request, asked.id, is_changed=bool(changes), is_reported=is_reported)


def _choices(service: Service) -> dict[str, list[str]]:
    courses = read_training_set(service.workspace).courses()
    chapters = [f"{course}/{chapter}" for course in courses for chapter in courses[course]]
    return {"chapter": chapters, "problem_type": list(PROBLEM_TYPES), "difficulty": list(DIFFICULTIES)}


def _page(request: Request, passage_id: str, is_changed: bool = False, is_reported: bool = False) -> HTMLResponse:
    service = for_a_teacher(request)
    library = service.refreshed().library()
    page, passage = library.passage(passage_id)
    card = Source(library, page).card(passage.number)
    outcome = {"is_changed": is_changed, "is_reported": is_reported}
    return render(request, "amend.html", card=card, choices=_choices(service), most=MAX_NOTE_CHARACTERS, **outcome)
