"""An engine that follows the workspace: new snapshots and edited settings take effect with no restart."""

import gc
import logging
import threading
from contextlib import suppress

from kesou.search.engine import Engine
from kesou.storage.allowed import allowed_file
from kesou.storage.deny import deny_file, keeping_deny_rules
from kesou.storage.errors import KesouError
from kesou.storage.mirrors import import_mark
from kesou.storage.snapshots import open_snapshot
from kesou.storage.workspace import Workspace

logger = logging.getLogger(__name__)


class LiveEngine:
    """Follows `data/CURRENT`, or stays on a named snapshot. Either way it follows the deny rules."""

    def __init__(self, workspace: Workspace, snapshot_id: str | None = None) -> None:
        self._workspace = workspace
        self._snapshot_id = snapshot_id
        self._lock = threading.Lock()
        self._state: tuple[list[bytes | None], Engine] | None = None

    def current(self) -> Engine:
        """Raises KesouError while the workspace has no library."""
        if (state := self._state) and state[0] == self._read_sources():
            return state[1]
        # Other requests wait here: the old engine might show a page that has just been denied.
        with self._lock:
            sources = self._read_sources()
            if not self._state or self._state[0] != sources:
                is_replacing = self._state is not None
                self._state = sources, self._open()
                if is_replacing:
                    gc.collect()  # an old index refers to itself, and keeps its files open
            return self._state[1]

    def workspace(self) -> Workspace:
        """With today's settings, whether or not it has a library."""
        with suppress(KesouError, OSError):
            self.current()
        return self._workspace

    def _read_sources(self) -> list[bytes | None]:
        # The files are small, and unlike a time stamp their content cannot miss a quick second edit.
        sources: list[bytes | None] = []
        workspace = self._workspace
        for file in (
            workspace.data / "CURRENT",
            workspace.root / "kesou.toml",
            deny_file(workspace),
            allowed_file(workspace),
            import_mark(workspace),
        ):
            try:
                sources.append(file.read_bytes())
            except OSError:
                sources.append(None)
        return sources

    def _open(self) -> Engine:
        try:
            self._workspace = Workspace.open(self._workspace.root, self._workspace.overrides)
        except KesouError as error:
            logger.warning("Keeping the last good settings: %s", error)
            self._workspace = keeping_deny_rules(self._workspace)
        try:
            return Engine(self._workspace, open_snapshot(self._workspace, self._snapshot_id))
        except (KesouError, OSError) as error:
            if not self._state:
                raise
            logger.warning("Keeping the last good snapshot: %s", error)
            return Engine(self._workspace, self._state[1].snapshot)
