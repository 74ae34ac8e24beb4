import pytest
from django.test import Client

from agents.models import Approval
from companymind.admin import site
from tenants.models import ApiKey, User
from tests.people import error_of


def browser(user):
    client = Client()
    client.force_login(user)
    return client


def test_a_member_is_kept_out_and_a_visitor_is_sent_to_sign_in(teammate):
    assert browser(teammate.member.user).get("/admin/", follow=True).status_code == 403
    assert Client().get("/admin/", follow=True).redirect_chain[-1][0].startswith("/sign-in")


@pytest.mark.parametrize(
    "model", [model for model in site._registry if model is not Approval], ids=lambda model: model.__name__
)
def test_every_page_opens_and_shows_only_the_admins_organisation(owner, outsider, model):
    for person in (owner, outsider):
        person.send("a.md", "text")
    url = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
    admin, operator = browser(owner.member.user), browser(User.objects.create_superuser("root@ops.example", "x"))
    own, everything = (list(client.get(url).context["cl"].result_list) for client in (admin, operator))
    assert len(own) * 2 == len(everything) == model.objects.count()
    for row in everything:
        assert admin.get(f"{url}{row.pk}/change/").status_code == (200 if row in own else 302)


def test_no_page_shows_a_keys_hash(owner):
    key = ApiKey.objects.get()
    assert key.secret_hash not in browser(owner.member.user).get(f"/admin/tenants/apikey/{key.pk}/change/").text


def test_changes_go_through_the_same_rules_as_the_api(owner, teammate):
    admin = browser(owner.member.user)
    assert "needs an owner" in admin.post(f"/admin/tenants/member/{owner.member.pk}/change/", {"role": "viewer"}).text
    admin.post(f"/admin/tenants/member/{teammate.member.pk}/change/", {"role": "admin"})
    assert owner.get("audit")["results"][0]["action"] == "member.role_changed"
    admin.post("/admin/tenants/apikey/", {"action": "revoke", "_selected_action": teammate.scope.key.pk})
    assert error_of(teammate.request("GET", "me"))[0] == 401


def test_deleting_a_document_asks_first(owner):
    owner.upload("a.md", "text")
    admin, url = browser(owner.member.user), "/admin/ingestion/document/"
    form = {"action": "erase", "_selected_action": owner.scope.organization.documents.get().pk}
    assert "cannot be undone" in admin.post(url, form).text and owner.get("documents")["results"]
    admin.post(url, form | {"confirmed": "yes"})
    assert owner.get("documents")["results"] == []


def test_a_malformed_selection_is_400(owner):
    form = {"action": "revoke", "_selected_action": "x"}
    assert browser(owner.member.user).post("/admin/tenants/apikey/", form).status_code == 400


def test_the_icon_that_browsers_ask_for_exists(db):
    assert Client().get("/favicon.ico", follow=True).status_code == 200


def test_a_list_is_filtered_only_by_what_its_page_offers(owner):
    admin = owner.browser()
    assert admin.get("/admin/agents/approval/?reason__startswith=a").status_code == 400
    assert admin.get("/admin/tenants/apikey/?secret_hash__startswith=a").status_code == 400
    for query in ("tenants/member/?role__exact=owner&is_active__exact=1", "tenants/auditevent/?action=key.created"):
        assert admin.get(f"/admin/{query}").context["cl"].result_count == 1
