"""Asking and being told in Slack, through slack-sdk, against a loopback stand-in."""

import json
import re

import pytest

from agents.jobs import SLACK_EVENT
from agents.models import SlackEvent
from companymind.slack.sockets import Sockets
from impact.jobs import DELIVER, DIGEST
from infra import broker
from infra.jobs import worker
from scripts.stack import wait_for
from tenants.models import Role, SlackApp, User
from tests.agents.test_model_runs import HANDBOOK, QUESTION, RIGHT, researched
from tests.agents.test_outside import MAIL
from tests.operations.stores import all_rows, let_time_pass, places_of
from tests.people import error_of, join, settle
from tests.standins.slack_bot import APP_TOKEN, BOT, BOT_TOKEN, buttons, words
from tests.web.pages import parsed

pytestmark = pytest.mark.slow

POLICY = "# Travel\n\nThe meal allowance is €{} a day."
MEALS = "What is the meal allowance?"
SERVICES = "Service,Owner,Depends on\npay-api,Payments,ledger\nledger,Finance,"


@pytest.fixture
def policy(owner):
    return owner.upload("travel.md", POLICY.format(150))


def is_open(message):
    return "user" not in message and message["channel"].startswith("C")


def test_a_direct_message_gets_a_cited_answer_and_follow_ups_in_its_thread(owner, teammate, workspace):
    document = owner.upload("services.csv", SERVICES)
    first = workspace.ask(teammate, "What does pay-api depend on?")
    assert (
        "Owner: Finance. [1]" in words(first) and "Depends on: ledger”" in words(first) and "part 1" not in words(first)
    )
    assert f"<http://testserver/documents/{document['id']}?version=1&amp;" in words(first)
    again = workspace.ask(teammate, "Who owns it?", thread=first["thread_ts"])
    assert " owns " in words(again) and again["thread_ts"] == first["thread_ts"]
    assert len(teammate.listed("conversations")) == 1


def test_what_everyone_may_read_is_answered_openly_and_followed_up_without_a_mention(owner, teammate, workspace, slack):
    owner.upload("services.csv", SERVICES)
    channel = workspace.channel(owner, teammate)
    first = workspace.ask(teammate, "What does pay-api depend on?", channel)
    assert is_open(first) and "ledger" in words(first)

    def replies(person, text):
        return workspace.replies_to(slack.message(workspace.id(person), text, channel, first["thread_ts"]))

    assert [is_open(reply) for reply in replies(teammate, "Who owns it?")] == [True]
    assert replies(teammate, "Thanks") == replies(teammate, "<@U9> do you agree?") == replies(owner, "Why?") == []
    assert SlackEvent.objects.count() == 2 and not SlackEvent.objects.filter(payload__isnull=False)


def test_a_channel_with_anyone_who_is_no_full_member_gets_no_open_answer(
    owner, teammate, viewer, workspace, slack, policy
):
    removed = join(owner, "gone@acme.example", Role.MEMBER)
    owner.ok("DELETE", f"members/{removed.member.uid}")
    channels = {
        "a guest, though a member here": workspace.channel(slack.user(viewer.member.email, is_restricted=True)),
        "no member": workspace.channel(slack.user("temp@acme.example")),
        "a removed member": workspace.channel(removed),
        "another workspace's": workspace.channel(slack.user(owner.member.email, team_id="T2")),
        "shared": workspace.channel(is_ext_shared=True),
        "about to be shared": workspace.channel(is_pending_ext_shared=True),
    }
    for why, channel in channels.items():
        reply = workspace.ask(teammate, MEALS, channel)
        assert reply["user"] == workspace.id(teammate) and "€150" in words(reply), why
    assert is_open(workspace.ask(teammate, MEALS, fine := workspace.channel(teammate)))
    slack.errors["conversations.members"] = "missing_scope"
    assert not is_open(workspace.ask(teammate, MEALS, fine))


