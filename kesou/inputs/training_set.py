"""What a workspace teaches the models."""

import msgspec

from kesou.inputs.word_lists import Term

SAMPLE_COLUMNS = {"chapter": ("章节", "单元", "章", "类别", "label"), "text": ("文本", "正文", "内容", "样本", "题目")}


class Sample(msgspec.Struct, frozen=True):
    """A sample document. One with no course belongs to the topic alone."""

    name: str  # where it came from: a file, a file and line, or a URL
    text: str
    title: str = ""
    course: str | None = None
    chapter: str | None = None


class TrainingSet(msgspec.Struct, frozen=True):
    # The samples of the topic: those in `topic/`; without any, the courses'; without those, the seed pages.
    topic: tuple[Sample, ...] = ()
    # The samples of the chapters, corrected pages among them.
    chapters: tuple[Sample, ...] = ()
    # Pages that were corrected to "none".
    rejected: tuple[Sample, ...] = ()
    terms: tuple[Term, ...] = ()
    # False if the topic is only what the seed pages happen to say.
    has_samples: bool = False
    # A note on each sample file that has no text.
    skipped: tuple[str, ...] = ()

    def filters(self, setting: bool | None) -> bool:
        """Whether off-topic pages are left out, given `topic.filter`."""
        return self.has_samples if setting is None else setting
