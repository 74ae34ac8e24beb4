import csv
import io
import json
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.ingestion.parsers.reading import parse, refusal


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_the_encoding_is_found_from_the_whole_file(encoding, newline):
    text = "Plain words only.\n\n" * 6000 + "Zoë paid “25 €”."
    read = parse(text.replace("\n", newline).encode(encoding), "a.txt")
    assert (read.lines[-1], read.at("Zoë").line, read.reading.warnings) == ("Zoë paid “25 €”.", 12001, [])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("名前: 髙橋、住所は名古屋です。", "cp932"),
        ("The hotel limit is £120 a night. Ask José Muñoz.", "cp1252"),
        ("Jiří Dvořák bydlí v Plzni.", "cp1250"),
        ("Małgorzata Sęk pracuje w Gdańsku.", "cp1250"),
        ("Ayşe Yılmaz İstanbul'da çalışıyor.", "cp1254"),
        ("A l’école d’été.", "cp1252"),
    ],
)
def test_older_encodings_are_told_apart(text, encoding):
    assert parse(text.encode(encoding), "a.txt").text == text


def test_markdown_is_read_as_rendered():
    source = (
        "---\ntitle: Guide\nowner: '#ops'\n---\n\n# Start\n\n"
        "Use **the** [portal](p.md) and ~~fax~~ `kubectl logs <pod>`."
        "\n\n<!-- hidden -->\n\n1. First\n1. Second\n\n| A | B |\n|---|---|\n| x<br>y | z |"
    )
    read = parse(source, "a.md")
    sentence = "Use the portal and kubectl logs <pod>."
    assert read.lines == ["title: Guide", "owner: #ops", "Start", sentence, "1. First", "2. Second", "A: x y | B: z"]
    assert (read.reading.title, read.at("portal").line, read.blocks[3].links) == ("Guide", 8, (("portal", "p.md"),))


def test_html_leaves_out_navigation_and_scripts_and_fills_merged_cells():
    read = parse(
        "<!doctype html><title>Wiki</title><nav><a href=/>Home</a></nav><div class='breadcrumbs'><a href=/>Up</a></div>"
        "<script>track()</script><h1>Owners</h1><p hidden>Old</p><p>See <b>be</b>low.</p><ol><li><p>One</p></li></ol>"
        "<table><tr><th>Service<th>Owner<tr><td>a<td rowspan=2>Payments<tr><td>b</table>"
    )
    assert read.lines == [
        "Owners",
        "See below.",
        "1. One",
        "Service: a | Owner: Payments",
        "Service: b | Owner: Payments",
    ]


@pytest.mark.parametrize(
    "content",
    [
        "WEBVTT\n\nNOTE internal\n\n01:05.000 --> 01:07.000\n<v Ada Ng>We will ship\n\n01:07.000 --> 01:09.000\n"
        "<v Ada Ng>on <i>Monday</i>.\n\n01:10.000 --> 01:11.000\n<v Bo>Agreed.",
        "1\n00:01:05,000 --> 00:01:07,000\nAda Ng: We will ship\n\n2\n00:01:07,000 --> 00:01:09,000\non Monday.\n\n"
        "3\n00:01:10,000 --> 00:01:11,000\nBo: Agreed.",
    ],
    ids=["vtt", "srt"],
)
def test_transcripts_keep_speakers_and_times(content):
    read = parse(content)
    assert read.lines == ["Ada Ng: We will ship on Monday.", "Bo: Agreed."]
    assert read.at("Agreed").timestamp == "00:01:10"


def test_yaml_and_json_records_become_the_same_rows_with_values_as_written():
    expected = ["name: a | country: NO | version: 1.10 | spec.needs: b, c", "name: b"]
    from_yaml = parse("- name: a\n  country: NO\n  version: 1.10\n  spec:\n    needs: [b, c]\n- name: b\n", "a.yml")
    from_json = parse(
        '[\n{"name": "a", "country": "NO", "version": 1.10,\n"spec": {"needs": ["b", "c"]}},\n{"name": "b"}]'
    )
    assert from_yaml.lines == from_json.lines == expected
    assert (from_yaml.blocks[1].location.line, from_json.blocks[1].location.line) == (6, 4)


def test_json_lines_are_records():
    assert parse('{"a": 1}\n{"a": 2}\n', "a.jsonl").lines == ["a: 1", "a: 2"]


