import pytest

from companymind.cli import up
from tests.drills.story import CATALOGUE, LARGE, MAIL
from tests.people import settle


@pytest.fixture(autouse=True)
def _migrated_already(monkeypatch):
    monkeypatch.setattr(up, "migrate", lambda: None)


@pytest.fixture
def company(owner, teammate, composio):
    """The owner of an organisation that has something of every kind."""
    owner.upload("services.csv", CATALOGUE + "old-job,glaze-db,Potters\n")
    owner.ask("What depends on glaze-db?")
    owner.upload_all({"services.csv": CATALOGUE, "handbook/office.md": LARGE})
    teammate.upload("diary.md", "My locker code is quokka.", visibility="private")
    owner.post("groups", name="Leads", members=[owner.member.uid])
    owner.upload("pay.md", "Salaries rise in March.", visibility="groups", groups="Leads")
    owner.tool("add_fact", subject="till-app", predicate="DEPENDS_ON", object="kiln-api")
    owner.tool("remember", text="Restart kiln-api only at night.", shared=True)
    owner.ask("Who owns kiln-api?")
    composio.connect(teammate.member.uid)
    teammate.tool("run_outside_tool", slug="GMAIL_SEND_EMAIL", arguments=MAIL, reason="Sam asked.")
    settle()
    return owner
