"""Every setting, with its type, default and help; `kesou.toml` and `--set` are checked against these."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Meta

from kesou.storage.crawl_settings import Crawl
from kesou.storage.errors import KesouError
from kesou.storage.model_settings import Classify, Topic
from kesou.storage.section import Section
from kesou.storage.user_files import read_text

Method = Literal["jieba", "forward", "reverse", "bidirectional", "fewest"]


class Segment(Section, frozen=True):
    """Cutting text into words."""

    method: Annotated[Method, Meta(description="The segmenter.")] = "jieba"
    base_dictionary: Annotated[
        str | None, Meta(description="A word list in jieba's format that replaces the built-in one.")
    ] = None


class Dedup(Section, frozen=True):
    """Folding copies under their original."""

    enabled: Annotated[bool, Meta(description="Find exact and near duplicates.")] = True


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
    notify: Annotated[str | None, Meta(description="A Prefect notification block told of failures, as TYPE/NAME.")] = (
        None
    )


class Settings(Section, frozen=True):
    crawl: Crawl = Crawl()
    segment: Segment = Segment()
    dedup: Dedup = Dedup()
    topic: Topic = Topic()
    classify: Classify = Classify()
    links: Links = Links()
    search: Search = Search()
    build: Build = Build()
    schedule: Schedule = Schedule()


class Declaration(NamedTuple):
    key: str
    default: Any
    help: str
    choices: tuple[str, ...]


def declarations() -> Iterator[Declaration]:
    for section in msgspec.structs.fields(Settings):
        for name, hint in get_type_hints(section.type, include_extras=True).items():
            kind, *metas = get_args(hint)
            choices = get_args(kind) if get_origin(kind) is Literal else ()
            yield Declaration(f"{section.name}.{name}", getattr(section.default, name), metas[-1].description, choices)


def load_settings(file: Path, overrides: Iterable[str] = ()) -> Settings:
    """Read `file`, if it exists, then apply `key=value` overrides."""
    try:
        values = tomllib.loads(read_text(file)) if file.exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise KesouError(f'{file}: {error}. Write each setting as name = value, with text in "quotes".') from None
    settings = _checked(values, str(file))
    for override in overrides:
        key, equals, text = override.partition("=")
        section, dot, name = key.strip().partition(".")
        if not (equals and dot):
            raise KesouError(f"--set {override}: write it as section.name=value, such as crawl.delay=2.")
        values.setdefault(section, {})[name] = _override_value(text.strip())
        settings = _checked(values, f"--set {override}")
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
        hint = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(key, declared, 1, 0.5))
        raise KesouError(f"{source}: there is no setting {key}.{hint}")
    if key in declared and declared[key].choices:
        problem = f"choose one of {', '.join(declared[key].choices)}"
    raise KesouError(f"{source}: wrong value for {key}: {problem[0].lower()}{problem[1:].replace('`', '')}.")
