"""The pages for changes and work, on the sample company."""

import csv
import json

import pytest
from django.urls import reverse

from companymind import demo
from tenants.models import Role
from tests.impact.company import PLAIN, WITH_THE_US
from tests.people import Person, join, settle
from tests.web.pages import PARTIAL, file, parsed, submit, words


@pytest.fixture
def noor(db, falkordb, model, reader):
    person = Person(demo.load().key)
    person.member = person.scope.person
    settle()
    return person


def take(browser, step, **fields):
    response = browser.post("/tour", {"step": step, **fields})
    settle()
    return browser.get(response.url, follow=True) if response.status_code == 302 else response


def verdicts(response):
    return [
        " ".join(one.xpath("strong/text() | span[1]/text()"))
        for one in parsed(response).xpath("//details/summary[strong]")
    ]


@pytest.mark.drill
def test_the_tour_shows_a_breach_a_correction_and_a_plan_for_review(noor):
    browser = noor.browser()
    take(browser, "path")
    supposed = take(browser, "breach", preview="")
    assert "Nothing was stored" in words(supposed) and "The candidate version" in words(supposed)
    assert "Step 2 of 8" in words(supposed) and len(noor.listed("cases")) == 1

    change = take(browser, "breach")
    page, address = parsed(change), change.request["PATH_INFO"]
    assert verdicts(change) == verdicts(supposed)
    assert verdicts(change)[:4] == [
        "In breach Fjordline Bank",
        "In breach Marigold Insurance",
        "Suspected Harbourlight Clinics Ltd",
        "Allowed Tumbleweed Stores",
    ]
    conflict = " ".join(one.text_content() for one in page.xpath("//details[@open]//li[@class='conflict']"))
    assert "United States" in conflict and "European Union and Norway" in conflict
    floors = {node["name"]: node["floor"] for node in json.loads(page.xpath("//@data-drawing")[0])["nodes"]}
    assert [floors[name] for name in ("Nimbus Inference", "PaperBrief")] == ["Vendors", "Products"]
    exported = list(csv.reader(browser.get(f"{address}?export").content.decode("utf-8-sig").splitlines()))
    assert exported[1][:3] == ["Fjordline Bank", "residency", "impacted"]

    [case] = page.xpath("//a[.='The case of Fjordline Bank']/@href")
    form = {"id": case.partition("=")[2], "remediation": "Pin the region."}
    assert "Noor Castellan is assigned" in words(browser.get(case)) and "Yours" in words(browser.get("/work"))
    assert "Proposed: Pin the region." in submit(browser, "/work/case/remediate", case, **form)
    assert "recorded as a decision: Pin" in submit(browser, "/work/case/remediate", case, approve="", **form)

    noor.post(f"suggestions/{noor.listed('suggestions')[0]['id']}/accept")
    told = take(browser, "policy").request["PATH_INFO"]
    assert "100% coverage" in words(take(browser, "amount")) and "no longer holds" in words(browser.get(told))
    corrected = parsed(take(browser, "correction"))
    assert "€400" in corrected.xpath("string(//*[@role='note'])") and "€400" not in corrected.xpath(
        "string(//*[@class='said'])"
    )
    assert parsed(browser.get("/inbox")).xpath("//a[@href='/inbox']/*[@class='count']/text()") == [
        str(sum(not one["read"] for one in noor.listed("inbox")))
    ]
    assert "New" not in parsed(
        browser.post(
            "/inbox/read",
            {"id": [one["id"] for one in noor.listed("inbox")]},
            follow=True,
            headers={"Referer": "/inbox"},
        )
    ).xpath("//span/text()")

    take(browser, "plan")
    assert "0% coverage" in words(take(browser, "decision"))
    id = noor.listed("plans")[0]["id"]
    assert "Needs review" in submit(browser, "/work/plans/review", "/work", id=id)
    accepted = submit(browser, "/work/plans/review", "/work", id=id, accept="", notes="Use Coppergate Pay.")
    assert "Revision 2" in accepted and "Needs review" not in accepted and "That was the last step" in accepted


def test_taking_a_service_away_is_shown_on_the_same_page_and_a_wrong_name_is_explained(owner):
    owner.upload("services.csv", "Service,Owner,Depends on\nshop,Sales,ledger")
    browser = owner.browser()
    offered = browser.get("/graph/names?remove=led", headers={"HX-Trigger-Name": "remove"})
    assert parsed(offered).xpath("//option/@value") == ["ledger"]
    assert verdicts(browser.get("/changes/without?remove=ledger")) == ["Depends on it shop"]
    assert "suggested as you type" in words(browser.get("/changes/without?remove=lodger", follow=True))


def test_the_tour_belongs_to_the_sample_company_alone(owner):
    assert "no such step" in submit(owner.browser(), "/tour", step="breach") and owner.listed("documents") == []


def test_an_upload_waits_for_its_change_and_a_drafted_patch_is_applied(owner):
    rule = "Meals are covered up to €{} a day while you travel for work."
    policy, guide = owner.upload("policy.md", rule.format(40)), owner.upload("guide.md", f"Welcome. {rule.format(40)}")
    browser, form = owner.browser(), {"id": policy["id"], "file": file("any.md", rule.format(55))}
    waiting = browser.post("/changes/publish", form).url
    assert "Reading version 2" in words(browser.get(waiting))
    settle()
    address = browser.get(waiting, headers=PARTIAL)["HX-Redirect"]
    [patch] = parsed(browser.get(address)).xpath("//form[.//textarea]")
    assert "0% coverage" in words(browser.get(address))
    submit(browser, "/work/mend", address, **dict(patch.form_values()), patch="")
    settle()
    assert "100% coverage" in words(browser.get(address)) and "€55" in owner.text(guide)
    differences = parsed(browser.get(f"/documents/{policy['id']}?tab=versions"))
    assert [differences.xpath(f"string(//{tag})").strip() for tag in ("del", "ins")] == ["€40", "€55"]


