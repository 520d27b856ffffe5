"""Reading a workspace's training set: its samples, syllabuses, counter-examples and terms."""

import filecmp
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cache
from pathlib import Path
from typing import Any, TypeVar
from zipfile import is_zipfile

import numpy as np
from msgspec.structs import replace

from kesou.crawl_policy.page_states import page_states
from kesou.inputs.corrections import Chapter, read_corrections, read_passage_corrections
from kesou.inputs.packs import COUNTER_EXAMPLES, PACKS, course_title, is_pack
from kesou.inputs.seeds import read_seeds
from kesou.inputs.syllabuses import Heading, chapter_name, heading_name, parse_syllabus, sheets_of_notes
from kesou.inputs.training_set import BUILT_IN, LEARNED_FILE, SAMPLE_COLUMNS, Sample, TrainingSet
from kesou.inputs.word_lists import Term, read_terms
from kesou.messages import Message
from kesou.storage.errors import KesouError
from kesou.storage.raw import raw_pages
from kesou.storage.reasons import Reason
from kesou.storage.wordings import worded
from kesou.storage.workspace import Workspace
from kesou.transforms.extract.documents import extract
from kesou.transforms.reading.document import Document
from kesou.transforms.reading.extract import read_document
from kesou.transforms.reading.office.docx_outline import paragraph_depths
from kesou.transforms.text.school import SUBJECTS, named_level, stated_subject
from kesou.transforms.urls import normalise_url, typed_addresses
from kesou.user_files import SPREADSHEETS, Row, read_sheets, read_table, read_text, visible_files

MAX_FORWARDS = 10
MAX_NUMBER_LENGTH = 8

_TABLES = (".csv", ".tsv", *SPREADSHEETS)
_NEIGHBOURS, _COUNTER_EXAMPLES = "neighbours", "counter_examples"
_OTHER_FILES = ("terms.txt", "synonyms.txt", "README.md", LEARNED_FILE)
_OPTIONAL_COLUMNS = {"title": ("标题",), "section": ("小节",)}

_Placed = TypeVar("_Placed", Sample, Term)


def read_training_set(workspace: Workspace) -> TrainingSet:
    files, courses = _SampleFiles(workspace), _folders(workspace.root / "courses")
    topic, headings = files.documents(workspace.root / "topic"), files.syllabuses(courses)
    outline = _Outline(workspace.root / "courses", headings)
    terms = outline.placed(read_terms(workspace))
    chapters = outline.placed(sample for course in courses for sample in files.samples(course))
    topic = topic or chapters
    # A replaced pack still says what is on topic.
    replaced = _replaced_packs(courses)
    files.skipped += [Message("courses/{0} is not used: courses/{1} replaces it", *pair) for pair in replaced.items()]
    counter_examples = [sample for course in courses for sample in files.groups(course / _COUNTER_EXAMPLES)]
    training_set = TrainingSet(
        tuple(topic or _SeedPages(workspace).samples()),
        tuple(sample for sample in chapters if sample.course not in replaced),
        terms=tuple(term for term in terms if term.course not in replaced),
        has_samples=bool(topic),
        headings=tuple(heading for heading in headings if heading.course not in replaced),
        neighbours=tuple(sample for course in courses for sample in files.groups(course / _NEIGHBOURS)),
        counter_examples=(*counter_examples, *_shared_counter_examples([course.name for course in courses])),
        corrected_passages=tuple(
            replace(correction, url=address)
            for correction in read_passage_corrections(workspace)
            for address in typed_addresses(correction.url)
        ),
        skipped=(*files.skipped, *files.unused(workspace.root / "courses")),
    )
    known = training_set.courses()
    for folder in (folder for course in courses if course.name not in replaced for folder in _chapter_folders(course)):
        if outline.place(folder.parent.name, folder.name)[0] not in known.get(folder.parent.name, ()):
            raise KesouError(
                Message("The chapter {0} is empty. Put sample documents in it, or remove the folder.", folder)
            )
    return training_set


class _Outline:
    """The chapters and sections of the syllabuses, by the names that samples and terms give them."""

    def __init__(self, courses: Path, headings: Sequence[Heading]) -> None:
        self._courses = courses
        self._headings: dict[str | None, list[Heading]] = {}
        for heading in headings:
            self._headings.setdefault(heading.course, []).append(heading)
        self.place, self._dropped = cache(self._place), cache(self._dropped_chapters)

    def placed(self, given: Iterable[_Placed]) -> list[_Placed]:
        kept = []
        for each in given:
            chapter, section = self.place(each.course, each.chapter, each.section)
            if (chapter or "").partition("/")[0] not in self._dropped(each.course):
                kept.append(replace(each, chapter=chapter, section=section))
        return kept

    def _place(
        self, course: str | None, typed: str | None, section: str | None = None
    ) -> tuple[str | None, str | None]:
        """`typed` is CHAPTER or CHAPTER/SECTION. A section that the syllabus lacks is passed over."""
        if not typed:
            return None, None
        headings, (first, _, rest) = self._headings.get(course, []), typed.partition("/")
        chapter, section = chapter_name(first if rest else typed, headings), heading_name(section or rest)
        if any((heading.chapter, heading.section) == (chapter, section) for heading in headings):
            return chapter, section
        return chapter if any(h.chapter == chapter for h in headings) else chapter_name(typed, headings), None

    def _dropped_chapters(self, course: str | None) -> set[str]:
        """Those of a pack that the school has taken out of its syllabus."""
        file, own = (folder / f"{course}/syllabus.txt" for folder in (PACKS, self._courses))
        if not (course in self._headings and file.exists()) or (own.exists() and filecmp.cmp(file, own, False)):
            return set()
        built_in = parse_syllabus(file, _syllabus_sheets(file).values())
        return {heading.chapter for heading in built_in} - {heading.chapter for heading in self._headings[course]}


