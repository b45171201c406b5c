"""PDFs as a laboratory system or a scanner makes them."""

import io

from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

SCAN = object()


def pdf(*pages, **options):
    content = io.BytesIO()
    canvas = Canvas(content, **options)
    for page in pages:
        if page is SCAN:
            canvas.drawImage(ImageReader(Image.new("L", (80, 100), 200)), 0, 0, 595, 842)
        else:
            text = canvas.beginText(20, 800)
            text.setFont("Helvetica", 9)
            text.textLines(page)
            canvas.drawText(text)
        canvas.showPage()
    canvas.save()
    return content.getvalue()
