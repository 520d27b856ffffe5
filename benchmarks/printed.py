"""Problems as the page shows them: an audit beside their originals, the share that have their figure, and speed.

python benchmarks/printed.py DRIVE WORKSPACE [audit] [figures] [speed] [--seed 0] [--each 30]

WORKSPACE is built from DRIVE if it is new, with its figures screened unless --no-ocr is given.

audit    draws problems evenly from Word files, science PDFs and maths PDFs, and writes WORKSPACE/audit/KIND-NN.png:
         the card in Chromium with its answer unfolded, beside the original's pages (Word's as LibreOffice sets them).
         verdicts.csv is for the reader. A problem is usable if it is whole, with its own figures, formulas and marks,
         with nothing of another problem, and with its answer apart and right where the file has one.
figures  counts the problems that refer to a figure, and those whose card shows one.
speed    times a page of ten PDF cards with their pictures, on a server that has drawn nothing yet. After a
         --pause of over a minute, its readers have ended and must be started again.
"""

import argparse
import csv
import html
import io
import random
import re
import shutil
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import httpx
import psutil
import pypdfium2
from PIL import Image
from playwright.sync_api import sync_playwright
from timing import kesou, serving

from kesou.library import Library
from kesou.search.elements import ranges_of
from kesou.search.live import LiveEngine
from kesou.search.printed import printed
from kesou.search.results import StoredPage, StoredPassage
from kesou.storage.workspace import Workspace
from kesou.transforms.reading.printed.drawing import inked_pages
from kesou.transforms.text.problem_patterns import FIGURE_REFERENCE
from kesou.web.cards import Source
from kesou.web.links import link_to
from kesou.web.public import PublicEngine

KINDS = {
    "word": re.compile(r"\.docx?$"),
    "science": re.compile(r"(?:物理|化学|生物|理综).*\.pdf$"),
    "maths": re.compile(r"数学.*\.pdf$"),
    "other": re.compile(r"\.pdf$"),
}
QUERIES = ["椭圆", "函数", "如图", "磁场", "溶液"]
PAGE_HEIGHT, MAX_PAGES, MAX_CARD_HEIGHT = 1250, 3, 2500
FIGURE_EMS = 1.5  # ink with no text that is this high and wide is a figure


class Problem(NamedTuple):
    kind: str
    file: Path
    page: StoredPage
    passage: StoredPassage


