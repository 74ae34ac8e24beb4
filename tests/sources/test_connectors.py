"""One suite of behaviour, for every kind of source."""

import io
import zipfile
from datetime import timedelta

import pytest
from django.utils import timezone

from sources import working
from sources.connectors import KINDS
from sources.models import Source
from tenants.models import Mirror, Role
from tests.people import error_of, join
from tests.sources.syncing import let_time_pass
from tests.standins.sources.shelf import STAFF, Reply

pytestmark = pytest.mark.slow
every_kind = pytest.mark.parametrize("shelf", KINDS, indirect=True)
with_permissions = pytest.mark.parametrize(
    "shelf", ["google_drive", "confluence", "sharepoint", "slack"], indirect=True
)

FILES = {
    "welcome": "New people get a badge on their first day.",
    "travel": "The hotel limit is 120 euros a night.",
    "parking": "Visitors park behind the depot.",
    "laptops": "Laptops are replaced every three years.",
}


@pytest.fixture(autouse=True)
def filled(shelf):
    for name, text in FILES.items():
        shelf.put(name, text)


def holds(source, files, person=None):
    texts = source.texts(person)
    return texts.keys() == files.keys() and all(text in texts[name] for name, text in files.items())


@every_kind
def test_an_edit_a_move_and_a_deletion_arrive_and_nothing_else_is_fetched(source, shelf, teammate):
    shelf.publish()
    assert isinstance(source.admin.post("sources/test", kind=shelf.kind, settings=shelf.settings)["folders"], list)
    assert source.connect()["state"] == "ready" and holds(source, FILES, teammate)
    before = source.documents()
    [citation, *_] = teammate.ask("What is the hotel limit?")["citations"]
    assert citation["path"].startswith("Wiki/") and citation["url"] == before["travel"]["url"] != ""
    assert source.sync()["state"] == "ready" and shelf.fetched == [] and source.documents() == before

    shelf.put("travel", "The hotel limit is 150 euros a night.")
    shelf.rename("parking", "visitors")
    shelf.delete("laptops")
    source.sync()
    after = source.documents()
    assert after.keys() == {"welcome", "travel", "visitors"} and after["visitors"]["id"] == before["parking"]["id"]
    assert after["welcome"]["version"] == 1 and "150 euros" in teammate.listed("inbox")[0]["text"]
    assert error_of(source.admin.send(after["travel"]["path"], "Overwritten")) == (409, "synced")


@every_kind
def test_an_outage_a_challenge_and_an_old_token_change_nothing(source, shelf):
    source.connect()
    before, token = source.documents(), shelf.token
    challenge = Reply("<html><title>Just a moment...</title><p>Checking your browser.</p></html>")
    for fault in (Reply("", 502), Reply(challenge.body, 403), challenge, Reply("", 404), *[None] * bool(token)):
        shelf.fault, shelf.token = fault, token if fault else "another"
        now = source.sync()
        assert now["state"] == "failed" and now["error"]["message"] and source.documents() == before
    assert not token or now["error"]["code"] == "credentials"
    assert [notice["kind"] for notice in source.admin.listed("inbox")] == ["source"]
    assert "has not been synced since" in source.admin.ask("What is the hotel limit?")["notices"][-1]
    shelf.fault, shelf.token = None, token
    let_time_pass()
    assert source.now["state"] == "ready" and source.admin.ask("What is the hotel limit?")["notices"] == []


@every_kind
def test_one_bad_item_stops_nothing_and_is_tried_again(source, shelf):
    shelf.broken = {"parking"}
    assert source.connect()["progress"]["failed"] == 1 and source.documents().keys() == FILES.keys() - {"parking"}
    [failure] = source.admin.listed(f"{source.path}/failures")
    assert "parking" in failure["path"] and failure["remedy"].count(".") > 1
    shelf.broken = set()
    assert source.sync()["progress"]["failed"] == 0 and holds(source, FILES)


