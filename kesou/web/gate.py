"""Who is asking. Every request passes here before any route, so a new route is closed unless it is named as open."""

from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import NamedTuple
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from kesou.access.accounts import User, find_user
from kesou.access.sessions import holder_of
from kesou.access.visibility import Viewer
from kesou.settings import Access
from kesou.storage.database import DatabaseError, connected, has_database
from kesou.storage.wordings import Refusal
from kesou.web import links
from kesou.web.rendering import refusal
from kesou.web.service import Service, logger

COOKIE = "kesou_session"
MAX_FORM_BYTES = 64 << 10

_OPEN = ("/login",)
_WHILE_CHANGING = ("/password", "/logout")
_FOR_PROGRAMS = ("/api/", "/file", "/picture", "/printed", "/openapi.json")
# These change nothing of a viewer's, and a school's portal may send them.
_FROM_ANY_SITE = ("/api/click", "/api/photo")
_STATE = "SELECT EXISTS (SELECT 1 FROM users), number FROM revision"


class _Caller(NamedTuple):
    user: User | None = None
    needs_account: bool = False
    revision: int = 0  # of the rights and amendments


class Gate:
    """`is_local` if the server listens on loopback alone."""

    def __init__(self, app: ASGIApp, service: Service, is_local: bool) -> None:
        self._app, self._service, self._is_local = app, service, is_local

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_guarded = scope["type"] == "http" and not scope["path"].startswith("/static/")
        refused = self._admit(Request(scope)) if is_guarded else None
        await (refused or self._app)(scope, receive, send)

    def _admit(self, request: Request) -> Response | None:
        path, settings = request.scope["path"], self._service.workspace.settings.access
        if request.method not in ("GET", "HEAD") and path not in _FROM_ANY_SITE and _is_from_another_site(request):
            return _refused(request, 403, "Requests from other sites cannot change anything.", "foreign")
        # A photo has a limit of its own. A browser states the length of every form.
        length = request.headers.get("content-length", "0")
        if path != "/api/photo" and ("transfer-encoding" in request.headers or int(length) > MAX_FORM_BYTES):
            return _refused(request, 413, f"A form holds up to {MAX_FORM_BYTES >> 10} kB.")
        try:
            user, needs_account, revision = self._identify(request, settings)
        except DatabaseError as error:
            logger.error("%s", error)
            return _refused(request, 500, "The accounts and rules cannot be read. The server's output says why.")
        viewer = Viewer(user, sees_drive=bool(user) or (self._is_local and not needs_account))
        request.state.service = self._service.seen_by(viewer, revision, needs_account)
        if path in _OPEN:
            return None
        if user and user.must_change and path not in _WHILE_CHANGING:
            return _sent_to(request, "/password")
        if needs_account and not user and (not settings.visitors or "authorization" in request.headers):
            return _sent_to(request, "/login")
        if path.startswith("/admin") and not viewer.is_admin:
            return (
                _refused(request, 403, "This is for administrators.", "admin") if user else _sent_to(request, "/login")
            )
        return None

    def _identify(self, request: Request, settings: Access) -> _Caller:
        workspace = self._service.workspace
        if not has_database(workspace):
            return _Caller(needs_account=bool(settings.proxy_header))
        with connected(workspace) as connection:
            has_accounts, revision = connection.execute(_STATE).fetchone() or (True, 0)
            scheme, _, token = request.headers.get("authorization", "").partition(" ")
            user = None
            if scheme.lower() == "bearer":
                user = holder_of(connection, token.strip())
            elif name := _name_from_proxy(request, settings):
                # The school's own sign-in knows its pupils too, so the name must have an account here.
                with suppress(Refusal):
                    user = find_user(connection, name)._replace(must_change=False)
            elif secret := request.cookies.get(COOKIE):
                user = holder_of(connection, secret)
        is_valid = user and not user.is_disabled
        return _Caller(user if is_valid else None, bool(has_accounts or settings.proxy_header), revision)


def _name_from_proxy(request: Request, settings: Access) -> str | None:
    names = request.headers.getlist(settings.proxy_header) if settings.proxy_header else []
    if len(names) != 1 or not request.client:
        return None
    client = ip_address(request.client.host)
    client = getattr(client, "ipv4_mapped", None) or client
    is_trusted = any(client in ip_network(proxy, strict=False) for proxy in settings.proxies)
    return names[0].encode("latin-1").decode("utf-8", "replace") if is_trusted else None


def _is_from_another_site(request: Request) -> bool:
    """Browsers say so in one of two headers. A program sends neither, and has no cookie to be misused."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and urlsplit(origin).netloc not in map(request.headers.get, ("host", "x-forwarded-host"))


def _sent_to(request: Request, page: str) -> Response:
    if request.scope["path"].startswith(_FOR_PROGRAMS) or request.method not in ("GET", "HEAD"):
        response = _refused(request, 401, "Sign in, or give a token as `Authorization: Bearer TOKEN`.")
        response.headers["www-authenticate"] = "Bearer"
        return response
    wanted = f"{request.url.path}?{request.url.query}".rstrip("?")
    return RedirectResponse(links.link_to(page, next=wanted if wanted != "/" else ""), 303)


def _refused(request: Request, status: int, detail: str, cause: str = "") -> Response:
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"detail": detail}, status)
    return refusal(request, status, cause=cause)
