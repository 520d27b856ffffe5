"""Moves of files and folders, and what they mean for the addresses and patterns that users have written down."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from kesou.storage.url_patterns import UrlPatterns, exactly, readable

Move = tuple[str, str]  # from one address to another; a folder's ends with a slash


class Relocation:
    def __init__(self, moves: Iterable[Move], folders: Mapping[str, str]) -> None:
        self._files = {_path(old): new for old, new in moves}
        self._folders = {_path(old): new for old, new in sorted(folders.items(), reverse=True)}

    def __bool__(self) -> bool:
        return bool(self._files or self._folders)

    def of(self, written: str, whole_files: bool = True) -> str | None:
        """The new spelling of a moved file's address or path, of a member of it, or of what is in a moved folder."""
        archive, separator, member = written.partition("!/")
        if (new := self._files.get(_path(archive))) and (whole_files or member):
            return new + separator + member
        old = next(filter(_path(written).startswith, self._folders), None)
        return old and self._folders[old] + written.removeprefix("file://").split("/", old.count("/"))[-1]


def followers(
    rules: Mapping[str, list[str]], moves: Collection[Move], folders: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    """The patterns that each rule must gain to cover at their new addresses what it covered at the old."""
    relocation, covered = Relocation(moves, folders), UrlPatterns(pattern for own in rules.values() for pattern in own)
    affected = [(old, new) for old, new in (*sorted(folders.items()), *moves) if covered.covers(old)]
    for origin, patterns in rules.items():
        # A pattern for part of an archive or a folder covers neither, and is spelled anew.
        new = [readable(moved) for pattern in patterns if (moved := relocation.of(pattern, whole_files=False))]
        before, after = UrlPatterns(patterns), UrlPatterns([*patterns, *new])
        for old, url in affected:
            if before.covers(old) and not after.covers(url):
                new.append(readable(url) if url.endswith("/") else exactly(url))
                after = UrlPatterns([*patterns, *new]) if url.endswith("/") else after
        yield from ((origin, pattern) for pattern in new if pattern not in patterns)


def folder_moves(moves: Iterable[Move], staying: Iterable[str]) -> dict[str, str]:
    """The folders that moved as a whole. `staying` are the files that were there before, and did not move."""
    settled = {folder for url in staying for folder in folders_above(url)}
    targets: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for old, new in (pair for move in moves for pair in corresponding_folders(*move)):
        if old not in settled and new not in settled:
            targets[old][new] += 1
    likeliest = {old: counts.most_common(1)[0][0] for old, counts in targets.items()}
    claims = Counter(likeliest.values())
    # Files that were sorted into a subfolder, or out of one, did not take their folder along.
    return {
        old: new
        for old, new in likeliest.items()
        if claims[new] == 1 and not (old.startswith(new) or new.startswith(old))
    }


def corresponding_folders(old: str, new: str) -> Iterator[Move]:
    """Of a file's two addresses: their folders, then the parents of those for as long as the names agree."""
    for pair in zip(folders_above(old), folders_above(new), strict=False):
        yield pair
        if name_of(pair[0]) != name_of(pair[1]):
            return


def folders_above(url: str) -> Iterator[str]:
    """The nearest first."""
    while (url := url.rpartition("/")[0]).count("/") > 2:
        yield f"{url}/"


def name_of(url: str) -> str:
    return url.rstrip("/").rpartition("/")[2]


def _path(address: str) -> str:
    return readable(address).removeprefix("file://")
