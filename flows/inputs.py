"""All that the user decided, read once at the start of a run, so that an edit in mid-run cannot tear it."""

import msgspec
import xxhash

from kesou.inputs.corrections import Chapter
from kesou.inputs.seeds import read_seeds
from kesou.inputs.training_set import TrainingSet
from kesou.inputs.word_lists import Lexicon, read_lexicon, read_synonyms
from kesou.samples import corrected_chapters, read_training_set
from kesou.settings import Settings
from kesou.storage.workspace import Workspace
from kesou.transforms.urls import normalise_url


class Inputs(msgspec.Struct, frozen=True):
    settings: Settings
    lexicon: Lexicon
    training_set: TrainingSet
    synonyms: list[list[str]]
    corrections: dict[str, list[Chapter]]
    seeds: list[str]

    def fingerprint(self) -> str:
        """A hash of what shapes the library. How fast to crawl, or when, does not."""
        settings = self.settings
        shaping = (settings.crawl.deny, settings.dedup, settings.topic, settings.classify, settings.links)
        return fingerprint(shaping, self.lexicon, self.training_set, self.synonyms, self.corrections, self.seeds)


def read_inputs(workspace: Workspace) -> Inputs:
    return Inputs(
        workspace.settings,
        read_lexicon(workspace),
        read_training_set(workspace),
        read_synonyms(workspace),
        corrected_chapters(workspace),
        [url for seed in read_seeds(workspace) if (url := normalise_url(seed))],
    )


def fingerprint(*values: object) -> str:
    return xxhash.xxh3_64_hexdigest(msgspec.msgpack.encode(values, order="deterministic"))