@pytest.mark.parametrize(("content", "name"), [("a: [1\nb: 2", "a.yaml"), ('{"a" 1}', "a.json")])
def test_invalid_structure_is_still_read_as_text_with_a_warning(content, name):
    read = parse(content, name)
    assert "1" in read.text and "not valid" in read.reading.warnings[0]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("[" * 500 + "]" * 500, "a.yaml"),
        ("[" * 100_000 + "]" * 100_000, "a.json"),
        ("a0: &a0 [x, y]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30)), "a.yaml"),
    ],
    ids=["yaml", "json", "aliases"],
)
def test_runaway_nesting_is_refused(content, name):
    assert refusal(content, name).code == "limit_exceeded"


@pytest.mark.parametrize(
    ("content", "name", "expected"),
    [
        ("Name;Team\nAda;Core\nBo;Edge", "a.txt", "csv"),
        (json.dumps([{"a": 1}]), "a.csv", "json"),
        ("<html><p>Hi</p></html>", "a.xlsx", "html"),
        ("# Title\n\nText", "README", "markdown"),
        ("services:\n  web:\n    image: x", "compose", "yaml"),
        ("Dear Ada, hello.\nYes, we agree.\nNo, not that.", "a.txt", "text"),
        ("From: a@b.example\nSubject: Hi\n\nText", "a.txt", "email"),
    ],
)
def test_content_decides_the_format(content, name, expected):
    assert parse(content, name).reading.format == expected


@pytest.mark.parametrize(
    ("content", "name", "code"),
    [
        (b" \n", "a.txt", "no_text"),
        (b"\x7fELF" + bytes(range(256)) * 4, "a.txt", "unsupported_format"),
        (bytes(range(256)) * 4, "a.pdf", "damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "a.doc", "damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + "EncryptedPackage".encode("utf-16-le"), "a.xlsx", "password_protected"),
    ],
    ids=["empty", "binary", "noise", "old-office", "encrypted-office"],
)
def test_a_refusal_has_a_cause_and_a_remedy(content, name, code):
    refused = refusal(content, name)
    assert refused.code == code and refused.message.count(".") >= 2


def test_csv_finds_its_header_below_titles_and_keeps_cells_as_text():
    read = parse("Price list;;\nExported;2026-01-31;\n;;\nItem;Price;Country\nTea;1,50;NA\n\n007;null;N/A\n", "a.csv")
    assert read.lines[2:] == ["Item: Tea | Price: 1,50 | Country: NA", "Item: 007 | Price: null | Country: N/A"]
    assert read.at("007").line == 7


def test_an_unclosed_quote_spoils_only_its_own_line():
    read = parse('Item,Size\n"Pipe,3\nBolt,4\n', "a.csv")
    assert read.lines[-1] == "Item: Bolt | Size: 4" and "Line 2" in read.reading.warnings[0]


cell = st.text(st.sampled_from('abcé東 0123,;\t|"\n'), max_size=10).map("x{}y".format)


@given(
    rows=st.integers(2, 5).flatmap(lambda n: st.lists(st.lists(cell, min_size=n, max_size=n), min_size=2, max_size=8)),
    separator=st.sampled_from(",;\t|"),
    newline=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
@example([["x", "x", "x\t\ny", "x\ty"], ["x", "x\ty", "x\ny", "x\ty"]], ",", "\n", csv.QUOTE_MINIMAL, "utf-8")
def test_whatever_a_csv_writer_saves_is_read_back_under_its_columns(rows, separator, newline, quoting, encoding):
    header = [f"Column {letter}" for letter in "ABCDE"[: len(rows[0])]]
    saved = io.StringIO()
    csv.writer(saved, delimiter=separator, lineterminator=newline, quoting=quoting).writerows([header, *rows])
    read = parse(saved.getvalue().encode(encoding), "a.csv")
    expected = [[(name, " ".join(value.split())) for name, value in zip(header, row, strict=True)] for row in rows]
    assert [[(one.column, one.value) for one in block.cells] for block in read.blocks] == expected


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("```csv\nName,Team\nAda,Core\n```\n", "a.csv"),
        ("# Exported: 2026-01-31\n# By: HR\nName,Team\nAda,Core\n", "a.csv"),
        ("sep=;\nName;Team\n\x1b[32mAda\x1b[0m;Core\n", "a.csv"),
        ("people:\n\t- Name:\xa0Ada\n\t  Team: Core\n", "a.yaml"),
    ],
    ids=["fenced", "commented", "declared-and-coloured", "tabs"],
)
def test_data_that_was_pasted_or_exported_untidily_reads_like_clean_data(content, name):
    assert parse(content, name).lines[-1] == "Name: Ada | Team: Core"


