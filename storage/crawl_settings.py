"""The crawler's settings."""

from typing import Annotated, Literal

from msgspec import Meta

from kesou.storage.section import Section

Strategy = Literal["learned", "best-first", "pagerank", "breadth-first", "depth-first"]


class Crawl(Section, frozen=True):
    """Fetching pages."""

    delay: Annotated[float, Meta(ge=0, description="Seconds between requests to one server. 0: no throttling.")] = 1.0
    max_pages: Annotated[int, Meta(ge=1, description="Pages to fetch in one run.")] = 20_000
    concurrency: Annotated[int, Meta(ge=1, description="Requests in flight, over all sites.")] = 16
    strategy: Annotated[Strategy, Meta(description="The order in which links are fetched.")] = "learned"
    allow: Annotated[tuple[str, ...], Meta(description="If not empty, fetch only URLs that match a pattern.")] = ()
    deny: Annotated[
        tuple[str, ...],
        Meta(description="Never fetch or show URLs that match a pattern: a host, a URL prefix, or either with *."),
    ] = ()
