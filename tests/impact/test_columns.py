"""An edit of a whole column is one edit, and a quoted row is followed through it."""

import io

import pytest
from openpyxl import Workbook

from ingestion import blocks
from ingestion.chunking import chunk
from knowledge.diff import comparison, labels
from knowledge.diff.lines import lines_of
from knowledge.statements import Cell
from tests.impact.company import latest, state
from tests.impact.versions import chunks, relying_on

HEADER = ("SKU", "Name", "Price (EUR)", "Stock")


def grid(rows=8, *, names=None, order=HEADER, prices=None):
    """`names` renames columns, `order` chooses and sorts them, and `prices` changes some rows' prices."""
    found = [[(names or {}).get(column, column) for column in order]]
    for n in range(rows):
        cells = {"SKU": f"P-{n}", "Name": f"Widget {n}", "Price (EUR)": (prices or {}).get(n, 100 + n), "Stock": n % 3}
        found.append([str(cells.get(column, "blue")) for column in order])
    return found


def csv(rows):
    return "\n".join(map(",".join, rows))


def markdown(rows):
    header, *body = (f"| {' | '.join(row)} |" for row in rows)
    return "\n".join([header, "|-" * len(rows[0]) + "|", *body])


def workbook(rows, sheet="Prices"):
    book, file = Workbook(), io.BytesIO()
    book.active.title = sheet
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def compared(before, after, name="prices.csv"):
    edits, is_cut = comparison.compare(chunks(before, name), chunks(after, name))
    assert not is_cut
    return [(edit.note or edit.after, edit.material) for edit in edits]


@pytest.mark.parametrize(("name", "write"), [("a.csv", csv), ("a.md", markdown), ("a.xlsx", workbook)])
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"names": {"Name": "Product"}}, ("The column “Name” is now “Product”.", True)),
        ({"names": {"Name": "name"}}, ("The column “Name” is now “name”.", False)),
        ({"order": (*HEADER, "Colour")}, ("The column “Colour” was added.", True)),
        ({"order": HEADER[:3]}, ("The column “Stock” was removed.", True)),
        ({"order": HEADER[::-1]}, ("The columns are in another order.", False)),
    ],
)
def test_an_edit_of_a_column_is_one_edit(name, write, change, expected):
    assert compared(write(grid()), write(grid(**change)), name) == [expected]


def test_a_rename_in_twenty_thousand_rows_does_not_hide_the_cell_that_changed():
    assert compared(csv(grid(20_000)), csv(grid(20_000, names={"Name": "Product"}, prices={17_000: 5}))) == [
        ("The column “Name” is now “Product”.", True),
        ("SKU: P-17000 | Product: Widget 17000 | Price (EUR): 5 | Stock: 2", True),
    ]


def test_a_rename_is_one_edit_in_rows_too_long_for_one_statement():
    def wide(first):
        return csv(
            [[first, *(f"Column {c}" for c in range(90))], *([f"r{n}v{c}" for c in range(91)] for n in range(5))]
        )

    assert len(compared(wide("Key"), wide("The key by which a row is known"))) == 1


def test_a_cell_that_only_one_row_gains_is_an_edit_of_that_row():
    after = [[*row, {"SKU": "Note", "P-2": "sold out"}.get(row[0], "")] for row in grid()]
    assert compared(csv(grid()), csv(after)) == [
        ("SKU: P-2 | Name: Widget 2 | Price (EUR): 102 | Stock: 2 | Note: sold out", True)
    ]


def test_sorting_a_table_is_cosmetic():
    header, *body = grid(6000)
    found = compared(csv([header, *body]), csv([header, *body[::-1]]))
    assert not any(is_material for _, is_material in found) and ("5,949 more changed places too.", False) in found


@pytest.mark.parametrize(
    ("before", "after", "alters"),
    [
        ("Price", "Unit price", False),
        ("price_eur", "unit_cost_eur", False),
        ("Price", "Price (EUR)", False),
        ("Qty", "Quantity", False),
        ("Sheet1", "Prices", False),
        ("Price (EUR)", "Price (USD)", True),
        ("Price €", "Price $", True),
        ("Power (mW)", "Power (MW)", True),
        ("Price", "Price per 100", True),
        ("Price", "Old price", True),
        ("Net price", "Gross price", True),
        ("Price 2025", "Price 2026", True),
        ("Price", "Price in Germany", True),
        ("Purchase price", "Sale price", True),
        ("Price", "Weight", True),
        ("Encrypted", "Not encrypted", True),
    ],
)
def test_a_new_name_for_a_column_of_numbers_may_alter_their_meaning(before, after, alters):
    assert labels.alters_meaning(before, after, is_needed=True) == alters


