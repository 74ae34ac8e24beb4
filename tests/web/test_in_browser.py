"""The parts of the workspace that need a script, and every screen in both themes and at both widths."""

from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from companymind import demo
from scripts.stack import Api, running
from tests.ingestion.parsers.test_pdf import pdf, typed
from tests.ingestion.test_reading import letter
from tests.standins.composio import KEY, Composio
from tests.standins.llm import Held, Model, citing, hand_off, last_result, use
from tests.web.browser import DESKTOP, PHONE, ask, click_on_canvas, flaws, on_canvas, sign_in, take_step, watched

pytestmark = pytest.mark.drill

ISSUE_KEY = "from tenants import keys, models; print(keys.issue_first_key(models.Member.objects.first()))"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def stack(chromium, model):
    with Composio() as composio, running("--demo", COMPOSIO_URL=composio.url, COMPOSIO_KEY=KEY) as started:
        started.composio = composio
        yield started


@pytest.fixture
def page(chromium, stack):
    with watched(chromium, stack.url) as page:
        sign_in(page, stack)
        yield page


def sign_up(page, name):
    page.goto("/sign-up")
    for label, value in {"E-mail": f"{name}@kiln.example", "Your name": MARKUP, "Organisation": MARKUP}.items():
        page.get_by_label(label).fill(value)
    page.get_by_label("Password").fill("correct horse battery")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Welcome to {MARKUP}")


def test_typed_text_outlasts_an_answer_and_a_refusal(page):
    held = []
    page.route("**/ask", lambda route: held.append(route) if not held else route.continue_())
    question = page.get_by_label("Question")
    question.fill("Who owns api-gateway?")
    with page.expect_request("**/ask"):
        page.keyboard.press("Enter")
    page.keyboard.type("And auth-v1?")
    held[0].continue_()
    expect(page.get_by_role("article")).to_contain_text("api-gateway")
    expect(question).to_have_value("And auth-v1?")

    page.goto("/work")
    form = page.locator("details:has([name=title])")
    form.locator("summary").click()
    for name, text in {"title": "Launch", "work": "qqqzzz", "notes": "Three pages of notes"}.items():
        form.locator(f"[name={name}]").fill(text)
    form.get_by_role("button", name="Save the plan").click()
    expect(page.locator("[role=alert].bad")).to_contain_text("has that name")
    expect(form.locator("[name=notes]")).to_have_value("Three pages of notes")
    expect(form.locator("[name=notes]")).to_be_visible()


def test_reloading_a_new_key_makes_no_second_one(page):
    page.goto("/settings/keys")
    page.locator("input[name=name]").fill("Reloaded")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Copy it now")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Copy it now")).to_have_count(0)
    expect(page.get_by_text("Reloaded")).to_have_count(1)


def test_reloading_a_new_invitation_keeps_its_link_alive(page):
    page.goto("/settings/members")
    page.get_by_label("E-mail of the person to invite").fill("new@larkspur.example")
    page.keyboard.press("Enter")
    link = page.locator(".copyable pre").inner_text()
    page.reload()
    assert page.request.get(link).ok


def test_a_name_is_expanded_and_a_line_shows_its_quote(page):
    page.goto("/graph?q=mobile-app")
    click_on_canvas(page, "cy.nodes('[name=\"api-gateway\"]')")
    expect(page.locator("#panel h2")).to_have_text("api-gateway")
    assert on_canvas(page, 'cy.nodes(\'[name="auth-v1"], [name="Apps"]\').length === 2')
    click_on_canvas(page, "cy.nodes('[name=\"api-gateway\"]').edgesTo('[name=\"auth-v1\"]')")
    sheet = page.get_by_role("dialog")
    expect(sheet).to_contain_text("api-gateway depends on auth-v1")
    sheet.get_by_role("button", name="Confirm").press("Enter")
    expect(sheet).to_contain_text("Confirmed")
    expect(sheet.get_by_role("button", name="Reject")).to_be_focused()
    sheet.get_by_role("link", name="services.yaml").first.click()
    expect(sheet.locator("mark", has_text="auth-v1")).to_be_visible()


