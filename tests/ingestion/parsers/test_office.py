import io
from datetime import date, datetime

import docx
import openpyxl
import pptx
import pytest
import xlsxwriter
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from ingestion.parsers import limits
from scripts.render import saved
from tests.ingestion.parsers.reading import parse, refusal

W = nsdecls("w")


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(content, properties=""):
    return f"<w:p {W}><w:pPr>{properties}</w:pPr>{content}</w:p>"


def word(*paragraphs):
    document = docx.Document()
    for xml in paragraphs:
        document.element.body.sectPr.addprevious(parse_xml(xml))
    return document


def test_tracked_changes_are_read_as_accepted_with_a_warning():
    deleted = "<w:del><w:r><w:delText>30 days</w:delText></w:r></w:del>"
    read = parse(saved(word(paragraph(f"{run('Notice is ')}{deleted}<w:ins>{run('60 days')}</w:ins>{run('.')}"))))
    assert read.text == "Notice is 60 days."
    assert "tracked changes" in read.reading.warnings[0] and not read.reading.is_partial


def test_clauses_carry_the_numbers_that_word_shows_and_no_others():
    def level(depth, text, style="decimal", start=1, extra=""):
        settings = f'<w:start w:val="{start}"/><w:numFmt w:val="{style}"/><w:lvlText w:val="{text}"/>{extra}'
        return f'<w:lvl w:ilvl="{depth}">{settings}</w:lvl>'

    def numbered(text, list_id, depth, style=""):
        return paragraph(run(text), f'{style}<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{list_id}"/></w:numPr>')

    heading = '<w:pStyle w:val="Heading1"/>'
    document = word(
        numbered("Data", 91, 0, heading),
        numbered("We protect data.", 91, 1),
        numbered("Data stays in the EU.", 91, 1),
        numbered("including backups;", 91, 2),
        numbered("Term", 91, 0, heading),
        numbered("It lasts a year.", 91, 1),
        numbered("Schedule", 92, 0, heading),
        numbered("Annex", 0, 0, heading),
    )
    definitions = {
        91: level(0, "%1.", start=7) + level(1, "%1.%2") + level(2, "(%3)", "lowerLetter"),
        92: level(0, "%1.", extra="<w:rPr><w:vanish/></w:rPr>"),
    }
    for id, levels in definitions.items():
        numbering = document.part.numbering_part.element
        numbering.append(parse_xml(f'<w:abstractNum {W} w:abstractNumId="{id}">{levels}</w:abstractNum>'))
        numbering.append(parse_xml(f'<w:num {W} w:numId="{id}"><w:abstractNumId w:val="{id}"/></w:num>'))
    read = parse(saved(document))
    assert [block.location.clause for block in read.blocks] == ["7", "7.1", "7.2", "7.2(a)", "8", "8.1", None, None]
    assert read.lines[2] == "7.2 Data stays in the EU." and read.lines[-2:] == ["Schedule", "Annex"]


def test_word_reads_headers_notes_comments_and_text_boxes_once():
    box = f"<w:txbxContent>{paragraph(run('In a box.'))}</w:txbxContent>"
    compatibility = 'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
    twice = f"<mc:AlternateContent {compatibility}><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    document = word(paragraph(f"{run('Body.')}{run('Hidden.', '<w:vanish/>')}<w:r>{twice}</mc:AlternateContent></w:r>"))
    document.sections[0].header.paragraphs[0].text = "At the top."
    document.sections[0].footer.paragraphs[0].text = "At the foot."
    document.add_comment(document.paragraphs[0].runs[0], "Is this right?", author="Ada")
    for kind in ("footnote", "endnote"):
        xml = f"<w:{kind}s {W}><w:{kind}>{paragraph(run(f'One {kind}.'))}</w:{kind}></w:{kind}s>".encode()
        part = Part(PackURI(f"/word/{kind}s.xml"), "application/xml", xml, document.part.package)
        document.part.relate_to(part, f"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}s")
    assert [(block.text, block.location.area) for block in parse(saved(document)).blocks] == [
        ("Body.", None),
        ("In a box.", "text box"),
        ("At the top.", "header"),
        ("At the foot.", "footer"),
        ("One footnote.", "footnote 1"),
        ("One endnote.", "endnote 1"),
        ("Is this right?", "comment 1 by Ada"),
    ]


