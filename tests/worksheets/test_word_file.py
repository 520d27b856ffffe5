"""From problems in files to a Word file, and back."""

import io
import random
import re
from itertools import takewhile
from zipfile import ZipFile

import docx
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from kesou.search.results import StoredRange
from kesou.storage.errors import KesouError
from kesou.storage.reasons import Reason, code_of
from kesou.storage.wordings import Refusal
from kesou.worksheets.arrangement import arrange, with_problems
from kesou.worksheets.editing import swapped
from kesou.worksheets.excerpts import shortfalls
from kesou.worksheets.model import MAX_PROBLEMS, Item, Worksheet
from kesou.worksheets.renumbering import answer_sheet, blanks, edited, listed, old_marks
from kesou.worksheets.word import worksheet_docx
from support.drives import Drive, prose
from support.inked_papers import colours_in, inked_pdf, paper_with_answers, words
from support.office_files import word_file
from support.served import read, served, texts
from support.word_sample import paragraph, picture, run, table
from support.workspaces import build

FRACTION = "<m:oMath><m:f><m:num><m:r><m:t>a</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f></m:oMath>"
CLOZE = "Tom had a ___41___ dog that liked to ___42___ in the park, and it was always ___43___ to see him come home."


def half_secret():
    """Its blue half is cropped off, and its file has a note."""
    image, notes = Image.new("RGB", (80, 40), "red"), PngInfo()
    image.paste("blue", (40, 0, 80, 40))
    notes.add_text("Comment", "secret")
    image.save(stream := io.BytesIO(), "PNG", pnginfo=notes)
    return stream.getvalue()


def choice(number, seed, options):
    return [
        paragraph(f"{number}．（2024·某市·期末）（4分）{prose(seed, 1)}下列正确的是（  ）"),
        *(paragraph(f"{letter}．{option}") for letter, option in zip("ABCD", options, strict=True)),
        paragraph(f"【答案】{'ABCD'[seed % 4]}"),
        paragraph(f"【解析】{prose(seed + 100, 1)}"),
    ]


def word_paper():
    cropped = picture("image1", 60).replace("</pic:blipFill>", '<a:srcRect r="50000"/></pic:blipFill>')
    marked = run("加点", '<w:em w:val="dot"/>'), run("画线", '<w:u w:val="single"/>')
    lines = [
        *choice(11, 1, "甲乙丙丁"),
        *choice(12, 2, [prose(20 + n, 1)[:14] for n in range(4)]),
        *choice(13, 3, [prose(30 + n, 1) for n in range(4)]),
        paragraph(f"14．如图，{prose(4, 1)}求", FRACTION, "的值，并解释", *marked, "的词。"),
        paragraph(cropped),
        table(["时间", "1", "2"], ["位移", "5", "20"]),
        paragraph(f"【答案】{prose(104, 1)}"),
        paragraph("阅读下面的文字，完成15～17题。"),
        paragraph(prose(5, 6)),
        *(line for n in (15, 16, 17) for line in choice(n, n, "子丑寅卯")),
        paragraph("二、单选题"),
        paragraph(f"18．{prose(18, 1)}"),
        *(paragraph(prose(seed, 6)) for seed in (40, 41)),
        paragraph("下列正确的是（  ）"),
        *choice(18, 18, [prose(50 + n, 1) for n in range(4)])[1:],
    ]
    return word_file("".join(lines), image1=half_secret())


def cloze():
    options = (f"{n}. A. big{n}\tB. run\tC. glad\tD. old" for n in (41, 42, 43))
    return "\n".join(["完形填空", f"{CLOZE} " + "They walked a long way together every day. " * 6, *options])


