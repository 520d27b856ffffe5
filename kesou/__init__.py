"""Kesou (课搜): a topical search engine for Chinese teaching material."""

# This runs before every sub-package, so it imports nothing at load time.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from os import PathLike

    from kesou.library import Library
    from kesou.storage.runs import StageRecord


def open(
    workspace: "str | PathLike[str]" = ".", snapshot: str | None = None, settings: "Iterable[str]" = ()
) -> "Library":
    """Open a workspace's library for search and SQL: the current snapshot, or an earlier one by its id."""
    from kesou.library import Library

    return Library(workspace, snapshot, settings)


def run(
    workspace: "str | PathLike[str]" = ".",
    urls: "Iterable[str]" = (),
    refresh: bool = False,
    settings: "Iterable[str]" = (),
) -> "list[StageRecord]":
    """Crawl, then build, as `kesou run` does. `settings` are overrides such as "crawl.max_pages=500"."""
    from kesou.flows.launch import launch

    return launch("run", workspace, settings, urls=list(urls), refresh=refresh)


def build(
    workspace: "str | PathLike[str]" = ".", settings: "Iterable[str]" = (), fresh: bool = False
) -> "list[StageRecord]":
    """Bring the library up to date with the stored pages, as `kesou build` does."""
    from kesou.flows.launch import launch

    return launch("build", workspace, settings, fresh=fresh)


def import_paths(
    workspace: "str | PathLike[str]" = ".", paths: "Iterable[str | PathLike[str]]" = (), prune: bool = False
) -> dict[str, int]:
    """Mirror folders and add files, as `kesou import` does. Returns how many were stored, renamed and so on."""
    import logging
    from pathlib import Path

    from kesou.importing import importer
    from kesou.storage.workspace import Workspace

    return importer.import_paths(
        Workspace.open(workspace), map(Path, paths), logging.getLogger(__name__).warning, prune
    )
