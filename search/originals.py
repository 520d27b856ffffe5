"""The stored files behind the results, and addresses for imported ones that do not tell the server's paths."""

from collections.abc import Callable, Iterable
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from kesou.messages import Message
from kesou.storage.errors import KesouError
from kesou.storage.files import File
from kesou.storage.headers import header
from kesou.storage.parts import conform, read_part
from kesou.storage.pictures import FETCHED, PictureFile, picture_store
from kesou.storage.public_addresses import public_address, public_history
from kesou.storage.raw import raw_pages
from kesou.storage.schemas import CATALOG
from kesou.storage.snapshots import Snapshot
from kesou.storage.takedowns import Takedown
from kesou.storage.workspace import Workspace
from kesou.transforms.ocr.enclosure_screen import EnclosureScreen
from kesou.transforms.reading.archives import member_bytes
from kesou.transforms.reading.browser_pictures import browser_picture
from kesou.transforms.reading.document import UnreadableError, picture_name
from kesou.transforms.reading.formats import OTHER_ENDINGS
from kesou.transforms.reading.titles import file_names, file_title
from kesou.transforms.urls import step_name

_COLUMNS = ["url", "raw_key", "state", "redacted", "awaits_ocr", "title", "filetype", "folder", "offered_by"]
_COLUMNS += ["digest", "released"]

IN_ENCLOSURE = "A picture or a file inside it holds personal data, or cannot be screened."


class WithheldError(KesouError):
    """The page is in the library, but its stored bytes hold personal data, or are not yet screened for it."""


class UnscreenedError(KesouError):
    """No build has screened a file's figures yet. `screen(seconds)` works on them; it gives None until it knows."""

    def __init__(self, name: str, screen: Callable[[float], bool | None]) -> None:
        super().__init__("This file's pictures are still being screened. Ask for it again.")
        self.name, self.screen = name, screen


class Original(NamedTuple):
    name: str
    body: bytes


