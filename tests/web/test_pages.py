"""What the pages do, without a browser."""

import csv
import json
import re
from io import BytesIO
from urllib.parse import urlencode
from zipfile import ZipFile

import pytest
from django.test import Client

from agents import asking
from companymind.web.urls import urlpatterns
from infra import broker
from knowledge.vocabulary import KINDS
from tests.people import settle
from tests.web.pages import PARTIAL, file, parsed, submit, words

SERVICES = "Service,Owner,Depends on\nshop,Sales,ledger\nledger,Finance,vault\nvault,Finance,"


def entity(person, name):
    return person.tool("find_entities", name=name)["entities"][0]["id"]


def test_each_citation_of_an_answer_opens_its_own_sentence(owner):
    owner.upload("services.csv", SERVICES)
    browser = owner.browser()
    page = parsed(browser.post("/chat/ask", {"question": "What breaks if we shut down vault?"}, follow=True))
    [line] = page.xpath("//p[@class='item'][starts-with(., 'shop')]")
    [row] = parsed(browser.get(line.xpath("a/@href")[0], headers=PARTIAL)).xpath("//tr[td/mark]")
    mark = " ".join(row.xpath("td/mark/text()"))
    assert mark.startswith("shop") and "part 1]" not in page.text_content()
    drawing = json.loads(page.xpath("//article/@data-drawing")[0])
    assert {"shop", "ledger", "vault"} <= {node["name"] for node in drawing["nodes"] if node["lit"]}
    assert any("MATCH" in query for query in page.xpath("//ol[@class='trace']//pre/text()"))


def test_a_long_document_is_read_in_stretches_that_leave_nothing_out(owner):
    paragraphs = [f"Paragraph {number} says {'very ' * 150}little." for number in range(45)]
    code = "```\n" + "x = 1\n" * 5500 + "last line\n```"
    document = owner.send("long.md", "\n\n".join([*paragraphs, code])).json()
    settle("parse")
    browser, following, seen = owner.browser(), [f"/documents/{document['id']}"], []
    while following:
        seen.append(page := parsed(browser.get(following[0])))
        following = page.xpath("//a[.='Read on']/@href")
    text = "".join(page.text_content() for page in seen)
    assert len(seen) > 2 and all(one in text for one in [*paragraphs, "last line"])


def test_uploading_leaves_out_a_folders_clutter_and_names_each_refusal(owner, viewer):
    def send(person, path):
        form = {"file": file("x", "Text."), "path": path, "in_folder": ""}
        return person.browser().post("/upload", form, headers=PARTIAL).text

    outcomes = [json.loads(send(owner, path))["outcome"] for path in ("a/b.md", "a/b.md", "a/.git/HEAD")]
    assert outcomes == ["stored", "unchanged", "skipped"]
    assert "may not hold '..'" in send(owner, "a/../b.md") and "member role" in send(viewer, "a/c.md")
    assert [document["path"] for document in owner.listed("documents")] == ["a/b.md"]


def test_a_new_version_goes_to_the_document_on_the_page_and_not_to_its_private_namesake(owner):
    shared, private = owner.upload("a.md", "One."), owner.upload("a.md", "Mine.", visibility="private")
    submit(owner.browser(), "/changes/publish", id=shared["id"], file=file("other-name.md", "Two."))
    settle()
    assert (owner.text(shared), owner.text(private)) == ("Two.", "Mine.")


def test_sharing_and_deleting_follow_the_same_rules_as_the_api(owner, teammate):
    document, group = owner.upload("a.md", "One."), owner.post("groups", name="Inner")
    browser, theirs, id = owner.browser(), teammate.browser(), document["id"]
    assert "Only the document's uploader" in submit(theirs, "/documents/delete", id=id)
    assert "at least one group" in submit(browser, "/documents/share", id=id, visibility="groups")
    submit(browser, "/documents/share", id=id, visibility="groups", group=group["id"])
    assert theirs.get(f"/documents/{id}").status_code == 404
    submit(browser, "/settings/groups/save", id=group["id"], name="Inner", member=teammate.member.uid)
    assert "One." in words(theirs.get(f"/documents/{id}"))
    assert "No documents yet" in submit(browser, "/documents/delete", id=id)