@every_kind
def test_a_sync_obeys_a_pause_and_goes_on_where_it_stopped(source, shelf, monkeypatch):
    monkeypatch.setattr(working, "TURN_SECONDS", 0.0)
    shelf.fault = lambda request: shelf.requests == 2 and Reply("", 429, {"Retry-After": "600"})
    assert source.connect()["state"] == "paused"
    assert source.sync()["state"] == "paused" and shelf.requests == 2
    let_time_pass()
    assert source.now["state"] == "ready" and holds(source, FILES)


@every_kind
def test_a_mass_deletion_waits_for_an_admin(source, shelf):
    source.connect(visibility="org")
    shelf.files.clear()
    assert source.sync()["state"] == "needs_confirmation" == source.sync()["state"] and holds(source, FILES)
    assert len(source.admin.listed("inbox")) == 1
    assert source.admin.post(f"{source.path}/confirm-deletions")["state"] == "ready" and source.documents() == {}


@pytest.mark.parametrize("shelf", [kind for kind in KINDS if kind != "web"], indirect=True)
def test_credentials_are_never_shown_or_stored_in_the_clear(source, shelf, caplog):
    caplog.set_level("INFO", "sources")
    source.connect()
    shelf.fault = lambda request: Reply(f"{request.target} {request.headers} {shelf.token}", 400)
    export = zipfile.ZipFile(io.BytesIO(b"".join(source.admin.request("POST", "organization/export"))))
    seen = [source.sync(), source.admin.listed("audit"), list(Source.objects.values()), caplog.text]
    seen += [source.admin.browser().get(f"/{source.path}").text, *map(export.read, export.namelist())]
    assert shelf.token not in str(seen)


@with_permissions
def test_readers_are_those_at_the_source_even_if_they_join_later(source, shelf, teammate, viewer):
    shelf.groups["inner"] = {"teammate@acme.example"}
    shelf.files["travel"].readers, shelf.files["parking"].readers = {"inner"}, {"late@acme.example"}
    source.connect()
    assert source.documents().keys() == {"welcome", "laptops"} and source.documents(viewer) == {}
    assert source.documents(teammate).keys() == {"welcome", "laptops", "travel"}
    late = join(source.admin, "late@acme.example", Role.VIEWER)
    assert source.documents(late).keys() == {"parking"} and late.search("visitors depot")
    type(late.member.user).objects.filter(pk=late.member.user_id).update(email_verified=False)
    assert source.documents(late) == {} and late.search("visitors depot") == []


@with_permissions
def test_a_revocation_holds_after_one_pass_and_access_closes_when_passes_stop(source, shelf, teammate):
    source.connect()
    answer = teammate.ask("What is the hotel limit?")
    assert timedelta(0) < Source.objects.get().next_at - timezone.now() <= timedelta(minutes=10)
    shelf.files["travel"].readers = {"owner@acme.example"}
    let_time_pass()
    assert "travel" not in source.documents(teammate) and "120" not in teammate.get(f"runs/{answer['id']}")["text"]
    shelf.groups[STAFF].discard("teammate@acme.example")
    let_time_pass()
    assert source.documents(teammate) == {} and source.admin.search("hotel")
    Mirror.objects.update(valid_until=timezone.now() - timedelta(seconds=1))
    assert source.documents() == {} and source.admin.search("hotel") == []
    let_time_pass()
    assert holds(source, FILES)


# In Slack only a channel's members change, and those are read once in each pass.
@pytest.mark.parametrize("shelf", ["google_drive", "confluence", "sharepoint"], indirect=True)
def test_what_is_restricted_and_edited_during_a_sync_reaches_no_earlier_reader(source, shelf, teammate):
    source.connect()
    shelf.put("travel", "The limit is under review.")
    content = shelf.content

    def restrict_first(file, body):
        file.readers, file.text = {"owner@acme.example"}, "The code word is zanzibarite."
        return content(file, body)

    shelf.content = restrict_first
    source.sync()
    assert "zanzibarite" not in str([source.texts(teammate), teammate.listed("changes")])
