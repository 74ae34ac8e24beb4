"""Moving documents, sharing folders, and uploads that look like restricted documents."""

import io
import zipfile
from datetime import timedelta

import pytest
from django.utils import timezone

from infra.models import Job
from ingestion.models import Document
from ingestion.renames import File, find_moves
from scripts import render
from tenants.models import Member, Role
from tests.impact.company import PLAIN, WITH_THE_US, cases, state
from tests.people import error_of, join, settle

PAY = "# Salaries\n\nAn engineer earns {} euros a year.\n\nA manager earns 90,000 euros a year, with a bonus."
QUESTION = "How much does an engineer earn?"


@pytest.fixture
def hr(owner):
    return owner.post("groups", name="HR", members=[owner.member.uid])


def share_folder(person, path, **sharing):
    return person.request("PUT", "folders/sharing", {"path": path, "visibility": "groups", **sharing})


def paths(person):
    return sorted(one["path"] for one in person.listed("documents"))


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return data.getvalue()


def at(person, path):
    [document] = person.listed(f"documents?path={path}")
    return document


def test_a_move_keeps_the_id_sharing_history_and_reliance(owner, teammate, hr):
    owner.upload("hr/salaries.md", PAY.format("60,000"), groups="HR")
    document = owner.upload("hr/salaries.md", PAY.format("70,000"))
    answer = owner.ask(QUESTION)

    moved = owner.post(f"documents/{document['id']}/move", path="people/pay.md")
    settle()
    assert moved == document | {"path": "people/pay.md"}
    assert paths(teammate) == [] and owner.listed("inbox") == [] and state(owner, answer["id"]) == "fresh"
    assert [one["path"] for one in owner.listed("changes")] == ["people/pay.md"]
    assert owner.search("engineer") == ["people/pay.md"] and "60,000" in owner.text(document, 1)

    owner.upload("people/pay.md", PAY.format("80,000"))
    [notice] = owner.listed("inbox")
    assert "70,000" in notice["text"] and "80,000" in notice["text"]


def test_moved_contracts_and_decisions_are_still_the_same_ones(owner):
    first = PLAIN.decision(1, "PostBird")
    owner.upload_all(PLAIN.files() | {"decisions/0001-receipts.md": first})
    owner.upload(PLAIN.dpa_path, PLAIN.dpa(WITH_THE_US))
    told = [owner.ask(f"Why is {PLAIN.bank} affected?"), owner.ask(f"What is the current decision for {PLAIN.system}?")]
    before = (
        cases(owner),
        owner.listed("changes"),
        {fact["id"] for fact in owner.tool("find_facts", predicate="ALLOWS")},
    )

    for folder, to in (("contracts", "signed"), ("decisions", "log")):
        owner.post("folders/move", path=folder, to=to)
    settle()
    assert (cases(owner), owner.listed("changes")) == before[:2]
    assert {fact["id"] for fact in owner.tool("find_facts", predicate="ALLOWS")} == before[2]
    assert [state(owner, one["id"]) for one in told] == ["fresh", "fresh"] and owner.listed("inbox") == []

    owner.upload("log/0002-receipts.md", PLAIN.decision(2, "MailMole", replaces=1))
    assert state(owner, told[1]["id"]) == "stale"
    owner.upload(PLAIN.contract_path(PLAIN.bank), PLAIN.contract("Lark Trust", "India", 10))
    assert owner.tool("obligations", customer=PLAIN.bank)[0]["terms"] == ["EU"]


def test_a_move_is_refused_with_its_cause(owner, teammate, viewer):
    one, _ = owner.upload("a.md", "One."), owner.upload("b.md", "Two.")
    hidden = teammate.upload("c.md", "Three.", visibility="private")

    def move(person, document, path):
        return person.request("POST", f"documents/{document['id']}/move", {"path": path})

    assert error_of(move(owner, one, "b.md")) == (409, "path_taken")
    assert error_of(move(owner, one, "../b.md")) == (400, "invalid")
    assert error_of(move(owner, hidden, "d.md")) == (404, "not_found")
    assert error_of(move(teammate, one, "d.md")) == error_of(move(viewer, one, "d.md")) == (403, "forbidden")
    assert move(owner, one, "c.md").status_code == 200


