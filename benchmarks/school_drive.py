"""A school's drive of recombined papers: the time and memory of its first night, and of one with ten new files.

school_drive.py SOURCE NEW_FOLDER [--papers 5000]

SOURCE is a built workspace of real papers. Each new paper is a Word file with 20 of its problems in one subject, and
their answers. Half of them have other numbers, and the rest recur in many papers. The files hold text and TeX, and no
pictures, so real ones take longer to read. `interfaces.py NEW_FOLDER/workspace` then times the requests.
"""

import argparse
import random
import re
import sys
from collections import defaultdict
from html import escape
from pathlib import Path

from timing import kesou, prefect_server, timed

from kesou.library import Library

# The root comes first, or tests/kesou would be taken for the package.
sys.path += [str(Path(__file__).parents[1] / folder) for folder in (".", "tests")]
from support.office_files import word_file

PROBLEMS, FOLDERS = 20, 40
NUMBER = re.compile(r"(?<![\d(（^_])[2-9](?![\d)）．.])")
LABEL = re.compile(r"^\s*\d+\s*[．.、]")


def write_papers(source: Path, drive: Path, numbers: range) -> None:
    by_subject = defaultdict(list)
    query = "SELECT subject, stem, answer FROM passages WHERE type = 'problem' AND group_id IS NULL ORDER BY id"
    for subject, stem, answer in Library(source).sql(query).fetchall():
        by_subject[subject].append((LABEL.sub("", stem), LABEL.sub("", answer or "")))
    subjects = [name for name, own in by_subject.items() if name and len(own) >= 2 * PROBLEMS]
    for number in numbers:
        rng = random.Random(number)
        (subject,) = rng.choices(subjects, [len(by_subject[name]) for name in subjects])
        lines = [title := f"{rng.randrange(2015, 2027)}年高二{subject}{rng.choice(['期中', '期末', '周练'])}{number}"]
        for label, (stem, answer) in enumerate(rng.sample(by_subject[subject], PROBLEMS), 1):
            varied = NUMBER.sub(lambda _, rng=rng: str(rng.randrange(2, 99)), stem) if label % 2 else stem
            lines += f"{label}．{varied}\n{answer}".splitlines()
        body = "".join(f'<w:p><w:r><w:t xml:space="preserve">{escape(line)}</w:t></w:r></w:p>' for line in lines)
        (folder := drive / subject / f"夹{number % FOLDERS}").mkdir(parents=True, exist_ok=True)
        (folder / f"{title}.docx").write_bytes(word_file(body))


def time_command(name: str, *arguments: object) -> str:
    taken = timed(kesou(*arguments))
    print(f"{name}: {taken.seconds:.1f} s, {taken.megabytes:.0f} MiB", flush=True)
    return taken.output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--papers", type=int, default=5000)
    options = parser.parse_args()
    drive, workspace = options.folder / "共享", options.folder / "workspace"
    write_papers(options.source, drive, range(options.papers))
    timed(kesou("init", workspace, "--course", "senior"))
    with prefect_server():
        time_command("import", "import", drive, "-w", workspace)
        output = time_command("first build", "build", "-w", workspace)
        print(output[output.rfind("stage ") :])
        write_papers(options.source, drive, range(options.papers, options.papers + 10))
        time_command("import of ten more", "import", drive, "-w", workspace)
        output = time_command("their build", "build", "-w", workspace)
        print(output[output.rfind("stage ") :])


if __name__ == "__main__":
    main()
