"""What a file says by how its text is set: raised, struck out, ticked or linked. Each format must agree."""

import io
import zipfile

import docx
import pptx
import pytest
import xlwt
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from ingestion.parsers import html
from ingestion.parsers.reading import Reading
from ingestion.parsers.registry import read
from ingestion.parsers.word import doc
from knowledge.language.numbers import in_digits
from knowledge.locations import NOWHERE
from knowledge.search.terms import index_terms
from tests.ingestion.parsers.reading import parse, refusal
from tests.ingestion.parsers.test_pdf import pdf
from tests.ingestion.parsers.test_table_shapes import workbook

RUNS = [("The fee is $750", ""), ("2", "raised"), (" for 10", ""), ("3", "raised"), (" calls in ", "")]
RUNS += [("14 ", "struck"), ("21 days.", "")]
ODF = " ".join(f'xmlns:{name}="urn:{name}"' for name in ("office", "text", "style", "table", "draw", "svg", "xlink"))
ODF_STYLES = (
    '<style:style style:name="raised"><style:text-properties style:text-position="super 58%"/></style:style>'
    '<style:style style:name="struck"><style:text-properties style:text-line-through-style="solid"/></style:style>'
    '<style:style style:name="unseen"><style:table-properties table:display="false"/></style:style>'
    '<text:list-style style:name="clauses"><text:level style:num-format="1" style:num-suffix="."/>'
    '<text:level style:num-format="1" text:display-levels="2"/></text:list-style>'
)


def saved(document):
    document.save(target := io.BytesIO())
    return target.getvalue()


def zipped(files):
    with zipfile.ZipFile(target := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return target.getvalue()


def word(xml):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w', 'm', 'w14')}>{xml}</w:p>"))
    return saved(document)


def opendocument(kind, body):
    content = f"<office:document-content {ODF}>{ODF_STYLES}<office:body><office:{kind}>{body}</office:{kind}>"
    mimetype = f"application/vnd.oasis.opendocument.{kind}"
    return zipped({"mimetype": mimetype, "content.xml": content + "</office:body></office:document-content>"})


def as_docx():
    looks = {"": "", "raised": '<w:vertAlign w:val="superscript"/>', "struck": "<w:strike/>"}
    return word(
        "".join(f'<w:r><w:rPr>{looks[how]}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>' for text, how in RUNS)
    )


def as_pdf():
    def draw(canvas):
        left = 72
        for text, how in RUNS:
            canvas.setFont("Helvetica", 7 if how == "raised" else 11)
            canvas.drawString(left, 704 if how == "raised" else 700, text)
            if how == "struck":
                canvas.line(left, 703.3, left + canvas.stringWidth(text.strip()), 703.3)
            left += canvas.stringWidth(text)

    return pdf(draw)


def as_xlsx():
    def fill(sheet, style):
        looks = {"": style(), "raised": style({"font_script": 1}), "struck": style({"font_strikeout": True})}
        sheet.write_rich_string("A1", *(part for text, how in RUNS for part in (looks[how], text)))

    return workbook(fill)


def as_xls():
    book, looks = xlwt.Workbook(), {"": "", "raised": "escapement superscript", "struck": "struck_out on"}
    book.add_sheet("Sheet").write_rich_text(
        0, 0, [(text, xlwt.easyfont(looks[how] or "bold off")) for text, how in RUNS]
    )
    return saved(book)


def as_pptx():
    deck, looks = pptx.Presentation(), {"": {}, "raised": {"baseline": "30000"}, "struck": {"strike": "sngStrike"}}
    paragraph = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9).text_frame.paragraphs[0]
    for text, how in RUNS:
        (run := paragraph.add_run()).text = text
        run._r.get_or_add_rPr().attrib.update(looks[how])
    return saved(deck)


def tagged():
    return "".join(
        {"": "{}", "raised": "<sup>{}</sup>", "struck": "<del>{}</del>"}[how].format(text) for text, how in RUNS
    )


def odf_paragraph():
    return (
        "<text:p>"
        + "".join(f'<text:span text:style-name="{how}">{text}</text:span>' for text, how in RUNS)
        + "</text:p>"
    )


def as_rtf():
    looks = {"": r"\i ", "raised": r"\super ", "struck": r"\deleted "}
    return r"{\rtf1\ansi " + "".join(f"{{{looks[how]}{text}}}" for text, how in RUNS) + r"{\v unseen}\par}"


