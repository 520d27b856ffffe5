"""A presentation and a workbook with one of everything."""

import io

import pptx
import xlsxwriter
from pptx.oxml import parse_xml
from pptx.util import Pt

from support.office_files import Mtef, equation_object, png, xml

MTEF = Mtef()


def box(*points):
    return map(Pt, points)


def add_text(slide, text, *points):
    frame = slide.shapes.add_textbox(*box(*points)).text_frame
    frame.text, frame.word_wrap = text, True
    return frame


def add_formula(slide, content, *points):
    data, preview = io.BytesIO(equation_object(MTEF.equation(content))), io.BytesIO(png())
    slide.shapes.add_ole_object(data, "Equation.DSMT4", *box(*points), preview)


def presentation():
    slides = pptx.Presentation()
    slide = slides.slides.add_slide(slides.slide_layouts[5])
    add_text(slide, "末行", 50, 450, 600, 30)
    add_text(slide, "波长为    或    ，其中", 50, 150, 600, 30)
    add_formula(slide, MTEF.template(11, 0, "h", "mv"), 165, 145, 30, 40)
    add_formula(slide, MTEF.template(11, 0, "h", "p"), 112, 145, 30, 40)
    raised = add_text(slide, "10", 50, 200, 600, 30).paragraphs[0].add_run()
    raised.text = "3"
    raised.font._element.set("baseline", "30000")
    for paragraph in add_text(slide, "观察\n记录", 50, 250, 600, 60).paragraphs:
        paragraph._p.get_or_add_pPr().append(
            parse_xml(xml("a:buAutoNum", "").replace(">", ' type="alphaUcPeriod">', 1))
        )
    table = slide.shapes.add_table(2, 2, *box(50, 330, 400, 80)).table
    for cell, text in zip(table.iter_cells(), "甲乙丙丁", strict=True):
        cell.text = text
    slide.shapes.title.text = "物质波"
    slide.notes_slide.notes_text_frame.text = "先提问"
    slides.slides.add_slide(slides.slide_layouts[6]).shapes.add_picture(io.BytesIO(png("blue")), *box(0, 0, 720, 540))
    return slides


def workbook():
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        sheet = book.add_worksheet("密度")
        sheet.write_rich_string(0, 0, "10", book.add_format({"font_script": 1}), "3")
        sheet.write(0, 2, 0.5, book.add_format({"num_format": "0%"}))
        sheet.merge_range(1, 0, 1, 1, "", book.add_format())
        sheet.write(1, 0, 45901, book.add_format({"num_format": 'm"月"d"日"'}))
        book.add_worksheet("隐藏").hide()
        book.get_worksheet_by_name("隐藏").write(0, 0, "不显示")
        sheet = book.add_worksheet("习题")
        sheet.write(0, 0, "第1题")
        sheet.insert_textbox(2, 2, "提示")
        sheet.insert_image(9, 2, "a.png", {"image_data": io.BytesIO(png())})
    return stream.getvalue()


TEXT = (
    "物质波\n波长为$\\frac{h}{p}$或$\\frac{h}{mv}$，其中\n10^3\nA. 观察\nB. 记录\n甲\t乙\n丙\t丁\n末行\n先提问\n⟦页面⟧"
)
