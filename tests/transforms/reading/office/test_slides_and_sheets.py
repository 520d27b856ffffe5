import copy

import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.oxml import parse_xml

from kesou.transforms.reading.extract import read_document
from support.office_files import saved_by_libreoffice, text_of, xml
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
    shown = [("密度", 1), ("10^3\t\t50%", 1), ("习题", 3), ("第1题", 3)]
    assert placed(workbook(), "a.xlsx")[1] == [*shown, ("picture", 3), ("提示", 3)]
    shown[1] = ("103\t\t50%", 1)
    assert placed(saved_by_libreoffice("xls")[:-4], "a.et")[1] == [*shown, ("提示", 3), ("picture", None)]


def test_excel_2003_xml():
    namespace = "urn:schemas-microsoft-com:office:spreadsheet"
    row = '<Row><Cell><Data>课题</Data></Cell><Cell ss:Index="3"><Data>浮力</Data></Cell></Row>'
    book = (
        f'<Workbook xmlns="{namespace}" xmlns:ss="{namespace}"><Worksheet><Table>{row}</Table></Worksheet></Workbook>'
    )
    document, blocks = placed(f'<?xml version="1.0"?>{book}'.encode(), "a.xls")
    assert (document.filetype, blocks) == ("xls", [("课题\t\t浮力", 1)])
