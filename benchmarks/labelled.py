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
from selectolax.lexbor import LexborHTMLParser

SAMPLES_PER_CLASS = 20
SLOT = "@TEXT@"
BARE = f"<html><body>{SLOT}</body></html>"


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


def site_template(site: Path, selector: str = "article") -> str:
    """A real page of a crawled site, with its menus and footer, and with `SLOT` in place of its article and title."""
    trees = (LexborHTMLParser(body.decode(errors="replace")) for body in pq.read_table(site)["body"].to_pylist())
    pages = [tree for tree in trees if tree.css_first(selector)]
    page = pages[len(pages) // 2]
    page.css_first(selector).inner_html = SLOT
    page.strip_tags(["title", "meta"])
    return page.html


@contextmanager
def workspace_of(texts: Sequence[Text], *init_options: str, template: str = BARE) -> Iterator[Path]:
    """A new workspace with each text imported as a page."""
    bodies = [template.replace(SLOT, f"<p>{html.escape(text.text)}</p>").encode() for text in texts]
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
