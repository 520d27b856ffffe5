"""Every setting, with its type, default and help; `kesou.toml` and `--set` are checked against these."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Iterator
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Meta

from kesou.messages import Message
from kesou.storage.errors import KesouError
from kesou.user_files import read_text

Method = Literal["jieba", "forward", "reverse", "bidirectional", "fewest"]
ClassifierName = Literal["knn", "svm", "bayes", "llsf"]
Metric = Literal["cosine", "euclidean"]
Selection = Literal["none", "df", "ig", "mi", "chi2", "kl", "terms"]
Strategy = Literal["learned", "best-first", "pagerank", "breadth-first", "depth-first"]
Render = Literal["auto", "always", "never"]
Seconds = Annotated[float, Meta(ge=0, le=86_400)]
Count = Annotated[int, Meta(ge=0)]


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Declare a setting once, as `name: Annotated[type, Meta(description=...)] = default`."""


class Site(Section, frozen=True):
    """What one site does differently. Unset values are the crawl's."""

    delay: Seconds | None = None
    timeout: Annotated[float, Meta(gt=0, le=86_400)] | None = None
    max_depth: Count | None = None
    max_pages: Count | None = None
    verify_certificate: bool = True
    render: Render | None = None


class Crawl(Section, frozen=True):
    """Fetching pages."""

    delay: Annotated[
        float, Meta(ge=0, le=86_400, description="Seconds between requests to one server. 0: no throttling.")
    ] = 1.0
    max_pages: Annotated[int, Meta(ge=1, description="Pages to fetch in one run.")] = 50_000
    max_minutes: Annotated[float, Meta(gt=0, description="Minutes that one run may crawl for.")] = 360.0
    concurrency: Annotated[int, Meta(ge=1, description="Requests in flight, over all sites.")] = 16
    strategy: Annotated[Strategy, Meta(description="The order in which links are fetched.")] = "learned"
    scope: Annotated[
        Literal["sites", "domains", "web"],
        Meta(description="Keep to the seeds' sites, take in their subdomains, or follow links anywhere."),
    ] = "sites"
    allow: Annotated[tuple[str, ...], Meta(description="If not empty, fetch only URLs that match a pattern.")] = ()
    deny: Annotated[
        tuple[str, ...],
        Meta(description="Never fetch or show URLs that match a pattern: a host, a URL prefix, or either with *."),
    ] = ()
    max_depth: Annotated[Count | None, Meta(description="The most links from a seed. Unset: no limit.")] = None
    max_site_pages: Annotated[
        Count | None, Meta(description="Pages to fetch from one site in one run. Unset: no limit.")
    ] = None
    tunnel: Annotated[
        int, Meta(ge=0, description="Off-topic pages in a row to cross while the topic filter is on.")
    ] = 3
    render: Annotated[
        Render, Meta(description="When to draw a page in Chromium. auto: when a script seems to bring its content.")
    ] = "auto"
    allow_private: Annotated[bool, Meta(description="Fetch from private addresses that no seed names.")] = False
    timeout: Annotated[float, Meta(gt=0, le=86_400, description="Seconds that one request may take in all.")] = 180.0
    max_megabytes: Annotated[
        float, Meta(gt=0, le=1000, description="The largest body, before and after decompression.")
    ] = 100.0
    contact: Annotated[
        Annotated[str, Meta(pattern=r"^[ -~]*\Z")] | None,
        Meta(description="A web or mail address that the user agent gives to the sites' owners."),
    ] = None
    sites: Annotated[
        dict[str, Site],
        Meta(
            description='Overrides, each under a heading such as [crawl.sites."www.school.example"]: delay, timeout, '
            "max_depth, max_pages, verify_certificate, render."
        ),
    ] = {}
    scrapy: Annotated[
        dict[str, Any], Meta(description="Scrapy settings of your own, under [crawl.scrapy], merged over Kesou's.")
    ] = {}

    def for_site(self, site: str) -> Site:
        """The overrides named for a host with its port, or else for the host, with or without www."""
        named = {name.lower().split("://")[-1].rstrip("/"): overrides for name, overrides in self.sites.items()}
        host = site.rpartition(":")[0] or site
        return next((named[name] for name in (site, host, host.removeprefix("www.")) if name in named), Site())