@pytest.mark.parametrize("said", [{}, {"visibility": "org"}])
def test_a_new_document_gets_its_folders_sharing_whoever_uploads_it(owner, teammate, viewer, hr, said):
    owner.upload("hr/old.md", "Old.")
    assert share_folder(owner, "hr", groups=["HR"]).status_code == 200
    receipt = teammate.upload("hr/deep/new.md", "New.", **said)
    teammate.upload("hr-blog.md", "Open.")
    assert (receipt["visibility"], receipt["readers"]) == ("groups", "the uploader and the group HR")
    assert paths(viewer) == ["hr-blog.md"] and viewer.listed("folders") == []
    assert paths(owner) == ["hr-blog.md", "hr/deep/new.md", "hr/old.md"]


def test_opening_a_folder_opens_only_what_followed_it(owner, viewer, hr):
    owner.upload("hr/own.md", "Own.", groups="HR")
    owner.upload("hr/plain.md", "Plain.")
    owner.upload("hr/inner/kept.md", "Kept.")
    left = owner.upload("hr/left.md", "Left.")
    owner.upload("open/readme.md", "Hello.")
    share_folder(owner, "hr/inner", groups=["HR"])
    share_folder(owner, "hr", groups=["HR"])
    owner.post(f"documents/{left['id']}/move", path="open/left.md")
    for folder in ("hr", "open"):
        share_folder(owner, folder, visibility="org")
    assert paths(viewer) == ["hr/plain.md", "open/readme.md"]
    assert [one["path"] for one in owner.listed("folders")] == ["hr/inner"]


def test_a_member_cannot_open_or_take_over_anothers_folder(owner, teammate, hr):
    owner.upload("open/readme.md", "Hello.")
    share_folder(owner, "hr", groups=["HR"])
    for path, sharing in (
        ("hr", {"visibility": "org"}),
        ("hr/mine", {"visibility": "org"}),
        ("open", {"groups": ["HR"]}),
    ):
        assert error_of(share_folder(teammate, path, **sharing)) == (403, "forbidden")
    owner.post("groups", name="Everybody")
    assert error_of(teammate.send("hr/x.md", "X.", groups="Everybody")) == (409, "conflict")


def test_a_renamed_folder_keeps_its_restriction_for_new_files(owner, viewer, hr):
    document = owner.upload("book/hr/pay/salaries.md", PAY.format(1))
    share_folder(owner, "book/hr", groups=["HR"])
    owner.post(f"documents/{document['id']}/move", path="book/people/pay/salaries.md")
    owner.upload_all({"book/people/new.md": "New.", "book/open.md": "Open."})
    assert paths(viewer) == ["book/open.md"]


@pytest.mark.parametrize("dropped", ["salaries.md", "Downloads/salaries.md", "Salaries (1).md", "salaries-v2.docx"])
def test_what_looks_like_a_restricted_document_waits_for_a_choice(owner, viewer, hr, dropped):
    document = owner.upload("Finance/salaries.md", PAY.format("60,000"), groups="HR")
    edited = PAY.format("65,000")
    edited = render.RENDERERS[".docx"](edited) if dropped.endswith(".docx") else edited

    refusal = owner.send(dropped, edited)
    assert error_of(refusal) == (409, "choose_document") and document["id"] in refusal.json()["error"]["message"]
    assert paths(owner) == ["Finance/salaries.md"]
    chosen = owner.upload(dropped, edited, document=document["id"])
    assert (chosen["id"], chosen["version"], chosen["visibility"]) == (document["id"], 2, "groups")
    assert paths(viewer) == []
    assert owner.upload(dropped, edited, unrelated=True)["readers"] == "everyone in the organisation"


