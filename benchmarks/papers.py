"""Formulas in exam papers: how many are decoded and drawn, their structure, text recall, and speed against markitdown.

python benchmarks/papers.py DATA/teaching [--markitdown PYTHON] [--show]

The folder's score.py needs rapidfuzz. PYTHON is an interpreter that has markitdown[docx,pptx,pdf]. Every third paper
and object was held out during development.
"""

import argparse
import html
import re
import runpy
import subprocess
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path
from unittest.mock import patch

import pyarrow.parquet as pq
from extraction import cpu_seconds
from lxml import etree

from kesou.search.mathml import to_mathml
from kesou.transforms.reading.blocks import UNREAD_CHARACTER, UNREAD_FORMULA
from kesou.transforms.reading.extract import read_document
from kesou.transforms.reading.office.composer import Composer
from kesou.transforms.reading.office.compound_file import open_compound_file
from kesou.transforms.reading.office.equations.mtef import mtef_to_tex
from kesou.transforms.reading.office.office_file import read_office
from kesou.transforms.text.tex import find_formulas

SPEED_ROUNDS = 5
# Its imports and its first file are not timed.
MARKITDOWN = """
import sys, time, markitdown
reader = markitdown.MarkItDown()
reader.convert(sys.argv[1])
started = time.process_time()
for file in sys.argv[1:]:
    reader.convert(file)
print(time.process_time() - started)
"""

# Structure is compared as text: characters, and each layout's name with its parts in brackets.
LOOK_ALIKES = str.maketrans("−–⋅∙∆△′∼⩽⩾∣‾―ˆ˜\u20d7⋃⋂〈〉⏜", "--··ΔΔ'~≤≥|¯¯^~→∪∩⟨⟩⌢", "\u2061\u2062\u2063\u200b")
SCRIPTS = {"msub": "_", "msup": "^", "msubsup": "_^", "munder": "_", "mover": "^", "munderover": "_^"}


def groups(number: int) -> tuple[str, str]:
    return "all", "held out" if number % 3 == 0 else "development"


def characters(text: str | None) -> str:
    text = unicodedata.normalize("NFKC", (text or "").translate(LOOK_ALIKES)).translate(LOOK_ALIKES)
    return "".join(text.split())


def scripted(base: str, marks: str, scripts: list[str]) -> str:
    """Primes count as characters, since MathML and OMML disagree on whether they are raised."""
    pairs = sorted(zip(marks, scripts, strict=False), key=lambda pair: bool(pair[1].strip("'")))
    return base + "".join(f"{mark}⟮{script}⟯" if script.strip("'") else script for mark, script in pairs)


def table(rows: list[list[str]]) -> str:
    rows = [row for row in rows if any(row)]
    lines = ["┆".join(row) for row in rows]
    return f"table⟮{'┊'.join(lines)}⟯" if sum(map(len, rows)) > 1 else "".join(lines)


def mathml_structure(element: etree._Element) -> str:
    name = etree.QName(element).localname
    if name in ("annotation", "mphantom"):
        return ""
    members = list(element.iterchildren("{*}*"))
    parts = list(map(mathml_structure, members))
    if name in SCRIPTS:
        return scripted(parts[0], SCRIPTS[name], parts[1:])
    if name == "mmultiscripts":
        names = [etree.QName(member).localname for member in members]
        split = names.index("mprescripts") if "mprescripts" in names else len(names)
        return scripted(scripted("", "_^", parts[split + 1 :]) + parts[0], "_^", parts[1:split])
    if name == "mfrac":
        return "/".join(parts) if element.get("bevelled") else f"fraction⟮{'┊'.join(parts)}⟯"
    if name in ("msqrt", "mroot"):
        return f"root⟮{'┊'.join(parts) if name == 'mroot' else ''.join(parts)}⟯"
    if name == "mtable":
        return table([list(map(mathml_structure, row.iterchildren("{*}mtd"))) for row in members])
    if name == "menclose":
        return f"enclosed⟮{''.join(parts)}⟯"
    return "".join(parts) if members else characters(element.text)


def omml_structure(element: etree._Element | None) -> str:
    if element is None or (name := etree.QName(element).localname).endswith("Pr"):
        return ""

    def part(name: str) -> str:
        return omml_structure(element.find(f"{{*}}{name}"))

    def setting(key: str, default: str) -> str:
        found = element.find(f"{{*}}{name}Pr/{{*}}{key}")
        return default if found is None else characters("".join(found.attrib.values()))

    match name:
        case "t":
            return characters(element.text)
        case "sSub" | "sSup" | "sSubSup":
            return scripted(part("e"), "_^", [part("sub"), part("sup")])
        case "sPre" | "nary":
            return scripted(setting("chr", "∫") * (name == "nary"), "_^", [part("sub"), part("sup")]) + part("e")
        case "limLow" | "limUpp":
            return scripted(part("e"), "_" if name == "limLow" else "^", [part("lim")])
        case "acc" | "bar":
            mark = "^" if name == "acc" or setting("pos", "bot") == "top" else "_"
            return scripted(part("e"), mark, [setting("chr", "^") if name == "acc" else characters("¯")])
        case "groupChr":
            return scripted(setting("chr", "⏟"), "_" if setting("pos", "bot") == "top" else "^", [part("e")])
        case "f":
            return f"fraction⟮{part('num')}┊{part('den')}⟯"
        case "rad":
            return f"root⟮{'┊'.join(filter(None, (part('e'), part('deg'))))}⟯"
        case "d":
            inside = setting("sepChr", "|").join(map(omml_structure, element.iterchildren("{*}e")))
            return setting("begChr", "(") + inside + setting("endChr", ")")
        case "eqArr":
            return table([[omml_structure(row).replace("&", "")] for row in element.iterchildren("{*}e")])
        case "m":
            return table([list(map(omml_structure, row.iterchildren("{*}e"))) for row in element.iterchildren("{*}mr")])
    return "".join(map(omml_structure, element.iterchildren("{*}*")))


