"""Choosing the Prefect server that a run reports to."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from kesou.flows.server import LocalServer
from kesou.messages import Message
from kesou.sockets import has_gone, reach_directly, without_socks
from kesou.storage.errors import KesouError
from kesou.storage.workspace import try_exclusive

# In `data/`. `kesou schedule` holds a lock on it, and writes its server's address there for manual runs.
SCHEDULE_FILE = "schedule.lock"

_embedded: list[LocalServer] = []
_starting = threading.Lock()


def configure_prefect() -> None:
    """Before it is imported. Its log, tracebacks included, still goes to the UI; the terminal gets our own lines."""
    quiet = dict.fromkeys(["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "PREFECT_INTERNAL_LOGGING_LEVEL"], "CRITICAL")
    # By default it waits a minute for an answer, retries for another, and prints every failure to send its log.
    os.environ.update(quiet | {"PREFECT_CLIENT_MAX_RETRIES": "1", "PREFECT_API_REQUEST_TIMEOUT": "15"} | os.environ)
    logging.raiseExceptions = False


def running_server(root: Path) -> str | None:
    """The address in PREFECT_API_URL, or else that of the server of `kesou schedule`."""
    scheduled = None
    with suppress(OSError), (root / "data" / SCHEDULE_FILE).open(encoding="ascii") as file:
        scheduled = None if try_exclusive(file.fileno()) else file.read()
    return os.environ.get("PREFECT_API_URL") or (scheduled if scheduled and not has_gone(scheduled) else None)


@contextmanager
def connect(root: Path) -> Iterator[bool]:
    """Yields whether it is to an embedded server, which is the last resort and lasts as long as this process."""
    configure_prefect()
    from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings

    configured = get_current_settings().api.url
    if is_embedded := not (api_url := configured or running_server(root) or ""):
        with _starting:
            if not _embedded or has_gone(_embedded[-1].api_url):
                _embedded.append(LocalServer())
        api_url = _embedded[-1].api_url
    if has_gone(api_url):
        raise KesouError(Message("No Prefect server answers at {0}. Start it, or unset PREFECT_API_URL.", api_url))
    reach_directly(api_url)
    with without_socks(), nullcontext() if configured else temporary_settings({PREFECT_API_URL: api_url}):
        yield is_embedded
