"""Whether a file's figures and attached files let it be handed out. What no build has reached yet is read now."""

import math
import time
from collections.abc import Iterable
from contextlib import suppress

import pyarrow as pa

from kesou.storage.errors import DamagedError
from kesou.storage.raw import body_digest, recognised_pictures
from kesou.storage.schemas import RECOGNISED
from kesou.storage.workspace import Workspace
from kesou.transforms.ocr.model import listing_key, verdict_key
from kesou.transforms.ocr.recognising import Request, Row, answer
from kesou.transforms.ocr.results import (
    Result,
    file_verdict,
    load_results,
    picture_keys,
    results_of,
    unread_pictures,
)
from kesou.transforms.reading.document import picture_name
from kesou.transforms.reading.enclosures import may_enclose
from kesou.transforms.reading.formats import BINARY_TYPES, sniff
from kesou.transforms.reading.personal_data import source_has_personal_data


class EnclosureScreen:
    """Any thread may ask. A verdict is True for what must be withheld, and None while it is not known."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._store = workspace, recognised_pictures(workspace)
        self._results: dict[int, Result] = {}

    def passes(self, body: bytes) -> bool:
        """Whether a file may be handed out, however long that takes to learn."""
        return not self.screen_file(body, math.inf)

    def file_verdict(self, body: bytes) -> bool | None:
        if sniff(body, "", "") not in BINARY_TYPES and source_has_personal_data(body):
            return True
        if not (self._workspace.settings.ocr.enabled and may_enclose(body)):
            return False
        name = picture_name(body)
        verdict = self._listed_verdict(body_digest(body))
        # A picture file has the name of its picture.
        return self._first_verdict(*picture_keys(name), verdict_key(name)) if verdict is None else verdict

    def picture_verdict(self, name: str, file_digest: str) -> bool | None:
        """Of a picture that a block names. All of a file that may be handed out may be shown."""
        if not self._workspace.settings.ocr.enabled or self._listed_verdict(file_digest) is False:
            return False
        return self._first_verdict(*picture_keys(name), verdict_key(name))

    def screen_file(self, body: bytes, seconds: float) -> bool | None:
        """Read on until the verdict is known or the time is up. Each call gets somewhere."""
        deadline, file, rows = time.monotonic() + seconds, body_digest(body), list[Row]()
        verdict = self.file_verdict(body)
        while verdict is None and (not rows or time.monotonic() < deadline):
            unread = unread_pictures(self._results, file)
            rows.append(self._read(Request("figure", unread[0]) if unread else Request("listing", file), body))
            verdict = True if rows[-1].get("deferred_at") else self._listed_verdict(file)
        self._save(rows)
        return verdict

    def screen_picture(self, name: str, picture: bytes) -> bool:
        if (verdict := self._first_verdict(*picture_keys(name))) is not None:
            return verdict
        self._save([row := self._read(Request("figure", name, 1), picture)])
        return bool(row.get("deferred_at") or row.get("redacted"))

    def _listed_verdict(self, file_digest: str) -> bool | None:
        self._load([listing_key(file_digest)])
        self._load(key for name in unread_pictures(self._results, file_digest) or () for key in picture_keys(name))
        return file_verdict(self._results, file_digest)

    def _first_verdict(self, *keys: int) -> bool | None:
        if self._results.keys().isdisjoint(keys):
            self._load(keys)
        return next((self._results[key].redacted for key in keys if key in self._results), None)

    def _load(self, keys: Iterable[int]) -> None:
        """What builds and other processes have found. Whatever a damaged part held is read again."""
        if unknown := [key for key in keys if key not in self._results]:
            with self._workspace.reading(), suppress(DamagedError):
                self._results |= load_results(self._store, unknown)

    def _read(self, request: Request, body: bytes) -> Row:
        row = answer(request, body)
        self._results |= results_of(pa.Table.from_pylist([row], RECOGNISED))
        return row

    def _save(self, rows: list[Row]) -> None:
        # A server may not be allowed to write, and then screens again after a restart.
        with suppress(OSError):
            if rows:
                self._store.append(pa.Table.from_pylist(rows, RECOGNISED))