def _replaced_packs(courses: Sequence[Path]) -> dict[str, str]:
    """Each pack whose subject has a syllabus of the school's own, of its level or of no stated one."""
    own = [course.name for course in courses if not is_pack(course.name) and _syllabus_files(course)]
    return {
        pack: course
        for pack in (course.name for course in courses if is_pack(course.name))
        for course in own
        if stated_subject(course) in SUBJECTS
        and stated_subject(course) == stated_subject(course_title(pack))
        and named_level(course) in (0, named_level(pack))
    }


def _shared_counter_examples(courses: Sequence[str]) -> list[Sample]:
    """For each subject's pack. A text of another subject counts against the topic only while that has no pack."""
    packs = [course for course in courses if is_pack(course) and stated_subject(course_title(course))]
    taught = {stated_subject(course_title(pack)) for pack in packs}
    tables = sorted(COUNTER_EXAMPLES.glob("*.csv")) if packs else []
    return [
        Sample(BUILT_IN, record["text"], "", pack, table.stem)
        for table in tables
        for _, record in read_table(table, {"text": ()}, {"subject": ()})
        if record["subject"] not in taught
        for pack in packs
    ]


def _syllabus_sheets(file: Path) -> dict[str, list[Row]]:
    if (suffix := file.suffix.lower()) in _TABLES:
        separators = "," if suffix in SPREADSHEETS else ",\t;"
        tables = [read_sheets(file, separator, indents=True) for separator in separators]
        return max(tables, key=lambda sheets: sum(len(cells) for rows in sheets.values() for _, cells in rows))
    if suffix in (".txt", ".md", ""):
        return {"": [(number, [line]) for number, line in enumerate(read_text(file).split("\n"), 1)]}
    document = _document(file)
    if document.reason or not document.text.strip():
        raise KesouError(
            Message("{0} is no syllabus: {1}. Save it as text.", file, worded(document.reason or Reason.NO_TEXT))
        )
    depths = paragraph_depths(file.read_bytes()) if document.filetype == "docx" and is_zipfile(file) else {}
    rows = []
    for number, line in enumerate(document.text.split("\n"), 1):
        # The reader has put any automatic number before the paragraph's own text.
        text = "".join(line.split())
        depth = next((depths[text[start:]] for start in range(MAX_NUMBER_LENGTH) if text[start:] in depths), None)
        if depth is None:
            depth = int(line not in document.headings and "\t" not in line and not depths)
        if depth >= 0:
            rows.append((number, (" " * depth * ("\t" not in line) + line).split("\t")))
    return {"": rows}


def corrected_chapters(workspace: Workspace) -> dict[str, list[Chapter]]:
    """The corrections: patterns as they were typed, and pages under the addresses that they are stored by."""
    corrections = read_corrections(workspace).items()
    return {key: chapters for url, chapters in corrections for key in ([url] if "*" in url else typed_addresses(url))}


