"""Edits that look slight and are not: each is material, makes what relied on it stale, and shows on the page."""

import pytest

from knowledge import lineage
from knowledge.diff import comparison
from knowledge.diff.comparison import Edit
from knowledge.evidence import Cited, Source
from knowledge.models import Change
from tests.impact.company import latest, state
from tests.impact.versions import chunks, edits, relying_on

SMALL_EDITS = [
    ("The balance is $500.", "The balance is -$500."),
    ("The result is 500 this year.", "The result is (500) this year."),
    ("Store it at 20 °C.", "Store it at –20 °C."),
    ("The fee is 5%.", "The fee is .5%."),
    ("Alert when status = 200.", "Alert when status != 200."),
    ("The limit is 5 mW.", "The limit is 5 MW."),
    ("The limits are 100 and 900.", "The limits are 900 and 100."),
    ("1. Back up the disk.\n2. Wipe the disk.", "1. Wipe the disk.\n2. Back up the disk."),
    ("Pay at https://pay.example/acme today.", "Pay at https://pay.example/acne today."),
    ("Pay at [the portal](https://pay.example/a).", "Pay at [the portal](https://pay.example.net/a)."),
]
RELATIVES = [
    ("Pay at [the portal](https://pay.example/?to=1).", "Pay at [the portal](https://pay.example/?to=2)."),
    ("Pay at https://pay.example/Ab today.", "Pay at https://pay.example/ab today."),
    ('<p>Pay <a href="https://a.example">here</a>.</p>', '<p>Pay <a href="https://b.example">here</a>.</p>'),
    ("See [the form](a.md).", "See [the form](b.md)."),
    ("See the form.", "See [the form](https://forms.example)."),
    ("Use [one](a.md) or [two](b.md).", "Use [one](b.md) or [two](a.md)."),
    ("| A | B |\n|-|-|\n| x | [pay](a.md) |", "| A | B |\n|-|-|\n| x | [pay](b.md) |"),
    ("Pay [here](a.md); it is quick.", "Pay [here](b.md). It is quick."),
    ("```\nif a:\n    b()\n    c()\n```", "```\nif a:\n    b()\nc()\n```"),
    ("```\n  wipe: true\n```", "```\nwipe: true\n```"),
    ("```\nexport MODE=Test\n```", "```\nexport MODE=test\n```"),
    ("```\nbackup\n```\n\n```\nwipe\n```", "```\nwipe\n```\n\n```\nbackup\n```"),
    ("Run `rm -rf /tmp` daily.", "Run `rm -rf / tmp` daily."),
    ("Run `git add .`", "Run `git add`"),
    ("Set `max_size` high.", "Set `max size` high."),
    ("The cap is 10² units.", "The cap is 102 units."),
    ("The cap is 1½ days.", "The cap is 11/2 days."),
    ("The cap is 2^10 units.", "The cap is 2*10 units."),
    ("The ratio is 1/2 here.", "The ratio is 1-2 here."),
    ("The fee is 1,500 euros.", "The fee is 1.500 euros."),
    ("The shelf is 5' long.", 'The shelf is 5" long.'),
    ("Refunds are free.", "Refunds are free*."),
    ("Refunds are allowed.", "Refunds are allowed?"),
    ("Staff who travel get a card.", "Staff, who travel, get a card."),
    ("No pay for storing, packing for shipment or sale.", "No pay for storing, packing for shipment, or sale."),
    ("The key is now here for staff.", "The key is nowhere for staff."),
    ("We are un able to pay it.", "We are unable to pay it."),
    ("You must re-sign by the end of May.", "You must resign by the end of May."),
    ("It covers all Customer Data we hold.", "It covers all customer data we hold."),
    ("Send the data to us.", "Send the data to US."),
    ("We allow a few exceptions.", "We allow few exceptions."),
    ("Ask a manager to sign.", "Ask the manager to sign."),
    ("We give thirty (30) days.", "We give thirty (60) days."),
    ("The link must use http at all times.", "The link must use https at all times."),
    ("The cost is borne by the offeree in full.", "The cost is borne by the offered in full."),
    ("Call between Monday and Friday.", "Call between Friday and Monday."),
    ("We move data between Germany and Ireland.", "We move data between Ireland and Germany."),
    ("Data is in Germany and Ireland (backups only).", "Data is in Ireland and Germany (backups only)."),
    ("Back up the disk. Wipe the disk.", "Wipe the disk. Back up the disk."),
    ("Do these steps:\n\n- Back up\n- Wipe", "Do these steps:\n\n- Wipe\n- Back up"),
    ("(a) Back up\n\n(b) Wipe", "(b) Back up\n\n(a) Wipe"),
    ("## 1. Back up\n\nRun it.\n\n## 2. Wipe\n\nDo it.", "## 1. Wipe\n\nDo it.\n\n## 2. Back up\n\nRun it."),
    ("1. Back up\n   - as root\n2. Wipe\n   - slowly", "1. Back up\n   - slowly\n2. Wipe\n   - as root"),
    ("**Gold**\n\nIt is free.\n\n**Tin**\n\nFees apply.", "**Gold**\n\nFees apply.\n\n**Tin**\n\nIt is free."),
    ("**Gold**\n\n- Phone\n\n**Tin**\n\n- Mail", "**Gold**\n\n- Mail\n\n**Tin**\n\n- Phone"),
    ("## API v1\n\nRule.", "## API v2\n\nRule."),
    ("## Postgres\n\nVersion: 14", "## Postgres\n\nVersion: 15"),
    ("We support:\n\n- v1.2", "We support:\n\n- v1.3"),
]


