"""What a file holds beside its text keeps its original from being handed out. The people here are made up."""

import io

import pptx
import pytest
import xlsxwriter
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from kesou.transforms.reading.extract import read_document
from support.office_files import saved_by_libreoffice, word_file, xml
from support.sample_files import doc_file, saved
from support.sample_pdfs import latin_pdf
from support.word_sample import paragraph, run, table, text_box

ID = "110101200803150012"
NAMES = ["王梓涵", "李欣怡", "刘浩宇", "陈思睿", "杨佳琪", "赵俊豪"]
ROSTER = [["姓名", "成绩"], *([name, 70 + n] for n, name in enumerate(NAMES))]
SHOWN = "Lesson"


def workbook(hide):
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        first, second = book.add_worksheet(), book.add_worksheet()
        first.write(0, 0, SHOWN)
        for number, row in enumerate(ROSTER):
            second.write_row(number, 0, row)
        hide(second)
    return stream.getvalue()


def deck_with_a_chart():
    deck, data = pptx.Presentation(), CategoryChartData()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text, data.categories = SHOWN, ["mean"]
    data.add_series("marks", [72])
    chart = slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 99, 99, data).chart
    chart.part.chart_workbook.update_from_xlsx_blob(workbook(lambda sheet: None))
    return saved(deck)


def pdf_with_a_form():
    field = f"/Annots[<</Subtype/Widget/FT/Tx/Rect[0 0 9 9]/V({ID})>>]/Contents"
    return latin_pdf(f"BT /R 9 Tf 50 400 Td ({SHOWN}) Tj ET", R="Arial").replace(b"/Contents", field.encode())


ROWS = table(*([str(cell) for cell in row] for row in ROSTER))
FILES = {
    "header": lambda: word_file(paragraph(SHOWN), header1=xml("w:hdr", paragraph(f"考生{ID}"))),
    "footer": lambda: word_file(paragraph(SHOWN), footer1=xml("w:ftr", ROWS)),
    "hidden text": lambda: word_file(paragraph(SHOWN, run(ID[:9], "<w:vanish/>"), run(ID[9:], "<w:vanish/>"))),
    "hidden text box": lambda: word_file(paragraph(SHOWN, f"<w:r><w:rPr><w:vanish/></w:rPr>{text_box(ID)}</w:r>")),
    "Word 2003 header": lambda: (
        f'<?xml version="1.0"?><w:wordDocument xmlns:w="w"><w:body>{paragraph(SHOWN)}'
        f"<w:sectPr><w:hdr>{paragraph(ID)}</w:hdr></w:sectPr></w:body></w:wordDocument>"
    ).encode(),
    "Excel 2003 comment": lambda: (
        '<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet><Row><Cell>'
        f"<Data>{SHOWN}</Data><Comment><Data>{ID}</Data></Comment></Cell></Row></Worksheet></Workbook>"
    ).encode(),
    "deleted text": lambda: word_file(paragraph(SHOWN, f"<w:del><w:r><w:delText>{ID}</w:delText></w:r></w:del>")),
    "deleted rows": lambda: word_file(paragraph(SHOWN) + ROWS.replace("<w:tr>", "<w:tr><w:trPr><w:del/></w:trPr>")),
    "rtf header": lambda: f"{{\\rtf1{{\\header {ID}\\par}}{SHOWN}\\par}}".encode(),
    "hidden sheet": lambda: workbook(lambda sheet: sheet.hide()),
    "chart's workbook": deck_with_a_chart,
    "pdf form": pdf_with_a_form,
}


@pytest.mark.parametrize("place", FILES)
def test_it_is_screened_and_stays_out_of_the_text(place):
    document = read_document(FILES[place](), "", "http://a.test/1")
    assert (document.state, document.redacted, document.unshown_text) == (None, True, "")
    assert SHOWN in document.text
    assert not any(secret in document.text for secret in (ID, "*", *NAMES))


def test_hidden_columns_are_screened():
    assert read_document(workbook(lambda sheet: sheet.set_column("A:B", None, None, {"hidden": True})), "", "").redacted


def test_an_ordinary_file_is_not_redacted():
    files = [*map(saved_by_libreoffice, ("doc", "rtf", "ppt")), doc_file(f"图\x13 INCLUDEPICTURE {ID}.png \x14\x15")]
    assert not any(read_document(body, "", "http://a.test/1").redacted for body in files)
