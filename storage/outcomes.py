"""What became of a request, by its row in the raw pages."""

import re

from kesou.storage.headers import SUCCESSES
from kesou.storage.reasons import SEPARATOR, Reason, code_sql

IS_ALIVE = f"(error IS NULL AND status IN {(*SUCCESSES, 304)})"
IS_EMPTY = f"(status BETWEEN 200 AND 299 AND status NOT IN {SUCCESSES})"  # such as 204, which says nothing of the page
IS_MISSING = "status IN (404, 410)"
# robots.txt, sitemaps and feeds are requests, but not pages.
NOT_A_PAGE = re.compile(r"/(robots\.txt|sitemap[^/]*\.xml(\.gz)?)$")

# The first range that holds a status counts.
_BY_STATUS = [
    (401, 401, Reason.HTTP_REFUSED),
    (403, 403, Reason.HTTP_REFUSED),
    (407, 407, Reason.HTTP_REFUSED),
    (429, 429, Reason.HTTP_RATE_LIMIT),
    (400, 499, Reason.HTTP_CLIENT_ERROR),
]
_CASES = " ".join(f"WHEN status BETWEEN {low} AND {high} THEN '{code}'" for low, high, code in _BY_STATUS)
# The reason for which a request gave no page.
OUTCOME = f"coalesce(error, CASE {_CASES} ELSE '{Reason.HTTP_ERROR}' END || chr({ord(SEPARATOR)}) || status)"


def status_reason(status: int) -> str:
    return next((code for low, high, code in _BY_STATUS if low <= status <= high), Reason.HTTP_ERROR).of(status)


def is_one_of(column: str, *codes: Reason) -> str:
    """SQL for whether a reason has one of these codes."""
    return f"{code_sql(column)} IN {[code.value for code in codes]}"
