"""What signing in costs a search, and whether a whole staff loses a request or a change while a build publishes.

It makes a drive of FOLDERS x 5 papers from the built-in samples, with a rule for each folder. The cache is off.
"""

import argparse
import csv
import random
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from timing import kesou, serving

from kesou import import_paths
from kesou.access.accounts import User, add_staff
from kesou.access.sessions import issue_token
from kesou.restricting import restrict
from kesou.scaffold import PACKS
from kesou.storage.workspace import Workspace

GROUPS, ROUNDS = 10, 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folders", type=int, default=200)
    parser.add_argument("--accounts", type=int, default=150)
    parser.add_argument("--clients", type=int, default=50)
    options, rng = parser.parse_args(), random.Random(1)
    with (PACKS / "senior-math" / "samples-problems.csv").open(encoding="utf-8") as file:
        texts = [" ".join(row["text"].split()) for row in csv.DictReader(file)]
    words = (PACKS / "senior-math" / "terms.txt").read_text("utf-8").splitlines()
    queries = rng.sample([line.split()[0] for line in words if line[:1].isalpha()], 200)

    with TemporaryDirectory() as folder, ExitStack() as stack:
        drive, school, plain = (Path(folder, name) for name in ("共享", "school", "plain"))

        def write_paper(name: str) -> None:
            (drive / name).parent.mkdir(parents=True, exist_ok=True)
            (drive / name).write_text("\n".join(f"{n}．{text}" for n, text in enumerate(rng.sample(texts, 10), 1)))

        for number in range(5 * options.folders):
            write_paper(f"夹{number % options.folders}/{number}.txt")
        school.mkdir()
        import_paths(school, [drive])
        subprocess.run(kesou("build", "-w", school), check=True, capture_output=True)
        shutil.copytree(school, plain)
        workspace = Workspace.open(school)
        # Each teacher is in all groups but one, so that she searches nine tenths of what the open server does.
        groups = [f"组{number}" for number in range(GROUPS)]
        staff = [User(f"t{n}", "", tuple(set(groups) - {groups[n % GROUPS]})) for n in range(options.accounts)]
        add_staff(workspace, staff)
        for number, group in enumerate(groups):
            restrict(workspace, [f"共享/夹{each}" for each in range(number, options.folders, GROUPS)], [group])
        tokens = [issue_token(workspace, user.name) for user in staff]
        addresses = [stack.enter_context(serving(root, "--set", "search.cache_size=0"))[0] for root in (plain, school)]
        compare(addresses, tokens[0], queries)
        for number in range(50):
            write_paper(f"新/{number}.txt")
        import_paths(school, [drive])
        through_a_build(addresses[1], school, tokens[: options.clients], queries)


def client(address: str, token: str) -> httpx.Client:
    headers = {"authorization": f"Bearer {token}", "accept": "application/json"}
    return httpx.Client(base_url=address, headers=headers, trust_env=False, timeout=120)


def compare(addresses: list[str], token: str, queries: list[str]) -> None:
    with client(addresses[0], token) as plain, client(addresses[1], token) as signed_in:
        for path in ("/api/search", "/search"):
            seconds: dict[httpx.Client, list[float]] = {plain: [], signed_in: []}
            for query in queries * ROUNDS:
                for each, own in seconds.items():
                    start = time.perf_counter()
                    each.get(path, params={"q": query}).raise_for_status()
                    own.append(time.perf_counter() - start)
            ours, theirs = (statistics.median(seconds[each]) * 1000 for each in (signed_in, plain))
            print(f"{path}: {theirs:.2f} ms open, {ours:.2f} ms signed in, {ours / theirs:.2f} x")


def through_a_build(address: str, root: Path, tokens: list[str], queries: list[str]) -> None:
    before = (root / "data" / "CURRENT").read_text()
    build = subprocess.Popen(kesou("build", "-w", root), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def work(token: str) -> tuple[int, int, int]:
        """How many requests were made, how many failed, and how many baskets were not as they were left."""
        rng, basket, made, failed, wrong, rounds_after = random.Random(token), set(), 0, 0, 0, 0
        with client(address, token) as own:
            while (rounds_after := rounds_after + (build.poll() is not None)) <= 3:
                found = own.get("/api/search", params={"q": rng.choice(queries), "unit": "problem"})
                ids = [hit["id"] for hit in found.json()["hits"][:1]] if found.is_success else []
                action, ids = ("remove", [min(basket)]) if len(basket) > 20 else ("add", ids)
                changed = own.post(f"/worksheets/basket/{action}", data={"id": ids})
                basket = basket | set(ids) if action == "add" else basket - set(ids)
                made, failed = made + 2, failed + (not found.is_success) + (not changed.is_success)
                wrong += changed.is_success and set(changed.json()["ids"]) != basket
                time.sleep(rng.random())
        return made, failed, wrong

    with build, ThreadPoolExecutor(len(tokens)) as threads:
        made, failed, wrong = map(sum, zip(*threads.map(work, tokens), strict=True))
    if build.returncode or (root / "data" / "CURRENT").read_text() == before:
        sys.exit("The build published nothing.")
    print(f"{len(tokens)} clients through a publish: {made:,} requests, {failed} failed, {wrong} baskets wrong")


if __name__ == "__main__":
    main()