@pytest.mark.parametrize(("before", "after"), SMALL_EDITS + RELATIVES)
def test_an_edit_of_no_harmless_kind_is_material(before, after):
    assert any(edit.material for edit in edits(before, after))
    assert any(edit.material for edit in edits(after, before))


def test_each_small_edit_makes_what_quoted_it_stale(owner):
    def page(side):
        return "# Rules\n\n" + "".join(f"## Rule {n}\n\n{pair[side]}\n\n" for n, pair in enumerate(SMALL_EDITS))

    owner.upload("rules.md", page(0) + "## Other\n\nBe kind.")
    statements = [one.text for part in chunks(page(0)) for one in part.statements if one.kind != "heading"]
    rules = {quote: relying_on(owner, "rules.md", quote) for quote in [*statements, "Be kind."]}
    owner.upload("rules.md", page(1) + "## Other\n\nBe kind.")
    assert [quote for quote, id in rules.items() if state(owner, id) != "stale"] == ["Be kind."]


def test_a_reader_is_told_a_links_new_target_and_the_old_one_holds_again(owner):
    page = "# Pay\n\nThe portal is new. Pay at [the portal]({}). Keep the receipt."
    owner.upload("pay.md", page.format("https://a.example"))
    paying, keeping = (relying_on(owner, "pay.md", quote) for quote in ("Pay at", "Keep the"))
    owner.upload("pay.md", page.format("https://b.example"))
    assert "It links to https://b.example, in place of https://a.example." in str(owner.tool("check_fresh", id=paying))
    owner.upload("pay.md", page.format("https://c.example"))
    assert (state(owner, paying), state(owner, keeping)) == ("stale", "fresh")
    owner.upload("pay.md", page.format("https://a.example"))
    assert state(owner, paying) == "fresh"


def test_a_page_may_lose_its_only_heading():
    found, _ = comparison.compare(chunks("## Taxis\n\nThey are paid."), chunks("They are paid."))
    assert [(edit.kind, edit.before) for edit in found] == [("removed", "Taxis")]


def test_a_new_step_leaves_the_renumbered_ones_as_they_were():
    found = edits("1. Back up\n2. Wipe", "1. Log in\n2. Back up\n3. Wipe")
    assert [(edit.after, edit.material) for edit in found] == [("Log in", True), ("Back up", False), ("Wipe", False)]


@pytest.mark.parametrize(
    "page",
    ["# Terms\n\n## In {}\n\n### Hotels\n\nTaxis are paid.", "# Terms\n\nIn {} we hold that:\n\n- Taxis are paid."],
)
def test_a_statement_is_stale_when_anything_that_it_stands_under_says_something_else(owner, page):
    owner.upload("terms.md", page.format("winter"))
    rule = relying_on(owner, "terms.md", "Taxis are paid.")
    owner.upload("terms.md", page.format("summer"))
    assert state(owner, rule) == "stale"


def test_edits_that_were_stored_without_notes_or_links_are_still_followed():
    old, new = ({"text": text, "start": 0, "part": 1, "location": {}} for text in ("It is 5.", "It is 6."))
    stored = Edit.model_validate({"kind": "changed", "material": True, "old": old, "new": new})
    held = Cited.at(Source(1, "id", "a.md", "A", 1), "It is 5.", 0, 1, {})
    change = Change(source=1, document_id="id", path="a.md", version=2, previous=1)
    assert lineage.follow(held, [(change, [stored])]).current.quote == "It is 6."


def test_a_version_whose_text_is_the_same_says_so(owner):
    owner.upload("pay.md", "# Pay\n\nKeep the receipt.")
    change = latest(owner, owner.upload("pay.md", "# Pay\n\nKeep the *receipt*.\n"))
    assert (change["material"], change["edits"]) == (False, []) and "read from it is the same" in change["summary"]
