"""What the page and the API share: the engine in service, the queues for OCR, and the log of their use."""

import logging
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from datetime import date
from typing import NamedTuple
from weakref import WeakKeyDictionary

from fastapi import HTTPException, Request

from kesou.access.audit import Event, log
from kesou.access.visibility import Viewer, Visibility, today
from kesou.inputs.amendments import DESCRIBED, Amendments, read_amendments
from kesou.search.engine import Engine
from kesou.search.live import LiveEngine
from kesou.search.printed import PRINTED_TYPES, READERS, start_reader
from kesou.search.results import Results
from kesou.storage.database import connected
from kesou.storage.errors import KesouError, OlderFormatError
from kesou.storage.runs import query_log
from kesou.storage.url_patterns import readable
from kesou.storage.workspace import Workspace
from kesou.web.parameters import Criteria
from kesou.web.photos import PhotoReader
from kesou.web.public import PublicEngine
from kesou.web.query_log import QueryLog
from kesou.web.screening import ScreeningQueue

READING_SECONDS = 60  # a build reads its inputs up to this long before it dates its snapshot

logger = logging.getLogger(__name__)


class NoLibrary(HTTPException):
    def __init__(
        self, why: str = "There is no library yet. Run `kesou run` or `kesou build` in the workspace."
    ) -> None:
        super().__init__(503, why)


class _Decided(NamedTuple):
    """The rights, and the amendments that the snapshot's build may not have read."""

    state: tuple[int, date]  # the database's revision, and the day
    visibility: Visibility
    amendments: Amendments

    @classmethod
    def of(cls, engine: Engine, state: tuple[int, date]) -> "_Decided":
        since = engine.snapshot.manifest().created.timestamp() - READING_SECONDS
        amendments = read_amendments(engine.workspace, ("chapter", *DESCRIBED), since)
        return cls(state, Visibility(engine.workspace, engine.snapshot), amendments)


class Service:
    """Each request gets a copy with its viewer, and the library through that alone."""

    viewer = Viewer(sees_drive=False)
    needs_account = False
    _revision = 0

    def __init__(self, workspace: Workspace) -> None:
        self._live = LiveEngine(workspace)
        # Weakly, so that a snapshot that is out of service is let go.
        self._decided = WeakKeyDictionary[Engine, _Decided]()
        self.log = QueryLog(query_log(workspace))
        self.photos = PhotoReader()
        self.screening = ScreeningQueue()
        # Threads of their own, so that a page of cards holds up neither a search nor a download.
        self.drawers = ThreadPoolExecutor(READERS, "printed")

    @property
    def workspace(self) -> Workspace:
        return self._live.workspace()

    def seen_by(self, viewer: Viewer, revision: int, needs_account: bool) -> "Service":
        """`revision` names the state of the rights and amendments."""
        own = copy(self)
        own.viewer, own._revision, own.needs_account = viewer, revision, needs_account
        return own

    def as_seen_by(self, viewer: Viewer) -> "Service":
        return self.seen_by(viewer, self._revision, self.needs_account)

    def refreshed(self) -> "Service":
        """With what this request has itself changed."""
        with connected(self.workspace) as connection:
            [revision] = connection.execute("SELECT number FROM revision").fetchone()
        return self.seen_by(self.viewer, revision, self.needs_account)

    def warm_up(self) -> None:
        """Load what the first visitor would otherwise wait for."""
        try:
            self.expect_cards(self.library().search(limit=0, facets=True))
            library = self.seen_by(Viewer(), 0, False).library()
            library.search("数学")
            library.hubs("数学", 1)
            library.engine.suggest("sx")
        except NoLibrary as error:
            logger.warning("%s", error.detail)
        except KesouError as error:
            logger.error("%s", error)

    def expect_cards(self, results: Results) -> None:
        """Start the readers that draw passages, if some of these results are printed."""
        if any(each.value in PRINTED_TYPES for each in results.facets.get("filetype", ())):
            for _ in range(READERS):
                self.drawers.submit(start_reader)

    def library(self) -> PublicEngine:
        """A request keeps the engine that it gets, so that all of its answer comes from one snapshot."""
        try:
            engine = self._live.current()
        except OlderFormatError as error:
            raise NoLibrary(str(error)) from None
        except KesouError:
            raise NoLibrary from None
        state, decided = (self._revision, today(engine.workspace)), self._decided.get(engine)
        if not decided or decided.state != state:
            decided = self._decided[engine] = _Decided.of(engine, state)
        hidden = decided.visibility.hidden_from(self.viewer)
        return PublicEngine(engine.without(hidden), decided.visibility.required, decided.amendments)

    def note_use(self, library: PublicEngine, url: str, event: Event) -> None:
        if (stored := library.stored_url(url)) in library.restricted:
            log(library.engine.workspace, self.viewer.name, event, readable(stored))

    def note_search(self, request: Request, library: PublicEngine, criteria: Criteria, total: int) -> None:
        if criteria.q.strip() and _is_logged(request, library):
            self.log.add("search", criteria.as_query(), total=total)

    def note_click(self, request: Request, library: PublicEngine, criteria: Criteria, url: str, rank: int) -> None:
        if _is_logged(request, library):
            self.log.add("click", criteria.as_query(), url=library.stored_url(url), rank=rank)


def service_of(request: Request) -> Service:
    service: Service = request.state.service
    return service


def for_a_teacher(request: Request) -> Service:
    """A visitor may be a pupil, and changes nothing."""
    if not (service := service_of(request)).viewer.sees_drive:
        raise HTTPException(401)
    return service


def _is_logged(request: Request, library: PublicEngine) -> bool:
    # A school's portal may send its visitors here, but no other site may fill the log behind their backs.
    is_foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    is_unseen = is_foreign and request.headers.get("sec-fetch-dest") != "document"
    return library.engine.workspace.settings.search.log_queries and not is_unseen
