"""The guard against publishing a library that has collapsed, as when a site swaps its pages for a notice."""

import pyarrow as pa
import pyarrow.compute as pc

from kesou.storage.errors import KesouError
from kesou.transforms.catalog import count_states, rows_of

# In a library this small, a few ordinary removals are a large share.
LEAST_LOSS = 10
# What a change of samples, settings or rules can do to a page.
CHOSEN_STATES = ("off_topic", "duplicate", "denied")


def check_shrinkage(before: pa.Table, after: pa.Table, max_shrink: float, user_chose: bool) -> None:
    """Raise if the catalog `after` has lost too many indexed pages for reasons that the user did not give."""
    indexed = before.filter(pc.equal(before["state"], "indexed"))
    rows = rows_of(after, indexed["url"])
    fates = count_states(after.take(rows[rows >= 0])) | {"missing from the raw pages": int((rows < 0).sum())}
    newcomers = count_states(after).get("indexed", 0) - fates.pop("indexed", 0)
    losses = {state: count for state, count in fates.items() if count and not (user_chose and state in CHOSEN_STATES)}
    loss = sum(losses.values()) - newcomers
    if loss >= LEAST_LOSS and loss > max_shrink * len(indexed):
        causes = ", ".join(f"{count} {state}" for state, count in losses.items())
        raise KesouError(
            f"Held back: the library would shrink by {loss} of its {len(indexed)} pages ({causes}), so the last "
            "snapshot keeps serving. If that is right, run `kesou build --set build.max_shrink=1`."
        )
