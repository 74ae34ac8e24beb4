from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection

from agents.models import AgentRun, Memory
from impact.models import Dependent, Task
from impact.reliance import tasks
from infra.errors import Conflict
from knowledge.schema import open_graph
from tests import sample
from tests.operations.stores import cypher
from tests.people import error_of, settle

CATALOGUE = "Service,Owner,Depends on\npay-api,Payments,ledger-db\nshop,Retail,pay-api"


def test_a_stream_has_the_recall_the_hand_off_and_each_call_with_its_cypher_and_what_it_touched(owner):
    owner.upload("services.csv", CATALOGUE)
    streamed = owner.stream("What breaks if pay-api fails?")
    assert [name for name, _ in streamed] == ["run", "recall", "handoff", "tool", "tool", "answer"]
    walk, answer = streamed[-2][1], streamed[-1][1]
    assert "DEPENDS_ON" in " ".join(walk["cypher"]) and {"shop", "pay-api"} <= {node["name"] for node in walk["nodes"]}
    assert "DEPENDS_ON" in [edge["predicate"] for edge in walk["edges"]]
    assert owner.get(f"runs/{answer['id']}") == answer
    assert [(task["agent"], task["state"]) for task in owner.listed("tasks")] == [("researcher", "done")]


def test_runs_are_linked_to_what_they_touched_and_private_to_whoever_asked(owner, teammate):
    owner.upload("services.csv", CATALOGUE)
    asked = owner.ask("What breaks if pay-api fails?")
    owner.ask("What does ledger-db cost?")
    assert [(run["id"], run["tools"]) for run in owner.tool("runs_touching", entity="shop")] == [
        (asked["id"], ["blast_radius"])
    ]
    assert "What breaks" in owner.ask("Which runs touched shop?")["text"]
    query = "MATCH (r:AgentRun)<-[:PART_OF]-(:ToolCall)-[:ABOUT]->(:Entity {name: 'Retail'}) RETURN r.id AS id"
    assert owner.tool("graph_query", cypher=query) == [{"id": asked["id"]}]
    assert teammate.tool("runs_touching", entity="shop") == teammate.tool("graph_query", cypher=query) == []


def test_a_memory_is_linked_to_its_entity_and_recalled_by_relevance_in_a_later_conversation(owner, teammate):
    owner.upload("services.csv", CATALOGUE)
    owner.ask("Remember that the Payments team prefers a two-week deprecation window")
    owner.ask("Remember for everyone: the office plants were watered yesterday.")
    [memory] = owner.tool("recall", query="How much warning does Payments want before we retire something?")
    assert (memory["kind"], [one["name"] for one in memory["about"]]) == ("procedural", ["Payments"])
    assert "two-week" in owner.ask("What deprecation window does the Payments team prefer?")["text"]
    assert "From memory" not in owner.ask("What does shop depend on?")["text"]
    assert [(one["kind"], one["shared"]) for one in teammate.listed("memories")] == [("episodic", True)]


def test_a_memory_is_as_private_as_its_sources_and_goes_with_them(owner, teammate):
    document = owner.upload("deal.md", "The merger closes in May.")
    owner.tool("remember", text="The merger closes in May.", source_documents=[document["id"]], shared=True)
    assert teammate.tool("recall", query="When is the merger?")
    owner.share(document, visibility="private")
    assert teammate.tool("recall", query="When is the merger?") == []
    owner.delete(document)
    assert not Memory.objects.exists() and cypher(owner, "MATCH (m:Memory) RETURN m") == []


def test_deleting_a_conversation_takes_its_memories_and_runs(owner):
    conversation = owner.ask("Remember that the safe's code is 4711")["conversation"]
    owner.ok("DELETE", f"conversations/{conversation}")
    settle()
    assert owner.listed("memories") == list(AgentRun.objects.all()) == []
    assert cypher(owner, "MATCH (n) WHERE n:Memory OR n:AgentRun OR n:Task RETURN n") == []


