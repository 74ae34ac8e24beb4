from tests.people import error_of


def test_a_viewer_cannot_upload(viewer):
    assert error_of(viewer.send("a.md", "text")) == (403, "forbidden")


def test_a_groups_document_follows_the_groups_members_from_the_next_call(owner, teammate, viewer):
    group = owner.post("groups", name="HR", members=[teammate.member.uid])
    owner.upload("pay.md", "Salary bands are reviewed in May.", groups="HR")
    assert (teammate.search("salary"), viewer.search("salary")) == (["pay.md"], [])
    owner.ok("PATCH", f"groups/{group['id']}", {"members": [viewer.member.uid]})
    assert (teammate.search("salary"), viewer.search("salary")) == ([], ["pay.md"])
    owner.ok("DELETE", f"groups/{group['id']}")
    assert (owner.search("salary"), viewer.search("salary")) == (["pay.md"], [])


def test_private_paths_are_separate_for_each_uploader(owner, teammate):
    mine = owner.upload("notes.md", "Mine.", visibility="private")
    theirs = teammate.upload("notes.md", "Theirs.", visibility="private")
    assert mine["id"] != theirs["id"] and theirs["version"] == 1
    assert error_of(owner.request("GET", f"documents/{theirs['id']}"))[0] == 404


def test_a_new_version_keeps_its_documents_sharing(owner, teammate):
    owner.upload("notes.md", "First draft.", visibility="private")
    assert owner.upload("notes.md", "Second draft.")["visibility"] == "private"
    assert teammate.search("draft") == []


def test_a_narrower_upload_never_becomes_a_version_of_a_wider_document(owner, teammate):
    public = owner.upload("plan.md", "The public plan.")
    assert owner.upload("plan.md", "The secret plan.", visibility="private")["id"] != public["id"]
    owner.post("groups", name="Board")
    owner.upload("budget.md", "The public budget.")
    assert error_of(owner.send("budget.md", "The secret budget.", groups="Board"))[0] == 409
    assert "secret" not in str(teammate.tool("search_documents", query="secret plan budget"))


def test_a_new_version_needs_the_uploader_an_editor_or_an_admin(owner, teammate):
    document = owner.upload("policy.md", "One.")
    assert error_of(teammate.send("policy.md", "Two."))[0] == 403
    owner.share(document, visibility="org", editors=[teammate.member.uid])
    assert teammate.upload("policy.md", "Two.")["version"] == 2
    assert error_of(teammate.request("DELETE", f"documents/{document['id']}"))[0] == 403
    teammate.upload("theirs.md", "One.")
    assert owner.upload("theirs.md", "Two.")["version"] == 2


def test_another_tenants_group_cannot_be_named(owner, outsider):
    group = outsider.post("groups", name="Theirs")
    assert error_of(owner.send("a.md", "text", groups=group["id"]))[0] == 404


def test_hidden_documents_do_not_crowd_out_readable_ones(owner, teammate):
    hidden = [{"path": f"h{n}", "text": f"Walrus walrus walrus {n}."} for n in range(80)]
    owner.post("documents/batch", documents=hidden, visibility="private")
    owner.upload("open.md", "Among many other things, a walrus was once seen near the harbour wall.")
    assert teammate.search("walrus", k=1) == ["open.md"]
