"""A query's words, read as the engine reads them."""

import msgspec

from kesou.search.engine import Engine
from kesou.search.marks import Targets, find_marks
from kesou.search.query import Text, parse
from kesou.search.results import Marks
from kesou.search.wording import Interpreter
from kesou.storage.word_lists import Lexicon
from kesou.transforms.words.analyser import Analyser, load_analyser


def analyser_of(engine: Engine) -> Analyser:
    return load_analyser(msgspec.json.decode(engine.snapshot.lexicon.read_bytes(), type=Lexicon))


def wanted_texts(query: str) -> list[str]:
    """What the query asks for, without its filters and exclusions."""
    parsed = parse(query)
    return [*parsed.loose, *(each.text for group in parsed.required for each in group if isinstance(each, Text))]


def marks_in(texts: list[str], query: str, engine: Engine) -> list[Marks]:
    wording = Interpreter(analyser_of(engine), []).read("。".join(wanted_texts(query)))
    return find_marks(texts, Targets.of(wording))