def test_a_case_is_handed_to_someone_else_in_the_team(owner, teammate):
    owner.upload_all(PLAIN.files() | {PLAIN.dpa_path: PLAIN.dpa(WITH_THE_US)})
    id = owner.listed("cases")[0]["id"]
    browser, address = owner.browser(), f"/work/case?id={id}"
    [person] = parsed(browser.get(address)).xpath(f"//select[@name='person']//option[.='{PLAIN.engineer}']/@value")
    assert "Yours" not in words(teammate.browser().get("/work"))
    assert f"{PLAIN.engineer} is assigned" in submit(browser, "/work/case/assign", address, id=id, person=person)
    assert "Yours" in words(teammate.browser().get("/work"))
    assert parsed(browser.get(address)).xpath("//select[@name='person']//option[@selected]/text()") == [PLAIN.engineer]


def test_a_case_offers_only_what_its_reader_may_do_and_no_steps_once_it_is_resolved(owner):
    owner.upload_all(PLAIN.files() | {PLAIN.dpa_path: PLAIN.dpa(WITH_THE_US)})
    id = owner.listed("cases")[0]["id"]
    address, member = f"/work/case?id={id}", join(owner, "newcomer@acme.example", Role.MEMBER)

    def buttons(person):
        return {"Propose", "Approve", "Dismiss"} & set(parsed(person.browser().get(address)).xpath("//button/text()"))

    assert (buttons(member), buttons(owner)) == ({"Propose"}, {"Propose", "Approve", "Dismiss"})
    assert "Next steps" in words(owner.browser().get(address))
    assert "Next steps" not in submit(owner.browser(), reverse("close-case"), address, id=id, reason="A test account.")


def test_a_version_whose_date_is_out_of_range_is_refused(owner):
    form = {"id": owner.upload("a.md", "One.")["id"], "effective": "0002-01-01"}
    assert "between 1900 and 9000" in submit(owner.browser(), "/changes/publish", file=file("a.md", "Two."), **form)


def test_a_holder_that_needs_no_mending_is_dismissed_with_a_reason(owner):
    rule = "Meals are covered up to €{} a day while you travel for work."
    owner.upload_all({"policy.md": rule.format(40), "history.md": f"In 2020 it said this. {rule.format(40)}"})
    owner.upload("policy.md", rule.format(55))
    browser, address = owner.browser(), reverse("change", args=[owner.listed("changes")[0]["id"]])
    [form] = parsed(browser.get(address)).xpath("//form[.//button[.='Dismiss']]")
    said = submit(browser, "/work/mend", address, **dict(form.form_values()) | {"reason": "It tells the history."})
    assert "It tells the history." in said and "100% coverage" in words(browser.get(address))


def test_no_page_that_takes_its_subject_from_the_query_shows_what_its_reader_may_not_read(owner):
    """The secret-word test covers each route's plain address."""
    keeper = join(owner, "keeper@acme.example", Role.MEMBER)
    table = "Service,Owner,Depends on\nshop,Sales,{}"
    owner.upload("public.csv", table.format("ledger"))
    for vault in ("zanzibarite-db", "zanzibarite-cache"):
        id = keeper.upload("hidden.csv", table.format(vault), visibility="private")["id"]
    [fact], answer = keeper.tool("find_facts", object=vault), keeper.ask("What does shop depend on?")["id"]
    addresses = [
        *(f"/documents/{id}?tab={tab}" for tab in ("text", "facts", "versions")),
        *(f"/graph?{query}" for query in ("q=shop", "kind=service", f"entity={fact['object_id']}")),
        *(f"/graph/entity?entity={fact['subject_id']}", f"/graph/fact?id={fact['id']}", "/graph/risk?now"),
        *(
            f"/chat/answer?id={answer}",
            "/changes?all",
            f"/changes/arrival?id={id}",
            "/changes/without?remove=" + fact["object_id"],
        ),
    ]
    for person, may_read in ((keeper, True), (owner, False)):
        browser = person.browser()
        assert [one for one in addresses if ("zanzibarite" in browser.get(one, follow=True).text) != may_read] == []


def test_a_what_if_asks_nothing_of_past_askers_and_an_owner_is_named_once(owner, teammate):
    files = PLAIN.files() | {"services.csv": f"Service,Owner\n{PLAIN.system},{PLAIN.lead}\n"}
    owner.upload_all(files)
    teammate.ask(f"Where may {PLAIN.vendor} process personal data?")
    [document] = owner.listed(f"documents?path={PLAIN.dpa_path}")

    def who_must_act(response):
        return parsed(response).xpath("//section[h2='Who must act']")[0].text_content()

    version = {"id": document["id"], "file": file("dpa.md", PLAIN.dpa(WITH_THE_US))}
    supposed = owner.browser().post("/changes/what-if", version)
    assert "teammate@" in words(supposed) and "teammate@" not in who_must_act(supposed)
    owner.upload(PLAIN.dpa_path, PLAIN.dpa(WITH_THE_US))
    acts = who_must_act(owner.browser().get(f"/changes/{owner.listed('changes')[0]['id']}"))
    assert acts.count(PLAIN.lead) == acts.count("The case of") > 0
