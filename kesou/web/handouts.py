"""A worksheet to hand out: its Word file, and the same paper as a page to print."""

import asyncio
from base64 import b64encode
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

from fastapi import APIRouter, Request, Response
from markupsafe import Markup

from kesou.access.audit import Event
from kesou.search.originals import UnscreenedError
from kesou.search.typesetting import inline_html, spaces
from kesou.transforms.reading.blocks import POINTS_PER_EM, Tab, text_of
from kesou.web.basket import opened
from kesou.web.files import INERT, attachment
from kesou.web.layout import PIXELS_PER_POINT
from kesou.web.rendering import render
from kesou.web.service import service_of
from kesou.worksheets.arrangement import arrange
from kesou.worksheets.composing import UNTITLED, compose
from kesou.worksheets.model import Answers, Worksheet
from kesou.worksheets.paper import Image, Paragraph, Part, Piece, Table, TableCell
from kesou.worksheets.word import MEDIA_TYPE, docx_of

_COPIES = {"end": "（含答案）", "each": "（教师版）", "none": ""}
# The page holds its own pictures, which are the Word file's.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; img-src 'self' data:; "
    "form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)
_threads = ThreadPoolExecutor(2, "handout")

router = APIRouter(include_in_schema=False)


@router.api_route("/worksheets/{worksheet_id}/word", methods=["GET", "HEAD"])
async def word(request: Request, worksheet_id: str, answers: Answers = "end") -> Response:
    def respond(worksheet: Worksheet, parts: list[Part]) -> Response:
        name = attachment(f"{worksheet.title or UNTITLED}{_COPIES[answers]}.docx")
        return Response(docx_of(parts), media_type=MEDIA_TYPE, headers={"content-disposition": name, **INERT})

    return await _composed(request, worksheet_id, answers, respond)


@router.api_route("/worksheets/{worksheet_id}/print", methods=["GET", "HEAD"])
async def page(request: Request, worksheet_id: str, answers: Answers = "end") -> Response:
    def respond(worksheet: Worksheet, parts: list[Part]) -> Response:
        paper = Markup("".join(_table(part) if isinstance(part, Table) else _paragraph(part) for part in parts))
        title = worksheet.title or UNTITLED
        response = render(request, "handout.html", title=title, name=worksheet_id, answers=answers, paper=paper)
        response.headers["content-security-policy"] = _POLICY
        return response

    return await _composed(request, worksheet_id, answers, respond)


async def _composed(
    request: Request, worksheet_id: str, answers: Answers, respond: Callable[[Worksheet, list[Part]], Response]
) -> Response:
    loop, service = asyncio.get_running_loop(), service_of(request)

    def wait(unscreened: UnscreenedError) -> None:
        asyncio.run_coroutine_threadsafe(service.screening.wait(unscreened), loop).result()

    def work() -> Response:
        library, worksheet = opened(request, worksheet_id)
        engine = library.engine
        parts = compose(engine, worksheet, answers, wait)
        for url in {entry.page.url for entry in arrange(worksheet, engine.passage).entries}:
            service.note_use(library, engine.originals.public_url(url), Event.DOWNLOAD)
        return respond(worksheet, parts)

    return await asyncio.wrap_future(_threads.submit(work))


def _paragraph(it: Paragraph) -> str:
    content = spaces(it.indent) + _pieces(it.pieces)
    if it.role == "Options":
        options = (own for is_tab, own in groupby(it.pieces, lambda piece: isinstance(piece, Tab)) if not is_tab)
        content = "".join(f"<span>{_pieces(option)}</span>" for option in options)
    switches = {"first": it.opens_problem, "keeps": it.keeps_with_next, "opens": it.opens_page}
    classes = (it.role, it.align, f"columns{it.columns}", *(name for name, is_on in switches.items() if is_on))
    tag = {"Title": "h1", "Heading1": "h2"}.get(it.role, "p")
    number = it.number and f'<span class="number">{it.number}</span>'
    rise = f' style="--rise: {it.rise:.1f}pt"' * (it.rise > 0)
    return f'<{tag} class="{" ".join(classes)}"{rise}>{number}<span class="line">{content}</span></{tag}>'


def _table(table: Table) -> str:
    columns = "".join(f'<col width="{round(width * POINTS_PER_EM * PIXELS_PER_POINT)}">' for width in table.widths)

    def cell_of(it: TableCell) -> str:
        side = " class=left" * (it.column in table.wrapping)
        return f"<td colspan={it.columns} rowspan={it.rows}{side}>{_pieces(it.pieces)}"

    rows = ("".join(map(cell_of, row)) for row in table.rows)
    return f"<table{' class=short' * table.is_short}>{columns}{''.join(f'<tr>{row}' for row in rows)}</table>"


def _pieces(pieces: Iterable[Piece]) -> str:
    return "".join(_image(it) if isinstance(it, Image) else inline_html(it, 0, len(text_of([it])), ()) for it in pieces)


def _image(image: Image) -> str:
    width, height = (f"{side * PIXELS_PER_POINT:.1f}" for side in (image.width, image.height))
    address = f"data:image/{image.format};base64,{b64encode(image.body).decode()}"
    return f'<img src="{address}" width="{width}" height="{height}" alt="">'