def test_a_rejected_fact_leaves_the_answers_and_stays_on_its_documents_page_to_be_restored(owner):
    document, browser = owner.upload("services.csv", SERVICES), owner.browser()
    [fact] = owner.tool("find_facts", subject="shop", predicate="DEPENDS_ON")
    assert "Rejected" in submit(browser, "/graph/judge", f"/documents/{document['id']}?tab=facts", id=fact["id"])
    assert owner.tool("find_facts", subject="shop", predicate="DEPENDS_ON") == []
    assert "Reject shop depends on ledger" in words(browser.get("/graph/edits"))
    assert "Confirmed" in browser.post("/graph/judge", {"id": fact["id"], "confirm": ""}, headers=PARTIAL).text
    assert owner.tool("find_facts", subject="shop", predicate="DEPENDS_ON")[0]["confirmed"]


def test_names_are_merged_split_and_the_edit_undone(owner):
    owner.upload("services.csv", SERVICES + "\nstrongbox,Finance,")
    browser, vault = owner.browser(), entity(owner, "vault")
    assert "cannot be one" in submit(browser, "/graph/merge", id=vault, into="Finance")
    assert "Written as strongbox, vault" in submit(browser, "/graph/merge", id=vault, into="strongbox")
    submit(browser, "/graph/split", id=vault, part="name:strongbox")
    assert entity(owner, "vault") != entity(owner, "strongbox")
    submit(browser, "/graph/undo", "/graph/edits", id=owner.listed("corrections")[0]["id"])
    assert entity(owner, "vault") == entity(owner, "strongbox")
    assert "Nobody has" in submit(browser, "/graph/undo", "/graph/edits", id=owner.listed("corrections")[0]["id"])


def test_a_hub_shows_a_part_of_each_relation_and_says_how_many_there_are(owner):
    owner.upload("many.csv", SERVICES + "".join(f"\napp-{number},Sales,vault" for number in range(200)))
    browser, address = owner.browser(), f"/graph?entity={entity(owner, 'vault')}"
    assert "40 of 202 links" in (page := words(browser.get(address))) and "Finance owns it" in page
    assert "2 of 202 links" in words(browser.get(f"{address}&skip=200"))
    assert "1 link Finance owns it" in words(browser.get(f"{address}&kind=team"))


def test_an_exported_cell_never_starts_a_formula(owner):
    owner.upload("@notes.md", "=SUM(A1) is why the shop-web service depends on the ledger-db database.")
    owner.upload("+services.csv", SERVICES)
    response = owner.browser().get("/graph/export")
    cells = [cell for row in csv.reader(response.content.decode("utf-8-sig").splitlines()) for cell in row]
    assert response["Content-Disposition"].startswith("attachment") and "'+services.csv" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]


def test_an_uploaded_page_is_only_ever_served_as_an_attachment(owner):
    document, browser = owner.upload("page.html", "<p>Hello</p><script>alert(1)</script>"), owner.browser()
    [address] = parsed(browser.get(f"/documents/{document['id']}")).xpath("//a[@download]/@href")
    response = browser.get(address)
    assert response["Content-Disposition"].startswith("attachment")
    assert (response["Content-Type"], response["X-Content-Type-Options"]) == ("application/octet-stream", "nosniff")


def test_people_are_invited_promoted_and_removed_by_admins_only(owner, teammate):
    browser, id = owner.browser(), teammate.member.uid
    assert "admin role" in submit(teammate.browser(), "/settings/members/invite", email="a@b.example", role="admin")
    link = re.search(
        r"http://\S+?(?=<)", submit(browser, "/settings/members/invite", email="a@b.example", role="admin")
    )
    assert "Join Acme" in words(Client().get(link[0]))
    submit(browser, "/settings/members/withdraw", id=owner.listed("invitations")[0]["id"])
    assert Client().get(link[0]).status_code == 404
    assert "now has the admin role" in submit(browser, "/settings/members/role", id=id, role="admin")
    assert "teammate@" not in submit(browser, "/settings/members/remove", "/settings/members", id=id)


def test_a_new_key_comes_once_inside_an_mcp_snippet(owner):
    browser = owner.browser()
    response = browser.post("/settings/keys/create", {"name": "Agent", "read_only": "on"})
    server = json.loads(parsed(response).xpath("//pre/text()")[1])["mcpServers"]["companymind"]
    assert server["url"].endswith("/mcp") and "no-store" in response["Cache-Control"]
    assert Client().get("/api/v1/me", headers=server["headers"]).status_code == 200
    assert server["headers"]["Authorization"][7:] not in browser.get("/settings/keys").text
    submit(browser, "/settings/keys/revoke", id=owner.listed("keys")[0]["id"])
    assert Client().get("/api/v1/me", headers=server["headers"]).status_code == 401


