import io

import pypdf
import pytest
from pypdf.annotations import Ellipse, FreeText, Text
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Table

from tests.ingestion.parsers.reading import parse
from tests.ingestion.parsers.test_pdf import pdf, typed

SERVICES = [
    ["Service", "Owner", "Purpose"],
    ["billing", "Payments", "Creates invoices and sends them to customers at the end of each month"],
    ["Customer identity and access gateway", "Platform Security Team", "Signs users in"],
    ["mailer", "Growth", "Sends e-mail. Depends on Postmark for delivery"],
]
PROSE = "the supplier keeps all of the data within the union and does not move it elsewhere without consent " * 3
GRID = ("GRID", (0, 0), (-1, -1), 0.5, "black")


def table(rows, *commands, leading=12, alignment=0, **options):
    style = ParagraphStyle("cell", fontName="Times-Roman", leading=leading, alignment=alignment)
    cells = [[Paragraph(value, style) for value in row] for row in rows]
    return Table(cells, [100, 80, 130][: len(rows[0])], style=commands, **options)


def built(*flowables):
    target = io.BytesIO()
    SimpleDocTemplate(target).build(list(flowables))
    return target.getvalue()


def named(rows):
    return [" | ".join(f"{name}: {value}" for name, value in zip(rows[0], row, strict=True)) for row in rows[1:]]


@pytest.mark.parametrize("place", ["TOP", "MIDDLE", "BOTTOM"])
@pytest.mark.parametrize("turn", [0, 90])
def test_ruled_cells_stay_whole_however_their_text_is_aligned(place, turn):
    content = built(table(SERVICES, GRID, ("VALIGN", (0, 0), (-1, -1), place), alignment=4))
    writer, target = pypdf.PdfWriter(clone_from=io.BytesIO(content)), io.BytesIO()
    writer.pages[0].rotate(turn).transfer_rotation_to_content()
    writer.write(target)
    assert parse(target.getvalue()).lines == named(SERVICES)


@pytest.mark.parametrize(("place", "leading"), [("TOP", 12), ("TOP", 18), ("BOTTOM", 12)])
def test_wrapped_cells_stay_whole_without_rules(place, leading):
    prose = Paragraph(PROSE + "in writing.", ParagraphStyle("body", leading=leading, spaceAfter=20))
    content = built(prose, table(SERVICES, ("VALIGN", (0, 0), (-1, -1), place), leading=leading))
    assert parse(content).lines[1:] == named(SERVICES)


def test_a_ruled_cell_merged_down_holds_for_each_row():
    rows = [["Team", "System"], ["Payments", "billing"], ["", "ledger"]]
    read = parse(built(table(rows, GRID, ("SPAN", (0, 1), (0, 2)))))
    assert read.lines == ["Team: Payments | System: billing", "Team: Payments | System: ledger"]


def test_rules_between_columns_alone_do_not_make_the_body_one_row():
    rows = [["Item", "Price"], ["Desk", "120"], ["Lamp", "30"], ["Chair", "80"]]
    frame = [(name, (0, 0), (-1, -1), 0.5, "black") for name in ("BOX", "LINEAFTER")]
    assert parse(built(table(rows, *frame, ("LINEBELOW", (0, 0), (-1, 0), 0.5, "black")))).lines == named(rows)


def test_a_table_on_the_next_page_is_a_new_one_if_there_was_room():
    first, second = [["Team", "Lead"], ["Core", "Ada"]], [["Tool", "Maker"], ["Saw", "Bo"]]
    assert parse(built(table(first), PageBreak(), table(second))).lines == named(first) + named(second)


def drawn(top, *rows):
    def draw(canvas):
        for at, row in enumerate(rows):
            for left, value in zip((72, 250), row, strict=True):
                canvas.drawString(left, top - 20 * at, value)

    return draw


def test_a_page_break_may_cut_a_row_or_follow_the_header():
    header, row, last = ("Term", "Meaning"), ("Day", "Any day on which"), ("Fee", "The price")
    cut = pdf(drawn(140, header, row), drawn(700, ("", "banks open"), last, last))
    assert parse(cut).lines[:2] == ["Term: Day | Meaning: Any day on which banks open", *named([header, last])]
    assert parse(pdf(drawn(120, header), drawn(700, row, last))).lines == named([header, row, last])


def test_what_is_typed_onto_a_page_is_read_where_it_stands_and_what_is_drawn_is_named():
    writer, target = pypdf.PdfWriter(clone_from=io.BytesIO(pdf(typed("Accepted by:")))), io.BytesIO()
    writer.add_annotation(0, FreeText(text="Zoë", rect=(145, 697, 200, 711)))
    writer.add_annotation(0, Text(text="Check the date.", rect=(50, 500, 200, 550)))
    writer.add_annotation(0, Ellipse(rect=(50, 400, 90, 420)))
    writer.write(target)
    read = parse(target.getvalue())
    assert read.lines[0] == "Accepted by: Zoë" and str(read.at("Check the date")) == "page 1, comment"
    assert "what is drawn on page 1" in read.reading.warnings[0]


def test_texts_that_only_stand_side_by_side_are_not_taken_for_a_table():
    def draw(canvas):
        for left, lines in ((72, ["Slow Roast", "with beans and", "a dark sauce"]), (300, ["Green Bowl", "with rice"])):
            for at, line in enumerate(lines):
                canvas.drawString(left, 700 - 14 * at, line)

    read = parse(pdf(draw))
    assert read.lines == ["Slow Roast with beans and a dark sauce", "Green Bowl with rice"] and read.reading.warnings
