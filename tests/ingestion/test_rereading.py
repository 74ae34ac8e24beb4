"""Files that an earlier release stored, read again by the parsers of this one."""

import io
from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

from ingestion import sandbox
from ingestion.blocks import BlockWriter
from ingestion.parsers.reading import Unreadable
from tests.ingestion.parsers.reading import parse
from tests.people import error_of, settle

POLICY = "# Moving\n\nThe relocation allowance is $500<sup>1</sup> for each employee."
POLICY += "\n\nThe office closes at 6 pm on Fridays."


@contextmanager
def earlier_parser(reads_as):
    """It reads any file as today's parser reads this text."""
    real = sandbox.parsed

    @contextmanager
    def parsed(name, data):
        if reads_as is None:
            raise Unreadable("unsupported_format", "Not yet.")
        writer = BlockWriter(stored := io.BytesIO())
        for block in parse(reads_as, name).blocks:
            writer.write(block)
        writer.close()
        with real(name, data) as found:
            yield replace(found, blocks=stored.getvalue())

    with mock.patch.object(sandbox, "parsed", parsed):
        yield


def read_again(person, document):
    person.post(f"documents/{document['id']}/reread")
    settle()
    return person.get(f"documents/{document['id']}")


def test_only_someone_who_was_told_a_misreading_is_corrected(owner, teammate):
    with earlier_parser(POLICY.replace("<sup>1</sup>", "1")):
        document = owner.upload("moving.md", POLICY)
    [citation, *_] = owner.ask("How much is the relocation allowance?")["citations"]
    assert "$5001" in citation["quote"] and "6 pm" in teammate.ask("When does the office close on Fridays?")["text"]
    assert read_again(owner, document)["version"] == 2
    [notice] = owner.listed("inbox")
    assert "$500¹" in notice["text"] and "read again" in notice["text"] and teammate.listed("inbox") == []
    assert owner.text(document, citation["version"])[citation["start"] : citation["end"]] == citation["quote"]
    assert read_again(owner, document)["version"] == 2 and owner.send("moving.md", POLICY).status_code == 200


def test_a_row_that_only_gains_labels_corrects_nobody_and_is_still_followed(owner):
    table = "Expense,Limit,Approver\nAt home,,\nParking,12 GBP,Lead\nAbroad,,\nVisa,90 GBP,Head"
    with earlier_parser("Expense,Limit,Approver\nParking,12 GBP,Lead\nVisa,90 GBP,Head"):
        document = owner.upload("limits.csv", table)
    answer = owner.ask("What is the limit for parking?")
    assert read_again(owner, document)["version"] == 2 and owner.listed("inbox") == []
    assert owner.tool("check_fresh", id=answer["id"])["state"] == "fresh"
    owner.upload("limits.csv", table.replace("12", "15"))
    assert "15 GBP" in owner.listed("inbox")[0]["text"]


def test_a_format_that_was_refused_is_read_and_only_an_admin_reads_everything_again(owner, teammate):
    with earlier_parser(None):
        document = teammate.upload("old.rtf", r"{\rtf1 Badges are kept at the desk.\par}", visibility="private")
    assert document["status"] == "failed"
    assert error_of(teammate.request("POST", "documents/reread", {}))[0] == 403
    assert owner.post("documents/reread") == {"documents": 0}
    settle()
    assert teammate.text(document) == "Badges are kept at the desk."


def test_a_version_that_waits_for_its_date_still_does(owner):
    with earlier_parser(POLICY.replace("<sup>1</sup>", "1")):
        document = owner.upload("moving.md", POLICY)
    owner.upload("moving.md", POLICY.replace("6 pm", "4 pm"), effective="2099-01-01")
    latest = read_again(owner, document)
    assert latest["scheduled"] and "$500¹" in owner.text(document) and "6 pm" in owner.text(document)


def test_no_fact_is_drawn_from_a_file_whose_structure_is_broken(owner):
    document = owner.upload(
        "services.yaml", "name: shop\nowner: Sales\n  - name: [vault\nowner: Core\ndepends_on: db\n"
    )
    assert "gives no facts" in document["warnings"][0] and owner.tool("find_facts", path="services.yaml") == []
