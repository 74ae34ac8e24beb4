"""A small company's work, in steps, and what it can see afterwards."""

from scripts.stack import Api
from tests.impact.company import PLAIN, WITH_THE_US

CATALOGUE = "Service,Depends on,Owner\nkiln-api,glaze-db,Potters\nshop-web,kiln-api,Sellers\n"
POLICY = "# Travel\n\nThe meal allowance is ${} a day.\n"
LARGE = "The office opens at eight.\n" + "<!-- padding -->\n" * 5000  # too large to be kept in its row
MAIL = {"recipient_email": "sam@client.example", "body": "It ships today."}
# Every list of the API, apart from those that reading itself changes or that hold only credentials.
LISTS = (
    *("documents", "folders", "corrections", "conversations", "memories", "tasks", "approvals"),
    *("changes", "cases", "plans", "inbox", "members", "groups"),
)
QUESTIONS = ("What is the meal allowance?", "What depends on glaze-db?", "When does the office open?")


def upload(api):
    api.upload_texts([{"path": "services.csv", "text": CATALOGUE}, {"path": "travel.md", "text": POLICY.format(150)}])


def upload_contracts(api):
    """Enough for one breach, once the vendor moves."""
    others = {PLAIN.contract_path(name) for name in (PLAIN.insurer, PLAIN.shop, PLAIN.town)}
    files = PLAIN.files() | {
        "decisions/0001.md": PLAIN.decision(1, "Mailwing"),
        "work.csv": f"Work item,Assignee,Touches\nReceipt retries,{PLAIN.engineer},{PLAIN.system}\n",
    }
    api.upload_texts([{"path": f"legal/{path}", "text": text} for path, text in files.items() if path not in others])


def ask(api):
    for question in QUESTIONS[:2]:
        api.ask(question)


def plan(api):
    api.tool("save_plan", title="Retry plan", work="Receipt retries", notes="Use Mailwing's webhooks.")


def move_vendor(api):
    api.upload(f"legal/{PLAIN.dpa_path}", PLAIN.dpa(WITH_THE_US))


def ask_about_vendor(api):
    api.ask(f"Where does {PLAIN.vendor} process data?")


def change(api):
    moved = CATALOGUE.replace("shop-web,kiln-api,Sellers", "shop-app,kiln-api,Potters")
    api.upload_texts([{"path": "services.csv", "text": moved}, {"path": "travel.md", "text": POLICY.format(40)}])


def delete(api):
    [policy] = (one for one in api.listed("documents") if one["path"] == "travel.md")
    api.delete(f"documents/{policy['id']}").raise_for_status()


def request_action(api, composio):
    composio.connect(api.json("GET", "me")["id"])
    return api.tool("run_outside_tool", slug="GMAIL_SEND_EMAIL", arguments=MAIL, reason="Sam asked.")["approval"]


def approve(api):
    api.json("POST", f"approvals/{api.listed('approvals')[0]['id']}/approve")


def live_through(api: Api, composio):
    """Every step, with a memory, a correction, a case, a plan and a stored file."""
    steps = [upload, upload_contracts, ask, plan, change, move_vendor, lambda api: api.upload("office.md", LARGE)]
    for step in [*steps, lambda api: request_action(api, composio), approve]:
        step(api)
        api.settle()
    api.tool("remember", text="Restart kiln-api only at night.", shared=True)
    api.tool("add_fact", subject="till-app", predicate="DEPENDS_ON", object="kiln-api")
    api.json("POST", f"approvals/{request_action(api, composio)}/reject", json={"reason": "Sam knows already."})
    api.settle()


def outline(api):
    """What two organisations that took the same steps have in common."""
    changes = api.listed("changes")
    impacts = [api.json("GET", f"changes/{one['id']}/impact") for one in changes]
    return {
        "documents": sorted((one["path"], one["version"], one["status"]) for one in api.listed("documents")),
        "facts": sorted((one["subject"], one["predicate"], one["object"]) for one in api.tool("find_facts")),
        "passages": sorted(one["text"] for one in api.tool("search_documents", query="meal allowance kiln")),
        "memories": sorted(one["text"] for one in api.listed("memories")),
        "changes": sorted((one["kind"], one["summary"]) for one in changes),
        "impacts": sorted(str([len(one["verdicts"]), len(one["holders"]), one["coverage"]]) for one in impacts),
        "cases": sorted((one["subject"], one["state"], one["assignee"]) for one in api.listed("cases")),
        # Not what came of an action, which a kill may rightly leave unknown.
        "inbox": sorted(
            (one["kind"], sorted(one["text"].splitlines())) for one in api.listed("inbox") if one["kind"] != "outcome"
        ),
    }


def records(api):
    """What a restore or a restart must keep to the letter."""
    return {name: api.listed(name) for name in LISTS} | {
        "conversations": [api.json("GET", f"conversations/{one['id']}") for one in api.listed("conversations")],
        "facts": api.tool("find_facts", limit=1000),
        "recalled": [one["id"] for one in api.tool("recall", query="When may kiln-api be restarted?")],
    }


def answers(api, questions=QUESTIONS):
    """Each conversation is deleted again, so that asking leaves the records as they were."""
    given = []
    for question in questions:
        answer = api.ask(question)
        given.append({name: answer[name] for name in ("status", "entities", "citations")})
        api.delete(f"conversations/{answer['conversation']}").raise_for_status()
        api.settle()
    return given
