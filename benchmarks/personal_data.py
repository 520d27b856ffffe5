"""The screen for personal data: how many files of each folder it withholds or masks, and its CPU time on a crawl.

python benchmarks/personal_data.py ACCIDENTS LESSONS ... [--web DATA/web] [--every N] [--names]

It names no file unless asked, so that a set can be measured and stay unread. Scans are not read.
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from unittest.mock import patch

import msgspec
import pyarrow.parquet as pq

from kesou.transforms.reading import readers
from kesou.transforms.reading.document import Document, Source
from kesou.transforms.reading.formats import sniff
from kesou.transforms.reading.personal_data import screen
from kesou.transforms.text.background import tagger


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--web", type=Path, help="a folder of Parquet files with url, content_type and body")
    parser.add_argument("--every", type=int, default=1, help="take every Nth page of the crawl")
    parser.add_argument("--names", action="store_true", help="name the files that are withheld or masked")
    options = parser.parse_args()
    tagger()  # loading the dictionary is not timed
    for folder in options.folders:
        files = (file for file in sorted(folder.resolve().rglob("*")) if file.is_file() and file.suffix != ".parquet")
        measure(folder, (Source(file.read_bytes(), "", file.as_uri(), b"", "import") for file in files), options.names)
    if options.web:
        measure(options.web, crawled(options.web, options.every), options.names)


def crawled(folder: Path, every: int) -> Iterator[Source]:
    for file in sorted(folder.glob("*.parquet")):
        for row in pq.read_table(file).to_pylist()[::every]:
            yield Source(row["body"], row["content_type"], row["url"], b"", "crawl")


def measure(label: Path, sources: Iterable[Source], names: bool) -> None:
    outcomes, seconds = Counter[str](), []

    def timed(*arguments: object) -> Document:
        started = time.process_time()
        document = screen(*arguments)
        seconds.append(time.process_time() - started)
        return document

    with patch.object(readers, "screen", timed):
        for source in sources:
            filetype = sniff(source.body, source.content_type, source.url)
            document = msgspec.json.decode(readers.read_here(source, filetype), type=Document)
            outcome = "withheld" if document.state == "personal_data" else "masked" if document.redacted else "passed"
            outcomes["unreadable" if document.state == "unreadable" else outcome] += 1
            if names and outcome != "passed":
                print(f"  {outcome} {source.url}")
    print(f"{label}: {outcomes.total()} files, {dict(outcomes)}; {sum(seconds):.2f} CPU-seconds in the screen")


if __name__ == "__main__":
    main()
