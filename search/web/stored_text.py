"""A stored text made ready for reading: in sheets of bounded length, with the query's words marked."""

import msgspec

from kesou.search.engine import Engine
from kesou.search.query import Text, parse
from kesou.search.results import Marks
from kesou.search.snippets import Highlighter
from kesou.search.wording import Interpreter
from kesou.storage.snapshots import Snapshot
from kesou.storage.word_lists import Lexicon
from kesou.transforms.words.analyser import Analyser, load_analyser

SHEET_LENGTH = 30_000  # characters. A whole book's formulas would hold up the server and the browser.


def split_into_sheets(text: str) -> list[str]:
    sheets, start = [], 0
    while len(text) - start > SHEET_LENGTH:
        limit = start + SHEET_LENGTH
        end = text.rfind("\n", start + SHEET_LENGTH // 2, limit) + 1 or limit
        sheets.append(text[start:end])
        start = end
    return [*sheets, text[start:]]


def marked_paragraphs(engine: Engine, query: str, text: str) -> list[tuple[str, Marks]]:
    paragraphs = [line for line in text.split("\n") if line.strip()]
    parsed = parse(query)
    wanted = [*parsed.loose, *(each.text for group in parsed.required for each in group if isinstance(each, Text))]
    wording = Interpreter(analyser_of(engine.snapshot), []).read("。".join(wanted))
    return list(zip(paragraphs, Highlighter(wording).marks(paragraphs), strict=True))


def analyser_of(snapshot: Snapshot) -> Analyser:
    return load_analyser(msgspec.json.decode(snapshot.lexicon.read_bytes(), type=Lexicon))
