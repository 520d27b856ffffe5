"""A school's start: a folder of Word papers and a syllabus, with no site and no samples."""

import csv
import json
import random
import shutil
from statistics import fmean
from urllib.parse import unquote

import pytest
from typer.testing import CliRunner

import kesou
from kesou.cli import app
from kesou.courses import full_training_set
from kesou.inputs.packs import PACKS
from kesou.storage.workspace import Workspace
from support.sample_files import docx_file
from support.workspaces import build

with (PACKS / "senior-math" / "samples-problems.csv").open(encoding="utf-8") as table:
    PROBLEMS = {row["text"]: row["chapter"] for row in csv.DictReader(table)}
PAPERS = 10


def write_paper(file, problems):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(docx_file(*(f"{number}. {text}" for number, text in enumerate(problems, 1))))


def run(root, *arguments):
    return CliRunner().invoke(app, [*map(str, arguments), "-w", str(root)], catch_exceptions=False).stdout


def rows(root, query):
    return kesou.open(root).sql(query).fetchall()


def filing(root):
    return rows(root, "SELECT url, number, chapter, section FROM passages ORDER BY ALL")


def learned(root):
    return json.loads((root / "courses" / "数学" / "learned.json").read_text("utf-8"))["samples"]


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    root, texts = tmp_path_factory.mktemp("school"), random.Random(0).sample(list(PROBLEMS), len(PROBLEMS))
    for number in range(PAPERS):
        write_paper(root / "drive" / ("高一", "高二")[number % 2] / f"{number}.docx", texts[number::PAPERS])
    (root / "courses" / "数学").mkdir(parents=True)
    shutil.copy(PACKS / "senior-math" / "syllabus.txt", root / "courses" / "数学")
    kesou.import_paths(root, [root / "drive"])
    build(root)
    shutil.copytree(root, root.with_name("school-at-first"))
    return root


@pytest.fixture
def root(started):
    """Restored in place after each test, since the files' addresses hold its path."""
    yield started
    shutil.rmtree(started)
    shutil.copytree(started.with_name("school-at-first"), started)


def test_one_build_files_each_problem_and_each_paper_by_its_problems(root):
    found = rows(root, "SELECT text, chapter FROM passages WHERE type = 'problem'")
    assert len(found) > 0.95 * len(PROBLEMS)
    assert fmean(PROBLEMS.get(text.partition(" ")[2]) == chapter for text, chapter in found) > 0.7
    for kind, grade, chapters, shares in rows(root, "SELECT kind, grade, chapters, chapter_shares FROM pages"):
        assert (kind, grade[0]) == ("试题", "高")
        assert len(chapters) == len(shares) > 3 and 0.8 < sum(shares) < 1.01


def test_evaluate_shows_what_was_chosen(root):
    chosen = json.loads(run(root, "evaluate", "--json"))["learned"]
    assert [(c["chapter"], c["url"], c["passage"]) for c in chosen] == [
        (sample["chapter"], sample["url"], sample["passage"]) for sample in learned(root)
    ]
    assert "Samples learned from the library" in run(root, "evaluate")


def test_a_new_paper_moves_no_other_and_a_fresh_build_agrees(root):
    before, samples = filing(root), learned(root)
    write_paper(root / "drive" / "新.docx", [f"{text}请写出过程。" for text in list(PROBLEMS)[::20]])
    kesou.import_paths(root, [root / "drive"])
    assert build(root)["classify"].worked == 1
    after = filing(root)
    assert set(before) < set(after) and learned(root) == samples
    build(root, fresh=True)
    assert filing(root) == after


def test_a_new_syllabus_is_learned_afresh(root):
    (root / "courses" / "数学" / "syllabus.txt").write_text("一、数列\n二、复数", "utf-8")
    build(root)
    assert {sample["chapter"] for sample in learned(root)} == {"数列", "复数"}


def test_a_denied_paper_teaches_no_more(root):
    url = learned(root)[0]["url"]
    run(root, "deny", url)
    build(root)
    assert url not in {sample["url"] for sample in learned(root)}


def test_a_folder_a_pattern_and_a_passage_are_labelled_and_the_narrowest_wins(root):
    paper = (root / "drive" / "高一" / "0.docx").as_uri()
    run(root, "label", root / "drive", "统计")
    run(root, "label", "*/高一/*", "数列")
    run(root, "label", paper, "函数", "--passage", 2)
    tallies = build(root)
    assert tallies["relevance"].worked == 0
    for url, number, chapter, _ in filing(root):
        assert chapter == ("函数" if (url, number) == (paper, 2) else "数列" if "高一" in unquote(url) else "统计")
    corrected = filing(root)
    build(root, fresh=True)
    assert filing(root) == corrected


def test_a_passage_s_correction_follows_its_problem_through_edits(root):
    paper, (new, *problems) = root / "drive" / "新.docx", [text for text in PROBLEMS if PROBLEMS[text] == "数列"][:6]

    def chapters_with(texts):
        write_paper(paper, texts)
        kesou.import_paths(root, [root / "drive"])
        build(root)
        return [chapter for url, _, chapter, _ in filing(root) if url == paper.as_uri()]

    chapters_with(problems)
    run(root, "label", paper.as_uri(), "统计", "--passage", 2)
    assert chapters_with([new, *problems]) == ["数列", "数列", "统计", "数列", "数列", "数列"]
    run(root, "label", paper.as_uri(), "函数", "--passage", 2)
    assert chapters_with([problems[1] + "请作答。", problems[0], *problems[2:]]) == ["统计", "函数", *["数列"] * 3]
    assert chapters_with([new, *problems[2:]]) == ["数列"] * 4


def test_a_renamed_paper_keeps_its_corrections_and_stays_a_sample(root):
    old = root / "drive" / "高一" / "0.docx"
    new = old.rename(old.with_name("期中.docx"))
    number = next(sample["passage"] for sample in learned(root) if sample["url"] == old.as_uri())
    count = sum(sample["url"] == old.as_uri() for sample in learned(root))
    run(root, "label", old.as_uri(), "统计", "--passage", number)
    kesou.import_paths(root, [root / "drive"])
    build(root)
    assert (new.as_uri(), number, "统计") in [row[:3] for row in filing(root)]
    samples = full_training_set(Workspace.open(root)).chapters
    assert [s.chapter for s in samples if s.name.endswith(f"{new.as_uri()}, passage {number}")] == ["统计"]
    assert sum(sample["url"] == new.as_uri() for sample in learned(root)) == count - 1


def test_a_syllabus_leaves_the_drive_s_other_subjects_alone(root):
    physics = [
        "质量为2kg的物块在水平拉力作用下由静止开始运动，动摩擦因数为0.2，求它的加速度。",
        "带电粒子垂直进入匀强磁场，求它做圆周运动的半径和周期。",
        "电源的电动势为6V，内阻为1Ω，求通过电阻的电流和路端电压。",
    ]
    write_paper(root / "drive" / "别的.docx", physics)
    (root / "courses" / "数学" / "learned.json").unlink()
    kesou.import_paths(root, [root / "drive"])
    build(root)
    url = (root / "drive" / "别的.docx").as_uri()
    assert [chapter for own, _, chapter, _ in filing(root) if own == url] == [None] * 3
    assert url not in {sample["url"] for sample in learned(root)}
