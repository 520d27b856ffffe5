"""The exceptions that users are meant to see."""

from contextlib import contextmanager

from kesou.messages import Message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path


class KesouError(Exception):
    """A fault that the user can mend. The message is one line: the cause, then the next step."""


class DamagedError(KesouError):
    """A file under `data/` is missing, or is not what was written."""

    def __init__(self, file: "Path") -> None:
        super().__init__(file)
        self.file = file

    def __str__(self) -> str:
        return Message("{0} is missing or damaged. Run `kesou build`, which makes the library whole again.", self.file)


class OlderFormatError(KesouError):
    """A snapshot is of an earlier release, whose index is not read."""


class DiskFullError(KesouError):
    pass


@contextmanager
def naming_a_full_disk(folder: "Path") -> "Iterator[None]":
    """Arrow, DuckDB and the spider each wrap the system's words in an error of their own."""
    try:
        yield
    except Exception as error:
        if not any(words in str(error) for words in ("No space left on device", "Disk quota exceeded")):
            raise
        raise DiskFullError(
            Message(
                "The disk of {0} is full. The last snapshot keeps serving. Free space with `kesou housekeep`, "
                "then run again.",
                folder,
            )
        ) from error
