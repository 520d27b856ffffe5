"""PDFs of several pages, with pictures."""

import io

import pypdfium2

from support.sample_files import pdf_file


def pdf_pages(*pages):
    """Each page is a list of (text, x, y, size) runs and (image, x, y, width, height) pictures."""
    pdf = pypdfium2.PdfDocument.new()
    for number, things in enumerate(pages):
        pdf.import_pages(pypdfium2.PdfDocument(pdf_file(*(thing for thing in things if len(thing) == 4))))
        page = pdf[number]
        for image, x, y, width, height in (thing for thing in things if len(thing) == 5):
            picture = pypdfium2.PdfImage.new(pdf)
            picture.set_bitmap(pypdfium2.PdfBitmap.from_pil(image.convert("RGB")))
            picture.set_matrix(pypdfium2.PdfMatrix().scale(width, height).translate(x, y))
            page.insert_obj(picture)
            page.gen_content()
    pdf.save(stream := io.BytesIO())
    return stream.getvalue()


def scanned(image):
    """A page that is only this picture."""
    return [(image, 0, 0, 595, 595 * image.height / image.width)]


def latin_pdf(content, trailer="", **fonts):
    """One page of these operators, in fonts that have only a name."""
    names = "".join(f"/{key}<</Type/Font/Subtype/Type1/BaseFont/{name}>>" for key, name in fonts.items())
    return (
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        f"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</Font<<{names}>>>>>>endobj\n"
        f"4 0 obj<</Length {len(content)}>>stream\n{content}\nendstream endobj\ntrailer<</Root 1 0 R{trailer}>>\n%%EOF"
    ).encode()


def locked_pdf():
    """No password opens it, the empty one included."""
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>/ID[<00><00>]"
    return latin_pdf("", lock)
