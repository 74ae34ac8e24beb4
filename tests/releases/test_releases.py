"""Each folder here was written by `python -m scripts.freeze_release`. Those of published releases never change."""

import json
import zipfile
from pathlib import Path

import httpx
import pytest

from operations import restoring
from scripts import compatibility
from scripts.stack import Api, Stack
from tenants import keys
from tenants.models import Member
from tests.drills import story
from tests.operations.stores import problems
from tests.people import Person, settle

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))
ISSUE_KEY = "from tenants import keys, models; print(keys.issue_first_key(models.Member.objects.get()))"


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


def stored(release, name):
    return json.loads((release / f"{name}.json").read_text())


def as_known_then(now, then):
    """Without the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: as_known_then(now.get(name), value) for name, value in then.items()}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_known_then, now, then))
    return now


def gist(answer):
    """A later release may quote differently."""
    return answer["status"], answer["entities"], {(one["path"], one["version"]) for one in answer["citations"]}


def assert_as_it_was(api, release):
    expected = stored(release, "expected")
    assert as_known_then(story.records(api), expected["records"]) == expected["records"]
    assert list(map(gist, story.answers(api))) == list(map(gist, expected["answers"]))
    api.upload("travel.md", story.POLICY.format(75))
    api.settle()
    assert "$75" in api.ask(story.QUESTIONS[0])["text"]


class InProcess(Api):
    """The same client, answered by this process."""

    def __init__(self, person):
        super().__init__("http://testserver", person.key)
        self._person = person

    def send(self, request, **options):
        kind = request.headers.get("Content-Type", "")
        reply = self._person.client.generic(request.method, request.url.raw_path.decode(), request.read(), kind)
        return httpx.Response(reply.status_code, content=reply.content, request=request)

    def settle(self):
        settle()


def test_the_first_release_is_stored():
    assert RELEASES[0].name == "0.1.0"


def test_the_openapi_schema_breaks_no_client_of_a_release(release):
    assert list(compatibility.breaks_in_openapi(stored(release, "openapi"), compatibility.openapi())) == []


def test_the_tool_schemas_break_no_client_of_a_release(release):
    assert list(compatibility.breaks_in_tools(stored(release, "tools"), compatibility.tools())) == []


def test_a_releases_backup_restores(release, db, falkordb, model):
    restoring.restore(release / "backup.zip")
    settle()
    person = Person(keys.issue_first_key(Member.objects.get()))
    assert_as_it_was(InProcess(person), release)
    assert not problems(person)


@pytest.mark.slow
def test_a_releases_backup_sets_an_upgraded_organisation_back(release, db, falkordb, model):
    restoring.restore(release / "backup.zip")
    person = Person(keys.issue_first_key(Member.objects.get()))
    person.upload("later.md", "Written after the backup.")
    restoring.restore(release / "backup.zip", replace=True)
    settle()
    assert_as_it_was(InProcess(person), release)
    assert not problems(person)


@pytest.mark.drill
@pytest.mark.essential
def test_a_releases_data_folder_is_upgraded_in_place(release, model, tmp_path):
    with zipfile.ZipFile(release / "data.zip") as zipped:
        zipped.extractall(tmp_path)
    stack = Stack(tmp_path)
    stack.start()
    try:
        api = Api(stack.url, stack.shell(ISSUE_KEY).strip())
        api.settle()
        assert_as_it_was(api, release)
        stack.succeed("doctor")
    finally:
        stack.stop()
