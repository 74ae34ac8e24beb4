"""A restore gives back content. It gives back no access that was taken away, and lets no action go twice."""

from datetime import timedelta

import pytest
from django.db.models import F

from agents import asking
from agents.models import Answer
from impact import people
from infra import broker
from infra.errors import NotFound
from infra.jobs import worker
from infra.models import Job
from ingestion import moves, sharing
from ingestion.models import Document
from operations import replacing, restoring, tables, unfinished
from sources.models import Source
from tenants import invitations, leavers, organizations, signin
from tenants.grants import Audience
from tenants.jobs import ERASE_ABANDONED
from tenants.models import AccessList, ApiKey, Group, Member, Organization, Resource, Role, Spending, User, Visibility
from tests.drills.story import MAIL
from tests.operations.stores import command, let_time_pass, problems
from tests.people import Person, error_of, found, join, settle
from tests.tenants.test_oauth import App, at_mcp
from tests.tenants.test_scim import Directory

pytestmark = pytest.mark.slow

PAY = "Salaries rise in March."


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.zip"


def interrupted(file, module, name, *options):
    with pytest.MonkeyPatch.context() as crashing, pytest.raises(ZeroDivisionError):
        crashing.setattr(module, name, lambda *_, **__: 1 / 0)
        command("restore", file, *options)


@pytest.fixture(params=["at once", "after interruptions"])
def set_back(request, owner, file):
    def run():
        if request.param != "at once":
            interrupted(file, tables.Loader, "finish", "--replace")
            interrupted(file, restoring, "_replace_files", "--replace")
        command("restore", file, "--replace")
        settle()
        assert not problems(owner)

    return run


def on_an_empty_server(person, file):
    Organization.objects.all().delete()
    User.objects.all().delete()
    Job.objects.all().delete()
    said = command("restore", file)
    settle()
    assert not problems(person)
    return said


def paths(person):
    return {document["path"] for document in person.listed("documents")}


def leads(owner, *members):
    return owner.post("groups", name="Leads", members=[person.member.uid for person in members])


def test_people_keep_exactly_the_access_that_they_have_now(owner, teammate, file, set_back):
    leaver, admin = (join(owner, f"{name}@acme.example", Role.ADMIN) for name in ("leaver", "admin"))
    group, spare = leads(owner, owner, teammate), teammate.post("keys", name="Spare")
    owner.upload("pay.md", PAY, visibility="groups", groups="Leads")
    withdrawn, withdrawn_token = invitations.invite(owner.scope, email="a@acme.example", role=Role.ADMIN)
    _, used_token = invitations.invite(owner.scope, email="b@acme.example", role=Role.MEMBER)
    people.set_role(owner.scope, "Ada Byron", member=teammate.member, is_approver=True)
    signin.set_password("teammate@acme.example", "the old password")
    command("backup", file)

    organizations.remove_member(owner.scope, leaver.member.uid)
    organizations.change_role(owner.scope, admin.member.uid, Role.VIEWER)
    teammate.ok("DELETE", f"keys/{spare['id']}")
    owner.ok("PATCH", f"groups/{group['id']}", {"members": [owner.member.uid]})
    invitations.withdraw(owner.scope, withdrawn.uid)
    invitations.accept_as_new_user(used_token, name="B", password="a long password")
    people.set_role(owner.scope, "Ada Byron", member=None, is_approver=False)
    signin.set_password("teammate@acme.example", "the new password")
    User.objects.filter(email="teammate@acme.example").update(email="renamed@acme.example")
    owner.ok("PATCH", "organization", {"needs_second_approver": True, "monthly_budget": 3})
    Spending.objects.create(organization=owner.scope.organization, month="2026-01-01", microdollars=7)
    newcomer = join(owner, "newcomer@acme.example", Role.MEMBER)
    members, log = owner.listed("members"), owner.listed("audit")
    set_back()

    assert [person.request("GET", "me").status_code for person in (leaver, Person(spare["key"]))] == [401, 401]
    assert [person.get("me")["role"] for person in (admin, newcomer)] == ["viewer", "member"]
    assert owner.listed("members") == members and owner.listed("audit")[1:] == log
    assert (owner.search("salaries"), teammate.search("salaries")) == (["pay.md"], [])
    for token in (withdrawn_token, used_token):
        with pytest.raises(NotFound):
            invitations.look_up(token)
    organization = owner.scope.organization
    assert list(organization.person_roles.values_list("member", "is_approver")) == [(None, False)]
    assert (organization.needs_second_approver, organization.monthly_budget) == (True, 3)
    assert organization.spending.get().microdollars == 7
    assert teammate.scope.person.user.check_password("the new password")
    assert not User.objects.filter(email="teammate@acme.example").exists()