def test_a_mail_with_old_mac_line_endings_is_a_mail():
    assert parse("From: a@b.example\rSubject: Hi\r\rText").reading.title == "Hi"


@pytest.mark.parametrize(
    ("content", "name", "expected"),
    [
        ("From: bo@example.com\nOwner: Ada\n\nText.", "a.md", "Owner: Ada"),
        ("<meta charset='utf-8'>\n\n# Title\n\n- one", "a.md", "Title"),
        ("---\nIntro: short\n\nMore prose.\n---\nText.", "a.md", "More prose."),
        ("We pay a vendor[^1].\n\n[^1]: Stripe", "a.md", "[^1]: Stripe"),
        ("| A | B |\n|--|--|\n| 1 | 2 | 3 |", "a.md", "A: 1 | B: 2 | 3"),
        ("<table><tr><th>A<th>B</tr>\n\n<tr><td>1<td>2</tr></table>", "a.md", "A: 1 | B: 2"),
        ("<ol type=a><li>One<li><p>Two</ol>", "a.html", "b. Two"),
        ("teams:\n  web:\n\tlead: Ada\n    size: 4", "a.yaml", "teams: web | lead: Ada | size: 4"),
        ("<p>2024.</p><p>Next</p>", "a.html", "2024."),
        ("<ol start=3><!-- x --><li><p>One</p><li>Two</ol>", "a.html", "4. Two"),
        (f"<div class='page menu'><a href=/>Home</a><p>{'Long text. ' * 9}<p>Kept</div>", "a.html", "Kept"),
        ("<table><tr><th>A<th>B<tr><td>x<td><table><tr><td>y</table></table>", "a.html", "A: x | B: y"),
        ('[["Team", "Size"], ["Core", 4]]', "a.json", "Team: Core | Size: 4"),
        ("Ada met Bo on\nMonday.", "a.txt", "Ada met Bo on Monday."),
    ],
)
def test_untidy_text_is_neither_dropped_nor_torn(content, name, expected):
    assert expected in parse(content, name).lines


def test_the_start_of_a_sentence_is_not_a_key():
    assert parse("There is one rule: never deploy on Friday.").blocks[0].kind == "paragraph"


