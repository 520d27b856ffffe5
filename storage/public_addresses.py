"""The addresses that clients are given for files. They begin at the imported folder, to hide the server's paths."""

from collections.abc import Iterator
from urllib.parse import quote

from xxhash import xxh3_64_hexdigest

from kesou.storage.files import File, imported_files
from kesou.storage.mirrors import Folder, load_mirrors
from kesou.storage.workspace import Workspace


def public_address(url: str, folder: str | None) -> str:
    """`folder` is the catalog's column, which a file that was imported alone lacks."""
    if not folder:
        place, _, name = url.rpartition("/")
        return f"file:///~{xxh3_64_hexdigest(place.encode())[:8]}/{name}"
    root, *below = folder.split("/")
    return "/".join(["file://", quote(root), *url.split("/")[-len(below) - 1 :]])


def public_history(workspace: Workspace) -> dict[str, File]:
    """Every public address that a file has had, with that file. Today's outrank earlier ones."""
    folders, files = list(load_mirrors(workspace, Folder).values()), imported_files(workspace)
    places = sorted(files.by_address.items(), key=lambda place: place[0] in files.live)
    return {public: file for url, file in places for public in _all_public(url, folders)}


def _all_public(url: str, folders: list[Folder]) -> Iterator[str]:
    above = [folder for folder in folders if folder.names and url.startswith(folder.url)]
    for folder in above:
        yield from (f"file:///{quote(name)}/{url.removeprefix(folder.url)}" for name in folder.names)
    if not above:
        yield public_address(url, None)
