"""Labelled texts (`id, text, label, split`) as the samples and pages of a real workspace."""

import html
import random
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

SAMPLES_PER_CLASS = 20


class Text(NamedTuple):
    url: str
    text: str
    label: str


def read_split(file: Path, split: str) -> list[Text]:
    rows = (row for row in pq.read_table(file).to_pylist() if row["split"] == split)
    return [Text(f"http://texts.test/{row['id']}.html", row["text"], row["label"]) for row in rows]


def draw(texts: Sequence[Text], seed: int) -> list[Text]:
    rng = random.Random(seed)
    classes = ([text for text in texts if text.label == label] for label in sorted({text.label for text in texts}))
    return [text for members in classes for text in rng.sample(members, SAMPLES_PER_CLASS)]


@contextmanager
def workspace_of(texts: Sequence[Text], *init_options: str) -> Iterator[Path]:
    """A new workspace with each text imported as a page."""
    bodies = [f"<html><body><p>{html.escape(text.text)}</p></body></html>".encode() for text in texts]
    types = ["text/html; charset=utf-8"] * len(texts)
    with TemporaryDirectory() as folder:
        root = Path(folder)
        pages = pa.table({"url": [text.url for text in texts], "content_type": types, "body": bodies})
        pq.write_table(pages, root / "pages.parquet")
        run(root, "init", ".", *init_options)
        run(root, "import", "pages.parquet")
        yield root


def run(root: Path, *arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "kesou", *arguments], cwd=root, stdout=sys.stderr, check=True)
