"""Choosing the Prefect server that a run reports to, and reaching it past the user's proxies."""

import atexit
import logging
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from kesou.flows.server import LocalServer
from kesou.storage.errors import KesouError

# In `data/`. There `kesou schedule` leaves its server's address, so that manual runs show in the same UI.
SERVER_FILE = "PREFECT_API_URL"
# Prefect's own defaults wait a minute for an answer, and then retry for another.
_PATIENCE = {"PREFECT_CLIENT_MAX_RETRIES": 1, "PREFECT_API_REQUEST_TIMEOUT": 15}

_embedded: LocalServer | None = None
_starting = threading.Lock()


@contextmanager
def connect(root: Path, meanwhile: Callable[[], object] = lambda: None) -> Iterator[bool]:
    """Report to the server that Prefect is configured with; else to that of `kesou schedule`; else to an embedded one.

    Yields whether it is the embedded one, which lasts as long as this process. `meanwhile` is called while it starts.
    """
    global _embedded
    with _starting:
        if _embedded and not _embedded.is_running():
            _embedded = None
        scheduled = _server_of_schedule(root)
        # It starts while Prefect is imported, though a profile may then turn out to name another.
        spare = None if os.environ.get("PREFECT_API_URL") or scheduled or _embedded else LocalServer()
        try:
            from prefect.settings import get_current_settings

            if not (api_url := get_current_settings().api.url or scheduled):
                if not _embedded:
                    spare = spare or LocalServer()
                    meanwhile()
                    spare.wait()
                    atexit.register(spare.stop)
                    _embedded, spare = spare, None
                api_url = _embedded.api_url
        finally:
            if spare:
                spare.stop()
    with reporting_to(api_url):
        yield bool(_embedded and api_url == _embedded.api_url)


@contextmanager
def reporting_to(api_url: str) -> Iterator[None]:
    from prefect import settings

    reach_directly(api_url)
    if has_gone(api_url):
        raise KesouError(f"No Prefect server answers at {api_url}. Start it, or unset PREFECT_API_URL.")
    patience = {getattr(settings, name): value for name, value in _PATIENCE.items()}
    with without_socks(), settings.temporary_settings({settings.PREFECT_API_URL: api_url}, set_defaults=patience):
        yield


def quieten_prefect() -> None:
    """Before it is imported. Its log, tracebacks included, still goes to the UI; the terminal gets our own lines."""
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    os.environ.setdefault("PREFECT_INTERNAL_LOGGING_LEVEL", "CRITICAL")
    # Or it prints every failure to send that log.
    logging.raiseExceptions = False


def has_gone(api_url: str) -> bool:
    """Known at once for a server on this machine."""
    return _is_local(api_url) and not _listens(api_url)


def reach_directly(url: str) -> None:
    """The crawl's `http_proxy` must not come between us and a server on this machine."""
    if _is_local(url):
        exempt, server = (
            (os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or "").split(","),
            urlsplit(url).netloc,
        )
        if server not in exempt and "*" not in exempt:
            os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(filter(None, [*exempt, server]))


@contextmanager
def without_socks() -> Iterator[None]:
    """Ignore a SOCKS `all_proxy`, as the crawl does. Prefect's client may fail on it even for an exempt server."""
    names = [
        name for name, url in os.environ.items() if name.lower() == "all_proxy" and url.lower().startswith("socks")
    ]
    hidden = {name: os.environ.pop(name) for name in names}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _server_of_schedule(root: Path) -> str | None:
    """A killed `kesou schedule` leaves its file behind, and another program may since have taken the port."""
    with suppress(OSError):
        api_url = (root / "data" / SERVER_FILE).read_text("ascii", "replace")
        if _is_local(api_url) and _is_scheduled(root) and _listens(api_url):
            return api_url
    return None


def schedule_lock(root: Path) -> FileLock:
    """Held by `kesou schedule` while it serves the workspace."""
    return FileLock(root / "data" / "schedule.lock")


def _is_scheduled(root: Path) -> bool:
    with suppress(Timeout), schedule_lock(root).acquire(blocking=False):
        return False
    return True


def _is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "localhost")


def _listens(url: str) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(url).port or 80)) == 0
