"""The crawler's settings."""

from typing import Annotated, Literal

from msgspec import Meta

from kesou.storage.section import Section

Strategy = Literal["learned", "best-first", "pagerank", "breadth-first", "depth-first"]
Seconds = Annotated[float, Meta(ge=0, le=86_400)]
Count = Annotated[int, Meta(ge=0)]


class Site(Section, frozen=True):
    """What one site does differently. Unset values are the crawl's."""

    delay: Seconds | None = None
    timeout: Annotated[float, Meta(gt=0, le=86_400)] | None = None
    max_depth: Count | None = None
    max_pages: Count | None = None
    verify_certificate: bool = True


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
            "max_depth, max_pages, verify_certificate."
        ),
    ] = {}  # noqa: RUF012 - msgspec copies it

    def for_site(self, site: str) -> Site:
        """The overrides named for a host with its port, or else for the host, with or without www."""
        named = {name.lower().split("://")[-1].rstrip("/"): overrides for name, overrides in self.sites.items()}
        host = site.rpartition(":")[0] or site
        return next((named[name] for name in (site, host, host.removeprefix("www.")) if name in named), Site())
