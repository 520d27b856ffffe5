"""Filling in the templates."""

from collections.abc import Sequence

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from kesou.access.visibility import Viewer
from kesou.inputs.amendments import FAULTS
from kesou.search.query import MAX_QUERY_LENGTH
from kesou.search.typesetting import typeset, typeset_snippet
from kesou.transforms.ocr.recognising import MAX_QUERY_BYTES
from kesou.web import links
from kesou.web.picks import Picks

_templates = Environment(
    loader=PackageLoader("kesou.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals.update(links=links, typeset=typeset, typeset_snippet=typeset_snippet, q="")
_templates.globals.update(MAX_QUERY_LENGTH=MAX_QUERY_LENGTH, MAX_PHOTO_BYTES=MAX_QUERY_BYTES)
_templates.globals.update(FAULT_NAMES=dict(zip(FAULTS, ("答案有误", "题目切分有误", "其他问题"), strict=True)))
_templates.filters["grouped"] = "{:,}".format


def compile_templates() -> None:
    for name in _templates.list_templates():
        _templates.get_template(name)


def render(request: Request, template: str, status: int = 200, **values: object) -> HTMLResponse:
    # A request that the gate has refused has no viewer.
    service = getattr(request.state, "service", None)
    viewer, needs_account = (service.viewer, service.needs_account) if service else (Viewer(), False)
    picks = Picks(service) if service and status < 500 else None
    page = _templates.get_template(template).render(values, viewer=viewer, needs_account=needs_account, picks=picks)
    return HTMLResponse(page, status)


def refusal(request: Request, status: int, parameters: Sequence[str] = (), cause: str = "") -> HTMLResponse:
    return render(request, "refusal.html", status, code=status, parameters=parameters, cause=cause)


def still_screening(request: Request) -> HTMLResponse:
    page = render(request, "screening.html", 503)
    page.headers["retry-after"] = "1"
    return page