def test_word_tables_fill_merged_cells_and_keep_nested_ones():
    document = docx.Document()
    table = document.add_table(3, 2)
    for (row, column), text in {
        (0, 0): "Service",
        (0, 1): "Owner",
        (1, 0): "a",
        (2, 0): "b",
        (1, 1): "Payments",
    }.items():
        table.cell(row, column).text = text
    table.cell(1, 1).merge(table.cell(2, 1))
    inner = table.cell(2, 0).add_table(2, 2)
    for cell, text in zip(inner._cells, ["Port", "Use", "443", "TLS"], strict=True):
        cell.text = text
    expected = ["Service: a | Owner: Payments", "Service: b | Owner: Payments", "Port: 443 | Use: TLS"]
    assert parse(saved(document)).lines == expected


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def test_a_value_merged_down_holds_for_each_row_and_names_its_cell():
    book = workbook(["Services in 2026"], [], ["Service", "Owner"], ["a", "Payments"], ["b"], ["c"])
    book.active.merge_cells("A1:B1")
    book.active.merge_cells("B4:B6")
    book.create_sheet("Second").append(["Only here"])
    read = parse(saved(book))
    assert read.lines == [
        "Sheet",
        "Services in 2026",
        *(f"Service: {s} | Owner: Payments" for s in "abc"),
        "Second",
        "Only here",
    ]
    assert (str(read.at("Service: c")), read.blocks[4].cells[1].reference) == ("sheet Sheet, cell A6:B6", "B4")


def test_rows_after_hundreds_of_empty_ones_keep_their_header():
    read = parse(saved(workbook(["Name", "Team"], ["Ada", "Core"], *[[]] * 600, ["Bo", "Edge"], ["Cy", "Edge"])))
    assert (read.lines[-2], read.at("Bo").cell) == ("Name: Bo | Team: Edge", "A603:B603")


def test_a_second_table_on_a_sheet_gets_its_own_header():
    read = parse(saved(workbook(["Name", "Team"], ["Ada", "Core"], [], ["Item", "Price"], ["Tea", 2])))
    assert read.lines[-1] == "Item: Tea | Price: 2"


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (0.125, "0.0%", "12.5%"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (-1234.5, "#,##0;(#,##0)", "(1,235)"),
        (9.5, "#,##0.00 [$€-407]", "9.50 €"),
        (42, "00000", "00042"),
        (0.1 + 0.2, "General", "0.3"),
        (True, "General", "TRUE"),
        ("NA", "General", "NA"),
        (date(2026, 3, 4), "mm-dd-yy", "2026-03-04"),
        (date(2026, 3, 4), "d mmm yyyy", "4 Mar 2026"),
        (datetime(2026, 3, 4, 15, 5), "dd/mm/yyyy h:mm AM/PM", "04/03/2026 3:05 PM"),
    ],
)
def test_cells_read_as_excel_shows_them(value, number_format, shown):
    book = workbook(["Name", "Amount"], ["a", value])
    book.active["B2"].number_format = number_format
    assert parse(saved(book)).lines[-1] == f"Name: a | Amount: {shown}"


def test_a_formula_gives_its_saved_result_or_is_named_as_unread():
    target = io.BytesIO()
    with xlsxwriter.Workbook(target) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Name", "Total"])
        sheet.write(1, 0, "a")
        sheet.write_formula(1, 1, "=6*7", None, 42)
    assert parse(target.getvalue()).lines[-1] == "Name: a | Total: 42"
    unsaved = parse(saved(workbook(["Name", "Total"], ["a", "=6*7"]))).reading
    assert unsaved.is_partial and "B2" in unsaved.warnings[0]


def test_too_many_rows_are_refused_by_name(monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 5)
    for content in (saved(workbook(*[["a", "b"]] * 9)), "a,b\n" * 9):
        assert "5 rows" in refusal(content, "a.csv").message


def test_slides_give_titles_tables_and_notes_by_slide():
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = "Welcome"
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Owners"
    table = slide.shapes.add_table(2, 2, 0, 0, 10**6, 10**6).table
    for cell, text in zip(table.iter_cells(), ["Service", "Owner", "a", "Core"], strict=True):
        cell.text = text
    slide.notes_slide.notes_text_frame.text = "Say this aloud."
    read = parse(saved(deck))
    assert read.lines == ["Welcome", "Owners", "Service: a | Owner: Core", "Say this aloud."]
    assert str(read.at("aloud")) == "slide 2, notes"


def test_word_reads_diagrams_and_names_charts_as_unread():
    document = docx.Document()
    document.add_paragraph("Our teams.")
    xml = f"<data {nsdecls('a')}><a:p><a:r><a:t>Payments</a:t></a:r></a:p></data>".encode()
    for kind in ("diagramData", "chart"):
        part = Part(PackURI(f"/word/{kind}.xml"), "application/xml", xml, document.part.package)
        document.part.relate_to(part, f"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}")
    read = parse(saved(document))
    assert read.at("Payments").area == "diagram"
    assert read.reading.is_partial and "charts" in read.reading.warnings[0]
