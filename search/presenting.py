"""Found pages as hits, with their snippets and marks."""

from kesou.search.marks import Targets, find_marks
from kesou.search.reader import Found, Reader
from kesou.search.results import Hit, Page
from kesou.search.snippets import Snipper


def present(
    reader: Reader, found: Found, targets: Targets, explanations: list[dict[str, float]] | None = None
) -> list[Hit]:
    pages = list(map(reader.page, found.addresses))
    snipper = Snipper(targets)
    snippets = [snipper.snippet(page.text) for page in pages]
    marks = find_marks([*snippets, *(page.title for page in pages)], targets)
    return [
        Hit(
            **{name: getattr(page, name) for name in Page.__struct_fields__},
            snippet=snippets[number],
            score=found.scores.item(number),
            snippet_marks=marks[number],
            title_marks=marks[len(pages) + number],
            explanation=explanations[number] if explanations else None,
        )
        for number, page in enumerate(pages)
    ]
