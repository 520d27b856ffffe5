import copy
import io
import re
import struct
import zipfile

import pptx
import pytest
import xlsxwriter
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.oxml import parse_xml

from kesou.transforms.reading.blocks import Cell, Run, Style
from kesou.transforms.reading.extract import read_document
from kesou.transforms.reading.office.compound_file import open_compound_file, with_one_stream
from kesou.transforms.reading.office.office_file import read_office
from support.office_files import png, saved_by_libreoffice, text_of, xml, zipped
from support.sample_files import saved
from support.slide_sample import TEXT, add_formula, add_text, box, presentation, workbook
from support.word_sample import OMML


def placed(body, name):
    document = read_document(body, "", f"file:///drive/{name}", origin="import")
    return document, [(block.text or block.type, block.page) for block in document.blocks()]


def blank_slide():
    slides = pptx.Presentation()
    return slides, slides.slides.add_slide(slides.slide_layouts[6])


@pytest.mark.parametrize(
    "make", [lambda: saved(presentation()), lambda: saved_by_libreoffice("ppt")], ids=["pptx", "ppt"]
)
def test_slides_are_read_in_the_order_that_they_show(make):
    document, blocks = placed(make(), "a.dps")
    assert (document.title, document.text, document.unread) == ("物质波", TEXT, 1)
    assert blocks[-3:] == [("先提问", 1), ("⟦页面⟧", 2), ("picture", 2)]


def test_a_blank_after_a_space_stays_a_blank_in_a_text_with_line_breaks():
    slides, slide = blank_slide()
    paragraph = add_text(slide, "填空\vIt is ", 50, 50, 600, 60).paragraphs[0]
    blank = paragraph.add_run()
    blank.text, blank.font.underline = " " * 8, True
    paragraph.add_run().text = "now"
    assert text_of(saved(slides)) == "填空\nIt is ____now"


def test_a_formula_that_is_over_no_gap_has_a_line_of_its_own():
    slides, slide = blank_slide()
    add_text(slide, "答案（    ）", 50, 50, 600, 30)
    add_formula(slide, "x=1", 50, 200, 40, 20)
    assert text_of(saved(slides)) == "答案（ ）\n$x=1$"


def test_a_formula_follows_its_options_letter():
    slides, slide = blank_slide()
    add_text(slide, "A.1          B.    ", 50, 50, 600, 30)
    add_formula(slide, "2x", 130, 55, 30, 20)
    assert text_of(saved(slides)) == "A.1 B.$2x$"


def test_a_diagrams_labels_stay_in_the_order_of_drawing():
    slides, slide = blank_slide()
    for label, left, top in (("蒸发", 50, 300), ("凝结", 200, 100), ("降水", 400, 200)):
        add_text(slide, label, left, top, 60, 30)
    add_text(slide, "水循环包括下面这三个主要的环节", 50, 20, 600, 30)
    assert text_of(saved(slides)).split()[1:] == ["蒸发", "凝结", "降水"]


def test_a_floating_answer_does_not_part_a_question_from_its_figure():
    slides, slide = blank_slide()
    add_text(slide, question := "如图，卫星绕地球运动，正确的是（ ）", 50, 50, 600, 30)
    add_text(slide, "B", 400, 55, 30, 30)
    slide.shapes.add_picture(io.BytesIO(png()), *box(400, 150, 99, 99))
    assert placed(saved(slides), "a.pptx")[1] == [(question, 1), ("picture", 1), ("B", 1)]


def test_a_line_wrapped_by_hand_is_joined():
    slides, slide = blank_slide()
    add_text(slide, "任何运动着的物体都有一\v种波\v短行", 50, 50, 200, 90)
    assert text_of(saved(slides)) == "任何运动着的物体都有一种波\n短行"


def test_equations_and_charts_are_read_and_footers_are_not():
    slides, slide = blank_slide()
    add_text(slide, "求", 50, 20, 600, 30).paragraphs[0]._p.append(parse_xml(xml("a14:m", OMML)))
    data = CategoryChartData()
    data.categories = ["一月", "二月"]
    data.add_series("降水", [4.4000000000000004, 7])
    chart = slide.shapes.add_chart(XL_CHART_TYPE.LINE, *box(50, 99, 300, 300), data).chart
    chart.chart_title.text_frame.text = "气候"
    for footer in slides.slide_layouts[6].placeholders:
        footer.text = "页脚"
        slide.shapes._spTree.append(copy.deepcopy(footer._element))
    assert text_of(saved(slides)) == "求$\\dot{x}+y$\n气候\n\t一月\t二月\n降水\t4.4\t7"