def test_the_same_bytes_under_any_name_wait_too_but_a_mere_namesake_does_not(owner, teammate, hr):
    owner.upload("book/hr/index.md", PAY.format(1), groups="HR")
    batch = {"documents": [{"path": "notes.md", "text": PAY.format(1)}]}
    assert error_of(owner.request("POST", "documents/batch", batch)) == (409, "choose_document")
    assert owner.send("book/it/index.md", "# Laptops\n\nAsk the help desk for a new one.").status_code == 202
    assert teammate.send("index.md", PAY.format(1)).status_code == 202  # a refusal would reveal the document


@pytest.mark.parametrize("path", ["budget.md", "Finance/budget.md"])
def test_with_a_public_and_a_restricted_namesake_nothing_goes_to_the_public_one(owner, teammate, hr, path):
    restricted = owner.upload(path, "The secret budget is 900 euros.", groups="HR")
    public = teammate.upload("budget.md", "Team lunches may cost 20 euros.")
    assert error_of(owner.send("budget.md", "The secret budget is 950 euros.")) == (409, "choose_document")
    assert owner.upload("budget.md", "The secret budget is 950 euros.", document=restricted["id"])["version"] == 2
    assert owner.upload("budget.md", "Team lunches may cost 25 euros.", document=public["id"])["id"] == public["id"]
    assert "secret" not in teammate.text(public)


def test_sharing_an_archive_never_reopens_or_names_a_private_member(owner, teammate, hr):
    archive = owner.upload("all.zip", zipped({"open.md": "Open.", "layoffs.md": "Closed.", "layoffs.pdf": "%PDF-1.4"}))
    for name in ("layoffs.md", "layoffs.pdf"):
        owner.share(at(owner, f"all.zip/{name}"), visibility="private")
    owner.share(archive, visibility="org", editors=[teammate.member.uid])
    owner.share(archive, visibility="groups", groups=["HR"])
    assert paths(teammate) == []
    owner.share(archive, visibility="org")
    assert paths(teammate) == ["all.zip", "all.zip/open.md"] and teammate.text(archive) == "open.md"
    seen = [teammate.listed("documents"), teammate.tool("search_documents", query="layoffs")]
    assert "layoffs" not in f"{seen} {teammate.browser().get('/documents/' + archive['id']).content}"


def test_a_member_that_moved_inside_its_archive_keeps_its_sharing(owner, teammate):
    archive = owner.upload("all.zip", zipped({"open.md": "Open.", "hr/salaries.md": PAY.format(1)}))
    member = at(owner, "all.zip/hr/salaries.md")
    owner.share(member, visibility="private")
    owner.upload("all.zip", zipped({"open.md": "Open.", "people/pay.md": PAY.format(2)}))
    owner.post(f"documents/{archive['id']}/move", path="old/all.zip")
    moved = at(owner, "old/all.zip/people/pay.md")
    assert (moved["id"], moved["version"]) == (member["id"], 2)
    assert paths(teammate) == ["old/all.zip", "old/all.zip/open.md"]


def test_a_deleted_member_returns_when_its_archive_is_uploaded_again(owner):
    data = zipped({"a.md": "One.", "b.md": "Two."})
    owner.upload("all.zip", data)
    owner.delete(at(owner, "all.zip/a.md"))
    owner.upload("all.zip", data)
    assert paths(owner) == ["all.zip", "all.zip/a.md", "all.zip/b.md"]


@pytest.mark.parametrize(
    ("gone", "new", "kept", "moves"),
    [
        ({"a/x.md": "one"}, {"b/y.md": "one"}, [], {"a/x.md": "b/y.md"}),
        ({"a/x.md": PAY}, {"b/y.md": PAY.format(5)}, ["a/z.md"], {"a/x.md": "b/y.md"}),
        ({"a/x.md": "one"}, {"b/x.md": "quite another"}, [], {"a/x.md": "b/x.md"}),
        ({"a/x.md": "one"}, {"b/x.md": "quite another"}, ["a/z.md"], {}),
        ({"a/x.md": PAY}, {"a/y.md": "Laptops are replaced every third year."}, [], {}),
        (
            {"a/k.md": "same", "a/i.md": "one", "c/i.md": "two", "c/l.md": "also"},
            {"d/k.md": "same", "d/i.md": "three", "b/i.md": "four", "b/l.md": "also"},
            [],
            {"a/k.md": "d/k.md", "a/i.md": "d/i.md", "c/i.md": "b/i.md", "c/l.md": "b/l.md"},
        ),
    ],
)
def test_a_moved_file_is_told_from_a_new_one(gone, new, kept, moves):
    before, after = ([File(path, text, text.strip) for path, text in files.items()] for files in (gone, new))
    assert {move.old.path: move.new.path for move in find_moves(before, after, kept)} == moves


