"""Whether anyone waits for another's OCR: latencies under a mixed load, and the server's memory afterwards.

PAPERS holds Word and PDF files. If WORKSPACE is new, some of them are imported and screened by a build, and others are
imported and left unscreened. Each run serves a copy of it. Clients search, view figures, download screened files and
send photos, with no pause, while one more asks for all the unscreened files at once.
"""

import argparse
import io
import random
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from json import loads
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote, urlencode, urlsplit

import psutil
import pypdfium2
from timing import kesou, serving

MIX = {"search": 50, "figure": 30, "download": 15, "photo": 5}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("papers", type=Path)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--files", type=int, default=6, help="how many are screened, and how many are not")
    parser.add_argument("--clients", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--rest", type=float, default=120, help="seconds until the memory is measured again")
    options = parser.parse_args()
    papers = sorted(file for file in options.papers.rglob("*") if file.suffix in (".pdf", ".doc", ".docx"))
    if not (options.workspace / "data" / "CURRENT").exists():
        prepare(options.workspace, random.Random(0).sample(papers, 2 * options.files))
    with TemporaryDirectory() as folder:
        copy = shutil.copytree(options.workspace / "data", Path(folder, "data")).parent
        with serving(copy, "--set", "search.cache_size=0", "--set", "search.log_queries=true") as (address, server):
            measure(urlsplit(address).netloc, server, photo_of(papers), options)


def prepare(workspace: Path, papers: list[Path]) -> None:
    workspace.mkdir(parents=True, exist_ok=True)
    for name, files, minutes in (("screened", papers[::2], 600), ("unscreened", papers[1::2], 0)):
        (folder := workspace / name).mkdir()
        for file in files:
            shutil.copy(file, folder)
        for arguments in (["import", folder], ["build", "--set", f"ocr.max_minutes={minutes}"]):
            subprocess.run(kesou(*arguments, "-w", workspace), check=True, stdout=sys.stderr)


def photo_of(papers: list[Path]) -> bytes:
    """About one problem of the first PDF."""
    page = pypdfium2.PdfDocument(next(file for file in papers if file.suffix == ".pdf"))[0].render(scale=2).to_pil()
    page.crop((0, page.height // 2, page.width, page.height * 2 // 3)).save(stream := io.BytesIO(), "JPEG")
    return stream.getvalue()


def fetch(connection: HTTPConnection, path: str, body: bytes | None = None) -> tuple[int, bytes, float]:
    asked = time.perf_counter()
    connection.request("POST" if body else "GET", path, body)
    answer = connection.getresponse()
    return answer.status, answer.read(), time.perf_counter() - asked


def paths_of(connection: HTTPConnection) -> dict[str, list[str]]:
    rng, paths = random.Random(0), defaultdict(list, photo=["/api/photo"])
    for hit in loads(fetch(connection, "/api/search?limit=100")[1])["hits"]:
        url = quote(hit["url"], safe="")
        page = loads(fetch(connection, f"/api/stored?url={url}")[1])
        starts = (rng.randrange(len(page["text"])) for _ in range(100))
        paths["search"] += (f"/search?{urlencode({'q': page['text'][at : at + 8]})}" for at in starts)
        if "/unscreened/" in hit["url"]:
            paths["unscreened"].append(f"/file?url={url}")
        else:
            paths["download"].append(f"/file?url={url}")
            paths["figure"] += (f"/picture?url={url}&name={s['picture']}" for s in page["spans"] if s["picture"])
    return paths


def megabytes(server: psutil.Process) -> str:
    processes = [server, *server.children(recursive=True)]
    return f"{sum(process.memory_info().rss for process in processes) >> 20:,} MB in {len(processes)} processes"


def measure(host: str, server: psutil.Process, photo: bytes, options: argparse.Namespace) -> None:
    paths = paths_of(connection := HTTPConnection(host))
    for turn in ("first", "second"):
        times = [fetch(connection, path)[2] * 1000 for path in paths["download"]]
        print(f"{turn} download: median {statistics.median(times):.0f} ms, longest {max(times):.0f} ms")
    print(f"before: {megabytes(server)}")
    waits, statuses, done = defaultdict(list), defaultdict(Counter), threading.Event()

    def ask(connection: HTTPConnection, kind: str, path: str) -> int:
        status, _, seconds = fetch(connection, path, photo if kind == "photo" else None)
        statuses[kind][status] += 1
        waits[kind].append(seconds)
        return status

    def mix(seed: int) -> None:
        rng, connection = random.Random(seed), HTTPConnection(host)
        while not done.is_set():
            [kind] = rng.choices(list(MIX), list(MIX.values()))
            ask(connection, kind, rng.choice(paths[kind]))

    def insist(path: str) -> None:
        while ask(HTTPConnection(host), "unscreened", path) == 503 and not done.wait(1):
            pass

    with ThreadPoolExecutor(options.clients + len(paths["unscreened"])) as clients:
        running = [clients.submit(insist, path) for path in paths["unscreened"]]
        running += (clients.submit(mix, seed) for seed in range(options.clients))
        time.sleep(options.seconds)
        print(f"under load: {megabytes(server)}")
        done.set()
        for client in running:
            client.result()
    for kind, seconds in waits.items():
        cuts = statistics.quantiles(seconds, n=100, method="inclusive")
        print(f"{kind}: p50 {cuts[49] * 1000:,.0f} ms, p99 {cuts[98] * 1000:,.0f} ms, statuses {dict(statuses[kind])}")
    time.sleep(options.rest)
    print(f"{options.rest:g} s later: {megabytes(server)}")


if __name__ == "__main__":
    main()
