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
    PERSON_IN_NAME = auto()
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

    # Crawling: requests that fail
    HTTP_REFUSED = auto()
    HTTP_RATE_LIMIT = auto()
    HTTP_CLIENT_ERROR = auto()
    HTTP_ERROR = auto()
    CHALLENGE = auto()
    CAPTCHA = auto()
    BAD_CERTIFICATE = auto()
    TLS_FAILED = auto()
    OLD_TLS = auto()
    TLS_HANGUP = auto()
    PROXY_REFUSED = auto()
    PROXY_UNREACHABLE = auto()
    UNKNOWN_HOST = auto()
    CANNOT_CONNECT = auto()
    CONNECT_TIMEOUT = auto()
    READ_TIMEOUT = auto()
    DOWNLOAD_TIMEOUT = auto()
    DOWNLOAD_TOO_LARGE = auto()
    BAD_COMPRESSION = auto()
    CONNECTION_BROKE = auto()
    INVALID_HTTP = auto()
    REQUEST_FAILED = auto()
    DROPPED = auto()
    REDIRECT_LOOP = auto()
    TOO_MANY_REDIRECTS = auto()
    NOT_A_DOCUMENT = auto()

    # Crawling: addresses that are not asked for
    PRIVATE_ADDRESS = auto()
    DISALLOWED = auto()
    OUT_OF_SCOPE = auto()
    NOT_ALLOWED = auto()
    MEDIA_FILE = auto()
    TOO_FAR = auto()
    PRUNED = auto()
    ENDLESS_ADDRESS = auto()
    FAR_FUTURE = auto()
    LINKED_FROM_SOFT_404 = auto()
    LINKED_FROM_REPEAT = auto()
    LINKED_FROM_CALENDAR = auto()
    PUT_OFF = auto()

    # Crawling: pages that a script draws, and pagers
    NO_BROWSER = auto()
    RENDER_NEVER = auto()
    NO_BUDGET = auto()
    BROWSER_FAILED = auto()
    NOT_DRAWN = auto()
    NOTHING_DRAWN = auto()
    SCRIPT_NEEDS = auto()
    PAGER_INERT = auto()
    PAGER_STOPPED = auto()
    PAGER_OUT_OF_BUDGET = auto()
    PAGER_TOO_LONG = auto()

    # Crawling: sites
    CRAWL_DELAY = auto()
    RETRY_AFTER = auto()
    IN_TROUBLE = auto()
    SEED_LEADS_AWAY = auto()
    PAGES_REPLACED = auto()
    PAGES_NOINDEX = auto()
    CATCH_ALL_PAGE = auto()

    # Crawling: what an address gives in place of its page
    SAME_TEXT = auto()
    SHORT_NOTICE = auto()
    OTHER_TEXT = auto()
    NEWLY_NOINDEX = auto()
    REDIRECT_TO = auto()
    REDIRECT_TARGET = auto()
    REDIRECTS = auto()
    DOUBTED = auto()
    REPLACED = auto()

    # Accounts and rights
    BAD_NAME = auto()
    USER_EXISTS = auto()
    NO_SUCH_USER = auto()
    DISABLED_USER = auto()
    OWN_RIGHTS = auto()
    PASSWORD_LENGTH = auto()
    COMMON_PASSWORD = auto()
    SAME_PASSWORD = auto()
    PASSWORDS_DIFFER = auto()
    WRONG_PASSWORD = auto()
    TOO_MANY_TRIES = auto()
    BAD_DAY = auto()
    PAST_DAY = auto()
    NO_PATTERN = auto()
    NOTHING_MATCHES = auto()
    NO_SUCH_RULE = auto()
    WIDER_RULE = auto()

    # Worksheets
    TOO_MANY_PROBLEMS = auto()
    NO_PROBLEMS = auto()
    NO_SUCH_PASSAGES = auto()
    REPEATED = auto()
    NO_ANSWER = auto()
    NOT_WHOLE = auto()
    DOUBTFUL_CUT = auto()
    OLD_NUMBERS = auto()
    UNPICKED_BLANKS = auto()

    def of(self, *parameters: object) -> str:
        return SEPARATOR.join([self.value, *(str(each).replace(SEPARATOR, " ") for each in parameters)])


def code_of(reason: str | None) -> str:
    """What compares equal to a `Reason`."""
    return (reason or "").partition(SEPARATOR)[0]


def code_sql(column: str) -> str:
    return f"split_part({column}, chr({ord(SEPARATOR)}), 1)"
