"""Small workspaces, filled and built without a crawl or a Prefect server."""

import csv
import random
from contextlib import closing
from datetime import UTC, datetime
from functools import cache
from html import escape

import pyarrow as pa

from kesou.flows.build import build_library
from kesou.flows.workers import LocalWorkers
from kesou.inputs.packs import PACKS
from kesou.storage.raw import page_row, raw_pages
from kesou.storage.workspace import Workspace


@cache
def pack_samples(pack="senior-math"):
    with (PACKS / pack / "samples.csv").open(encoding="utf-8") as file:
        return [(row["chapter"], row["text"]) for row in csv.DictReader(file)]


def lesson(title, text, links=()):
    anchors = "".join(f'<li><a href="{url}">{escape(anchor)}</a></li>' for url, anchor in links)
    paragraphs = "".join(f"<p>{escape(line)}</p>" for line in text.splitlines())
    head = f'<meta charset="utf-8"><title>{escape(title)}</title>'
    return f"<html><head>{head}</head><body><article>{paragraphs}</article><ul>{anchors}</ul></body></html>"


def lessons(count, site="http://a.example"):
    """Distinct pages, as many as asked for."""
    rng, texts = random.Random(count), [text for _, text in pack_samples()]
    pages = {}
    for number in range(count):
        text = "".join(rng.choice(texts)[start : start + 40] for start in range(0, 160, 40))
        pages[f"{site}/{number}.html"] = lesson(f"第{number}课", f"第{number}课。{text}")
    return pages


def store(root, pages):
    """Record a crawl's answers. A value is a page's HTML, (content type, bytes), or None for a confirmed 404."""
    rows = []
    for url, page in pages.items():
        if page is None:
            rows += [{"url": url, "status": 404, "fetched_at": datetime.now(UTC), "origin": "crawl"} for _ in range(2)]
        else:
            rows.append(page_row(url, *(("text/html", page.encode()) if isinstance(page, str) else page)))
    workspace = Workspace.open(root)
    with workspace.writing():
        raw_pages(workspace).append(pa.Table.from_pylist(rows, raw_pages(workspace).schema))


class Notes(list):
    """A build's progress, of which only its lines are kept."""

    say = list.append

    def __call__(self, *_):
        pass


def build(root, *overrides, fresh=False, notes=None):
    """Every stage's tally; empty if there was nothing to do."""
    workspace, tallies = Workspace.open(root, overrides), {}
    with workspace.writing():
        workers, progress = lambda: closing(LocalWorkers(1)), Notes() if notes is None else notes
        build_library(workspace, workers, lambda name, work: tallies.update({name: work()}), progress, fresh)
    return tallies


def write_samples(root, samples, course="数学"):
    (root / "courses" / course).mkdir(parents=True, exist_ok=True)
    with (root / "courses" / course / "samples.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("chapter", "text"), *samples])