def test_each_suggestion_takes_one_key_and_a_term_is_corrected_from_its_cell(chromium, stack):
    links = "Source,Relation,Target\nScribe,eyes,Nimbus\nScribe,eyes,Umbra\nScribe,eyes,Zephyr"
    with watched(chromium, stack.url) as page:
        sign_up(page, "reviewer")
        page.goto("/documents")
        texts = {"links.csv": links, "agreement.md": letter()}
        files = [{"name": name, "mimeType": "text/plain", "buffer": text.encode()} for name, text in texts.items()]
        page.locator("input[type=file]").first.set_input_files(files)
        expect(page.locator("#documents li", has_text="Ready")).to_have_count(2)

        page.goto("/review?path=links.csv")
        for answered, key in enumerate("ar", 1):
            page.keyboard.press(key)
            expect(page.locator(".answered")).to_have_count(answered)
            expect(page.locator(".suggestion").first).to_be_focused()
        page.keyboard.press("c")
        page.get_by_label("Object").fill("Zenith")
        page.keyboard.press("Enter")
        expect(page.locator(".answered")).to_have_count(3)

        page.goto("/contracts")
        page.get_by_role("link", name="Deletion: 30 days").click()
        expect(page.get_by_role("dialog")).to_contain_text("shall erase Customer Data")
        page.get_by_label("The right value").fill("six weeks")
        page.keyboard.press("Enter")
        expect(page.get_by_role("link", name="Deletion: 6 weeks")).to_be_visible()

        page.goto("/graph?q=Scribe")
        assert on_canvas(page, "cy.edges().length === 2 && cy.nodes('[name=\"Zenith\"]').length")
        click_on_canvas(page, "cy.nodes('[name=\"Scribe\"]').edgesTo('[name=\"Nimbus\"]')")
        page.get_by_role("dialog").get_by_role("button", name="Reject").click()
        assert on_canvas(page, "cy.edges().length === 1")


def test_a_question_is_narrowed_computed_marked_wrong_and_given_a_verified_answer(chromium, stack):
    texts = {
        "office.md": "# Office\n\n## Visitors\n\nVisitors may park in bay 4. Dogs are welcome on Fridays.",
        "depot.md": "Visitors to the depot park on the street.",
        "stock.csv": "Item,Colour\n" + "".join(f"Chair {n},{'red' if n % 2 else 'blue'}\n" for n in range(40)),
    }
    with watched(chromium, stack.url) as page:
        sign_up(page, "asker")
        page.goto("/documents")
        files = [{"name": name, "mimeType": "text/plain", "buffer": text.encode()} for name, text in texts.items()]
        page.locator("input[type=file]").first.set_input_files(files)
        expect(page.locator("#documents li", has_text="Ready")).to_have_count(3)

        page.goto("/")
        expect(ask(page, "How many chairs are red?").get_by_role("row")).to_have_count(21)
        page.get_by_text("Ask only some documents").click()
        page.get_by_label("A document or a folder").fill("office.md")
        held = []
        page.route("**/chat/ask", lambda route: held.append(route), times=1)
        page.get_by_label("Question").fill("Where do visitors park?")
        page.keyboard.press("Enter")
        expect(page.locator("#passages")).to_contain_text("bay 4")
        held[0].continue_()
        answer = page.get_by_role("article").nth(1)
        expect(answer.locator("figcaption")).to_have_text("Office › Visitors")
        expect(answer.locator("mark")).to_contain_text("bay 4")
        expect(page.locator("#passages")).to_be_hidden()
        answer.get_by_role("button", name="Wrong").click()
        answer.get_by_role("button", name="Send this question on").click()
        expect(answer.get_by_role("status")).to_contain_text("Sent")
        assert flaws(page) == []

        page.get_by_role("link", name="Gaps").click()
        page.get_by_label("Answer").first.fill("Visitors park in bay 4, behind the barrier.")
        page.get_by_role("checkbox", name="bay 4").check()
        with page.expect_response("**/gaps/sources*"):
            page.get_by_label("Answer").first.fill("Visitors park in bay 4, behind the barrier!")
        expect(page.get_by_role("checkbox", name="bay 4")).to_be_checked()
        assert flaws(page) == []
        page.get_by_role("button", name="Save as verified").first.click()
        expect(page.get_by_text("No question is waiting.")).to_be_visible()
        page.goto("/")
        expect(ask(page, "where can visitors park")).to_contain_text("behind the barrier")


def test_an_approval_is_decided_in_the_conversation(page, stack):
    stack.composio.connect(page.request.get("/api/v1/me").json()["id"])
    answer = ask(page, "Email sam@example.com about who owns the document-pipeline")
    answer.get_by_label("Subject").fill("Your question")
    assert flaws(page) == []
    answer.get_by_role("button", name="Ask for approval").click()
    expect(answer).to_contain_text("Waits for approval")
    assert flaws(page) == [] and stack.composio.executed == []
    answer.get_by_role("button", name="Approve and send").click()
    expect(answer.get_by_role("status")).to_have_text("Done")
    assert [sent["arguments"]["subject"] for sent in stack.composio.executed] == ["Your question"]
    for label, state in (("Discard", "Rejected"), ("Approve and send", "Done")):
        answer = ask(page, "Email sam@example.com saying hello")
        answer.get_by_role("button", name=label).click()
        expect(answer.get_by_role("status")).to_have_text(state)