def main() -> None:
    measures = {"audit": audit, "figures": figures, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("drive", type=Path)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("measures", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--each", type=int, default=30, help="problems of each kind")
    parser.add_argument("--pause", type=float, default=3, help="seconds from the home page to the search")
    parser.add_argument("--no-ocr", action="store_true", help="a quicker build, whose figures are shown unscreened")
    options = parser.parse_args()
    if not options.workspace.exists():
        options.workspace.mkdir(parents=True)
        (options.workspace / "kesou.toml").write_text(f"[ocr]\nenabled = {str(not options.no_ocr).lower()}\n")
        for command in (("import", options.drive), ("build",)):
            subprocess.run(kesou(*command, "-w", options.workspace), check=True)
    for name in options.measures or measures:
        measures[name](options)


def problems_of(workspace: Path) -> tuple[PublicEngine, list[Problem]]:
    library = PublicEngine(LiveEngine(Workspace.open(workspace)).current())
    rows = Library(workspace).sql("SELECT url, id FROM passages WHERE type = 'problem' ORDER BY url, number").fetchall()
    problems = []
    for url, passage_id in rows:
        page, passage = library.passage(passage_id)
        if kind := next((kind for kind, name in KINDS.items() if name.search(unquote(page.url))), None):
            problems.append(Problem(kind, Path(unquote(urlsplit(url).path)), page, passage))
    return library, problems


def audit(options: argparse.Namespace) -> None:
    library, problems = problems_of(options.workspace)
    (folder := options.workspace / "audit").mkdir(exist_ok=True)
    rows = [["picture", "file", "label", "id", "warning", "usable", "remark"]]
    with serving(options.workspace, "--workers", 1) as (address, _), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--no-proxy-server"])
        tab = browser.new_page(base_url=address, viewport={"width": 1280, "height": 900})
        for kind in ("word", "science", "maths"):
            own = [problem for problem in problems if problem.kind == kind]
            for number, problem in enumerate(random.Random(options.seed).sample(own, min(options.each, len(own))), 1):
                tab.goto(
                    link_to("/similar", url=problem.page.url, passage=problem.passage.number),
                    wait_until="domcontentloaded",
                )
                card = tab.locator(".own .problem")
                card.evaluate(_UNFOLD)
                shown = Image.open(io.BytesIO(card.screenshot()))
                name = f"{kind}-{number:02}.png"
                side_by_side([shown, *original_pages(library, problem, folder)]).save(folder / name)
                warning = " ".join(card.locator(".missing:visible").all_inner_texts())
                rows.append([name, problem.file.name, problem.passage.label, problem.passage.id, warning, "", ""])
    with (folder / "verdicts.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    print(f"{len(rows) - 1} problems are in {folder}")


_UNFOLD = """async card => {
    document.querySelector(".hits")?.remove();
    card.querySelector(".answer")?.setAttribute("open", "");
    const pictures = [...card.querySelectorAll("img")].filter(each => !each.closest(".recovered"));
    for (const picture of pictures) picture.loading = "eager";
    await Promise.allSettled(pictures.map(picture => picture.decode()));
    await new Promise(done => setTimeout(done, 100));  // the page's script then gives them their size
}"""


def original_pages(library: PublicEngine, problem: Problem, folder: Path) -> Iterator[Image.Image]:
    """Where its own text begins and ends, and where its answer begins."""
    file, page = problem.file, problem.page
    if problem.kind == "word" and not (file := folder / "originals" / f"{file.stem}.pdf").exists():
        profile = f"-env:UserInstallation={(folder / 'profile').resolve().as_uri()}"
        convert = ["soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", file.parent, problem.file]
        subprocess.run(convert, check=True, capture_output=True)
    pdf = pypdfium2.PdfDocument(file)
    body = [part for part in problem.passage.ranges if part.role == "body"]
    answer = [part for part in problem.passage.ranges if part.role == "answer"]
    places = [body[0].start, body[-1].end - 1, *(part.start for part in answer[:1])]
    if problem.kind == "word":
        numbers = pages_by_words(pdf, page.text, places)
    else:
        numbers = [next(span.page for span in page.spans if span.end > place) - 1 for place in places]
    for number in list(dict.fromkeys(numbers))[:MAX_PAGES]:
        yield pdf[number].render(PAGE_HEIGHT / pdf[number].get_height()).to_pil()


def pages_by_words(pdf: pypdfium2.PdfDocument, text: str, places: list[int]) -> list[int]:
    """The page that has most of the words after each place, and of those the nearest to where the text would be."""

    def grams(text: str) -> set[str]:
        letters = "".join(filter(str.isalnum, text))
        return {letters[at : at + 5] for at in range(len(letters))}

    pages = [grams(sheet.get_textpage().get_text_range()) for sheet in pdf]

    def page_of(place: int) -> int:
        near = grams(text[max(place - 30, 0) : place + 60])
        return max(range(len(pages)), key=lambda n: (len(near & pages[n]), -abs(n / len(pages) - place / len(text))))

    return list(map(page_of, places))


def side_by_side(pictures: list[Image.Image]) -> Image.Image:
    height = min(max(picture.height for picture in pictures), MAX_CARD_HEIGHT)
    sheet, left = Image.new("RGB", (sum(picture.width + 10 for picture in pictures), height), "gray"), 0
    for picture in pictures:
        sheet.paste(picture, (left, 0))
        left += picture.width + 10
    return sheet


def figures(options: argparse.Namespace) -> None:
    """A PDF's are counted in the ink that is drawn, and not by the reader's word, on which the warning rests."""
    library, problems = problems_of(options.workspace)
    counts = {kind: Counter[str]() for kind in KINDS}
    for kind, file, page, passage in problems:
        if not FIGURE_REFERENCE.search(passage.stem_in(page.text)):
            continue
        stem = Source(library, page).card(passage.number).stem
        is_shown = not stem.lacks_figure
        if found := printed(*ranges_of(library.stored, page, passage, "stem")):
            boxes = [
                ink.units[unit].box.scaled(1 / paper.em)
                for *_, paper, ink in inked_pages(file.read_bytes(), [found.plan()])
                for unit in ink.shown
                if not ink.units[unit].text
            ]
            is_shown = any(min(box.width, box.height) > FIGURE_EMS for box in boxes)
        counts[kind].update(
            refer=1,
            show=is_shown,
            unwarned=not (is_shown or stem.lacks_figure),
            false_alarms=is_shown and stem.lacks_figure,
        )
        if not is_shown or stem.lacks_figure:
            print(f"  {file.name} {passage.label}: shown {is_shown}, warned {stem.lacks_figure}")
    for kind, count in (*counts.items(), ("all", sum(counts.values(), Counter()))):
        print(kind, dict(count), f"{count['show'] / max(count['refer'], 1):.1%}")


def speed(options: argparse.Namespace) -> None:
    """A browser asks for six pictures at a time."""
    walls = []
    for query in QUERIES:
        with (
            serving(options.workspace, "--workers", 1) as (address, server),
            httpx.Client(base_url=address, trust_env=False, timeout=300) as client,
        ):
            client.get("/")
            time.sleep(options.pause)
            started, used = time.perf_counter(), cpu_seconds(server)
            page = client.get("/search", params={"q": query, "unit": "problem", "filetype": "pdf"}).text
            stems = re.findall(r'<img src="(/printed[^"]*part=stem[^"]*)"', html.unescape(page))
            with ThreadPoolExecutor(6) as threads:
                sizes = [len(answer.raise_for_status().content) for answer in threads.map(client.get, stems)]
            walls.append(time.perf_counter() - started)
            used = cpu_seconds(server) - used
            print(f"{query}: {len(sizes)} cards, {sum(sizes) >> 10} kB, {walls[-1]:.2f} s, {used:.2f} CPU-s")
    print(f"median {statistics.median(walls):.2f} s, longest {max(walls):.2f} s")


def cpu_seconds(server: psutil.Process) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in (server, *server.children(recursive=True)))


if __name__ == "__main__":
    main()
