"""The log of searches and clicks, gathered in memory and written a part at a time."""

import logging
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

import pyarrow as pa

from kesou.storage.parts import Parts

logger = logging.getLogger(__name__)

FLUSH_SECONDS = 3
MAX_PENDING = 20_000  # while the log cannot be written; the oldest go first


class QueryLog:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._pending: deque[dict[str, object]] = deque(maxlen=MAX_PENDING)
        self._is_failing = False

    def add(self, event: str, query: str, **details: object) -> None:
        self._pending.append({"at": datetime.now(UTC), "event": event, "query": query, **details})

    def flush(self) -> None:
        rows = [self._pending.popleft() for _ in range(len(self._pending))]
        if not rows:
            return
        try:
            self._parts.append(pa.Table.from_pylist(rows, self._parts.schema))
        except OSError as error:
            self._pending.extend(rows)
            if not self._is_failing:
                logger.warning("Cannot write the query log, and will keep trying: %s", error)
            self._is_failing = True
        else:
            self._is_failing = False

    @contextmanager
    def flushing(self) -> Iterator[None]:
        """Write every few seconds, and once more at the end."""
        stopped = threading.Event()

        def keep_flushing() -> None:
            while not stopped.wait(FLUSH_SECONDS):
                self.flush()

        thread = threading.Thread(target=keep_flushing, name="query log", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopped.set()
            thread.join()
            self.flush()