def test_what_is_the_askers_own_is_never_posted_openly(owner, teammate, workspace, composio, policy):
    owner.post("groups", name="Everyone so far", members=[owner.member.uid, teammate.member.uid])
    owner.upload("pay.md", "# Pay\n\nThe bonus pool is 9 percent.", groups="Everyone so far")
    teammate.tool("remember", text="My locker code is 4471.")
    composio.connect(teammate.member.uid)
    channel = workspace.channel(owner, teammate)
    own = {
        "How large is the bonus pool?": "9 percent",
        "What is my locker code?": "4471",
        "Search my mail for kiln": "Friday",
    }
    for question, said in own.items():
        reply = workspace.ask(teammate, question, channel, thread="1.1")
        assert said in words(reply) and not is_open(reply)
        assert not is_open(workspace.ask(teammate, question, channel))
    assert workspace.slack.seen_by(workspace.id(owner)) == []


def test_only_a_member_with_a_verified_address_is_answered(owner, teammate, viewer, outsider, workspace, slack, policy):
    User.objects.filter(pk=viewer.member.user_id).update(email_verified=False)
    link = re.search(r"<(\S+)\|Prove my address>", words(workspace.ask(viewer, MEALS)))[1]
    assert [person.browser().get(link).status_code for person in (teammate, viewer)] == [400, 302]
    assert (
        "€150" in words(workspace.ask(viewer, MEALS)) and not User.objects.get(pk=viewer.member.user_id).email_verified
    )
    impostors = [{"team_id": "T2"}, {"is_stranger": True}, {"is_email_confirmed": False}, {"deleted": True}]
    for user in (outsider, *(slack.user(teammate.member.email, **traits) for traits in impostors)):
        assert "not that of a member" in words(workspace.ask(user, MEALS))
    assert "€150" in words(workspace.ask(teammate, MEALS))
    owner.ok("DELETE", f"members/{teammate.member.uid}")
    assert "not that of a member" in words(workspace.ask(teammate, MEALS))


def test_signatures_are_checked_and_retries_are_answered_once(owner, outsider, workspace, slack, policy):
    event = slack.message(workspace.id(owner), f"<@{BOT}> {MEALS}", workspace.channel(owner))
    challenge = {"type": "url_verification", "challenge": "abc"}
    for payload in (event, challenge):
        assert [workspace.send(payload, **bad).status_code for bad in ({"secret": "other"}, {"age": 400})] == [401, 401]
    assert workspace.send(challenge).json() == {"challenge": "abc"}
    as_a_message = event | {"event_id": "Ev2", "event": event["event"] | {"type": "message"}}
    assert [len(workspace.replies_to(payload)) for payload in (event, event, as_a_message)] == [1, 0, 0]
    others = [
        slack.message(BOT, "Hi?"),
        slack.message("U1", "Hi?", bot_id="B1"),
        slack.message("U1", "Hi?", subtype="message_changed"),
    ]
    for payload in (*others, {"type": "event_callback", "event": []}, {"type": "block_actions"}):
        assert workspace.replies_to(payload) == []
    workspace.tenant = outsider.scope.tenant
    assert workspace.send(event).status_code == 401


def test_text_stays_text_and_a_long_one_fits(owner, workspace, composio):
    owner.upload("alarm.txt", "In a fire, tell <!channel> & call <http://evil.example|the desk>.")
    said = words(workspace.ask(owner, "Whom do I tell in a fire?"))
    assert "&lt;!channel&gt; &amp;" in said and "<!" not in said and "<http://evil" not in said
    assert "A question takes" in words(workspace.ask(owner, "Why? " * 1000))
    admin = join(owner, "admin@acme.example", Role.ADMIN)
    composio.connect(admin.member.uid)
    admin.tool("run_outside_tool", slug="GMAIL_SEND_EMAIL", arguments=MAIL | {"body": "<&> " * 20_000})
    settle()
    too_long = workspace.direct(owner)[-1]
    assert "The rest is in CompanyMind" in words(too_long) and not buttons(too_long)


