"""The screen for personal data in a file's figures and attached files, which runs when the file is first asked for.

Nothing is derived from these, and reading every figure of a shared drive in advance would take many nights.
"""

import math
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa

from kesou.storage.errors import DamagedError, KesouError
from kesou.storage.parts import read_part
from kesou.storage.raw import recognised_pictures
from kesou.storage.schemas import RECOGNISED
from kesou.storage.workspace import Workspace
from kesou.transforms.ocr.model import result_key, screening_key
from kesou.transforms.ocr.recognising import LIMITS, screened_text
from kesou.transforms.reading.document import Document, Source, UnreadableError, picture_name
from kesou.transforms.reading.enclosures import Enclosure, enclosures, may_enclose
from kesou.transforms.reading.formats import sniff
from kesou.transforms.reading.isolation import call_isolated
from kesou.transforms.reading.personal_data import LIST_OF_PEOPLE, has_roster_cells

# The child answers after this long, so that its limits hold for a few pictures and not for a whole book.
SECONDS_A_CALL = 10

Verdicts = dict[int, bool]  # by key, whether it holds personal data


class UnfinishedError(KesouError):
    """The time was up. What was screened is kept, and asking again carries on."""


class EnclosureScreen:
    """Verdicts are rows of `data/ocr` without text, so each picture is screened once. Any thread may ask."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._results = workspace, recognised_pictures(workspace)
        self._verdicts: Verdicts = {}
        self._unsaved: Verdicts = {}
        self._loaded: set[Path] = set()
        self._lock = threading.Lock()

    def passes(self, body: bytes, picture: str | None = None, seconds: float = math.inf) -> bool:
        """Whether a file may be handed out. `picture` is its block's name if it was taken out of another file."""
        if not (self._workspace.settings.ocr.enabled and may_enclose(body)):
            return True
        keys = [result_key(picture), screening_key(picture)] if picture else [screening_key(picture_name(body))]
        if self._verdicts.keys().isdisjoint(keys):
            self._load()
        if self._verdicts.keys().isdisjoint(keys):
            try:
                self._note({keys[-1]: self._screen(body, time.monotonic() + seconds)})
            except UnreadableError:
                return False
        return not any(map(self._verdicts.get, keys))

    def save(self) -> None:
        with self._lock:
            rows, self._unsaved = [{"key": key, "redacted": held} for key, held in self._unsaved.items()], {}
        # A server may not be allowed to write, and then screens again after a restart.
        with suppress(OSError):
            if rows:
                self._loaded.add(self._results.append(pa.Table.from_pylist(rows, RECOGNISED)))

    def _screen(self, body: bytes, deadline: float) -> bool:
        while True:
            with self._lock:
                passed = np.array([key for key, held in self._verdicts.items() if not held], np.uint64)
            request = msgspec.msgpack.encode((body, passed.tobytes(), min(SECONDS_A_CALL, deadline - time.monotonic())))
            verdicts, is_done = msgspec.msgpack.decode(call_isolated(f"{__name__}:answer", request, LIMITS))
            self._note(verdicts)
            if is_done:
                return any(verdicts.values())
            if time.monotonic() >= deadline:
                raise UnfinishedError("This file's pictures are still being screened. Ask for it again.")

    def _note(self, verdicts: Verdicts) -> None:
        with self._lock:
            self._verdicts |= verdicts
            self._unsaved |= verdicts

    def _load(self) -> None:
        """What the OCR stage and other processes have found since."""
        with self._lock, self._workspace.reading():
            for file in set(self._results.files()) - self._loaded:
                with suppress(DamagedError):
                    rows = read_part(file, ["key", "error", "redacted", "deferred_at"]).to_pylist()
                    self._verdicts |= {row["key"]: _is_personal(row) for row in rows if not row["deferred_at"]}
                self._loaded.add(file)


def answer(request: bytes) -> bytes:
    """In the child: the verdicts on a file's enclosures that have not passed before, and whether that is all."""
    body, passed, seconds = msgspec.msgpack.decode(request)
    deadline, verdicts = time.monotonic() + seconds, Verdicts()
    for enclosure in _not_among(enclosures(body), set(np.frombuffer(passed, np.uint64).tolist())):
        if verdicts and time.monotonic() > deadline:
            return msgspec.msgpack.encode((verdicts, False))
        if verdicts.setdefault(screening_key(enclosure.name), _holds_personal_data(enclosure)):
            break
    return msgspec.msgpack.encode((verdicts, True))


def _not_among(found: Iterable[Enclosure], passed: set[int]) -> Iterator[Enclosure]:
    for enclosure in found:
        if passed.isdisjoint(keys := (result_key(enclosure.name), screening_key(enclosure.name))):
            passed.update(keys)
            yield enclosure


def _holds_personal_data(enclosure: Enclosure) -> bool:
    try:
        content = enclosure.load()
    except Exception:  # a damaged picture raises anything, and shows nothing
        return False
    if isinstance(content, bytes):
        from kesou.transforms.reading.readers import read_here

        source = Source(content, "", "", b"", "import")
        return msgspec.json.decode(read_here(source, sniff(content, "", "")), type=Document).redacted

    from kesou.transforms.ocr.recogniser import recognise_figure

    boxes = [] if content is None else recognise_figure(content.convert("RGB"))
    return _is_personal(screened_text(boxes)) or has_roster_cells("\n".join(box.text for box in boxes))


def _is_personal(row: dict[str, object]) -> bool:
    return bool(row.get("redacted")) or row.get("error") == LIST_OF_PEOPLE
