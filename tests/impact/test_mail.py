"""Notices by e-mail, over SMTP."""

import pytest

from infra import jobs
from infra.models import Job
from scripts.stack import free_port
from tests.people import settle
from tests.standins.smtp import mail_server

POLICY = "# Travel\n\nThe meal allowance is €{} a day."


@pytest.fixture
def port(settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    return settings.EMAIL_PORT


def correct(owner, *readers):
    owner.upload("travel.md", POLICY.format(150))
    for reader in readers:
        reader.ask("What is the meal allowance?")
    owner.upload("travel.md", POLICY.format(40))


def try_again():
    jobs.retry(Job.objects.filter(kind="mail"))
    settle()


def test_a_correction_waits_for_the_mail_server_and_is_then_sent_once(owner, teammate, port):
    correct(owner, teammate)
    with mail_server(port) as received:
        try_again()
        try_again()
    [message] = received
    assert (message["To"], message["Subject"]) == (
        "teammate@acme.example",
        "CompanyMind: Something you were told has changed",
    )
    assert message.get_content().splitlines() == teammate.listed("inbox")[0]["text"].splitlines()
    assert "€40" in message.get_content()


def test_a_recipient_who_is_put_off_is_tried_again_and_an_unknown_one_is_not(owner, teammate, viewer, port):
    refused = {"teammate@acme.example": "451 Greylisted", "viewer@acme.example": "550 No such user"}
    with mail_server(port, refused) as received:
        correct(owner, owner, teammate, viewer)
        assert [message["To"] for message in received] == ["owner@acme.example"]
        refused.clear()
        try_again()
    assert [message["To"] for message in received] == ["owner@acme.example", "teammate@acme.example"]