def test_a_correction_comes_directly_and_under_the_open_answer(owner, teammate, viewer, workspace, policy):
    channel = workspace.channel(owner, teammate)
    answers = [workspace.ask(person, MEALS, channel) for person in (teammate, viewer)]
    owner.ok("DELETE", f"members/{viewer.member.uid}")
    owner.upload("travel.md", POLICY.format(40))
    [direct] = workspace.direct(teammate)
    assert "*Something you were told has changed*" in words(direct) and "€40" in words(direct)
    for answer in answers:
        [_, correction] = (one for one in workspace.slack.messages if one.get("thread_ts") == answer["thread_ts"])
        assert is_open(correction) and "€150" in words(correction) and "€40" in words(correction)
    assert workspace.direct(viewer) == []


def test_the_correction_that_opens_an_answer_is_for_its_asker_alone(owner, workspace, slack, policy):
    owner.ask("As I am leaving: what is the meal allowance?")
    owner.upload("travel.md", POLICY.format(40))
    own, shared = workspace.replies_to(
        slack.message(workspace.id(owner), f"<@{BOT}> {MEALS}", workspace.channel(owner))
    )
    assert "leaving" in words(own) and not is_open(own)
    assert "leaving" not in str(shared) and "€40" in words(shared) and is_open(shared)


@pytest.mark.parametrize("since", ["restricted", "a guest joined"])
def test_an_open_correction_quotes_nothing_that_the_channel_may_no_longer_read(owner, workspace, slack, policy, since):
    answer = workspace.ask(owner, MEALS, channel := workspace.channel(owner))
    if since == "restricted":
        owner.share(policy, visibility="private")
    else:
        slack.channels[channel]["members"].append(slack.user("guest@client.example", is_restricted=True))
    owner.upload("travel.md", POLICY.format(40))
    [_, correction] = (one for one in slack.messages if one.get("thread_ts") == answer["thread_ts"])
    assert "no longer holds" in words(correction) and "€40" not in str(correction)


def test_deleting_a_document_blanks_the_answers_that_quoted_it(owner, workspace, slack, policy):
    answers = [workspace.ask(owner, MEALS), workspace.ask(owner, MEALS, workspace.channel(owner))]
    owner.delete(policy)
    assert all("was withdrawn" in words(answer) for answer in answers)
    assert "€150" not in json.dumps(slack.messages, ensure_ascii=False) and not places_of("€150", workspace.tenant)


def test_deleting_a_conversation_or_what_a_correction_quoted_blanks_them_too(owner, workspace, slack):
    owner.upload("services.csv", SERVICES)
    channel = workspace.channel(owner)
    workspace.ask(owner, "What depends on ledger?", channel)
    owner.upload("mine.csv", "Service,Depends on\nsecret-job,ledger", visibility="private")
    assert len([message for message in slack.messages if is_open(message)]) == 1  # it still holds for the others
    more = owner.upload("more.csv", "Service,Depends on\nkiln-api,ledger")
    in_channel = [message for message in slack.messages if is_open(message)]
    assert "secret-job" not in str(in_channel) and "Correction" in words(in_channel[1])
    owner.delete(more)
    assert "kiln-api" not in str([message for message in slack.messages if is_open(message)])
    answer = workspace.ask(owner, "Who owns pay-api?")
    owner.ok("DELETE", f"conversations/{owner.listed('conversations')[0]['id']}")
    settle()
    assert "was withdrawn" in words(answer)


def test_small_talk_and_refusals_are_no_open_answers(owner, workspace, slack, policy):
    channel = workspace.channel(owner)
    for text, said in {
        "Hi there :wave:": "Ask me a question",
        "": "Ask me",
        "Search my mail for kiln": "not connected",
    }.items():
        reply = workspace.ask(owner, text, channel)
        assert said in words(reply) and not is_open(reply)
    assert workspace.replies_to(slack.message(workspace.id(owner), "Great, thanks!")) == []