def skeleton(structure: str) -> str:
    """The layouts, with the letters and digits in their slots. Other symbols have too many spellings."""
    return re.sub(r"[^A-Za-z0-9一-鿿⟮⟯┊┆_^]|[_^](?!⟮)", "", structure)


def measure_structure(file: Path, show: bool) -> None:
    same = defaultdict(list)
    for number, row in enumerate(pq.read_table(file).to_pylist()):
        tex = mtef_to_tex(open_compound_file(row["ole"]).stream("Equation Native")[28:])
        drawn = to_mathml(tex) if tex else None
        found = mathml_structure(etree.fromstring(drawn)) if drawn else tex
        reference = re.sub(r"&[a-zA-Z]{4,};", lambda entity: html.escape(html.unescape(entity[0])), row["expected"])
        root = etree.fromstring(reference.encode())
        wanted = omml_structure(root) if row["format"] == "omml" else mathml_structure(root)
        for group in (*groups(number), row["format"]):
            same[group].append((skeleton(found or "") == skeleton(wanted), found == wanted))
        if show and found != wanted and "development" in groups(number):
            print(f"{row['name']}: {tex}\n  found  {found}\n  wanted {wanted}")
    for group, results in same.items():
        structure, everything = map(sum, zip(*results, strict=True))
        print(
            f"{group}: of {len(results)} objects {structure} have the same structure, {everything} all the same symbols"
        )


def measure_objects(papers: list[Path], objects: dict[str, int]) -> None:
    """To count the objects alone, a first reading has Word's own equations and all pictures switched off."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for number, paper in enumerate(papers):
        if not objects[paper.name]:
            continue
        with (
            patch.object(Composer, "write_formula", autospec=True) as written,
            patch("kesou.transforms.reading.office.docx_reader.omml_to_tex", return_value=None),
            patch.object(Composer, "add_picture"),
        ):
            read_office(paper.read_bytes())
        decoded = [tex for call in written.call_args_list if (tex := call.args[1]) is not None]
        text = read_document(paper.read_bytes(), "", paper.as_uri()).text
        formulas = [formula.tex for formula in find_formulas(text)]
        for group in groups(number):
            counts[group].update(
                objects=objects[paper.name],
                decoded=sum(UNREAD_CHARACTER not in tex for tex in decoded),
                marked=text.count(UNREAD_FORMULA),
                formulas=text.count("$") // 2,
                drawn=sum(map(is_drawn, formulas)),
            )
    for group, count in counts.items():
        print(f"{group}: {count['decoded']} of {count['objects']} MathType objects decoded, {count['marked']} marked")
        print(f"{group}: {count['drawn']} of {count['formulas']} formulas of all kinds drawn")


def is_drawn(tex: str) -> bool:
    """The converter shows a command that it does not know as it is written."""
    mathml = to_mathml(tex)
    return mathml is not None and not re.search(r"\\[a-zA-Z]", mathml)


def measure_recall(folder: Path, papers: list[Path], objects: dict[str, int]) -> None:
    tally_problem = runpy.run_path(str(folder / "score.py"))["tally_problem"]
    problems = pq.read_table(folder / "papers" / "problems.parquet").to_pylist()
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for number, paper in enumerate(papers):
        text = read_document(paper.read_bytes(), "", paper.as_uri()).text
        for problem in problems:
            if problem["file"] == paper.name and objects[paper.name]:
                for group in groups(number):
                    tallies[group].update(tally_problem(problem["reference"], text))
    for group, tally in tallies.items():
        bigrams, formulas = (tally[f"{unit}_found"] / tally[unit] for unit in ("bigrams", "formulas"))
        print(f"recall in MathType papers, {group}: bigrams {bigrams:.3f}, whole formulas {formulas:.3f}")


def measure_speed(papers: list[Path], markitdown: str | None) -> None:
    files = sorted((paper for paper in papers if paper.suffix != ".doc"), key=lambda paper: paper.stat().st_size)
    bodies = [file.read_bytes() for file in files]

    def seconds(bodies: list[bytes]) -> float:
        return cpu_seconds(lambda: [read_document(body, "", "http://a.test/") for body in bodies])

    # As for the peer, starting and importing are not timed.
    ours = (seconds(bodies * (SPEED_ROUNDS + 1)) - seconds(bodies)) / SPEED_ROUNDS
    print(f"{len(files)} docx, pptx and PDF files: {ours:.2f} CPU-seconds")
    if markitdown:
        theirs = float(subprocess.run([markitdown, "-c", MARKITDOWN, *files], capture_output=True, check=True).stdout)
        print(f"markitdown: {theirs:.2f} CPU-seconds, {theirs / ours:.1f} times as long")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("teaching", type=Path, help="the folder with papers/, mtef.parquet and score.py")
    parser.add_argument("--markitdown", metavar="PYTHON")
    parser.add_argument("--show", action="store_true", help="print the development objects whose structure differs")
    arguments = parser.parse_args()
    folder = arguments.teaching.resolve()
    listing = pq.read_table(folder / "papers" / "files.parquet").to_pylist()
    objects = {row["file"]: row["mathtype_objects"] for row in listing}
    papers = [folder / "papers" / name for name in sorted(objects)]
    measure_structure(folder / "mtef.parquet", arguments.show)
    measure_objects(papers, objects)
    measure_recall(folder, papers, objects)
    measure_speed(papers, arguments.markitdown)
