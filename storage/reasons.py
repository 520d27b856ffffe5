"""Why something is not in the library, or not whole: codes with parameters. `wordings.py` words them for people."""

from enum import StrEnum, auto

SEPARATOR = "\x1f"


class Reason(StrEnum):
    """A reason travels and is stored as one string: its code, then its parameters."""

    # Reading a file
    CORRUPT = auto()
    ENCRYPTED = auto()
    UNKNOWN_TYPE = auto()
    OLD_FORMAT = auto()
    TOO_LARGE = auto()
    TOO_LARGE_UNPACKED = auto()
    TOO_DEEP = auto()
    TOO_MANY_PAGES = auto()
    TOO_MANY_PIXELS = auto()
    ENDLESS_MACRO = auto()
    MOJIBAKE = auto()
    TIMED_OUT = auto()
    READER_CRASHED = auto()
    READER_FAILED = auto()
    NO_TEXT = auto()
    BLANK = auto()
    AWAITS_OCR = auto()
    UNREADABLE_PICTURE = auto()
    ICON = auto()
    PARTLY_READ = auto()

    # Archives
    UNKNOWN_COMPRESSION = auto()
    MULTI_VOLUME = auto()
    ARCHIVED_LINK = auto()
    TOO_MANY_FILES = auto()
    NOT_IN_ARCHIVE = auto()

    # Web pages
    SOFT_404 = auto()
    FORWARDS = auto()
    NOINDEX = auto()
    TAG_PAGE = auto()
    LIST_CONTINUED = auto()
    FRAMESET = auto()
    CALENDAR = auto()
    LIST_PAGE = auto()

    # The stages
    STUB = auto()
    OFF_TOPIC = auto()
    COPY = auto()
    LATER_PAGE = auto()
    VIEWER = auto()

    # Personal data and takedowns
    LIST_OF_PEOPLE = auto()
    ID_IN_ADDRESS = auto()
    MASKED = auto()
    DENIED = auto()

    # The shared drive
    EMPTY_FILE = auto()
    HALF_WRITTEN = auto()
    FORBIDDEN = auto()
    IO_ERROR = auto()
    OUTSIDE_LINK = auto()
    SYSTEM_FILE = auto()
    NO_PAGES = auto()
    DELETED = auto()
    MOVED = auto()
    FOLDER_AWAY = auto()
    FOLDER_SHRANK = auto()

    # Crawling

    def of(self, *parameters: object) -> str:
        return SEPARATOR.join([self.value, *(str(each).replace(SEPARATOR, " ") for each in parameters)])


def code_of(reason: str | None) -> str:
    """What compares equal to a `Reason`."""
    return (reason or "").partition(SEPARATOR)[0]


def code_sql(column: str) -> str:
    return f"split_part({column}, chr({ord(SEPARATOR)}), 1)"