def printed_group():
    lines = [prose(7, 1), prose(8, 1), "据此完成8～9题。"]
    for n in (8, 9):
        lines += f"{n}．{prose(n + 90, 1)[:12]}正确的是（  ）", "A．甲  B．乙  C．丙  D．丁"
    return inked_pdf([words("black", 60, 700 - 20 * n, line) for n, line in enumerate(lines)])


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    drive = Drive(tmp_path_factory.mktemp("word"))
    files = {
        "某校月考.docx": word_paper(),
        "完形.txt": cloze(),
        "印.pdf": paper_with_answers(),
        "组.pdf": printed_group(),
    }
    for name, content in files.items():
        drive.write(name, content)
    drive.night()
    return drive


def problems_of(drive, name):
    page = drive.library._engine.stored((drive / name).as_uri())
    return page, {each.label: each for each in page.passages if each.type == "problem"}


def picked(drive, name, *labels):
    return [problems_of(drive, name)[1][str(label)].id for label in labels]


def written(drive, ids, answers="end"):
    return drive.library.worksheet(ids, drive.root / "out.docx", "周练 <1>", answers).file.read_bytes()


def lines_of(body):
    return [(each.style.name, each.text) for each in docx.Document(io.BytesIO(body)).paragraphs if each.text]


def pictures_of(body):
    package = ZipFile(io.BytesIO(body))
    return [Image.open(package.open(name)) for name in package.namelist() if "media" in name]


def faults(drive, ids):
    engine = drive.library._engine
    entries = arrange(Worksheet(tuple(with_problems((), ids, engine.passage))), engine.passage).entries
    return [reason for entry in entries for reason in shortfalls(engine, entry)]


def test_problems_are_numbered_anew_and_options_take_the_columns_that_fit(drive):
    lines = lines_of(written(drive, picked(drive, "某校月考.docx", 13, 11, 12), "none"))
    assert lines[0] == ("Title", "周练 <1>")
    assert [text[:27] for style, text in lines if style == "题干"] == [
        f"{number}．\t{prose(seed, 1)[:24]}" for number, seed in enumerate((3, 1, 2), 1)
    ]
    assert [style[3] for style, _ in lines if "选项" in style] == list("一一一一四两两")


def test_equations_marks_tables_and_figures_are_words_own(drive):
    document = docx.Document(io.BytesIO(written(drive, picked(drive, "某校月考.docx", 14), "none")))
    assert [[cell.text for cell in row.cells] for row in document.tables[0].rows][1] == ["位移", "5", "20"]
    assert [shape.width.pt for shape in document.inline_shapes] == [60]
    assert len(document.element.xpath("//m:oMath/m:f")) == 1
    assert document.element.xpath("//w:r[w:rPr/w:em or w:rPr/w:u]/w:t/text()") == ["加点", "画线"]


def test_the_pupils_copy_holds_no_answer_source_or_hidden_pixel(drive):
    ids = picked(drive, "某校月考.docx", 11, 14) + picked(drive, "印.pdf", 1)
    secrets = [prose(101, 1), prose(104, 1), "答案", "某市", "某校月考", "细目表"]

    def leaks(body):
        package = ZipFile(io.BytesIO(body))
        everything = b"".join(map(package.read, package.namelist()))
        found = [each for each in (*secrets, "secret") if each.encode() in everything]
        return found, set().union(*map(colours_in, pictures_of(body)))

    assert leaks(written(drive, ids, "none")) == ([], {"red"})
    assert leaks(written(drive, ids, "end")) == (secrets, {"red", "green"})


def test_answers_at_the_end_have_a_table_of_keys_and_one_of_sources(drive):
    tables = docx.Document(io.BytesIO(written(drive, picked(drive, "某校月考.docx", 12, 11)))).tables
    keys, sources = ([[cell.text for cell in row.cells] for row in each.rows] for each in tables)
    assert keys == [["题号", "1", "2"], ["答案", "C", "B"]]
    assert sources[0] == ["题号", "题型", "分值", "章", "节", "来源"]
    assert sources[1][-1].endswith("某校月考 第12题（2024·某市·期末）")