class TestLeaving:
    @pytest.fixture(autouse=True)
    def documents(self, teammate):
        teammate.upload("diary.md", "Private.", visibility="private")
        teammate.upload("guide.md", "Shared.")

    @staticmethod
    def a_month_passes():
        Member.objects.exclude(erase_after=None).update(erase_after=timezone.now() - timedelta(seconds=1))
        Job.objects.filter(kind="erase_leavers_documents").update(state="pending", run_after=timezone.now())
        settle()

    @staticmethod
    def stored():
        return sorted(Document.objects.values_list("path", flat=True))

    def test_private_documents_stop_counting_at_once_and_are_erased_after_a_month(self, owner, teammate):
        owner.ok("DELETE", f"members/{teammate.member.uid}")
        settle()
        assert owner.get("quotas")["used"]["documents"] == 1 and self.stored() == ["diary.md", "guide.md"]
        self.a_month_passes()
        assert self.stored() == ["guide.md"]

    def test_someone_who_rejoins_in_time_loses_nothing(self, owner, teammate):
        owner.ok("DELETE", f"members/{teammate.member.uid}")
        back = join(owner, "teammate@acme.example", Role.MEMBER)
        self.a_month_passes()
        assert paths(back) == ["diary.md", "guide.md"]

    def test_they_can_be_erased_at_once(self, owner, teammate):
        owner.ok("DELETE", f"members/{teammate.member.uid}?erase_now=true")
        settle()
        assert self.stored() == ["guide.md"]

    def test_only_the_leaver_can_hand_them_over(self, owner, teammate):
        route = f"members/{teammate.member.uid}?hand_over_to={owner.member.uid}"
        assert error_of(owner.request("DELETE", route)) == (403, "forbidden")
        teammate.ok("DELETE", route)
        self.a_month_passes()
        assert paths(owner) == ["diary.md", "guide.md"]


def test_an_archives_member_that_looks_like_a_restricted_document_gets_no_more_readers(owner, teammate, hr):
    owner.upload("hr/salaries.md", PAY.format("60,000"), groups="HR")
    owner.upload("all.zip", zipped({"salaries.md": PAY.format("65,000"), "menu.md": "Soup on Mondays."}))
    assert paths(teammate) == ["all.zip", "all.zip/menu.md"] and "salaries" not in str(teammate.search("engineer"))
    owner.upload("all.zip", zipped({"menu.md": PAY.format("60,000")}))
    assert paths(teammate) == ["all.zip"]


def test_a_renamed_table_is_recognised_when_every_figure_changed():
    def table(name, first):
        text = "\n".join(f"{person} | {first + at} | {first * 2 + at}" for at, person in enumerate("abcdefgh"))
        return File(name, name, lambda: text)

    assert len(find_moves([table("pay.csv", 1000)], [table("salaries.csv", 3000)], [])) == 1


def test_a_restricted_folder_holds_however_it_is_spelt_and_outsiders_cannot_tell_that_it_exists(owner, teammate, hr):
    owner.upload("hr/leave.md", "Ask first.")
    share_folder(owner, "hr", groups=["HR"])
    assert owner.upload("HR/bonus.md", "Paid in March.")["visibility"] == "groups"
    for path in ("hr", "nowhere"):
        assert error_of(teammate.request("GET", f"folders/sharing?path={path}")) == (404, "not_found")
        assert teammate.browser().get("/folder", {"path": path}).status_code == 404


def test_a_move_to_a_path_that_ends_in_a_slash_keeps_the_files_name(owner):
    document = owner.upload("leave.md", "Ask first.")
    assert owner.post(f"documents/{document['id']}/move", path="policies/")["path"] == "policies/leave.md"
