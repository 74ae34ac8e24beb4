"""What else is printed on a PDF's page, and scripts that do not run from left to right with spaces."""

import io

import pypdfium2
import pytest
from PIL import Image, ImageChops
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont

from ingestion.parsers.pdf import direction, picture
from tests.ingestion.parsers.reading import parse
from tests.ingestion.parsers.test_pdf import pdf, typed
from tests.ingestion.parsers.test_pdf_tables import built, named, table

LINES = [
    "The tenant keeps the records of each delivery for at least",
    "seven years after the lease has ended, and shows them to",
    "the landlord when asked. The landlord gives notice of any",
    "visit in writing, and never less than three working days in",
    "advance of the day on which it is to take place at the site.",
]


def prose(canvas):
    for at, line in enumerate(LINES):
        canvas.drawString(90, 700 - 15 * at, line)


@pytest.mark.parametrize("angle", [0, 40])
def test_a_watermark_stays_out_of_the_text(angle):
    def draw(canvas):
        prose(canvas)
        canvas.setFont("Helvetica", 60)
        canvas.setFillGray(0.8)
        canvas.translate(120, 650)
        canvas.rotate(angle)
        canvas.drawString(0, 0, "DRAFT")

    read = parse(pdf(draw))
    assert read.lines == [" ".join(LINES), "DRAFT"] and read.at("DRAFT").area == "margin"


@pytest.mark.parametrize("left", [40, 76, 520])
def test_line_numbers_stay_out_of_the_text(left):
    def draw(canvas):
        prose(canvas)
        for at in range(5):
            canvas.drawString(left, 700 - 15 * at, str(at + 3))

    assert parse(pdf(draw)).lines == [" ".join(LINES)]


def test_the_numbers_of_a_tables_rows_are_kept():
    rows = [["No", "Tool"], *([str(number), f"Saw {number}x"] for number in range(1, 7))]
    assert parse(built(table(rows))).lines == named(rows)


def test_an_underline_or_a_charts_line_strikes_nothing_out():
    def draw(canvas):
        canvas.drawString(200, 700, "Pay in 21 days")
        canvas.line(200, 698.5, 280, 698.5)
        canvas.line(50, 704, 550, 704)

    assert parse(pdf(draw)).text == "Pay in 21 days"


def test_text_lines_between_column_rules_are_rows_of_their_own():
    rows = [["System", "Owner", "Uses"], ["crm", "Sales", "db"], ["wiki", "Office", "disk"], ["shop", "Retail", "crm"]]
    frame = [(name, (0, 0), (-1, -1), 0.5, "black") for name in ("BOX", "LINEAFTER")]
    assert parse(built(table(rows, *frame, ("LINEBELOW", (0, 0), (-1, 0), 0.5, "black")))).lines == named(rows)


def test_a_band_over_unruled_columns_names_them():
    def draw(canvas):
        for left, text in ((235, "Weekday rate"), (395, "Weekend rate")):
            canvas.drawString(left, 716, text)
        for at, row in enumerate([("Room", "Day", "Night", "Day", "Night"), ("Hall", *"1234"), ("Loft", *"5678")]):
            for left, text in zip((72, 220, 295, 380, 455), row, strict=True):
                canvas.drawString(left, 700 - 16 * at, text)

    assert parse(pdf(draw)).lines[1].endswith("Weekend rate › Day: 7 | Weekend rate › Night: 8")


def test_figures_that_belong_to_no_table_are_kept_and_named_as_unclear():
    def draw(canvas):
        prose(canvas)
        for left, text in ((90, "Depot"), (250, "14"), (400, "209")):
            canvas.drawString(left, 500, text)

    read = parse(pdf(draw))
    assert read.at("Depot 14 209").is_unclear and "could not be told (page 1)" in read.reading.warnings[0]


def test_wrapped_japanese_gets_no_spaces():
    pdfmetrics.registerFont(UnicodeCIDFont("HeiseiMin-W3"))

    def draw(canvas):
        canvas.setFont("HeiseiMin-W3", 11)
        canvas.grid([70, 150, 260], [720, 700, 660])
        for left, top, text in (
            (74, 705, "部署"),
            (154, 705, "予算"),
            (74, 685, "情報システム"),
            (74, 670, "管理部"),
            (154, 685, "五万円"),
        ):
            canvas.drawString(left, top, text)

    assert parse(pdf(draw)).lines == ["部署: 情報システム管理部 | 予算: 五万円"]


@pytest.mark.parametrize(
    ("drawn", "read"),
    [
        ("בשנה ימים 14 יש", "יש 14 ימים בשנה"),
        (".Blue Team של היא המערכת", "המערכת היא של Blue Team."),
        ("We call it الإجازة سياسة here today", "We call it سياسة الإجازة here today"),
    ],
)
def test_words_drawn_from_the_right_are_put_in_reading_order(drawn, read):
    assert direction.in_reading_order(drawn) == read


def scan(text):
    page = pypdfium2.PdfDocument(pdf(typed(text)))[0]
    return lambda canvas: canvas.drawImage(ImageReader(page.render(scale=2).to_pil()), 0, 0, 595, 842)


@pytest.mark.slow
def test_a_scan_of_one_line_is_read_beside_a_long_typed_stamp():
    def draw(canvas):
        scan("The deposit is 900 euros.")(canvas)
        canvas.translate(0, -560)
        prose(canvas)

    read = parse(pdf(draw))
    assert "900 euros" in read.text and LINES[1] in read.text and "OCR" in read.reading.warnings[0]


def test_the_picture_of_a_page_is_marked_only_where_the_quote_stands():
    plain, marked = (Image.open(io.BytesIO(picture.marked(pdf(prose), 1, quote))) for quote in ("", LINES[1]))
    left, top, _, bottom = (edge * 842 / plain.height for edge in ImageChops.difference(plain, marked).getbbox())
    assert left == pytest.approx(90, abs=3) and 842 - 700 < top < bottom < 842 - 680
