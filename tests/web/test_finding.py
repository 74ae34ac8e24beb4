import pytest

from tests.ingestion.parsers.test_pdf import pdf, typed


@pytest.mark.parametrize(
    ("words", "paths"),
    [
        ("travel policy", ["hr/travel-policy.md"]),
        ("reunion", ["hr/2026/Réunion.md"]),
        ("Getting around", ["hr/travel-policy.md"]),
        ("trains booked", ["hr/travel-policy.md"]),
        ("trains budget", []),
        ("salaries", []),
    ],
)
def test_documents_are_found_by_title_path_and_contents(owner, teammate, words, paths):
    owner.upload_all(
        {"hr/travel-policy.md": "# Getting around\n\nBook a train early.", "hr/2026/Réunion.md": "Budget."}
    )
    teammate.upload("pay/salaries.md", "Salaries rise in May.", visibility="private")
    assert [document["path"] for document in owner.listed(f"documents?q={words}")] == paths
    shown = owner.browser().get("/documents", {"q": words}).context["rows"]
    assert [document.path for document, _ in shown] == paths


def test_folders_are_browsed_one_level_at_a_time_without_hidden_ones(owner, teammate):
    owner.upload_all({"hr/a.md": "One.", "hr/2026/b.md": "Two."})
    teammate.upload("pay/c.md", "Three.", visibility="private")
    assert owner.browser().get("/documents").context["subfolders"] == [("hr", "hr", 2)]
    inside = owner.browser().get("/folder", {"path": "hr"}).context
    assert inside["subfolders"] == [("2026", "hr/2026", 1)] and [row[0].path for row in inside["rows"]] == ["hr/a.md"]


def test_the_viewer_shows_nested_lists_pages_and_the_original(owner, outsider):
    lists = owner.upload("a.md", "- Outer\n  - Inner")
    assert 'depth-1" dir="auto">Inner' in owner.browser().get(f"/documents/{lists['id']}").text
    document = owner.upload("a.pdf", pdf(typed("First page."), typed("The fee is due.")))
    page = owner.browser().get(f"/documents/{document['id']}", {"start": 13, "end": 28}).text
    assert "Page 2 ·" in page and "The original, page 2" in page and ">Delete<" in page
    address = f"/documents/{document['id']}/page?page=2&start=13&end=28"
    assert owner.browser().get(address).content.startswith(b"\x89PNG")
    assert outsider.browser().get(address).status_code == owner.browser().get(address + "&page=3").status_code == 404
