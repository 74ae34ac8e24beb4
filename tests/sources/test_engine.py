"""What the engine does for any source, tried on the stand-ins for Drive, Confluence and Notion."""

import pytest

from tenants.models import Role
from tests.people import error_of, join, settle
from tests.standins.sources.shelf import Reply

pytestmark = pytest.mark.slow
on_drive = pytest.mark.parametrize("shelf", ["google_drive"], indirect=True)


def test_only_admins_manage_sources_and_must_choose_an_audience(source, shelf, teammate, outsider):
    body = {"kind": "web", "name": "Site", "settings": shelf.settings}
    assert error_of(source.admin.request("POST", "sources", body)) == (400, "choose_audience")
    assert error_of(teammate.request("POST", "sources", body | {"visibility": "org"}))[0] == 403
    source.connect()
    assert (
        error_of(teammate.request("GET", source.path))[0] == 403
        and error_of(outsider.request("GET", source.path))[0] == 404
    )
    assert error_of(source.admin.request("POST", "sources", body | {"name": "Wiki/a", "visibility": "org"}))[0] == 409


def test_a_chosen_audience_holds_and_can_be_changed_only_on_the_source(source, shelf, teammate):
    shelf.put("pay", "Salaries rise in May.")
    source.admin.post("groups", name="HR", members=[source.admin.member.uid])
    source.connect(groups=["HR"])
    document = source.documents()["pay"]
    assert source.documents(teammate) == {}
    for method, path, body in (
        ("PUT", "/sharing", {"visibility": "org"}),
        ("POST", "/move", {"path": "a"}),
        ("DELETE", "", None),
    ):
        assert error_of(source.admin.request(method, f"documents/{document['id']}{path}", body)) == (409, "synced")
    source.admin.ok("PUT", "folders/sharing", {"path": "Wiki", "visibility": "org"})
    assert source.documents(teammate) == {}
    source.admin.ok("PATCH", source.path, {"visibility": "org"})
    assert source.documents(teammate).keys() == {"pay"}


@on_drive
@pytest.mark.parametrize("choice", ["keep", "delete"])
def test_removing_a_source_asks_about_its_documents(source, shelf, viewer, choice):
    shelf.put("travel", "The limit is 120 euros.")
    source.connect()
    assert error_of(source.admin.request("DELETE", source.path))[0] == 400
    source.admin.ok("DELETE", f"{source.path}?documents={choice}")
    settle()
    assert len(kept := source.documents()) == (choice == "keep") and source.documents(viewer) == {}
    assert all(source.admin.send(document["path"], "Now ours.").status_code == 202 for document in kept.values())


def test_a_first_sync_alerts_nobody_but_a_later_arrival_does(source, shelf, teammate):
    table = "<table><tr><th>Service<th>Depends on<tr><td>{}<td>auth-v1</table>".format
    source.admin.upload("services.csv", "Service,Depends on\nshop,auth-v1")
    teammate.ask("What breaks if we shut down auth-v1?")
    shelf.put("old", table("kiosk"))
    source.connect()
    assert teammate.listed("inbox") == [] and "kiosk" in teammate.ask("What breaks if we shut down auth-v1?")["text"]
    shelf.put("new", table("portal"))
    source.sync()
    assert "portal" in teammate.listed("inbox")[0]["text"]


@on_drive
def test_links_and_old_or_unreadable_permissions_grant_nothing(source, shelf, viewer):
    shelf.put("plan", "The plan is to wait.")
    own = {"type": "user", "emailAddress": "viewer@acme.example"}
    shelf.extra_permissions = [
        {"type": "anyone", "allowFileDiscovery": False},
        {"type": "domain", "domain": "acme.example", "allowFileDiscovery": False},
        {"type": "group", "emailAddress": "unknown@groups.example"},
        own | {"view": "metadata"},
        own | {"expirationTime": "2020-01-01T00:00:00Z"},
    ]
    source.connect()
    assert source.documents(viewer) == {}
    shelf.extra_permissions = [{"type": "domain", "domain": "acme.example", "allowFileDiscovery": True}]
    source.sync()
    assert source.documents(viewer).keys() == {"plan"}
    shelf.fault = lambda request: request.path.endswith("/permissions") and Reply("", 403)
    source.sync()
    [failure] = source.admin.listed(f"{source.path}/failures")
    assert source.documents() == source.documents(viewer) == {} and "plan" not in str(failure)


