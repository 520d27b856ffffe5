"""The stages of a build, in order."""

from kesou.transforms.classify.stage import STAGE as CLASSIFY
from kesou.transforms.dedup.stage import STAGE as DEDUP
from kesou.transforms.describe.stage import STAGE as DESCRIBE
from kesou.transforms.extract.stage import STAGE as EXTRACT
from kesou.transforms.index.stage import STAGE as INDEX
from kesou.transforms.join.stage import STAGE as JOIN
from kesou.transforms.links.stage import STAGE as LINKS
from kesou.transforms.ocr.stage import STAGE as OCR
from kesou.transforms.relevance.stage import STAGE as RELEVANCE
from kesou.transforms.segment.stage import STAGE as SEGMENT

STAGES = [
    EXTRACT,
    OCR,
    JOIN,
    DEDUP,
    SEGMENT,
    DESCRIBE,
    RELEVANCE,
    CLASSIFY,
    LINKS,
    INDEX,
]
