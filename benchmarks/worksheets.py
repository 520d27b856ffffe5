"""Worksheets in Word: their equations, what comes back when one is read again, and speed.

python benchmarks/worksheets.py equations XSD_FOLDER DATA    DATA has teaching/papers and labelled/cls_math9.parquet
python benchmarks/worksheets.py round-trip WORKSPACE [--xsd XSD_FOLDER]
python benchmarks/worksheets.py speed WORKSPACE

equations   counts the formulas whose OMML is valid, and which the Word reader reads back to the same normal form.
round-trip  draws worksheets of ten problems from Word files, and cuts each file again. With --xsd it validates them.
speed       times thirty problems with figures through Python, the command and the page, which has drawn nothing yet.

XSD_FOLDER holds the schemas of ECMA-376, wml.xsd among them.
"""

import argparse
import io
import random
import re
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from zipfile import ZipFile

import httpx
import pyarrow.parquet as pq
from lxml import etree
from timing import kesou, serving, timed

from kesou.library import Library
from kesou.search.live import LiveEngine
from kesou.search.printed import printed
from kesou.search.results import ANSWER, STEM
from kesou.transforms.reading.extract import read_document
from kesou.transforms.reading.office.equations.omml import omml_to_tex
from kesou.transforms.segment.passages import cut_document
from kesou.transforms.text.folding import fold
from kesou.transforms.text.normal_form import exact_form
from kesou.transforms.text.problem_patterns import FIGURE_REFERENCE, POINTS, TAG
from kesou.transforms.text.tex import find_formulas
from kesou.worksheets.arrangement import arrange, with_problems
from kesou.worksheets.equations import to_omml
from kesou.worksheets.model import Worksheet
from kesou.worksheets.word import NAMESPACES, worksheet_docx

XML = "http://www.w3.org/XML/1998/namespace"
NEEDED = ("drawingml/2006/main", "drawingml/2006/picture", "wordprocessingml/2006/main")
# What a worksheet is meant to change: numbers, marks, source tags, a text's letter, its own line of instruction,
# and where on the answer sheet to write.
CHANGED = re.compile(
    rf"\A(?:阅读下面的材料，(?:在空白处\w+，)?完成第[\d～]+题。\n|[A-F]\n)+"
    r"|\A[一二三四五六七八九十]+、|在答题卡的相应位置|【解】"
    rf"|(?m:^)(?:（多选）)?\d+ ?[.．、](?:\s*{TAG})*"
    rf"|{POINTS}|（多选）"
    r"|(?<=完成|回答)(?:[下后][面列]|以下)?的?\w?[各小](?=题)|【考点】"
    r"|第?\d+(?: ?[-~～〜—–－至到、,，] ?第?\d+)* ?小?(?=题)|\d* ?[_＿]+ ?\d*|【答案】|\s"
)


def schema_in(folder: Path) -> etree.XMLSchema:
    """The standard spreads a namespace over several files, of which libxml2 would import only the first."""
    content = defaultdict(str, {XML: '<attribute name="space"/>'})
    for file in sorted(folder.resolve().glob("*.xsd")):
        if (name := etree.parse(file).getroot().get("targetNamespace", "")).endswith(NEEDED):
            content[name] += f'<include schemaLocation="{file.as_uri()}"/>'
    head, imports = '<schema xmlns="http://www.w3.org/2001/XMLSchema"', ""
    with tempfile.TemporaryDirectory() as scratch:
        for number, (name, own) in enumerate(content.items()):
            (file := Path(scratch, f"{number}.xsd")).write_text(f'{head} targetNamespace="{name}">{own}</schema>')
            imports += f'<import namespace="{name}" schemaLocation="{file.as_uri()}"/>'
        return etree.XMLSchema(etree.fromstring(f"{head}>{imports}</schema>"))


def normal(tex: str) -> str:
    return "".join(exact_form(fold(f"${tex}$")).split())


def equations(options: argparse.Namespace) -> None:
    schema, papers = schema_in(options.xsd), sorted((options.data / "teaching" / "papers").iterdir())
    sets = {
        "teaching": [read_document(paper.read_bytes(), "", paper.as_uri()).text for paper in papers],
        "cls_math9": pq.read_table(options.data / "labelled" / "cls_math9.parquet")["text"].to_pylist(),
    }
    for name, texts in sets.items():
        formulas = Counter(formula.tex for text in texts for formula in find_formulas(text))
        outcomes, distinct = Counter[str](), Counter[str]()
        for tex, count in formulas.items():
            back, outcome = "", "no equation"
            if omml := to_omml(tex):
                element = etree.fromstring(omml.replace("<m:oMath>", f"<m:oMath {NAMESPACES}>", 1))
                back = omml_to_tex(element)
                outcome = (
                    "invalid" if not schema.validate(element) else "same" if normal(back) == normal(tex) else "other"
                )
            outcomes[outcome] += count
            distinct[outcome] += 1
            if options.verbose and outcome != "same":
                print(f"{outcome}\t{count}\t{tex!r}\t{back!r}")
        for kind, counts in (("formulas", outcomes), ("distinct", distinct)):
            print(f"{name}: {counts['same'] / counts.total():.2%} of {counts.total()} {kind} pass; {dict(counts)}")