def test_accounts_are_connected_spending_is_capped_and_memories_are_forgotten(owner, composio):
    browser = owner.browser()
    assert "Continue to Gmail" in submit(browser, "/settings/accounts/connect", id="gmail")
    assert "Disconnect Gmail" in browser.get("/settings/accounts").text
    submit(browser, "/settings/accounts/disconnect", id=composio.accounts[0]["id"])
    assert composio.accounts == []
    assert "of $7.00" in submit(browser, "/settings/model/budget", "/settings/model", monthly_budget=7)
    memory = owner.tool("remember", text="The kiln is hot.")
    assert "The kiln is hot." in words(browser.get("/settings/memories"))
    assert "kiln" not in submit(browser, "/settings/memories/forget", "/settings/memories", id=memory["id"])


def test_only_an_owner_exports_the_organisation_and_deletes_it_by_typing_its_id(owner, teammate):
    owner.upload("services.csv", SERVICES)
    assert "Delete it for good" not in words(teammate.browser().get("/settings"))
    browser, id = owner.browser(), owner.scope.tenant
    [form] = parsed(browser.get("/settings")).xpath("//form[.//button[.='Export']]")
    exported = browser.post(form.action, urlencode(form.form_values()), "application/x-www-form-urlencoded")
    assert ZipFile(BytesIO(b"".join(exported))).read("documents/services.csv").decode() == SERVICES
    assert "need the owner role" in submit(teammate.browser(), form.action)
    assert "need the owner role" in submit(teammate.browser(), "/settings/organization/delete", confirm=id)
    assert "nothing was deleted" in submit(browser, "/settings/organization/delete", confirm="Acme")
    assert "Acme is deleted." in submit(browser, "/settings/organization/delete", confirm=id)
    assert owner.request("GET", "me").status_code == 401


def test_a_person_in_the_documents_is_linked_to_a_member(owner, teammate):
    owner.upload("teams.csv", "Team,Lead\nSales,Ines Okoro")
    said = submit(
        owner.browser(), "/settings/people/save", "/settings/people", person="Ines Okoro", member=teammate.member.uid
    )
    assert "Saved." in said and teammate.tool("my_work")["person"]["name"] == "Ines Okoro"


def test_a_run_that_waits_for_a_model_is_stopped(owner, llm, monkeypatch):
    monkeypatch.setattr(broker, "worker_is_running", lambda: True)
    monkeypatch.setattr(broker, "wake", lambda lane: None)
    run = asking.start(owner.scope, "What depends on the vault?")
    assert "Cancelled." in submit(owner.browser(), "/chat/cancel", id=run.uid)
    settle()
    assert owner.get(f"runs/{run.uid}")["status"] == "cancelled" and not llm.requests


@pytest.mark.drill
def test_every_route_needs_a_csrf_token_and_explains_nonsense(owner):
    owner.upload("services.csv", SERVICES)
    browser, careless = owner.browser(), Client(enforce_csrf_checks=True)
    careless.force_login(owner.member.user)
    names = ("id", "q", "page", "tab", "entity", "before", "version", "kind", "into", "part", "role", "name", "step")
    for path in (f"/{route.pattern}" for route in urlpatterns if "<" not in str(route.pattern)):
        assert careless.post(path).status_code == 403, path
        for nonsense in ({}, dict.fromkeys(names, "a.b.'<é" + "9" * 30), dict.fromkeys(names, "\0")):
            assert browser.get(path, nonsense).status_code < 500, path
            assert path == "/sign-out" or browser.post(path, nonsense).status_code < 500, path


def test_the_policy_allows_no_inline_code_and_no_other_host(db):
    policy = Client().get("/sign-in")["Content-Security-Policy"]
    assert "default-src 'self'" in policy and not re.search(r"unsafe|http|\*", policy)


def test_forget_is_offered_only_to_those_who_may(owner, teammate, viewer):
    teammate.tool("remember", text="The kiln is fired on Fridays.", shared=True)
    pages = [words(person.browser().get("/settings/memories")) for person in (owner, teammate, viewer)]
    assert all("Fridays" in page for page in pages) and ["Forget" in page for page in pages] == [True, True, False]


def test_no_two_kinds_have_the_same_colour(settings):
    styles = (settings.PACKAGE_DIR / "static/companymind/site.css").read_text()
    colours = dict(re.findall(r"^\.kind-(\w+) \{ --kind: (.+);", styles, re.M))
    assert len({colours.get(kind) for kind in KINDS}) == len(KINDS)
