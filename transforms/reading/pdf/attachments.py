"""The files that are attached to a PDF, or pinned to one of its pages."""

from collections.abc import Iterator
from contextlib import closing, suppress

import pypdfium2
import pypdfium2.raw as pdfium


def attached_files(pdf: pypdfium2.PdfDocument) -> Iterator[bytes]:
    for number in range(pdf.count_attachments()):
        with suppress(pypdfium2.PdfiumError):
            yield bytes(pdf.get_attachment(number).get_data())
    for number in range(len(pdf)):
        with suppress(pypdfium2.PdfiumError), closing(pdf[number]) as page:
            yield from pinned_files(pdf, page)


def pinned_files(pdf: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[bytes]:
    for number in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, number)
        if attachment := pdfium.FPDFAnnot_GetFileAttachment(annotation):
            with suppress(pypdfium2.PdfiumError):
                yield bytes(pypdfium2.PdfAttachment(attachment, pdf).get_data())
        pdfium.FPDFPage_CloseAnnot(annotation)