def problems_in(library: Library, filetypes: tuple[str, ...]) -> list[str]:
    query = "SELECT id FROM passages JOIN pages USING (url) WHERE type = 'problem' AND filetype IN ? ORDER BY id"
    return [each for (each,) in library.sql(query, [filetypes]).fetchall()]


def wording(text: str) -> str:
    return "".join(exact_form(fold(CHANGED.sub("", text))).split())


def round_trip(options: argparse.Namespace) -> None:
    library, rng, counts = Library(options.workspace), random.Random(options.seed), Counter[str]()
    engine, schema = LiveEngine(library.workspace).current(), options.xsd and schema_in(options.xsd)
    every = problems_in(library, ("doc", "docx"))
    for turn in range(options.worksheets):
        worksheet = Worksheet(tuple(with_problems((), rng.sample(every, 10), engine.passage)))
        body = worksheet_docx(engine, worksheet, answers := ("end", "each", "none")[turn % 3])
        for part in ("document", "styles", "footer") if schema else ():
            schema.assertValid(etree.fromstring(ZipFile(io.BytesIO(body)).read(f"word/{part}.xml")))
        document = read_document(body, "", "file:///练习.docx")
        found = {each.label: each for each in cut_document(document.text, document.spans, "docx").passages}
        for entry in arrange(worksheet, engine.passage).entries:
            for problem in entry.problems:
                passage, ranges = problem.passage, found[problem.label].ranges if problem.label in found else ()
                joined = passage.joined_answer and passage.joined_answer.text
                answer = "" if answers == "none" else passage.answer_in(entry.page.text) or joined or ""
                for name, roles, before in (
                    ("stems", STEM, passage.stem_in(entry.page.text)),
                    ("answers", ANSWER, answer),
                ):
                    after = wording("\n".join(document.text[r.start : r.end] for r in ranges if r.role in roles))
                    # The table of keys adds a choice's letters to its answer.
                    keys = "[a-g]*" if name == "answers" and before else ""
                    is_same = bool(re.fullmatch(keys + re.escape(wording(before)), after))
                    counts[name] += is_same
                    if options.verbose and not is_same:
                        print(turn, answers, problem.label, passage.id, name, f"\n  {wording(before)}\n  {after}")
                counts["problems"] += 1
    print(dict(counts))


def speed(options: argparse.Namespace) -> None:
    library = Library(options.workspace)
    engine, file = LiveEngine(library.workspace).current(), Path(tempfile.mkdtemp(), "练习.docx")

    def has_figure(passage_id: str) -> bool:
        page, passage = engine.passage(passage_id)
        if ink := printed(page, ranges := [each for each in passage.ranges if each.role in STEM]):
            return bool(FIGURE_REFERENCE.search(passage.stem_in(page.text))) and ink.has_figure()
        return any(span.picture and r.start <= span.start <= r.end for span in page.spans for r in ranges)

    for kind, filetypes in (("Word", ("doc", "docx")), ("PDF", ("pdf",))):
        ids = random.Random(options.seed).sample(list(filter(has_figure, problems_in(library, filetypes))), 30)
        command = kesou("worksheet", file, *ids, "--answers", options.answers, "-w", options.workspace)
        timed(command)  # so that the figures are screened, as a build leaves them
        taken = timed(command)
        print(f"{kind}, the command: {taken.seconds:.2f} s, {taken.cpu_seconds:.2f} CPU-s")
        started = time.perf_counter()
        library.worksheet(ids, file, answers=options.answers)
        print(f"{kind}, Python: {time.perf_counter() - started:.2f} s")
        with serving(options.workspace) as (address, _), httpx.Client(base_url=address, trust_env=False) as client:
            client.post("/worksheets/basket/finish")
            client.post("/worksheets/basket/add", data={"id": ids})
            answer = client.get("/worksheets/basket/word", params={"answers": options.answers}, timeout=60)
            print(f"{kind}, the page: {answer.raise_for_status().elapsed.total_seconds():.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for measure, paths in ((equations, ("xsd", "data")), (round_trip, ("workspace", "--xsd")), (speed, ("workspace",))):
        command = commands.add_parser(measure.__name__.replace("_", "-"))
        command.set_defaults(measure=measure)
        for name in paths:
            command.add_argument(name, type=Path)
        command.add_argument("--seed", type=int, default=0)
        command.add_argument("--worksheets", type=int, default=30)
        command.add_argument("--answers", default="end")
        command.add_argument("--verbose", action="store_true", help="print what fails")
    options = parser.parse_args()
    options.measure(options)


if __name__ == "__main__":
    main()
