"""Small Office and PDF files, built in memory."""

import io
import struct

import docx
import pptx
import xlsxwriter

from support.office_files import SECTOR, compound_file


def saved(document):
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def docx_file(*paragraphs, heading=None):
    document = docx.Document()
    if heading:
        document.add_heading(heading)
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    return saved(document)


def pptx_file(title, text, raised=""):
    slides = pptx.Presentation()
    slide = slides.slides.add_slide(slides.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = title, text
    if raised:
        run = slide.placeholders[1].text_frame.paragraphs[0].add_run()
        run.text = raised
        run.font._element.set("baseline", "30000")
    return saved(slides)


def xlsx_file(rows):
    with xlsxwriter.Workbook(stream := io.BytesIO()) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return stream.getvalue()


def doc_file(text, raised=""):
    """A Word 97 file of one paragraph, which ends with the raised text."""
    content = f"{text}{raised}\r".encode("utf-16-le")
    start, end = 2048, 2048 + len(content)
    pieces = struct.pack("<BIIIHIH", 2, 16, 0, len(content) // 2, 0, start, 0)
    index = struct.pack("<III", start, end, 2)
    stream = bytearray(start)
    struct.pack_into("<HH2xH2xHH", stream, 0, 0xA5EC, 0xC1, 0x804, 0x1200, 0xBF)
    struct.pack_into("<H28xH12xI72xH", stream, 32, 14, 22, len(content) // 2, 93)
    struct.pack_into("<II", stream, 0xFA, len(pieces), len(index))
    struct.pack_into("<II", stream, 0x1A2, 0, len(pieces))
    struct.pack_into("<4I3B", stream, 2 * SECTOR, start, start + 2 * len(text), end - 2, end, 0, 200, 0)
    struct.pack_into("<4s107xB", stream, 2 * SECTOR + 400, b"\x03\x48\x2a\x01", 3)
    return compound_file({"WordDocument": bytes(stream) + content, "1Table": pieces + index})


def ppt_file(text):
    def record(kind, body, version=0):
        return struct.pack("<HHI", version, kind, len(body)) + body

    words = record(3999, struct.pack("<I", 1)) + record(4000, text.encode("utf-16-le"))
    slides = record(4080, record(1011, struct.pack("<5I", 2, 0, 1, 256, 0)) + words, 15)
    return compound_file({"PowerPoint Document": record(1000, slides, 15), "Current User": b""})


def xls_file(text):
    def record(kind, body=b""):
        return struct.pack("<HH", kind, len(body)) + body

    def beginning(kind):
        return record(0x809, struct.pack("<HH12x", 0x600, kind))

    book = beginning(5) + record(0x85, struct.pack("<IHBB1s", 37, 0, 1, 0, b"S")) + record(0x0A)
    cell = record(0x204, struct.pack("<4HB", 0, 0, 0, len(text), 1) + text.encode("utf-16-le"))
    return compound_file({"Workbook": book + beginning(0x10) + cell + record(0x0A)})


def pdf_file(*runs, content=""):
    """One page of (text, x, y, size) runs, in a Chinese font that is not embedded. `content` is drawn first."""
    content += "".join(
        f"BT /F {size} Tf {x} {y} Td <{text.encode('utf-16-be').hex()}> Tj ET\n" for text, x, y, size in runs
    )
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>",
        f"<</Length {len(content)}>>\nstream\n{content}endstream",
        "<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[6 0 R]>>",
        "<</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light/DW 1000"
        "/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>",
    ]
    file, index = "%PDF-1.4\n", "xref\n0 7\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        index += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    return f"{file}{index}trailer\n<</Size 7/Root 1 0 R>>\nstartxref\n{len(file)}\n%%EOF\n".encode()