class Segment(Section, frozen=True):
    """Cutting text into words."""

    method: Annotated[Method, Meta(description="The segmenter.")] = "jieba"
    base_dictionary: Annotated[
        str | None, Meta(description="A word list in jieba's format that replaces the built-in one.")
    ] = None


class Ocr(Section, frozen=True):
    """Reading the text of pictures and scanned pages."""

    enabled: Annotated[bool, Meta(description="Read photos and scanned pages, and screen figures.")] = True
    max_minutes: Annotated[
        float, Meta(ge=0, description="The most that one run spends on it. The next run carries on.")
    ] = 30


class Dedup(Section, frozen=True):
    """Folding copies under their original."""

    enabled: Annotated[bool, Meta(description="Find exact and near duplicates.")] = True


class Topic(Section, frozen=True):
    """Telling pages on the topic from the rest."""

    filter: Annotated[
        bool | None, Meta(description="Leave off-topic pages out. Unset: on when the workspace has samples.")
    ] = None
    threshold: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None, Meta(description="The least relevance kept. Unset: it sets itself.")
    ] = None


class Classify(Section, frozen=True):
    """Sorting pages into courses and chapters."""

    method: Annotated[
        ClassifierName, Meta(description="Nearest neighbours, linear SVM, naive Bayes or linear least-squares fit.")
    ] = "knn"
    neighbours: Annotated[int, Meta(ge=1, description="How many of each chapter's nearest samples vote.")] = 5
    metric: Annotated[Metric, Meta(description="How nearness to a sample is measured.")] = "cosine"
    threshold: Annotated[float, Meta(gt=0, le=1, description="The least score that gives a page a chapter.")] = 0.5
    learn: Annotated[bool, Meta(description="Let a course with few samples find more in the library.")] = True
    selection: Annotated[
        Selection,
        Meta(
            description="Choose features by document frequency, information gain, mutual information, chi-square or "
            "relative entropy, or use only the words of terms.txt."
        ),
    ] = "none"
    features: Annotated[int, Meta(ge=1, description="How many features the selection keeps for a course.")] = 3000


class Links(Section, frozen=True):
    """Link analysis."""

    jump: Annotated[
        Literal["uniform", "seeds", "topic"], Meta(description="Where PageRank's random surfer jumps to.")
    ] = "topic"
    damping: Annotated[float, Meta(gt=0, lt=1, description="The chance that the surfer follows a link.")] = 0.85


class Search(Section, frozen=True):
    """Answering queries."""

    cache_size: Annotated[int, Meta(ge=0, description="Result pages remembered for a snapshot. 0: no cache.")] = 1024
    log_queries: Annotated[bool, Meta(description="Log the search page's queries and clicks, with no address.")] = True


class Access(Section, frozen=True):
    """Signing in to the search page."""

    visitors: Annotated[
        bool, Meta(description="Show the crawled pages, and no file of the drive, without a sign-in.")
    ] = False
    session_days: Annotated[float, Meta(gt=0, le=30, description="Days after which one must sign in again.")] = 7.0
    proxy_header: Annotated[
        str | None, Meta(description="The header in which a proxy names who has signed in, such as X-Remote-User.")
    ] = None
    proxies: Annotated[
        tuple[str, ...], Meta(description="The addresses or networks from which that header is believed.")
    ] = ()

    def __post_init__(self) -> None:
        if bool(self.proxy_header) != bool(self.proxies):
            raise ValueError("proxy_header and proxies go together")
        for proxy in self.proxies:
            ip_network(proxy, strict=False)


class Build(Section, frozen=True):
    """Turning raw pages into a snapshot."""

    workers: Annotated[int, Meta(ge=0, description="Processes for the per-page stages. 0: one a core, up to 8.")] = 0
    dask_address: Annotated[
        str | None, Meta(description="Run the per-page stages on this Dask scheduler, such as tcp://host:8786.")
    ] = None
    max_shrink: Annotated[
        float, Meta(ge=0, le=1, description="Hold back a snapshot that loses more than this share of the library.")
    ] = 0.3
    keep_snapshots: Annotated[int, Meta(ge=1, description="Snapshots that housekeeping keeps.")] = 7