class Originals:
    def __init__(self, workspace: Workspace, snapshot: Snapshot) -> None:
        self._workspace, self._takedown = workspace, Takedown()
        self._pages = conform(read_part(snapshot.catalog, _COLUMNS), CATALOG, _COLUMNS)
        files = self._pages.filter(
            pc.and_(pc.starts_with(self._pages["url"], "file:"), self._pages["raw_key"].is_valid())
        )
        self._public = {
            url: public_address(url, folder)
            for url, folder in zip(files["url"].to_pylist(), files["folder"].to_pylist(), strict=True)
        }
        self._stored: dict[str, str] = {public: url for url, public in self._public.items()}
        is_withheld = pc.or_kleene(
            self._pages["redacted"], pc.and_not(self._pages["awaits_ocr"], self._pages["released"].fill_null(False))
        )
        self._withheld = set(self._pages["url"].filter(is_withheld).to_pylist())
        self._screen = EnclosureScreen(workspace)
        self._pictures = picture_store(workspace)

    def within(self, hidden: Takedown) -> "Originals":
        """Those of a scope. The tables and the verdicts on pictures are shared."""
        own = copy(self)
        own._takedown = hidden
        return own

    def public_url(self, url: str) -> str:
        """What a browser is shown: an imported file's path begins at its imported folder."""
        return self._public.get(url) or public_address(url, None) if url.startswith("file:") else url

    def stored_url(self, public: str) -> str | None:
        """None for a path of the server, so that a client cannot try them out."""
        if not public.startswith("file:") or public in self._stored:
            return self._stored.get(public, public)
        # A link that was saved before its file, or the archive that holds it, was moved.
        archive, separator, member = public.partition("!/")
        versions = file.versions[::-1] if (file := self._history.get(archive)) else []
        return next((each.url + separator + member for each in versions if each.key in self._keys), None)

    @cached_property
    def _history(self) -> dict[str, File]:
        return public_history(self._workspace)

    @cached_property
    def _keys(self) -> set[int]:
        return set(self._pages["raw_key"].to_pylist())

    def is_withheld(self, url: str) -> bool:
        return url in self._withheld

    def get(self, url: str, wait: bool = True) -> Original | None:
        """The bytes of an indexed page or of a copy. Without `wait`, one that needs OCR raises `UnscreenedError`."""
        if not ((page := self._page(url)) and (original := self._read(page))):
            return None
        if page["released"]:
            return original

        def screen(seconds: float) -> bool | None:
            # Read again, so that a file that waits its turn holds no memory.
            return not (file := self._read(page)) or self._screen.screen_file(file.body, seconds)

        verdict = not self._screen.passes(original.body) if wait else self._screen.file_verdict(original.body)
        _obey(verdict, url, screen)
        return original

    def picture(self, url: str, name: str, page: int | None) -> PictureFile | None:
        """The picture of one of a file's blocks; None if it is only a drawing that needs Office."""
        if picture := (entry := self._page(url)) and self._draw(entry, name, page):
            self.check_pictures(url, [(name, page)])
        return picture or None

    def check_pictures(self, url: str, pictures: Iterable[tuple[str, int | None]]) -> None:
        """Raises `WithheldError` or `UnscreenedError` unless all of these, each with its page, may be shown."""
        if not (entry := self._page(url)) or entry["released"]:
            return
        verdicts = {each: self._screen.picture_verdict(*self._screened_as(entry, each[0])) for each in pictures}
        unread = [each for each, verdict in verdicts.items() if verdict is None]
        name = " ".join(name for name, _ in unread)

        def screen(_: float) -> bool | None:
            picture = self._draw(entry, *(next_one := unread.pop()))
            if not picture or self._screen.screen_picture(self._screened_as(entry, next_one[0])[0], picture.body):
                return True
            return None if unread else False

        _obey(any(verdicts.values()) or (None if unread else False), name, screen)

    def has_figure(self, name: str) -> bool:
        """Whether a crawl has fetched this figure of a web page."""
        return self._pictures.get(name, FETCHED) is not None

    def _screened_as(self, entry: dict[str, Any], name: str) -> tuple[str, str]:
        """A picture's name by its bytes, and the digest of its file. A fetched figure is in no file."""
        figure = self._pictures.get(name, FETCHED)
        return (picture_name(figure.body), "") if figure else (name, entry["digest"] or "")

    def for_drawing(
        self, url: str, pictures: Iterable[tuple[str, int | None]]
    ) -> tuple[str, Callable[[], bytes]] | None:
        """A name for the file's bytes and a way to read them, if parts of it with these pictures may be shown."""
        if not (entry := self._page(url)):
            return None
        self.check_pictures(url, pictures)
        return entry["digest"] or str(entry["raw_key"]), lambda: file.body if (file := self._read(entry)) else b""

    def _draw(self, entry: dict[str, Any], name: str, page: int | None) -> PictureFile | None:
        digest = entry["digest"] or str(entry["raw_key"])
        picture = next(filter(None, (self._pictures.get(name, each) for each in (FETCHED, "", digest))), None)
        if not picture and (file := self._read(entry)) and (picture := browser_picture(file.body, name, page)):
            self._pictures.put(name, picture, digest)
        return picture

    def _page(self, url: str) -> dict[str, Any] | None:
        """Its row of the catalog, if its bytes may be used."""
        row = pc.index(self._pages["url"], url).as_py()
        if row < 0 or url in self._takedown.denied:
            return None
        page: dict[str, Any] = self._pages.slice(row, 1).to_pylist()[0]
        if page["state"] not in ("indexed", "duplicate"):
            return None
        if page["redacted"]:
            raise WithheldError("This file holds personal data, so only its screened text is shown.")
        if url in self._withheld:
            raise WithheldError("This file is given once OCR has screened its pictures, in one of the next runs.")
        return page

    def _read(self, page: dict[str, Any]) -> Original | None:
        url = page["url"]
        with self._workspace.reading():
            found = raw_pages(self._workspace).fetch(np.array([page["raw_key"]], np.uint64), ["url", "headers", "body"])
        stored = found.to_pylist()[0]
        if stored["body"] is None:
            return None
        try:
            body = member_bytes(stored["body"], stored["url"], url)
        except UnreadableError as error:
            raise KesouError(Message("The file cannot be taken from its archive: {0}.", error)) from None
        disposition = header(stored["headers"], b"content-disposition") if url == stored["url"] else b""
        title = None if url in self._takedown.titles else page["title"]
        return Original(_name(url, disposition, title, page["filetype"], is_member=url != stored["url"]), body)


def _obey(verdict: bool | None, name: str, screen: Callable[[float], bool | None]) -> None:
    if verdict is None:
        raise UnscreenedError(name, screen)
    if verdict:
        raise WithheldError(IN_ENCLOSURE)


def _name(url: str, disposition: bytes, title: str | None, filetype: str | None, is_member: bool) -> str:
    """Its own name where that means something, else its title; with an ending that opens it."""
    own = step_name(url.partition("?")[0].rpartition("/")[2])
    stem = own.rpartition(".")[0]
    if (url.startswith("file:") or is_member) and stem:
        return own
    stated = (name.rpartition(".")[2] for name in file_names(disposition, url))
    ending = next((each for each in stated if each.lower() in OTHER_ENDINGS.get(filetype or "", ())), filetype)
    named = "" if filetype == "html" else file_title(disposition, url)
    return f"{(named or title or stem or 'file').replace('/', '／')[:120]}.{ending or 'bin'}"
