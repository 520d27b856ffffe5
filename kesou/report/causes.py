"""Why a site fails or a file is left out, in Chinese."""

from typing import NamedTuple

from kesou.storage.reasons import Reason
from kesou.storage.wordings import advice, worded


class Cause(NamedTuple):
    what: str
    advice: str


def cause(reason: str, otherwise: Reason = Reason.CORRUPT) -> Cause:
    """A message with no code may hold an address, so it is not shown."""
    known = reason if advice(reason) else otherwise
    return Cause(worded(known, "zh"), advice(known, "zh"))