@pytest.mark.parametrize(
    ("before", "after", "alters"),
    [("Notes", "Remarks", False), ("Vendor", "Supplier", False), ("Owner", "Reviewer", True), ("From", "To", True)],
)
def test_a_column_of_words_keeps_its_meaning_under_most_names(before, after, alters):
    assert labels.alters_meaning(before, after, is_needed=False) == alters


def test_an_answer_is_corrected_only_when_its_row_changes(owner, teammate):
    owner.upload("prices.csv", csv(grid()))
    told = teammate.ask("What is the price of Widget 5?")
    assert "105" in told["text"]
    change = {}
    for more in [
        {"names": {"Name": "Product"}, "prices": {1: 7}},
        {"order": (*HEADER, "Colour")},
        {"order": ("Colour", *HEADER[::-1])},
        {"names": {"Name": "Item", "Price (EUR)": "Unit price (EUR)"}},
    ]:
        change |= more
        owner.upload("prices.csv", csv(grid(**change)))
        assert (state(teammate, told["id"]), teammate.listed("inbox")) == ("fresh", []), more
    owner.upload("prices.csv", csv(grid(**change | {"prices": {1: 7, 5: 999}})))
    assert state(teammate, told["id"]) == "stale" and "Unit price (EUR): 999" in teammate.listed("inbox")[0]["text"]
    owner.upload("prices.csv", csv(grid(**change)))
    assert state(teammate, told["id"]) == "fresh"


def test_a_price_that_changes_with_the_rename_is_stale(owner):
    owner.upload("prices.csv", csv(grid()))
    rules = [relying_on(owner, "prices.csv", f"SKU: P-{n}") for n in (4, 5)]
    owner.upload("prices.csv", csv(grid(names={"SKU": "Code"}, prices={5: 999})))
    assert [state(owner, rule) for rule in rules] == ["fresh", "stale"]


@pytest.mark.parametrize("rows", [8, 600])
def test_another_currency_or_a_lost_column_is_no_all_clear(owner, rows):
    owner.upload("prices.csv", csv(grid(rows)))
    rule = relying_on(owner, "prices.csv", "SKU: P-5 ")
    document = owner.upload("prices.csv", csv(grid(rows, names={"Price (EUR)": "Price (USD)"})))
    checked = owner.tool("check_fresh", id=rule)
    assert checked["state"] == "stale" and "Price (USD)" in str(checked) and len(latest(owner, document)["edits"]) == 1
    owner.upload("prices.csv", csv(grid(rows)))
    assert state(owner, rule) == "fresh"
    owner.upload("prices.csv", csv(grid(rows, order=("SKU", "Name", "Stock"))))
    assert state(owner, rule) == "stale"


def test_a_rename_in_one_table_leaves_a_like_table_alone(owner):
    def page(names=None, prices=None):
        tin = markdown(grid(3, prices=prices)).replace("P-", "T-")
        return f"# Prices\n\n## Gold\n\n{markdown(grid(3, names=names))}\n\n## Tin\n\n{tin}"

    owner.upload("prices.md", page())
    gold, tin = (relying_on(owner, "prices.md", f"SKU: {key}") for key in ("P-1", "T-1"))
    owner.upload("prices.md", page({"Price (EUR)": "Price (USD)"}))
    assert [state(owner, rule) for rule in (gold, tin)] == ["stale", "fresh"]
    owner.upload("prices.md", page({"Price (EUR)": "Price (USD)", "Name": "Product"}))
    assert state(owner, tin) == "fresh"
    owner.upload("prices.md", page({"Price (EUR)": "Price (USD)", "Name": "Product"}, {1: 9}))
    assert state(owner, tin) == "stale"


def test_renaming_a_sheet_is_one_edit_that_reaches_its_rows_only_if_it_alters_their_meaning(owner):
    owner.upload("prices.xlsx", workbook(grid(), "Sheet1"))
    rule = relying_on(owner, "prices.xlsx", "SKU: P-5")
    for sheet, expected in [("Prices", "fresh"), ("Price list", "fresh"), ("Former prices", "stale")]:
        document = owner.upload("prices.xlsx", workbook(grid(), sheet))
        assert (len(latest(owner, document)["edits"]), state(owner, rule)) == (1, expected), sheet


def test_a_row_keeps_its_cells_whatever_they_hold():
    cells = [Cell("Note: short", "a | b: c"), Cell("", "x: y"), Cell("Long", "word " * 400 + "end"), Cell("Z", "1")]
    [line] = lines_of(chunk([blocks.row(cells)], "Title"))
    assert line.cells == cells
