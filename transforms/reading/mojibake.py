"""Text that is nonsense because of a wrong charset, whether in reading it or before it was published."""

import re
from typing import NamedTuple

from kesou.storage.reasons import Reason
from kesou.transforms.reading.document import Document


class MojibakeRules(NamedTuple):
    """A text is nonsense if its start and its middle both are."""

    sample: int = 400  # the characters that are judged at each place
    garbled: int = 12  # the fewest of them that are wrong
    garbled_share: float = 0.3  # French, the most accented of the common languages, has about 0.04
    misread_share: float = 0.6  # of real text's bytes in GBK, about 0.1 happen to be ideographs in UTF-8


MOJIBAKE = MojibakeRules()


# Lost bytes, and Chinese read as a Western charset.
_GARBLED = re.compile("[\ufffd\x80-\x9f\xa1-\xaf\xba-\xd6\xd8-\xf6\xf8-\xff]")
_SAVED_AGAIN = "锟斤拷"  # the marks of lost bytes in UTF-8, read as GBK
_IDEOGRAPHS = re.compile("[一-鿿]+")


def is_garbled(text: str) -> bool:
    middle = max(0, len(text) - MOJIBAKE.sample) // 2
    samples = {text[: MOJIBAKE.sample], text[middle : middle + MOJIBAKE.sample]}
    # A lesson on charsets quotes some nonsense, but not throughout.
    return all(map(_is_garbled, samples))


def _is_garbled(sample: str) -> bool:
    garbled = len(_GARBLED.findall(sample)) + len(_SAVED_AGAIN) * sample.count(_SAVED_AGAIN)
    if garbled >= MOJIBAKE.garbled and garbled > MOJIBAKE.garbled_share * len(sample):
        return True
    # UTF-8 that was read as GBK turns back into ideographs.
    encoded = sample.encode("gb18030", "ignore")
    restored = len("".join(_IDEOGRAPHS.findall(encoded.decode("utf-8", "ignore"))))
    return restored >= MOJIBAKE.garbled and 3 * restored > MOJIBAKE.misread_share * 2 * (len(encoded) - len(sample))


def unless_garbled(document: Document) -> Document:
    """The document, or only its links if its text is nonsense."""
    if document.state or not is_garbled(document.text or document.title):
        return document
    return Document(links=document.links, state="unreadable", reason=Reason.MOJIBAKE)
