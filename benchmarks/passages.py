"""How well real papers are cut into problems.

    python benchmarks/passages.py DATA/teaching [--show N]

`papers/files.parquet` gives each paper's number of problems, and `papers/problems.parquet` the text of some.
"""

import argparse
import re
import sys
from pathlib import Path

import pyarrow.parquet as pq

from kesou.transforms.reading.extract import read_document
from kesou.transforms.segment.passages import cut_document

# Places among the papers that have a count. These were not looked at while the cutter was written.
HELD_OUT = {1, 3, 6, 9, 11}
# A problem is whole if it has this share of the reference's bigrams that the paper has, and is not much longer.
WHOLE, MAX_EXCESS = 0.95, 2.0


def problems_of(file: Path) -> tuple[str, list[tuple[str | None, str, str, str]]]:
    """The paper's text, and each problem's label, shared text, own text and answer."""
    document = read_document(file.read_bytes(), "", file.as_uri(), origin="import")
    text, problems = document.text, []
    for passage in cut_document(text, document.spans, document.filetype).passages:
        if passage.type == "problem":
            roles = ("context", "body", "answer")
            parts = ["\n".join(text[r.start : r.end] for r in passage.ranges if r.role == role) for role in roles]
            problems.append((passage.label, *parts))
    return text, problems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("teaching", type=Path)
    parser.add_argument("--show", type=int, nargs="*", default=[], help="Print the problems of these papers.")
    options = parser.parse_args()
    sys.path.insert(0, str(options.teaching))
    from score import flat, tally, tally_problem  # the data's own measure

    folder = options.teaching.resolve() / "papers"
    papers = [row for row in pq.read_table(folder / "files.parquet").to_pylist() if row["problems"]]
    references = pq.read_table(folder / "problems.parquet").to_pylist()
    scores: dict[str, tuple[list[bool], list[bool]]] = {"development": ([], []), "held out": ([], [])}
    for place, paper in enumerate(papers):
        text, problems = problems_of(folder / paper["file"])
        counts, whole = scores["held out" if place in HELD_OUT else "development"]
        counts.append(abs(len(problems) - paper["problems"]) <= 1)
        missed = []
        for row in (row for row in references if row["file"] == paper["file"]):
            reference = re.sub(r"^\d+ ?[.．]", "", row["reference"])
            possible = tally_problem(row["reference"], text)["bigrams_found"]
            # A reference may hold a whole group of problems that share a text.
            group = [str(row["number"]), *re.findall(r"(?<![\d.])(\d+) ?[.．](?!\d\b)", reference)]
            first = next((problem for problem in problems if problem[0] == group[0]), (None, "", "", ""))
            bodies = "\n".join(
                p[2] for p in problems if p is first or (first[1] and p[1] == first[1] and p[0] in group)
            )
            whole.append(
                tally(reference, f"{first[1]}\n{bodies}")["bigrams_found"] >= WHOLE * possible
                and len(flat(bodies)) <= MAX_EXCESS * len(flat(reference))
            )
            missed += [] if whole[-1] else [row["number"]]
        answered = sum(bool(problem[3]) for problem in problems)
        print(
            f"{place:2} {len(problems)} of {paper['problems']:.0f} problems, {answered} answered, not whole: {missed}"
        )
        for label, *parts in problems if place in options.show else ():
            print("  ", label, *(f"{part[:14]!r}…{part[-14:]!r}" if part else "-" for part in parts))
    for name, (counts, whole) in scores.items():
        print(f"{name}: {sum(counts)} of {len(counts)} counts within one, {sum(whole)} of {len(whole)} problems whole")


if __name__ == "__main__":
    main()
