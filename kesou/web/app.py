"""The application: the page, the API, their errors, and the headers that every answer carries."""

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler, request_validation_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kesou.search.originals import UnscreenedError, WithheldError
from kesou.storage.errors import KesouError
from kesou.storage.workspace import Workspace
from kesou.web import admin, amending, api, basket, files, handouts, pages, printed, signing_in
from kesou.web.gate import Gate
from kesou.web.rendering import compile_templates, refusal, still_screening
from kesou.web.service import Service

logger = logging.getLogger(__name__)

_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        b"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    # With no referrer at all, a browser would not name our own origin when it sends a form.
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-dns-prefetch-control", b"off"),
    (b"x-robots-tag", b"noindex, nofollow"),
    # A page that has been taken down must not live on in a cache.
    (b"cache-control", b"no-cache"),
]


def create_app(workspace: Workspace, hosts: Sequence[str]) -> FastAPI:
    """`hosts` are the names that it answers to: those of loopback, or * if it listens beyond that."""
    service = Service(workspace)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        service.warm_up()
        compile_templates()
        with service.log.flushing():
            yield

    app = FastAPI(
        title="Kesou",
        summary="Search a library of Chinese teaching material.",
        version=version("kesou"),
        routes=[
            *api.router.routes,
            *files.router.routes,
            *printed.router.routes,
            *pages.router.routes,
            *signing_in.router.routes,
            *basket.router.routes,
            *amending.router.routes,
            *admin.router.routes,
            *handouts.router.routes,
        ],
        lifespan=lifespan,
        # FastAPI's own documentation pages load their scripts from a CDN, and its traces would hold addresses.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        redirect_slashes=False,
        exception_handlers={HTTPException: _refuse, KesouError: _refuse_fault, RequestValidationError: _refuse_values},
    )
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.add_middleware(Gate, service=service, is_local="*" not in hosts)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)
    app.add_middleware(_with_headers)
    api.describe_answers(app.openapi())
    return app


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = {name for name, value in message["headers"] if value != b"sandbox"}
                message["headers"] = [*message["headers"], *(header for header in _HEADERS if header[0] not in own)]
            await send(message)

        await app(scope, receive, send_with_headers)

    return respond


async def _refuse(request: Request, error: HTTPException) -> Response:
    return await http_exception_handler(request, error) if _is_api(request) else refusal(request, error.status_code)


async def _refuse_fault(request: Request, error: KesouError) -> Response:
    if isinstance(error, WithheldError):
        return await _refuse(request, HTTPException(403, str(error)))
    if isinstance(error, UnscreenedError):
        return still_screening(request)
    # Parameters have been checked by now, so the fault is the library's, and its message may name the server's files.
    logger.error("%s", error)
    return await _refuse(request, HTTPException(500, "The library cannot be read. The server's output says why."))


async def _refuse_values(request: Request, error: RequestValidationError) -> Response:
    if _is_api(request):
        return await request_validation_exception_handler(request, error)
    return refusal(request, 422, [fault["loc"][-1] for fault in error.errors()])


def _is_api(request: Request) -> bool:
    return request.url.path.startswith("/api/")
