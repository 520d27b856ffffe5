"""The exceptions that users are meant to see."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path


class KesouError(Exception):
    """A fault that the user can mend. The message is one line: the cause, then the next step."""


class DamagedError(KesouError):
    """A file under `data/` is missing, or is not what was written."""

    def __init__(self, file: "Path") -> None:
        super().__init__(file)
        self.file = file

    def __str__(self) -> str:
        return f"{self.file} is missing or damaged. Run `kesou build`, which makes the library whole again."