def test_numbers_in_shared_text_and_blanks_follow(drive):
    ids = picked(drive, "某校月考.docx", 11, 17, 15)
    assert ("材料", "阅读下面的文字，完成2～3题。") in lines_of(written(drive, ids))
    some = picked(drive, "完形.txt", 41, 43)
    text = "\n".join(text for _, text in lines_of(written(drive, some, "none")))
    assert re.findall(r"_(\d*)_+ (?:dog|in|to)", text) == ["1", "", "2"]
    assert "2．\tA. big43\tB. run\tC. glad\tD. old" in text
    assert faults(drive, some) == [Reason.UNPICKED_BLANKS]
    assert faults(drive, ids + picked(drive, "完形.txt", 41, 42, 43)) == []


def test_a_printed_problem_loses_its_number_and_has_the_size_of_the_text(drive):
    body = written(drive, picked(drive, "印.pdf", 2), "none")
    assert ("原样图片", "1．\t") in lines_of(body)
    (shape,) = docx.Document(io.BytesIO(body)).inline_shapes
    assert shape.width.pt / 10.5 == pytest.approx(len("弹簧伸长了一厘米，求弹力。") - 0.5, abs=0.5)
    assert faults(drive, picked(drive, "印.pdf", 1, 2, 3)) == [Reason.NOT_WHOLE]  # the third has no figure


def test_the_sentence_that_names_a_printed_texts_questions_is_set_as_text(drive):
    ids = picked(drive, "组.pdf", 8, 9)
    assert ("材料", "据此完成1～2题。") in lines_of(written(drive, ids))
    assert faults(drive, ids) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("请按如下格式在答题卡的相应位置作答。", "请按如下格式作答。"),
        ("有三处需要断句，请用铅笔将答题卡上相应位置的答案标号涂黑。", "有三处需要断句，请将相应位置的答案标号涂黑。"),
        ("修改下面的文段，把结果写在答题卡上，不超过50字。", "修改下面的文段，不超过50字。"),
        ("要求：题目写在答题纸上，不少于600字。", "要求：不少于600字。"),
        ("画出电路图（画在答题卡上）。", "画出电路图。"),
        ("用铅笔涂黑两个方格。（4分）", "用铅笔涂黑两个方格。"),
    ],
)
def test_a_worksheet_speaks_of_no_answer_sheet(before, after):
    part = StoredRange("body", 0, len(before))
    assert "".join(edited([before], 0, [*answer_sheet(before, part), *old_marks(before, part)])) == after


def test_blanks_that_lost_their_underlines_and_keys_with_no_stops_are_renumbered():
    def changed(find, text):
        numbers = {old: old - 60 for old in range(61, 66)}
        return "".join(edited([text], 0, list(find(text, StoredRange("body", 0, len(text)), numbers))))

    text = "At 63 he 61 (go) to 62 shop and 63 (buy) 64 hat for 65 (he)."
    assert (
        changed(blanks, text) == "At 63 he ___1___ (go) to ___2___ shop and ___3___ (buy) ___4___ hat for ___5___ (he)."
    )
    assert changed(blanks, text[:40]) == text[:40]
    assert changed(listed, "61 went 62. a 63 bought (at 65 years) 64 a") == "1 went 2. a 3 bought (at 65 years) 4 a"


def test_a_long_problem_may_be_broken_but_not_among_its_options(drive):
    def kept(label):
        body = written(drive, picked(drive, "某校月考.docx", label, 11), "none")
        lines = docx.Document(io.BytesIO(body)).paragraphs[3:]
        return [bool(each.paragraph_format.keep_with_next) for each in takewhile(lambda p: p.text[:2] != "2．", lines)]

    assert kept(13) == [True, True, True, True, False]
    assert kept(18) == [True, False, False, False, True, True, True, False]


