"""Files that seem to be lost may be on a drive that is not mounted, or that is mounted somewhere else."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from kesou.importing.listing import Listing, is_away, is_missing
from kesou.storage.files import File, Files
from kesou.storage.mirrors import ALONE, Mirror
from kesou.storage.moves import folders_above, name_of
from kesou.storage.reasons import Reason


class Guard(NamedTuple):
    most_lost: float = 0.5  # a folder that has lost a greater share of its files is in trouble
    least_lost: int = 5  # unless they are fewer; an emptied subfolder is in trouble from this many, too
    least_found: float = 0.5  # a folder has moved if a greater share of its files is found at their places in another


GUARD = Guard()


def unbelieved_losses(
    listing: Listing, held: Collection[str], gone: Mapping[str, str], mounts: set[str]
) -> tuple[dict[str, str], set[str]]:
    """The folders that are in trouble, with the reasons, and the files of `gone` that stay for that.

    `held` are the files that the listing should have, and `mounts` were its mount points.
    """
    deleted = [url for url, reason in gone.items() if reason == Reason.DELETED]
    if listing.url == ALONE:
        places = {url: url.rpartition("/")[0] + "/" for url in deleted}
        away = {place for place in places.values() if is_missing(place) or place in mounts - listing.mounts}
        return {}, {url for url, place in places.items() if place in away}
    # Where nothing at all can be read, a password has expired, and no one file was locked away.
    if not listing.entries:
        return {listing.url: Reason.FOLDER_AWAY} if held or is_missing(listing.url) else {}, set(gone)
    below = Counter(folder for url in deleted for folder in folders_above(url))
    occupied = {folder for url in listing.entries for folder in folders_above(url)}
    troubles: dict[str, str] = {
        folder: Reason.FOLDER_AWAY
        for folder, count in below.items()
        if folder not in occupied and (folder in mounts or (folder in listing.empty and count >= GUARD.least_lost))
    }
    expected = len(held) - (len(gone) - len(deleted))
    if len(deleted) >= GUARD.least_lost and len(deleted) > GUARD.most_lost * expected:
        troubles = {listing.url: Reason.FOLDER_SHRANK.of(len(deleted), expected)}
    return troubles, {url for url in deleted if url.startswith(tuple(troubles))}


def find_remounts(files: Files, mirrors: Mapping[str, Mirror], listings: Sequence[Listing]) -> dict[str, str]:
    """For each imported folder that is away, the place in these listings where most of its files now are."""
    remounts, listed = {}, {listing.url for listing in listings}
    for url, mirror in mirrors.items():
        if url != ALONE and mirror.names and not mirror.moved_to and is_away(url):
            # A backup that is mirrored every night does not take over because the drive is away for one.
            rivals = [each for each in listings if each.url != ALONE and not (url in listed and each.url in mirrors)]
            own = [file for address, file in files.live.items() if address.startswith(url)]
            for place, count in _places(url, own, rivals).most_common(1):
                if count > GUARD.least_found * len(own):
                    remounts[url] = place
    return remounts


def _places(folder: str, files: list[File], listings: list[Listing]) -> Counter[str]:
    """For each listed folder, how many of these files it has at the same path below it, with the same size."""
    paths = defaultdict(list)
    for file in files:
        paths[name_of(file.url), file.latest.size].append(file.url.removeprefix(folder))
    return Counter(
        url.removesuffix(path)
        for listing in listings
        for url, entry in listing.entries.items()
        for path in paths.get((name_of(url), entry.status[0]), ())
        if url[len(listing.url) - 1 :].endswith(f"/{path}")
    )
