"""What people searched for, and what the library failed to give them."""

from datetime import UTC, datetime, timedelta

import msgspec

from kesou.storage.views import Views

_TALLIES = """
    SELECT query, count(*) FILTER (event = 'search') AS searches, count(*) FILTER (event = 'click') AS clicks,
        arg_max(total, "at") AS results
    FROM queries WHERE "at" >= $since GROUP BY query HAVING searches > 0 AND {condition}
    ORDER BY searches DESC, query LIMIT $limit"""


class Tally(msgspec.Struct, frozen=True):
    query: str
    searches: int
    clicks: int
    results: int  # at its last search


class Usage(msgspec.Struct, frozen=True):
    top: list[Tally]
    no_result: list[Tally]
    no_click: list[Tally]


def read_usage(views: Views, days: int, limit: int) -> Usage:
    parameters = {"since": datetime.now(UTC) - timedelta(days), "limit": limit}

    def tallies(condition: str) -> list[Tally]:
        return [Tally(*row) for row in views.sql(_TALLIES.format(condition=condition), parameters).fetchall()]

    return Usage(tallies("true"), tallies("results = 0"), tallies("results > 0 AND clicks = 0"))