class _SampleFiles:
    """A teacher's folder also holds pictures and scans. They are passed over, unless they are all that it holds."""

    def __init__(self, workspace: Workspace) -> None:
        self._root = workspace.root
        self.skipped: list[str] = []

    def syllabuses(self, courses: Sequence[Path]) -> list[Heading]:
        headings = []
        for course in courses:
            if len(files := _syllabus_files(course)) > 1:
                raise KesouError(
                    Message("{0} has both {1} and {2}. Keep one syllabus.", course, files[0].name, files[1].name)
                )
            for file in files:
                sheets = _syllabus_sheets(file)
                for name in sheets_of_notes(sheets):
                    del sheets[name]
                    self.skipped.append(
                        Message("{0}: the sheet {1} is not used, since it lists no chapters", self._name(file), name)
                    )
                headings += parse_syllabus(file, sheets.values())
        return headings

    def samples(self, course: Path) -> Iterator[Sample]:
        for table in filter(_is_sample_table, sorted(course.iterdir(), key=lambda file: file.stem)):
            yield from self._rows(table, list(SAMPLE_COLUMNS), course.name)
        for chapter in _chapter_folders(course):
            yield from self.documents(chapter, course.name, chapter.name)

    def groups(self, folder: Path) -> Iterator[Sample]:
        """Each table is a group of texts, and the documents beside them are one more."""
        files, course = visible_files(folder), folder.parent.name
        for table in (file for file in files if file.suffix.lower() in _TABLES):
            yield from self._rows(table, ["text"], course, table.stem.partition("-")[0])
        documents = [file for file in files if file.suffix.lower() not in _TABLES]
        yield from self._read(documents, course, folder.name)

    def documents(self, folder: Path, course: str | None = None, chapter: str | None = None) -> list[Sample]:
        files = visible_files(folder)
        samples = list(self._read(files, course, chapter))
        if files and not samples:
            raise KesouError(Message("{0}. Put a document with text in {1}, or empty it.", self.skipped[-1], folder))
        return samples

    def unused(self, courses: Path) -> Iterator[str]:
        for file in visible_files(courses):
            depth = len(file.relative_to(courses).parts)
            if depth == 1:
                yield Message("{0} is not used: put it in a course's folder, courses/COURSE/", self._name(file))
            elif depth == 2 and not (file.name in _OTHER_FILES or _is_sample_table(file) or _is_syllabus(file)):
                yield Message(
                    "{0} is not used: name it syllabus or samples, or put it in a chapter's folder", self._name(file)
                )

    def _read(self, files: Sequence[Path], course: str | None, chapter: str | None) -> Iterator[Sample]:
        for file in files:
            if (document := _document(file)).text.strip() and not document.reason:
                yield Sample(self._name(file), document.text, document.title, course, chapter)
            else:
                reason = worded(document.reason or Reason.NO_TEXT)
                self.skipped.append(Message("{0} is no sample: {1}", self._name(file), reason))

    def _rows(self, table: Path, columns: Sequence[str], course: str, group: str | None = None) -> Iterator[Sample]:
        name = self._name(table)
        required = {column: SAMPLE_COLUMNS[column] for column in columns}
        optional = {column: names for column, names in SAMPLE_COLUMNS.items() if column not in required}
        for number, record in read_table(table, required, optional | _OPTIONAL_COLUMNS):
            if missing := next((column for column in columns if not record[column]), None):
                raise KesouError(
                    Message("{0}, line {1}: the {2} is empty. Fill it in or remove the row.", table, number, missing)
                )
            chapter = "/".join(filter(None, (group, record["chapter"])))
            yield Sample(
                f"{name}:{number}", record["text"], record["title"], course, chapter, record["section"] or None
            )

    def _name(self, file: Path) -> str:
        return file.relative_to(self._root).as_posix()


def _document(file: Path) -> Document:
    return read_document(file.read_bytes(), "", file.as_uri(), origin="import")


def _folders(parent: Path) -> list[Path]:
    return sorted(path for path in parent.glob("[!._]*") if path.is_dir())


def _chapter_folders(course: Path) -> list[Path]:
    return [folder for folder in _folders(course) if folder.name not in (_NEIGHBOURS, _COUNTER_EXAMPLES)]


def _is_sample_table(file: Path) -> bool:
    return file.stem.lower().partition("-")[0] == "samples" and file.suffix.lower() in _TABLES


def _is_syllabus(file: Path) -> bool:
    # Notepad adds .txt to a name that already has it.
    return file.stem.lower() in ("syllabus", "syllabus.txt") and file.suffix.lower() != ".bak" and file.is_file()


def _syllabus_files(course: Path) -> list[Path]:
    return sorted(filter(_is_syllabus, course.iterdir()))


class _SeedPages:
    """The seed pages as first fetched, so that a home page's daily news cannot move the topic."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.states = page_states(workspace)
        self.rows = {url: row for row, url in enumerate(self.states["url"].to_pylist())}

    def samples(self) -> list[Sample]:
        samples: list[Sample] = []
        urls = {normalise_url(seed) for seed in read_seeds(self.workspace)}
        seen: set[str | None] = set()
        for _ in range(MAX_FORWARDS):
            seen |= urls
            documents = self._documents(urls)
            samples += [_page_sample(document) for document in documents if not document["forwards_to"]]
            unstored = (url for url in urls if not self._value(url, "first_key"))
            forwards = {self._value(url, "redirects_to") for url in unstored} | {d["forwards_to"] for d in documents}
            urls = forwards - seen - {None}
        return [sample for sample in samples if sample.title or sample.text]

    def _value(self, url: str | None, column: str) -> Any:
        return self.states[column][self.rows[url]].as_py() if url in self.rows else None

    def _documents(self, urls: Set[str | None]) -> list[dict[str, Any]]:
        if not (keys := [key for url in urls if (key := self._value(url, "first_key"))]):
            return []
        raw = raw_pages(self.workspace).scan(np.array(keys, np.uint64))
        return sorted((document for rows in raw for document in extract(rows).to_pylist()), key=lambda d: d["url"])


def _page_sample(document: dict[str, Any]) -> Sample:
    # A home page is mostly links, and their texts say what the site is about.
    text = document["text"] or ""
    if document["state"] == "list_page" or not text:
        text = "\n".join([text, *(link["anchor"] or "" for link in document["links"] or ())])
    return Sample(document["url"], text.strip(), document["title"] or "")