def test_the_organisation_is_exported_as_often_as_the_button_is_pressed(page):
    page.goto("/settings")
    for _ in range(2):
        with page.expect_download() as started:
            page.get_by_role("button", name="Export").click()
        assert "facts.jsonl" in ZipFile(started.value.path()).namelist()


def test_folders_are_dropped_and_markup_in_them_stays_text(chromium, stack, tmp_path):
    (folder := tmp_path / "handbook" / "deep").mkdir(parents=True)
    (folder / f"{MARKUP}.csv").write_text(f"Service,Owner,Depends on,Note\nshop,<b>Sales</b>,vault,{MARKUP}")
    (folder / ".DS_Store").write_text("clutter")
    (folder / "broken.pdf").write_text("%PDF-1.4")
    with watched(chromium, stack.url) as page:
        sign_up(page, "dropper")
        page.get_by_role("link", name="Add documents").click()
        page.wait_for_load_state()
        devtools = page.context.new_cdp_session(page)
        dragged = {"items": [], "files": [str(folder.parent)], "dragOperationsMask": 1}
        for step in ("dragEnter", "dragOver", "drop"):
            devtools.send("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 200, "data": dragged})
        receipt = "2 uploaded · 1 hidden or temporary, left out · 2 readable by everyone in the organisation"
        expect(page.get_by_role("status")).to_have_text(receipt)
        rows = page.locator("#documents li")
        expect(rows.filter(has_text="broken.pdf")).to_contain_text("Failed")
        expect(rows.filter(has_text=f"handbook/deep/{MARKUP}.csv")).to_contain_text("Ready")
        page.goto("/")
        ask(page, f"What does shop depend on? {MARKUP}").locator("a.cite").first.click()
        expect(page.get_by_role("dialog").locator("mark").last).to_contain_text(MARKUP)
        assert page.locator("img[src=x], main b").count() == 0


def test_a_whole_folder_is_dropped_then_browsed_searched_and_read(chromium, stack, tmp_path):
    (notes := tmp_path / "office" / "notes").mkdir(parents=True)
    for number in range(104):  # a browser lists a folder a hundred files at a time
        (notes / f"{number}.txt").write_text(f"Note {number}.")
    (notes.parent / "Lease.pdf").write_bytes(pdf(typed("Cover."), typed("The deposit is 900 euros.")))
    with watched(chromium, stack.url) as page:
        sign_up(page, "mover")
        page.goto("/documents")
        devtools = page.context.new_cdp_session(page)
        dragged = {"items": [], "files": [str(notes.parent)], "dragOperationsMask": 1}
        for step in ("dragEnter", "dragOver", "drop"):
            devtools.send("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 200, "data": dragged})
        expect(page.get_by_role("status")).to_contain_text("105 uploaded")
        expect(page.locator("#documents[hx-trigger='uploaded from:body']")).to_contain_text("office 105")
        page.get_by_role("navigation", name="Folders").get_by_role("link").click()
        expect(page.get_by_role("navigation", name="Folders")).to_contain_text("notes 104")
        page.get_by_label("Find in this folder").fill("deposit")
        page.keyboard.press("Enter")
        expect(page.locator(".rows li")).to_contain_text("900 euros")
        page.get_by_role("link", name="office/Lease.pdf").click()
        expect(page.get_by_role("img", name="Page 2 of the PDF")).to_have_js_property("naturalHeight", 1500)
        assert flaws(page) == []


def test_deleting_asks_first_and_a_lost_connection_is_reported(chromium, stack):
    with watched(chromium, stack.url, expected=["ERR_INTERNET_DISCONNECTED", "htmx:"]) as page:
        sign_in(page, stack)
        ask(page, "Who owns auth-v2?")
        page.context.set_offline(True)
        page.get_by_label("Question").fill("And auth-v1?")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
        expect(page.get_by_label("Question")).to_have_value("And auth-v1?")
        page.context.set_offline(False)
        for choice, remaining in (("Cancel", 1), ("Delete this conversation", 0)):
            page.get_by_role("navigation").get_by_role("button", name="Delete this conversation").click()
            page.get_by_role("dialog").get_by_role("button", name=choice).click()
            expect(page.get_by_role("link", name="Who owns auth-v2?")).to_have_count(remaining)


def test_the_tour_ends_with_a_plan_to_review_and_the_change_lights_up_in_3d(page):
    for step in demo.steps():
        take_step(page)
        if step.id == "breach":
            page.emulate_media(reduced_motion="reduce")
            page.get_by_role("switch").press("Space")
            expect(page.locator(".labels .lit", has_text="Fjordline Bank")).to_be_visible()
            expect(page.locator(".labels .name:not(.lit)", has_text="Port Ellery Council")).to_be_visible()
            assert flaws(page) == []
    ending = page.get_by_role("complementary", name="The end of the tour")
    ending.get_by_role("button", name="Close").click()
    expect(ending).to_have_count(0)
    page.get_by_role("link", name="Review your plan").click()
    expect(page.get_by_role("article")).to_contain_text("Needs review")
    page.get_by_label("Notes for the new revision").fill("Half a thought")
    page.get_by_role("button", name="I have read this").click()
    expect(page.get_by_text("Acknowledged. The plan stays")).to_be_visible()
    expect(page.get_by_label("Notes for the new revision")).to_have_value("Half a thought")


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_no_screen_has_a_serious_flaw(chromium, stack, theme, viewport):
    with watched(chromium, stack.url, color_scheme=theme, viewport=viewport, reduced_motion="reduce") as page:
        found = {}

        def inspect(*addresses):
            for address in addresses:
                assert page.goto(address).ok, address
                found[address] = flaws(page)

        def first(listing):
            return page.request.get(f"/api/v1/{listing}").json()["results"][0]["id"]

        inspect("/sign-in", "/sign-up", "/reset", "/reset/x/y")
        sign_in(page, stack)
        while not page.request.get("/api/v1/inbox").json()["results"]:
            take_step(page)
        document = first("documents?path=vendors/nimbus-inference-dpa.md")
        inspect("/", f"/chat/{first('conversations')}", "/documents", "/inbox", "/work", "/changes", "/gaps")
        inspect(*(f"/documents/{document}?tab={tab}" for tab in ("text", "facts", "versions", "sharing")))
        inspect("/graph?q=auth-v1", "/graph/risk?now", "/graph/edits", "/changes/without?remove=auth-v2")
        inspect(f"/changes/{first('changes?document=' + document)}", f"/work/case?id={first('cases')}", "/settings")
        inspect(
            *(f"/settings/{name}" for name in ("members", "people", "groups", "keys", "accounts", "model", "memories"))
        )
        inspect("/settings/sso", "/settings/slack", "/organizations", "/sign-in/sso")
        inspect("/admin/", "/admin/ingestion/document/", "/admin/agents/agentrun/", "/admin/tenants/member/1/change/")
    assert {address: faults for address, faults in found.items() if faults} == {}


def test_a_models_steps_appear_while_it_is_still_working(chromium, model):
    with Model() as llm, running("--demo", LLM_MODEL="first", LLM_URL=llm.url, LLM_EXTRACTION="off") as stack:
        reply = citing("The api-gateway depends on auth-v1 [ID].", "auth-v1")
        llm.script = [hand_off("researcher"), use("find_facts", subject="api-gateway"), Held(reply), last_result]
        with watched(chromium, stack.url) as page:
            sign_in(page, stack)
            answer = ask(page, "What does the api-gateway need?")
            expect(answer).to_contain_text("find_facts")
            assert on_canvas(page, "cy.edges().length") and flaws(page) == []
            expect(answer.get_by_role("button", name="Stop")).to_be_visible()
            llm.released.set()
            expect(answer.locator(".said")).to_contain_text("depends on auth-v1")
            assert on_canvas(page, "cy.edges('.lit').length")


def test_a_models_run_is_stopped_and_started_again(chromium, model):
    with Model() as llm, running("--demo", LLM_MODEL="first", LLM_URL=llm.url, LLM_EXTRACTION="off") as stack:
        steps = [hand_off("researcher"), use("find_facts", subject="api-gateway")]
        reply = citing("The api-gateway depends on auth-v1 [ID].", "auth-v1")
        llm.script = [*steps, Held(reply), *steps, reply, last_result]
        with watched(chromium, stack.url) as page:
            sign_in(page, stack)
            answer = ask(page, "What does the api-gateway need?")
            expect(answer).to_contain_text("find_facts")
            answer.get_by_role("button", name="Stop").click()
            expect(answer.locator(".said")).to_have_text("Cancelled.")
            llm.released.set()
            Api(stack.url, stack.shell(ISSUE_KEY).strip()).settle()
            answer.get_by_role("button", name="Start again").click()
            expect(answer.locator(".said")).to_contain_text("depends on auth-v1")
