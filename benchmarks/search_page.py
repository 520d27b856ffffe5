"""The search page through HTTP: the papers' formulas that Chromium draws, downloads, and photo searches.

python benchmarks/search_page.py DATA/teaching WORKSPACE [drawn] [files] [photos]

WORKSPACE is built from the papers, a zip of them and a 45 MB deck if it is new. Any other workspace that holds the
papers will do.
"""

import argparse
import html
import io
import random
import re
import shutil
import statistics
import subprocess
import time
import zipfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from unittest.mock import patch

import httpx
import pptx
from PIL import Image
from playwright.sync_api import sync_playwright
from timing import kesou, serving

from kesou.search.mathml import to_mathml
from kesou.transforms.ocr.recognising import MAX_QUERY_BYTES
from kesou.transforms.reading.office.composer import Composer
from kesou.transforms.reading.office.office_file import read_office
from kesou.web.links import file_name, stored_link

ROUNDS = 5
# A formula is drawn if it takes up room, and shows no TeX command by name.
DRAWN = r"""formulas => formulas
    .filter(each => each.getBoundingClientRect().height && !/\\[a-z]/i.test(each.textContent))
    .map(each => each.textContent)"""


def main() -> None:
    measures = {"drawn": drawn, "files": files, "photos": photos}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("measures", nargs="*")
    options = parser.parse_args()
    if not options.workspace.exists():
        build(options.data, options.workspace)
    with (
        serving(options.workspace, "--workers", 1, "--set", "search.cache_size=0") as (address, _),
        httpx.Client(base_url=address, trust_env=False, timeout=300) as client,
    ):
        for name in options.measures or measures:
            measures[name](client, options.data)


def build(data: Path, workspace: Path) -> None:
    drive = workspace / "drive"
    shutil.copytree(data / "papers", drive, ignore=shutil.ignore_patterns("*.parquet"), copy_function=shutil.copyfile)
    drive.chmod(0o755)
    with zipfile.ZipFile(drive / "papers.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for paper in drive.glob("*.docx"):
            archive.write(paper, f"member {paper.name}")
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "课堂实录", "这份课件里有一段很大的课堂录像。" * 20
    slide.shapes.add_movie(io.BytesIO(random.Random(0).randbytes(45 * 10**6)), 0, 0, 10**5, 10**5)
    deck.save(drive / "large.pptx")
    for command in (["init", workspace], ["import", drive, "-w", workspace], ["build", "-w", workspace]):
        subprocess.run(kesou(*command), check=True, stdout=subprocess.DEVNULL)


def imported(client: httpx.Client) -> dict[str, str]:
    """The address of each imported file, by its name."""
    folders = client.get("/api/search?facets=true&limit=0").json()["facets"]["folder"]
    hits = client.get("/api/search", params={"folder": folders[0]["value"], "limit": 100}).json()["hits"]
    return {file_name(url): url for hit in hits for url in (hit["url"], *hit["duplicates"])}


def drawn(client: httpx.Client, data: Path) -> None:
    tally: Counter[str] = Counter()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--no-proxy-server"])
        page = browser.new_page(base_url=str(client.base_url))
        page.route("**/picture?*", lambda route: route.abort())
        for name, url in imported(client).items():
            if not (paper := data / "papers" / name).exists() or paper.suffix == ".pdf":
                continue
            formulas, text = Counter[str](), ""
            for sheet in count(1):
                if not page.goto(f"{stored_link(url)}&page={sheet}").ok:
                    break
                formulas.update(page.eval_on_selector_all("article math", DRAWN))
                text += page.inner_text("article")
            for tex in equations(paper):
                signs = html.unescape(re.sub("<[^>]*>", "", to_mathml(tex) or ""))
                if formulas[signs] > 0:
                    formulas[signs] -= 1
                    tally["drawn"] += 1
                elif signs and re.fullmatch(r"\\text\{[^{}]*\}", tex) and " ".join(signs.split()) in text:
                    tally["only words, shown as text"] += 1
                else:
                    tally["not drawn"] += 1
                    print(f"{name}: {tex!r}")
    print(f"{tally.total()} formulas: {dict(tally)}")


def equations(paper: Path) -> list[str]:
    """The TeX of every MathType object, and of Word's own equations."""
    with patch.object(Composer, "write_formula", autospec=True) as written:
        read_office(paper.read_bytes())
    return [call.args[1] for call in written.call_args_list]


def files(client: httpx.Client, _: Path) -> None:
    def download(url: str) -> int:
        return len(client.get("/file", params={"url": url}).raise_for_status().content)

    def first_download(url: str) -> None:
        while client.get("/file", params={"url": url}).status_code == 503:
            pass

    urls = list(imported(client).values())
    # A member of the zip is a copy, whose verdict would be known already.
    waits = sorted(seconds(lambda url=url: first_download(url)) for url in urls if "!/" not in url)
    print(f"/file, the first time, {len(waits)} files: median {statistics.median(waits):.1f} s, most {waits[-1]:.1f} s")
    urls.sort(key=download)
    members = [url for url in urls if "!/" in url][-1:]
    for name, url in zip(("smallest", "largest", "largest in a zip"), (urls[0], urls[-1], *members), strict=False):
        print(f"/file, {name}, {download(url) / 1e6:.1f} MB: {median_ms(lambda url=url: download(url))}")


def photos(client: httpx.Client, data: Path) -> None:
    def read(photo: bytes) -> int:
        return client.post("/api/photo", content=photo).status_code

    def search_times(keep_on: Callable[[int], bool]) -> str:
        times = []
        while keep_on(len(times)):
            times.append(seconds(lambda: client.get("/api/search?q=万有引力 周期").raise_for_status()))
        cuts = statistics.quantiles(times, n=100, method="inclusive")
        return f"p50 {cuts[49] * 1000:.1f} ms, p99 {cuts[98] * 1000:.1f} ms, longest {max(times) * 1000:.0f} ms"

    small = (data / "scans" / "mathreal-0142.jpg").read_bytes()
    Image.open(data / "scans" / "workbook-2.png").convert("RGB").resize((3000, 4000)).save(page := io.BytesIO(), "JPEG")
    print(f"the first photo, which loads the models: {seconds(lambda: read(small)) * 1000:.0f} ms")
    for name, photo in (("one problem", small), ("a page", page.getvalue()), ("too large", bytes(MAX_QUERY_BYTES + 1))):
        print(f"photo, {name}, {len(photo) / 1e6:.2f} MB, {read(photo)}: {median_ms(lambda p=photo: read(p), 3)}")
    print(f"searches alone: {search_times(lambda done: done < 300)}")
    with ThreadPoolExecutor(3) as pool:
        reading = [pool.submit(read, photo) for photo in (page.getvalue(), small, small)]
        print(f"searches beside three photos: {search_times(lambda _: not all(each.done() for each in reading))}")


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def median_ms(work: Callable[[], object], rounds: int = ROUNDS) -> str:
    return f"{statistics.median(seconds(work) for _ in range(rounds)) * 1000:.0f} ms"


if __name__ == "__main__":
    main()
