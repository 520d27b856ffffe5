"""Main text F1 and speed, text recall of documents, and the extract stage's time on a crawl.

python benchmarks/extraction.py DATA/extraction [--web DATA/web]
"""

import argparse
import os
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.parquet as pq

from kesou.storage import schemas
from kesou.storage.raw import page_row
from kesou.transforms.extract.documents import extract
from kesou.transforms.reading.document import Source
from kesou.transforms.reading.extract import read_document
from kesou.transforms.reading.html.headline import page_title
from kesou.transforms.reading.html.main_text import find_main_text
from kesou.transforms.reading.html.parsing import parse_html
from kesou.transforms.reading.html.threads import is_forum
from kesou.transforms.reading.html.walking import lay_out
from kesou.transforms.reading.html.web_page import read_web_page
from kesou.transforms.reading.isolation import stop_children
from kesou.user_files import decode

SPEED_ROUNDS = 10
PAGES_A_SITE = 150
HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
# The references hold this placeholder wherever a slide shows its number.
SLIDE_NUMBER = "<number>"


def bigrams(text: str) -> Counter[str]:
    text = "".join(text.split())
    return Counter(text[start : start + 2] for start in range(len(text) - 1))


def f1(found: str, wanted: str) -> float:
    ours, theirs = bigrams(found), bigrams(wanted)
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total() or 1)


def recall(found: Counter[str], wanted: Counter[str]) -> float:
    return (found & wanted).total() / (wanted.total() or 1)


def characters(text: str) -> Counter[str]:
    return Counter(re.findall(r"[一-鿿A-Za-z0-9]", text))


def ideographs(text: str) -> set[str]:
    return set(re.findall("[一-鿿]", text))


def is_held_out(page: dict[str, str]) -> bool:
    """A third of the sites, whose errors are not looked at during development."""
    return zlib.crc32((urlsplit(page["url"] or "").hostname or page["name"]).encode()) % 3 == 0


def cpu_seconds(work: Callable[[], object]) -> float:
    """Of this process and of the reader's child process, with its start."""
    stop_children()
    before = sum(os.times()[:4])
    work()
    stop_children()
    return sum(os.times()[:4]) - before


def raw_table(rows: list[tuple[str, str, bytes]]) -> pa.Table:
    return pa.Table.from_pylist([page_row(*row) for row in rows], schemas.RAW)


def main_text(body: bytes, url: str) -> str:
    """The job that other extractors do: no links, media, descriptions or child process."""
    page = parse_html(body, url)
    layout = lay_out(page.body)
    _, title_line = page_title(page.title, layout, "", page.body)
    main = find_main_text(layout, title_line, is_forum(url, page.title))
    return "\n".join([layout.lines[number] for number in main.kept])


def measure_pages(file: Path) -> None:
    pages = pq.read_table(file).to_pylist()
    urls = (page["url"] or f"http://a.test/{page['name']}.html" for page in pages)
    types = (f"text/html; charset={page['encoding']}" for page in pages)
    raw = raw_table(list(zip(urls, types, (page["body"] for page in pages), strict=True)))
    scores = defaultdict(list)
    for page, text in zip(pages, extract(raw)["text"].to_pylist(), strict=True):
        part = "held out" if is_held_out(page) else "development"
        for group in ("all", part, page["kind"], f"{page['kind']}, {part}"):
            scores[group].append(f1(text, page["text"]))
    for group, values in sorted(scores.items()):
        print(f"main text F1, {group} ({len(values)} pages): {mean(values):.3f}")
    seconds = cpu_seconds(lambda: [extract(raw) for _ in range(SPEED_ROUNDS)])
    print(f"pages per CPU-second, whole stage: {SPEED_ROUNDS * len(pages) / seconds:.0f}")
    rows = raw.to_pylist() * SPEED_ROUNDS
    seconds = cpu_seconds(lambda: [main_text(row["body"], row["url"]) for row in rows])
    print(f"pages per CPU-second, title and main text only: {len(rows) / seconds:.0f}")


