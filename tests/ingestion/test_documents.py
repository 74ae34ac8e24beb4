import os

from django.conf import settings

from infra.cypher import Query
from infra.jobs import worker
from ingestion import pipeline
from tests.people import error_of, settle


def count(person, label):
    return person.scope.graph.read(Query("", f"MATCH (n:{label}) RETURN count(n)"))[0][0]


def test_an_upload_is_queued_then_ready_and_stored_as_chunks_of_a_doc(owner):
    response = owner.send("hr/leave.md", "# Leave\n\nYou get 28 days.\n\n## Sickness\n\nTell your manager.")
    assert (response.status_code, response.json()["status"]) == (202, "queued")
    assert owner.get("status")["pending"] == 1
    settle()
    [document] = owner.get("documents")["results"]
    expected = {"path": "hr/leave.md", "title": "Leave", "version": 1, "status": "ready", "error": None, "warnings": []}
    assert document.items() >= expected.items()
    assert owner.get("status")["pending"] == 0
    parts = Query("", "MATCH (c:Chunk)-[p:PART_OF]->(:Doc) RETURN c.heading ORDER BY p.part")
    assert owner.scope.graph.read(parts) == [["Leave"], ["Leave > Sickness"]]


def test_a_new_version_replaces_the_old_which_stays_as_history(owner):
    first = owner.upload("vpn.md", "A VPN is reimbursed up to $150.")
    second = owner.upload("vpn.md", "A VPN is reimbursed up to $0.")
    assert (second["id"], second["version"]) == (first["id"], 2)
    assert [hit["text"] for hit in owner.tool("search_documents", query="VPN")] == ["A VPN is reimbursed up to $0."]
    assert "$150" in owner.text(first, version=1)
    again = owner.send("vpn.md", "A VPN is reimbursed up to $0.")
    assert (again.status_code, again.json()["version"], owner.get("status")["pending"]) == (200, 2, 0)


def test_versions_sent_in_a_burst_all_finish_and_the_last_is_in_force(owner):
    for content in ("one fish", b"", "two fish", "red fish"):
        document = owner.send("a.txt", content).json()
    settle()
    statuses = [version["status"] for version in owner.get(f"documents/{document['id']}/versions")["results"]]
    assert statuses == ["ready", "ready", "failed", "ready"]
    assert [hit["text"] for hit in owner.tool("search_documents", query="fish")] == ["red fish"]


def test_a_failed_version_leaves_the_previous_one_in_force(owner):
    owner.upload("policy.pdf", "Refunds take five days.")
    failed = owner.upload("policy.pdf", b"%PDF-1.7 cut off")
    assert (failed["status"], failed["error"]["code"], failed["version_in_force"]) == ("failed", "damaged", 1)
    assert owner.ask("How long do refunds take?")["citations"][0]["version"] == 1
    assert owner.text(failed) == "Refunds take five days."
    restored = owner.send("policy.pdf", "Refunds take five days.")
    assert (restored.status_code, restored.json()["status"], restored.json()["version"]) == (200, "ready", 1)


def test_only_changed_chunks_are_embedded_again(owner, model, monkeypatch):
    sections = [f"## Part {n}\n\nParagraph number {n}." for n in range(6)]
    owner.upload("a.md", "\n\n".join(sections))
    embedded, embed = [], model.embed_one
    monkeypatch.setattr(model, "embed_one", lambda text: embedded.append(text) or embed(text))
    owner.upload("a.md", "\n\n".join(["## New\n\nAn opening.", *sections]))
    assert [text.splitlines()[-1] for text in embedded] == ["An opening."]
    assert count(owner, "Chunk") == count(owner, "Embedding") == 7


def test_a_document_is_searchable_by_keyword_before_it_is_embedded(owner):
    owner.upload("old.md", "Something else entirely.")
    owner.send("new.md", "The quokka enclosure opens at nine.")
    settle("parse", "index")
    assert owner.search("quokka")[0] == "new.md"
    assert count(owner, "Embedding") == 1


def test_deleting_hides_at_once_and_then_erases_everything(owner):
    document = owner.upload("big.txt", "The marker is xylophone. " + os.urandom(40_000).hex())
    folder = settings.MEDIA_ROOT / owner.scope.tenant
    assert len(list(folder.iterdir())) == 1
    owner.ok("DELETE", f"documents/{document['id']}")
    assert owner.search("xylophone") == []
    settle()
    assert [count(owner, label) for label in ("Doc", "Chunk", "Embedding")] == [0, 0, 0]
    assert not list(folder.iterdir())


def test_a_document_deleted_while_it_is_indexed_does_not_come_back(owner, monkeypatch):
    document = owner.send("a.md", "Short-lived.").json()
    publish = pipeline.chunks.publish

    def delete_then_publish(*arguments):
        owner.ok("DELETE", f"documents/{document['id']}")
        publish(*arguments)

    monkeypatch.setattr(pipeline.chunks, "publish", delete_then_publish)
    settle()
    assert (owner.get("documents")["results"], count(owner, "Chunk"), count(owner, "Doc")) == ([], 0, 0)


def test_indexing_again_after_a_crash_duplicates_nothing(owner, monkeypatch):
    owner.send("a.md", "Said once.")
    settle("parse")
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "_hand_to_impact", lambda *_: 1 / 0)
        worker.run_next("index")
    pipeline.index(owner.scope.tenant, ["1"])
    assert owner.search("once") == ["a.md"]
    assert count(owner, "Chunk") == 1


def test_a_lost_graph_is_never_reported_as_no_data_and_is_rebuilt(owner):
    owner.upload("a.md", "The office opens at eight.")
    owner.scope.graph.delete()
    assert error_of(owner.request("POST", "ask", {"question": "When does the office open?"})) == (
        503,
        "graph_rebuilding",
    )
    settle()
    assert "eight" in owner.ask("When does the office open?")["text"]
    assert count(owner, "Embedding") == 1


def test_a_batch_is_all_or_nothing_and_its_titles_are_searchable(owner):
    good = {"path": "p1", "title": "Okapi", "text": "It lives in forests."}
    assert error_of(owner.request("POST", "documents/batch", {"documents": [good, good]}))[0] == 400
    assert owner.get("documents")["results"] == []
    assert owner.post("documents/batch", documents=[good])["results"][0]["title"] == "Okapi"
    settle()
    assert owner.search("okapi") == ["p1"]


def test_lists_are_newest_first_and_page(owner):
    owner.post("documents/batch", documents=[{"path": f"d{n}", "text": "x"} for n in range(5)])
    first = owner.get("documents?limit=3")
    second = owner.client.get(first["next"]).json()
    assert [one["path"] for one in first["results"] + second["results"]] == ["d4", "d3", "d2", "d1", "d0"]
    assert second["next"] is None


def test_the_original_is_served_only_as_an_attachment(owner):
    document = owner.upload('a "b".html', "<html><script>alert(1)</script>Hello</html>")
    response = owner.client.get(f"/api/v1/documents/{document['id']}/file")
    assert response["Content-Disposition"] == 'attachment; filename="a \\"b\\".html"'
    assert response["Content-Type"] == "application/octet-stream"
    assert b"".join(response.streaming_content).startswith(b"<html><script>")
