"""The shared text, stems and answers of a worksheet's entry, with their new numbers, read through one engine."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from kesou.search.elements import Group, Grouper, ranges_of
from kesou.search.engine import Engine
from kesou.search.originals import UnscreenedError, WithheldError
from kesou.search.printed import PRINTED_TYPES, printed
from kesou.search.results import StoredPage, StoredPassage, StoredRange
from kesou.storage.reasons import Reason
from kesou.transforms.reading.blocks import Formula, Inline, Picture, Unread
from kesou.transforms.reading.printed.model import Plan
from kesou.transforms.reading.printed.planning import Printed, shows_figure
from kesou.transforms.text.problem_patterns import FIGURE_REFERENCE, KEY
from kesou.worksheets import renumbering
from kesou.worksheets.arrangement import Entry, Problem, group_of
from kesou.worksheets.equations import to_omml
from kesou.worksheets.renumbering import Edit

MIN_TITLE = 5  # characters; a shorter one says too little without its folder

_CAPTION = re.compile(r"第\s*\d+\s*题|题\s*\d+\s*图|\d+\s*题图")


class Excerpt(NamedTuple):
    """Ranges of a file's text, and what is to be changed in them."""

    grouper: Grouper
    passage: StoredPassage
    ranges: Sequence[StoredRange]
    edits: Sequence[Edit] = ()
    is_retyped: bool = False  # a sentence of a PDF or a scan that is set as text, without the figures after it

    @property
    def page(self) -> StoredPage:
        return self.grouper.document

    @property
    def kept(self) -> list[StoredRange]:
        """Ink can be taken away, but not rewritten."""
        return renumbering.without(self.page.text, self.ranges, [edit for edit in self.edits if not edit.text])

    @property
    def text(self) -> str:
        return "\n".join(self.page.text[part.start : part.end] for part in self.kept)

    @property
    def dropped(self) -> str:
        return "".join(self.page.text[edit.start : edit.end] for edit in self.edits if not edit.text)

    def groups(self) -> list[Group]:
        """From after its old number, so that a line of options is known for one."""
        start = self.ranges[0].start
        for edit in sorted(self.edits):
            if not edit.text and not self.page.text[start : edit.start].strip():
                start = max(start, edit.end)
        if start > self.ranges[0].start:
            start = min(len(self.page.text) - len(self.page.text[start:].lstrip(" \t\u3000")), self.ranges[0].end)
        first = StoredRange(self.ranges[0].role, start, self.ranges[0].end)
        groups = self.grouper.of_passage(self.passage, [first, *self.ranges[1:]])
        return [group for group in groups if not (self.is_retyped and group.kind == "figures")]

    def printed(self) -> Printed | None:
        can_draw = self.grouper.with_pictures and not (self.is_retyped or KEY.fullmatch(self.text))
        return printed(self.page, self.kept, self.grouper.shape) if can_draw else None


class Source:
    """An entry in its file."""

    def __init__(self, engine: Engine, entry: Entry) -> None:
        self._engine, self.page, first = engine, entry.page, entry.problems[0].passage
        self._context = [part for part in first.ranges if part.role == "context"]
        self._grouper = cache(self._grouper_of)
        group = group_of((self.page, first))
        labels = (each.label for each in self.page.passages if each.id in group)
        self.numbers: dict[int, int | None] = {old: None for each in labels for old in renumbering.old_numbers(each)}
        for problem in entry.problems:
            self.numbers |= _own_numbers(problem)

    def shared(self, problem: Problem) -> list[Excerpt]:
        """The shared text. From ink, the sentence that names the questions is taken out, to be set as text."""
        if not self._context:
            return []
        text, part = self.page.text, self._context[0]
        edits = [*renumbering.text_label(text, part), *renumbering.old_marks(text, part)]
        edits += renumbering.answer_sheet(text, part)
        if any(self.numbers.values()):
            edits += *renumbering.blanks(text, part, self.numbers), *renumbering.references(text, part, self.numbers)
        whole = Excerpt(self._grouper(self.page.url), problem.passage, [part], edits)
        if not (whole.printed() and (sentence := renumbering.instruction(text, part))):
            return [whole]
        rest = whole._replace(edits=[Edit(sentence.start, sentence.end), *(e for e in edits if not _in(e, sentence))])
        words = whole._replace(ranges=[sentence], is_retyped=True)
        is_first = not text[part.start : sentence.start].strip()
        return [each for each in ((words, rest) if is_first else (rest, words)) if each.kept]

    def stem(self, problem: Problem) -> Excerpt:
        passage, text, numbers = problem.passage, self.page.text, _own_numbers(problem)
        ranges = [part for part in passage.ranges if part.role == "body"]
        edits = list(renumbering.text_label(text, ranges[0]))
        if passage.type == "problem":
            edits += renumbering.preamble(text, ranges[0], passage.label if problem.size == 1 else None)
        for part in ranges:
            edits += *renumbering.old_marks(text, part), *renumbering.answer_sheet(text, part)
            edits += renumbering.references(text, part, numbers) if numbers else ()
            edits += renumbering.blanks(text, part, numbers) if problem.size > 1 else ()
        return Excerpt(self._grouper(self.page.url), passage, ranges, edits)

    def answer(self, problem: Problem) -> Excerpt | None:
        passage = problem.passage
        page, ranges = ranges_of(self._engine.stored, self.page, passage, "answer")
        edits: list[Edit] = []
        for part in ranges:
            if problem.size > 1:
                edits += renumbering.listed(page.text, part, _own_numbers(problem))
            else:
                edits.append(renumbering.old_number(page.text, part, passage.label))
        return Excerpt(self._grouper(page.url), passage, ranges, edits) if ranges else None

    def origin(self, problem: Problem) -> str:
        """Its file and its number there, and the source that the file gave for it."""
        page, passage = self.page, problem.passage
        folder = (page.folder or "").rpartition("/")[2] if len(page.title) < MIN_TITLE else ""
        label = f"第{passage.label}题" if renumbering.old_numbers(passage.label) else passage.label
        body = next(part for part in passage.ranges if part.role == "body")
        tags = (f"（{tag}）" for tag in renumbering.source_tags(page.text, body, passage.label))
        return " ".join(filter(None, (folder, page.title or page.site, label))) + "".join(tags)

    def _grouper_of(self, url: str) -> Grouper:
        page, originals = self.page if url == self.page.url else self._engine.stored(url), self._engine.originals
        assert page
        return Grouper(page, not originals.is_withheld(url), originals.has_figure)


