"""The pages on which one signs in and out, and changes her password."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from kesou.access import sessions
from kesou.access.passwords import LEAST_CHARACTERS
from kesou.storage.reasons import Reason, code_of
from kesou.storage.wordings import Refusal
from kesou.web.gate import COOKIE
from kesou.web.rendering import render
from kesou.web.service import service_of

Field = Annotated[str, Form()]

# Hashing is slow on purpose, so guesses wait for this thread and hold up no search.
_hashing = ThreadPoolExecutor(1, "password")

router = APIRouter(include_in_schema=False)


@router.get("/login")
def login_page(request: Request, next: str = "") -> HTMLResponse:
    return _form(request, "login.html", next)


@router.post("/login")
async def login(request: Request, name: Field = "", password: Field = "", next: Field = "") -> Response:
    workspace = service_of(request).workspace
    if not service_of(request).needs_account:
        return _form(request, "login.html", next)
    return await _with_session(request, "login.html", next, lambda: sessions.sign_in(workspace, name, password))


@router.get("/password")
def password_page(request: Request, next: str = "") -> Response:
    return _form(request, "password.html", next) if service_of(request).viewer.user else RedirectResponse("/login", 303)


@router.post("/password")
async def password(request: Request, old: Field = "", new: Field = "", again: Field = "", next: Field = "") -> Response:
    service = service_of(request)
    if not (name := service.viewer.name):
        return RedirectResponse("/login", 303)

    def change() -> str:
        if new != again:
            raise Refusal(Reason.PASSWORDS_DIFFER)
        return sessions.change_password(service.workspace, name, old, new)

    return await _with_session(request, "password.html", next, change)


@router.post("/logout")
def logout(request: Request) -> Response:
    _end_session(request)
    response = RedirectResponse("/login", 303, {"clear-site-data": '"cache", "storage"'})
    response.delete_cookie(COOKIE)
    return response


async def _with_session(request: Request, template: str, wanted: str, begin: Callable[[], str]) -> Response:
    try:
        secret = await asyncio.wrap_future(_hashing.submit(begin))
    except Refusal as refusal:
        statuses: dict[str, int] = {Reason.TOO_MANY_TRIES: 429, Reason.WRONG_PASSWORD: 401}
        return _form(request, template, wanted, refusal.in_chinese(), statuses.get(code_of(refusal.reason), 422))
    if template == "login.html":
        await asyncio.to_thread(_end_session, request)
    is_own = wanted.startswith("/") and not wanted.startswith(("//", "/\\")) and wanted.isprintable()
    response = RedirectResponse(wanted if is_own else "/", 303)
    # With no age it ends when the browser closes, as it should on a classroom's computer.
    is_secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    response.set_cookie(COOKIE, secret, secure=is_secure, httponly=True, samesite="lax")
    return response


def _end_session(request: Request) -> None:
    service = service_of(request)
    if (name := service.viewer.name) and (secret := request.cookies.get(COOKIE)):
        sessions.sign_out(service.workspace, name, secret)


def _form(request: Request, template: str, wanted: str, error: str = "", status: int = 200) -> HTMLResponse:
    return render(request, template, status, next=wanted, error=error, least=LEAST_CHARACTERS)