def test_a_worksheet_has_a_limit():
    full = Worksheet(tuple(Item((str(n),)) for n in range(MAX_PROBLEMS)))
    with pytest.raises(Refusal) as refusal:
        swapped(full, "0", ["a", "b"])
    assert code_of(refusal.value.reason) == Reason.TOO_MANY_PROBLEMS


def test_a_problem_whose_source_has_gone_is_said(drive):
    worksheet = Worksheet((Item(("0" * 16,)), Item(tuple(picked(drive, "某校月考.docx", 11)))))
    lines = lines_of(worksheet_docx(drive.library._engine, worksheet, "none"))
    assert [text[:6] for style, text in lines if style in ("提示", "题干")] == [
        "［有1道题的",
        f"1．\t{prose(1, 1)[:3]}",
    ]


def test_the_command_reads_ids_and_writes_nothing_if_one_is_unknown(drive, tmp_path):
    ids, file = picked(drive, "某校月考.docx", 11, 12), tmp_path / "练习.docx"
    with pytest.raises(Refusal, match="nonsense") as refusal:
        drive.command("worksheet", file, *ids, "nonsense")
    assert code_of(refusal.value.reason) == Reason.NO_SUCH_PASSAGES
    with pytest.raises(KesouError, match="'each'"):
        drive.command("worksheet", file, *ids, "--answers", "all")
    assert not file.exists()
    assert "2 problems" in drive.command("worksheet", file, "--title", "周练 <1>", input="\n".join(ids)).output
    assert file.read_bytes() == written(drive, ids)


def test_the_page_gives_the_same_paper(drive):
    ids = picked(drive, "某校月考.docx", 14, 11) + picked(drive, "印.pdf", 1)
    with served(drive.root) as client:
        client.post("/worksheets/basket/add", data={"id": ids})
        client.post("/worksheets/basket/describe", data={"title": "周练 <1>"})
        body = client.get("/worksheets/basket/word?answers=none").content
        page = read(client, "/worksheets/basket/print?answers=none")
        read(client, "/worksheets/nothing/word", 404)
    assert texts(page, "main h1") == ["周练 <1>"]
    assert (
        texts(page, ".number")
        == [text[:2] for _, text in lines_of(body) if text[1:3] == "．\t"]
        == ["1．", "2．", "3．"]
    )
    assert len(page.css("main img")) == len(pictures_of(body))
    assert "答案" not in page.css_first("main").text()


def test_a_worksheet_that_is_imported_gives_the_same_problems_and_answers(drive, tmp_path):
    def wording(text):
        return re.sub(r"(?m)^\d+．|（2024·某市·期末）|（\d+分）|完成.*题|\s", "", text or "")

    rng, again, engine = random.Random(0), Drive(tmp_path), drive.library._engine
    pool = [each.id for name in ("某校月考.docx", "印.pdf") for each in problems_of(drive, name)[1].values()]
    sheets = [
        Worksheet(tuple(with_problems((), rng.sample(pool, rng.randint(3, 8)), engine.passage))) for _ in range(12)
    ]
    modes = ("end", "each", "none") * 4
    for number, worksheet in enumerate(sheets):
        again.write(f"{number}.docx", worksheet_docx(engine, worksheet, modes[number]))
    again.mirror()
    build(again.root, "ocr.max_minutes=0")
    for number, worksheet in enumerate(sheets):
        page, found = problems_of(again, f"{number}.docx")
        expected = [(it.page, each) for it in arrange(worksheet, engine.passage).entries for each in it.problems]
        assert list(found) == [problem.label for _, problem in expected], page.text
        for source, problem in (pair for pair in expected if pair[0].filetype == "docx"):
            before, after = problem.passage, found[problem.label]
            assert wording(after.stem_in(page.text)) == wording(before.stem_in(source.text))
            answer = "" if modes[number] == "none" else before.answer_in(source.text)
            # The table of keys gives a choice's letter once more.
            assert re.sub("^[A-D]", "", wording(after.answer_in(page.text))) == wording(answer)
