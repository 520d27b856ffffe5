"""What the topic filter and the classifier learn from."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from kesou.inputs.corrections import PassageCorrection
from kesou.inputs.syllabuses import Heading
from kesou.inputs.word_lists import Term
from kesou.messages import Message
from kesou.storage.atomic import write_atomically
from kesou.storage.errors import KesouError

SAMPLE_COLUMNS = {"chapter": ("章节", "单元", "章", "类别", "label"), "text": ("文本", "正文", "内容", "样本", "题目")}
BUILT_IN = "built-in"  # the name of each counter-example that the packs share
LEARNED_FILE = "learned.json"


class Sample(msgspec.Struct, frozen=True):
    """A sample document. One with no course belongs to the topic alone."""

    name: str  # where it came from: a file, a file and line, or a URL
    text: str
    title: str = ""
    course: str | None = None
    chapter: str | None = None
    section: str | None = None


class TrainingSet(msgspec.Struct, frozen=True):
    # The samples of the topic: those in `topic/`; without any, the courses'; without those, the seed pages.
    topic: tuple[Sample, ...] = ()
    # The samples of the chapters. The classify stage adds corrected pages and learned samples.
    chapters: tuple[Sample, ...] = ()
    # Pages that were corrected to "none".
    rejected: tuple[Sample, ...] = ()
    terms: tuple[Term, ...] = ()
    # False if the topic is only what the seed pages happen to say.
    has_samples: bool = False
    # A note on each file that is not used.
    skipped: tuple[str, ...] = ()
    headings: tuple[Heading, ...] = ()
    # Texts that are not of their `course`: on the topic, and off it. Their `chapter` is GROUP or GROUP/CHAPTER.
    neighbours: tuple[Sample, ...] = ()
    counter_examples: tuple[Sample, ...] = ()
    corrected_passages: tuple[PassageCorrection, ...] = ()

    def filters(self, setting: bool | None) -> bool:
        """Whether off-topic pages are left out, given `topic.filter`."""
        return self.has_samples if setting is None else setting

    def courses(self) -> dict[str, list[str]]:
        """Each course's chapters: those of its syllabus in their order, then the others as they were written."""
        courses: dict[str, dict[str, None]] = {}
        sources: list[Heading | Sample | Term] = [*self.headings, *self.chapters, *self.terms]
        for source in sources:
            if source.course and source.chapter:
                courses.setdefault(source.course, {})[source.chapter] = None
        return {course: list(courses[course]) for course in sorted(courses)}

    def sections(self, course: str) -> list[tuple[str, str]]:
        """Each with its chapter, in the syllabus's order."""
        return list(dict.fromkeys((h.chapter, h.section) for h in self.headings if h.course == course and h.section))


class LearnedSample(msgspec.Struct, frozen=True):
    chapter: str
    url: str
    passage: int
    text: str


class Learned(msgspec.Struct, frozen=True):
    """The samples that a course found in the library."""

    source: str  # a hash of the syllabus, samples and terms that they were found with
    passages: int  # how many the library held then
    samples: list[LearnedSample]


@dataclass(frozen=True)
class LearnedStore:
    """They are kept beside the course's own files, so that a fresh build, or another workspace, files pages alike."""

    courses: Path

    def read(self) -> dict[str, Learned]:
        learned = {}
        for file in sorted(self.courses.glob(f"*/{LEARNED_FILE}")):
            try:
                learned[file.parent.name] = msgspec.json.decode(file.read_bytes(), type=Learned)
            except (msgspec.DecodeError, UnicodeDecodeError):
                raise KesouError(
                    Message("{0} is damaged. Restore it, or delete it to have it learned again.", file)
                ) from None
        return learned

    def write(self, course: str, learned: Learned) -> None:
        write_atomically(self.courses / course / LEARNED_FILE, msgspec.json.format(msgspec.json.encode(learned)))
