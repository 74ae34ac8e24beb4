"""Backups, exports and restores. Those across FalkorDB versions and under load are drills."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import pytest
from django.apps import apps

from companymind.api import export
from infra.models import Job
from knowledge.jobs import PROJECT
from knowledge.schema import open_graph
from operations import archive, tables, unfinished, upgrading
from scripts import compatibility
from tenants.models import Organization, User
from tests.drills.story import LARGE, LISTS
from tests.operations.stores import all_rows, command, graph_contents, let_time_pass, problems
from tests.people import error_of, found, settle

pytestmark = pytest.mark.slow


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.zip"


def everything_seen(person):
    lists = {name: person.listed(name) for name in LISTS}
    return lists | {
        "facts": person.tool("find_facts"),
        "search": person.tool("search_documents", query="office locker salaries"),
        "recall": person.tool("recall", query="When may kiln-api be restarted?"),
        "transcripts": [person.get(f"conversations/{one['id']}") for one in lists["conversations"]],
        "texts": [person.text(document) for document in lists["documents"]],
    }


def contents_of_graph(person):
    described = (json.dumps(row, sort_keys=True) for row in graph_contents(person.scope.graph) if row[0] != "Meta")
    return sorted(described)


def test_every_model_belongs_to_an_organisation_or_is_known_not_to():
    others = {model._meta.label for model in apps.get_models() if model not in tables.owned()}
    assert {label for label in others if label.partition(".")[0] not in ("admin", "auth")} == {
        "contenttypes.ContentType",
        "sessions.Session",
        "infra.Seat",
        "infra.TotalSpending",
    }


def test_a_deleted_organisation_comes_back_the_same_beside_a_newer_one(company, teammate, file):
    tenant = company.scope.tenant
    company.post(f"approvals/{company.listed('approvals')[0]['id']}/approve")
    let_time_pass(PROJECT)
    before = everything_seen(company), everything_seen(teammate), contents_of_graph(company)
    company.send("late.md", "This upload is acknowledged but not yet read.")
    command("backup", file, "--org", tenant)
    command("org", "delete", tenant, "--yes")
    other = found("Other", "owner@other.example")
    other.upload("other.md", "The office is elsewhere.")

    command("restore", file)
    settle()
    [late, *_] = company.listed("documents")
    assert late["status"] == "ready"
    company.delete(late)
    assert contents_of_graph(company) == before[2] and not problems(company)
    after = everything_seen(company), everything_seen(teammate)
    for name in before[0].keys() - {"changes"}:
        assert [seen[name] for seen in after] == [seen[name] for seen in before[:2]], name
    assert "quokka" not in str(after[0]) and "quokka" in str(after[1])
    assert other.search("office") == ["other.md"]


def test_replacing_sets_one_organisation_back_and_never_sends_an_action_twice(company, outsider, composio, file):
    [approval] = company.listed("approvals")
    company.post(f"approvals/{approval['id']}/approve")
    command("backup", file)
    company.upload("handbook/office.md", LARGE.replace("eight", "nine"))
    outsider.upload("kept.md", "Written after the backup.")
    assert len(composio.executed) == 1
    assert "--replace" in command("restore", file, status=1)
    command("restore", file, "--org", company.scope.tenant, "--replace")
    settle()
    assert "eight" in company.ask("When does the office open?")["text"] and not problems(company)
    assert company.listed("approvals")[0]["state"] == "done" and len(composio.executed) == 1
    assert outsider.search("backup") == ["kept.md"]


def test_an_interrupted_restore_refuses_readers_and_can_be_run_again(owner, file, monkeypatch):
    owner.upload("a.md", "The office opens at eight.")
    command("backup", file)
    with monkeypatch.context() as crashing, pytest.raises(ZeroDivisionError):
        crashing.setattr(unfinished, "resume", lambda *_: 1 / 0)
        command("restore", file, "--replace")
    assert error_of(owner.request("POST", "ask", {"question": "When?"})) == (503, "graph_restoring")
    assert problems(owner) == {"restoring"}
    command("restore", file)
    settle()
    assert owner.search("office") == ["a.md"]


def test_a_whole_backup_brings_operators_and_an_unproved_namesake_gets_no_membership(owner, file):
    User.objects.create_superuser("operator@host.example", "a long password")
    command("backup", file)
    command("org", "delete", owner.scope.tenant, "--yes")
    User.objects.all().delete()
    squatter = User.objects.create_user("owner@acme.example", "another password")
    assert "nothing proves" in command("restore", file, status=1) and not Organization.objects.exists()
    squatter.delete()
    command("restore", file)
    assert User.objects.get(is_superuser=True).check_password("a long password") and owner.get("me")["role"] == "owner"


def rewritten(file, **changes):
    with zipfile.ZipFile(file) as zipped:
        manifest = json.loads(zipped.read("manifest.json"))
    with zipfile.ZipFile(newer := file.with_name("newer.zip"), "w") as zipped:
        zipped.writestr("manifest.json", json.dumps(manifest | changes))
    return newer


def test_a_bad_backup_or_argument_is_explained_and_changes_nothing(owner, file):
    owner.upload("a.md", "The office opens at eight.")
    command("backup", file)
    assert file.stat().st_mode & 0o777 == 0o600 and "exists already" in command("backup", file, status=1)
    assert "not a folder" in command("backup", file / "x.zip", status=2)
    assert "no organisation" in command("backup", file.with_name("x.zip"), "--org", "nobody", status=1)
    assert list(file.parent.iterdir()) == [file]
    before, whole = all_rows(), file.read_bytes()
    assert "no organisation" in command("restore", file, "--org", "nobody", status=1)
    for change in ({"format": archive.FORMAT + 1}, {"migrations": [["tenants", "9999_later"]]}):
        assert "newer release" in command("restore", rewritten(file, **change), "--replace", status=1)
    for damaged in (whole[:-100], whole[:200] + bytes(50) + whole[250:], b"not a zip"):
        file.write_bytes(damaged)
        assert "damaged" in command("restore", file, "--replace", status=1)
    assert all_rows() == before


LATER_MIGRATION = """
from django.db import migrations