FILES = {
    "a.docx": as_docx,
    "a.pdf": as_pdf,
    "a.xlsx": as_xlsx,
    "a.xls": as_xls,
    "a.pptx": as_pptx,
    "a.rtf": as_rtf,
    "a.md": tagged,
    "a.html": lambda: f"<html><p>{tagged()}</p></html>",
    "a.odt": lambda: opendocument("text", odf_paragraph()),
    "a.odp": lambda: opendocument("presentation", f"<draw:page><draw:frame>{odf_paragraph()}</draw:frame></draw:page>"),
    "a.ods": lambda: opendocument(
        "spreadsheet",
        f"<table:table><table:table-row><table:table-cell>{odf_paragraph()}</table:table-cell></table:table-row></table:table>",
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_a_superscript_never_joins_a_figure_and_struck_text_is_left_out(name):
    assert parse(FILES[name](), name).lines[-1] == "The fee is $750² for 10³ calls in 21 days."


def test_a_raised_figure_stays_apart_for_search_and_for_amounts():
    assert "750" in index_terms("$750²") and "7502" not in index_terms("$750²")
    assert in_digits("$750² for ten days") == "$750² for 10 days"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("1<sup>st</sup> May", "1st May"),
        ("30 days<sup>4</sup>", "30 days ⁴"),
        ("9 m<sup>2</sup>", "9 m²"),
        ("CO<sub>2</sub>", "CO2"),
        ("5<sup>a</sup>", "5^a"),
    ],
)
def test_ordinals_notes_and_units_read_as_people_type_them(html, text):
    assert parse(html, "a.md").text == text


def math(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        (f"{math(2)}<m:f><m:num>{math(1)}</m:num><m:den>{math(12)}</m:den></m:f>", "2 1/12"),
        (f"<m:f><m:num>{math('a+b')}</m:num><m:den>{math(2)}</m:den></m:f>", "(a+b)/2"),
        (f"<m:sSup><m:e>{math(10)}</m:e><m:sup>{math('-3')}</m:sup></m:sSup>", "10⁻³"),
        (f"<m:rad><m:deg/><m:e>{math(9)}</m:e></m:rad>", "√9"),
    ],
)
def test_an_equation_is_written_on_one_line(xml, text):
    assert parse(word(f"<m:oMath>{xml}</m:oMath>")).text == text


def form_field(data):
    begin = f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar></w:r>'
    return begin + '<w:r><w:fldChar w:fldCharType="end"/></w:r>'