class Schedule(Section, frozen=True):
    """Scheduled runs."""

    cron: Annotated[str, Meta(description="When the nightly run starts.")] = "0 2 * * *"
    housekeeping_cron: Annotated[str, Meta(description="When housekeeping starts.")] = "0 14 * * *"
    timezone: Annotated[str, Meta(description="The time zone of both.")] = "Asia/Shanghai"
    notify: Annotated[
        str | None,
        Meta(
            description="Where notices go: an Apprise address such as dingtalk://TOKEN, a robot's webhook, or a "
            "Prefect notification block as TYPE/NAME."
        ),
    ] = None


class Import(Section, frozen=True):
    """Following a shared drive."""

    folders: Annotated[tuple[str, ...], Meta(description="Folders that every run and build mirrors first.")] = ()


class Settings(Section, frozen=True):
    crawl: Crawl = Crawl()
    import_: Import = msgspec.field(default=Import(), name="import")
    segment: Segment = Segment()
    ocr: Ocr = Ocr()
    dedup: Dedup = Dedup()
    topic: Topic = Topic()
    classify: Classify = Classify()
    links: Links = Links()
    search: Search = Search()
    access: Access = Access()
    build: Build = Build()
    schedule: Schedule = Schedule()


class Declaration(NamedTuple):
    key: str
    default: Any
    help: str
    choices: tuple[str, ...]
    hint: Any  # its annotated type


def declarations() -> Iterator[Declaration]:
    for section in msgspec.structs.fields(Settings):
        for name, hint in get_type_hints(section.type, include_extras=True).items():
            kind, *metas = get_args(hint)
            choices = get_args(kind) if get_origin(kind) is Literal else ()
            default = getattr(section.default, name)
            yield Declaration(f"{section.encode_name}.{name}", default, metas[-1].description, choices, hint)


def load_settings(file: Path, overrides: Iterable[str] = ()) -> Settings:
    """Read `file`, if it exists, then apply `key=value` overrides."""
    try:
        values = tomllib.loads(read_text(file)) if file.exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise KesouError(
            Message('{0}: {1}. Write each setting as name = value, with text in "quotes".', file, error)
        ) from None
    settings = _checked(values, str(file))
    for override in overrides:
        key, equals, text = override.partition("=")
        section, dot, name = key.strip().partition(".")
        # An address may hold a token.
        source = "--set " + re.sub("://.*", "://…", override)
        if not (equals and dot):
            raise KesouError(Message("{0}: write it as section.name=value, such as crawl.delay=2.", source))
        values.setdefault(section, {})[name] = _override_value(text.strip())
        settings = _checked(values, source)
    return settings


def _override_value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def _checked(values: dict[str, Any], source: str) -> Settings:
    try:
        return msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
    key = place.rstrip("`")
    declared = {declaration.key: declaration for declaration in declarations()}
    if unknown := re.search("unknown field `(.*)`", problem):
        key = f"{key}.{unknown[1]}".lstrip(".")
        hint = (
            Message(" Did you mean {0}?", *near) if (near := difflib.get_close_matches(key, declared, 1, 0.5)) else ""
        )
        raise KesouError(Message("{0}: there is no setting {1}.{2}", source, key, hint))
    advice = _advice(declared[key]) if key in declared else None
    problem = advice or problem[0].lower() + problem[1:].replace("`", "")
    raise KesouError(Message("{0}: wrong value for {1}: {2}.", source, key, problem))


def _advice(setting: Declaration) -> str | None:
    if setting.choices:
        return Message("choose one of {0}", ", ".join(setting.choices))
    kind = msgspec.inspect.type_info(setting.hint)
    while isinstance(kind, msgspec.inspect.Metadata | msgspec.inspect.UnionType):
        kind = kind.type if isinstance(kind, msgspec.inspect.Metadata) else kind.types[0]
    match kind:
        case msgspec.inspect.BoolType():
            return Message("write true or false")
        case msgspec.inspect.VarTupleType():
            return Message('write a list, such as ["a", "b"]')
        case msgspec.inspect.IntType() | msgspec.inspect.FloatType():
            bounds = {">": kind.gt, "≥": kind.ge, "<": kind.lt, "≤": kind.le}
            limits = ", ".join(f"{sign} {bound:g}" for sign, bound in bounds.items() if bound is not None)
            is_whole = isinstance(kind, msgspec.inspect.IntType)
            return Message("write a whole number {0}", limits) if is_whole else Message("write a number {0}", limits)
    return None
