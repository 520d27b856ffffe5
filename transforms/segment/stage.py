"""Segment: each document is cut into passages and words."""

import msgspec

from kesou.storage import schemas
from kesou.transforms.segment.tokens import READS, segment
from kesou.transforms.stage import Corpus, Outcome, Stage


def finish(corpus: Corpus) -> Outcome:
    # Queries must be cut as the snapshot's pages were, whatever the word lists say by then.
    corpus.snapshot.lexicon.write_bytes(msgspec.json.encode(corpus.inputs.lexicon))
    return Outcome(corpus.catalog)


STAGE = Stage(
    name="segment",
    source="extract",
    settings=lambda inputs: (inputs.lexicon,),
    transform=segment,
    reads=READS,
    schema=schemas.TOKENS,
    finish=finish,
)
