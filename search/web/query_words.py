"""A query's words, read as the engine reads them."""

from kesou.search.engine import Engine
from kesou.search.marks import Targets, find_marks
from kesou.search.query import Text, parse
from kesou.search.results import Marks
from kesou.search.wording import Interpreter


def wanted_texts(query: str) -> list[str]:
    """What the query asks for, without its filters and exclusions."""
    parsed = parse(query)
    return [*parsed.loose, *(each.text for group in parsed.required for each in group if isinstance(each, Text))]


def marks_in(texts: list[str], query: str, engine: Engine) -> list[Marks]:
    wording = Interpreter(engine.analyser, []).read("。".join(wanted_texts(query)))
    return find_marks(texts, Targets.of(wording))