def shout(apps, editor):
    apps.get_model("tenants", "Organization").objects.using(editor.connection.alias).update(name="ACME")

class Migration(migrations.Migration):
    dependencies = [("tenants", "{}")]
    operations = [migrations.RunPython(shout)]
"""


def test_the_rows_of_an_older_backup_go_through_the_migrations_since(company, file, settings, monkeypatch):
    command("backup", file)
    before = everything_seen(company)
    package = shutil.copytree(Path(apps.get_app_config("tenants").path) / "migrations", file.parent / "later_release")
    (package / "9000_shout.py").write_text(LATER_MIGRATION.format(dict(upgrading.latest_migrations())["tenants"]))
    monkeypatch.syspath_prepend(file.parent)
    settings.MIGRATION_MODULES = {"tenants": "later_release"}
    command("restore", file, "--replace")
    settle()
    assert company.get("me")["organization"]["name"] == "ACME" and everything_seen(company) == before


def test_an_operators_export_is_complete_but_holds_no_secret(company, file):
    secrets = [company.scope.key.secret_hash, company.member.user.password]
    command("org", "export", company.scope.tenant, file)
    with zipfile.ZipFile(file) as zipped:
        assert b"quokka" in zipped.read("documents/diary.md")
        text = b"".join(map(zipped.read, zipped.namelist())).decode()
    assert not [secret for secret in secrets if secret in text]
    command("org", "delete", company.scope.tenant, "--yes")
    command("restore", file)
    assert company.request("GET", "me").status_code == 401 and Job.objects.exists()


def test_an_owners_export_holds_all_that_they_may_read_and_no_more(company, teammate):
    company.upload("Handbook", "A file named like a folder.")
    company.upload("PAY.md", "The same path but for its case.", visibility="groups", groups="Leads")
    assert error_of(teammate.request("POST", "organization/export"))[0] == 403
    with zipfile.ZipFile(io.BytesIO(b"".join(company.request("POST", "organization/export")))) as zipped:
        files = {name: zipped.read(name).decode() for name in zipped.namelist()}
    assert files["documents/handbook/office.md"] == LARGE
    assert {name.rpartition("/")[2] for name in files if name.startswith("versions/")} == {
        *("services.csv", "Handbook", "PAY.md")
    }
    assert "only at night" in files["memories.jsonl"] and "sam@client.example" in files["approvals.jsonl"]
    assert "Potters" in files["conversations.jsonl"] and "till-app" in files["facts.jsonl"]
    assert "quokka" not in str(files) and "diary" not in str(files)


def test_every_list_of_the_api_is_exported_or_is_known_not_to_be(owner):
    exported = set(export.lists(open_graph(owner.scope)))
    later = {"rules", "suggestions", "gaps", "verified-answers", "sources"}  # than the first stored release
    assert exported - set(LISTS) == {"audit", "keys", "invitations", "facts", *later}
    paths = compatibility.openapi()["paths"]
    paged = {path.removeprefix("/api/v1/") for path, one in paths.items() if "'cursor'" in str(one.get("get"))}
    assert {path for path in paged if "{" not in path} - exported == {"organizations"}


def test_an_organisation_in_mid_restore_takes_no_writes_and_costs_no_other_its_backup(owner, outsider, file):
    Organization.objects.filter(uid=owner.scope.tenant).update(is_restoring=True)
    assert error_of(owner.send("a.md", "It would be lost when the restore runs again.")) == (503, "graph_restoring")
    assert f"{owner.scope.tenant} is not in it" in command("backup", file, status=1)
    with zipfile.ZipFile(file) as zipped:
        assert list(json.loads(zipped.read("manifest.json"))["organizations"]) == [outsider.scope.tenant]