def test_speech_goes_to_the_right_speaker_even_without_empty_lines():
    said = ["Bo Li: Hello.", "Wong, Ada: I own billing.", "One thing: it works."]
    blocks = parse("".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{line}\n" for n, line in enumerate(said))).blocks
    assert [block.text for block in blocks] == [*said[:2], "Wong, Ada: One thing: it works."]
    assert {block.kind for block in blocks} == {"paragraph"}


def steps(line, depth):
    return "".join(line(level) + f"step{level}\n" for level in range(depth))


@pytest.mark.parametrize("depth", [29, 30, 31, 61, 200])
@pytest.mark.parametrize(
    "line",
    [
        lambda level: "  " * level + "- ",
        lambda level: "  " * level + "- \n" + "  " * level + "  ",
        lambda level: "\n" + "   " * level + "1. ",
        lambda level: ">" * (level + 1) + " ",
        lambda level: "\n" + "> - " * (level + 1),
        lambda level: "[*[*",
    ],
    ids=["bullets", "below-bullets", "numbers", "quotes", "lists-in-quotes", "inline"],
)
def test_markdown_is_read_whole_however_deep_it_nests(line, depth):
    read = parse(f"# Steps\n\n{steps(line, depth)}\n# After\n\nThe end.", "a.md")
    assert re.findall(r"step(\d+)", read.text) == [str(level) for level in range(depth)]
    assert (read.lines[-2:], read.blocks[-2].kind, read.reading.warnings) == (["After", "The end."], "heading", [])


@pytest.mark.parametrize("tags", ["<div>", "<font>", "<ul><li>", "<dl><dd>", "<blockquote>", "<table><tr><td>"])
def test_html_with_hundreds_of_open_tags_is_read_whole(tags):
    read = parse(f"<html><body>{steps(lambda level: tags, 600)}<p>The end.", "a.html")
    assert re.findall(r"step(\d+)", read.text) == [str(level) for level in range(600)]
    assert (read.lines[-1], read.reading.warnings) == ("The end.", [])


@pytest.mark.parametrize(
    ("name", "opening"),
    [
        ("a.html", "<html><body>"),
        ("a.md", "# Notes\n\n"),
        ("a.eml", "From: a@example.com\nMIME-Version: 1.0\nContent-Type: text/html\n\n"),
    ],
)
@pytest.mark.parametrize("tag", ["div", "nav"])
def test_html_that_is_too_deep_says_what_was_not_read(name, opening, tag):
    read = parse(f"{opening}<p>The start.</p>{f'<{tag}>' * 3000}{f'</{tag}>' * 3000}<p>The end.</p>", name)
    assert "The start." in read.lines and read.reading.is_partial
    assert read.reading.warnings[0].startswith("Not read: the HTML from where its tags are nested 2,048 deep.")


def test_an_endless_mail_header_is_cut_and_says_so():
    read = parse(f"From: a@example.com\nMIME-Version: 1.0\nTo: {'bo@example.com, ' * 5000}\n\nThe body.", "a.eml")
    assert read.lines[-1] == "The body." and read.reading.is_partial
    assert read.reading.warnings[0].startswith("Not read: the To header past 20,000 characters.")


def test_a_long_run_of_combining_marks_is_kept_and_accents_are_still_composed():
    [line] = parse("Cafe\u0301 x" + "\u0301\u0316" * 500, "a.txt").lines
    assert line.startswith("Caf\xe9 x") and len(line) == 1006


@pytest.mark.parametrize(("name", "start"), [("a.md", "# One\n\n"), ("a.html", "<html><h1>One</h1>")])
def test_a_comment_that_is_never_closed_says_what_it_hides(name, start):
    assert parse(f"{start}<!-- a note -->\n\nTwo.", name).reading.warnings == []
    read = parse(f"{start}<!-- a note\n\nTwo.", name)
    assert read.lines == ["One"] and read.reading.is_partial


def test_text_after_the_end_of_a_page_is_read():
    assert parse("<html><body><p>One.</p></body></html><p>Two.</p>", "a.html").lines == ["One.", "Two."]


def test_each_line_of_a_markdown_paragraph_keeps_its_own_links():
    read = parse("Owner: [Core](core.md)\nBackup: [Core](other.md)", "a.md")
    assert [[link.target for link in block.links] for block in read.blocks] == [["core.md"], ["other.md"]]


def test_a_long_yaml_list_with_windows_line_ends_reads_like_any_other():
    text = "services:\n" + "".join(f"  - name: s-{n}\n    owner: Core\n" for n in range(40))
    assert parse(text.replace("\n", "\r\n").encode(), "a.yaml").lines == parse(text.encode(), "a.yaml").lines


def test_json_with_comments_and_trailing_commas_reads_like_clean_json_and_keeps_the_comments():
    edited = """// Who owns what.
[
  /* Moved in May,
   * after the audit. */
  {"name": "shop", "site": "https://shop.example/*a*/", "note": "a,] \\" // b",}, // "Not final
]"""
    read = parse(edited, "services.json")
    assert read.lines == [
        "Who owns what.",
        "Moved in May, after the audit.",
        '"Not final',
        'name: shop | site: https://shop.example/*a*/ | note: a,] " // b',
    ]
    assert (read.at("audit").line, read.at("name: shop").line, read.reading.warnings) == (3, 5, [])


def test_a_definition_list_gives_fields_and_leaves_long_definitions_as_prose():
    read = parse(
        "<html><dl><dt>Owner:</dt><dd><a href='team.md'>Payments</a></dd>"
        "<div><dt>Depends on</dt><dd>ledger</dd><dd>vault</dd></div>"
        "<dt>Tenant</dt><dd>One customer. It has its own graph.</dd><dd>A renter</dd></dl></html>"
    )
    assert read.lines == [
        "Owner: Payments",
        "Depends on: ledger, vault",
        "Tenant",
        "One customer. It has its own graph.",
        "A renter",
    ]
    assert [link.target for link in read.blocks[0].links] == ["team.md"]