@on_drive
def test_a_google_doc_is_exported_and_namesakes_keep_apart(source, shelf):
    for name, text in {"a-doc": "Written online.", "first": "One.", "second": "Two."}.items():
        shelf.put(name, text)
    shelf.files["second"].name = "first"
    source.connect()
    documents = source.admin.listed("documents")
    assert len({document["path"] for document in documents}) == 3 and source.texts()["a-doc"] == "Written online."
    assert source.sync()["state"] == "ready" and source.admin.listed("documents") == documents


@on_drive
def test_a_listing_with_gaps_deletes_nothing_but_closes_what_it_missed(source, shelf):
    shelf.put("travel", "The limit is 120 euros.")
    source.connect(settings={"folders": ["shared"]})
    shelf.fault = lambda request: request.path.endswith("/files/shared") and Reply("", 404)
    assert source.sync()["error"]["code"] == "incomplete" and source.documents() == {}
    shelf.fault = None
    assert source.sync()["state"] == "ready" and source.documents()["travel"]["version"] == 1 and shelf.fetched == []


@pytest.mark.parametrize("shelf", ["confluence"], indirect=True)
def test_a_confluence_reader_needs_the_space_and_the_page_and_macros_are_read(source, shelf):
    code = '<ac:structured-macro ac:name="code"><ac:parameter ac:name="language">sh</ac:parameter>'
    code += "<ac:plain-text-body><![CDATA[a < b]]></ac:plain-text-body></ac:structured-macro>"
    shelf.put("steps", f'See <ac:link><ri:page ri:content-title="Runbook" /></ac:link> now.</p>{code}<p>')
    shelf.files["steps"].readers = {"owner@acme.example", "guest@acme.example"}
    shelf.attachments["steps"] = "Attached."
    guest = join(source.admin, "guest@acme.example", Role.VIEWER)
    source.connect()
    assert source.texts() == {"steps": "steps\n\nSee Runbook now.\n\na < b", "notes": "Attached."}
    assert source.documents(guest) == {}


@pytest.mark.parametrize("shelf", ["confluence"], indirect=True)
def test_credentials_follow_neither_a_link_nor_a_new_address(source, shelf):
    source.connect()
    moved = source.admin.request("PATCH", source.path, {"settings": {"url": f"{shelf.url}/other"}})
    assert error_of(moved)[0] == 400 and "token" in moved.text
    shelf.fault = Reply({"results": [], "_links": {"next": shelf.url.replace("127.0.0.1", "localhost")}})
    assert "another host" in source.sync()["error"]["message"]


@pytest.mark.parametrize("shelf", ["notion"], indirect=True)
def test_the_rows_of_a_notion_database_keep_their_properties(source, shelf):
    shelf.put("top", "Start here.")
    shelf.put("a-row", "It sends invoices.")
    source.connect()
    assert (
        source.documents()["a-row"]["path"] == "Wiki/top/Register/a-row.md" and "Owner: Core" in source.texts()["a-row"]
    )


@pytest.mark.parametrize("shelf", ["git"], indirect=True)
def test_git_keeps_to_its_paths_names_the_commit_and_follows_a_file_that_moved_and_changed(source, shelf, settings):
    text = " ".join(f"Rule {number} says that guests sign the book at desk {number}." for number in range(12))
    shelf.put("docs/guests", text)
    shelf.put("src/notes", "Not wanted.")
    url = shelf.settings["url"].replace("://", f"://keeper:{shelf.token}@")
    now = source.connect(settings={"url": url, "password": "", "paths": ["docs"], "branch": "main"})
    [before] = source.documents().values()
    assert len(before["reference"]) == 40 and shelf.token not in str(now)
    shelf.delete("docs/guests")
    shelf.put("docs/visitors", f"{text} Dogs stay outside.")
    source.sync()
    assert (source.documents()["visitors"]["id"], source.documents()["visitors"]["version"]) == (before["id"], 2)
    assert not (settings.DATA_DIR / "repositories" / now["id"]).exists()
