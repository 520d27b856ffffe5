"""A workspace: the folder that a user edits, and the `data/` folder that Kesou writes beneath it."""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from kesou.messages import Message
from kesou.settings import Settings, load_settings
from kesou.storage.atomic import write_atomically
from kesou.storage.errors import KesouError

# Each format added columns that the one before cannot read, and changed the index. Every earlier format is read.
FORMAT_VERSION = 3
OWN_NAMES = (
    "data",
    "topic",
    "courses",
    "notebooks",
    "kesou",
    "seeds",
    "terms",
    "dictionary",
    "stopwords",
    "synonyms",
    "corrections",
    "deny",
    "allowed",
)


class WorkspaceBusy(KesouError):
    pass


@dataclass(frozen=True)
class Workspace:
    root: Path
    settings: Settings
    overrides: tuple[str, ...] = ()

    @classmethod
    def open(cls, root: str | os.PathLike[str] = ".", overrides: Iterable[str] = ()) -> "Workspace":
        folder, overrides = Path(root).expanduser().resolve(), tuple(overrides)
        if not folder.is_dir():
            raise KesouError(Message("There is no folder {0}. Make a workspace there with `kesou init`.", folder))
        _check_format(folder / "data" / "FORMAT")
        return cls(folder, load_settings(folder / "kesou.toml", overrides), overrides)

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def folders(self) -> list[Path]:
        """Those that every run mirrors."""
        return [self.root / Path(folder).expanduser() for folder in self.settings.import_.folders]

    def owns(self, file: Path) -> bool:
        """Whether Kesou gives this file a meaning: settings, word lists, samples or its own data."""
        top = file.relative_to(self.root).parts[0] if file.is_relative_to(self.root) else ""
        return top.partition(".")[0] in OWN_NAMES

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the only writer. The operating system frees the lock if the process dies."""
        from filelock import FileLock, Timeout

        self.data.mkdir(exist_ok=True)
        lock = FileLock(self.data / "writer.lock", thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise WorkspaceBusy(
                Message("Another run is writing to {0}. Try again when it has finished.", self.root)
            ) from None
        try:
            self._declare_format()
            yield
        finally:
            lock.release()

    @contextmanager
    def importing(self, wait: bool = True) -> Iterator[bool]:
        """Be the only importer, beside the writer. Without `wait`, yields whether no other was at work."""
        self.data.mkdir(exist_ok=True)
        with (self.data / "import.lock").open("ab") as lock:
            if wait:
                fcntl.flock(lock, fcntl.LOCK_EX)
                self._declare_format()
            yield wait or try_exclusive(lock.fileno())

    def _declare_format(self) -> None:
        if _check_format(self.data / "FORMAT") != FORMAT_VERSION:
            write_atomically(self.data / "FORMAT", b"%d\n" % FORMAT_VERSION)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Keep housekeeping from deleting the parts that it has merged. A writer never waits for this."""
        with self._folder_handle() as handle:
            fcntl.flock(handle, fcntl.LOCK_SH)
            yield

    @contextmanager
    def without_readers(self) -> Iterator[bool]:
        """Yields whether nobody is `reading`; if so, new readers wait until the block ends."""
        with self._folder_handle() as handle:
            yield try_exclusive(handle)

    @contextmanager
    def _folder_handle(self) -> Iterator[int]:
        handle = os.open(self.root, os.O_RDONLY)
        try:
            yield handle
        finally:
            os.close(handle)


def try_exclusive(handle: int) -> bool:
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _check_format(file: Path) -> int | None:
    version = file.read_text("ascii", "replace").strip("\0 \n") if file.exists() else ""
    if version and not (version.isdigit() and int(version) <= FORMAT_VERSION):
        raise KesouError(
            Message(
                "{0} has format {1}, and this Kesou reads up to format {2}. Upgrade Kesou.",
                file.parent,
                version,
                FORMAT_VERSION,
            )
        )
    return int(version) if version else None
