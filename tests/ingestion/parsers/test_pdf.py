import io
import textwrap

import pypdf
import pypdfium2
import pytest
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from ingestion.parsers import limits
from scripts.render import to_docx, to_pdf
from tests.ingestion.parsers.reading import parse, refusal, statements

LEFT = "The left column starts here and runs on over several short lines before it comes to its natural end at last."
RIGHT = "The right column has its own story to tell and it also needs several lines to reach the final full stop."
CONTRACT = """# Services Agreement

Owner: Legal

Status: Signed

## 7. Data protection

7.1 The Supplier processes Customer Data only on written instructions, and keeps a record of every instruction that it
has been given for at least six years. It shows the record on request.

7.2 Customer Data must stay in the EU.

- Backups are included.
- Logs are included too.

## Schedule

| Vendor | Purpose | Region |
|---|---|---|
| Nimbus | Hosts the language models that summarise long documents for customers | Germany |
| Tallybird | Payments | Ireland |

That is the whole list.
"""


def pdf(*pages, **options):
    target = io.BytesIO()
    canvas = Canvas(target, **options)
    for draw in pages:
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return target.getvalue()


def typed(text):
    return lambda canvas: canvas.drawString(72, 700, text)


def picture(text):
    page = pypdfium2.PdfDocument(pdf(lambda canvas: canvas.drawString(20, 60, text), pagesize=(300, 120)))[0]
    return page.render(scale=3).to_pil()


def scanned(text):
    return lambda canvas: canvas.drawImage(ImageReader(picture(text)), 0, 400, 595, 238)


def test_the_same_content_gives_the_same_statements_as_markdown_docx_and_pdf():
    def essence(content):
        return [(one.kind, one.text, one.location.clause) for one in statements(content)]

    assert essence(to_docx(CONTRACT)) == essence(CONTRACT)
    assert essence(to_pdf(CONTRACT)) == essence(CONTRACT)
    assert ("paragraph", "Customer Data must stay in the EU.", "7.2") in essence(CONTRACT)


def test_columns_are_read_downwards_even_when_drawn_across():
    def draw(canvas):
        for row, lines in enumerate(zip(textwrap.wrap(LEFT, 32), textwrap.wrap(RIGHT, 32), strict=True)):
            canvas.drawString(72, 700 - 14 * row, lines[0])
            canvas.drawString(320, 700 - 14 * row, lines[1])

    assert parse(pdf(draw)).lines == [LEFT, RIGHT]


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_rotated_text_is_read_in_order(angle):
    def draw(canvas):
        canvas.translate(300, 400)
        canvas.rotate(angle)
        for row, line in enumerate(textwrap.wrap(LEFT, 32)):
            canvas.drawString(0, -14 * row, line)

    assert parse(pdf(draw)).lines == [LEFT]


def test_a_table_keeps_its_header_from_page_to_page():
    rows = "\n".join(f"| item-{n} | {n * 7} |" for n in range(150))
    read = parse(to_pdf(f"| Item | Price |\n|---|---|\n{rows}"))
    assert read.lines == [f"Item: item-{n} | Price: {n * 7}" for n in range(150)]
    assert read.at("item-149").page > 2


def test_running_headers_and_page_numbers_do_not_break_a_sentence():
    def page(number, text):
        def draw(canvas):
            canvas.drawString(72, 810, "Acme handbook")
            canvas.drawString(72, 400, text)
            canvas.drawString(280, 30, f"Page {number} of 2")

        return draw

    read = parse(pdf(page(1, "Refunds are paid by the finance team within"), page(2, "five days.")))
    assert read.lines == ["Refunds are paid by the finance team within five days.", "Acme handbook"]


def test_form_values_are_read():
    read = parse(pdf(lambda canvas: canvas.acroForm.textfield(name="Surname", value="Okafor"), typed("A form.")))
    assert str(read.at("Surname: Okafor")) == "page 1, form"


def test_a_scanned_page_among_typed_ones_is_read_by_ocr():
    read = parse(pdf(typed("Page one is typed."), scanned("The boiler was replaced in March.")))
    assert read.at("boiler was replaced").page == 2
    assert read.reading.warnings == ["Read by OCR, which can mistake characters: page 2."]


@pytest.mark.parametrize("angle", [0, 90, 180])
def test_an_image_is_read_whichever_way_up(angle):
    target = io.BytesIO()
    picture("Invoice total is 4200 euros.").rotate(angle, expand=True).save(target, "PNG")
    assert "total is 4200" in parse(target.getvalue()).text


def test_scanned_pages_past_the_limit_are_named_as_unread(monkeypatch):
    monkeypatch.setattr(limits, "OCR_PAGES", 0)
    reading = parse(pdf(typed("Typed."), scanned("One."), scanned("Two."))).reading
    assert reading.is_partial and reading.warnings[0].startswith("Not read: pages 2-3.")


def test_too_many_pages_are_refused_by_name(monkeypatch):
    monkeypatch.setattr(limits, "PAGES", 1)
    assert "1 pages" in refusal(pdf(typed("a"), typed("b"))).message


@pytest.mark.parametrize("password", ["", "secret"])
def test_only_a_password_for_opening_stops_reading(password):
    writer, target = pypdf.PdfWriter(io.BytesIO(pdf(typed("Readable.")))), io.BytesIO()
    writer.encrypt(password, "owner")
    writer.write(target)
    assert refusal(target.getvalue()).code == "password_protected" if password else parse(target.getvalue()).text
