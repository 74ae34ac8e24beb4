import io

import openpyxl
import pytest
import xlsxwriter

from scripts.render import saved
from tests.ingestion.parsers.reading import parse


def test_tables_side_by_side_are_read_apart_and_keep_their_cells():
    workbook = openpyxl.Workbook()
    for row in ("Service,Owner,,Vendor,Region", "billing,Payments,,Nimbus,EU", ",,,Tally,US"):
        workbook.active.append(row.split(","))
    read = parse(saved(workbook))
    assert read.lines[1:] == [
        "Service: billing | Owner: Payments",
        "Vendor: Nimbus | Region: EU",
        "Vendor: Tally | Region: US",
    ]
    assert read.at("Tally").cell == "D3:E3"


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("Team,Q1,,Q2,Q3\nCore,1,,2,3\nWeb,4,,5,6", "Team: Web | Q1: 4 | Q2: 5 | Q3: 6"),
        ("Name,Team,,City,Desk\nAda,Core,,Rome,East", "Name: Ada | Team: Core | City: Rome | Desk: East"),
        (
            "Service,Owner\nbilling,Payments\n\nVendors\nVendor,Region\nNimbus,EU\nTally,US",
            "Vendor: Tally | Region: US",
        ),
        ("Team,2025,Notes\nCore,4,New", "Team: Core | 2025: 4 | Notes: New"),
        ("Name,Team\nAda,Core,x,y,z\nBo,Web", "Name: Bo | Team: Web"),
        ("Customer:,Acme,Contact:,Ada\nOrder:,A-7,Site:,Rome", "Site: Rome"),
    ],
)
def test_values_stand_under_their_own_names(text, last):
    assert parse(text, "a.csv").lines[-1] == last


def test_a_long_sheet_loses_no_row():
    assert len(parse("Item,Price\n" + "desk,1\n" * 2500, "a.csv").lines) == 2500


def test_comments_and_text_boxes_are_read():
    target = io.BytesIO()
    with xlsxwriter.Workbook(target) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("B2", "Nimbus")
        sheet.write_comment("B2", "The contract ends in June.")
        sheet.insert_textbox("D4", "Prices exclude tax.")
    read = parse(target.getvalue())
    assert (read.at("ends in June").cell, read.at("exclude tax").area) == ("B2", "text box")
