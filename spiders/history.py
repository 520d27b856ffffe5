"""What earlier requests say of each address, and so when it is worth asking again."""

from typing import NamedTuple

from kesou.storage import schemas
from kesou.storage.headers import header
from kesou.storage.raw import raw_pages
from kesou.storage.sql import new_connection, relation
from kesou.storage.workspace import Workspace

DAY = 86_400
# Under a day, so that a nightly run that starts a little early still finds the page due.
SHORTEST_INTERVAL = 0.8 * DAY
LONGEST_INTERVAL = 30 * DAY
# What a page is taken to have lasted before it was first seen.
ASSUMED_AGE = 6 * DAY
HUB_HASTE = 8

_VISITS = """
WITH requests AS (
    SELECT url, epoch(fetched_at) AS moment, status, key, origin, error IS NULL AND status IN (200, 203, 304) AS alive,
        coalesce(status < 500 AND status NOT IN (408, 429), starts_with(error, 'larger')) AS answered,
        if(status IN (200, 203), headers, NULL) AS headers,
        max(epoch(fetched_at)) FILTER (error IS NULL AND status IN (200, 203, 304))
            OVER (PARTITION BY url) AS last_alive
    FROM {raw}
)
SELECT url, arg_max(key, moment), arg_max(headers, moment) FILTER (alive), count(key), min(moment), max(moment),
    coalesce(max(moment) FILTER (answered AND origin = 'crawl'), 0), arg_max(alive, moment) FILTER (answered),
    count(*) FILTER (status IN (404, 410) AND moment > last_alive)
FROM requests GROUP BY url
"""
_PAUSES = """
SELECT split_part(url, '/', 3), epoch(max(fetched_at)), arg_max(headers, fetched_at)
FROM {raw} WHERE status IN (429, 503) AND origin = 'crawl' GROUP BY 1
"""


class Visit(NamedTuple):
    key: int | None  # of the stored body
    conditions: dict[str, str]  # the headers that ask "has it changed?"
    versions: int
    first_asked: float
    last_asked: float
    last_answered: float  # 0 if the site has never said what is there
    is_alive: bool
    misses: int  # answers of 404 or 410 since it was last alive

    def due_at(self, hub: float) -> float:
        """After half the time that a version of the page has lasted so far. `hub` is from 0 to 1."""
        if self.misses == 1 or (self.is_alive and self.last_asked > self.last_answered):
            return 0
        lifetime = (self.last_answered - self.first_asked + ASSUMED_AGE) / max(self.versions, 1)
        interval = min(lifetime / 2 if self.is_alive else lifetime, LONGEST_INTERVAL) / (1 + (HUB_HASTE - 1) * hub)
        return self.last_answered + max(interval, SHORTEST_INTERVAL)


class History:
    def __init__(self, workspace: Workspace) -> None:
        self.visits: dict[str, Visit] = {}
        # Each site's latest answer that may have asked for a pause: when it came, and its headers.
        self.pauses: list[tuple[str, float, bytes]] = []
        if files := raw_pages(workspace).files():
            raw = relation(files, schemas.RAW)
            with new_connection() as connection:
                self.pauses = connection.execute(_PAUSES.format(raw=raw)).fetchall()
                connection.execute(_VISITS.format(raw=raw))
                while rows := connection.fetchmany(10_000):
                    for url, key, headers, *counts in rows:
                        self.visits[url] = Visit(key, _conditions(headers), *counts)


def _conditions(headers: bytes | None) -> dict[str, str]:
    pairs = {"If-None-Match": header(headers, b"etag"), "If-Modified-Since": header(headers, b"last-modified")}
    return {
        name: value.decode()
        for name, value in pairs.items()
        if value.isascii() and value.decode().isprintable() and value
    }