def test_narrowed_sharing_holds_and_a_deleted_document_returns_to_its_uploader_alone(owner, teammate, file, set_back):
    private, grouped, edited, deleted = (owner.upload(f"{name}.md", f"{PAY} {name}") for name in "abcd")
    owner.share(edited, visibility="org", editors=[teammate.member.uid])
    command("backup", file)
    leads(owner, reader := join(owner, "lead@acme.example", Role.VIEWER))
    owner.share(private, visibility="private")
    owner.share(grouped, visibility="groups", groups=["Leads"])
    owner.share(edited, visibility="org", editors=[])
    owner.delete(deleted)
    owner.upload("later.md", "Written after the backup.")
    last = owner.scope.organization.last_resource_number
    set_back()

    assert paths(owner) == set(owner.search("salaries")) == {"a.md", "b.md", "c.md", "d.md"}
    assert paths(reader) == {"b.md", "c.md"} and paths(teammate) == set(teammate.search("salaries")) == {"c.md"}
    assert teammate.send("c.md", "Salaries fall.").status_code == 403
    assert owner.scope.organization.last_resource_number == last


def test_sharing_a_folder_does_not_open_what_was_restricted_or_deleted_before_the_restore(owner, teammate, file):
    restricted, deleted, _ = (owner.upload(f"hr/{name}.md", f"{PAY} {name}") for name in "abc")
    command("backup", file)
    owner.share(restricted, visibility="private")
    owner.delete(deleted)
    assert "uploaders alone: 1" in command("restore", file, "--replace")
    for visibility in (Visibility.PRIVATE, Visibility.ORG):
        sharing.share_folder(owner.scope, "hr", Audience(visibility))
    assert paths(teammate) == {"hr/c.md"}


def test_a_folder_stays_restricted_whether_that_came_before_the_backup_or_after(owner, teammate, file, set_back):
    leads(owner, owner)
    for folder in ("hr", "legal"):
        owner.upload(f"{folder}/old.md", f"{PAY} {folder}")
    sharing.share_folder(owner.scope, "hr", Audience(Visibility.GROUPS, [Group.objects.get()]))
    command("backup", file)
    sharing.share_folder(owner.scope, "legal", Audience(Visibility.GROUPS, [Group.objects.get()]))
    moves.move_folder(owner.scope, "hr", "people")
    set_back()

    assert paths(owner) == {"hr/old.md", "legal/old.md"}
    for folder in ("hr", "legal"):
        assert owner.upload(f"{folder}/{folder}-plan.md", f"A plan for {folder}.")["visibility"] == "groups"
    assert paths(teammate) == set()


def test_a_leavers_erased_documents_are_erased_again(owner, teammate, file, set_back):
    teammate.upload("diary.md", "My locker code is quokka.", visibility="private")
    command("backup", file)
    organizations.remove_member(owner.scope, teammate.member.uid, erase_now=True)
    settle()
    set_back()
    Member.objects.update(erase_after=F("erase_after") - leavers.GRACE - timedelta(seconds=1))
    let_time_pass(ERASE_ABANDONED)
    assert not Document.objects.exists()


def test_a_deleted_account_comes_back_without_a_way_in(owner, teammate, file, set_back):
    signin.set_password("teammate@acme.example", "the old password")
    command("backup", file)
    teammate.member.user.delete()
    set_back()
    member = Member.objects.get(uid=teammate.member.uid)
    assert not (member.is_active or member.user.has_usable_password() or member.keys.filter(revoked_at=None))


def test_a_number_that_another_server_gave_out_too_lends_no_sharing(owner, teammate, file):
    for name in "ab":
        owner.upload(f"{name}.md", f"{PAY} {name}", visibility="private")
    command("backup", file)
    Resource.objects.all().delete()
    Organization.objects.update(last_resource_number=0)
    owner.send("public.md", "The office opens at eight.")
    sharing.share_folder(owner.scope, "hr", Audience(Visibility.PRIVATE))
    command("restore", file, "--replace")
    assert (paths(owner), paths(teammate)) == ({"a.md", "b.md"}, set())
    assert owner.upload("hr/new.md", "A new plan.")["visibility"] == "private"


def test_setting_a_server_back_revives_no_deleted_organisation_or_operator(owner, outsider, file):
    User.objects.create_superuser("operator@host.example", "a long password")
    command("backup", file)
    User.objects.filter(is_superuser=True).delete()
    command("org", "delete", tenant := outsider.scope.tenant, "--yes")
    assert f"{tenant} is not here" in command("restore", file, "--replace")
    assert outsider.request("GET", "me").status_code == 401 and not User.objects.filter(is_superuser=True)


def test_an_interrupted_restore_of_many_goes_on_where_it_stopped(owner, file):
    others = [found(name, f"owner@{name}.example") for name in ("second", "third")]
    others[0].upload("a.md", PAY)
    command("backup", file)
    Organization.objects.all().delete()
    interrupted(file, unfinished, "resume")
    assert command("restore", file).count("Restored") == 3
    settle()
    assert others[0].search("salaries") == ["a.md"]
    assert "--replace" in command("restore", file, status=1)


