"""Mirroring a folder: what was added, edited, renamed and deleted since it was last read."""

import mimetypes
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote_to_bytes

from kesou.storage.errors import KesouError
from kesou.storage.mirrors import Mirror, Stamp, load_mirror
from kesou.storage.raw import page_key
from kesou.storage.workspace import Workspace
from kesou.user_files import is_litter

Row = dict[str, Any]

# A folder that has lost more than this share of its files, and at least so many, or all of them, is in trouble.
MAX_LOSS, LEAST_LOSS = 0.5, 5


class Stored(NamedTuple):
    key: int
    size: int


class FolderMirror:
    """`rows` gives the changes as `RAW` rows. A rename is a redirect, so that the file keeps its corrections."""

    def __init__(self, workspace: Workspace, folder: Path, live: Mapping[str, Stored], prune: bool) -> None:
        url = folder.as_uri().rstrip("/") + "/"
        self.outcomes: Counter[str] = Counter()
        self.trouble: str | None = None
        self.record = Mirror(url, version("kesou"))
        self._workspace, self._folder, self._prune = workspace, folder, prune
        self._known = {own: stored for own, stored in live.items() if own.startswith(url)}

    def rows(self, read: Callable[[Path], Iterator[Row]], skip: Callable[[object, str], None]) -> Iterator[Row]:
        earlier = load_mirror(self._workspace, self.record.url)
        files = dict(self._walk(os.fsencode(self._folder), self.record.url, skip))
        missing = {url for url in self._known.keys() - files.keys() if _is_deleted(url)}
        by_size, emptied, added = defaultdict(list), [], []
        for url in sorted(missing):
            by_size[self._known[url].size].append(url)
        for url, (path, status) in sorted(files.items()):
            stamp, stored = earlier.stamps.get(url), self._known.get(url)
            is_current = stamp and (stamp.key == stored.key if stored else not stamp.key)
            if stamp and stamp.status == status and is_current and (stored or earlier.release == self.record.release):
                self.record.stamps[url] = stamp
                self.outcomes["unchanged" if stored or stamp.key == 0 else "skipped"] += 1
                continue
            own, is_read = None, False
            try:
                for row in read(Path(os.fsdecode(path))):
                    own, is_read = row if row["url"] == url else own, True
                    yield row
            except OSError as error:
                skip(os.fsdecode(path), error.strerror or "it cannot be read")
                continue
            except KesouError as error:  # a table or a WARC file that happens to lie on the drive
                skip(os.fsdecode(path), str(error).removeprefix(os.fsdecode(path)).strip())
                continue
            # 0 stands for a file of many pages, which has no version of its own.
            self.record.stamps[url] = Stamp(status, own["key"] if own else 0 if is_read else None)
            if stored and not own:
                emptied.append(url)
            elif own and not stored:
                if source := self._source_of(own, by_size[own["size"]], missing):
                    yield self._renamed(source, url, missing)
                else:
                    added.append(url)
        # A file that was moved and edited is known by its name.
        left, arrived = _by_unique_name(missing), _by_unique_name(added)
        yield from (self._renamed(left[name], arrived[name], missing) for name in sorted(left.keys() & arrived.keys()))
        yield from self._deletions(sorted([*missing, *emptied]), is_empty=not files)

    def _walk(
        self, folder: bytes, url: str, skip: Callable[[object, str], None]
    ) -> Iterator[tuple[str, tuple[bytes, tuple[int, int, int]]]]:
        # A workspace's own files are not teaching material, but documents kept in it are.
        is_workspace = folder == os.fsencode(self._workspace.root)
        try:
            with os.scandir(folder) as listing:
                entries = list(listing)
        except FileNotFoundError:
            return  # its files count as missing
        except OSError as error:
            skip(os.fsdecode(folder), error.strerror or "it cannot be listed")
            return
        for entry in entries:
            if is_litter(os.fsdecode(entry.name)) or (
                is_workspace and self._workspace.owns(Path(os.fsdecode(entry.path)))
            ):
                continue
            try:
                if entry.is_dir(follow_symlinks=False):
                    yield from self._walk(entry.path, f"{url}{quote(entry.name)}/", skip)
                elif entry.is_file() and not self._leads_outside(entry, skip):
                    status = entry.stat()
                    yield (
                        url + quote(entry.name),
                        (entry.path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns)),
                    )
            except OSError as error:
                skip(os.fsdecode(entry.path), error.strerror or "it cannot be read")

    def _leads_outside(self, entry: os.DirEntry[bytes], skip: Callable[[object, str], None]) -> bool:
        """Whoever can write to the drive could otherwise publish any file of the server."""
        if not entry.is_symlink() or Path(os.fsdecode(entry.path)).resolve().is_relative_to(self._folder):
            return False
        skip(os.fsdecode(entry.path), "a link to a file outside the folder")
        return True

    def _source_of(self, row: Row, candidates: list[str], missing: set[str]) -> str | None:
        """The missing file that had these bytes."""
        return next(
            (
                url
                for url in candidates
                if url in missing
                and self._known[url].key == page_key(url, content_type_of(url), row["body"], origin="import")
            ),
            None,
        )

    def _renamed(self, source: str, target: str, missing: set[str]) -> Row:
        missing.remove(source)
        self.outcomes["renamed"] += 1
        return {"url": source, "fetched_at": None, "status": 301, "location": target, "origin": "import"}

    def _deletions(self, urls: list[str], is_empty: bool) -> Iterator[Row]:
        is_collapse = is_empty or len(urls) >= max(LEAST_LOSS, MAX_LOSS * len(self._known) + 0.5)
        if urls and is_collapse and not self._prune:
            state = "is empty or missing" if is_empty else f"has lost {len(urls):,} of its {len(self._known):,} files"
            self.trouble = (
                f"{self._folder} {state}, as when a drive is not mounted, so its files stay in the library. "
                "If they were deleted on purpose, run `kesou import --prune` on it."
            )
            return
        for url in urls:
            self.outcomes["deleted"] += 1
            yield {"url": url, "fetched_at": None, "status": 410, "origin": "import"}


def content_type_of(name: str) -> str:
    return mimetypes.guess_type(name.lower().rpartition("/")[2])[0] or ""


def _is_deleted(url: str) -> bool:
    """Not so if it is only in a folder that cannot be read today."""
    try:
        os.lstat(unquote_to_bytes(url.removeprefix("file://")))
    except (FileNotFoundError, NotADirectoryError):
        return True
    except OSError:
        pass
    return False


def _by_unique_name(urls: list[str] | set[str]) -> dict[str, str]:
    counts = Counter(url.rpartition("/")[2] for url in urls)
    return {name: url for url in urls if counts[name := url.rpartition("/")[2]] == 1}
