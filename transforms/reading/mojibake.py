"""Text that is nonsense because of a wrong charset, whether in reading it or before it was published."""

import re

from kesou.storage.reasons import Reason
from kesou.transforms.reading.document import Document

SAMPLE_CHARACTERS = 400
MIN_GARBLED_CHARACTERS = 12
# French, the most accented of the common languages, has about 0.04.
MAX_GARBLED_SHARE = 0.3
# Of real text's bytes in GBK, about 0.1 happen to be ideographs in UTF-8.
MAX_MISREAD_SHARE = 0.6

# Lost bytes, those bytes saved again as GBK, and Chinese read as a Western charset.
_GARBLED = re.compile("[\ufffd\x80-\x9f\xa1-\xaf\xba-\xd6\xd8-\xf6\xf8-\xff]|锟斤拷")
_IDEOGRAPHS = re.compile("[一-鿿]+")


def is_garbled(text: str) -> bool:
    middle = max(0, len(text) - SAMPLE_CHARACTERS) // 2
    samples = {text[:SAMPLE_CHARACTERS], text[middle : middle + SAMPLE_CHARACTERS]}
    # A lesson on charsets quotes some nonsense, but not throughout.
    return all(map(_is_garbled, samples))


def _is_garbled(sample: str) -> bool:
    garbled = len("".join(_GARBLED.findall(sample)))
    if garbled >= MIN_GARBLED_CHARACTERS and garbled > MAX_GARBLED_SHARE * len(sample):
        return True
    # UTF-8 that was read as GBK turns back into ideographs.
    encoded = sample.encode("gb18030", "ignore")
    restored = len("".join(_IDEOGRAPHS.findall(encoded.decode("utf-8", "ignore"))))
    return restored >= MIN_GARBLED_CHARACTERS and 3 * restored > MAX_MISREAD_SHARE * 2 * (len(encoded) - len(sample))


def unless_garbled(document: Document) -> Document:
    """The document, or only its links if its text is nonsense."""
    if document.state or not is_garbled(document.text or document.title):
        return document
    return Document(links=document.links, state="unreadable", reason=Reason.MOJIBAKE)
