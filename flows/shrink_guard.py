"""The last line against publishing a library that has collapsed, as when a site marks all its pages noindex."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kesou.messages import Message, counted
from kesou.storage.deny import deny_rules
from kesou.storage.errors import KesouError
from kesou.storage.parts import conform, read_part
from kesou.storage.raw import request_revisits
from kesou.storage.schemas import CATALOG
from kesou.storage.snapshots import Snapshot
from kesou.storage.workspace import Workspace
from kesou.transforms.catalog import count_states, rows_of, rows_where

# In a library this small, a few ordinary removals are a large share.
LEAST_LOSS = 10
# What an edit of samples, word lists or settings can do to a page whose bytes are as they were.
CHOSEN_STATES = ("off_topic", "duplicate")


def check_shrinkage(workspace: Workspace, previous: Snapshot, catalog: pa.Table, was_edited: bool) -> None:
    """Raise if the catalog has lost too many of the snapshot's pages for reasons that the user did not give.

    The next crawl then asks for those pages again, so that a loss which has passed needs no one's help.
    """
    columns = ["url", "state", "key", "raw_key"]
    before = conform(read_part(previous.catalog, columns), CATALOG, columns)
    before = before.filter(pc.equal(before["state"], "indexed"))
    rows = rows_of(catalog, before["url"])
    after = catalog.select(columns).take(pa.array(rows, mask=rows < 0))
    states = after["state"].fill_null("missing from the raw pages")
    kept = rows_where(pc.equal(states, "indexed"))
    is_same = pc.equal(after["raw_key"], pc.coalesce(before["raw_key"], before["key"]))
    is_chosen = pc.and_(pc.and_(is_same, was_edited), pc.is_in(states, pa.array(CHOSEN_STATES)))
    # Mirroring has a guard of its own, against a drive that is not mounted.
    is_deleted = pc.and_(pc.starts_with(before["url"], "file:"), pc.is_in(states, pa.array(["gone", "redirect"])))
    explained = map(
        rows_where, (is_chosen, is_deleted, deny_rules(workspace).mask(before["url"]), pc.equal(states, "denied"))
    )
    lost = np.setdiff1d(np.arange(len(before)), np.concatenate([kept, *explained]))
    loss = len(lost) - (count_states(catalog).get("indexed", 0) - len(kept))
    is_collapse = loss >= LEAST_LOSS and loss > workspace.settings.build.max_shrink * len(before)
    # A new noindex is obeyed at once, but is often a slip that lasts for a night.
    doubted = lost if is_collapse else rows_where(pc.equal(states, "noindex"))
    request_revisits(workspace, before["url"].take(doubted).to_pylist())
    if is_collapse:
        fates = count_states(pa.table({"state": states.take(lost)}))
        raise KesouError(
            Message(
                "Held back: the library would shrink by {0} of its {1} pages ({2}), so the last snapshot keeps "
                "serving. The next run asks for them again. If they are gone for good, run `kesou build --set "
                "build.max_shrink=1`.",
                loss,
                len(before),
                counted(fates),
            )
        )
