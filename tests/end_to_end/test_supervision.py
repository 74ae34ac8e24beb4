"""Real processes are killed here, so these run with `make drills`. tests/drills kills the rest, at every stage."""

import os

import pytest

from scripts.stack import is_alive, running, wait_for

pytestmark = pytest.mark.drill


@pytest.mark.parametrize("name", ["scheduler", "web"])
def test_a_child_killed_during_ingestion_is_restarted_and_every_upload_ends_ready_once(stack, api, name):
    api.upload_texts([{"path": f"{n}.md", "text": f"Note {n} about the heron."} for n in range(150)])
    stack.kill(name)
    wait_for(stack.is_ready, "the restart")
    api.upload("after.md", "One more heron.")
    api.settle(60)
    assert {one["status"] for one in api.json("GET", "documents", params={"limit": 1000})["results"]} == {"ready"}
    assert len(api.tool("search_documents", query="heron", k=200)) == 151


def test_each_child_leads_a_group_within_one_session_so_that_niceness_counts_between_them(stack):
    children = [stack.child(name).pid for name in ("falkordb", "broker", "worker", "scheduler", "web")]
    assert [os.getpgid(pid) for pid in children] == children
    assert {os.getsid(pid) for pid in children} == {os.getsid(stack.process.pid)}


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_no_process_is_left_behind_and_a_restart_keeps_the_data(model, ending):
    with running() as stack:
        api = stack.organization()
        api.upload("a.md", "The office opens at eight.")
        api.settle()
        processes = stack.processes()
        getattr(stack.process, ending)()
        stack.process.wait()
        assert len(processes) >= 6
        wait_for(lambda: not any(map(is_alive, processes)), "the end of every process", 5)
        stack.start()
        assert "eight" in api.ask("When does the office open?")["text"]


def test_an_unreachable_model_hub_leaves_a_working_keyword_search(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with running() as stack:
        api = stack.organization()
        api.upload("a.md", "The office opens at eight.")
        api.settle(60)
        assert "eight" in api.ask("When does the office open?")["text"]
        wait_for(lambda: "could not be downloaded" in str(api.json("GET", "status")["notices"]), "the notice")
