"""OCR beside plain rapidocr: bigram recall and processor time, and how often a photo finds its problem first.

python benchmarks/scans.py DATA/teaching [--no-peer] [--problems DATA/labelled/cls_math9.parquet]

The folder's own score.py does the scoring, and needs rapidfuzz. Every third file was not used in development.
"""

import argparse
import runpy
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from labelled import Text, run, workspace_of

from kesou.library import Library
from kesou.transforms.ocr.file_contents import read_picture
from kesou.transforms.ocr.reading_order import text_blocks
from kesou.transforms.reading.blocks import UNREAD_PAGE, Block
from kesou.transforms.reading.extract import read_document
from kesou.transforms.reading.pdf.figures import pdf_image

Reader = Callable[[bytes, str, Block], str]


def ours(body: bytes, filetype: str, picture: Block) -> str:
    reading = read_picture(body, picture.picture, picture.page, is_figure=False)
    return "\n".join(block.text for block in text_blocks(reading.boxes))


def plain_rapidocr() -> Reader:
    from rapidocr import RapidOCR

    # Its defaults, but on one thread: idle threads spin, which would count against it.
    engine = RapidOCR(params={"EngineConfig.onnxruntime.intra_op_num_threads": 1, "Global.log_level": "error"})

    def read(body: bytes, filetype: str, picture: Block) -> str:
        source = np.asarray(pdf_image(body, picture.picture, picture.page))[:, :, 2::-1] if filetype == "pdf" else body
        return "\n".join(engine(source).txts or ())

    return read


def compare(folder: Path, references: dict[str, str], readers: dict[str, Reader]) -> None:
    tally = runpy.run_path(str(folder / "score.py"))["tally"]
    totals: dict[tuple[str, str], Counter] = defaultdict(Counter)
    for number, name in enumerate(sorted(references)):
        body = (folder / "scans" / name).read_bytes()
        document = read_document(body, "", f"file:///{name}")
        blocks = document.blocks()
        scanned = {block.page for block in blocks if block.text == UNREAD_PAGE}
        for label, read in readers.items():
            started = time.process_time()
            # Both are given the text of the pages that have some.
            texts = [read(body, document.filetype, b) if b.picture and b.page in scanned else b.text for b in blocks]
            score = tally(references[name], "\n".join(texts)) + Counter(seconds=time.process_time() - started)
            print(f"{name} {label}: {score['bigrams_found'] / score['bigrams']:.3f} in {score['seconds']:.1f} s")
            for part in ("all", "set aside" if number % 3 == 1 else "development"):
                totals[part, label] += score
    for (part, label), total in sorted(totals.items()):
        print(f"{part}, {label}: recall {total['bigrams_found'] / total['bigrams']:.3f}, {total['seconds']:.1f} CPU-s")


def search_by_photo(folder: Path, references: dict[str, str], problems: Path) -> None:
    photos = {name: text for name, text in references.items() if not name.endswith(".pdf")}
    texts = dict(enumerate(pq.read_table(problems)["text"].to_pylist())) | photos
    with workspace_of([Text(f"http://bank.test/{name}.html", text, "") for name, text in texts.items()]) as root:
        run(root, "build", "--set", "dedup.enabled=false")
        library, missed = Library(root), []
        for name in photos:
            hits = library.search(library.picture_query((folder / "scans" / name).read_bytes())).hits
            if not hits or name not in hits[0].url:
                missed.append(name)
    print(f"first hit: {len(photos) - len(missed)} of {len(photos)} photos among {len(texts):,} problems", *missed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--problems", type=Path, help="search by photo among these, in place of the comparison")
    options = parser.parse_args()
    rows = pq.read_table(options.folder / "scans" / "references.parquet").to_pylist()
    references = {row["file"]: row["reference"] for row in rows}
    if options.problems:
        search_by_photo(options.folder, references, options.problems)
    else:
        compare(
            options.folder, references, {"Kesou": ours} | ({} if options.no_peer else {"rapidocr": plain_rapidocr()})
        )


if __name__ == "__main__":
    main()
