"""Files through the real parsing process, as uploads."""

import io
import random
import zipfile
from email.message import EmailMessage

import pptx
import psutil
import pytest

from ingestion import sandbox
from ingestion.models import Content
from ingestion.parsers import limits
from ingestion.parsers.reading import Unreadable
from scripts.render import saved, to_docx, to_pdf, to_xlsx
from tests.ingestion.parsers.reading import parse, refusal
from tests.ingestion.parsers.test_pdf import CONTRACT
from tests.people import error_of, settle


def zipped(files):
    target = io.BytesIO()
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return target.getvalue()


def mail(attachments):
    message = EmailMessage()
    message["From"], message["Subject"] = "Zoë <zoe@acme.example>", "Renewal"
    message.set_content("See the attachment.")
    for name, content in attachments.items():
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message.as_bytes()


def results(person):
    return {one["path"]: (one["error"] or {}).get("code", one["status"]) for one in person.get("documents")["results"]}


BUNDLE = {
    "good.pdf": to_pdf("The lift is serviced in June."),
    "broken.pdf": b"%PDF-1.4 broken",
    "inner.zip": zipped({"../deep.md": "Deep text."}),
    "__MACOSX/._good.pdf": b"\0",
}


def test_each_member_of_an_archive_gets_a_document_and_a_result(owner, teammate):
    archive = owner.upload("bundle.zip", zipped(BUNDLE), visibility="private")
    assert results(owner) == {
        "bundle.zip": "partial",
        "bundle.zip/good.pdf": "ready",
        "bundle.zip/broken.pdf": "damaged",
        "bundle.zip/inner.zip/deep.md": "ready",
    }
    assert archive["warnings"][0].startswith("Not read: 1 of its files") and results(teammate) == {}
    owner.share(archive, visibility="org")
    assert teammate.search("lift")[0] == "bundle.zip/good.pdf"


def test_an_archive_gives_nobody_a_member_that_is_hidden_or_deleted(owner, teammate):
    archive = owner.upload("a.zip", zipped({"pay.md": "Salaries.", "lift.md": "The lift."}))
    pay, lift = (owner.listed(f"documents?path=a.zip/{name}")[0] for name in ("pay.md", "lift.md"))

    def download(person, document):
        return person.request("GET", f"documents/{document['id']}/file")

    owner.share(pay, visibility="private")
    assert (download(owner, archive).status_code, error_of(download(teammate, archive))) == (200, (409, "not_whole"))
    owner.send("a.zip", zipped({"pay.md": "Salaries.", "lift.md": "The new lift."}))
    assert error_of(owner.request("DELETE", f"documents/{pay['id']}")) == (409, "not_ready")
    settle()
    owner.delete(pay)
    assert error_of(download(owner, archive)) == (409, "not_whole")
    assert b"".join(download(teammate, lift)) == b"The new lift."
    assert not any(Content.objects.filter(version__document__path="a.zip").values_list("inline", flat=True))


def test_an_earlier_version_of_an_archive_gives_nobody_a_member_that_was_dropped(owner, teammate):
    archive = owner.upload("a.zip", zipped({"pay.md": "Salaries.", "lift.md": "The lift."}))
    owner.share(owner.listed("documents?path=a.zip/pay.md")[0], visibility="private")
    owner.upload("a.zip", zipped({"lift.md": "The lift."}))
    first, second = (teammate.request("GET", f"documents/{archive['id']}/file?version={n}") for n in (1, 2))
    assert (error_of(first), second.status_code) == ((409, "not_whole"), 200)


def test_a_new_version_of_an_archive_updates_and_drops_members(owner):
    owner.upload("a.zip", zipped({"same.md": "Same.", "old.md": "Old.", "edit.md": "One."}))
    owner.upload("a.zip", zipped({"same.md": "Same.", "edit.md": "Two."}))
    versions = {one["path"]: (one["version"], one["status"]) for one in owner.get("documents")["results"]}
    assert versions == {"a.zip": (2, "ready"), "a.zip/same.md": (1, "ready"), "a.zip/edit.md": (2, "ready")}


@pytest.mark.parametrize("moment", ["while unpacking", "after unpacking"])
def test_an_archive_deleted_while_it_is_read_leaves_nothing(owner, monkeypatch, moment):
    archive = owner.send("bundle.zip", zipped(BUNDLE)).json()
    parsed = sandbox.parsed

    def delete_meanwhile(name, data):
        if name == {"while unpacking": "bundle.zip", "after unpacking": "bundle.zip/good.pdf"}[moment]:
            owner.ok("DELETE", f"documents/{archive['id']}")
        return parsed(name, data)

    monkeypatch.setattr(sandbox, "parsed", delete_meanwhile)
    settle()
    assert (results(owner), owner.search("lift"), owner.get("status")["pending"]) == ({}, [], 0)


def test_archives_nested_too_deep_are_named(owner):
    content = zipped({"core.md": "Text."})
    for _ in range(limits.NESTED_FILES):
        content = zipped({"in.zip": content, "note.md": "Text."})
    members = owner.listed(f"documents?archive={owner.upload('a.zip', content)['id']}")
    [innermost] = (member for member in members if member["error"])
    assert f"{limits.NESTED_FILES} levels" in innermost["error"]["message"]


