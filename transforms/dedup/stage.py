"""Dedup: each document is signed once, and copies are folded under their original."""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kesou.storage import schemas
from kesou.storage.parts import Keys
from kesou.storage.spool import TextSpool
from kesou.transforms.catalog import assign, keys_of, pending
from kesou.transforms.dedup.copies import is_copy, normal_form, titles_agree
from kesou.transforms.dedup.minhash import Places, candidate_pairs
from kesou.transforms.dedup.signatures import sign
from kesou.transforms.stage import Corpus, Outcome, Stage

# By two documents' keys, whether they are copies. A snapshot keeps them, so that the next build loads few texts.
Verdicts = dict[tuple[int, int], bool]
_ARCHIVED_OR_BACKUP = r"!/|\.(?:bak|wbk)$"
FORMS_HELD = 256
_VERDICTS = "comparisons.msgpack"


def finish(corpus: Corpus) -> Outcome:
    catalog, rows = corpus.catalog, pending(corpus.catalog)
    signatures = corpus.results["dedup"].fetch(keys_of(catalog, rows), schemas.SIGNATURES.names)
    # The catalog is sorted by URL, which breaks ties. A page with no date comes after those with one.
    is_packed = pc.match_substring_regex(catalog["url"].take(rows), _ARCHIVED_OR_BACKUP)
    precedence = catalog.select(["published", "first_stored"]).take(rows)
    precedence = precedence.add_column(0, "repost", signatures["is_repost"]).add_column(1, "packed", is_packed)
    order = pc.sort_indices(precedence, [(name, "ascending") for name in precedence.column_names]).to_numpy()
    rows, documents = rows[order], corpus.results["extract"]
    earlier = corpus.previous.folder / _VERDICTS if corpus.previous else None
    known = msgspec.msgpack.decode(earlier.read_bytes(), type=Verdicts) if earlier and earlier.exists() else {}
    places, verdicts = find_originals(signatures.take(order), partial(TextSpool, documents), known)
    (corpus.snapshot.folder / _VERDICTS).write_bytes(msgspec.msgpack.encode(verdicts))
    copies = rows != rows[places]
    urls = catalog["url"].take(rows[places][copies])
    reasons = [f"a copy of {url}" for url in urls.to_pylist()]
    return Outcome(assign(catalog, rows[copies], state="duplicate", reason=reasons, duplicate_of=urls))


def find_originals(
    signatures: pa.Table, load_texts: Callable[[Keys], Mapping[int, str]], known: Verdicts
) -> tuple[Places, Verdicts]:
    """For each row, the row of its original: its own if it is one. Earlier rows take precedence."""
    originals, digests = np.arange(len(signatures)), signatures["digest"].to_numpy()
    if not len(telling := np.flatnonzero(digests)):
        return originals, {}
    _, firsts, same_as = np.unique(digests[telling], return_index=True, return_inverse=True)
    originals[telling] = telling[firsts[same_as]]
    distinct = np.sort(telling[firsts])
    pairs = distinct[_by_cluster(candidate_pairs(signatures.take(distinct)), len(distinct))].tolist()
    keys, titles, needs_title = (signatures[name].to_pylist() for name in ("key", "title", "needs_title"))
    seen = {key for pair in known for key in pair}
    wanted = sorted({keys[row] for pair in pairs if not seen >= {keys[row] for row in pair} for row in pair})
    texts = load_texts(np.array(wanted, np.uint64)) if wanted else {}

    @lru_cache(FORMS_HELD)
    def form(key: int) -> str:
        return normal_form(texts[key] if key in texts else load_texts(np.array([key], np.uint64))[key])

    verdicts: Verdicts = {}
    for row, earlier in pairs:
        # A page is compared with the original itself, so a chain of small changes never joins unlike pages.
        original = int(originals[earlier])
        if originals[row] != row:
            continue
        if (pair := (keys[row], keys[original])) not in known:
            agree = titles_agree(titles[row], titles[original])
            is_possible = agree or not (needs_title[row] or needs_title[original])
            known[pair] = is_possible and is_copy(form(keys[row]), form(keys[original]), agree)
        verdicts[pair] = known[pair]
        originals[row] = original if known[pair] else row
    return originals[originals], verdicts


def _by_cluster(pairs: Places, size: int) -> Places:
    """The pairs of each connected cluster together, still in their order, so that few texts are needed at a time."""
    if len(pairs) < FORMS_HELD:
        return pairs
    from scipy.sparse import coo_array, csgraph

    clusters = csgraph.connected_components(coo_array((np.ones(len(pairs)), pairs.T), (size, size)), directed=False)[1]
    return pairs[np.argsort(clusters[pairs[:, 0]], kind="stable")]


STAGE = Stage(
    name="dedup",
    source="extract",
    enabled=lambda inputs: inputs.settings.dedup.enabled,
    transform=sign,
    reads=["key", "title", "text", "spans", "media", "unread"],
    schema=schemas.SIGNATURES,
    finish=finish,
    writes=["duplicate_of"],
)
