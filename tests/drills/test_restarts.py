"""What FalkorDB's files go through, and backups that move between its versions."""

import shutil
import sqlite3
import sys
import threading
from contextlib import closing, suppress

import httpx
import pytest

from companymind import demo
from scripts import newer_falkordb
from scripts.stack import Api, wait_for
from tests.drills import story

pytestmark = pytest.mark.drill


def rewritten(stack):
    state = stack.falkordb().info("persistence")
    return not (state["aof_rewrite_in_progress"] or state["aof_rewrite_scheduled"])


def newer_module():
    if sys.platform != "linux":
        pytest.skip("FalkorDB 4.22.1 is fetched only for Linux")
    return str(newer_falkordb.module())


def first_reply(api, query):
    """The first search that is not refused. It must not come from half a graph."""

    def search():
        with suppress(httpx.TransportError):
            reply = api.post("tools/search_documents", json={"query": query})
            assert reply.status_code in (200, 503), reply.text
            return reply.is_success and reply.json()

    return [hit["path"] for hit in wait_for(search, "an answer", every=0.005)["data"]]


@pytest.fixture(scope="module")
def world(install, outside):
    stack = install()
    stack.start()
    api = stack.organization()
    story.live_through(api, outside)
    return stack, api


@pytest.mark.parametrize("version", ["4.16.3", "4.22.1"])
def test_a_graph_is_the_same_after_its_log_is_replayed_and_after_a_snapshot_is_loaded(install, outside, version):
    stack = install(FALKORDB_MODULE=newer_module() if version == "4.22.1" else "")
    stack.start()
    # Every write is then logged by its effects, which name labels and keys by number.
    stack.falkordb().execute_command("GRAPH.CONFIG", "SET", "EFFECTS_THRESHOLD", 0)
    api = stack.organization()
    story.answers(api)  # queries that name much and write nothing come first
    story.live_through(api, outside)
    for round in range(3):  # deleted nodes leave dead entries in the indexes, and free numbers for new nodes
        api.upload("notes.md", f"The heron count is {round}.")
        api.settle()
    before = story.answers(api), story.records(api), first_reply(api, "heron office")

    for is_snapshot in (False, True):
        if is_snapshot:
            stack.falkordb().bgrewriteaof()
            wait_for(lambda: rewritten(stack), "the snapshot")
        stack.kill("falkordb")
        assert first_reply(api, "heron office") == before[2]
        assert (story.answers(api), story.records(api)) == before[:2]
    story.delete(api)
    api.upload("after.md", "A pelican came after the restart.")
    api.settle()
    assert first_reply(api, "pelican")[0] == "after.md" and api.json("GET", "status")["notices"] == []
    stack.succeed("doctor")
    stack.stop()


def test_a_log_that_lost_its_end_is_noticed_and_made_up_for(world):
    stack, api = world
    [log] = stack.data.glob("graph/**/*.incr.aof")
    size, memories = log.stat().st_size, api.listed("memories")
    api.upload("late.md", "The albatross arrived last.")
    api.settle()
    stack.kill("everything")
    with log.open("r+b") as file:
        file.truncate(size + 25)  # in the middle of a command, as a power cut leaves it
    assert "behind the database" in stack.run("doctor").stdout
    stack.start()
    assert first_reply(api, "albatross")[0] == "late.md" and api.listed("memories") == memories
    api.settle()
    stack.succeed("doctor")


def test_deleted_text_leaves_the_files_on_disk(world):
    stack, api = world

    def holding(word):
        files = [path for path in stack.data.rglob("*") if path.is_file()]
        with suppress(FileNotFoundError):
            return [path.name for path in files if word in path.read_bytes().lower()]
        return ["one that is being replaced"]

    def skip_waiting():
        with closing(sqlite3.connect(stack.data / "companymind.sqlite3")) as database, database:
            database.execute("UPDATE infra_job SET run_after = created_at WHERE kind IN ('erase', 'compact')")

    other = stack.organization("Cassowary Ltd")
    other.upload("large.md", f"The cassowary is fed at noon.\n\n{story.LARGE}")
    document = api.upload("secret.md", "zorilla-api depends on glaze-db.")
    for one, question in ((other, "When is the bird fed?"), (api, "What depends on glaze-db?")):
        one.settle()
        one.ask(question)
    assert len(holding(b"cassowary")) >= 3 and len(holding(b"zorilla")) >= 2

    api.delete(f"documents/{document['id']}").raise_for_status()
    api.settle()
    wait_for(lambda: skip_waiting() or not holding(b"zorilla"), "the compaction", 60, every=1)
    other.delete("organization", params={"confirm": other.organization}).raise_for_status()
    wait_for(lambda: not holding(b"cassowary"), "the compaction", 30, every=0.5)
    assert not stack.falkordb().keys(f"*{other.organization}*")


def test_a_damaged_log_is_explained_and_nothing_is_lost_without_it(world):
    stack, api = world
    before = story.answers(api), story.records(api)
    stack.kill("everything")
    [log] = stack.data.glob("graph/**/*.incr.aof")
    log.write_bytes(b"damage" + log.read_bytes())
    with pytest.raises(RuntimeError, match=r"Move .*graph away"):
        stack.start()
    shutil.rmtree(stack.data / "graph")
    stack.start()
    assert first_reply(api, "office")[0] == "office.md"
    api.settle()
    assert (story.answers(api), story.records(api)) == before
    stack.stop()


def test_a_backup_taken_under_load_gives_the_same_answers_on_the_other_version_and_back(install, outside):
    module, stack = newer_module(), install()
    stack.start()
    sample, small, busy = stack.organizations(3)
    for file in demo.files():
        sample.upload(file.path, file.data)
    story.live_through(small, outside)
    sample.settle()
    questions = (demo.SAMPLE / "questions.txt").read_text().splitlines()

    def seen(stack):
        one, other = Api(stack.url, sample.key), Api(stack.url, small.key)
        return story.answers(one, questions), story.records(one), story.answers(other), story.records(other)

    def keep_uploading():
        while not done.wait(0.2):
            acknowledged.append(busy.upload(f"{len(acknowledged)}.md", f"Note {len(acknowledged)} on herons.")["path"])

    expected, done, acknowledged = seen(stack), threading.Event(), []
    (uploader := threading.Thread(target=keep_uploading)).start()
    early = set(wait_for(lambda: acknowledged[2:] and acknowledged, "some uploads"))
    try:
        stack.succeed("backup", file := str(stack.folder / "whole.zip"))
    finally:
        done.set()
        uploader.join()

    for falkordb in (module, ""):
        stack.stop()
        stack = install(FALKORDB_MODULE=falkordb)
        stack.succeed("restore", file)  # before the first start
        stack.start()
        restored = Api(stack.url, busy.key)
        for key in (sample.key, small.key, busy.key):
            Api(stack.url, key).settle()
        assert seen(stack) == expected
        paths = {one["path"] for one in restored.listed("documents") if one["status"] == "ready"}
        assert early <= paths == {hit["path"] for hit in restored.tool("search_documents", query="herons", k=200)}
        stack.succeed("doctor")
        stack.succeed("backup", file := str(stack.folder / "whole.zip"))
