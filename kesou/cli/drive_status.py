"""The drive's part of `kesou status`."""

from collections import defaultdict
from typing import TYPE_CHECKING

from kesou.cli.output import headings, megabytes, print_paragraph, print_table, printable
from kesou.messages import Message, joined, localised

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
        print_table(headings("folder", "files", "last success"), rows)
    for trouble in (trouble for row in found.folders for trouble in row["troubles"]):
        print_paragraph(Message("{0} {1}. {2}", path(trouble["url"]), trouble["reason"], trouble["advice"]))
    by_reason = defaultdict(list)
    for row in found.left_out:
        by_reason[row["reason"], row["advice"]].append(row["url"])
    for (reason, advice), urls in sorted(by_reason.items(), key=lambda group: len(group[1])):
        print_paragraph(Message("Left out ({0:,}): {1}. {2}", len(urls), reason, advice))
        shown = urls if everything else urls[:SHOWN_FILES]
        print(*(f"  {path(url)}" for url in shown), sep="\n")
        if rest := len(urls) - len(shown):
            print(localised(Message("  and {0:,} more, which `kesou status --all` lists", rest)))
    if any(found.reclaimable.values()):
        offers = (
            Message("`kesou erase --older-than {0}` up to {1}", days, megabytes(size))
            for days, size in found.reclaimable.items()
        )
        print_paragraph(
            Message("Deleted and superseded files are still stored. To free their room: {0}.", joined(offers))
        )
    if found.is_erasing:
        print_paragraph(Message("An erasure is not finished. Run `kesou build`."))