def test_an_interrupted_digest_repeats_nothing_and_unreadable_credentials_leave_it_to_mail(
    owner, teammate, workspace, slack, composio, mailbox
):
    composio.connect(teammate.member.uid)
    owner.ok("PATCH", "me", {"digest_hour": 7})
    workspace.id(owner)
    for subject in "ABC":
        teammate.tool("run_outside_tool", slug="GMAIL_SEND_EMAIL", arguments=MAIL | {"subject": subject})
    slack.most_messages = 2
    let_time_pass(DIGEST)
    assert len(slack.messages) == 2
    SlackApp.objects.update(sealed_credentials="under another key")
    let_time_pass(DIGEST)
    assert len(slack.messages) == 2 and ["‘C’" in message.get_content() for message in mailbox] == [True]
    assert "another secret key" in owner.get("organization/slack")["trouble"]


def test_a_press_is_authorised_afresh_and_acts_once(owner, teammate, workspace, composio):
    admin = join(owner, "admin@acme.example", Role.ADMIN)
    for person in (owner, admin, teammate):
        workspace.id(person)
    composio.connect(teammate.member.uid)
    workspace.ask(teammate, "Email <mailto:sam@client.example|sam@client.example> saying the kiln ships today")
    draft = workspace.direct(teammate)[-1]
    assert workspace.direct(owner) == [] and list(buttons(draft)) == ["Ask for approval", "Discard"]
    workspace.press(teammate, draft, "Ask for approval")
    [to_owner], [to_admin] = workspace.direct(owner), workspace.direct(admin)
    assert not buttons(draft) and "Recipient email: sam@client.example" in words(to_owner)

    owner.ok("PATCH", f"members/{admin.member.uid}", {"role": "member"})
    for person in (admin, teammate):
        assert "Nothing was done" in words(workspace.press(person, to_admin, "Approve and send")[0])
    assert composio.executed == []
    unpressed = dict(to_owner)
    for label in ("Approve and send", "Approve and send", "Reject"):
        workspace.press(owner, unpressed, label)
    assert (
        len(composio.executed) == 1
        and not buttons(to_owner)
        and "*Done*\nSent.\nDecided by owner@acme.example" in words(to_owner)
    )
    assert "*Done*" in words(draft) and "can no longer see" in words(to_admin)


def test_a_rejection_by_button_reaches_the_requester(owner, teammate, workspace, composio):
    composio.connect(teammate.member.uid)
    workspace.channel(owner, teammate)
    teammate.tool("run_outside_tool", slug="GMAIL_SEND_EMAIL", arguments=MAIL)
    settle()
    workspace.press(owner, workspace.direct(owner)[0], "Reject")
    assert "Your request was rejected" in words(workspace.direct(teammate)[0]) and composio.executed == []


def test_each_person_is_told_where_and_when_they_chose(owner, teammate, viewer, workspace, mailbox, policy):
    absent, daily = (join(owner, f"{name}@acme.example", Role.MEMBER) for name in ("absent", "daily"))
    workspace.channel(owner, teammate, viewer, daily)
    for person, choice in {
        teammate: {"notify_by": "email"},
        viewer: {"notify_by": "inbox"},
        daily: {"digest_hour": 7},
    }.items():
        person.ok("PATCH", "me", choice)
    for person in (owner, teammate, viewer, absent, daily):
        person.ask(MEALS)
    owner.upload("travel.md", POLICY.format(40))
    assert [len(workspace.direct(person)) for person in (owner, teammate, viewer, daily)] == [1, 0, 0, 0]
    assert sorted(message["To"] for message in mailbox) == ["absent@acme.example", "teammate@acme.example"]
    let_time_pass(DIGEST)
    assert "€40" in words(workspace.direct(daily)[0]) and len(viewer.listed("inbox")) == 1