@pytest.mark.parametrize(
    ("xml", "shown"),
    [
        (form_field('<w:checkBox><w:default w:val="1"/></w:checkBox>'), "☑"),
        (form_field('<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>'), "☐"),
        (form_field('<w:ddList><w:listEntry w:val="Daily"/><w:listEntry w:val="Never"/></w:ddList>'), "Daily"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>', "☑"),
        ('<w:r><w:sym w:font="Wingdings 2" w:char="F0A3"/></w:r>', "☐"),
        ('<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>', "≥"),
        ('<w:r><w:rPr><w:rFonts w:ascii="Wingdings"/></w:rPr><w:t>ü</w:t></w:r>', "✓"),
        ('<w:sdt><w:sdtPr><w14:checkbox><w14:checked w14:val="1"/></w14:checkbox></w:sdtPr></w:sdt>', "☑"),
        (
            "<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent><w:r><w:t>Choose</w:t></w:r></w:sdtContent></w:sdt>",
            "",
        ),
    ],
)
def test_a_word_form_shows_what_is_ticked_or_chosen(xml, shown):
    assert parse(word(f'<w:r><w:t xml:space="preserve">Backups </w:t></w:r>{xml}')).text == f"Backups {shown}".strip()


def test_a_form_whose_ticks_cannot_be_read_says_so():
    read = parse(r"{\rtf1 Backups {\field{\*\fldinst FORMCHECKBOX}{\fldrslt}} Yes\par}")
    assert read.reading.is_partial and "ticked" in read.reading.warnings[0]


def test_a_sheet_drops_crossed_out_rows_and_keeps_ticks_links_and_line_breaks():
    def fill(sheet, style):
        sheet.write_row("A1", ["Tool", "Approved", "Form"])
        sheet.write("A2", "fax", style({"font_strikeout": True}))
        sheet.write_row("B2", ["yes", "paper"])
        sheet.write("A3", "mail\r\nchat")
        sheet.write("B3", "ü", style({"font_name": "Wingdings"}))
        sheet.write_url("C3", "https://forms.example/a", string="Apply")
        sheet.write_row("A4", ["wiki", "no"])
        sheet.write_formula("C4", '=HYPERLINK("https://forms.example/b","Ask")', value="Ask")

    read = parse(workbook(fill))
    assert read.lines[1:] == ["Tool: mail chat | Approved: ✓ | Form: Apply", "Tool: wiki | Approved: no | Form: Ask"]
    assert [block.links[0].target[-1] for block in read.blocks[1:]] == ["a", "b"]
    assert read.reading.warnings == ["Struck-out text was left out: sheet Sheet."]


def test_a_link_is_kept_when_word_saves_it_as_a_field_and_in_a_pdf():
    steps = ['<w:fldChar w:fldCharType="begin"/>', '<w:instrText>HYPERLINK "https://a.example"</w:instrText>']
    steps += ['<w:fldChar w:fldCharType="separate"/>', "<w:t>the form</w:t>", '<w:fldChar w:fldCharType="end"/>']

    def draw(canvas):
        canvas.drawString(72, 700, "the form")
        canvas.linkURL("https://a.example", (70, 696, 122, 712))

    for content in (word("".join(f"<w:r>{step}</w:r>" for step in steps)), pdf(draw)):
        assert parse(content).blocks[0].links == (("the form", "https://a.example"),)


def test_a_word_file_is_read_whatever_its_main_part_is_called():
    source = zipfile.ZipFile(io.BytesIO(as_docx()))
    parts = {name.replace("document.xml", "main.xml"): source.read(name) for name in source.namelist()}
    assert (
        "$750²"
        in parse(zipped({name: part.replace(b"/document.xml", b"/main.xml") for name, part in parts.items()})).text
    )


def test_opendocument_clauses_are_numbered_and_a_locked_file_is_named_so():
    item = "<text:list-item><text:p>{}</text:p>{}</text:list-item>".format
    inner = f"<text:list>{item('Due', '')}{item('Late', '')}</text:list>"
    read = parse(
        opendocument(
            "text", f'<text:list text:style-name="clauses">{item("Term", "")}{item("Fees", inner)}</text:list>'
        )
    )
    assert read.lines == ["1. Term", "2. Fees", "2.1 Due", "2.2 Late"]
    locked = {"mimetype": "application/vnd.oasis.opendocument.text", "META-INF/manifest.xml": "<encryption-data/>"}
    assert refusal(zipped(locked)).code == "password_protected"


def test_an_old_workbook_shows_dates_and_amounts_as_excel_does():
    sheet = (book := xlwt.Workbook()).add_sheet("Fees")
    for column, (name, value, shape) in enumerate(
        [("Due", 46082, "d mmm yyyy"), ("Fee", 1250.5, "#,##0.00"), ("Cut", 0.2, "0%")]
    ):
        sheet.write(0, column, name)
        sheet.write(1, column, value, xlwt.easyxf(num_format_str=shape))
    assert parse(saved(book)).lines == ["Fees", "Due: 1 Mar 2026 | Fee: 1,250.50 | Cut: 20%"]


@pytest.mark.parametrize(
    ("boxes", "order"),
    [
        ([("Gold", 0, 0, 4), ("Iron", 5, 0, 4), ("90 EUR", 0, 2, 4), ("10 EUR", 5, 2, 4)], [0, 2, 1, 3]),
        ([("Price", 0, 0, 1), ("90 EUR", 2, 0, 7), ("Term", 0, 2, 1), ("A year", 2, 2, 7)], [0, 1, 2, 3]),
    ],
    ids=["columns", "labels beside values"],
)
def test_a_slide_is_read_as_its_boxes_are_arranged(boxes, order):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    for text, *place in boxes:
        shapes.add_textbox(*(inches * 914_400 for inches in (*place, 1))).text_frame.text = text
    assert parse(saved(deck)).lines == [boxes[at][0] for at in order]


def test_the_list_numbers_of_an_old_word_file_are_named_as_unread_and_not_guessed():
    reading = Reading("terms.doc", read)
    page = doc.without_list_numbers('<ol><li>Price</li></ol><p>in euros</p><ol start="0"><li>Title</li></ol>', reading)
    assert [block.text for block in html.fragment(page, reading, NOWHERE)] == ["Price", "in euros", "Title"]
    assert reading.is_partial
