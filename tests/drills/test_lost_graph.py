"""The graph is only a projection: losing it, or being killed while it is upgraded, loses nothing."""

import json
import shutil
import threading
import zipfile
from contextlib import suppress
from itertools import count

import httpx
import pytest

from scripts.stack import Api, wait_for
from tests.drills import story
from tests.drills.tripwires import Tripwire
from tests.releases.test_releases import ISSUE_KEY, RELEASES, assert_as_it_was

pytestmark = [pytest.mark.drill, pytest.mark.essential]


def lists(api):
    return {name: api.listed(name) for name in (*story.LISTS, "keys", "invitations")}


def test_deleting_the_graphs_files_under_a_busy_organisation_loses_nothing(install, outside):
    stack = install()
    stack.start()
    api = stack.organization()
    story.live_through(api, outside)
    quotes = [{"path": "travel.md", "quote": "$40 a day"}]
    rule = api.tool("register_dependent", kind="rule", name="Meals", quotes=quotes)
    api.tool("propose_remediation", id=api.listed("cases")[0]["id"], remediation="Pin it to Frankfurt.")
    told = api.ask(story.QUESTIONS[0])
    api.settle()
    before, recalled, done, acknowledged = lists(api), story.records(api)["recalled"], threading.Event(), []

    def keep_uploading():
        for number in count():
            with suppress(httpx.TransportError, RuntimeError):
                acknowledged.append(api.upload(f"busy/{number}.md", f"Heron {number} has landed.")["path"])
            if done.wait(0.2):
                return

    (uploader := threading.Thread(target=keep_uploading)).start()
    try:
        wait_for(lambda: len(acknowledged) > 3, "some uploads")
        shutil.rmtree(stack.data / "graph")
        (stack.data / "graph").mkdir()
        stack.kill("falkordb")
        wait_for(lambda: api.post("tools/find_facts", json={}).is_success, "the rebuild", 120, every=0.5)
    finally:
        done.set()
        uploader.join()
    api.settle()

    after = lists(api)
    assert "graph.lost" in [event["action"] for event in api.listed("audit")]
    assert set(acknowledged) <= {hit["path"] for hit in api.tool("search_documents", query="heron landed", k=200)}
    after["documents"] = [document for document in after["documents"] if not document["path"].startswith("busy/")]
    for key in (*before["keys"], *after["keys"]):
        del key["last_used_at"]
    assert after == before and story.records(api)["recalled"] == recalled != []

    api.upload("travel.md", story.POLICY.format(75))
    api.settle()
    notice = api.listed("inbox")[0]
    assert notice["kind"] == "correction" and "$40" in notice["text"] and "$75" in notice["text"]
    assert [api.tool("check_fresh", id=held["id"])["state"] for held in (told, rule)] == ["stale", "stale"]
    stack.succeed("doctor")
    stack.stop()


def test_an_upgrade_from_format_1_that_is_killed_twice_still_brings_everything(install):
    release, stack = RELEASES[0], install()
    with zipfile.ZipFile(release / "data.zip") as data, zipfile.ZipFile(release / "backup.zip") as backup:
        data.extractall(stack.data)
        [tenant] = json.loads(backup.read("manifest.json"))["organizations"]
    wire = Tripwire(stack.data, tenant)
    # Before the records are in SQL, and when they are but have begun to leave the graph.
    for times, point in enumerate(("start", "rebuilding.clear"), start=1):
        wire.arm(f"migrate_graph: {point}")
        stack.start()
        wait_for(lambda: wire.times_reached() == times, point)  # noqa: B023
        stack.kill("everything")
    wire.disarm()
    stack.start()
    api = Api(stack.url, stack.shell(ISSUE_KEY).strip())
    api.settle()
    assert_as_it_was(api, release)
    stack.succeed("doctor")
    stack.stop()