def shortfalls(engine: Engine, entry: Entry) -> list[Reason]:
    """What a teacher would have to mend in its stems. It draws nothing, and does not wait for OCR."""
    source = Source(engine, entry)
    shared = source.shared(entry.problems[0])
    excerpts = [*shared, *map(source.stem, entry.problems)]
    is_whole, has_figure, has_old_numbers, pictures = True, False, False, list[tuple[str, int | None]]()
    for excerpt in excerpts:
        if ink := excerpt.printed():
            plan = ink.plan(is_sliced=True)
            pictures += plan.pictures
            has_old_numbers |= _has_old_numbers(excerpt, plan)
            has_figure |= shows_figure(plan)
        else:
            is_whole &= excerpt.is_retyped or entry.page.filetype not in PRINTED_TYPES
            for _, block in (placed for group in excerpt.groups() for placed in group.blocks):
                is_whole &= all(_can_show(excerpt.grouper, inline) for inline in block.inlines)
                pictures += [(each.name, block.page) for each in block.pictures]
                has_figure |= bool(block.pictures)
    try:
        with suppress(UnscreenedError):
            if pictures:
                engine.originals.check_pictures(entry.page.url, pictures)
    except WithheldError:
        is_whole = False
    is_whole &= has_figure or not any(FIGURE_REFERENCE.search(excerpt.text) for excerpt in excerpts)
    blanks = (
        edit
        for each in shared
        for part in each.ranges
        for edit in renumbering.blanks(each.page.text, part, source.numbers)
    )
    faults = {
        Reason.NOT_WHOLE: not is_whole,
        Reason.DOUBTFUL_CUT: any(problem.passage.is_doubtful for problem in entry.problems),
        Reason.OLD_NUMBERS: has_old_numbers,
        Reason.UNPICKED_BLANKS: any(not edit.text.strip("_") for edit in blanks),
    }
    return [reason for reason, applies in faults.items() if applies]


def _has_old_numbers(excerpt: Excerpt, plan: Plan) -> bool:
    """Whether the ink that is drawn has a number that would have been rewritten, or a caption with one."""
    text = excerpt.page.text
    lines = (line for sheet in plan.sheets for line in sheet.texts if line.owner in plan.parts)
    shown = [line for line in lines if plan.parts[line.owner].is_shown and not line.is_left_out]
    rewritten = [edit for edit in excerpt.edits if edit.text not in ("", text[edit.start : edit.end])]
    return any(
        (line.is_caption and _CAPTION.search(text, line.box.start, line.box.end))
        or any(line.box.start <= edit.start < line.box.end for edit in rewritten)
        for line in shown
    )


def _own_numbers(problem: Problem) -> dict[int, int | None]:
    return {old: problem.number + n for n, old in enumerate(renumbering.old_numbers(problem.passage.label))}


def _in(edit: Edit, part: StoredRange) -> bool:
    return part.start <= edit.start < part.end


def _can_show(grouper: Grouper, inline: Inline) -> bool:
    if isinstance(inline, Picture):
        return grouper.can_show(inline)
    return to_omml(inline.tex) is not None if isinstance(inline, Formula) else not isinstance(inline, Unread)