def test_rows_that_stay_and_rows_that_are_set_back_can_be_parted():
    """Deleting content must not touch a kept row, and content may point only at kept rows that `set_back` matches."""
    matched = {Organization, Member, ApiKey, Resource, Source, AccessList}  # the last by dropping the link
    for model in tables.own_tables():
        targets = {field.related_model for field in model._meta.concrete_fields if field.is_relation} - {User}
        assert targets <= replacing.KEPT if model in replacing.KEPT else targets & replacing.KEPT <= matched, model


def request_mail(person, **more):
    return person.tool("run_outside_tool", slug="GMAIL_SEND_EMAIL", arguments=MAIL, reason="Asked.", **more)["approval"]


def states(owner, *ids):
    return [owner.get(f"approvals/{id}")["state"] for id in ids]


def test_actions_keep_the_state_that_they_have_now(owner, composio, file, set_back):
    composio.connect(owner.member.uid)
    sent, rejected, waiting, approved = (request_mail(owner) for _ in range(4))
    settle()
    command("backup", file)
    later = request_mail(owner)
    for id in (sent, later):
        owner.post(f"approvals/{id}/approve")
    owner.post(f"approvals/{rejected}/reject")
    settle()
    owner.post(f"approvals/{approved}/approve")
    set_back()

    assert states(owner, sent, later, approved, rejected, waiting) == ["done", "done", "done", "rejected", "pending"]
    assert error_of(owner.request("POST", f"approvals/{sent}/approve")) == (409, "already_decided")
    assert len(composio.executed) == 3


def test_a_request_that_quotes_a_document_which_the_restore_removes_is_withdrawn(owner, composio, file, set_back):
    composio.connect(owner.member.uid)
    command("backup", file)
    owner.upload("pay.md", PAY)
    id = request_mail(owner, relies_on=[owner.ask("When do salaries rise?")["id"]])
    set_back()
    assert states(owner, id) == ["stale"] and owner.get(f"approvals/{id}")["arguments"] == {}


def test_an_empty_server_sends_nothing_that_was_open_and_honours_no_invitation(owner, composio, file):
    composio.connect(owner.member.uid)
    pending, approved = request_mail(owner), request_mail(owner)
    settle()
    owner.post(f"approvals/{approved}/approve")
    _, token = invitations.invite(owner.scope, email="a@acme.example", role=Role.ADMIN)
    command("backup", file)
    assert "Revoke again" in on_an_empty_server(owner, file)
    assert states(owner, pending, approved) == ["outcome_unknown"] * 2 and not composio.executed
    assert error_of(owner.request("POST", f"approvals/{pending}/approve")) == (409, "already_decided")
    with pytest.raises(NotFound):
        invitations.look_up(token)


def test_an_empty_server_repeats_no_run_and_no_mail(owner, teammate, file, settings, request, mailoutbox, monkeypatch):
    settings.EMAIL_HOST = "localhost"
    owner.upload("pay.md", PAY)
    teammate.ask("When do salaries rise?")
    owner.send("pay.md", PAY.replace("March", "June"))
    settle("parse", "index")
    while not Job.objects.filter(kind="mail").exists():
        assert worker.run_next("impact")
    llm = request.getfixturevalue("llm")
    with monkeypatch.context() as queuing:
        queuing.setattr(broker, "worker_is_running", lambda: True)
        queuing.setattr(broker, "wake", lambda lane: None)
        run = asking.start(owner.scope, "Email Sam about salaries")
    command("backup", file)
    on_an_empty_server(owner, file)
    assert Answer.objects.get(uid=run.uid).status == "cancelled" and not llm.requests
    assert teammate.listed("inbox") and not mailoutbox


def test_provisioned_people_and_the_ways_in_come_back_once_and_a_deactivation_holds(owner, workspace, file):
    scim = Directory(owner)
    ada, ben = scim.user("ada@acme.example"), scim.user("ben@acme.example")
    scim.group("Legal", ada, ben)
    tokens, user = App().tokens(owner), workspace.slack.user("ada@acme.example")
    owner.upload("pay.md", PAY)
    workspace.ask(user, "When do salaries rise?")
    command("backup", file)
    scim.set_active(ada, False)
    command("restore", file, "--replace")
    settle()
    assert scim.ok("GET", f"Users/{ada}")["active"] is False and "March" not in str(
        workspace.ask(user, "When do salaries rise?")
    )

    on_an_empty_server(owner, file)
    assert User.objects.count() == scim.ok("GET", "Users")["totalResults"] == 3 and at_mcp(tokens)
    assert "March" in str(workspace.ask(user, "When do salaries rise?"))