def test_work_waits_for_a_busy_slack_and_a_revoked_token_shows_in_settings(owner, workspace, slack, policy):
    slack.errors["chat.postMessage"] = 429
    assert workspace.replies_to(slack.message(workspace.id(owner), MEALS)) == []
    slack.errors.clear()
    let_time_pass(SLACK_EVENT)
    assert len(slack.messages) == len(owner.listed("conversations")) == 1
    slack.errors["chat.postMessage"] = 503
    owner.upload("travel.md", POLICY.format(40))
    slack.errors["chat.postMessage"] = "token_revoked"
    let_time_pass(DELIVER)
    assert "token_revoked" in owner.browser().get("/settings/slack").text


def test_a_private_reply_is_not_repeated_while_its_draft_waits_for_slack(owner, workspace, slack, composio):
    composio.connect(owner.member.uid)
    slack.errors["chat.postMessage"] = 429
    workspace.ask(owner, "Email sam@client.example saying hello", workspace.channel(owner))
    slack.errors.clear()
    let_time_pass(SLACK_EVENT)
    assert [bool(buttons(message)) for message in slack.messages] == [False, True]


def test_a_models_answer_is_posted_when_it_is_ready(owner, workspace, slack, llm, monkeypatch):
    owner.upload("handbook.md", HANDBOOK)
    monkeypatch.setattr(broker, "worker_is_running", lambda: True)
    llm.script = researched(RIGHT)
    workspace.send(slack.message(workspace.id(owner), f"<@{BOT}> {QUESTION}", workspace.channel(owner)))
    assert worker.run_next("chat") and slack.messages == []
    settle()
    let_time_pass(SLACK_EVENT)
    [reply] = slack.messages
    assert is_open(reply) and "every 3 years. [1]" in words(reply)


def test_only_an_owner_connects_it_and_no_secret_is_shown_again(owner, slack):
    admin = join(owner, "admin@acme.example", Role.ADMIN)
    good = {"bot_token": BOT_TOKEN, "app_token": APP_TOKEN}
    assert (
        error_of(admin.request("PUT", "organization/slack", good))[0]
        == admin.browser().get("/settings/slack").status_code
        == 403
    )
    for bad in ({"bot_token": "xoxb-wrong"}, {"app_token": "xapp-wrong"}, {"bot_token": "xoxb-\nX: y"}):
        assert error_of(owner.request("PUT", "organization/slack", good | bad))[0] == 400
    assert owner.ok("PUT", "organization/slack", good) == {"team_name": "Acme", "uses_socket": True, "trouble": ""}
    assert "for-tests" not in str(all_rows()) + owner.browser().get("/settings/slack").text
    by_socket, by_http = (
        json.loads(parsed(owner.browser().get(f"/settings/slack?by={by}")).findtext(".//pre"))["settings"]
        for by in ("socket", "http")
    )
    assert by_socket["socket_mode_enabled"] and "request_url" not in str(by_socket)
    assert by_http["event_subscriptions"]["request_url"] == f"http://testserver/slack/{owner.scope.tenant}/events"


@pytest.mark.django_db(transaction=True)
def test_socket_mode_acknowledges_reconnects_and_closes_with_the_app(owner, slack, policy):
    owner.ok("PUT", "organization/slack", {"bot_token": BOT_TOKEN, "app_token": APP_TOKEN})
    sockets, event = Sockets(), slack.message(slack.user(owner.member.email), MEALS)
    try:
        sockets.update()
        [first] = wait_for(lambda: list(slack.sockets), "a connection")
        sent = slack.push(event)
        wait_for(lambda: sent in slack.acknowledged, "the acknowledgement")
        first.send(json.dumps({"type": "disconnect", "reason": "refresh_requested"}))
        wait_for(lambda: slack.sockets and first not in slack.sockets, "a new connection")
        again = slack.push(event)
        wait_for(lambda: again in slack.acknowledged, "the acknowledgement")
        settle()
        assert ["€150" in words(message) for message in slack.messages] == [True]
        owner.ok("DELETE", "organization/slack")
        sockets.update()
        wait_for(lambda: not slack.sockets, "the end of the connection")
    finally:
        sockets.close()
