"""Model runs and sends on the real worker."""

import pytest

from scripts.stack import running, wait_for
from tests.people import events
from tests.standins.composio import KEY, Composio
from tests.standins.llm import Held, Model, citing, hand_off, last_result, use

pytestmark = pytest.mark.slow

STREAM = {"Accept": "text/event-stream"}
QUESTION = {"question": "When does the office open?"}
SEARCH = use("search_documents", query="office")
ANSWER = citing("The office opens at eight [ID].", "opens at eight")


@pytest.fixture(scope="module")
def world(model, engines):
    with Model() as llm, Composio() as composio:
        models = {"LLM_MODEL": "first", "LLM_URL": llm.url, "LLM_EXTRACTION": "off"}
        with running(**engines(), **models, COMPOSIO_URL=composio.url, COMPOSIO_KEY=KEY) as stack:
            api = stack.organization()
            api.upload("office.md", "The office opens at eight.")
            api.settle()
            yield stack, api, llm, composio


def start_and_leave(api, llm, *after):
    """Reads a run's stream as far as its search, while the model's next reply is held back, and hangs up."""
    llm.released.clear()
    llm.script = [hand_off("researcher"), SEARCH, Held(ANSWER), *after]
    seen = []
    with api.stream("POST", "ask", json=QUESTION, headers=STREAM) as response:
        for name, data in events(response.iter_lines()):
            seen.append((name, data))
            if name == "tool":
                break
    wait_for(lambda: len(llm.script) == len(after), "the held call")
    return f"runs/{seen[0][1]['id']}", [name for name, _ in seen[1:]]


def test_a_run_streams_as_it_goes_survives_a_dropped_connection_and_is_picked_up_again(world):
    _, api, llm, _ = world
    run, seen = start_and_leave(api, llm, last_result)
    assert seen == ["recall", "model", "handoff", "model", "tool"] and api.json("GET", run)["status"] == "running"
    llm.released.set()
    rest = list(events(api.get(run, headers=STREAM | {"Last-Event-ID": str(len(seen))}).text.splitlines()))
    assert [name for name, _ in rest] == ["run", "model", "model", "answer"]
    assert rest[-1][1]["text"] == "The office opens at eight. [office.md, part 1]"
    api.settle()
    assert {task["state"] for task in api.json("GET", "tasks")["results"]} == {"done"}


def test_a_cancelled_run_does_nothing_more_until_it_is_resumed(world):
    _, api, llm, _ = world
    run, _ = start_and_leave(api, llm, hand_off("researcher"), SEARCH, ANSWER, last_result)
    assert api.json("POST", f"{run}/cancel")["status"] == "cancelled"
    llm.released.set()
    api.settle()
    assert len(llm.script) == 4 and api.json("GET", run)["status"] == "cancelled"
    api.json("POST", f"{run}/resume")
    api.settle()
    assert api.json("GET", run)["text"].startswith("The office opens at eight.")


@pytest.mark.drill
def test_chat_does_not_wait_behind_a_bulk_upload(world):
    _, api, llm, _ = world
    api.upload_texts([{"path": f"{n}.md", "text": f"Note {n} about the heron. " * 30} for n in range(300)])
    llm.script = ["Nothing."]
    assert "eight" in api.ask(**QUESTION)["text"] and api.json("GET", "status")["pending"] > 0
    api.settle()


@pytest.mark.drill
def test_a_run_whose_worker_is_killed_is_finished_by_the_next(world):
    stack, api, llm, _ = world
    run, _ = start_and_leave(api, llm, hand_off("researcher"), SEARCH, ANSWER, last_result)
    stack.child("worker").kill()
    api.settle(60)
    answer = api.json("GET", run)
    assert answer["planner"] == "first" and "started again" in str(answer["trace"])


@pytest.mark.drill
def test_a_worker_killed_in_mid_send_does_not_send_again(world):
    stack, api, _, composio = world
    composio.connect(api.json("GET", "me")["id"])
    composio.reply = "hang"
    mail = {"recipient_email": "sam@client.example", "body": "Hello"}
    path = f"approvals/{api.tool('run_outside_tool', slug='GMAIL_SEND_EMAIL', arguments=mail)['approval']}"
    api.json("POST", f"{path}/approve")
    wait_for(lambda: composio.executed, "the send")
    stack.child("worker").kill()
    api.settle(60)
    assert (api.json("GET", path)["state"], len(composio.executed)) == ("outcome_unknown", 1)