def measure_documents(folder: Path) -> None:
    recalls = defaultdict(list)
    for reference in sorted(folder.glob("*.*.txt")):
        file = reference.with_suffix("")
        document = read_document(file.read_bytes(), "", "http://a.test/download")
        if document.reason:
            print(f"left out, {file.name}: {document.reason}")
            continue
        found, wanted = (text.translate(HALF_WIDTH) for text in (document.text, reference.read_text(encoding="utf-8")))
        recalls[document.filetype].append([recall(units(found), units(wanted)) for units in (characters, bigrams)])
        if SLIDE_NUMBER in wanted:
            wanted = wanted.replace(SLIDE_NUMBER, "")
            scores = [recall(units(found), units(wanted)) for units in (characters, bigrams)]
            recalls[f"{document.filetype} without {SLIDE_NUMBER}"].append(scores)
    for filetype, pairs in sorted(recalls.items()):
        by_character, by_bigram = map(mean, zip(*pairs, strict=True))
        print(f"recall, {filetype} ({len(pairs)} files): characters {by_character:.3f}, bigrams {by_bigram:.3f}")


def measure_crawl(folder: Path) -> None:
    sites = [
        raw_table([(row["url"], row["content_type"], row["body"]) for row in pq.read_table(file).to_pylist()])
        for file in sorted(folder.glob("*.parquet"))
    ]
    tables: list[pa.Table] = []
    seconds = cpu_seconds(lambda: tables.extend(map(extract, sites)))
    documents = pa.concat_tables(tables)
    print(f"{len(documents)} pages, {sum(documents['length'].to_pylist())} characters, {seconds:.1f} CPU-seconds")
    print(dict(Counter(state or "readable" for state in documents["state"].to_pylist())))


def measure_boilerplate(folder: Path) -> None:
    """Labels that cost nothing: a line on a fifth of a site's pages is its template, a sentence on one is content."""
    shares = defaultdict(list)
    for file in sorted(folder.glob("*.parquet")):
        rows = [row for row in pq.read_table(file).to_pylist() if "html" in row["content_type"]]
        sample = rows[:: len(rows) // PAGES_A_SITE + 1]
        documents = [read_web_page(Source(row["body"], "", row["url"], b"", "crawl")) for row in sample]
        bodies = (parse_html(row["body"], row["url"]).body for row in sample)
        pages = [[] if body is None else lay_out(body).all_lines() for body in bodies]
        counts = Counter(line for lines in pages for line in set(lines))
        template = {line for line, count in counts.items() if count >= max(4, len(sample) / 5)}
        kept = boilerplate = sentences = found = 0
        for document, lines in (pair for pair in zip(documents, pages, strict=True) if pair[0].state is None):
            kept += len(document.text)
            boilerplate += sum(len(line) for line in document.text.split("\n") if line in template)
            for line in lines:
                if counts[line] == 1 and "。" in line and not re.search(r"[$\\`\ufdd0-\ufdef]", line):
                    sentences += len(line)
                    found += len(line) * (line in document.text)
        if sentences:
            part = "held out" if is_held_out({"url": rows[0]["url"]}) else "development"
            shares[part].append((boilerplate / kept, found / sentences))
    for part, pairs in sorted(shares.items()):
        boilerplate_share, found_share = map(mean, zip(*pairs, strict=True))
        print(f"{part} ({len(pairs)} sites): template {boilerplate_share:.3f}, sentences kept {found_share:.3f}")


def measure_charsets(file: Path) -> None:
    """Real files as they are, and saved again as UTF-8 and GBK under a wrong label or with a character cut in half."""
    right: defaultdict[str, list[bool]] = defaultdict(list)
    for row in pq.read_table(file).to_pylist():
        text = row["body"].decode(row["true_encoding"], "ignore")
        cases = [("as they are", row["body"])]
        for charset, wrong in (("utf-8", "gb2312"), ("gb18030", "utf-8")):
            for case, label in (("wrong label", wrong), ("label ISO-8859-1", "iso-8859-1"), ("cut character", charset)):
                cut = "数".encode(charset)[:-1] * (case == "cut character")
                cases.append((case, f'<meta charset="{label}"><p>'.encode() + cut + b"</p>" + text.encode(charset)))
        for case, body in cases:
            right[case].append(len(ideographs(decode(body)) & ideographs(text)) > 0.97 * len(ideographs(text)))
    for case, results in right.items():
        print(f"charsets, {case}: {sum(results)} of {len(results)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("extraction", type=Path, help="the folder with pages.parquet and documents/")
    parser.add_argument("--web", type=Path, help="a folder of Parquet files with url, content_type and body")
    arguments = parser.parse_args()
    measure_pages(arguments.extraction / "pages.parquet")
    measure_documents(arguments.extraction / "documents")
    measure_charsets(arguments.extraction / "encodings.parquet")
    if arguments.web:
        measure_boilerplate(arguments.web)
        measure_crawl(arguments.web)
