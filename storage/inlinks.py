"""Finding the parts that link to an address, without reading their links."""

from collections.abc import Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from pathlib import Path

from kesou.storage.parts import CODED_COLUMNS, open_part

_TARGETS = CODED_COLUMNS[0]


def parts_linking_to(parts: Sequence[Path], urls: Set[str]) -> list[Path]:
    """Those parts of documents whose dictionary of link targets has one of the addresses, and perhaps a few more."""
    wanted = [url.encode() for url in urls]

    def may_link(file: Path) -> bool:
        with open_part(file, coded=True) as part:
            links = part.read([_TARGETS], use_threads=False)["links"]
        # One search of all the addresses' bytes spares the import of Arrow's compute functions.
        dictionaries = (chunk.values.field(0).dictionary.buffers()[2] for chunk in links.chunks)
        return any(url in text for text in map(bytes, filter(None, dictionaries)) for url in wanted)

    with ThreadPoolExecutor() as pool:
        return list(compress(parts, pool.map(may_link, parts)))
