"""A full crawl, then a night on which about 1% of the pages change: is the work incremental, and the result right?

nightly.py REPLAY_SCRIPT WEB_FOLDER [--peer 'lucene.sh index {out} html/'] [--keep WORKSPACE]
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from replay_proxy import replay_proxy
from timing import kesou, prefect_server, timed

from kesou.library import Library

MARK = "revisednight1"  # what the replay script adds to a changed page


def main(options: argparse.Namespace, scratch: Path) -> None:
    root = options.keep or scratch / "workspace"
    timed(kesou("init", root, "--course", "senior-math"))
    shutil.copyfile(options.web / "seeds.txt", root / "seeds.txt")
    (root / "kesou.toml").write_text("crawl.delay = 0\ntopic.filter = false\n")
    with replay_proxy(options.replay, options.web):
        first = timed(kesou("run", "-w", root))
    print(first.output[first.output.rfind("stage ") :])
    before = Library(root)

    log = scratch / "requests.tsv"
    with replay_proxy(options.replay, options.web, "--night", "1", "--log", str(log)):
        refresh = timed(kesou("crawl", "--refresh", "-w", root))
    build = timed(kesou("build", "-w", root))
    print(f"crawl --refresh: {refresh.seconds:.1f} s\n\n{build.output[build.output.rfind('stage ') :]}")
    print(f"nightly build: {build.seconds:.1f} s; with nothing new: {timed(kesou('build', '-w', root)).seconds:.1f} s")
    if options.peer:
        peer = timed(options.peer.format(out=scratch / "peer"))
        print(f"peer: {peer.seconds:.1f} s; the nightly build takes {build.seconds / peer.seconds:.3f} × that")

    def urls(library: Library, query: str) -> set[str]:
        return {url for (url,) in library.sql(query).fetchall()}

    after = before.latest()
    stored = urls(before, "SELECT url FROM pages WHERE key IS NOT NULL")
    answers = [line.split("\t")[1:] for line in log.read_text().splitlines()]
    changed, removed = ({url for status, url in answers if status == wanted} & stored for wanted in ("200", "404"))
    # A page that the script could add no mark to is sent again as it was, and the mark makes any other longer.
    changed -= urls(after, "SELECT url FROM fetches WHERE status = 200 GROUP BY url HAVING min(size) = max(size)")
    hits = [after.search(f'"{MARK}"', 100, offset=offset).hits for offset in range(0, 1000, 100)]
    checks = {
        "stored again = changed": (urls(after, "SELECT url FROM fetches GROUP BY url HAVING count(key) > 1"), changed),
        "gone = removed": (urls(after, "SELECT url FROM pages WHERE state = 'gone'"), removed),
        "found = indexed with the mark": (
            {hit.url for page in hits for hit in page},
            urls(after, f"SELECT url FROM pages WHERE state = 'indexed' AND concat(text, anchors) LIKE '%{MARK}%'"),
        ),
    }
    for name, (ours, expected) in checks.items():
        print(f"{name}: {len(ours)} and {len(expected)}, differing in {sorted(ours ^ expected)}")
    raise SystemExit(any(ours != expected or not expected for ours, expected in checks.values()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("replay", type=Path)
    parser.add_argument("web", type=Path)
    parser.add_argument("--peer", help="a shell command; {out} stands for a new folder")
    parser.add_argument("--keep", type=Path, help="work in this new folder, and leave it there")
    with tempfile.TemporaryDirectory() as folder, prefect_server():
        main(parser.parse_args(), Path(folder))
