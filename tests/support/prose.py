"""Real teaching text, from the bundled course pack."""

import csv
from functools import cache
from importlib.resources import files

from kesou.inputs.word_rows import read_word_rows

_PACK = files("kesou") / "packs" / "senior-math"


@cache
def pack_texts():
    with (_PACK / "samples.csv").open(encoding="utf-8") as file:
        return [row["text"] for row in csv.DictReader(file)]


@cache
def pack_terms():
    return [row.text.split()[0] for row in read_word_rows(_PACK / "terms.txt") if not row.text.startswith("[")]