def test_a_workbook_is_read_sheet_by_sheet():
    shown = [("密度", 1), ("10^3\t\t50%", 1), ("9月1日", 1), ("习题", 3), ("第1题", 3)]
    assert placed(workbook(), "a.xlsx")[1] == [*shown, ("picture", 3), ("提示", 3)]
    assert placed(saved_by_libreoffice("xls")[:-4], "a.et")[1] == [*shown, ("提示", 3), ("picture", None)]


def test_dates_and_times_read_as_excel_shows_them():
    day, evening = 45901, 45901 + 20.5 / 24
    cells = [(day, 58), (day, 31), (day, 57), (0.354166, 32), (evening, 34), (0.354166, 20), (day, "yyyy/mm/dd aaaa")]
    cells += [
        (day, '[DBNum1][$-804]m"月"d"日";@'),
        (evening, "d-mmm h:mm AM/PM"),
        (1.5, '0.0"days"'),
        (-1e9, 31),
        ("待定", 31),
    ]
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for row, (cell, code) in enumerate(cells):
            sheet.write(row, 0, cell, book.add_format({"num_format": code}))
    parts = {name: zipfile.ZipFile(stream).read(name) for name in zipfile.ZipFile(stream).namelist()}
    # Excel writes no code for a built-in format.
    parts["xl/styles.xml"] = re.sub(rb'<numFmt numFmtId="\d\d" [^>]*>', b"", parts["xl/styles.xml"])
    assert text_of(zipped(parts)).split("\n") == [
        *("9月1日", "2025年9月1日", "2025年9月", "8时30分", "下午8时30分", "8:30", "2025/09/01 星期一"),
        *("九月一日", "1-Sep 8:30 PM", "1.5days", "-1000000000", "待定"),
    ]


def test_an_old_workbook_has_the_built_in_formats_too():
    stream = open_compound_file(saved_by_libreoffice("xls")).stream("Workbook")
    number = stream[stream.index("月".encode("utf-16-le")) - 9 :][:2]
    style = re.compile(b"(\xe0\0\x14\0..)" + re.escape(number), re.S)
    stream = style.sub(lambda found: found[1] + struct.pack("<H", 31), stream)
    assert "\n2025年9月1日\n" in text_of(with_one_stream("Workbook", stream))


def test_inline_strings_keep_their_scripts_and_merged_cells_their_spans():
    with xlsxwriter.Workbook(stream := io.BytesIO(), {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_rich_string(0, 0, "10", book.add_format({"font_script": 1}), "3")
        sheet.merge_range(0, 1, 0, 2, "x^2 $a$", book.add_format())
    [row] = read_office(stream.getvalue()).blocks()
    assert row.cells == (Cell(("10", Run("3", Style.SUPERSCRIPT))), Cell(("x^2 $a$",), 2), Cell(columns=0))


def test_word_cards_in_titles_are_the_deck_s_text():
    slides = pptx.Presentation()
    for word in ("apple", "苹果"):
        slides.slides.add_slide(slides.slide_layouts[5]).shapes.title.text = word
    document, blocks = placed(saved(slides), "单词卡.pptx")
    assert (document.state, blocks) == (None, [("apple", 1), ("苹果", 2)])


def test_excel_2003_xml():
    namespace = "urn:schemas-microsoft-com:office:spreadsheet"
    row = '<Row><Cell><Data>课题</Data></Cell><Cell ss:Index="3"><Data>浮力</Data></Cell></Row>'
    book = (
        f'<Workbook xmlns="{namespace}" xmlns:ss="{namespace}"><Worksheet><Table>{row}</Table></Worksheet></Workbook>'
    )
    document, blocks = placed(f'<?xml version="1.0"?>{book}'.encode(), "a.xls")
    assert (document.filetype, blocks) == ("xls", [("课题\t\t浮力", 1)])
