"""Kesou (课搜): a topical search engine for Chinese teaching material."""

# This runs before every sub-package, so it imports nothing at load time.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from os import PathLike

    from kesou.library import Library


def open(workspace: "str | PathLike[str]" = ".", snapshot: str | None = None) -> "Library":
    """Open a workspace's library for search and SQL: the current snapshot, or an earlier one by its id."""
    from kesou.library import Library

    return Library(workspace, snapshot)
