"""The drive's part of `kesou status`."""

from collections import defaultdict
from typing import TYPE_CHECKING

from kesou.cli.output import megabytes, print_table, printable

if TYPE_CHECKING:
    from kesou.status import Status

SHOWN_FILES = 10  # for each reason


def print_drive_status(found: "Status", everything: bool) -> None:
    from kesou.status import local_time
    from kesou.transforms.urls import step_name

    def path(url: str) -> str:
        return printable("/".join(map(step_name, url.removeprefix("file://").rstrip("/").split("/"))))

    if found.folders:
        rows = ((path(row["url"]), row["files"], local_time(row["last_success"])) for row in found.folders)
        print()
        print_table(("folder", "files", "last success"), rows)
    for trouble in (trouble for row in found.folders for trouble in row["troubles"]):
        print(f"\n{path(trouble['url'])} {trouble['reason']}. {trouble['advice']}")
    by_reason = defaultdict(list)
    for row in found.left_out:
        by_reason[row["reason"], row["advice"]].append(row["url"])
    for (reason, advice), urls in sorted(by_reason.items(), key=lambda group: len(group[1])):
        print("\n" + printable(f"Left out ({len(urls):,}): {reason}. {advice}"))
        shown = urls if everything else urls[:SHOWN_FILES]
        print(*(f"  {path(url)}" for url in shown), sep="\n")
        if rest := len(urls) - len(shown):
            print(f"  and {rest:,} more, which `kesou status --all` lists")
    if any(found.reclaimable.values()):
        offers = (
            f"`kesou erase --older-than {days}` up to {megabytes(size)}" for days, size in found.reclaimable.items()
        )
        print(f"\nDeleted and superseded files are still stored. To free their room: {', '.join(offers)}.")
    if found.is_erasing:
        print("\nAn erasure is not finished. Run `kesou build`.")