def test_a_memory_that_is_said_again_stays_with_its_first_conversation(owner):
    said = owner.ask("Remember that the safe's code is 4711")
    again = owner.ask("Remember that the safe's code is 4711")
    owner.ok("DELETE", f"conversations/{again['conversation']}")
    settle()
    memory = Memory.objects.get()
    assert memory.conversation_uid == Dependent.objects.get(uid=memory.uid).conversation_uid == said["conversation"]


def test_deleting_a_conversation_takes_the_task_of_a_run_that_never_ended(owner):
    asked = owner.ask("What is the safe's code?")
    AgentRun.objects.all().delete()
    assert Task.objects.exists()
    owner.ok("DELETE", f"conversations/{asked['conversation']}")
    settle()
    assert not Task.objects.exists()


def test_only_its_author_or_an_admin_deletes_a_shared_memory(owner, teammate, viewer):
    path = f"memories/{owner.tool('remember', text='Fridays are quiet.', shared=True)['id']}"
    assert error_of(teammate.request("DELETE", path))[0] == 403
    assert error_of(viewer.request("POST", "tools/remember", {"text": "Hi", "shared": True}))[0] == 403
    owner.ok("DELETE", path)
    assert teammate.listed("memories") == []


@pytest.mark.parametrize(
    ("question", "finding"),
    [
        ("Check this proposal: the new kiosk signs people in through auth-v1.", "Conflict: It relies on auth-v1"),
        ("Review this plan: move web-checkout away from auth-v1.", "In line: It moves away from auth-v1"),
        ("Check this proposal: replace Tallybird with our own card vault.", "Conflict: It gives up Tallybird"),
        ("Check PR 219", "To review: api-gateway depends on auth-v1"),
        ("Proposal: compress the files in archive-store.", "Unknown: No decision in force"),
    ],
)
def test_the_governance_agent_holds_work_against_decisions_and_records_its_findings(owner, question, finding):
    owner.upload_all(sample.files({}))
    answer = owner.ask(question)
    assert answer["text"].startswith(finding)
    assert [step["to"] for step in answer["trace"] if step["type"] == "handoff"] == ["governance"]
    recorded = [one["text"] for one in owner.listed("memories")]
    assert recorded == [] if "Unknown" in finding else finding in recorded[0] and "Approved by" in answer["text"]


def outdated_rules(person, count):
    """Each leaves a task that any agent may claim."""
    person.upload("travel.md", "Hotels are covered up to $200 a night.")
    for number in range(count):
        quotes = [{"path": "travel.md", "quote": "up to $200"}]
        person.tool("register_dependent", kind="rule", name=f"Limit {number}", quotes=quotes)
    person.upload("travel.md", "Hotels are covered up to $90 a night.")


@pytest.mark.django_db(transaction=True)
def test_sixteen_workers_claim_each_task_once(owner):
    outdated_rules(owner, 40)
    scope = owner.scope

    def work(_):
        claimed = [holding.name for holding in iter(lambda: tasks.claim(scope, None, timedelta(minutes=10)), None)]
        connection.close()
        return claimed

    with ThreadPoolExecutor(16) as pool:
        claimed = [name for some in pool.map(work, range(16)) for name in some]
    assert sorted(claimed) == sorted(f"Limit {number}" for number in range(40))


def test_a_task_whose_lease_ran_out_goes_to_the_next_worker_and_the_first_cannot_finish_it(owner):
    outdated_rules(owner, 1)
    scope = owner.scope
    first = tasks.claim(scope, None, timedelta(0))
    second = tasks.claim(scope, first.uid, timedelta(minutes=1))
    assert tasks.claim(scope, None, timedelta(minutes=1)) is None
    with pytest.raises(Conflict, match="Someone holds"):
        tasks.complete(open_graph(scope), first.uid, lease=first.task.lease, retire=True)
    assert tasks.complete(open_graph(scope), first.uid, lease=second.task.lease, retire=True).task.state == "done"
    assert tasks.claim(scope, None, timedelta(minutes=1)) is None
