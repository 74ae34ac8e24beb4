import io

import pytest
import xlsxwriter

from tests.ingestion.parsers.reading import parse


def workbook(fill):
    with xlsxwriter.Workbook(target := io.BytesIO()) as book:
        fill(book.add_worksheet("Sheet"), book.add_format)
    return target.getvalue()


def rows(text):
    return parse(text, "a.csv").lines


def test_a_header_in_two_rows_names_each_value_with_both():
    assert rows("Site,Day,,Night,\n,Staff,Guests,Staff,Guests\nOslo,1,2,3,4\nRiga,5,6,7,8")[1] == (
        "Site: Riga | Day › Staff: 5 | Day › Guests: 6 | Night › Staff: 7 | Night › Guests: 8"
    )


def test_a_row_of_units_belongs_to_the_header():
    assert rows("Part,Mass,Length\n,kg,m\nBeam,12,3\nRod,2,1")[0] == "Part: Beam | Mass kg: 12 | Length m: 3"


def test_merged_bands_in_three_rows_are_all_kept():
    def fill(sheet, style):
        sheet.merge_range("B1:E1", "Sales")
        sheet.merge_range("B2:C2", "North")
        sheet.merge_range("D2:E2", "South")
        sheet.write_row("A3", ["Item", "Plan", "Actual", "Plan", "Actual"])
        sheet.write_row("A4", ["Tea", 1, 2, 3, 4])
        sheet.write_row("A5", ["Jam", 5, 6, 7, 8])

    assert "Sales › South › Actual: 8" in parse(workbook(fill)).lines[-1]


@pytest.mark.parametrize("second", ["Bo,n/a,n/a", "Bo,,", "Bo,Core,none"])
def test_a_first_row_with_gaps_is_no_second_header(second):
    assert rows(f"Name,Days,Hours\n{second}\nAda,3,4\nCy,5,6")[-1] == "Name: Cy | Days: 5 | Hours: 6"


def test_headers_down_the_first_column_turn_the_table():
    assert rows("System,crm,wiki\nOwner,Sales,IT\nRegion,EU,US") == [
        "System: crm | Owner: Sales | Region: EU",
        "System: wiki | Owner: IT | Region: US",
    ]


def test_a_table_of_figures_by_year_is_not_turned():
    assert rows("Type,2025,2026\nCost,1,2\nPrice,3,4")[0] == "Type: Cost | 2025: 1 | 2026: 2"


def test_labels_beside_values_of_several_sorts_are_fields():
    read = rows("Plant,Kaunas\nOpened,3 May 2019\nHeadcount,88\nShift pattern,Two shifts")
    assert read == ["Plant: Kaunas", "Opened: 3 May 2019", "Headcount: 88", "Shift pattern: Two shifts"]
    assert rows("Town,Population\nKaunas,300\nRiga,600")[0] == "Town: Kaunas | Population: 300"


def test_a_section_labels_its_rows_up_to_the_total():
    read = rows("Item,Limit,By\nAt home,,\nTaxi,20,Lead\nAbroad,,\nTaxi,45,Head\nTotal,65,")
    assert read == [
        "Item: Taxi | Limit: 20 | By: Lead | Section: At home",
        "Item: Taxi | Limit: 45 | By: Head | Section: Abroad",
        "Item: Total | Limit: 65",
    ]


def test_a_row_that_lacks_its_values_is_no_section():
    assert rows("Service,Owner,Tier\na-api,Core,1\nold-api,,\nb-api,Edge,2")[1:] == [
        "Service: old-api",
        "Service: b-api | Owner: Edge | Tier: 2",
    ]


def test_a_table_without_a_header_says_so():
    read = parse("1,2,3\n4,5,6\n7,8,9", "a.csv")
    assert read.lines[0] == "1 | 2 | 3" and "could not be told" in read.reading.warnings[0]


def test_columns_with_one_name_are_pointed_out():
    assert "“Rate”" in parse("Town,Rate,Rate\nOslo,1,2\nRiga,3,4", "a.csv").reading.warnings[0]


def test_labels_and_values_that_stand_abreast_are_fields():
    assert rows("Company,Kite Ltd,Status,Open\nOwner,Ada,Date,2026-01-05")[2:] == ["Owner: Ada", "Date: 2026-01-05"]


def test_a_formula_that_was_never_worked_out_is_not_read_as_zero():
    def fill(sheet, style):
        sheet.write_row("A1", ["Item", "Price", "With tax"])
        sheet.write_row("A2", ["Desk", 100, "=B2*1.2"])

    read = parse(workbook(fill))
    assert read.lines[1] == "Item: Desk | Price: 100" and "C2" in read.reading.warnings[0]


def test_a_heading_that_is_not_recognised_still_ends_the_section_above():
    assert (
        rows("Item,Limit,By\nAt home:,,\nTaxi,20,Lead\nThose below are for abroad.,,\nBus,9,Head")[-1]
        == "Item: Bus | Limit: 9 | By: Head"
    )


def test_a_first_row_that_differs_from_the_rest_only_in_its_figures_is_no_header():
    lines = rows("9:00 AM to 9:30 AM,Welcome\n9:30 AM to 10:15 AM,Budget\n10:15 AM to 11:00 AM,Hiring")
    assert not any("Welcome" in line for line in lines[1:])
    assert "Hiring" in lines[-1]


def test_a_header_with_figures_of_its_own_is_still_one():
    assert rows("Tier 1 site,Limit\nOslo,10\nRiga,20")[1] == "Tier 1 site: Riga | Limit: 20"


def test_the_labels_of_a_blank_form_are_no_header():
    lines = rows("Addresses needed,Test: Live:,Test: Live:\nCertificates,Yes,No\nBackups,No,Yes")
    assert lines[-1] == "Backups | No | Yes"