def test_an_archive_that_unpacks_too_large_is_refused_unopened(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MB)
    assert "1 MB when unpacked" in refusal(zipped({"zeros.txt": bytes(2 * limits.MB)})).message
    half = zipped({"zeros.txt": b"0" * (limits.MB // 2)})
    assert "1 MB when unpacked" in refusal(zipped({f"{n}.zip": half for n in range(3)})).message


def test_a_mail_includes_its_attachments_and_names_those_it_could_not_read():
    read = parse(mail({"terms.pdf": to_pdf("The fee is 90 euros."), "scan.pdf": b"%PDF-broken"}))
    assert "From: Zoë <zoe@acme.example>" in read.lines and read.reading.title == "Renewal"
    assert str(read.at("90 euros")) == "page 1, attachment terms.pdf"
    assert read.reading.is_partial and "scan.pdf" in read.reading.warnings[0]


def test_a_late_row_is_answered_under_its_column_names_with_its_cells(owner):
    owner.upload(
        "parts.xlsx", to_xlsx("Part,Supplier,Price\n" + "\n".join(f"P-{n},Firm {n % 9},{n * 3}" for n in range(500)))
    )
    citation = owner.ask("What is the price of P-480?")["citations"][0]
    assert (citation["quote"], citation["sheet"], citation["cell"]) == (
        "Part: P-480 | Supplier: Firm 3 | Price: 1440",
        "Sheet",
        "A482:C482",
    )


def test_text_with_a_nul_quotes_and_a_backslash_is_indexed_with_true_offsets(owner):
    document = owner.upload(
        "a.json", '{"note": "A\\u0000 \\"share\\" is at C:\\\\files\\ud800", "about": "shared drive"}'
    )
    citation = owner.ask("shared drive")["citations"][0]
    assert 'A "share" is at C:\\files' in citation["quote"]
    assert owner.text(document)[citation["start"] : citation["end"]] == citation["quote"]


@pytest.mark.parametrize(
    ("limit", "value", "named"), [("SECONDS", 0, "seconds"), ("MEMORY_BYTES", limits.MB, "memory")]
)
def test_a_file_past_a_cap_fails_by_name_and_the_next_is_read(owner, monkeypatch, limit, value, named):
    with monkeypatch.context() as patch:
        patch.setattr(limits, limit, value)
        assert named in owner.upload("big.csv", "a,b\n" + "1,2\n" * 100_000)["error"]["message"]
    assert owner.upload("next.md", "Fine.")["status"] == "ready"


def test_a_killed_parser_is_replaced(owner):
    owner.upload("a.md", "One.")
    [child] = [one for one in psutil.Process().children() if "ingestion.parsers.child" in one.cmdline()]
    child.kill()
    assert owner.upload("b.md", "Two.")["status"] == "ready"


def slides():
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = "Title"
    return saved(deck)


ORIGINALS = {
    "a.md": CONTRACT.encode(),
    "a.pdf": to_pdf(CONTRACT),
    "a.docx": to_docx(CONTRACT),
    "a.xlsx": to_xlsx("A,B\n1,2"),
    "a.pptx": slides(),
    "a.zip": zipped(BUNDLE),
    "a.eml": mail({"a.txt": b"Text."}),
    "a.csv": b'A;B\n"1;x";2\n3;4\n',
    "a.yaml": b"a: &x\n  b: [1, 2]\nc: *x\n",
    "a.json": b'{"a": [{"b": 1}, {"b": "two"}]}',
    "a.html": b"<html><table><tr><td rowspan=2>a<td>b<tr><td>c</table></html>",
    "a.vtt": b"WEBVTT\n\n00:01.000 --> 00:02.000\n<v A>Hi.\n",
}


def mutated(data, chance):
    if data.startswith(b"PK") and chance.random() < 0.7:  # inside the archive, past its checksums
        archive = zipfile.ZipFile(io.BytesIO(data))
        parts = {name: archive.read(name) for name in archive.namelist()}
        name = chance.choice(sorted(parts))
        return zipped(parts | {name: mutated(parts[name], chance)})
    changed = bytearray(data)
    for _ in range(chance.randint(1, 6)):
        at, length = chance.randrange(len(changed) + 1), chance.choice([1, 1, 4, 60])
        changed[at : at + length] = chance.choice(
            [b"", chance.randbytes(length), changed[at : at + length] * 9, b"99999999"]
        )
    return bytes(changed)


@pytest.mark.parametrize("name", ORIGINALS)
def test_a_mutated_file_is_read_or_refused_and_never_hangs(name, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 60)
    chance = random.Random(name)
    for _ in range(25):
        try:
            with sandbox.parsed(name, mutated(ORIGINALS[name], chance)) as parsed:
                assert parsed.blocks
        except Unreadable as refused:
            assert "seconds" not in refused.message and "memory" not in refused.message
