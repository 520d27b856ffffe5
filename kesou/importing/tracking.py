"""Which known file each new address holds: by its bytes, by its place in a folder that moved, or by its text."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from kesou.importing.listing import is_missing
from kesou.storage.files import File, Files, Version
from kesou.storage.moves import Move, folder_moves, folders_above, name_of


class Likeness(NamedTuple):
    """Texts are compared as sets of shingles."""

    shingle: int = 4  # characters
    characters: int = 20_000  # of a text that are compared
    same_name: float = 0.5  # the Jaccard similarity from which a file under its old name is the same one
    other_name: float = 0.8  # and one under any name
    doubt: float = 0.5  # the share of the shorter text from which a rule follows
    remembered: int = 50  # how many deleted files under a rule new files are still compared with
    path_steps: int = 4  # of identical files, the one whose path agrees in the most steps, up to these, has moved


LIKENESS = Likeness()


class Contents(NamedTuple):
    """Each is asked for as seldom as possible, since it may read a file."""

    digest: Callable[[str], str | None]  # of what is at an address now; None if nothing stored has its size
    text: Callable[[str], str]
    stored_digest: Callable[[Version], str | None]
    stored_text: Callable[[Version], str]
    # The digests of a file and of its members, by what each adds to the file's address.
    digests: Callable[[str], Mapping[str, str]]
    stored_digests: Callable[[Version], Mapping[str, str]]


class Doubt(NamedTuple):
    """An address that may hold a guarded file, or a member of it."""

    file: File
    url: str
    member: str = ""  # with its separator

    @property
    def move(self) -> Move:
        return self.file.url + self.member, self.url


@dataclass
class Tracks:
    files: dict[str, File] = field(default_factory=dict)  # by its new address, each file that has moved or come back
    folders: dict[str, str] = field(default_factory=dict)
    doubtful: list[Doubt] = field(default_factory=list)

    def moves(self) -> list[Move]:
        return [(file.url, url) for url, file in self.files.items() if file.url != url]


class Tracker:
    """`arrivals` are the addresses with other bytes than are stored for them, and `missing` the files not found."""

    def __init__(self, files: Files, arrivals: list[str], missing: list[File], contents: Contents) -> None:
        self._files, self._arrivals, self._missing, self._contents = files, arrivals, missing, contents
        self._tracks, self._placed = Tracks(), set[File]()
        self._shingles = cache(lambda url: _shingles(contents.text(url)))
        self._stored_shingles = cache(lambda file: _shingles(contents.stored_text(file.latest)))

    def track(self, remounts: Mapping[str, str], is_guarded: Callable[[File], bool], empty: list[str]) -> Tracks:
        """The files at the `empty` addresses have no bytes yet, so only their place tells what they are."""
        self._by_place(remounts, empty)
        self._by_bytes()
        moved = self._placed | set(self._missing)
        staying = (url for url, file in self._files.live.items() if file not in moved)
        self._tracks.folders = folder_moves(self._tracks.moves(), staying) | dict(remounts)
        self._by_place(self._tracks.folders, empty)
        self._by_text()
        if self._arrivals:
            self._tracks.doubtful = list(self._doubtful(list(filter(is_guarded, self._files))))
        return self._tracks

    def _place(self, file: File, url: str) -> None:
        if file not in self._placed and url not in self._tracks.files:
            self._tracks.files[url] = file
            self._placed.add(file)

    def _new_addresses(self) -> list[str]:
        return [url for url in self._arrivals if url not in self._tracks.files and url not in self._files.live]

    def _by_place(self, folders: Mapping[str, str], empty: list[str]) -> None:
        free = {*self._new_addresses(), *empty}
        for file in self._missing:
            old = next((folder for folder in folders_above(file.url) if folder in folders), None)
            if old and (url := folders[old] + file.url.removeprefix(old)) in free:
                self._place(file, url)

    def _by_bytes(self) -> None:
        digests = {url: digest for url in self._arrivals if (digest := self._contents.digest(url))}
        wanted, arrivals = set(digests.values()), set(self._arrivals)
        known = {file: d for file in self._files if (d := self._contents.stored_digest(file.latest)) in wanted}
        missing = set(self._missing)

        def has_left(file: File) -> bool:
            if file.gone or file in missing:
                return True
            # An edited file whose old bytes turn up under another name has stayed: that one is its backup.
            return self._is_replaced(file) if file.url in arrivals else is_missing(file.url)

        # The file that was deleted last is the likeliest to be back.
        left = sorted(filter(has_left, known), key=lambda file: (not file.gone, file.latest.stored_at))
        for steps in range(LIKENESS.path_steps, -1, -1):
            waiting = defaultdict(list)
            for file in left:
                if file not in self._placed:
                    waiting[known[file], _last_steps(file.url, steps)].append(file)
            for url, digest in digests.items():
                alike, holder = waiting[digest, _last_steps(url, steps)], self._files.live.get(url)
                if alike and url not in self._tracks.files and (not holder or self._is_replaced(holder)):
                    self._place(alike.pop(), url)

    def _is_replaced(self, file: File) -> bool:
        """Whether its address now holds another file, and not an edit of it."""
        old, new = self._stored_shingles(file), self._shingles(file.url)
        return bool(old and new) and len(old & new) < LIKENESS.doubt * min(len(old), len(new))

    def _by_text(self) -> None:
        left = [file for file in self._missing if file not in self._placed]
        pairs = []
        for file, url, shared, sizes in self._overlaps(left, self._new_addresses()):
            least = LIKENESS.same_name if name_of(url) == name_of(file.url) else LIKENESS.other_name
            if (similarity := shared / (sum(sizes) - shared)) >= least:
                pairs.append((similarity, url, file))
        for _, url, file in sorted(pairs, key=lambda pair: pair[:2], reverse=True):
            self._place(file, url)

    def _doubtful(self, guarded: list[File]) -> Iterator[Doubt]:
        """A move may be a copy tonight and a deletion later, into an archive or out of one, or come with many edits."""
        deleted = sorted((f for f in guarded if f.gone), key=lambda file: file.gone_at or file.latest.stored_at)
        deleted, live = deleted[-LIKENESS.remembered :], [file for file in guarded if not file.gone]
        left = [file for file in live if file not in self._placed and is_missing(file.url)]
        # What has only moved was there beside the guarded file before, and no rule was given for it.
        others = [url for url in self._arrivals if url not in self._tracks.files or self._tracks.files[url].gone]
        if not (guarded and others):
            return
        by_digest, by_name = defaultdict[str | None, set[tuple[File, str]]](set), defaultdict(list)
        for file in guarded:
            for version in file.versions:
                by_digest[self._contents.stored_digest(version)].add((file, ""))
        for file in (*live, *deleted):
            for member, digest in self._contents.stored_digests(file.latest).items():
                by_digest[digest].add((file, member))
        for file in left:
            by_name[name_of(file.url)].append(file)
        for url in others:
            for inner, digest in self._contents.digests(url).items():
                yield from (Doubt(file, url + inner, member) for file, member in by_digest[digest])
            if url not in self._files.live:
                yield from (Doubt(file, url) for file in by_name[name_of(url)])
        for file, url, shared, sizes in self._overlaps([*left, *deleted], others):
            # An old file that was edited tonight is in doubt only if nearly all of it is now the guarded one's text.
            is_edit = url in self._files.live
            if shared >= (LIKENESS.other_name * max(sizes) if is_edit else LIKENESS.doubt * min(sizes)):
                yield Doubt(file, url)

    def _overlaps(self, files: list[File], urls: Iterable[str]) -> Iterator[tuple[File, str, int, tuple[int, int]]]:
        """The pairs that share shingles: how many, and how many each has."""
        urls, holders = list(urls), defaultdict(list)
        for file in files if urls else ():
            for shingle in self._stored_shingles(file):
                holders[shingle].append(file)
        for url in urls if holders else ():
            own = self._shingles(url)
            for file, shared in Counter(file for shingle in own for file in holders.get(shingle, ())).items():
                yield file, url, shared, (len(self._stored_shingles(file)), len(own))


def _shingles(text: str) -> set[int]:
    text, size = "".join(text.split())[: LIKENESS.characters], LIKENESS.shingle
    return {hash(text[start : start + size]) for start in range(len(text) - size + 1)}


def _last_steps(url: str, count: int) -> tuple[str, ...]:
    return tuple(url.split("/")[::-1][:count])
