"""A workspace: the folder that a user edits, and the `data/` folder that Kesou writes beneath it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from kesou.storage.atomic import write_atomically
from kesou.storage.errors import KesouError
from kesou.storage.settings import Settings, load_settings

FORMAT_VERSION = 1


class WorkspaceBusy(KesouError):
    pass


@dataclass(frozen=True)
class Workspace:
    root: Path
    settings: Settings
    overrides: tuple[str, ...] = ()

    @classmethod
    def open(cls, root: str | PathLike[str] = ".", overrides: Iterable[str] = ()) -> "Workspace":
        folder, overrides = Path(root).expanduser().resolve(), tuple(overrides)
        if not folder.is_dir():
            raise KesouError(f"There is no folder {folder}. Make a workspace there with `kesou init`.")
        _check_format(folder / "data" / "FORMAT")
        return cls(folder, load_settings(folder / "kesou.toml", overrides), overrides)

    @property
    def data(self) -> Path:
        return self.root / "data"

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the only writer. The operating system frees the lock if the process dies."""
        from filelock import FileLock, Timeout

        self.data.mkdir(exist_ok=True)
        lock = FileLock(self.data / "writer.lock", thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise WorkspaceBusy(f"Another run is writing to {self.root}. Try again when it has finished.") from None
        try:
            if not (self.data / "FORMAT").exists():
                write_atomically(self.data / "FORMAT", b"%d\n" % FORMAT_VERSION)
            yield
        finally:
            lock.release()


def _check_format(file: Path) -> None:
    if file.exists() and (version := file.read_text("ascii", "replace").strip()) != str(FORMAT_VERSION):
        raise KesouError(
            f"{file.parent} has format {version}, and this Kesou reads format {FORMAT_VERSION}. Upgrade Kesou."
        )
