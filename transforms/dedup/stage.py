"""Dedup: each document is signed once, and copies are grouped under their original."""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kesou.storage import schemas
from kesou.storage.parts import Keys
from kesou.storage.reasons import Reason
from kesou.storage.spool import TextSpool
from kesou.transforms.catalog import assign, keys_of, pending
from kesou.transforms.dedup.candidates import Places, candidate_pairs
from kesou.transforms.dedup.signatures import sign
from kesou.transforms.stage import Corpus, Outcome, Stage
from kesou.transforms.text.copies import is_copy, normal_forms, titles_agree

# By two documents' keys, whether they are copies. A snapshot keeps them, so that the next build loads few texts.
Verdicts = dict[tuple[int, int], bool]
_ARCHIVED_OR_BACKUP = r"!/|\.(?:bak|wbk)$"
FORMS_HELD = 256
_VERDICTS = "comparisons.msgpack"


def finish(corpus: Corpus) -> Outcome:
    catalog, rows = corpus.catalog, pending(corpus.catalog)
    signatures = corpus.results["dedup"].fetch(keys_of(catalog, rows), schemas.SIGNATURES.names)
    order = _precedence(catalog.select(["url", "published", "first_stored", "modified"]).take(rows), signatures)
    rows, documents = rows[order], corpus.results["extract"]
    earlier = corpus.previous.folder / _VERDICTS if corpus.previous else None
    known = msgspec.msgpack.decode(earlier.read_bytes(), type=Verdicts) if earlier and earlier.exists() else {}
    places, verdicts = find_originals(signatures.take(order), partial(TextSpool, documents), known)
    (corpus.snapshot.folder / _VERDICTS).write_bytes(msgspec.msgpack.encode(verdicts))
    copies = rows != rows[places]
    urls = catalog["url"].take(rows[places][copies])
    reasons = list(map(Reason.COPY.of, urls.to_pylist()))
    by_original = np.argsort(places, kind="stable")
    ranks = np.empty(len(rows), np.int32)
    ranks[by_original] = np.arange(len(rows)) - places[by_original].searchsorted(places[by_original])
    marks = {"state": "duplicate", "reason": reasons, "duplicate_of": urls, "copy_rank": ranks[copies]}
    return Outcome(assign(catalog, rows[copies], **marks))


def _precedence(pages: pa.Table, signatures: pa.Table) -> Places:
    """The order in which pages lead their copies: of a file's versions the newest, and of all else the earliest.

    A version dates from the first file that had its wording, so that copying an old one does not put it in front.
    """
    wordings = pa.table({"digest": signatures["digest"], "modified": pages["modified"]})
    written = wordings.group_by("digest").aggregate([("modified", "min")])
    versions = written["modified_min"].take(pc.index_in(wordings["digest"], written["digest"].combine_chunks()))
    keys = {
        "is_repost": signatures["is_repost"],
        "is_packed": pc.match_substring_regex(pages["url"], _ARCHIVED_OR_BACKUP),
        "version": pc.if_else(pages["modified"].is_valid(), versions, None),
        "published": pages["published"],
        "first_stored": pages["first_stored"],
    }
    # Nulls come last. The catalog is sorted by URL, which breaks ties.
    directions = [(name, "descending" if name == "version" else "ascending") for name in keys]
    return np.asarray(pc.sort_indices(pa.table(keys), directions), np.intp)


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
    keys, titles, needs_title = (signatures[name].to_pylist() for name in ("key", "title", "needs_title"))
    seen = {key for pair in known for key in pair}
    candidates = distinct[candidate_pairs(signatures.take(distinct))]
    wanted = sorted({keys[row] for pair in candidates.tolist() if not seen >= {keys[r] for r in pair} for row in pair})
    pairs = (_by_cluster(candidates, len(keys)) if len(wanted) > FORMS_HELD else candidates).tolist()
    texts = load_texts(np.array(wanted, np.uint64)) if wanted else {}

    @lru_cache(FORMS_HELD)
    def form(key: int) -> str:
        return normal_forms([texts[key] if key in texts else load_texts(np.array([key], np.uint64))[key]])[0]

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
    from scipy.sparse import coo_array, csgraph

    clusters = csgraph.connected_components(coo_array((np.ones(len(pairs)), pairs.T), (size, size)), directed=False)[1]
    return pairs[np.argsort(clusters[pairs[:, 0]], kind="stable")]


STAGE = Stage(
    name="dedup",
    source="extract",
    enabled=lambda inputs: inputs.settings.dedup.enabled,
    transform=sign,
    reads=["key", "title", "text", "spans", "shape", "media", "unread"],
    schema=schemas.SIGNATURES,
    finish=finish,
    writes=["duplicate_of", "copy_rank"],
)
